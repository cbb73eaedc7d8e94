"""Wording that the notes of passes share."""

from ...model_server.arrays import Array
from ...model_server.motion.contacts import runs
from ...model_server.motion.direction import Contact
from .world import frame_rate

LISTED = 4


def frames_text(frames: Array, flags: Array) -> str:
    """Such as "frames 3 to 9, 14"."""
    spans = [f"{frames[start]:g}" + f" to {frames[stop - 1]:g}" * (stop - start > 1) for start, stop in runs(flags)]
    text = ", ".join(spans[:LISTED]) + " and later ones" * (len(spans) > LISTED)
    return f"frames {text}" if flags.sum() > 1 else f"frame {text}"


def sliding_note(contact: Contact) -> str:
    """For a contact that the animator planted, with its times in seconds."""
    return (
        f"{contact.part} cannot stay planted from frame {contact.start * frame_rate():g} to "
        f"{contact.end * frame_rate():g} and still meet its keys. Shorten the contact, or move the keys."
    )

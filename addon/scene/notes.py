"""Wording that the notes of passes share."""

from ...model_server.arrays import Array
from ...model_server.motion.contacts import runs

LISTED = 4


def frames_text(frames: Array, flags: Array) -> str:
    """Such as "frames 3 to 9, 14"."""
    spans = [f"{frames[start]:g}" + f" to {frames[stop - 1]:g}" * (stop - start > 1) for start, stop in runs(flags)]
    text = ", ".join(spans[:LISTED]) + " and later ones" * (len(spans) > LISTED)
    return f"frames {text}" if flags.sum() > 1 else f"frame {text}"

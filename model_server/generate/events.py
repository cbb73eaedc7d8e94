"""Moves that happen once, such as a jump or a cartwheel.

Left alone, the network may put one anywhere, cut it at the end of the range, or only stand by for it. So a rough
sample is drawn first, and the height of its clearest one is cued in the middle of the time that asks for it.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..inbetween.features import ANKLES, POSITIONS
from ..motion.direction import FEET, Contact
from ..rigs import standard
from ..steps import Steps, as_part
from . import frames as layout
from . import sampler
from .brief import Brief, Strengths
from .codec import LATENT, PATCH
from .concepts import TRAVELLING
from .cues import CUES
from .model import Model

TOKENS, STEPS = 56, 6
EVERY, CLEAR_OF_KEYS, SHORTEST = 2.5, 0.7, 0.9  # seconds
FLIGHT, STANDING = 0.5, 0.6  # seconds
AROUND = 3  # frames on each side of the height
_HEAD = POSITIONS[standard.NAMES.index("head")]
# How much a pose (frames, VECTORS, 3) is at the height of each move. The first that a prompt has counts.
_HEIGHTS: dict[tuple[str, ...], Callable[[Array], Array]] = {
    ("cartwheel", "flip", "acrobatic"): lambda poses: poses[:, ANKLES, 2].mean(axis=1) - poses[:, 1, 2],
    ("kick", "soccer"): lambda poses: np.ptp(poses[:, ANKLES, 2], axis=1),
    ("pick up", "bow", "duck"): lambda poses: -_head_height(poses),
}
_GOES_ON = frozenset(("jumping jacks", "breakdance", "hop"))


@dataclass(frozen=True, eq=False)
class Event:
    time: float
    frames: Array | None  # around its height; a jump needs only its footfalls
    contacts: tuple[Contact, ...]


def events_of(
    model: Model, brief: Brief, span: Array, key_times: Array, random: np.random.Generator
) -> Steps[list[Event]]:
    starts = np.r_[span[0], [beat.start for beat in brief.beats[1:]], span[1]]
    events = []
    for place, concepts in enumerate(brief.concepts_by_beat()):
        height = next((measure for names, measure in _HEIGHTS.items() if concepts.intersection(names)), None)
        length = starts[place + 1] - starts[place]
        if not (height or "jump" in concepts) or concepts & _GOES_ON or length < SHORTEST:
            continue
        count = max(int(length / EVERY), 1)
        times = starts[place] + length * (np.arange(count) + 0.5) / count
        if len(times := _clear_of(key_times, times)):
            shares = (starts[place : place + 2] - span[0]) / np.ptp(span)
            frames = (yield from as_part(_clearest(model, concepts, height, random), *shares)) if height else None
            near = brief.concepts_by_beat()[max(place - 1, 0) : place + 2]
            stands = brief.route is None and not any(one & TRAVELLING for one in near)
            events += [Event(time, frames, _footfalls(time, frames is None, stands)) for time in times]
            if stands and height:  # or it might be bent over, or upside down, all the while
                upright = yield from as_part(
                    _clearest(model, frozenset(["idle"]), _head_height, random), shares[1], shares[1]
                )
                ends = starts[place] + length * np.arange(count + 1) / count
                events += [Event(time, upright, ()) for time in _clear_of(key_times, ends)]
    return events


def _clear_of(key_times: Array, times: Array) -> Array:
    return times[np.abs(times[:, None] - key_times).min(axis=1, initial=np.inf) > CLEAR_OF_KEYS]


def _head_height(poses: Array) -> Array:
    return (_HEAD @ poses)[:, 2]


def _footfalls(time: float, is_jump: bool, stands: bool) -> tuple[Contact, ...]:
    """Unless it is done in passing, it starts and ends on both feet."""
    near, far = (FLIGHT / 2, FLIGHT / 2 + STANDING) if is_jump else (EVERY / 2 - STANDING / 2, EVERY / 2 + STANDING / 2)
    spans = [(time - far, time - near, True), (time + near, time + far, True)] if stands else []
    spans += [(time - near, time + near, False)] if is_jump else []
    return tuple(Contact(foot, *span) for span in spans for foot in FEET)


def _clearest(
    model: Model, concepts: frozenset[str], height: Callable[[Array], Array], random: np.random.Generator
) -> Steps[Array]:
    silence, nothing = (np.zeros((TOKENS, size), dtype=np.float32) for size in (CUES, LATENT))
    conditions = sampler.Conditions(model.tags(concepts)[None], model.tags(()), None, lambda *_: silence)
    tokens = yield from sampler.sample(
        sampler.Guide(model, conditions, Strengths()), nothing, sampler.levels(STEPS), random
    )
    frames = model.codec.decode(tokens)
    peak = PATCH + int(height(layout.poses_in(frames))[PATCH:-PATCH].argmax())
    return frames[peak - AROUND : peak + AROUND + 1]

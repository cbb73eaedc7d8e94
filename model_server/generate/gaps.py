"""Gaps between keys that the generator fills in place of the inbetweening network."""

from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..inbetween.fill import SAME_TIME, Filled
from ..motion import rotations as rot
from ..motion.contacts import runs
from ..motion.motion import Motion
from ..rigs.humanoid import Humanoid
from ..steps import Steps, as_part
from .brief import Brief
from .gaits import beats_by_speed
from .generate import generate_in_steps
from .model import Model

LEAD = 0.25  # seconds of the motion on either side that a generated stretch joins
HOLD = 0.02  # leg lengths that no joint moves in a hold
LONG_GAP, JOURNEY = 2.9, 1.4  # seconds, and leg lengths


def moving_gaps(body: Humanoid, keys: Motion) -> Array:
    return rot.length(np.diff(keys.positions, axis=0)).max(axis=(1, 2)) > HOLD * body.leg_length


def long_journeys(body: Humanoid, keys: Motion) -> Array:
    """The gaps in which the generator is nearer to real motion than a row of average strides is."""
    far = np.hypot(*np.diff(keys.root[:, :2], axis=0).T) > JOURNEY * body.leg_length
    return far & (np.diff(keys.times) > LONG_GAP)


def with_generated_gaps(model: Model, body: Humanoid, filled: Filled, chosen: Array, brief: Brief) -> Steps[Filled]:
    """`chosen` flags the gaps between the brief's keys. Those that `filled` does not cover whole are left out."""
    assert brief.keys is not None
    keys, motion, planted = brief.keys, filled.motion, filled.planted.copy()
    times, pieces, done = motion.times, list[Motion](), 0
    covered = (keys.times[:-1] > times[0] - SAME_TIME) & (keys.times[1:] < times[-1] + SAME_TIME)
    speeds = np.hypot(*np.diff(keys.root[:, :2], axis=0).T) / np.diff(keys.times) / body.leg_length
    brief = replace(brief, beats=beats_by_speed(keys.times, speeds, brief.style))
    for first, last in runs(chosen & covered):
        start, stop = times.searchsorted(keys.times[[first, last]] + (-SAME_TIME, SAME_TIME))
        is_whole = start == 0 and stop == len(times)
        own = replace(brief, keys=_with_leads(keys, first, last, motion, brief), loop=brief.loop and is_whole)
        made = yield from as_part(
            generate_in_steps(model, body, times[start:stop], own), start / len(times), stop / len(times)
        )
        pieces += [motion[done:start], made.motion]
        planted[start:stop], done = made.planted, stop
    return Filled(Motion.joined([*pieces, motion[done:]]), planted)


def _with_leads(keys: Motion, first: int, last: int, motion: Motion, brief: Brief) -> Motion:
    """Those keys, between what leads in and out: the filled motion, or stillness, or else the keys beyond."""
    sides = []
    for key, sign, beyond, rests in zip(
        (first, last), (-1, 1), (keys[:first], keys[last + 1 :]), brief.direction.rests, strict=True
    ):
        away = sign * (motion.times - keys.times[key])
        lead = motion[(away > SAME_TIME) & (away < LEAD)]
        if not len(lead) and rests and not len(beyond):
            lead = replace(keys[[key] * 4], times=np.sort(keys.times[key] + sign * LEAD * np.arange(1, 5) / 4))
        sides.append(lead if len(lead) else beyond)
    return Motion.joined([sides[0], keys[first : last + 1], sides[1]])

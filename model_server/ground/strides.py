"""Shorter steps where the ground is steep, since a stride from the flat takes stairs three at a time."""

from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.motion import Motion
from ..physics.limbs import reach_with
from ..rigs.humanoid import Humanoid
from .ends import BALL, HEEL, End, find_feet, find_hands, source_levels
from .site import HIGHEST_STEP, Site
from .smoothing import smoothed

SHARES = np.linspace(1, 0.2, 81)  # of a step's length, in the order of preference
LENIENCY = 1.1  # so that a limit of one stair's height allows that stair
FOOT_AHEAD = 0.19  # leg lengths from the middle of a sole to just beyond its toes
HIPS_PULL = 8.0


def shortened(body: Humanoid, motion: Motion, site: Site, highest: float) -> Motion:
    """The motion, still on its own floor, with no step that will climb or drop more than `highest`.

    The character gets less far. A step that no shortening brings within the limit stays as it is.
    """
    leg, levels = body.leg_length, source_levels(body, motion, site)
    feet = find_feet(body, motion, site, levels)
    steps = sorted(
        ((stance.start + stance.stop - 1) // 2, side) for side, foot in enumerate(feet) for stance in foot.stances
    )
    if len(steps) < 2:
        return motion
    frames = [frame for frame, _ in steps]
    soles = np.array([feet[side].points[frame, [HEEL, BALL]].mean(axis=0) for frame, side in steps])
    lost, level = np.zeros((len(steps), 3)), float(site.under(soles[:1], frames[0])[0])
    for step in range(1, len(steps)):
        ahead = rot.unit((motion.root[frames[step]] - motion.root[frames[step - 1]]) * (1, 1, 0))
        length = max(float((soles[step] - soles[step - 1]) @ ahead), 0)
        options = lost[step - 1] + np.outer(SHARES - 1, length * ahead)
        looks = (soles[step] + options)[:, None] + np.outer((0, FOOT_AHEAD * leg), ahead)
        heights = site.terrain.heights(looks, level + 2 * HIGHEST_STEP * leg, site.floor)
        best = (np.abs(heights - level).max(axis=1) <= LENIENCY * highest).argmax()
        lost[step], level = options[best], heights[best, 0]

    # What is left after the last step goes on at that step's pace.
    rest = (motion.root - motion.root[frames[-1]]) * (1, 1, 0) * (np.arange(len(motion)) > frames[-1])[:, None]
    hips = smoothed(motion.times, _between(_way(motion.root), frames, lost) + (SHARES[best] - 1) * rest, HIPS_PULL)
    own = dict(zip(steps, lost, strict=True))
    ends, targets = [*feet, *find_hands(body, motion, levels)], []
    for side, end in enumerate(ends):
        middles = [(stance.start + stance.stop - 1) // 2 for stance in end.stances]
        offsets = [own.get((middle, side), hips[middle]) for middle in middles]
        targets.append(motion.positions[:, end.limb.end] + _carried(end, offsets, hips))
    return reach_with(
        replace(motion, root=motion.root + hips), [end.limb for end in ends], np.stack(targets, 1), soft=True
    )


def _carried(end: End, offsets: list[Array], hips: Array) -> Array:
    """(frames, 3) each stance's offset, and between them the hips', plus what is left of the difference."""
    if not offsets:
        return hips
    stood = np.flatnonzero(end.planted)
    held = np.repeat(offsets, [stance.stop - stance.start for stance in end.stances], axis=0)
    way = _way(end.points[:, BALL])
    return np.where(end.roaming[:, None], hips + _between(way, stood, held - hips[stood]), _between(way, stood, held))


def _way(points: Array) -> Array:
    """(frames,) the distance travelled, strictly rising."""
    return np.cumsum(rot.length(np.diff(points[:, :2], axis=0, prepend=points[:1, :2]))[:, 0] + 1e-9)


def _between(way: Array, frames: Array | list[int], values: Array) -> Array:
    return np.stack([np.interp(way, way[frames], axis) for axis in values.T], axis=1)

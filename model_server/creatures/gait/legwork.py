"""Putting the legs on their paws' paths, with the body low enough for them to reach."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...arrays import Array
from ...inbetween.blending import blurred, spread
from ...motion import rotations as rot
from ...motion.direction import Contact
from ...motion.motion import Motion
from ...rigs.humanoid import FORWARD, LEFT
from ...steps import Steps, as_part, in_parts
from .course import Course
from .footing import Footing
from .leg_ik import SOFT_ZONE, knee_turns, straight_lengths
from .paw_paths import PawPath, plan_paws
from .paws import paw_levers, place_paws
from .timeline import Timeline

# In leg lengths, seconds and radians.
KEY_REACH = 0.3  # in a walk, how long a leg keeps something of its shape in a key
DEEPEST_DIP, DIP_TIMES = 0.16, (0.25, 0.08)
BLADE_SWING = 0.35
DIP_REACH = 0.12  # from a key, within which the body is less free to dip
FRAMES_A_STEP = 2000


def on_its_legs(course: Course, motion: Motion, edits: Sequence[Contact]) -> Steps[tuple[Motion, Array]]:
    """The motion with its legs stepping, and which paws are planted (frames, legs)."""
    footing, line = course.footing, course.line
    paths = yield from as_part(plan_paws(course, motion, edits), 0, 0.3)
    yield 0.3
    points, planted = (np.stack([getattr(path, name) for path in paths], axis=1) for name in ("points", "planted"))
    shaped = _shaped_legs(footing, line, motion, paths, course.stands.walks)
    yield 0.4
    shaped = lowered_to_reach(footing, shaped, points, planted, line.freedom(DIP_REACH))
    yield 0.5
    parts = in_parts(
        len(shaped), FRAMES_A_STEP, lambda at: place_paws(footing.creature, shaped[at], points[at], soft=True)
    )
    return Motion.joined((yield from as_part(parts, 0.5, 1))), planted


def _shaped_legs(footing: Footing, line: Timeline, motion: Motion, paths: list[PawPath], striding: Array) -> Motion:
    """The legs as IK should find them, with each paw turned as its path asks. `striding` marks gaps.

    A walk passes through every shape of a leg, so its keys say little about the frames between them.
    """
    creature, reach = footing.creature, np.where(striding, KEY_REACH, np.inf)
    skeleton, local = creature.skeleton, motion.local.copy()
    offsets = None if motion.offsets is None else motion.offsets.copy()
    for leg, path, frontness in zip(creature.legs, paths, footing.frontness, strict=True):
        kept = np.maximum(1 - line.freedom(reach), path.loose)
        joints = [*leg.joints[:-1], *(joint for joint in (leg.girdle, leg.toe) if joint is not None)]
        turns = np.zeros((len(motion), len(skeleton), 3))
        turns[:, leg.joints] = knee_turns(skeleton, leg, path.lifts)
        if leg.toe is not None:
            turns[:, leg.toe] = -(path.curls * path.toes)[:, None] * LEFT
        if leg.girdle is not None:
            ahead = rot.dot(path.points - motion.positions[:, leg.upper], motion.rotations[:, leg.base] @ FORWARD)
            swing = BLADE_SWING * frontness * (1 - footing.sprawl) * np.clip(ahead / leg.length, -0.7, 0.7)
            turns[:, leg.girdle] = -swing * LEFT * (striding[line.gaps] * (1 - path.loose))[:, None]
        local[:, joints] = rot.exp(line.off_keys(turns[:, joints], reach)) @ rot.power(local[:, joints], kept[:, None])
        if offsets is not None:
            inner = list(leg.joints[1:])
            offsets[:, inner] += (1 - kept)[:, None, None] * (skeleton.offsets[inner] - offsets[:, inner])
    shaped = replace(motion, local=local, offsets=offsets)

    paws = creature.feet
    yaws, curls, loose = (
        np.stack([getattr(path, name) for path in paths], axis=1) for name in ("yaws", "curls", "loose")
    )
    usual, plain = rot.about_z(yaws) @ rot.exp(curls[..., None] * LEFT), motion.rotations[:, paws]
    turned = usual @ rot.exp(line.around_keys(rot.log(rot.inverse(usual[line.keys]) @ plain[line.keys]), reach))
    return with_paws_turned(footing, shaped, rot.slerp(turned, plain, loose))


def with_paws_turned(footing: Footing, motion: Motion, turns: Array) -> Motion:
    """With these world rotations (frames, legs, 3, 3)."""
    paws, local = footing.creature.feet, motion.local.copy()
    local[:, paws] = rot.inverse(motion.rotations[:, motion.skeleton.parent_index[paws]]) @ turns
    return replace(motion, local=local)


def lowered_to_reach(footing: Footing, motion: Motion, points: Array, planted: Array, freedom: Array) -> Motion:
    """The shoulders and the hips each dip, smoothly, wherever a `planted` paw could not be at its `points`.

    `freedom` (frames,) is from 0 where the body must stay to 1.
    """
    creature, turns = footing.creature, motion.rotations[:, footing.creature.feet]
    ankles, is_hind = points - paw_levers(creature, turns), footing.frontness <= 0.5
    ends = is_hind, ~is_hind if footing.wheelbase else is_hind
    present = rot.length(motion.positions[:, creature.feet] - motion.positions[:, footing.hips])[..., 0]
    longest = np.maximum(present, (1 - SOFT_ZONE) * straight_lengths(motion, creature.legs))
    hips, dips = motion.positions[:, footing.hips], np.zeros((len(motion), 2))
    level = rot.length((hips - ankles)[..., :2])[..., 0]
    needed = planted * (
        hips[..., 2] - ankles[..., 2] - np.sqrt(np.maximum(longest**2 - level**2, (0.5 * longest) ** 2))
    )
    needed = np.stack([needed[:, end].max(axis=1, initial=0) for end in ends], axis=1)
    needed = np.minimum(needed, DEEPEST_DIP * footing.headroom)
    # Most of it is a steady crouch, and the rest comes and goes with each step.
    for seconds, share in zip(DIP_TIMES, (0.6, 1.1), strict=True):
        left = spread(np.maximum(needed - dips, 0), motion.times, seconds)
        dips += share * blurred(left, motion.times, seconds / 3) * freedom[:, None]

    hind, front = (hips[:, end].mean(axis=1) for end in ends)
    tilt = rot.exp(rot.cross(rot.UP, front - hind) * (dips[:, 1:] - dips[:, :1]) / (footing.wheelbase or 1) ** 2)
    local = motion.local.copy()
    local[:, 0] = tilt @ local[:, 0]
    root = hind + rot.apply(tilt, motion.root - hind) - dips[:, :1] * rot.UP
    return with_paws_turned(footing, replace(motion, root=root, local=local), turns)

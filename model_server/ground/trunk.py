"""How the trunk answers the ground: it leans into a climb, lies along a slope, and stays out of it."""

from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..creatures.creature import Body, Creature
from ..creatures.gait.leg_ik import sprawl
from ..motion import rotations as rot
from ..motion.easing import ease
from ..motion.motion import Motion
from ..physics.limbs import bearers
from ..rigs.humanoid import Humanoid
from .footholds import tilt_of
from .site import Site
from .smoothing import smoothed

# In leg lengths and seconds; pulls are those of `smoothed`.
UPHILL, DOWNHILL = 0.4, 0.08  # the shares of the slope by which a walker leans forward
WALKING = 0.4  # a speed
LEAN_PULL, LYING_PULL = 3.0, 8.0
LOW_CHEST, HIGH_CHEST = 0.75, 1.05
FLESH, KNEELING = 0.1, 0.15
# The share of a slope across its way that a creature on upright legs follows, and of all tilt that its neck undoes.
BANKING, LEVEL_HEAD = 0.25, 0.4
STUBBY = 0.1  # paws that are nearer together than this tell little of a slope
PROBES = np.array([(x, y, 0) for x in np.linspace(-0.7, 0.7, 5) for y in np.linspace(-0.7, 0.7, 5)])


def tilted(body: Humanoid, motion: Motion, site: Site, levels: Array, rise: Array, lean: float) -> tuple[Motion, Array]:
    """The motion turned to suit the ground, and (frames,) how far it lies or crawls rather than stands."""
    leg, times, at = body.leg_length, motion.times, motion.positions
    chest = at[:, [arm.upper for arm in body.arms]].mean(axis=1)
    back = rot.unit(chest - at[:, [limb.upper for limb in body.legs]].mean(axis=1))
    is_low = ease((HIGH_CHEST - (chest[:, 2] - levels) / leg) / (HIGH_CHEST - LOW_CHEST))
    lying = np.clip(smoothed(times, is_low * ease((0.9 - np.abs(back[:, 2])) / 0.3), LYING_PULL), 0, 1)

    velocity = np.gradient(smoothed(times, motion.root * (1, 1, 0), LEAN_PULL), times, axis=0)
    climb = np.gradient(smoothed(times, rise, LEAN_PULL), times)
    speed = rot.length(velocity)[:, 0]
    slope = np.arctan2(climb, np.maximum(speed, WALKING * leg))
    forward = lean * np.where(slope > 0, UPHILL, -DOWNHILL) * slope * ease(speed / (WALKING * leg)) * (1 - lying)
    bow = smoothed(times, rot.cross(rot.UP, rot.unit(velocity)) * forward[:, None], LYING_PULL)

    pitch = np.zeros((len(times), 3))
    if lying.any() and not np.ptp(levels):
        heights = site.under((motion.root + chest)[:, None] / 2 + leg * PROBES)
        pitch = smoothed(times, tilt_of(heights @ np.linalg.pinv(leg * PROBES[:, :2]).T), LYING_PULL) * lying[:, None]
    # Lying turns the whole body about the ground under the hips. Leaning leaves the legs, and the gaze, as they are.
    world = rot.exp(pitch)[:, None] @ motion.rotations
    share = np.ones(len(body.skeleton))
    share[0], share[body.skeleton.index["head"]] = 0.5, 0.3
    share[body.skeleton.ancestry[:, [limb.upper for limb in body.legs]].any(axis=1)] = 0
    share[body.skeleton.ancestry[:, [limb.upper for limb in body.arms]].any(axis=1)] = 0
    world = rot.exp(bow[:, None] * share[:, None]) @ world
    above = (motion.root[:, 2] - levels)[:, None] * rot.UP
    return replace(motion.with_rotations(world), root=motion.root + rot.apply(rot.exp(pitch), above) - above), lying


def over_paws(body: Creature, motion: Motion, rises: Array, lean: float) -> tuple[Motion, Array]:
    """The trunk tilted along the ground that `rises` (frames, legs) under its paws, and (frames,) the hips' rise."""
    times, rest, heading = motion.times, body.skeleton.rest, rot.about_z(rot.heading(motion.rotations[:, 0]))
    places = rest[body.feet, :2] - rest[body.feet, :2].mean(axis=0)
    spread = places.T @ places + (STUBBY * body.leg_length) ** 2 * np.eye(2)
    sprawled = float(np.mean([sprawl(body.skeleton, leg) for leg in body.legs]))
    slopes = rises @ places @ np.linalg.inv(spread) * (BANKING + sprawled * (1 - BANKING), 1) * min(lean, 1)
    tilts = smoothed(times, rot.apply(heading, tilt_of(slopes)), LYING_PULL)
    world, neck = rot.exp(tilts)[:, None] @ motion.rotations, body.backbone[len(body.spine) :]
    for joint in neck:
        below = np.flatnonzero(body.skeleton.ancestry[:, joint])
        world[:, below] = rot.exp(-LEVEL_HEAD * tilts / len(neck))[:, None] @ world[:, below]
    trunk, hips = motion.with_rotations(world), [leg.upper for leg in body.legs]
    return trunk, (rises - (trunk.positions - motion.positions)[:, hips, 2]).mean(axis=1)


def least_rise(body: Body, source: Motion, trunk: Motion, site: Site, levels: Array) -> Array:
    """(frames,) the rise that keeps the torso, and knees and elbows that were on the floor, out of the ground."""
    leg, skeleton = body.leg_length, body.skeleton
    head = body.head if isinstance(body, Creature) else skeleton.index["head"]
    torso = [*np.flatnonzero(skeleton.ancestry[head]), *(limb.upper for limb in bearers(body))]
    joints = torso if isinstance(body, Creature) else [*torso, *(limb.middle for limb in body.limbs)]
    had, at = source.positions[:, joints, 2] - levels[:, None], trunk.positions[:, joints]
    needed = site.under(at) + np.minimum(had, FLESH * leg) - at[..., 2]
    needed[:, len(torso) :] -= 3 * np.maximum(had[:, len(torso) :] - KNEELING * leg, 0)
    return needed.max(axis=1)

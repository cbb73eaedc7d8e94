"""How thick a character's torso is, and arms that stay outside it."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.limb_ik import reach
from ..motion.motion import Motion
from .humanoid import Humanoid
from .pose_transfer import between_pair

# In torso lengths, from the thighs (0) to the shoulders (1).
LEVELS = np.linspace(0, 1, 5)
FADE = 0.4
FEWEST_POINTS = 8
SURFACE_PERCENTILES = (3, 97)  # a buckle or a tail is not the surface
ARM_SQUASH = 0.8  # the share of its radius that an arm keeps against the body
PALM = 0.4  # from the wrist, in forearm lengths
SMOOTHING = 0.04  # seconds


@dataclass(frozen=True, eq=False)
class TorsoBulk:
    """Ellipses across the torso at `LEVELS`, in the axes of `torso_frame` and the body's lengths."""

    centres: Array  # (levels, 2)
    radii: Array  # (levels, 2) with room for the arm's own thickness


def measure_bulk(body: Humanoid, rest: Motion, skin: Array, forearm_skin: Array) -> TorsoBulk | None:
    """From points (n, 3) on the torso and the left forearm, in the pose `rest`. None if there are too few."""
    origin, axes, length = torso_frame(body, rest)
    local = (skin - origin[0]) @ axes[0]
    local = np.concatenate([local, local * (-1, 1, 1)])  # a mesh with a Mirror modifier has only one half
    slices = [local[abs(local[:, 2] / length[0] - level) < LEVELS[1], :2] for level in LEVELS]
    measured = [place for place, points in enumerate(slices) if len(points) >= FEWEST_POINTS]
    if not measured:
        return None
    nearest = (min(measured, key=lambda other: abs(other - place)) for place in range(len(LEVELS)))
    low, high = np.stack([np.percentile(slices[place], SURFACE_PERCENTILES, axis=0) for place in nearest], axis=1)
    return TorsoBulk((low + high) / 2, (high - low) / 2 + ARM_SQUASH * _arm_radius(body, rest, forearm_skin))


def _arm_radius(body: Humanoid, rest: Motion, skin: Array) -> float:
    elbow, wrist = rest.positions[0, [body.arms[0].middle, body.arms[0].end]]
    return float(np.median(rot.length(rot.cross(skin - elbow, rot.unit(wrist - elbow))))) if len(skin) else 0.0


def torso_frame(body: Humanoid, motion: Motion) -> tuple[Array, Array, Array]:
    """Per frame: the point between the thighs, axes with Z toward the shoulders and X to the left, and that length."""
    skeleton, at = body.skeleton, motion.positions
    bottom, top = between_pair(skeleton, at, "thigh"), between_pair(skeleton, at, "upper_arm")
    left = sum(rot.unit(at[:, pair[0].upper] - at[:, pair[1].upper]) for pair in (body.legs, body.arms))
    return bottom, rot.from_axes(top - bottom, np.asarray(left))[..., [1, 2, 0]], rot.length(top - bottom)


def clear_torso(body: Humanoid, motion: Motion, bulk: TorsoBulk) -> Motion:
    """Swing elbows out of the torso, and then bring the wrists out by IK. Hands keep their orientation."""
    shoulders, elbows, wrists = (
        np.array([getattr(arm, part) for arm in body.arms]) for part in ("upper", "middle", "end")
    )
    for _ in range(2):  # a swing keeps the arm's length, so one falls a little short
        at, world = motion.positions, motion.rotations.copy()
        upper = at[:, elbows] - at[:, shoulders]
        swing = rot.between(upper, upper + _way_out(body, motion, bulk, at[:, elbows]))
        world[:, shoulders] = swing @ world[:, shoulders]
        motion = motion.with_rotations(world)
    goals = motion.positions[:, wrists]
    goals = goals + _way_out(body, motion, bulk, goals)
    palms = goals + PALM * rot.apply(motion.rotations[:, wrists], body.skeleton.offsets[wrists])
    return reach(motion, body.arms, goals + _way_out(body, motion, bulk, palms), soft=True)


def _way_out(body: Humanoid, motion: Motion, bulk: TorsoBulk, points: Array) -> Array:
    """(frames, points, 3) the move straight out from the spine that brings each point to the surface."""
    origin, axes, length = torso_frame(body, motion)
    local = (points - origin[:, None]) @ axes
    level = local[..., 2] / length
    centres, radii = (
        np.stack([np.interp(level, LEVELS, axis) for axis in table.T], axis=-1) for table in (bulk.centres, bulk.radii)
    )
    radii = radii * np.interp(level, (-FADE, 0, 1, 1 + FADE / 2), (1e-6, 1, 1, 1e-6))[..., None]
    outward = local[..., :2] - centres
    depth = np.maximum(rot.length(outward / radii), 1e-6)
    push = outward * np.maximum(1 / depth - 1, 0)
    if len(motion) > 1:
        push = gaussian_filter1d(push, SMOOTHING * motion.fps, axis=0, mode="nearest")
    return push @ rot.inverse(axes[..., :2])

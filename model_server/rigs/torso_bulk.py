"""How thick a character's torso is, and arms that stay outside it."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.limb_ik import reach
from ..motion.motion import Motion
from .humanoid import Humanoid

# In torso lengths, from the thighs (0) to the shoulders (1).
LEVELS = np.linspace(0, 1, 5)
FADE = 0.4
_FADED_LEVELS = np.array([-FADE, *LEVELS, 1 + FADE / 2])
USUAL_RADII = (0.85, 0.7)  # sideways and forward, in half shoulder widths
# From both thighs and both shoulders: the torso's bottom, its axis, and the way to its left.
TORSO_FRAME = np.array([[0.5, 0.5, 0, 0], [-0.5, -0.5, 0.5, 0.5], [1.5, -1.5, 1, -1]])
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

    def depths(self, body: Humanoid, positions: Array, points: Array) -> tuple[Array, Array]:
        """The offsets of `points` (frames, n, 3) straight out from the spine, and their lengths in radii.

        `positions` are the body's joints in those frames. The lengths are (frames, n, 1).
        """
        origin, axes, length = _torso_frame(body, positions)
        local = (points - origin[:, None]) @ axes
        level = local[..., 2] / length
        centres, radii = (np.interp(level, _FADED_LEVELS, table)[..., None].view(float) for table in self._profile)
        outward = local[..., :2] - centres
        scaled = outward / radii
        return outward @ rot.inverse(axes[..., :2]), np.hypot(scaled[..., :1], scaled[..., 1:])

    @cached_property
    def widest(self) -> float:
        """How far the surface is from the torso's axis, at most."""
        return float((self.radii + rot.length(self.centres)).max())

    @cached_property
    def _profile(self) -> tuple[Array, Array]:
        """Centres and radii at `_FADED_LEVELS`, as complex numbers so that X and Y are interpolated together."""
        centres, radii = (np.pad(table @ (1, 1j), 1, mode="edge") for table in (self.centres, self.radii))
        radii[[0, -1]] *= 1e-6
        return centres, radii


@lru_cache(maxsize=32)
def estimated_bulk(body: Humanoid) -> TorsoBulk:
    """For a body with no skin to measure: a tube that suits its shoulders."""
    left, right = body.skeleton.rest[[arm.upper for arm in body.arms]]
    half_width = max(float(np.linalg.norm(left - right)) / 2, 1e-3 * body.leg_length)
    return TorsoBulk(np.zeros((len(LEVELS), 2)), np.tile(USUAL_RADII, (len(LEVELS), 1)) * half_width)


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
    return _torso_frame(body, motion.positions)


def _torso_frame(body: Humanoid, positions: Array) -> tuple[Array, Array, Array]:
    parts = TORSO_FRAME @ positions.take([limb.upper for limb in body.limbs], 1)
    return parts[:, 0], rot.from_axes(parts[:, 1], parts[:, 2]).take([1, 2, 0], -1), rot.length(parts[:, 1])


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
    outward, depth = bulk.depths(body, motion.positions, points)
    push = outward * np.maximum(1 / np.maximum(depth, 1e-6) - 1, 0)
    return gaussian_filter1d(push, SMOOTHING * motion.fps, axis=0, mode="nearest") if len(motion) > 1 else push

"""What the posing network sees. Training and inference share this code."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..rigs import standard

JOINTS = len(standard.NAMES)
OUTPUTS = 6 * JOINTS + 3  # each joint's X and Z axes, then the hips' position
_INDEX = standard.SKELETON.index
TURNABLE = np.array([_INDEX[name] for name in ("hips", "chest", "head", "hand.L", "hand.R", "foot.L", "foot.R")])
_MIRRORED_TURNABLE = (standard.MIRRORED[TURNABLE, None] == TURNABLE).argmax(axis=1)
FLIP = np.array([-1.0, 1, 1])
_PAIR_WEIGHTS = {"shoulder": 4, "upper_arm": 4, "forearm": 1, "hand": 1, "thigh": 6, "shin": 2, "foot": 2}
LEFTS = np.array([_INDEX[f"{part}.L"] for part in _PAIR_WEIGHTS])
RIGHTS = standard.MIRRORED[LEFTS]
_LIMBS_AND_TORSO = ("spine", "chest", "neck", "forearm.L", "hand.L", "shin.L", "foot.L")
_SIZE_SHARES = np.isin(standard.NAMES, _LIMBS_AND_TORSO) / 2.25
# (JOINTS, JOINTS): how much each point counts toward the body's left, given that its partner is there too.
_TOWARD_LEFT = np.zeros((JOINTS, JOINTS))
_TOWARD_LEFT[RIGHTS, LEFTS] = list(_PAIR_WEIGHTS.values())
_TOWARD_LEFT -= _TOWARD_LEFT.T
_FIRSTS, _SECONDS = TURNABLE[np.array(np.triu_indices(len(TURNABLE), 1))]
_AXES_FLIP, _EACH = np.array([-FLIP, FLIP]), np.ones((JOINTS, 1))


@dataclass(frozen=True)
class View:
    """The frame in which the network sees a batch of poses: world = turn @ seen * size + origin."""

    origin: Array  # (poses, 3)
    turn: Array  # (poses, 3, 3)
    size: Array  # (poses,)

    def seen(self, points: Array) -> Array:
        return (points - self.origin[:, None]) @ self.turn / self.size[:, None, None]


@dataclass(frozen=True)
class Requests:
    """A batch of posing problems. Height 0 is a standing ankle's."""

    offsets: Array  # (poses, JOINTS, 3) the body's proportions on the standard tree
    points: Array  # (poses, JOINTS, 3)
    has_point: Array  # (poses, JOINTS) at least one in each pose
    axes: Array  # (poses, TURNABLE, 2, 3)
    has_axes: Array  # (poses, TURNABLE)
    left: Array  # (poses, 3) the body's present left, which decides the facing when no pair of targets does

    def with_mirror_images(self) -> "Requests":
        """These requests, then the same seen in a mirror across X."""
        images = (
            self.offsets.take(standard.MIRRORED, 1) * FLIP,
            self.points.take(standard.MIRRORED, 1) * FLIP,
            self.has_point.take(standard.MIRRORED, 1),
            self.axes.take(_MIRRORED_TURNABLE, 1) * _AXES_FLIP,
            self.has_axes.take(_MIRRORED_TURNABLE, 1),
            self.left * _AXES_FLIP[0],
        )
        return Requests(*map(np.concatenate, zip(vars(self).values(), images, strict=True)))

    def view(self) -> View:
        given = self.has_point.astype(float)
        origin = (given[:, None] @ self.points)[:, 0] / given.dot(_EACH)
        size = rot.length(self.offsets)[..., 0].dot(_SIZE_SHARES)
        left = ((given.dot(_TOWARD_LEFT) * given)[:, None] @ self.points)[:, 0] + 0.04 * size[:, None] * self.left
        return View(origin, rot.about_z(np.arctan2(left[:, 1], left[:, 0])), size)

    def inputs(self, view: View) -> Array:
        count, size, given = len(self.points), view.size[:, None], self.has_point.astype(float)
        points = view.seen(self.points) * given[..., None]
        heights = np.tanh(self.points[..., 2] * (4 / size)) * given
        axes = self.axes.reshape(count, -1, 3) @ view.turn * self.has_axes.repeat(2, 1)[..., None]
        # How far each hand and foot is from the hips and head says at once how bent the limb is.
        both = given.take(_FIRSTS, 1) * given.take(_SECONDS, 1)
        distances = rot.length(points.take(_FIRSTS, 1) - points.take(_SECONDS, 1))[..., 0] * both
        parts = [
            points.reshape(count, -1),
            heights,
            given,
            axes.reshape(count, -1),
            self.has_axes,
            distances,
            self.offsets[:, 1:].reshape(count, -1) / size,
            view.origin[:, 2:] / size,
        ]
        return np.concatenate(parts, axis=1, dtype=np.float32)

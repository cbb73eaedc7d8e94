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
_LIMBS_AND_TORSO = [_INDEX[name] for name in ("spine", "chest", "neck", "forearm.L", "hand.L", "shin.L", "foot.L")]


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
        images = Requests(
            self.offsets[:, standard.MIRRORED] * FLIP,
            self.points[:, standard.MIRRORED] * FLIP,
            self.has_point[:, standard.MIRRORED],
            self.axes[:, _MIRRORED_TURNABLE] * np.array([-FLIP, FLIP]),
            self.has_axes[:, _MIRRORED_TURNABLE],
            self.left * -FLIP,
        )
        return Requests(*map(np.concatenate, zip(vars(self).values(), vars(images).values(), strict=True)))

    def view(self) -> View:
        given = self.has_point[..., None]
        origin = (self.points * given).sum(axis=1) / given.sum(axis=1)
        size = rot.length(self.offsets[:, _LIMBS_AND_TORSO]).sum(axis=(1, 2)) / 2.25
        pairs = (self.points[:, LEFTS] - self.points[:, RIGHTS]) * (given[:, LEFTS] & given[:, RIGHTS])
        left = np.array(list(_PAIR_WEIGHTS.values())) @ pairs + 0.04 * size[:, None] * self.left
        return View(origin, rot.about_z(np.arctan2(left[:, 1], left[:, 0])), size)

    def inputs(self, view: View) -> Array:
        size = view.size[:, None, None]
        points = view.seen(self.points) * self.has_point[..., None]
        heights = np.tanh(4 * self.points[..., 2:] / size) * self.has_point[..., None]
        axes = self.axes @ view.turn[:, None] * self.has_axes[..., None, None]
        # How far each hand and foot is from the hips and head says at once how bent the limb is.
        ends = self.points[:, TURNABLE]
        both = self.has_point[:, TURNABLE, None] & self.has_point[:, None, TURNABLE]
        distances = (rot.length(ends[:, :, None] - ends[:, None])[..., 0] / size * both)[:, *_DISTINCT_PAIRS]
        shape = self.offsets[:, 1:] / size
        parts = [
            points,
            heights,
            self.has_point,
            axes,
            self.has_axes,
            distances,
            shape,
            view.origin[:, None, 2:] / size,
        ]
        return np.concatenate([part.reshape(len(points), -1) for part in parts], axis=1, dtype=np.float32)


_DISTINCT_PAIRS = np.triu_indices(len(TURNABLE), 1)

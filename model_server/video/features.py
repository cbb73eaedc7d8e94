"""What the capture network sees and says. Training and inference share this code.

Both are in the *view*: the camera's axes once it is turned to aim at the hips. Lengths are in leg lengths.
"""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from ..arrays import Array
from ..posing.features import TURNABLE
from ..rigs import standard
from . import landmarks as marks

MODEL = "capture"
TAPS = np.array([-18, -11, -6, -3, -1, 0, 1, 3, 6, 11, 18]) / 30  # seconds around the frame in question
NOW = len(TAPS) // 2

# The joints that the network places. The first landmarks that it sees lie near the first `LIMB_JOINTS` of them.
_PARTS = ("upper_arm", "forearm", "hand", "thigh", "shin", "foot")
JOINT_NAMES = (*(f"{part}.{side}" for part in _PARTS for side in "LR"), "head")
JOINTS, LIMB_JOINTS = np.array([standard.SKELETON.index[name] for name in JOINT_NAMES]), 2 * len(_PARTS)
SHOULDERS, ELBOWS, WRISTS, HIPS, KNEES, ANKLES, HANDS, HEELS, TOES, EARS = ([at, at + 1] for at in range(0, 20, 2))
NOSE, POINTS = 20, 21
_LIMBS = marks.SHOULDERS + marks.ELBOWS + marks.WRISTS + marks.HIPS + marks.KNEES + marks.ANKLES
_REST = [*marks.HEELS, *marks.TOES, *marks.EARS, marks.NOSE]
# (POINTS, landmarks). A hand is the middle of its index and little finger.
FROM_LANDMARKS = np.eye(marks.COUNT)[
    [_LIMBS + hand + _REST for hand in (marks.INDEX_FINGERS, marks.LITTLE_FINGERS)]
].mean(0)
MIRRORED = np.minimum(np.arange(POINTS) ^ 1, NOSE)
_TRUSTED = ELBOWS + WRISTS + KNEES + ANKLES
_SHAPES = {"joints": (len(JOINTS), 3), "axes": (len(TURNABLE), 2, 3), "up": (3,), "velocity": (3,), "height": (),
           "contacts": (2, 2)}  # fmt: skip
OUTPUTS = sum(int(np.prod(shape)) for shape in _SHAPES.values())
_FLIP = np.array([-1, 1, 1], dtype=np.float32)
_MIRRORED_TURNABLE = (standard.MIRRORED[TURNABLE, None] == TURNABLE).argmax(axis=1)
T = TypeVar("T", bound=Any)


@dataclass(frozen=True, eq=False)
class Windows:
    """A batch of moments, each with what was seen at the `TAPS` around it."""

    flat: Array  # (n, TAPS, POINTS, 2) where each ray meets the upright plane through the hips
    depths: Array  # (n, TAPS, POINTS) behind the hips, by MediaPipe's guess
    trust: Array  # (n, TAPS, POINTS) its visibility
    seen: Array  # (n, TAPS) zero where the person is hidden or the video is over, and values are filled in
    nearness: Array  # (n,) one over the camera's distance
    camera_moves: Array  # (n,)
    up: Array  # (n, 3), or zero if it is not known yet

    def mirrored(self) -> "Windows":
        sided = (values[:, :, MIRRORED] for values in (self.flat * _FLIP[:2], self.depths, self.trust))
        return Windows(*sided, self.seen, self.nearness, self.camera_moves, self.up * _FLIP)  # type: ignore[call-arg]

    def joints(self) -> Array:
        """(n, JOINTS, 3) as the picture has them, with no depth. The network corrects these."""
        now = self.flat[:, NOW]
        flat = np.concatenate([now[:, :LIMB_JOINTS], now[:, EARS].mean(axis=1, keepdims=True)], axis=1)
        return np.pad(flat - now[:, HIPS].mean(axis=1, keepdims=True), ((0, 0), (0, 0), (0, 1)))

    def inputs(self) -> Array:
        hips = self.flat[:, :, HIPS].mean(axis=2)
        shapes = self.flat - hips[:, :, None]
        now = shapes[:, NOW]
        ends = [ELBOWS + WRISTS + KNEES + ANKLES + HANDS + TOES, SHOULDERS + ELBOWS + HIPS + KNEES + WRISTS + HEELS]
        bones = now[:, ends[0]] - now[:, ends[1]]
        parts = (
            now,
            np.sqrt((bones * bones).sum(axis=2)),  # a bone that looks short points at the camera, or away
            np.delete(shapes - now[:, None], NOW, axis=1),
            hips - hips[:, NOW, None],
            self.depths[:, 1::2],
            self.trust[:, 1::2][..., _TRUSTED],
            self.seen,
            self.nearness,
            self.camera_moves,
            self.up,
        )
        return np.concatenate([part.reshape(len(now), -1) for part in parts], axis=1, dtype=np.float32)


@dataclass(frozen=True, eq=False)
class Guess(Generic[T]):
    """Arrays, or tensors in training."""

    joints: T  # (n, JOINTS, 3) from the middle of the hips
    axes: T  # (n, TURNABLE, 2, 3)
    up: T  # (n, 3)
    velocity: T  # (n, 3) of the hips
    height: T  # (n,) of the hips above the floor
    contacts: T  # (n, foot, heel or ball) log odds that it stands still

    @classmethod
    def of(cls, outputs: T, seen_joints: T) -> "Guess[T]":
        parts, start = {}, 0
        for name, shape in _SHAPES.items():
            size = int(np.prod(shape))
            parts[name], start = outputs[:, start : start + size].reshape(len(outputs), *shape), start + size
        return cls(**parts | {"joints": parts["joints"] + seen_joints, "contacts": 4 * parts["contacts"]})


def mean_with_mirror(direct: Guess[Array], other: Guess[Array]) -> Guess[Array]:
    """`other` is the guess for the mirrored windows."""
    back = (
        other.joints[:, [*MIRRORED[:LIMB_JOINTS], LIMB_JOINTS]] * _FLIP,
        other.axes[:, _MIRRORED_TURNABLE] * np.array([-_FLIP, _FLIP]),
        other.up * _FLIP,
        other.velocity * _FLIP,
        other.height,
        other.contacts[:, ::-1],
    )
    return Guess(*((one + two) / 2 for one, two in zip(vars(direct).values(), back, strict=True)))

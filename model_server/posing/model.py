"""The posing network's guess at a whole pose."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.motion import Motion
from ..network import shipped_network
from ..rigs import standard
from ..rigs.humanoid import Humanoid
from .features import FLIP, JOINTS, TURNABLE, Requests

HINGE_PULL = 30.0
_OUTPUTS = 2 * JOINTS + 1  # vectors


def predict(
    body: Humanoid, joints: Array, points: Array, *, floor: float, left: Array, turns: Mapping[int, Array]
) -> Motion:
    """One pose for each set of `points` (poses, joints, 3). It passes near them, not through them.

    `turns` gives world rotations (poses, 3, 3) of some joints, and `left` the body's present left.
    """
    coding, count = _coding(body), len(points)
    placing, drops, has_point = _placing(body, tuple(joints.tolist()))
    ankle_level = np.array([0, 0, floor + body.ankle_height])
    axes, has_axes = np.zeros((count, len(TURNABLE), 2, 3)), np.zeros((count, len(TURNABLE)), dtype=bool)
    for place, joint in enumerate(coding.turnable if turns else ()):
        if joint in turns:
            axes[:, place], has_axes[:, place] = standard.to_axes(turns[joint]), True
    offsets, has_point, left = (same[None].repeat(count, 0) for same in (coding.offsets, has_point, left))
    requests = Requests(offsets, placing @ (points - (ankle_level + drops)), has_point, axes, has_axes, left)

    # The mean with the mirror image's guess cancels some error, and makes symmetric targets give a symmetric pose.
    requests = requests.with_mirror_images()
    view = requests.view()
    outputs = shipped_network("posing")(requests.inputs(view)).reshape(2, count, _OUTPUTS, 3)
    direct, mirrored = coding.mixes @ outputs
    vectors = (direct + mirrored * FLIP) @ rot.inverse(view.turn[:count])
    world = standard.from_axes(coding.hinged(vectors[:, :-1]).reshape(count, -1, 2, 3), coding.along_x)
    root = vectors[:, -1] * view.size[:count, None] + view.origin[:count] + ankle_level
    return Motion.from_rotations(body.skeleton, np.arange(count, dtype=float), root, world)


class _Coding:
    """Between a body's joints and the network's."""

    def __init__(self, body: Humanoid) -> None:
        conversion = standard.conversion(body)
        self.offsets, self.turnable = conversion.offsets, conversion.sources[TURNABLE].tolist()
        self.along_x = tuple(standard.ALONG_X[conversion.lower].tolist())
        # From the output vectors of a request, and of its mirror image, to half of the body's axes and root.
        self.mixes = np.zeros((2, 1, 2 * len(body.skeleton) + 1, _OUTPUTS), dtype=np.float32)
        self.mixes[0, :, :-1, :-1] = np.kron(conversion.mixes, np.diag([0.5, 0.5]))
        self.mixes[1, :, :-1, :-1] = np.kron(conversion.mixes[:, standard.MIRRORED], np.diag([-0.5, 0.5]))
        self.mixes[..., -1, -1] = 0.5
        # The places of each arm's vectors: along its two bones, in the order whose cross product is Z, and its Z.
        left, right = body.arms
        self._arms = 2 * np.array([[left.middle, right.upper], [left.upper, right.middle], [left.upper, right.upper]])
        self._arms[2] += 1

    def hinged(self, vectors: Array) -> Array:
        """Twists each upper arm so that its elbow bends about the hinge, which motion capture does not always do."""
        first, second, hinge = vectors.take(self._arms, 1).swapaxes(0, 1)
        normal = rot.cross(first, second)
        size = rot.length(normal)
        agreement = np.minimum(np.maximum(size + 2 * rot.dot(normal, hinge), 0), size)
        vectors[:, self._arms[2]] = hinge + HINGE_PULL * agreement * normal
        return vectors


_coding = lru_cache(maxsize=32)(_Coding)


@lru_cache(maxsize=64)
def _placing(body: Humanoid, given: tuple[int, ...]) -> tuple[Array, Array, Array]:
    """(JOINTS, given) which point each standard joint takes, how far above it each is, and which have one."""
    conversion, joints, rest = standard.conversion(body), np.array(given), body.skeleton.rest
    places = conversion.lower[joints]
    owners, placing = conversion.sources[places], np.zeros((JOINTS, len(joints)))
    # A joint with no standard counterpart speaks for the one that it follows, unless that has its own target.
    for point in np.argsort(owners == joints, kind="stable"):
        placing[places[point]] = np.arange(len(joints)) == point
    return placing, (rest[joints] - rest[owners]) * rot.UP, placing.any(axis=1)

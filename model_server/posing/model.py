"""The posing network's guess at a whole pose."""

from collections.abc import Mapping

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.motion import Motion
from ..network import shipped_network
from ..rigs import standard
from ..rigs.humanoid import Humanoid
from .features import JOINTS, TURNABLE, Requests


def predict(
    body: Humanoid, joints: Array, points: Array, *, floor: float, left: Array, turns: Mapping[int, Array]
) -> Motion:
    """One pose for each set of `points` (poses, joints, 3). It passes near them, not through them.

    `turns` gives world rotations (poses, 3, 3) of some joints, and `left` the body's present left.
    """
    conversion, count = standard.conversion(body), len(points)
    ankle_level = np.array([0, 0, floor + body.ankle_height])
    seen, has_point = np.zeros((count, JOINTS, 3)), np.zeros((count, JOINTS), dtype=bool)
    # A joint with no standard counterpart speaks for the one that it follows, unless that has its own target.
    for column in sorted(range(len(joints)), key=lambda column: joints[column] in conversion.sources):
        place = conversion.lower[joints[column]]
        lever = body.skeleton.rest[joints[column], 2] - body.skeleton.rest[conversion.sources[place], 2]
        seen[:, place], has_point[:, place] = points[:, column] - ankle_level - (0, 0, lever), True
    axes, has_axes = np.zeros((count, len(TURNABLE), 2, 3)), np.zeros((count, len(TURNABLE)), dtype=bool)
    for place, joint in enumerate(conversion.sources[TURNABLE]):
        if joint in turns:
            axes[:, place], has_axes[:, place] = standard.to_axes(turns[joint]), True

    offsets = np.broadcast_to(conversion.offsets, seen.shape)
    requests = Requests(offsets, seen, has_point, axes, has_axes, left[None])
    view = requests.view()
    outputs = shipped_network("posing")(requests.inputs(view)).astype(float)
    vectors = outputs.reshape(count, -1, 3) @ view.turn.transpose(0, 2, 1)
    world = conversion.from_standard(standard.from_axes(_hinged(vectors[:, :-1].reshape(count, JOINTS, 2, 3))))
    root = vectors[:, -1] * view.size[:, None] + view.origin + ankle_level
    return Motion(body.skeleton, np.arange(count, dtype=float), root, body.skeleton.local_rotations(world))


def _hinged(axes: Array) -> Array:
    """Twists each upper arm so that its elbow bends about the hinge, which motion capture does not always do."""
    for arm in standard.BODY.arms:
        normal = arm.hinge[2] * rot.cross(axes[:, arm.upper, 0], axes[:, arm.middle, 0])
        agreement = np.clip(1 + 2 * rot.dot(rot.unit(normal), axes[:, arm.upper, 1]), 0, 1)
        axes[:, arm.upper, 1] += 30 * agreement * rot.length(normal) * normal
    return axes

"""The posing network's guess at a whole pose."""

from collections.abc import Mapping

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.motion import Motion
from ..network import shipped_network
from ..rigs import standard
from ..rigs.humanoid import Humanoid
from .features import FLIP, JOINTS, TURNABLE, Requests

HINGE_PULL = 30.0
_UPPER_ARMS = np.array([arm.upper for arm in standard.BODY.arms])
_HINGE_SIGNS = np.array([arm.hinge[2:] for arm in standard.BODY.arms])


def predict(
    body: Humanoid, joints: Array, points: Array, *, floor: float, left: Array, turns: Mapping[int, Array]
) -> Motion:
    """One pose for each set of `points` (poses, joints, 3). It passes near them, not through them.

    `turns` gives world rotations (poses, 3, 3) of some joints, and `left` the body's present left.
    """
    conversion, count = standard.conversion(body), len(points)
    ankle_level = np.array([0, 0, floor + body.ankle_height])
    seen, has_point = np.zeros((count, JOINTS, 3)), np.zeros((count, JOINTS), dtype=bool)
    places, rest = conversion.lower[joints], body.skeleton.rest
    owners = conversion.sources[places]
    # A joint with no standard counterpart speaks for the one that it follows, unless that has its own target.
    order = np.argsort(owners == joints)
    seen[:, places[order]] = (points - ankle_level - (rest[joints] - rest[owners]) * rot.UP)[:, order]
    has_point[:, places] = True
    axes, has_axes = np.zeros((count, len(TURNABLE), 2, 3)), np.zeros((count, len(TURNABLE)), dtype=bool)
    for place, joint in enumerate(conversion.sources[TURNABLE].tolist()):
        if joint in turns:
            axes[:, place], has_axes[:, place] = standard.to_axes(turns[joint]), True

    offsets = conversion.offsets[None].repeat(count, axis=0)
    # The mean with the mirror image's guess cancels some error, and makes symmetric targets give a symmetric pose.
    requests = Requests(offsets, seen, has_point, axes, has_axes, left[None].repeat(count, axis=0)).with_mirror_images()
    view = requests.view()
    outputs = shipped_network("posing")(requests.inputs(view)).astype(float)
    vectors = outputs.reshape(2 * count, -1, 3) @ view.turn.transpose(0, 2, 1)
    guessed_axes = vectors[:, :-1].reshape(2, count, JOINTS, 2, 3)
    roots = vectors[:, -1] * view.size[:, None] + view.origin
    mean_axes = (guessed_axes[0] + standard.mirror_axes(guessed_axes[1])) / 2
    world = conversion.from_standard(standard.from_axes(_hinged(mean_axes)))
    root = (roots[:count] + roots[count:] * FLIP) / 2 + ankle_level
    return Motion(body.skeleton, np.arange(count, dtype=float), root, body.skeleton.local_rotations(world))


def _hinged(axes: Array) -> Array:
    """Twists each upper arm so that its elbow bends about the hinge, which motion capture does not always do."""
    upper = axes[:, _UPPER_ARMS]
    normal = _HINGE_SIGNS * rot.cross(upper[:, :, 0], axes[:, _UPPER_ARMS + 1, 0])
    agreement = (rot.length(normal) + 2 * rot.dot(normal, upper[:, :, 1])).clip(0, rot.length(normal))
    axes[:, _UPPER_ARMS, 1] += HINGE_PULL * agreement * normal
    return axes

"""Whole poses from lifted joints: the posing network adds the spine, the collar bones and the limbs' twist."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.motion import Motion
from ..motion.skeleton import Skeleton
from ..posing.features import TURNABLE
from ..posing.model import predict
from ..rigs import standard
from ..rigs.humanoid import LEFT, Humanoid
from ..steps import Steps, in_parts
from .features import ANKLES, ELBOWS, HIPS, JOINTS, KNEES, SHOULDERS, WRISTS
from .lifting import FRAMES_A_STEP, Lifted, usual_length

# In seconds. Depth is less sure than the picture, and hands and feet are less sure than limbs.
PICTURE_BLUR, DEPTH_BLUR, TURN_BLUR = 0.02, 0.05, 0.04
LONGEST_GUESS = 0.35  # seconds from a sighting; farther in, the pose is blended across
_INDEX = standard.SKELETON.index
_SPINE = [_INDEX[name] for name in ("spine", "chest", "neck", "shoulder.L", "shoulder.R")]
_ALONG_X = tuple(standard.ALONG_X[TURNABLE].tolist())


def performer(lifted: Lifted) -> Humanoid:
    """The standard skeleton in the person's proportions, with legs of length one."""
    joints, offsets = lifted.guess.joints[lifted.gaps < LONGEST_GUESS], standard.SKELETON.offsets.copy()

    def resize(parts: tuple[str, ...], axis: int, length: float) -> None:
        rows = [[_INDEX[name if name in _INDEX else f"{name}.{side}"] for name in parts] for side in "LR"]
        offsets[np.unique(rows), axis] *= np.clip(length / leg / abs(offsets[rows[0], axis].sum()), 0.7, 1.6)

    thigh, shin = usual_length(joints[:, KNEES] - joints[:, HIPS]), usual_length(joints[:, ANKLES] - joints[:, KNEES])
    leg, trunk = max(thigh + shin, 0.1), usual_length(joints[:, SHOULDERS].mean(axis=1))
    resize(("shin",), 2, thigh)
    resize(("foot",), 2, shin)
    resize(("forearm",), 0, usual_length(joints[:, ELBOWS] - joints[:, SHOULDERS]))
    resize(("hand",), 0, usual_length(joints[:, WRISTS] - joints[:, ELBOWS]))
    resize(("thigh",), 0, usual_length(np.diff(joints[:, HIPS], axis=1)) / 2)
    resize(("shoulder", "upper_arm"), 0, usual_length(np.diff(joints[:, SHOULDERS], axis=1)) / 2)
    offsets[_SPINE, 2] *= np.clip(trunk / leg / (standard.SKELETON.rest[JOINTS[0], 2] - offsets[0, 2]), 0.8, 1.4)
    return Humanoid(Skeleton(standard.NAMES, standard.SKELETON.parents, offsets))


def posed(body: Humanoid, lifted: Lifted, fps: float) -> Steps[Motion]:
    """The poses, with the hips at the origin."""

    def blurred(values: Array, seconds: float) -> Array:
        return gaussian_filter1d(values, seconds * fps, axis=0, mode="nearest")

    ray, guess = rot.unit(lifted.hips)[:, None], lifted.guess
    joints = blurred(guess.joints, PICTURE_BLUR)
    joints += ray * rot.dot(ray, blurred(guess.joints, DEPTH_BLUR) - joints)
    turns = standard.from_axes(blurred(guess.axes, TURN_BLUR), _ALONG_X)
    points = joints + blurred(guess.height, DEPTH_BLUR)[:, None, None] * rot.UP

    def prior(part: slice) -> Array:
        given = {joint: turns[part, place] for place, joint in enumerate(TURNABLE.tolist())}
        return predict(body, JOINTS, points[part], floor=0.0, left=LEFT, turns=given).rotations

    world = np.concatenate((yield from in_parts(len(points), FRAMES_A_STEP, prior)))
    world[:, TURNABLE] = turns
    motion = Motion.from_rotations(body.skeleton, lifted.times, np.zeros((len(world), 3)), _aimed(body, world, joints))
    return motion[lifted.gaps < LONGEST_GUESS].resampled(lifted.times)


def _aimed(body: Humanoid, world: Array, joints: Array) -> Array:
    """The prior passes near the joints. This swings its bones, from the hips outward, to point at them."""
    skeleton, origin = body.skeleton, np.zeros((len(world), 3))
    shoulders, collars = JOINTS[SHOULDERS], [_INDEX["shoulder.L"], _INDEX["shoulder.R"]]
    trunk = [0, *_SPINE]
    lean = rot.between(skeleton.positions(origin, world)[:, shoulders].mean(axis=1), joints[:, SHOULDERS].mean(axis=1))
    world[:, trunk] = lean[:, None] @ world[:, trunk]
    at = skeleton.positions(origin, world)
    shrug = rot.between(at[:, shoulders] - at[:, collars], joints[:, SHOULDERS] - at[:, collars])
    world[:, collars] = rot.power(shrug, 0.5) @ world[:, collars]
    for upper, middle, end in ((SHOULDERS, ELBOWS, WRISTS), (HIPS, KNEES, ANKLES)):
        for start, stop, carried in ((upper, middle, upper + middle), (middle, end, middle)):
            bone = rot.apply(world[:, JOINTS[start]], skeleton.offsets[JOINTS[stop]])
            swing = rot.between(bone, joints[:, stop] - joints[:, start])
            world[:, JOINTS[carried]] = np.tile(swing, (1, len(carried) // 2, 1, 1)) @ world[:, JOINTS[carried]]
    return world

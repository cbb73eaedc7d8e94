"""Between the protocol's numbers and the model layer's. The server and the client both use only this.

On the wire Y is up, a character faces +Z, and a rotation is a quaternion (x, y, z, w). A heading needs no conversion:
it is right-handed about the up axis on both sides, so a quarter turn faces +X.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from ..arrays import Array
from ..errors import PoiseError
from ..motion import rotations as rot
from ..motion.bvh import Y_UP_TO_Z_UP
from ..motion.motion import Motion
from ..motion.skeleton import Skeleton

MOST_JOINTS = 512
RATES = (1, 240)  # frames a second
FARTHEST = 1e6  # single precision, in which replies come, keeps no detail beyond this
UNTURNED = (0.0, 0.0, 0.0, 1.0)


def numbers(values: Any, shape: tuple[int, ...], noun: str) -> Array:
    """Another program's values, once they are known to be usable. The first size may be -1, for any."""
    try:
        found = np.asarray(values, dtype=float)
    except (TypeError, ValueError, OverflowError):
        found = np.full((), np.nan)
    if found.shape[1:] != shape[1:] or found.ndim != len(shape) or shape[:1] not in ((-1,), found.shape[:1]):
        raise PoiseError(f"The {noun} have the wrong shape.")
    if not (np.abs(found) < FARTHEST).all():
        raise PoiseError(f"The {noun} must be finite numbers below {FARTHEST:,.0f}.")
    return found


def read_points(points: Any, noun: str = "positions") -> Array:
    return numbers(points, (-1, 3), noun) @ Y_UP_TO_Z_UP.T


def write_points(points: Array) -> Array:
    return points @ Y_UP_TO_Z_UP


def read_places(places: Any) -> Array:
    """(n, 2) on the floor, from x and z."""
    return numbers(places, (-1, 2), "positions") * (1, -1)


def write_places(places: Array) -> Array:
    return places * (1, -1)


def read_rotations(quaternions: Any, noun: str = "rotations") -> Array:
    """(n, 3, 3). The quaternions need not be of unit length."""
    found = numbers(quaternions, (-1, 4), noun)
    if (rot.length(found) < 1e-6).any():
        raise PoiseError(f"The {noun} hold a quaternion of zero length.")
    return Y_UP_TO_Z_UP @ Rotation.from_quat(found).as_matrix() @ Y_UP_TO_Z_UP.T


def write_rotations(rotations: Array) -> Array:
    """(frames, ..., 4), each on the side of the one before, so that any reader interpolates the short way."""
    vectors = write_points(rot.log(rotations)).reshape(-1, 3)
    found = Rotation.from_rotvec(vectors).as_quat().reshape(*rotations.shape[:-2], 4)
    found[1:] *= np.cumprod(np.where(rot.dot(found[1:], found[:-1]) < 0, -1, 1), axis=0)
    return found


@dataclass(frozen=True, eq=False)
class WireSkeleton:
    """A skeleton as it was sent. Motion on it counts from rest, in the world's axes, as everywhere in the layer."""

    skeleton: Skeleton
    axes: Array  # (joints, 3, 3) in which the sender counts each joint's rotation

    @cached_property
    def _parent_axes(self) -> Array:
        return np.concatenate([rot.IDENTITY[None], self.axes[self.skeleton.parent_index[1:]]])

    def read_turns(self, quaternions: Any, joints: Array | list[int]) -> Array:
        """(n, 3, 3) local rotations, from one quaternion for each of `joints`."""
        return self._parent_axes[joints] @ read_rotations(quaternions) @ rot.inverse(self.axes[joints])

    def read(self, times: Array, quaternions: Array, root: Array) -> Motion:
        """From (frames, joints, 4) and (frames, 3)."""
        joints = np.tile(np.arange(len(self.skeleton)), len(times))
        local = self.read_turns(quaternions.reshape(-1, 4), joints).reshape(len(times), -1, 3, 3)
        return Motion(self.skeleton, times, read_points(root), local)

    def write(self, motion: Motion) -> tuple[Array, Array]:
        return write_rotations(rot.inverse(self._parent_axes) @ motion.local @ self.axes), write_points(motion.root)


def read_skeleton(sent: Mapping[str, Any]) -> list[WireSkeleton]:
    """What it may mean: as the protocol has it, and, if it has rest rotations, as glTF does.

    By the protocol, offsets are along the world's axes and rotations count from rest. In glTF, which the SDK's readers
    follow, both are in the parent's axes.
    """
    joints = sent["joints"]
    if not 0 < len(joints) <= MOST_JOINTS:
        raise PoiseError(f"The skeleton has {len(joints):,} joints, and the limit is {MOST_JOINTS}.")
    names = tuple(joint["name"] for joint in joints)
    index = {name: place for place, name in enumerate(names) if isinstance(name, str)}
    if len(index) < len(names):
        raise PoiseError("The skeleton's joints must each have a name of their own.")
    parents = tuple(-1 if joint.get("parent") is None else index[joint["parent"]] for joint in joints)
    offsets = read_points([joint["rest_translation"] for joint in joints], "rest translations")
    turns = read_rotations([joint.get("rest_rotation", UNTURNED) for joint in joints], "rest rotations")
    plain = WireSkeleton(Skeleton(names, parents, offsets), np.tile(rot.IDENTITY, (len(names), 1, 1)))
    if np.allclose(turns, rot.IDENTITY, atol=1e-6):
        return [plain]
    axes = plain.skeleton.world_rotations(turns)
    carried = np.r_[offsets[:1], rot.apply(axes[list(parents[1:])], offsets[1:])]
    return [plain, WireSkeleton(Skeleton(names, parents, carried), axes)]


def write_skeleton(skeleton: Skeleton) -> dict[str, Any]:
    offsets = write_points(skeleton.offsets).round(6).tolist()
    joints = [
        {
            "name": name,
            "parent": None if parent < 0 else skeleton.names[parent],
            "rest_translation": offset,
            "rest_rotation": list(UNTURNED),
        }
        for name, parent, offset in zip(skeleton.names, skeleton.parents, offsets, strict=True)
    ]
    return {"joints": joints, "coordinate_system": "right_handed_y_up", "units": "meters"}

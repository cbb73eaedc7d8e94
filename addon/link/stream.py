"""Sends the pose and the face that Blender shows to VMC receivers, one for each character."""

import socket
import time
from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np

from ...model_server.errors import PoiseError
from ...model_server.link import vmc
from ...model_server.link.addresses import address_of
from ...model_server.link.expressions import as_presets
from ...model_server.motion import rotations as rot
from ..face.bones import FaceBones
from ..face.character import Character
from ..scene.layout import orientations
from ..scene.reader import is_live
from ..scene.rig import Rig
from .sampling import metres_a_unit, shape_values


class Stream:
    def __init__(self, host: str) -> None:
        self.address = address_of(host, is_online=bpy.app.online_access)
        self.problems: dict[int, str] = {}  # by the armature's session uid
        self._started = time.monotonic()
        family = socket.AF_INET6 if self.address.version == 6 else socket.AF_INET
        try:
            self._socket = socket.socket(family, socket.SOCK_DGRAM)
        except OSError as error:
            raise PoiseError(f"Cannot stream to {self.address}: {error.strerror}. Check the address.") from error
        self._socket.setblocking(False)

    def send(self, characters: Iterable[tuple[Any, int]], *, as_vrm: bool) -> None:
        """Each armature goes to its port."""
        self.problems = {}
        for armature, port in characters:
            try:
                host = str(address_of(str(self.address), is_online=bpy.app.online_access))  # it may be withdrawn
                joints, face = joints_of(armature), face_of(armature)
                seconds = time.monotonic() - self._started
                for packet in vmc.packets(joints, as_presets(face) if as_vrm else face, seconds):
                    self._socket.sendto(packet, (host, port))
            except (BlockingIOError, ConnectionError):  # a full buffer, or no receiver yet; the next pose will do
                pass
            except OSError as error:
                self.problems[armature.session_uid] = f"Cannot stream to {self.address}: {error.strerror}."
            except PoiseError as refusal:
                self.problems[armature.session_uid] = str(refusal)

    def close(self) -> None:
        self._socket.close()


def joints_of(armature: Any) -> list[vmc.Joint]:
    """A humanoid's go by Unity's names. The protocol has none for a creature's, which go by their bones'."""
    if not is_live(armature):
        raise PoiseError(f'"{armature.name}" is disabled in the viewport, so it has no pose to stream. Show it.')
    rig = Rig.of(armature, fingers=True, read_only=True)
    motion, roles = rig.read(None).motion, rig.anatomy.skeleton.names
    bones = dict(zip(roles, (rig.build.layout.bones[row].name for row in rig.build.joints.bones), strict=True))
    names = bones if rig.creature else vmc.humanoid_names(roles)
    joints, sent_as = {}, dict[int, str | None]({-1: None})
    for joint, (role, parent) in enumerate(zip(roles, rig.anatomy.skeleton.parents, strict=True)):
        sent_as[joint] = name = names.get(role, sent_as[parent])
        if name is not None and name not in joints:
            position = motion.positions[0, joint] * metres_a_unit()
            joints[name] = vmc.Joint(name, sent_as[parent], position, motion.rotations[0, joint])
    return [*joints.values(), *([] if rig.creature else _face_joints(armature, bones["head"], joints["Head"]))]


def face_of(armature: Any) -> dict[str, float]:
    """Each shape key's value. Of those that share a name, the one that is farthest from zero counts."""
    depsgraph, face = bpy.context.evaluated_depsgraph_get(), dict[str, float]()
    for keys in Character.of(armature).shape_keys:
        values = np.nan_to_num(shape_values(keys.evaluated_get(depsgraph))).tolist()
        for name, value in zip(keys.key_blocks.keys()[1:], values, strict=True):
            face[name] = max(face.get(name, 0.0), value, key=abs)
    return face


def _face_joints(armature: Any, head_bone: str, head: vmc.Joint) -> list[vmc.Joint]:
    def turn(bone: Any) -> Any:
        """In the world, since the rest pose."""
        now, rest = np.array(armature.matrix_world @ bone.matrix), np.array(bone.bone.matrix_local)
        return orientations(now) @ rot.inverse(orientations(rest))

    found = FaceBones.of(armature)
    named = [("Jaw", found.jaw), *zip(("LeftEye", "RightEye"), found.eyes, strict=False)]
    from_head, metres = rot.inverse(turn(armature.pose.bones[head_bone])) @ head.rotation, metres_a_unit()
    return [
        vmc.Joint(name, head.name, np.array(armature.matrix_world @ bone.head) * metres, turn(bone) @ from_head)
        for name, bone in named
        if bone
    ]

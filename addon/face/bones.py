"""The jaw, the eyes and the head of an armature, and turning them in any rotation mode."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...model_server.arrays import Array
from ...model_server.errors import PoiseError
from ...model_server.motion import rotations as rot
from ...model_server.motion.rotation_modes import AXIS_ANGLE, turned, without_flips
from ...model_server.rigs.bone_names import read_labels, tokens_of
from ..scene.channels import Channel, Channels, bone_path, properties
from ..scene.mapping import mapping_of

JAW_WORDS = ("jaw", "lowerjaw", "jawroot", "jawbone", "mandible", "顎", "あご")
CHIN_WORDS = ("chin",)
EYE_WORDS = ("eye", "eyeball", "lefteye", "righteye", "leye", "reye", "目")
# What may follow the word in the name of the bone itself. "jaw_end" and "eye_lid" are other bones.
TRAILERS = {"l", "r", "left", "right", "m", "c", "root", "master", "bone", "joint", "jnt", "bind", "ctrl", "ctl", "fk"}
NOT_CONTROLS = {"org", "mch", "upper", "target", "look", "aim"}
# The jaw's opening for each viseme, as a share of the widest.
OPENING = {
    **{"PP": 0.0, "FF": 0.08, "TH": 0.3, "DD": 0.24, "kk": 0.35, "CH": 0.16, "SS": 0.08, "nn": 0.27, "RR": 0.22},
    **{"aa": 1.0, "E": 0.62, "ih": 0.34, "oh": 0.72, "ou": 0.27},
}
WIDEST_JAW = 12.0  # degrees
OVERRULING = ("COPY_ROTATION", "COPY_TRANSFORMS", "DAMPED_TRACK", "TRACK_TO", "STRETCH_TO")


@dataclass(frozen=True, eq=False)
class FaceBones:
    jaw: Any  # pose bones, or None
    eyes: tuple[Any, ...]
    axes: Array  # (3, 3) in the armature's space, about which a bone turns left, lifts, and tilts to its right

    @classmethod
    def of(cls, armature: Any) -> "FaceBones":
        jaw, eyes = find_jaw(armature), _eyes(armature)
        return cls(jaw, eyes, _axes(armature, jaw, eyes))

    def turn(self, bone: Any, angles: Array, under: Callable[[Channel], Array]) -> Channels:
        """What (frames, 3) degrees add to a bone's rotation channels."""
        name, span = properties(bone.rotation_mode)[1]
        channels = [(f"{bone_path(bone.name)}.{name}", index) for index in range(span.stop - span.start)]
        present = np.zeros((len(angles), 4))
        present[:, : len(channels)] = np.transpose([under(channel) for channel in channels])
        change = rot.exp(np.radians(angles) @ self.axes @ np.array(bone.bone.matrix_local.to_3x3()))
        mode, is_turned = bone.rotation_mode, angles.any(axis=1, keepdims=True)
        values = np.where(is_turned, turned(present, change, mode), present)
        if mode == AXIS_ANGLE:  # no turn has no axis, and must not swing back to the one that it started with
            values = without_flips(values[:, None], np.full_like(values[:, None], np.nan), mode)[:, 0]
        added = values - present
        return dict(zip(channels, added.T, strict=False))


def find_jaw(armature: Any) -> Any:
    """A chin is the jaw only where no bone is named so, since a full face rig has it for the skin's tip."""
    jaws, chins = ([bone for bone in _named(armature, words) if not _side(bone)] for words in (JAW_WORDS, CHIN_WORDS))
    if not any(word in JAW_WORDS for bone in armature.data.bones for word in tokens_of(bone.name)):
        jaws = chins
    return min(jaws, key=lambda bone: ("master" not in bone.name.lower(), len(bone.parent_recursive)), default=None)


def find_head(armature: Any) -> Any:
    """The head's control, on a body that Poise can map, or else a bone that is named so."""
    from ..scene.rig import Rig

    with suppress(PoiseError):
        build = Rig.of(armature).build
        for control in build.controls.body:
            if control.role == "head" and control.turns:
                return armature.pose.bones[build.layout.bones[control.row].name]
    return min(_named(armature, ("head", "頭")), key=lambda bone: len(bone.parent_recursive), default=None)


def _named(armature: Any, words: tuple[str, ...]) -> list[Any]:
    found = []
    for bone in armature.pose.bones:
        tokens = tokens_of(bone.name)
        while tokens and tokens[-1] in TRAILERS:
            tokens.pop()
        if tokens and tokens[-1] in words and NOT_CONTROLS.isdisjoint(tokens):
            is_led = any(one.type in OVERRULING and one.enabled and one.influence == 1 for one in bone.constraints)
            found += [] if is_led or all(bone.lock_rotation) else [bone]
    return found


def _side(bone: Any) -> str:
    return read_labels([bone.name, "", ""])[0].side


def _eyes(armature: Any) -> tuple[Any, ...]:
    """The left and the right one, or none."""
    eyes = {_side(bone): bone for bone in _named(armature, EYE_WORDS)[::-1] if bone.bone.use_deform}
    return (eyes["L"], eyes["R"]) if {"L", "R"} <= eyes.keys() else ()


def _axes(armature: Any, jaw: Any, eyes: tuple[Any, ...]) -> Array:
    """From the body if there is one. A bust is taken to stand upright, facing as its eyes or its jaw say, or -Y."""
    from_world = np.linalg.pinv(np.array(armature.matrix_world.to_3x3()))
    left, up = from_world[:, 0], rot.unit(from_world[:, 2])
    try:
        places = {role: np.array(armature.data.bones[name].head_local) for role, name in mapping_of(armature).items()}
        left, up = places["upper_arm.L"] - places["upper_arm.R"], rot.unit(places["head"] - places["hips"])
    except PoiseError:
        if eyes:
            left = np.array(eyes[0].bone.head_local - eyes[1].bone.head_local)
        elif jaw:
            across = np.cross(up, rot.unit(np.array(jaw.bone.tail_local - jaw.bone.head_local)))
            left = across if rot.length(across) > 0.5 else left
    left = rot.unit(left - (left @ up) * up)
    return np.array([up, -left, np.cross(left, up)])

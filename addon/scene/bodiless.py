"""An armature that is neither humanoid nor creature, for the passes that need none."""

from functools import cached_property
from typing import Any

import bpy

from ...model_server.errors import PoiseError
from .channels import TRANSFORMS, Channel
from .mapping import current
from .reader import curves_of
from .requirements import why_not_posable
from .rig import Rig


class Bodiless(Rig):
    """Its key poses are those of all its bones. A tool that asks for its body gets the mapping's refusal."""

    refusal: str

    def __init__(self, armature: bpy.types.Object, refusal: str) -> None:
        vars(self).update(armature=armature, refusal=refusal)

    def __getattr__(self, name: str) -> Any:
        if name == "build":
            raise PoiseError(self.refusal)
        raise AttributeError(name)

    @cached_property
    def channel_roles(self) -> dict[Channel, str]:
        animation, found = self.armature.animation_data, {}
        for curve in curves_of(animation):
            if curve.data_path.rpartition(".")[2] in TRANSFORMS and _resolves(self.armature, curve.data_path):
                found[curve.data_path, curve.array_index] = ""
        return found


def rig_or_bodiless(armature: bpy.types.Object) -> Rig:
    if not why_not_posable(armature) and armature.is_editable and armature.data.pose_position != "REST":
        try:
            current(armature).rig_map.require_usable(armature.name)
        except PoiseError as refusal:
            return Bodiless(armature, str(refusal))
    return Rig.of(armature)


def _resolves(armature: bpy.types.Object, path: str) -> bool:
    try:
        armature.path_resolve(path)
    except ValueError:
        return False
    return True

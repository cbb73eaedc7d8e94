"""The objects that make up a face. Any one of them stands for all."""

from dataclasses import dataclass
from typing import Any

import bpy

from ...model_server.errors import PoiseError
from ..scene.requirements import why_gone


@dataclass(frozen=True)
class Character:
    owner: Any  # holds the sliders and the poses: the armature, or else the topmost mesh, or the chosen object
    armature: Any
    meshes: tuple[Any, ...]  # those with shape keys

    @classmethod
    def of(cls, face: Any) -> "Character":
        if not isinstance(face, bpy.types.Object):
            raise PoiseError(f"The face is {face!r}. Give the character's mesh or its armature, as an object.")
        if reason := why_gone(face, "face"):
            raise PoiseError(reason)
        armature = _armature_of(face)
        owner = armature or face
        while not armature and _shape_keys(owner.parent):
            owner = owner.parent
        parts = (one for one in bpy.context.scene.objects if _shape_keys(one) and _is_part(one, owner, armature))
        return cls(owner, armature, tuple(dict.fromkeys([*([face] if _shape_keys(face) else []), *parts])))

    @property
    def names(self) -> list[str]:
        return [one.name for one in (self.owner, *self.meshes)]

    @property
    def shape_keys(self) -> list[Any]:
        return list(dict.fromkeys(map(_shape_keys, self.meshes)))

    @property
    def holders(self) -> list[Any]:
        """All that can hold the face's curves."""
        return [*self.shape_keys, *filter(None, [self.armature])]

    def why_unusable(self) -> str | None:
        for one in (self.owner, *self.meshes):
            if one.mode == "EDIT":
                return f'"{one.name}" is in Edit Mode. Switch to Object Mode or Pose Mode.'
        return None

    def require_editable(self) -> None:
        if not self.owner.is_editable:
            raise PoiseError(f'"{self.owner.name}" is linked from another file. Make a library override of it.')


def shape_path(name: str) -> str:
    return f'key_blocks["{bpy.utils.escape_identifier(name)}"].value'


def _shape_keys(thing: Any) -> Any:
    keys = getattr(thing and thing.data, "shape_keys", None)
    return keys if keys and keys.use_relative else None


def _armature_of(thing: Any) -> Any:
    while thing and thing.type != "ARMATURE":
        thing = thing.find_armature() or thing.parent
    return thing


def _is_part(thing: Any, owner: Any, armature: Any) -> bool:
    if armature:
        return bool(_armature_of(thing) == armature)
    while thing and thing != owner:
        thing = thing.parent
    return thing is not None

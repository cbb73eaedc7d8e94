"""Text that belongs with an armature's bones, and is kept even where those are linked from another file."""

import hashlib
from typing import Any, NamedTuple

import bpy


class RigRecord(NamedTuple):
    """Blender drops properties that are added to linked or overridden data, so a scene has a shelf for those."""

    name: str
    shelf: str

    def read(self, armature: bpy.types.Object) -> str:
        if is_linked(armature) and (shelves := self._shelves(armature)):
            return str(shelves[0][_shelf_key(armature)])
        return str(armature.data.get(self.name, ""))

    def write(self, armature: bpy.types.Object, text: str) -> None:
        if is_linked(armature):
            scene: Any = bpy.context.scene
            if self.shelf not in scene:
                scene[self.shelf] = {}
            for shelf in (scene[self.shelf], *self._shelves(armature)):
                shelf[_shelf_key(armature)] = text
        elif text:
            armature.data[self.name] = text
        else:
            armature.data.pop(self.name, None)

    def _shelves(self, armature: bpy.types.Object) -> list[Any]:
        key, scenes = _shelf_key(armature), (scene for scene in bpy.data.scenes if not scene.library)
        return [scene[self.shelf] for scene in scenes if key in scene.get(self.shelf, ())]


def is_linked(armature: bpy.types.Object) -> bool:
    return bool(armature.data.library or armature.data.override_library)


def _shelf_key(armature: bpy.types.Object) -> str:
    """Property names are short, and names of linked data may not be."""
    return hashlib.sha256(armature.data.name_full.encode(errors="replace")).hexdigest()[:32]

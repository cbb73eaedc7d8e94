"""The operators of the Ragdoll panel."""

from typing import Any, ClassVar

import bpy
from bpy.props import IntProperty

from ....model_server.ragdoll import engine
from ..pass_operators import PassOperator
from ..settings import why_newer
from .settings import OPTIONS, PARTS, VERSION, option


class POISE_OT_ragdoll(PassOperator):
    """Hand the body over to a simulation that falls, collides and takes hits. Revert puts your keys back"""

    bl_idname = "poise.ragdoll"
    bl_label = "Simulate Ragdoll"

    start: option("start", "SKIP_SAVE")
    end: option("end", "SKIP_SAVE")
    muscle: option("muscle", "SKIP_SAVE")
    balance: option("balance", "SKIP_SAVE")
    friction: option("friction", "SKIP_SAVE")
    blend_in: option("blend_in", "SKIP_SAVE")
    blend_out: option("blend_out", "SKIP_SAVE")

    @classmethod
    def why_disabled(cls, armature: Any) -> str | None:
        if reason := why_newer(bpy.context.scene.poise_ragdoll, VERSION, "ragdoll"):
            return reason
        return engine.why_missing() or super().why_disabled(armature)

    def arguments(self, context: Any) -> dict[str, Any]:
        scene, properties = context.scene, self.properties
        sidebar = scene.poise_ragdoll
        sidebar.version = VERSION
        chosen = {name: getattr(sidebar, name) for name in OPTIONS}
        chosen["start"] = sidebar.start if sidebar.is_property_set("start") else scene.frame_start
        chosen["end"] = sidebar.end if sidebar.use_end else scene.frame_end
        chosen |= {name: None for name in ("balance", "blend_out") if not getattr(sidebar, f"use_{name}")}
        if sidebar.use_parts:
            chosen["muscle"] = {group: getattr(sidebar, name) for name, (group, _) in PARTS.items()}
        for name, value in chosen.items():
            if properties.is_property_set(name):
                chosen[name] = getattr(properties, name)
            elif isinstance(value, int | float):  # for the redo panel
                setattr(properties, name, value)
        # A setting outlives a deleted object.
        meshes = [sidebar.collider] if sidebar.collider and sidebar.collider.users_scene else []
        meshes += [sidebar.colliders] if sidebar.colliders else []
        return chosen | {"hits": [_described(hit) for hit in sidebar.hits], "colliders": meshes or None}

    def draw(self, _context: Any) -> None:
        self.layout.use_property_split = True
        for name in (*OPTIONS, "layer"):
            if self.properties.is_property_set(name):
                self.layout.prop(self, name)


def _described(hit: Any) -> dict[str, Any]:
    direction = hit.vector[:] if hit.way == "world" else hit.way
    return {"frame": hit.frame, "part": hit.part, "direction": direction, "strength": hit.strength}


class POISE_OT_add_hit(bpy.types.Operator):
    """Add a hit on the ragdoll at the current frame"""

    bl_idname = "poise.add_hit"
    bl_label = "Add Ragdoll Hit"
    bl_options: ClassVar = {"REGISTER", "UNDO"}

    def execute(self, context: Any) -> set[Any]:
        context.scene.poise_ragdoll.hits.add().frame = context.scene.frame_current
        return {"FINISHED"}


class POISE_OT_remove_hit(bpy.types.Operator):
    """Remove this hit from the list. The motion changes when you simulate again"""

    bl_idname = "poise.remove_hit"
    bl_label = "Remove Ragdoll Hit"
    bl_options: ClassVar = {"INTERNAL", "UNDO"}

    index: IntProperty(name="Index", description="Its place in the list", min=0)

    def execute(self, context: Any) -> set[Any]:
        hits = context.scene.poise_ragdoll.hits
        if self.index >= len(hits):
            return {"CANCELLED"}
        hits.remove(self.index)
        return {"FINISHED"}


CLASSES = (POISE_OT_ragdoll, POISE_OT_add_hit, POISE_OT_remove_hit)

"""The operators of the Ground and Props panel."""

from typing import Any

import bpy
from bpy.props import StringProperty

from ....model_server.errors import PoiseError
from ...scene.meshes import belongs_to, has_surface
from ..options import with_settings
from ..pass_operators import PassOperator
from ..settings import operator_option, readable
from ..tool_operator import armature_of
from .settings import GROUND_OPTIONS, PIN_OPTIONS, VERSION, option


def chosen_ground(context: Any, armature: Any) -> list[Any]:
    """The panel's mesh and collection, or else the selected meshes that are not the character's."""
    settings = context.scene.poise_ground
    chosen = [settings.mesh] if settings.mesh and settings.mesh.users_scene else []
    chosen += [settings.collection] if settings.collection else []
    return chosen or [item for item in context.selected_objects if has_surface(item) and not belongs_to(item, armature)]


class POISE_OT_adapt_to_ground(PassOperator):
    """Fit feet, hands and hips to stairs, slopes or any meshes. Your keys move; Revert puts them back"""

    bl_idname = "poise.adapt_to_ground"
    bl_label = "Adapt to Ground"

    start: operator_option("start")
    end: operator_option("end")
    highest_step: option("highest_step", "SKIP_SAVE")
    foot_shift: option("foot_shift", "SKIP_SAVE")
    clearance: option("clearance", "SKIP_SAVE")
    lean: option("lean", "SKIP_SAVE")
    hands: option("hands", "SKIP_SAVE")

    @classmethod
    def why_disabled(cls, armature: Any) -> str | None:
        if reason := super().why_disabled(armature):
            return reason
        if not chosen_ground(bpy.context, armature):
            return "There is no ground. Choose a mesh or a collection in the Ground and Props panel, or select one."
        return None

    def arguments(self, context: Any) -> dict[str, Any]:
        options = with_settings(self, readable(context.scene.poise_ground, VERSION, "ground"), GROUND_OPTIONS)
        automatic = {name: None for name in ("highest_step", "foot_shift", "clearance") if not options[name]}
        ground = chosen_ground(context, armature_of(context))
        return options | automatic | self.options_from(context.scene) | {"ground": ground}


class POISE_OT_pin_interval(PassOperator):
    """Hold a hand, or another joint, on a moving object from one frame to another. Revert lets go"""

    bl_idname = "poise.pin_interval"
    bl_label = "Pin over Interval"

    joint: option("joint", "SKIP_SAVE")
    target: StringProperty(name="To", description="The prop or the other character", options={"SKIP_SAVE"})
    bone: option("bone", "SKIP_SAVE")
    start: option("start", "SKIP_SAVE")
    end: option("end", "SKIP_SAVE")
    ease_in: option("ease_in", "SKIP_SAVE")
    ease_out: option("ease_out", "SKIP_SAVE")
    turn: option("turn", "SKIP_SAVE")
    use_point: option("use_point", "SKIP_SAVE")
    point: option("point", "SKIP_SAVE")

    def arguments(self, context: Any) -> dict[str, Any]:
        from ...scene.anchors import named_anchor

        settings = readable(context.scene.poise_ground, VERSION, "ground")
        options = with_settings(self, settings, PIN_OPTIONS)
        if not self.target and settings.target:
            self.target = settings.target.name
        if not self.target:
            raise PoiseError("There is nothing to pin to. Choose a prop, or another character and its bone.")
        bone, use_point = options.pop("bone"), options.pop("use_point")
        anchor = named_anchor(self.target, "")
        anchor = named_anchor(self.target, bone) if anchor.pose else anchor
        return options | {"target": anchor, "point": self.point[:] if use_point else None}


CLASSES = (POISE_OT_adapt_to_ground, POISE_OT_pin_interval)

"""The Layers panel and its operators."""

from typing import Any

from bpy.props import StringProperty

from ...scene import layer_strips
from ..panels import SidebarPanel, check_boxes
from ..pass_operators import RecordOperator, StepsOperator
from ..tool_operator import armature_of
from .passes import outline_of


class LayerOperator(StepsOperator, RecordOperator):
    @classmethod
    def why_disabled(cls, armature: Any) -> str | None:
        has_none = "This action has no layers. Switch on Results on Layers, and run a tool."
        return super().why_disabled(armature) or (None if outline_of(armature).layers else has_none)


class POISE_OT_merge_down(LayerOperator):
    """Put the layer, and those that it builds on, into your action at their influence. Update and Revert still work"""

    bl_idname = "poise.merge_down"
    bl_label = "Merge Down"

    layer: StringProperty(name="Layer", description="The layer's name; empty for all", options={"SKIP_SAVE"})

    def arguments(self, context: Any) -> dict[str, Any]:
        return {"layer": self.layer or None}


class POISE_OT_remove_layer(LayerOperator):
    """Remove the layer and its passes"""

    bl_idname = "poise.remove_layer"
    bl_label = "Remove Layer"

    layer: StringProperty(name="Layer", description="The layer's name; empty for the last", options={"SKIP_SAVE"})

    def arguments(self, context: Any) -> dict[str, Any]:
        return {"layer": self.layer or list(outline_of(armature_of(context)).layers)[-1]}


class POISE_PT_layers(SidebarPanel):
    bl_label = "Layers"
    bl_parent_id = "POISE_PT_passes"
    bl_order = 85

    def fill(self, layout: Any, context: Any) -> None:
        check_boxes(layout, context.scene.poise_workflow, "use_layer")
        armature, column = armature_of(context), layout.column(align=True)
        column.use_property_split = False
        for name, (track, strip) in reversed(layer_strips.find(armature, outline_of(armature)).items()):
            row = column.row(align=True)
            row.prop(track, "mute", text="", icon="HIDE_ON" if track.mute else "HIDE_OFF", invert_checkbox=True)
            row.prop(strip, "influence", text=name, slider=True, translate=False)
            row.operator("poise.merge_down", text="", icon="TRIA_DOWN_BAR").layer = name
            row.operator("poise.remove_layer", text="", icon="X").layer = name
        layout.operator("poise.merge_down", text="Merge All Down", icon="TRIA_DOWN_BAR")


CLASSES = (POISE_OT_merge_down, POISE_OT_remove_layer, POISE_PT_layers)

"""The New Action operator, and the row that shows which action a tool would write."""

from typing import Any

from bpy.props import StringProperty

from .tool_operator import ToolOperator


class POISE_OT_new_action(ToolOperator):
    """Start an empty action from the rest pose. The character's other actions stay in the file as they are"""

    bl_idname = "poise.new_action"
    bl_label = "New Action"

    name: StringProperty(name="Name", description="What to call the action", options={"SKIP_SAVE"})

    def work(self, context: Any, armature: Any) -> None:
        from ..api import new_action

        tracks = armature.animation_data.nla_tracks if armature.animation_data else ()
        playing = [track for track in tracks if not track.mute]
        new_action(armature, self.name.strip() or None)
        if muted := [f'"{track.name}"' for track in playing if track.mute]:
            self.report({"INFO"}, f"Muted in the NLA: {', '.join(muted)}")


def draw_action(layout: Any, armature: Any) -> None:
    row, data = layout.row(align=True), armature and armature.animation_data
    if data and data.action:
        row.prop(data.action, "name", text="Action", icon="ACTION")
        row.operator(POISE_OT_new_action.bl_idname, text="", icon="FILE_NEW")
    elif data and any(not track.mute for track in data.nla_tracks):
        row.operator(POISE_OT_new_action.bl_idname, icon="FILE_NEW")


CLASSES = (POISE_OT_new_action,)

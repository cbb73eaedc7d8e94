"""The AutoPose tool of Pose Mode, and the gizmo that draws its handles."""

from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any, ClassVar

import bpy

from ..scene.caches import forget_with_file
from .tool_operator import armature_of

TOOL = "poise.auto_pose_tool"
USUAL_TOOL = "builtin.select_box"


@dataclass
class ToolState:
    """What the mouse is doing. None of it is saved."""

    hovered: Any = None  # a Pick
    opened: str = ""  # the role whose rotation arcs show
    active: str = ""  # the name of the handle that was touched last
    drag: Any = None
    gesture: Any = None
    ending: ExitStack = field(default_factory=ExitStack)  # takes away the timer and the texts of the drag

    def forget_handles(self) -> None:
        self.hovered, self.opened, self.active = None, "", ""


state = ToolState()
forget_with_file(state.forget_handles)


def is_tool_active(context: Any) -> bool:
    if context.mode != "POSE" or context.workspace is None:
        return False
    tool = context.workspace.tools.from_space_view3d_mode("POSE", create=False)
    return tool is not None and tool.idname == TOOL


class POISE_GT_handles(bpy.types.Gizmo):
    """One gizmo for all handles, so that the nearest one is picked and all are drawn in one batch."""

    def draw(self, context: Any) -> None:
        from .pose_overlay import draw_overlay

        draw_overlay(context, state, has_mouse=self.is_highlight)

    def test_select(self, context: Any, location: tuple[int, int]) -> int:
        from .pose_overlay import hover

        hover(context, state, location)
        return -1 if state.hovered is None else 0


class POISE_GGT_handles(bpy.types.GizmoGroup):
    bl_label = "AutoPose Handles"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return is_tool_active(context)

    def setup(self, _context: Any) -> None:
        gizmo = self.gizmos.new(POISE_GT_handles.__name__)
        gizmo.use_draw_modal, gizmo.use_tooltip = True, False
        gizmo.target_set_operator("poise.drag_handle")


class AutoPoseTool(bpy.types.WorkSpaceTool):
    bl_idname = TOOL
    bl_label = "AutoPose"
    bl_description = "Drag a point and the whole body follows. Click a point to hold or release it"
    bl_space_type = "VIEW_3D"
    bl_context_mode = "POSE"
    bl_icon = "ops.armature.extrude_move"
    bl_widget = POISE_GGT_handles.__name__
    bl_options: ClassVar = {"KEYMAP_FALLBACK"}
    # Away from a handle, these go on to Blender's own tools. The gizmo misses a handle that came under a still mouse.
    bl_keymap = (
        ("poise.drag_handle", {"type": "LEFTMOUSE", "value": "PRESS"}, None),
        ("poise.drag_handle", {"type": "G", "value": "PRESS"}, None),
        ("poise.drag_handle", {"type": "R", "value": "PRESS"}, {"properties": [("turn", True)]}),
    )

    @staticmethod
    def draw_settings(context: Any, layout: Any, _tool: Any) -> None:
        from .pose_panel import draw_tool_settings

        draw_tool_settings(layout, context)


class POISE_OT_start_tool(bpy.types.Operator):
    """Enter Pose Mode and show the handles: drag one and the whole body follows. The pose does not change"""

    bl_idname = "poise.start_tool"
    bl_label = "AutoPose Tool"
    bl_options: ClassVar = {"UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        armature = armature_of(context)
        if armature is None or not armature.visible_get() or not armature.is_editable:
            cls.poll_message_set("Select a character's armature that is visible and not linked")
            return False
        cls.poll_message_set("Move the pointer into a 3D Viewport")
        return context.area is not None and context.area.type == "VIEW_3D"

    def execute(self, context: Any) -> set[Any]:
        if context.mode != "POSE":
            armature = armature_of(context)
            bpy.ops.object.mode_set(mode="OBJECT")
            armature.select_set(True)
            context.view_layer.objects.active = armature
            bpy.ops.object.mode_set(mode="POSE")
        context.space_data.show_gizmo = context.space_data.show_gizmo_tool = True
        bpy.ops.wm.tool_set_by_id(name=TOOL)
        return {"FINISHED"}


def _put_tool_down() -> None:
    """Blender would keep a tool that is gone as the active one, which answers no click, and save its name."""
    for window in bpy.context.window_manager.windows:
        for area in (area for area in window.screen.areas if area.type == "VIEW_3D"):
            with bpy.context.temp_override(window=window, area=area):
                if is_tool_active(bpy.context):
                    bpy.ops.wm.tool_set_by_id(name=USUAL_TOOL)
    for workspace in bpy.data.workspaces:  # in another mode or workspace, Blender sets it up on return
        for tool in (tool for tool in workspace.tools if tool.idname == TOOL):
            tool.idname = USUAL_TOOL


CLASSES = (POISE_GT_handles, POISE_GGT_handles, POISE_OT_start_tool)


def register() -> None:
    bpy.utils.register_tool(AutoPoseTool, separator=True)


def unregister() -> None:
    _put_tool_down()
    bpy.utils.unregister_tool(AutoPoseTool)
    # Blender keeps its merged copy of the tool's keymap. The user's own changes are stored apart, and stay.
    merged = bpy.context.window_manager.keyconfigs.user
    if merged and (keymap := merged.keymaps.get(f"3D View Tool: Pose, {AutoPoseTool.bl_label}")):
        merged.keymaps.remove(keymap)

"""The operators of the Previews panel."""

from typing import Any, ClassVar

import bpy
from bpy.props import BoolProperty

from ....model_server.errors import PoiseError
from ..tool_operator import ToolOperator
from .settings import PREVIEWS, is_any_shown
from .watcher import shown_in


def _switch(name: str) -> Any:
    title, description = PREVIEWS[name]
    return BoolProperty(name=title, description=description, options={"SKIP_SAVE"})


class POISE_OT_show_previews(ToolOperator):
    """Draw trails, onion skins, the physics ghost, balance and the timeline strip. Your keys do not change"""

    bl_idname = "poise.show_previews"
    bl_label = "Show Previews"

    trails: _switch("trails")
    onion_skins: _switch("onion_skins")
    ghost: _switch("ghost")
    balance: _switch("balance")
    strip: _switch("strip")

    def work(self, context: Any, armature: Any) -> None:
        from ...api import show_previews

        show_previews(**{name: getattr(self, name) for name in PREVIEWS if self.properties.is_property_set(name)})
        for name in PREVIEWS:  # for the redo panel
            setattr(self, name, getattr(context.scene.poise_previews, f"show_{name}"))


class POISE_OT_hide_previews(bpy.types.Operator):
    """Switch all previews off"""

    bl_idname = "poise.hide_previews"
    bl_label = "Hide Previews"
    bl_options: ClassVar = {"REGISTER", "UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("No preview is shown")
        return is_any_shown(context.scene)

    def execute(self, _context: Any) -> set[Any]:
        from ...api import hide_previews

        hide_previews()
        return {"FINISHED"}


class POISE_OT_refresh_previews(ToolOperator):
    """Make all previews again, after a change that they do not follow, such as weight painting"""

    bl_idname = "poise.refresh_previews"
    bl_label = "Refresh Previews"
    bl_options: ClassVar = set()

    @classmethod
    def why_disabled(cls, armature: Any) -> str | None:
        return None if is_any_shown(bpy.context.scene) else "No preview is shown. Switch one on."

    def work(self, context: Any, armature: Any) -> None:
        from ...api import refresh_previews

        refresh_previews(armature, wait=False)


class POISE_OT_keep_trails(ToolOperator):
    """Keep trails on the selected bones when you select others"""

    bl_idname = "poise.keep_trails"
    bl_label = "Keep Trails on Selected Bones"

    clear: BoolProperty(name="Clear", description="Remove the trails that were kept", options={"SKIP_SAVE"})

    @classmethod
    def description(cls, _context: Any, properties: Any) -> str:
        return "Remove the trails that were kept on bones" if properties.clear else str(cls.__doc__)

    def work(self, context: Any, armature: Any) -> None:
        from ...previews.trails import selected_bones

        options = context.scene.poise_previews
        if self.clear:
            options.trail_joints.clear()
            return
        if not (names := selected_bones(armature) if armature.mode == "POSE" else []):
            raise PoiseError("No bone is selected. Select some in Pose Mode.")
        for name in names:
            if name not in options.trail_joints:
                options.trail_joints.add().name = name
        options.show_trails = True


class POISE_OT_go_to_problem(bpy.types.Operator):
    """Go to the next frames on which the motion is physically impossible"""

    bl_idname = "poise.go_to_problem"
    bl_label = "Next Impossible Frames"
    bl_options: ClassVar = {"UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("The timeline strip marks no impossible frames")
        return bool(problems_in(context))

    def execute(self, context: Any) -> set[Any]:
        starts, scene = sorted(problem.start for problem in problems_in(context)), context.scene
        scene.frame_set(next((start for start in starts if start > scene.frame_current), starts[0]))
        return {"FINISHED"}


def problems_in(context: Any) -> list[Any]:
    shown = shown_in(context)
    return list(shown[0].weight.value.problems) if shown and shown[0].weight.value else []


CLASSES = (
    POISE_OT_show_previews,
    POISE_OT_hide_previews,
    POISE_OT_refresh_previews,
    POISE_OT_keep_trails,
    POISE_OT_go_to_problem,
)

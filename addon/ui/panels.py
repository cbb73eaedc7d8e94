"""What the panels of the Poise tab share, and the first two. The tab reads Rig, Pose, Animate, Physics, Face, Link.

No control is greyed by a layout, which cannot say why. A button is disabled by its operator's poll, and a setting
that does not apply is left out.
"""

import textwrap
from importlib import import_module
from typing import Any, ClassVar

import bpy

from ...model_server.errors import PoiseError
from ..scene import mapping
from .settings import why_unreadable
from .tool_operator import armature_of

LETTER_WIDTH = 6.5  # pixels at an interface scale of 1
OPEN: set[str] = set()  # the `bl_options` of a panel that does not start folded


class SidebarPanel(bpy.types.Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Poise"
    bl_options: ClassVar[set[Any]] = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return armature_of(context) is not None and not why_unreadable(context.scene)

    def draw(self, context: Any) -> None:
        layout = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        self.fill(layout, context)

    def fill(self, layout: Any, context: Any) -> None:
        raise NotImplementedError


class POISE_PT_start(SidebarPanel):
    """It stands in for the Rig panel while there is no character."""

    bl_label = "Rig"
    bl_options = OPEN

    @classmethod
    def poll(cls, context: Any) -> bool:
        return not SidebarPanel.poll(context)

    def fill(self, layout: Any, context: Any) -> None:
        paragraph(
            layout, context, why_unreadable(context.scene) or "Select a character's armature, or start with ours."
        )
        main_button(layout, "poise.add_character", "Add Poise Character", "OUTLINER_OB_ARMATURE")
        if bpy.ops.poise.hide_previews.poll():  # they stay on the last character while a prop is active
            layout.operator("poise.hide_previews", icon="HIDE_OFF")


class POISE_PT_pose(SidebarPanel):
    bl_label = "Pose"
    bl_order = 10
    bl_options = OPEN

    def fill(self, layout: Any, context: Any) -> None:
        from .pose_panel import draw_pose_controls

        if refusal := draw_pose_controls(layout, context) or _why_unmapped(armature_of(context)):
            paragraph(layout.box(), context, refusal)


def _why_unmapped(armature: Any) -> str | None:
    try:
        is_ready = not mapping.current(armature).rig_map.problem
    except PoiseError:
        is_ready = False
    return None if is_ready else "This rig is not ready. Open Rig above to see why."


def main_button(layout: Any, operator: str, text: str, icon: str) -> Any:
    """Returns its row."""
    row = layout.row(align=True)
    row.scale_y = 1.4
    row.operator(operator, text=text, icon=icon)
    return row


def section(layout: Any, name: str, title: str) -> Any:
    """The body of a part that starts folded, or None while it is. Blender remembers that by `name`."""
    header, body = layout.panel(f"poise_{name}", default_closed=True)
    header.label(text=title)
    return body


def fields(layout: Any, settings: Any, *names: str) -> Any:
    column = layout.column(align=True)
    for name in names:
        column.prop(settings, name)
    return column


def check_boxes(layout: Any, settings: Any, *names: str) -> None:
    column = layout.column(align=True)
    column.use_property_split = False
    for name in names:
        column.prop(settings, name)


def frame_range(layout: Any, settings: Any) -> None:
    check_boxes(layout, settings, "use_range")
    if settings.use_range:
        fields(layout, settings, "start", "end")


def paragraph(layout: Any, context: Any, text: str, most_lines: int | None = None) -> None:
    """Labels do not wrap by themselves."""
    letters = context.region.width / (LETTER_WIDTH * context.preferences.system.ui_scale) - 7
    column = layout.column(align=True)
    for line in textwrap.wrap(text, max(int(letters), 12), max_lines=most_lines, placeholder="..."):
        column.label(text=line, translate=False)


def __getattr__(name: str) -> Any:
    """What scripts may import from here. Those modules import this one, so they are found on use."""
    homes = {
        "POISE_PT_animate": "inbetweening.panel",
        "POISE_PT_physics": "weight.panel",
        "POISE_PT_passes": "workflow.passes",
        "draw_pose_controls": "pose_panel",
    }
    if name not in homes:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{homes[name]}", __package__), name)


CLASSES = (POISE_PT_start, POISE_PT_pose)

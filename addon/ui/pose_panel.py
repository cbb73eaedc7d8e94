"""The AutoPose tool's buttons, in the sidebar and in the tool's header."""

from typing import Any

from ..scene import mapping
from .panels import section
from .pose_tool import is_tool_active
from .shape_operators import AMOUNTS, slider_name
from .tool_operator import armature_of

HANDS = {"L": "Left", "R": "Right"}


def draw_pose_controls(layout: Any, context: Any) -> str:
    """Returns why the tool cannot show its handles, if so. The rig is read only while the tool is active."""
    is_active = is_tool_active(context)
    row = layout.row()
    row.scale_y = 1.4
    row.operator("poise.start_tool", text="AutoPose", icon="ARMATURE_DATA", depress=is_active)
    if not is_active:
        return ""
    found = _survey(context)
    if found.refusal:
        layout.operator("poise.forget_held")
        return str(found.refusal)
    column = layout.column(align=True)
    _pose_buttons(column.row(align=True), found.held)
    _hold_buttons(column.row(align=True))
    _mirror_buttons(column.row(align=True))
    for name, title, draw in (("fingers", "Fingers", _finger_sliders), ("pins", "Pins", _pin_list)):
        if name == "fingers" and mapping.current(armature_of(context)).is_creature:
            continue
        if body := section(layout, f"pose_{name}", title):
            draw(body, context)
    return ""


def draw_tool_settings(layout: Any, context: Any) -> None:
    _pose_buttons(layout.row(align=True), _survey(context).held)
    _hold_buttons(layout.row(align=True))
    _mirror_buttons(layout.row(align=True))
    if overlay := getattr(context.space_data, "overlay", None):  # the Properties editor shows tool settings too
        layout.prop(overlay, "show_bones", text="Bones")


def _survey(context: Any) -> Any:
    from ..viewport.survey import survey

    return survey(armature_of(context), drawing=True)


def _pose_buttons(row: Any, held: Any) -> None:
    row.operator("poise.repredict")
    row.operator("poise.toggle_balance", depress=held.balance)


def _hold_buttons(row: Any) -> None:
    row.operator("poise.hold_bones", text="Hold Bones")
    row.operator("poise.release_all")


def _mirror_buttons(row: Any) -> None:
    for side, text in (("BOTH", "Mirror"), ("L", "L to R"), ("R", "R to L")):
        row.operator("poise.mirror_pose", text=text).side = side


def _finger_sliders(layout: Any, context: Any) -> None:
    from ..viewport.survey import finger_survey

    armature = armature_of(context)
    sides = finger_survey(armature, drawing=True).shapes
    layout.use_property_split = False
    if not sides:
        layout.active = False
        layout.label(text="This rig has no fingers")
    for side in sides:
        column = layout.column(align=True)
        for amount in AMOUNTS:
            column.prop(armature, slider_name(amount, side), text=f"{HANDS[side]} {amount.title()}")


def _pin_list(layout: Any, context: Any) -> None:
    from ..scene.anchors import anchor_of

    pins = _survey(context).held.pins
    for handle, pin in sorted(pins.items()):
        row = layout.row(align=True)
        row.alert = anchor_of(pin) is None
        text = f"{handle.label}: {pin.label}{' is missing' if row.alert else ''}"
        row.label(text=text, icon="ERROR" if row.alert else "PINNED", translate=False)
        row.operator("poise.unpin", text="", icon="X", emboss=False).handle = handle.name
    column = layout.column(align=True)
    column.operator("poise.pin", text="Pin to Prop...", icon="UNPINNED")
    row = column.row(align=True)
    if pins:
        row.operator("poise.snap_to_pins", text="Snap")
    row.operator("poise.follow_pins", text="Follow Pins")

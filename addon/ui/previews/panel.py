"""The Previews panel, and the ghost's part of the Physics panel."""

from typing import Any

import bpy

from ...scene.world import metres_per_unit
from ..panels import SidebarPanel, check_boxes, fields, paragraph, section
from .operators import problems_in
from .settings import VERSION, is_any_shown
from .watcher import shown_in, watch

NO_CHANGE = 0.005  # leg lengths


class POISE_PT_previews(SidebarPanel):
    bl_label = "Previews"
    bl_parent_id = "POISE_PT_animate"
    bl_order = 80

    def draw_header_preset(self, context: Any) -> None:
        row = self.layout.row(align=True)
        if is_any_shown(context.scene):
            row.operator("poise.refresh_previews", text="", icon="FILE_REFRESH", emboss=False)
            row.operator("poise.hide_previews", text="", icon="HIDE_OFF", emboss=False)
        else:
            row.operator("poise.show_previews", text="", icon="HIDE_ON", emboss=False)
        row.separator()

    def fill(self, layout: Any, context: Any) -> None:
        options = context.scene.poise_previews
        if options.version > VERSION:
            paragraph(layout, context, "This scene's previews were saved by a newer Poise. Update the add-on.")
            return
        column = layout.column(align=True)
        column.use_property_split = False
        for names in (("trails", "onion_skins"), ("ghost", "balance"), ("strip",)):
            row = column.row(align=True)
            for name in names:
                row.prop(options, f"show_{name}", toggle=True)
        if shown := shown_in(context):
            _status(layout, context, shown[0])
        for name, (title, draw) in OPTIONS.items():
            if getattr(options, f"show_{name}") and (body := section(layout, f"previews_{name}", title)):
                draw(body, options)


def draw_ghost_controls(layout: Any, context: Any, beside: Any = None) -> None:
    """The ghost's switch, at the end of the row `beside` if given, and what the ghost has found."""
    options = context.scene.poise_previews
    switch = (beside or layout).row(align=True)
    switch.use_property_split, switch.ui_units_x = False, 3.6
    switch.prop(options, "show_ghost", toggle=True, icon="GHOST_ENABLED" if options.show_ghost else "GHOST_DISABLED")
    if options.show_ghost and (shown := shown_in(context)):
        _ghost_status(layout, context, shown[0])


def _status(layout: Any, context: Any, studio: Any) -> None:
    for refusal in dict.fromkeys(job.refusal for job in (studio.subject, studio.reel, studio.scales, studio.weight)):
        if refusal:
            paragraph(layout.box(), context, refusal)
    if studio.weight.value is None:
        return
    from ...previews.balance import STATE_WORDS
    from ...previews.weight import index_of

    now, problems, box = context.scene.frame_current, problems_in(context), layout.box()
    index = index_of(studio.weight.value, now)
    if index is not None:
        box.label(text=f"Frame {now}: {STATE_WORDS[studio.weight.value.state[index]].lower()}")
    if not problems:
        box.label(text="No impossible frames", icon="CHECKMARK")
        return
    text = "1 Impossible Move" if len(problems) == 1 else f"{len(problems)} Impossible Moves"
    box.operator("poise.go_to_problem", text=text, icon="ERROR")
    for problem in problems:
        if problem.start <= now <= problem.end and not context.screen.is_animation_playing:
            paragraph(box, context, problem.text)


def _ghost_status(layout: Any, context: Any, studio: Any) -> None:
    job = studio.ghost
    if refusal := studio.subject.refusal or ("" if job.is_running else job.refusal):
        paragraph(layout.box(), context, refusal)
    elif job.is_running or job.value is None:
        layout.progress(factor=job.progress, text=watch.waiting or "Updating the ghost")
    else:
        paragraph(
            layout, context, " ".join([_change(context.scene, job.value, studio.subject.value), *job.value.notes])
        )


def _change(scene: Any, ghost: Any, subject: Any) -> str:
    if ghost.changes.max(initial=0) < NO_CHANGE * subject.leg_length:
        return "The ghost matches the character."
    units, most = scene.unit_settings, ghost.changes.argmax()
    metres = ghost.changes[most] * metres_per_unit(scene)
    distance = bpy.utils.units.to_string(units.system, "LENGTH", metres, precision=2)
    return f"Up to {distance} away, at frame {ghost.frames[most]:g}."


def _trail_options(layout: Any, options: Any) -> None:
    column = layout.column(align=True)
    column.use_property_split = False
    for groups in (("HANDS", "FEET", "HIPS"), ("ELBOWS", "KNEES", "HEAD")):
        row = column.row(align=True)
        for group in groups:
            row.prop_enum(options, "trail_groups", group)
    row = column.row(align=True)
    row.prop_enum(options, "trail_groups", "SELECTED")
    row.operator("poise.keep_trails", text="", icon="UNPINNED")
    if kept := options.trail_joints.keys():
        row = layout.row(align=True)
        row.label(text=kept[0] if len(kept) == 1 else f"{len(kept)} bones", icon="PINNED", translate=False)
        row.operator("poise.keep_trails", text="", icon="X", emboss=False).clear = True
    fields(layout, options, "trail_before", "trail_after")
    fields(layout, options, "before_colour", "after_colour")
    check_boxes(layout, options, "trail_numbers")


def _onion_options(layout: Any, options: Any) -> None:
    layout.prop(options, "onion_mode")
    fields(layout, options, "onion_before", "onion_after", *["onion_step"] * (options.onion_mode == "FRAMES"))
    layout.prop(options, "onion_opacity")
    fields(layout, options, "before_colour", "after_colour")


def _ghost_options(layout: Any, options: Any) -> None:
    fields(layout, options, "ghost_shift", "ghost_opacity", "ghost_colour")


def _balance_options(layout: Any, options: Any) -> None:
    check_boxes(layout, options, "balance_arc", "balance_support", "balance_force")
    fields(layout, options, "trail_before", "trail_after")


OPTIONS = {
    "trails": ("Trail Options", _trail_options),
    "onion_skins": ("Onion Skin Options", _onion_options),
    "ghost": ("Ghost Options", _ghost_options),
    "balance": ("Balance Options", _balance_options),
}
CLASSES = (POISE_PT_previews,)

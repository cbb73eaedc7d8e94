"""The Animate panel."""

from collections.abc import Sequence
from typing import Any, TypeVar

from ....model_server.errors import PoiseError
from ....model_server.motion.direction import Contact, Timing
from ...scene import marks
from ..contact_parts import contact_label
from ..panels import OPEN, SidebarPanel, check_boxes, fields, frame_range, main_button, paragraph, section
from ..tool_operator import armature_of
from ..workflow import live
from .mark_operators import found_contacts
from .settings import PART_LABELS

MOST_ROWS = 6  # of a list; those nearest the current frame are shown
_PART_ROWS = (("hips", "spine", "head"), ("arm.L", "arm.R"), ("leg.L", "leg.R"))
Interval = TypeVar("Interval", Timing, Contact)


class POISE_PT_animate(SidebarPanel):
    bl_label = "Animate"
    bl_order = 20
    bl_options = OPEN

    def fill(self, layout: Any, context: Any) -> None:
        column = layout.column(align=True)
        main_button(column, "poise.inbetween", "Inbetween", "IPO_EASE_IN_OUT")
        row = column.row(align=True)
        row.operator("poise.update", text="Update", icon="FILE_REFRESH")
        row.operator("poise.revert", text="Revert", icon="LOOP_BACK")
        live.draw_message(layout, context)
        if body := section(layout, "inbetween", "Inbetween Options"):
            _draw_options(body, context.scene)
            _draw_marks(body, context)


def _draw_options(layout: Any, scene: Any) -> None:
    common, own = scene.poise, scene.poise_inbetween
    fields(layout, own, "strength", "ends", "style", *["seed"] * bool(own.style))
    check_boxes(layout, own, "selected")
    if not own.selected:
        frame_range(layout, common)
    check_boxes(layout, common, "root_motion", "every_frame")
    if not common.every_frame:
        layout.prop(common, "tolerance")
    if body := section(layout, "inbetween_parts", "Body Parts"):
        column = body.column(align=True)
        column.use_property_split = False
        for parts in _PART_ROWS:
            row = column.row(align=True)
            for part in parts:
                row.prop_enum(own, "parts", part, text=PART_LABELS[part])
        check_boxes(body, own, "partial_keys")


def _draw_marks(layout: Any, context: Any) -> None:
    try:
        marked = marks.in_scene(armature_of(context))
    except PoiseError as refusal:
        paragraph(layout.box(), context, str(refusal))
        layout.operator("poise.clear_marks", icon="TRASH")
        return
    if body := section(layout, "inbetween_timing", "Timing"):
        _draw_timing(body, marked, context.scene.frame_current)
    if body := section(layout, "inbetween_contacts", "Contacts"):
        found = found_contacts.get(armature_of(context).session_uid, [])
        _draw_contacts(body, marked, found, context.scene.frame_current)
    if marked:
        layout.operator("poise.clear_marks", icon="TRASH")


def _draw_timing(layout: Any, marked: marks.Marks, frame: int) -> None:
    column = layout.column(align=True)
    column.operator("poise.set_timing", text="Ease and Favour", icon="IPO_BEZIER")
    for timing in _nearest(marked.timings, frame):
        row, middle = column.row(align=True), (timing.start + timing.end) / 2
        amounts = zip(("out", "in", "favour"), timing[2:], strict=True)
        text = f"{_frames(timing)}: " + ", ".join(f"{name} {amount:.2g}" for name, amount in amounts if amount)
        _button(row, "set_timing", text, "NONE", frame=middle)
        _button(row, "set_timing", "", "X", frame=middle, ask=False)
    column = layout.column(align=True)
    column.label(text="Keys on this frame hold")
    row = column.row(align=True)
    _button(row, "mark_pose", "Whole Pose", "NONE", kind="WHOLE")
    _button(row, "mark_pose", "Their Parts", "NONE", kind="PARTIAL")
    for place in sorted(sorted(marked.poses, key=lambda place: abs(place - frame))[:MOST_ROWS]):
        row = column.row(align=True)
        row.label(text=f"{place:g}: {'whole pose' if marked.poses[place] else 'partial'}")
        _button(row, "mark_pose", "", "X", frame=place, kind="AUTO")


def _draw_contacts(layout: Any, marked: marks.Marks, found: Sequence[Contact], frame: int) -> None:
    row = layout.row(align=True)
    row.operator("poise.find_contacts", text="Find", icon="VIEWZOOM")
    row.operator("poise.set_contact", text="Add", icon="ADD")
    column = layout.column(align=True)
    for contact in _nearest(found, frame):
        _contact_button(column, contact, "NONE", instead_of=(contact.start, contact.end))
    column = layout.column(align=True)
    for contact in _nearest(marked.contacts, frame):
        row = column.row(align=True)
        if contact.planted:
            _contact_button(row, contact, "PINNED", instead_of=(contact.start, contact.end))
        else:
            _contact_button(row, contact, "UNPINNED", state="FREE")
        _button(row, "set_contact", "", "X", **_place(contact), state="AUTO", ask=False)


def _contact_button(layout: Any, contact: Contact, icon: str, **options: Any) -> None:
    text = f"{contact_label(contact.part)} {_frames(contact)}{'' if contact.planted else ', free'}"
    _button(layout, "set_contact", text, icon, **_place(contact), **options)


def _place(contact: Contact) -> dict[str, Any]:
    return {"part": contact.part, "start": contact.start, "end": contact.end}


def _button(layout: Any, name: str, text: str, icon: str, **options: Any) -> None:
    button = layout.operator(f"poise.{name}", text=text, icon=icon)
    for option, value in options.items():
        setattr(button, option, value)


def _nearest(items: Sequence[Interval], frame: int) -> list[Interval]:
    near = sorted(items, key=lambda item: max(item.start - frame, frame - item.end))[:MOST_ROWS]
    return sorted(near, key=lambda item: item.start)


def _frames(item: Timing | Contact) -> str:
    return f"{item.start:g} to {item.end:g}"


CLASSES = (POISE_PT_animate,)

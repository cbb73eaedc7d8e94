"""The Link panel."""

from typing import Any

from ..panels import SidebarPanel, check_boxes, main_button, paragraph, section
from .settings import linked, why_unreadable
from .watcher import watch


class POISE_PT_link(SidebarPanel):
    bl_label = "Link"
    bl_order = 80

    @classmethod
    def poll(cls, context: Any) -> bool:
        """While anything runs, it can be stopped."""
        return bool(watch.sender or watch.stream or linked(context.scene)) or super().poll(context)

    def draw_header_preset(self, _context: Any) -> None:
        """It shows on the folded panel too."""
        if watch.sender or watch.stream:
            self.layout.label(text="Live", icon="ERROR" if _problems() else "RECORD_ON")

    def fill(self, layout: Any, context: Any) -> None:
        options = context.scene.poise_link
        if watch.sender:
            main_button(layout, "poise.stop_link", "Stop Live Link", "PAUSE")
        else:
            main_button(layout, "poise.start_link", "Start Live Link", "LINKED")
        if reason := why_unreadable(context.scene) or _why_elsewhere(context.scene):
            return paragraph(layout, context, reason)
        layout.prop(options, "engine")
        if watch.sender:
            _draw_status(layout, context, watch.sender.folder)
        else:
            layout.prop(options, "folder")
        _draw_characters(layout, context)
        if body := section(layout, "link_options", "Options"):
            body.prop(options, "format")
            body.prop(options, "root_motion")
            check_boxes(body, options, "meshes")
        if body := section(layout, "link_stream", "Stream Pose (VMC)"):
            _draw_stream(body, context)
        layout.separator()
        layout.operator("poise.export", text="Export Once...", icon="EXPORT")


def _why_elsewhere(scene: Any) -> str | None:
    is_elsewhere = (watch.sender or watch.stream) and scene.session_uid != watch.scene
    return "The link runs in another scene, and rests while that is not shown." if is_elsewhere else None


def _problems() -> list[str]:
    deliveries = watch.sender.deliveries.values() if watch.sender else ()
    found = [*(one.problem for one in deliveries), *(watch.stream.problems.values() if watch.stream else ())]
    return list(dict.fromkeys(filter(None, found)))


def _draw_status(layout: Any, context: Any, folder: Any) -> None:
    column = layout.column(align=True)
    paragraph(column, context, f"To {folder}", most_lines=3)
    row = column.row(align=True)
    if watch.steps and not watch.waiting:
        row.progress(factor=watch.share, text="Sending")
    else:
        resting = "Not all was sent" if _problems() else "Up to date" if watch.due_at is None else "About to send"
        row.label(text=watch.waiting or resting)
    row.operator("poise.send_link", text="", icon="FILE_REFRESH")


def _draw_characters(layout: Any, context: Any) -> None:
    deliveries = watch.sender.deliveries if watch.sender else {}
    column = layout.column(align=True)
    for armature, _ in linked(context.scene):
        box, delivery = column.box(), deliveries.get(armature.session_uid)
        row = box.row(align=True)
        row.label(text=armature.name, icon="OUTLINER_OB_ARMATURE", translate=False)
        if delivery and delivery.sent_at:
            time = row.row()
            time.alignment = "RIGHT"
            time.label(text=delivery.sent_at)
        row.operator("poise.unlink_character", text="", icon="X", emboss=False).character = armature.name
        if delivery and delivery.packed and delivery.packed.notes:
            paragraph(box, context, " ".join(delivery.packed.notes))
    column.operator("poise.link_character", icon="ADD")
    for problem in _problems():
        box = layout.box()
        box.alert = True
        paragraph(box, context, problem)


def _draw_stream(layout: Any, context: Any) -> None:
    options, characters = context.scene.poise_link, dict(linked(context.scene))
    if watch.stream:
        layout.operator("poise.stop_stream", icon="PAUSE")
        layout.label(text=f"To {watch.stream.address}")
    else:
        layout.operator("poise.start_stream", icon="PLAY")
        layout.prop(options, "host")
    column = layout.column(align=True)
    for entry in (one for one in options.characters if one.armature in characters):
        column.prop(entry, "port", text=entry.armature.name if len(characters) > 1 else "Port", translate=False)
    layout.prop(options, "face")


CLASSES = (POISE_PT_link,)

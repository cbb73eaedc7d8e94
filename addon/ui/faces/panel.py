"""The Face panel."""

from typing import Any

from ....model_server.errors import PoiseError
from ....model_server.face.emotions import EMOTIONS
from ...face.character import Character
from ..panels import SidebarPanel, fields, frame_range, main_button, paragraph, section
from ..settings import why_unreadable
from ..tool_operator import armature_of
from .settings import CUE_LABELS, MOUTHS


class POISE_PT_face(SidebarPanel):
    bl_label = "Face"
    bl_order = 60

    @classmethod
    def poll(cls, context: Any) -> bool:
        has_shapes = getattr(getattr(context.active_object, "data", None), "shape_keys", None)
        return bool(has_shapes or armature_of(context)) and not why_unreadable(context.scene)

    def fill(self, layout: Any, context: Any) -> None:
        settings, character = context.scene.poise_face, Character.of(context.active_object)
        main_button(layout, "poise.lip_sync", "Lip Sync", "SPEAKER")
        layout.row().prop(settings, "source", expand=True)
        fields(layout, settings, *(("audio", "start", "add_sound") if settings.source == "FILE" else ("strip",)))
        _say_what_moves(layout, context, character)
        row = layout.row(align=True)
        row.operator("poise.clear_face", text="Clear", icon="TRASH")
        row.operator("poise.keep_face", icon="CHECKMARK")
        for title, draw in SECTIONS.items():
            if body := section(layout, f"face{draw.__name__}", title):
                draw(body, context, character)


def _say_what_moves(layout: Any, context: Any, character: Character) -> None:
    from ...face import poses
    from ...face.face_rig import FaceRig

    mouth = context.scene.poise_face.mouth
    try:
        rig = FaceRig.of(character, mouth, poses.load(character.owner))
        rig.require_mouth(character, mouth)
    except PoiseError as refusal:
        paragraph(layout.box(), context, str(refusal))
    else:
        layout.label(text=f"Found: {MOUTHS[rig.mouth][0]}", icon="CHECKMARK")


def _mouth(layout: Any, context: Any, _character: Character) -> None:
    fields(layout, context.scene.poise_face, "mouth", "intensity")


def _emotions(layout: Any, context: Any, character: Character) -> None:
    from ...face.moods import slider, slider_path

    if sliders := [name for name in EMOTIONS if slider(name) in character.owner]:
        column = layout.column(align=True)
        column.use_property_decorate = True
        for name in sliders:
            column.prop(character.owner, slider_path(name), text=name.title(), slider=True)
    else:
        adding = layout.operator("poise.set_emotion", text="Add Sliders", icon="ADD")
        adding.amount = 0
    layout.operator_menu_enum("poise.tag_emotion", "emotion", text="Tag This Frame", icon="MARKER_HLT")
    layout.operator("poise.express", text="Express Without Speech", icon="HIDE_OFF")
    frame_range(layout, context.scene.poise)


def _accents(layout: Any, context: Any, _character: Character) -> None:
    fields(layout, context.scene.poise_face, "blinks", "eyes", "brows", "head")
    layout.prop(context.scene.poise_face, "seed")


def _gestures(layout: Any, context: Any, _character: Character) -> None:
    settings, column = context.scene.poise_face, layout.column(align=True)
    for place, gesture in enumerate(settings.gestures):
        row = column.row(align=True)
        row.prop(gesture, "action", text="")
        row.operator("poise.edit_gestures", text="", icon="X").remove = place
    column.operator("poise.edit_gestures", text="Add Gesture", icon="ADD")
    if settings.gestures:
        layout.prop(settings, "gesture_rate")


def _poses(layout: Any, context: Any, character: Character) -> None:
    from ...face import poses

    fields(layout, context.scene.poise_face, "cue", "pose")
    layout.operator("poise.set_face_pose", text="Assign", icon="ADD")
    try:
        assigned = poses.load(character.owner)
    except PoiseError:  # the panel has said why
        layout.operator("poise.clear_face_pose", icon="TRASH")
        return
    column = layout.column(align=True)
    for cue in (cue for cue in CUE_LABELS if cue in assigned):
        row = column.row(align=True)
        row.label(text=CUE_LABELS[cue])
        row.operator("poise.clear_face_pose", text="", icon="X", emboss=False).cue = cue


SECTIONS = {"Mouth": _mouth, "Emotions": _emotions, "Eyes and Head": _accents, "Gestures": _gestures, "Poses": _poses}
CLASSES = (POISE_PT_face,)

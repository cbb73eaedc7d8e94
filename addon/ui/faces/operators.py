"""The operators that make a face speak and express, and take that off again."""

from types import SimpleNamespace
from typing import Any

from bpy.props import IntProperty

from ....model_server.errors import PoiseError
from ....model_server.steps import Steps
from ...face.character import Character
from ..job_operator import JobOperator
from ..options import with_settings
from ..settings import operator_option, why_newer
from ..tool_operator import ToolOperator
from .settings import VERSION, option

FACE_TYPES = ("MESH", "ARMATURE", "EMPTY", "CURVE", "LATTICE")


def why_no_face(context: Any) -> str | None:
    if reason := why_newer(context.scene.poise_face, VERSION, "face"):
        return reason
    if getattr(context.active_object, "type", None) not in FACE_TYPES:
        return "Select a character's mesh or its armature."
    return Character.of(context.active_object).why_unusable()


class FaceOperator(ToolOperator):
    """A face needs no armature, so these work on the active object."""

    @classmethod
    def poll(cls, context: Any) -> bool:
        return cls.enabled_unless(why_no_face(context))

    def from_panel(self, settings: Any, *names: str) -> dict[str, Any]:
        return with_settings(self, settings, names)


class FaceJob(FaceOperator, JobOperator):
    def done(self, result: Any) -> None:
        if result.notes:
            self.report({"WARNING"}, " ".join(result.notes))
        else:
            self.report({"INFO"}, f"{self.bl_label} done: the face has {result.generated:,} generated keys")


class POISE_OT_lip_sync(FaceJob):
    """Animate the mouth from a recording, with emotions, blinks and accents. Your keys stay"""

    bl_idname = "poise.lip_sync"
    bl_label = "Lip Sync"

    audio: option("audio", "SKIP_SAVE")
    strip: option("strip", "SKIP_SAVE")
    start: option("start", "SKIP_SAVE")
    mouth: option("mouth", "SKIP_SAVE")
    intensity: option("intensity", "SKIP_SAVE")
    blinks: option("blinks", "SKIP_SAVE")
    eyes: option("eyes", "SKIP_SAVE")
    brows: option("brows", "SKIP_SAVE")
    head: option("head", "SKIP_SAVE")
    gesture_rate: option("gesture_rate", "SKIP_SAVE")
    seed: option("seed", "SKIP_SAVE")
    add_sound: option("add_sound", "SKIP_SAVE")

    def steps(self, context: Any, armature: Any) -> Steps[Any]:
        from ...api.faces import lip_sync

        settings = context.scene.poise_face
        names = ("mouth", "intensity", "blinks", "eyes", "brows", "head", "gesture_rate", "seed", "add_sound")
        options = self.from_panel(settings, *names)
        audio, start = self._audio(context.scene)
        has_body = Character.of(context.active_object).armature is not None
        gestures = [one.action for one in settings.gestures if one.action and has_body]
        return lip_sync.in_steps(context.active_object, audio, start=start, gestures=gestures, **options)

    def _audio(self, scene: Any) -> tuple[Any, int | None]:
        from ...face.audio import sound_strips

        settings, strips = scene.poise_face, {strip.name: strip for strip in sound_strips(scene)}
        if not (self.audio or self.strip):
            if settings.source == "FILE" and settings.audio:
                self.from_panel(settings, "audio", "start")
            else:
                self.strip = settings.strip or (next(iter(strips)) if len(strips) == 1 else "")
        if not (self.audio or self.strip in strips):
            missing = f'There is no sound strip "{self.strip}"' if self.strip else "There is no audio"
            raise PoiseError(f"{missing}. Choose a file or a sound strip in the Face panel.")
        return self.audio or strips[self.strip], self.start if self.properties.is_property_set("start") else None


class POISE_OT_express(FaceJob):
    """Animate emotions, blinks and eye darts without speech, as for a listener. Lip sync in the range stays"""

    bl_idname = "poise.express"
    bl_label = "Express"

    start: operator_option("start")
    end: operator_option("end")
    blinks: option("blinks", "SKIP_SAVE")
    eyes: option("eyes", "SKIP_SAVE")
    head: option("head", "SKIP_SAVE")
    seed: option("seed", "SKIP_SAVE")

    def steps(self, context: Any, armature: Any) -> Steps[Any]:
        from ...api.faces import express

        scene = context.scene
        frames = SimpleNamespace(start=scene.frame_start, end=scene.frame_end)
        options = self.from_panel(scene.poise if scene.poise.use_range else frames, "start", "end")
        options |= self.from_panel(scene.poise_face, "blinks", "eyes", "head", "seed")
        return express.in_steps(context.active_object, **options)


class POISE_OT_clear_face(FaceJob):
    """Remove lip sync and expressions: all, or with Own Range those that it touches. Your keys and edits stay"""

    bl_idname = "poise.clear_face"
    bl_label = "Clear Face"

    start: operator_option("start")
    end: operator_option("end")

    def steps(self, context: Any, armature: Any) -> Steps[Any]:
        from ...api.faces import clear_face

        settings = context.scene.poise
        given = [name for name in ("start", "end") if settings.use_range or self.properties.is_property_set(name)]
        return clear_face.in_steps(context.active_object, **self.from_panel(settings, *given))


class POISE_OT_keep_face(FaceOperator):
    """Make all of the face's keys yours. Poise will no longer replace or clear them"""

    bl_idname = "poise.keep_face"
    bl_label = "Keep Keys"

    def work(self, context: Any, armature: Any) -> None:
        from ...api.faces import keep_face

        keep_face(context.active_object)


class POISE_OT_edit_gestures(FaceOperator):
    """Add a place for a gesture action, or remove this one"""

    bl_idname = "poise.edit_gestures"
    bl_label = "Add or Remove Gesture"

    remove: IntProperty(description="The place to remove; -1 adds one", default=-1, options={"SKIP_SAVE", "HIDDEN"})

    def work(self, context: Any, armature: Any) -> None:
        gestures = context.scene.poise_face.gestures
        if self.remove < 0:
            gestures.add()
        elif self.remove < len(gestures):
            gestures.remove(self.remove)


CLASSES = (POISE_OT_lip_sync, POISE_OT_express, POISE_OT_clear_face, POISE_OT_keep_face, POISE_OT_edit_gestures)

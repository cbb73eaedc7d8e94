"""The operators that set emotions and assign face poses."""

from typing import Any

from bpy.props import BoolProperty, EnumProperty, FloatProperty, StringProperty

from ....model_server.errors import PoiseError
from ....model_server.face.emotions import NEUTRAL, read_tag
from ...face.character import Character
from .operators import FaceOperator
from .settings import EMOTION_ITEMS, option

_AMOUNT = {"name": "Amount", "description": "How strong it is", "default": 1.0, "min": 0.0, "max": 1.0}


class POISE_OT_set_emotion(FaceOperator):
    """Give the character its emotion sliders, and set one. Lip Sync and Express follow their keys"""

    bl_idname = "poise.set_emotion"
    bl_label = "Set Emotion"

    emotion: EnumProperty(name="Emotion", description="The slider to set", items=EMOTION_ITEMS)
    amount: FloatProperty(**_AMOUNT, subtype="FACTOR", options={"SKIP_SAVE"})
    key: BoolProperty(name="Insert Key", description="Key the slider on this frame", options={"SKIP_SAVE"})

    def work(self, context: Any, armature: Any) -> None:
        from ...api.faces import set_emotion

        set_emotion(context.active_object, self.emotion, self.amount, key=self.key)


class POISE_OT_tag_emotion(FaceOperator):
    """Put a marker on this frame that gives the character an emotion until its next one"""

    bl_idname = "poise.tag_emotion"
    bl_label = "Tag Emotion"

    emotion: EnumProperty(
        name="Emotion", description="What the tag asks for", items=[*EMOTION_ITEMS, (NEUTRAL, "Neutral", "No emotion")]
    )
    amount: FloatProperty(**_AMOUNT, subtype="FACTOR")

    def work(self, context: Any, armature: Any) -> None:
        scene, name = context.scene, Character.of(context.active_object).owner.name
        text = f"{name}: {self.emotion}" + f" {self.amount:.2g}" * (self.amount < 1 and self.emotion != NEUTRAL)
        here = (one for one in scene.timeline_markers if one.frame == scene.frame_current and ":" in one.name)
        marker = next((one for one in here if read_tag(one.name, [name]) is not None), None)
        (marker or scene.timeline_markers.new(text, frame=scene.frame_current)).name = text


class POISE_OT_set_face_pose(FaceOperator):
    """Use the chosen action, or else the shape keys and the selected bones as they stand, for this sound"""

    bl_idname = "poise.set_face_pose"
    bl_label = "Assign Face Pose"

    cue: option("cue", "SKIP_SAVE")
    action: StringProperty(name="Action", description="The name of a pose asset or action", options={"SKIP_SAVE"})

    def work(self, context: Any, armature: Any) -> None:
        from ...api.faces import set_face_pose

        settings = context.scene.poise_face
        action = context.blend_data.actions.get(self.action) if self.action else settings.pose
        if self.action and not action:
            raise PoiseError(f'There is no action "{self.action}". Choose one in the Face panel.')
        set_face_pose(context.active_object, self.from_panel(settings, "cue")["cue"], action)


class POISE_OT_clear_face_pose(FaceOperator):
    """Forget an assigned face pose, or all of them"""

    bl_idname = "poise.clear_face_pose"
    bl_label = "Clear Face Poses"

    cue: StringProperty(name="Pose", description="Such as aa or happy; empty for all", options={"SKIP_SAVE"})

    def work(self, context: Any, armature: Any) -> None:
        from ...api.faces import clear_face_pose

        clear_face_pose(context.active_object, self.cue or None)


CLASSES = (POISE_OT_set_emotion, POISE_OT_tag_emotion, POISE_OT_set_face_pose, POISE_OT_clear_face_pose)

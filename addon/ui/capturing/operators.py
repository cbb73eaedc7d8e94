"""The Capture operator."""

from typing import Any

from bpy.props import IntProperty

from ....model_server.errors import PoiseError
from ...scene.requirements import why_linked
from ..options import with_defaults, with_settings
from ..pass_operators import StepsOperator
from ..settings import operator_option, readable
from .settings import OPTIONS, VERSION, option


class POISE_OT_capture(StepsOperator):
    """Give this character the motion of the person in a video, as a new action. Its other actions are kept"""

    bl_idname = "poise.capture"
    bl_label = "Capture"

    video: option("video", "SKIP_SAVE")
    start: IntProperty(name="Start", description="The frame on which the video starts", options={"SKIP_SAVE"})
    video_start: option("video_start", "SKIP_SAVE")
    video_end: option("video_end", "SKIP_SAVE")
    person: option("person", "SKIP_SAVE")
    lens: option("lens", "SKIP_SAVE")
    smoothing: option("smoothing", "SKIP_SAVE")
    physics: option("physics", "SKIP_SAVE")
    flat_floor: option("flat_floor", "SKIP_SAVE")
    face_forward: option("face_forward", "SKIP_SAVE")
    root_motion: operator_option("root_motion")

    @classmethod
    def why_disabled(cls, armature: Any) -> str | None:
        return why_linked(armature)

    def arguments(self, context: Any) -> dict[str, Any]:
        scene = context.scene
        options = with_settings(self, readable(scene.poise_capture, VERSION, "capture"), OPTIONS)
        if not self.video:
            raise PoiseError("There is no video. Choose one in the Capture panel.")
        options |= {name: options[name] or None for name in ("video_end", "person", "lens")}
        return options | with_defaults(self, {"start": scene.frame_start, "root_motion": scene.poise.root_motion})

    def tell(self, outcome: Any) -> None:
        made = f'Made "{outcome.action.name}", frames {outcome.start} to {outcome.end}.'
        self.report_with_notes(made, outcome.notes)


CLASSES = (POISE_OT_capture,)

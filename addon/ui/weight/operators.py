"""The operators that run physics, check it and mend the timing."""

from typing import Any, ClassVar

from bpy.props import BoolProperty, IntProperty

from ....model_server.steps import Steps
from ..job_operator import JobOperator
from ..options import with_defaults
from ..pass_operators import PassOperator, StepsOperator
from ..settings import operator_option, readable
from .settings import VERSION, height_option, sidebar_arguments, style_option

with_sidebar = with_defaults  # its released name


class _Rules:
    """The options that decide what is possible."""

    start: operator_option("start")
    end: operator_option("end")
    hang_time: style_option("hang_time", "SKIP_SAVE")
    impact: style_option("impact", "SKIP_SAVE")
    friction: style_option("friction", "SKIP_SAVE")

    def arguments(self, context: Any) -> dict[str, Any]:
        return with_defaults(self, sidebar_arguments(context.scene))


class POISE_OT_physics(_Rules, PassOperator):
    """Make the motion obey gravity, momentum and balance. Your keys may move; Revert puts them back"""

    bl_idname = "poise.physics"
    bl_label = "Apply Physics"

    strength: operator_option("strength")
    flight: style_option("flight", "SKIP_SAVE")
    spin: style_option("spin", "SKIP_SAVE")
    force: style_option("force", "SKIP_SAVE")
    balance: style_option("balance", "SKIP_SAVE")
    compensation: style_option("compensation", "SKIP_SAVE")


class POISE_OT_check_physics(_Rules, JobOperator):
    """List the frames in which the animation is physically impossible, and why. Nothing changes"""

    bl_idname = "poise.check_physics"
    bl_label = "Check Physics"
    bl_options: ClassVar = {"REGISTER"}

    def steps(self, context: Any, armature: Any) -> Steps[Any]:
        from ...api import check_physics

        return check_physics.in_steps(armature, **self.arguments(context))

    def done(self, result: Any) -> None:
        for problem in result[1:]:
            self.report({"INFO"}, problem.text)
        if result:
            others = f" The Info editor lists {len(result) - 1} more." if len(result) > 1 else ""
            self.report({"WARNING"}, result[0].text + others)
        else:
            self.report({"INFO"}, "The motion is physically possible")


class POISE_OT_fix_timing(_Rules, StepsOperator):
    """Slide your keys in time, so that each jump lasts as long as its height needs and no move is too fast"""

    bl_idname = "poise.fix_timing"
    bl_label = "Fix Timing"

    def done(self, result: Any) -> None:
        old, new = max(result.moves.items())
        moved = f"Moved {len(result.moves)} key poses; the last went from frame {old:g} to {new:g}."
        self.report_with_notes(moved, result.notes)


class POISE_OT_set_jump_height(StepsOperator):
    """Give the jump nearest to this frame a height, and the timing that gravity needs for it. Your keys move"""

    bl_idname = "poise.set_jump_height"
    bl_label = "Set Jump Height"

    height: height_option("SKIP_SAVE")
    frame: IntProperty(name="Frame", description="A frame in or near the jump", options={"SKIP_SAVE"})
    apply: BoolProperty(
        name="Move Keys", description="Change the keys, or only tell the timing", default=True, options={"SKIP_SAVE"}
    )

    @classmethod
    def description(cls, _context: Any, properties: Any) -> str:
        return str(cls.__doc__) if properties.apply else "Tell how long a jump of this height lasts. Nothing changes"

    def arguments(self, context: Any) -> dict[str, Any]:
        settings = readable(context.scene.poise_physics, VERSION, "physics")
        sidebar = {"height": settings.height, "frame": context.scene.frame_current}
        return with_defaults(self, sidebar) | {"apply": self.apply}

    def done(self, result: Any) -> None:
        timing = (
            f"A jump of {result.height:.3g} is in the air for {result.seconds:.2f} s, from frame {result.take_off:g} "
            f"to {result.landing:.0f}."
        )
        self.report_with_notes(timing, result.notes)


CLASSES = (POISE_OT_physics, POISE_OT_check_physics, POISE_OT_fix_timing, POISE_OT_set_jump_height)

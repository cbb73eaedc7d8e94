"""The Rig panel's operators for creatures: their limbs, and what they learn from their actions."""

from typing import Any

from bpy.props import EnumProperty, StringProperty

from ...model_server.creatures import anatomy_roles
from ...model_server.errors import PoiseError
from ...model_server.steps import Steps
from ..scene import mapping
from .job_operator import JobOperator
from .tool_operator import ToolOperator, selected_bones

KINDS = [
    ("leg", "Leg", "It stands and steps on it"),
    ("tail", "Tail", "A chain at the rear"),
    ("wing", "Wing", "It flies with it"),
    ("arm", "Arm", "A limb that it does not stand on"),
    ("fin", "Fin", "It swims with it"),
    ("tentacle", "Tentacle", "Any other chain that bends all along"),
    ("NONE", "No Limb", "Poise leaves these bones alone"),
]


class _CreatureOperator(ToolOperator):
    @classmethod
    def why_disabled(cls, armature: Any) -> str | None:
        try:
            is_creature = mapping.current(armature).is_creature
        except PoiseError as refusal:
            return str(refusal)
        return None if is_creature else "This is for creatures. Choose Creature in the Rig panel."


class POISE_OT_set_limb(_CreatureOperator):
    """Make the selected chain of bones a limb of this kind"""

    bl_idname = "poise.set_limb"
    bl_label = "Set Limb"

    kind: EnumProperty(name="Kind", description="What these bones are", items=KINDS)
    limb: StringProperty(
        name="Limb", description="Take this limb's bones, and not the selected ones", options={"HIDDEN", "SKIP_SAVE"}
    )

    @classmethod
    def description(cls, _context: Any, properties: Any) -> str:
        return f"Change what {properties.limb} is, or remove it" if properties.limb else str(cls.__doc__)

    def work(self, context: Any, armature: Any) -> None:
        from ..api import set_limb

        if self.limb:
            mapped = mapping.current(armature).rig_map.bones
            names = [mapped[place.role] for place in anatomy_roles.limbs(mapped).get(self.limb, ())]
        else:
            names = selected_bones(context, armature)
        if not names:
            raise PoiseError("No bone is selected. In Pose Mode, select the bones of one limb.")
        set_limb(armature, names, None if self.kind == "NONE" else self.kind)


class POISE_OT_learn_from_actions(_CreatureOperator, JobOperator):
    """Fit AutoPose to the poses in all actions that animate this creature, and store that in the file"""

    bl_idname = "poise.learn_from_actions"
    bl_label = "Learn from Actions"

    def steps(self, context: Any, armature: Any) -> Steps[int]:
        from ..api.creatures import learning_steps

        return learning_steps(armature)

    def done(self, result: int) -> None:
        self.report({"INFO"}, f"Learned from {result:,} poses")


class POISE_OT_forget_learned(ToolOperator):
    """Drop what this creature has learned from its actions"""

    bl_idname = "poise.forget_learned"
    bl_label = "Forget Learned Poses"

    def work(self, context: Any, armature: Any) -> None:
        from ..api import forget_learned

        forget_learned(armature)


CLASSES = (POISE_OT_set_limb, POISE_OT_learn_from_actions, POISE_OT_forget_learned)

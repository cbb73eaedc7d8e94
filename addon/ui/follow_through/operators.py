"""The operators of the Secondary Motion panel."""

from typing import Any, ClassVar

from bpy.props import EnumProperty

from ....model_server.errors import PoiseError
from ....model_server.secondary.spring import SETTINGS
from ..options import with_settings
from ..pass_operators import PassOperator
from ..settings import operator_option
from ..tool_operator import ToolOperator, armature_of, choice_tooltip, selected_bones
from .settings import OPTIONS, option


class POISE_OT_secondary_motion(PassOperator):
    """Let tails, hair, ears, cloth and loose arms swing behind the animation. Revert removes it"""

    bl_idname = "poise.secondary_motion"
    bl_label = "Secondary Motion"

    start: operator_option("start")
    end: operator_option("end")
    strength: option("strength", "SKIP_SAVE")
    loop: option("loop", "SKIP_SAVE")
    wind: option("wind", "SKIP_SAVE")

    def arguments(self, context: Any) -> dict[str, Any]:
        with_settings(self, armature_of(context).poise_chains, OPTIONS)
        return self.options_from(context.scene) | {
            "strength": self.strength,
            "loop": {"ON": True, "OFF": False}.get(self.loop),
            "wind": self.wind[:],
        }


class _ListOperator(ToolOperator):
    @classmethod
    def why_disabled(cls, armature: Any) -> str | None:
        if armature.library or armature.override_library:
            return f'"{armature.name}" is linked from another file. Set up its chains there.'
        return armature.poise_chains.why_unreadable()


class POISE_OT_find_chains(_ListOperator):
    """Add chains for secondary motion to the list"""

    bl_idname = "poise.find_chains"
    bl_label = "Find Chains"

    source: EnumProperty(
        name="From",
        description="Which bones to add",
        items=[
            ("AUTO", "Find", "Find the tails, hair, ears and clothes"),
            ("SELECTED", "Selected", "Link the selected bones into chains"),
            ("BELOW", "Selected and Below", "Add the selected bones, and all that hang from them"),
            ("ARMS", "Arms", "Add both arms of a humanoid"),
        ],
        options={"SKIP_SAVE"},
    )

    @classmethod
    def description(cls, _context: Any, properties: Any) -> str:
        return choice_tooltip(properties, "source")

    def work(self, context: Any, armature: Any) -> None:
        from ...api import find_chains

        listed = armature.poise_chains
        selected = selected_bones(context, armature)
        if self.source == "AUTO":
            known = {name for chain in listed.chains for name in chain.bones.keys()}  # noqa: SIM118
            if not (found := [chain for chain in find_chains(armature) if known.isdisjoint(chain["bones"])]):
                raise PoiseError("No new tail, hair, ear or cloth was found. Select its bones, and press Selected.")
        elif self.source == "ARMS":
            found = find_chains(armature, "arms")
        elif not selected:
            raise PoiseError("No bone is selected. In Pose Mode, select the bones that should swing.")
        else:
            below = (chain["bones"] for name in selected for chain in find_chains(armature, name))
            found = find_chains(
                armature, [name for line in below for name in line] if self.source == "BELOW" else selected
            )
        for chain in found:
            listed.add(chain["bones"], chain["preset"])
        self.report({"INFO"}, f"Added {len(found)} chain{'s' * (len(found) > 1)}")


class _ActiveChainOperator(_ListOperator):
    bl_options: ClassVar = {"UNDO", "INTERNAL"}

    @classmethod
    def why_disabled(cls, armature: Any) -> str | None:
        listed = armature.poise_chains
        is_chosen = 0 <= listed.active < len(listed.chains)
        return super().why_disabled(armature) or (None if is_chosen else "No chain is chosen. Add one, or click one.")


class POISE_OT_remove_chain(_ActiveChainOperator):
    """Take the chosen chain off the list. Its keys go when you run Secondary Motion again"""

    bl_idname = "poise.remove_chain"
    bl_label = "Remove Chain"

    def work(self, context: Any, armature: Any) -> None:
        listed = armature.poise_chains
        listed.chains.remove(listed.active)
        listed.active = max(min(listed.active, len(listed.chains) - 1), 0)


class POISE_OT_copy_chain_settings(_ActiveChainOperator):
    """Give this chain's settings to all chains that have the same preset, such as every strand of hair"""

    bl_idname = "poise.copy_chain_settings"
    bl_label = "Copy to Like Chains"

    def work(self, context: Any, armature: Any) -> None:
        listed = armature.poise_chains
        chosen = listed.chains[listed.active]
        for chain in (chain for chain in listed.chains if chain.preset == chosen.preset):
            for name in SETTINGS:
                setattr(chain, name, getattr(chosen, name))


CLASSES = (POISE_OT_secondary_motion, POISE_OT_find_chains, POISE_OT_remove_chain, POISE_OT_copy_chain_settings)

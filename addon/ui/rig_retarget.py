"""The Retarget panel and operator. The active character is the target."""

from typing import Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, IntProperty, StringProperty

from ...model_server.errors import PoiseError
from ...model_server.steps import Steps
from ..scene.source_actions import fitting_actions
from .job_operator import JobOperator
from .panels import SidebarPanel, main_button
from .settings import operator_option
from .tool_operator import armature_of


def _other_armatures(context: Any) -> list[Any]:
    return [item for item in context.scene.objects if item.type == "ARMATURE" and item != armature_of(context)]


def _source_names(_owner: Any, context: Any, _typed: str) -> list[str]:
    return [armature.name for armature in _other_armatures(context)]


def _usual_source(context: Any) -> Any:
    """The panel's choice; else the one other armature that is selected, or in the scene; else None."""
    others = _other_armatures(context)
    chosen = [item for item in others if item.name == context.window_manager.poise_retarget_source]
    selected = [item for item in others if item in context.selected_objects]
    return next((found[0] for found in (chosen, selected, others) if len(found) == 1), None)


class PoiseActionChoice(bpy.types.PropertyGroup):
    use: BoolProperty(name="Use", description="Retarget this action", default=True)


class POISE_UL_actions(bpy.types.UIList):
    def draw_item(self, _context: Any, layout: Any, _data: Any, item: Any, _icon: int, _owner: Any, _name: str) -> None:
        layout.prop(item, "use", text=item.name, translate=False)


class POISE_OT_retarget(JobOperator):
    """Copy another character's animation to this one, as a new action. Its other actions are kept"""

    bl_idname = "poise.retarget"
    bl_label = "Retarget"

    source: StringProperty(
        name="Source", description="The armature to copy from", search=_source_names, options={"SKIP_SAVE"}
    )
    actions: CollectionProperty(
        type=PoiseActionChoice,
        name="Actions",
        description="Those to copy; none for what the source plays",
        options={"SKIP_SAVE"},
    )
    active_action: IntProperty(description="The highlighted row", options={"HIDDEN", "SKIP_SAVE"})
    choose_actions: BoolProperty(
        name="Choose Actions", description="List the source's actions first", options={"HIDDEN", "SKIP_SAVE"}
    )
    plant_feet: BoolProperty(name="Plant Feet", description="Hold feet or paws still on the floor", default=True)
    clear_torso: BoolProperty(
        name="Clear the Torso", description="Keep elbows and hands outside a humanoid's skin", default=True
    )
    root_motion: operator_option("root_motion")

    @classmethod
    def description(cls, _context: Any, properties: Any) -> str:
        return (
            "Choose several of the source's actions, and copy each" if properties.choose_actions else str(cls.__doc__)
        )

    @classmethod
    def why_disabled(cls, armature: Any) -> str | None:
        has_others = any(item.type == "ARMATURE" and item != armature for item in bpy.context.scene.objects)
        return None if has_others else "There is no source. Add or import an animated armature."

    def invoke(self, context: Any, event: Any) -> set[Any]:
        source = _usual_source(context)
        if not (self.choose_actions and source and (actions := fitting_actions(source))):
            return super().invoke(context, event)
        self.source = source.name
        for action in actions:
            self.actions.add().name = action.name
        return self.ask_first(context, width=360)

    def draw(self, _context: Any) -> None:
        layout = self.layout
        if self.actions:  # the list belongs to this source
            layout.label(text=self.source, icon="ARMATURE_DATA", translate=False)
            layout.template_list("POISE_UL_actions", "", self, "actions", self, "active_action", rows=8)
        else:
            layout.prop(self, "source", icon="ARMATURE_DATA")
        for name in ("plant_feet", "clear_torso", "root_motion"):
            layout.prop(self, name)

    def steps(self, context: Any, armature: Any) -> Steps[Any]:
        from ..retargeting import retarget_in_steps

        source = context.scene.objects.get(self.source) if self.source else _usual_source(context)
        if source is None:
            problem = f'This scene has no object "{self.source}"' if self.source else "There is no source"
            raise PoiseError(f"{problem}. Choose the animated armature in the Retarget panel.")
        self.source = source.name
        return retarget_in_steps(
            source,
            armature,
            actions=[choice.name for choice in self.actions if choice.use] if self.actions else None,
            plant_feet=self.plant_feet,
            clear_torso=self.clear_torso,
            root_motion=self.root_motion,
        )

    def done(self, result: Any) -> None:
        self.report({"INFO"}, f'Made "{result[0].name}"' + f" and {len(result) - 1} more" * (len(result) > 1))


class POISE_PT_retarget(SidebarPanel):
    bl_label = "Retarget"
    bl_parent_id = "POISE_PT_rig"

    def fill(self, layout: Any, context: Any) -> None:
        source = _usual_source(context)
        hint = source.name if source else "Animated armature"
        layout.prop(context.window_manager, "poise_retarget_source", icon="ARMATURE_DATA", placeholder=hint)
        column = layout.column(align=True)
        main_button(column, "poise.retarget", "Retarget", "MOD_ARMATURE")
        column.operator("poise.retarget", text="Several Actions...", icon="ACTION").choose_actions = True


CLASSES = (PoiseActionChoice, POISE_UL_actions, POISE_OT_retarget, POISE_PT_retarget)


def register() -> None:
    bpy.types.WindowManager.poise_retarget_source = StringProperty(
        name="Source", description="The armature to copy from", search=_source_names
    )


def unregister() -> None:
    del bpy.types.WindowManager.poise_retarget_source

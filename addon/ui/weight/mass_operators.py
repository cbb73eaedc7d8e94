"""The operators that tell physics about masses, props and supports."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty

from ....model_server.errors import PoiseError
from ..pass_operators import KeysOperator
from ..tool_operator import ToolOperator, armature_of, choice_tooltip
from .operators import with_sidebar
from .settings import CARRIERS, LIGHTEST, support_option, title


def _kilograms(default: float) -> Any:
    return FloatProperty(name="Kilograms", description="The mass", default=default, min=LIGHTEST, soft_max=500.0)


def _chosen_frames(context: Any) -> dict[str, int]:
    """The timeline's preview range, else the sidebar's own range, else this frame."""
    scene = context.scene
    if scene.use_preview_range:
        return {"start": scene.frame_preview_start, "end": scene.frame_preview_end}
    if scene.poise.use_range:
        return {"start": scene.poise.start, "end": scene.poise.end}
    return {"start": scene.frame_current, "end": scene.frame_current}


class _Frames:
    start: IntProperty(name="Start", description="First frame", options={"SKIP_SAVE"})
    end: IntProperty(name="End", description="Last frame", options={"SKIP_SAVE"})


class POISE_OT_weigh(ToolOperator):
    """Share out the body's mass among its parts anew. This replaces the parts' masses that you have edited"""

    bl_idname = "poise.weigh"
    bl_label = "Weigh Character"

    source: EnumProperty(
        name="From",
        description="What decides each part's share",
        items=[
            ("SKELETON", "Skeleton", "Bone lengths, at an adult's girth"),
            ("MESH", "Mesh", "The volume of the visible skin"),
        ],
    )

    @classmethod
    def description(cls, _context: Any, properties: Any) -> str:
        return f"{cls.__doc__}. What counts: {choice_tooltip(properties, 'source').lower()}"

    def work(self, context: Any, armature: Any) -> None:
        from ...api import weigh

        weigh(armature, self.source)


class POISE_OT_set_mass(ToolOperator):
    """Set the mass of one part of the body, or of the whole"""

    bl_idname = "poise.set_mass"
    bl_label = "Set Mass"

    kilograms: _kilograms(70.0)
    part: StringProperty(name="Part", description='Such as "head", "hand.L" or "thigh". Empty means the whole body')

    def invoke(self, context: Any, _event: Any) -> Any:
        return context.window_manager.invoke_props_dialog(self)

    def work(self, context: Any, armature: Any) -> None:
        from ...api import set_mass

        set_mass(armature, self.kilograms, self.part or None)


class POISE_OT_hold_prop(_Frames, ToolOperator):
    """Add an object's mass to the character, where the object is on this frame"""

    bl_idname = "poise.hold_prop"
    bl_label = "Hold Prop"

    prop: StringProperty(name="Prop", description="The object. It is not moved")
    part: EnumProperty(
        name="Held By",
        description="What carries it",
        items=[(x, title(x), f"The prop moves with the {title(x).lower()}") for x in CARRIERS],
    )
    kilograms: _kilograms(5.0)
    always: BoolProperty(name="Always", description="In all actions and on all frames, or on some only", default=True)

    def invoke(self, context: Any, _event: Any) -> Any:
        armature = armature_of(context)
        others = [item for item in context.selected_objects if item != armature and item.find_armature() != armature]
        self.prop = others[0].name if others else self.prop
        with_sidebar(self, {"start": context.scene.frame_current, "end": context.scene.frame_end})
        return context.window_manager.invoke_props_dialog(self)

    def draw(self, context: Any) -> None:
        layout = self.layout
        layout.use_property_split = True
        layout.prop_search(self, "prop", context.scene, "objects")
        for name in ("part", "kilograms", "always", *(() if self.always else ("start", "end"))):
            layout.prop(self, name)

    def work(self, context: Any, armature: Any) -> None:
        from ...api import hold_prop

        if self.prop not in bpy.data.objects:
            raise PoiseError(f'There is no object "{self.prop}". Choose the prop among the scene\'s objects.')
        frames = {} if self.always else with_sidebar(self, _chosen_frames(context))
        hold_prop(armature, bpy.data.objects[self.prop], self.part, self.kilograms, **frames)


class POISE_OT_drop_prop(ToolOperator):
    """Take a prop's mass off the character"""

    bl_idname = "poise.drop_prop"
    bl_label = "Drop Prop"

    prop: StringProperty(name="Prop", description="The object's name")

    def invoke(self, context: Any, _event: Any) -> Any:
        is_chosen = self.properties.is_property_set("prop", ghost=False)
        return self.execute(context) if is_chosen else context.window_manager.invoke_props_dialog(self)

    def work(self, context: Any, armature: Any) -> None:
        from ...api import drop_prop

        drop_prop(armature, self.prop)


class POISE_OT_set_support(_Frames, KeysOperator):
    """Say whether a part bears weight on some frames. A held body is left alone, and one in the air falls freely"""

    bl_idname = "poise.set_support"
    bl_label = "Set Support"

    part: support_option("SKIP_SAVE")
    supported: BoolProperty(name="Bears Weight", description="Whether something holds the part", default=True)

    @classmethod
    def description(cls, _context: Any, properties: Any) -> str:
        if properties.supported:
            return "Say that something holds this part on some frames, such as a seat or a bar"
        return "Say that nothing holds this part on some frames. A body in the air falls freely"

    def invoke(self, context: Any, _event: Any) -> Any:
        self._options(context)
        return context.window_manager.invoke_props_dialog(self)

    def work(self, context: Any, armature: Any) -> None:
        from ...api import set_support

        set_support(armature, **self._options(context), supported=self.supported)

    def _options(self, context: Any) -> dict[str, Any]:
        return with_sidebar(self, _chosen_frames(context) | {"part": context.scene.poise_physics.support})


class POISE_OT_clear_supports(KeysOperator):
    """Let Poise detect the supports again"""

    bl_idname = "poise.clear_supports"
    bl_label = "Clear Supports"

    start: FloatProperty(name="Start", description="First frame; all, unless given", options={"SKIP_SAVE", "HIDDEN"})
    end: FloatProperty(name="End", description="Last frame; all, unless given", options={"SKIP_SAVE", "HIDDEN"})
    part: StringProperty(name="Part", description="The one part to clear, or all", options={"SKIP_SAVE", "HIDDEN"})

    def work(self, context: Any, armature: Any) -> None:
        from ...api import clear_supports

        given = {name: getattr(self, name) for name in ("start", "end") if self.properties.is_property_set(name)}
        clear_supports(armature, **given, part=self.part or None)


CLASSES = (
    POISE_OT_weigh,
    POISE_OT_set_mass,
    POISE_OT_hold_prop,
    POISE_OT_drop_prop,
    POISE_OT_set_support,
    POISE_OT_clear_supports,
)

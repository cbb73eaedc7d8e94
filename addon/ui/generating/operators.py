"""The operators of the Generate panel."""

from contextlib import suppress
from typing import Any, ClassVar

import bpy
from bpy.props import IntProperty, StringProperty

from ....model_server.errors import PoiseError
from ...scene import mapping, record, variations
from ...scene.requirements import why_read_only
from ..options import with_defaults
from ..pass_operators import KeysOperator, PassOperator, StepsOperator
from ..settings import operator_option, readable
from ..tool_operator import ToolOperator, armature_of
from .settings import MARKER, OPTIONS, STRENGTHS, VERSION, marked_prompts, option

LONGEST_MARKER = 63  # bytes
NOT_FOR_CREATURES = (
    "Generate and Restyle know only human motion, and this is a creature. Use Inbetween, "
    "or choose Humanoid in the Rig panel."
)


def shown_variation(armature: Any) -> record.Pass | None:
    data = armature.animation_data
    with suppress(PoiseError):  # the Passes panel says why
        if data and data.action:
            outline = record.load_outline(data.action, data.action_slot_handle)
            return variations.variation_in(
                outline, data.nla_tweak_strip_time_to_scene(bpy.context.scene.frame_current, invert=True)
            )
    return None


def why_no_humanoid(armature: Any) -> str | None:
    try:
        is_creature = mapping.current(armature).is_creature
    except PoiseError as refusal:
        return str(refusal)
    return NOT_FOR_CREATURES if is_creature else None


def _name_option(name: str, text: str) -> Any:
    return StringProperty(name=name, description=text, options={"SKIP_SAVE"})


def _from_panel(operator: Any, scene: Any) -> None:
    settings = readable(scene.poise_generate, VERSION, "Generate")
    values = {name: getattr(settings, name) for name in OPTIONS}
    values["reference"] = settings.reference.name if settings.reference else ""
    for name in ("path", "target"):  # the setting outlives a deleted object
        chosen = getattr(settings, name)
        values[name] = chosen.name if chosen and chosen.users_scene else ""
    with_defaults(operator, values)


def _require_progress(operator: Any) -> None:
    """The redo panel and Repeat Last would freeze Blender for as long as a server takes."""
    if operator.options.is_repeat or operator.options.is_repeat_last:
        raise PoiseError("A server may take long, so it is not asked from here. Use the Generate panel.")


def _object(name: str, noun: str) -> bpy.types.Object:
    if name not in bpy.data.objects:
        raise PoiseError(f'There is no {noun} "{name}". Choose one in the Generate panel.')
    return bpy.data.objects[name]


class POISE_OT_generate(PassOperator):
    """Make motion from a prompt, a style, a reference or a path. It passes through your keys"""

    bl_idname = "poise.generate"
    bl_label = "Generate"

    prompt: option("prompt", "SKIP_SAVE")
    style: option("style", "SKIP_SAVE")
    seed: option("seed", "SKIP_SAVE")
    reference: _name_option("Reference", "The action whose manner to take")
    path: _name_option("Path", "The curve object to follow")
    facing: option("facing", "SKIP_SAVE")
    target: _name_option("Object", "The object to keep facing")
    start: operator_option("start")
    end: operator_option("end")
    loop: option("loop", "SKIP_SAVE")
    in_place: option("in_place", "SKIP_SAVE")
    use_server: option("use_server", "SKIP_SAVE")
    server_model: option("server_model", "SKIP_SAVE")
    prompt_strength: option("prompt_strength", "SKIP_SAVE")
    style_strength: option("style_strength", "SKIP_SAVE")
    reference_strength: option("reference_strength", "SKIP_SAVE")
    path_strength: option("path_strength", "SKIP_SAVE")
    keys_strength: option("keys_strength", "SKIP_SAVE")
    tolerance: operator_option("tolerance")
    every_frame: operator_option("every_frame")
    root_motion: operator_option("root_motion")

    @classmethod
    def why_disabled(cls, armature: Any) -> str | None:
        return why_no_humanoid(armature) or why_read_only(armature)

    def arguments(self, context: Any) -> dict[str, Any]:
        _from_panel(self, context.scene)
        if self.use_server:
            _require_progress(self)
        options = self.options_from(context.scene)
        marked = {at: text for at, text in marked_prompts(context.scene).items() if self.start <= at < self.end}
        facing: Any = self.facing if self.path and self.facing != "auto" else None
        return options | {
            **{name: getattr(self, name) for name in ("style", "seed", "loop", "in_place")},
            "prompt": {self.start: self.prompt} | marked,
            "reference": self.reference or None,
            "path": _object(self.path, "path") if self.path else None,
            "facing": _object(self.target, "object to face") if facing == "object" else facing,
            "strengths": {name.removesuffix("_strength"): getattr(self, name) for name in STRENGTHS},
            "tolerance": options["tolerance"] or None,
            **({"server": True, "server_model": self.server_model} if self.use_server else {}),
        }


class POISE_OT_restyle(PassOperator):
    """Give the motion the style or the reference's manner, on the same path. Your keys move; Revert puts them back"""

    bl_idname = "poise.restyle"
    bl_label = "Restyle"

    style: option("style", "SKIP_SAVE")
    reference: _name_option("Reference", "The action whose manner to take")
    amount: option("amount", "SKIP_SAVE")
    seed: option("seed", "SKIP_SAVE")
    start: operator_option("start")
    end: operator_option("end")

    @classmethod
    def why_disabled(cls, armature: Any) -> str | None:
        return why_no_humanoid(armature) or super().why_disabled(armature)

    def arguments(self, context: Any) -> dict[str, Any]:
        _from_panel(self, context.scene)
        own = {"style": self.style, "reference": self.reference or None, "strength": self.amount, "seed": self.seed}
        return self.options_from(context.scene) | own


class POISE_OT_add_prompt(ToolOperator):
    """Move the prompt to a marker on this frame. Generate changes to it there. Drag or rename the marker to edit it"""

    bl_idname = "poise.add_prompt"
    bl_label = "Prompt to Timeline"

    prompt: option("prompt", "SKIP_SAVE")

    def work(self, context: Any, _armature: Any) -> None:
        from ....model_server.generate.prompts import read_prompt
        from ...scene import wishes

        scene = context.scene
        _from_panel(self, scene)
        if not (scene.poise_generate.use_server and self.prompt.strip()):  # a server may know more words
            read_prompt(self.prompt, wishes.model_at(wishes.choose_model(None)).own_styles)
        if len((name := f"{MARKER} {self.prompt.strip()}").encode()) > LONGEST_MARKER:
            raise PoiseError(
                f"A marker holds {LONGEST_MARKER - 2} letters. Shorten the prompt, or split it over several."
            )
        for marker in [
            one for one in scene.timeline_markers if one.frame == scene.frame_current and one.name.startswith(MARKER)
        ]:
            scene.timeline_markers.remove(marker)
        scene.timeline_markers.new(name, frame=scene.frame_current)
        if scene.poise_generate.prompt == self.prompt:
            scene.poise_generate.prompt = ""


class POISE_OT_styles(ToolOperator):
    """List the styles that the motion model knows"""

    bl_idname = "poise.styles"
    bl_label = "List Styles"
    bl_options: ClassVar = set()

    def work(self, _context: Any, _armature: Any) -> None:
        from ...api import styles

        self.report({"INFO"}, ", ".join(styles()))


class VariationOperator(StepsOperator):
    @classmethod
    def why_disabled(cls, armature: Any) -> str | None:
        if shown_variation(armature) is None:
            return "There is no variation to choose from. Run Generate first."
        return KeysOperator.why_disabled(armature)


class POISE_OT_next_variation(VariationOperator):
    """Show another variation of the same request"""

    bl_idname = "poise.next_variation"
    bl_label = "Next Variation"

    step: IntProperty(name="Step", description="How many seeds to go on, or back", default=1, options={"SKIP_SAVE"})

    def arguments(self, context: Any) -> dict[str, Any]:
        if (variation := shown_variation(armature_of(context))) and "server" in variation.settings:
            _require_progress(self)
        return {"step": self.step}


class POISE_OT_keep_variation(VariationOperator):
    """Settle on this variation. You can still edit its keys and update it"""

    bl_idname = "poise.keep_variation"
    bl_label = "Keep Variation"


class POISE_OT_discard_variation(VariationOperator):
    """Remove this variation, and bring back what was there"""

    bl_idname = "poise.discard_variation"
    bl_label = "Discard Variation"


CLASSES = (
    POISE_OT_generate,
    POISE_OT_restyle,
    POISE_OT_add_prompt,
    POISE_OT_styles,
    POISE_OT_next_variation,
    POISE_OT_keep_variation,
    POISE_OT_discard_variation,
)

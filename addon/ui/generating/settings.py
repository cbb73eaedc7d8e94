"""The Generate panel's settings, which the .blend keeps for each scene."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, PointerProperty, StringProperty

from ....model_server.errors import PoiseError
from ....model_server.generate.concepts import STYLES
from ...scene.preferences import preference
from .server import model_names

VERSION = 1
MARKER = ">"  # starts the name of a timeline marker that is a prompt
_PULLS = {
    "prompt": "How hard the prompt pulls. More is plainer to read, and less varied",
    "style": "How hard the style pulls",
    "reference": "How hard the reference pulls",
    "path": "Below 1, the character may stray from the path",
    "keys": "How far ahead the motion prepares for your keys. They are met at any strength",
}
STRENGTHS = tuple(f"{name}_strength" for name in _PULLS)
_FACINGS = (
    ("auto", "Automatic", "Ahead, unless the prompt says backward or sideways"),
    ("forward", "Forward", "Face the way ahead"),
    ("backward", "Backward", "Face the way back"),
    ("left", "Left", "Face to the left of the way ahead"),
    ("right", "Right", "Face to the right of the way ahead"),
    ("object", "Object", "Keep facing an object"),
)


def style_names(_owner: Any, _context: Any, _text: str) -> list[str]:
    """The model is opened only if it is the user's own, whose styles nothing else knows."""
    if not (path := preference("motion_model")):
        return list(STYLES)
    from ...scene.wishes import model_at

    try:
        return list(model_at(path).styles)
    except PoiseError:  # the tool says why
        return list(STYLES)


def _strength(name: str, text: str) -> tuple[Any, dict[str, Any]]:
    return FloatProperty, {
        "name": name,
        "description": text,
        "default": 1.0,
        "min": 0.0,
        "max": 2.0,
        "subtype": "FACTOR",
    }


STYLE = {"name": "Style", "search": style_names, "search_options": {"SUGGESTION"}}
SEED = {"name": "Seed", "description": "Each number gives another variation, and always the same one", "min": 0}
# The operators have these options too, and take the scene's for any that they are not given.
OPTIONS: dict[str, tuple[Any, dict[str, Any]]] = {
    "prompt": (
        StringProperty,
        {"name": "Prompt", "description": 'What to do, in English, such as "walk like an old man, then sit down"'},
    ),
    "style": (StringProperty, STYLE | {"description": "A kind of movement or a manner, or several apart by commas"}),
    "seed": (IntProperty, SEED),
    "facing": (EnumProperty, {"name": "Facing", "description": "Which way to face on the path", "items": _FACINGS}),
    "loop": (BoolProperty, {"name": "Loop", "description": "End on the first pose, with no seam when it repeats"}),
    "in_place": (BoolProperty, {"name": "In Place", "description": "Stay on the spot, as on a treadmill"}),
    "use_server": (
        BoolProperty,
        {"name": "Use Server", "description": "Ask the motion server of Poise's preferences, not the built-in model"},
    ),
    "server_model": (
        StringProperty,
        {
            "name": "Model",
            "description": "Which of the server's models to ask. Leave it empty for its first",
            "search": model_names,
            "search_options": {"SUGGESTION"},
        },
    ),
    "amount": _strength("Amount", "How far Restyle goes from the motion as it is"),
    **{f"{name}_strength": _strength(name.title(), text) for name, text in _PULLS.items()},
}


def option(name: str, *flags: str) -> Any:
    kind, details = OPTIONS[name]
    return kind(**details, options=set(flags))


def marked_prompts(scene: Any) -> dict[int, str]:
    names = {marker.frame: marker.name for marker in scene.timeline_markers if marker.name.startswith(MARKER)}
    return {frame: names[frame].removeprefix(MARKER).strip() for frame in sorted(names)}


class PoiseGenerateSettings(bpy.types.PropertyGroup):
    version: IntProperty(description="Format of these settings", default=VERSION, options={"HIDDEN"})
    prompt: option("prompt")
    style: option("style")
    seed: option("seed")
    reference: PointerProperty(type=bpy.types.Action, name="Reference", description="An action whose manner to take")
    path: PointerProperty(
        type=bpy.types.Object,
        name="Path",
        description="A curve to follow from its start to its end",
        poll=lambda _settings, candidate: candidate.type == "CURVE",
    )
    facing: option("facing")
    target: PointerProperty(type=bpy.types.Object, name="Object", description="What to keep facing")
    loop: option("loop")
    in_place: option("in_place")
    use_server: option("use_server")
    server_model: option("server_model")
    amount: option("amount")
    prompt_strength: option("prompt_strength")
    style_strength: option("style_strength")
    reference_strength: option("reference_strength")
    path_strength: option("path_strength")
    keys_strength: option("keys_strength")


CLASSES = (PoiseGenerateSettings,)


def register() -> None:
    bpy.types.Scene.poise_generate = PointerProperty(type=PoiseGenerateSettings)


def unregister() -> None:
    del bpy.types.Scene.poise_generate

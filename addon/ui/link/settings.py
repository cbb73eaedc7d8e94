"""The Link panel's settings, which the .blend keeps for each scene. Whether the link runs is never among them."""

from typing import Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, EnumProperty, IntProperty, PointerProperty, StringProperty

from ....model_server.link.addresses import FIRST_PORT, LAST_PORT
from ....model_server.link.engines import ENGINES, Preset

VERSION = 1
PORT = 39539  # on which VMC receivers listen, unless they are told otherwise

# The operators have these too, and take the scene's for any that they are not given.
OPTIONS: dict[str, tuple[Any, dict[str, Any]]] = {
    "engine": (
        EnumProperty,
        {
            "name": "Engine",
            "description": "Whose format, axes, units and root motion the files get",
            "items": [
                ("GODOT", "Godot", "glTF in metres with Y up, and the travel on the root bone"),
                ("UNITY", "Unity", "FBX in metres with Y up. Unity finds the root motion itself"),
                ("UNREAL", "Unreal", "FBX in centimetres with Z up, and the travel on the root bone"),
            ],
        },
    ),
    "format": (
        EnumProperty,
        {
            "name": "Format",
            "description": "The kind of file",
            "items": [
                ("AUTO", "Engine's Own", "glTF for Godot, and FBX for Unity and Unreal"),
                ("GLB", "glTF", "Binary glTF. Unity needs a package to import it"),
                ("FBX", "FBX", "Binary FBX"),
            ],
        },
    ),
    "root_motion": (
        EnumProperty,
        {
            "name": "Root Motion",
            "description": "Which bone carries the travel over the ground",
            "items": [
                ("AUTO", "Engine's Own", "Extract it for Godot and Unreal, unless you have animated the root"),
                ("KEEP", "As Animated", "The root moves only as you have moved it"),
                ("EXTRACT", "Extract", "The root follows the body over the ground. No other joint moves"),
                ("IN_PLACE", "In Place", "Take the travel out, for a character that the game moves"),
            ],
        },
    ),
    "meshes": (
        BoolProperty,
        {
            "name": "Meshes",
            "description": "Include the meshes, their materials and their shape keys. Without them, only the bones go",
            "default": True,
        },
    ),
    "host": (
        StringProperty,
        {
            "name": "Address",
            "description": "The IP address of the VMC receivers. Any but this computer's needs Online Access",
            "default": "127.0.0.1",
        },
    ),
    "face": (
        EnumProperty,
        {
            "name": "Face",
            "description": "How the stream names the face's shapes",
            "items": [
                ("VRM", "VRM Presets", "Vowels, blink, looks and emotions, which every VRM avatar has"),
                ("SHAPES", "Shape Keys", "Each by its own name, for an avatar that has the same, such as ARKit's"),
            ],
        },
    ),
}


def operator_option(name: str) -> Any:
    kind, details = OPTIONS[name]
    return kind(**details, options={"SKIP_SAVE"})


def why_unreadable(scene: Any) -> str | None:
    if scene.poise_link.version > VERSION:
        return "This scene's link was saved by a newer Poise. Update the add-on."
    return None


def linked(scene: Any) -> list[tuple[Any, int]]:
    """Each linked armature and its port. The list outlives an object that was deleted."""
    entries = (one for one in scene.poise_link.characters if one.armature and one.armature.type == "ARMATURE")
    return [(one.armature, one.port) for one in entries if scene in one.armature.users_scene]


def preset_of(scene: Any) -> Preset:
    options = scene.poise_link
    engine = options.engine.lower()
    kind = ENGINES[engine].format if options.format == "AUTO" else options.format.lower()
    return Preset(engine, kind, options.root_motion.lower(), options.meshes)


def stamp(settings: Any, _context: bpy.types.Context) -> None:
    settings.version = max(settings.version, VERSION)


def _setting(name: str) -> Any:
    kind, details = OPTIONS[name]
    return kind(**details, options=set(), update=stamp)


class PoiseLinkedCharacter(bpy.types.PropertyGroup):
    armature: PointerProperty(type=bpy.types.Object, name="Character", description="The armature that is linked")
    port: IntProperty(
        name="Port",
        description="The UDP port of this character's VMC receiver",
        default=PORT,
        min=FIRST_PORT,
        max=LAST_PORT,
        options=set(),
    )


class PoiseLinkSettings(bpy.types.PropertyGroup):
    version: IntProperty(description="Format of these settings; zero until one is changed", options={"HIDDEN"})
    characters: CollectionProperty(type=PoiseLinkedCharacter, description="The characters that the link sends")
    folder: StringProperty(
        name="Folder",
        description="A folder inside the engine's project. Each character gets a file there, named after its armature",
        subtype="DIR_PATH",
        options={"PATH_SUPPORTS_BLEND_RELATIVE"},
        update=stamp,
    )
    engine: _setting("engine")
    format: _setting("format")
    root_motion: _setting("root_motion")
    meshes: _setting("meshes")
    host: _setting("host")
    face: _setting("face")


CLASSES = (PoiseLinkedCharacter, PoiseLinkSettings)


def register() -> None:
    bpy.types.Scene.poise_link = PointerProperty(type=PoiseLinkSettings)


def unregister() -> None:
    del bpy.types.Scene.poise_link

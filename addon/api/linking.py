"""Characters into a game engine: once, after every edit, or as a stream of poses."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy

from ...model_server.errors import PoiseError
from ...model_server.link.addresses import address_of, port_of
from ...model_server.link.engines import ENGINES, FORMATS, ROOT_MOTIONS, Preset, one_of
from ...model_server.steps import Steps, finish
from ..link.exporting import pack
from ..link.sender import Sender, deliver
from ..link.stream import Stream
from ..scene import jobs
from ..ui.link import settings, watcher
from .arguments import flag, frame_range, require_posable

FilePath = str | os.PathLike[str]


@dataclass(frozen=True)
class Exported:
    path: Path
    notes: tuple[str, ...]  # what the engine will show differently


def export(
    armature: bpy.types.Object,
    path: FilePath,
    start: float | None = None,
    end: float | None = None,
    *,
    engine: str | None = None,
    root_motion: str = "auto",
    meshes: bool = True,
) -> Exported:
    """Write the character and all that it plays to a .glb or .fbx file, on a clean deform skeleton.

    `engine` is "godot", "unity" or "unreal"; by default Godot for .glb and Unity for .fbx.
    `root_motion` is "keep", "extract", "in_place", or "auto" for what that engine expects.
    """
    jobs.require_idle()
    return finish(export_steps(armature, path, start, end, engine=engine, root_motion=root_motion, meshes=meshes))


def export_steps(
    armature: bpy.types.Object,
    path: FilePath,
    start: float | None = None,
    end: float | None = None,
    *,
    engine: str | None = None,
    root_motion: str = "auto",
    meshes: bool = True,
) -> Steps[Exported]:
    require_posable(armature)
    file = _path("file", path)
    if (kind := file.suffix.lower()[1:]) not in FORMATS:
        raise PoiseError(f'"{file.name}" is neither a .glb nor an .fbx file. Give it one of those endings.')
    _require_folder(file.parent)
    usual = next(name for name, one in ENGINES.items() if one.format == kind)
    chosen = _checked(engine=usual if engine is None else engine, root_motion=root_motion)
    preset = Preset(chosen["engine"], kind, chosen["root_motion"], flag("meshes", meshes))
    packed = yield from pack(armature, *frame_range(start, end), preset)
    deliver(file, packed.data, preset)
    return Exported(file, packed.notes)


def link_character(armature: bpy.types.Object, *, port: int | None = None) -> None:
    """Add the character to those that the link sends. `port` is its VMC receiver's; by default the next free one."""
    require_posable(armature)
    characters = _settings().characters
    if armature not in bpy.context.scene.objects.values():
        raise PoiseError(f'"{armature.name}" is not in this scene. Switch to its scene first.')
    present = dict(settings.linked(bpy.context.scene))
    taken = {other_port for other, other_port in present.items() if other != armature}
    if port is not None and port_of(port) in taken:
        raise PoiseError(f"Another linked character has the port {port}. Give each its own.")
    for gone in [index for index, one in enumerate(characters) if one.armature not in present][::-1]:
        characters.remove(gone)
    if (entry := next((one for one in characters if one.armature == armature), None)) is None:
        entry = characters.add()
        entry.armature, entry.port = armature, min({*range(settings.PORT, settings.PORT + len(taken) + 1)} - taken)
    entry.port = entry.port if port is None else port
    settings.stamp(_settings(), bpy.context)


def unlink_character(armature: bpy.types.Object) -> None:
    """Stop sending the character. Its file stays."""
    characters = _settings().characters
    if armature is None or armature not in (armatures := [one.armature for one in characters]):
        raise PoiseError("That character is not linked. Choose one that the Link panel lists.")
    characters.remove(armatures.index(armature))


def start_link(
    folder: FilePath | None = None,
    *,
    engine: str | None = None,
    format: str | None = None,
    root_motion: str | None = None,
    meshes: bool | None = None,
) -> None:
    """From now on, write each linked character into the folder whenever it has changed.

    What is not given is taken from the Link panel. `format` is "glb", "fbx", or "auto" for the engine's own.
    """
    options = _settings()
    chosen = _checked(engine=engine, format=format, root_motion=root_motion)
    with_meshes = options.meshes if meshes is None else flag("meshes", meshes)
    if folder is None and not options.folder:
        raise PoiseError("The link has no folder. Choose one inside the engine's project.")
    _require_folder(found := _path("folder", options.folder if folder is None else folder))
    _require_characters()
    for name, value in chosen.items():
        setattr(options, name, value.upper())
    options.meshes = with_meshes
    if folder is not None:
        options.folder = os.fspath(folder) if os.fspath(folder).startswith("//") else str(found)
    watcher.start_sending(Sender(found))


def send_link() -> list[Path]:
    """Bring the running link's files up to date at once, and return them. Scripts without a window need this."""
    jobs.require_idle()
    deliveries = watcher.catch_up().deliveries.values()
    if problems := [one.problem for one in deliveries if one.problem]:
        raise PoiseError(" ".join(problems))
    return [one.path for one in deliveries if one.path]


def stop_link() -> None:
    """Stop writing files, and stop the stream."""
    watcher.stop()


def start_stream(host: str | None = None, *, face: str | None = None) -> None:
    """Stream the pose and the face of each linked character to its port at this IP address, over the VMC protocol.

    `face` is "vrm" for VRM's presets, or "shapes" for each shape key by its own name.
    """
    options, chosen = _settings(), _checked(face=face)
    address = str(address_of(options.host if host is None else host, is_online=bpy.app.online_access))
    _require_characters()
    stream = Stream(address)
    options.host, options.face = address, chosen.get("face", options.face).upper()
    watcher.start_streaming(stream)


def stop_stream() -> None:
    """Stop the stream. Files are still written, if they were."""
    watcher.stop_streaming()


def _settings() -> Any:
    scene = bpy.context.scene
    if not hasattr(scene, "poise_link"):
        raise PoiseError("The link is run by the add-on, which is not enabled. Enable Poise, or use poise.export.")
    if reason := settings.why_unreadable(scene):
        raise PoiseError(reason)
    return scene.poise_link


def _checked(**given: object) -> dict[str, str]:
    choices = {
        "engine": tuple(ENGINES),
        "format": ("auto", *FORMATS),
        "root_motion": ROOT_MOTIONS,
        "face": ("vrm", "shapes"),
    }
    return {
        name: one_of(name.replace("_", " "), value, choices[name]) for name, value in given.items() if value is not None
    }


def _path(noun: str, path: object) -> Path:
    text = os.fspath(path) if isinstance(path, os.PathLike) else path
    if not isinstance(text, str) or not text or "\0" in text:
        raise PoiseError(f"The {noun} is {path!r}. Give a path.")
    if text.startswith("//") and not bpy.data.filepath:
        raise PoiseError(f'"{text}" is relative to a .blend that is not saved yet. Save it, or give a full path.')
    return Path(os.path.abspath(os.path.expanduser(bpy.path.abspath(text))))


def _require_folder(folder: Path) -> None:
    if not os.path.isdir(folder):
        raise PoiseError(f'There is no folder "{folder}". Make it, or choose another.')


def _require_characters() -> None:
    if not settings.linked(bpy.context.scene):
        raise PoiseError("No character is linked. Select one and press Link Character, or call link_character.")

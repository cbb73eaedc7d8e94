"""Reads each format into a fresh scene, and writes the scene out again."""

import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import bpy

from ...model_server.errors import PoiseError
from . import bvh, timing

FALLBACK_FPS = 30


def is_blend(path: Path) -> bool:
    return path.suffix.lower() == ".blend"


def load(path: Path, *, fps: float | None = None, unit: float | None = None) -> None:
    """Replace the session with the file. Scripts in a .blend are not run."""
    with _refusing(f'Cannot read "{path}"', "Check that it opens in Blender."):
        if not path.is_file():
            raise PoiseError(f'There is no file "{path}".')
        path = path.absolute()
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        match path.suffix.lower():
            case ".blend":
                bpy.ops.wm.open_mainfile(filepath=str(path), use_scripts=False)
            case ".fbx":
                bpy.ops.import_scene.fbx(filepath=str(path), anim_offset=0)
                _settle_keys(1.0)
            case ".glb":
                _load_glb(path, fps)
            case ".bvh":
                bvh.load(path, unit)


def check_output(output: Path, inputs: list[Path]) -> None:
    """Refuse before the work, rather than after it."""
    with _refusing(f'Cannot write "{output}"', "Choose another output."):
        if output.is_dir():
            raise PoiseError(f'"{output}" is a folder. Name a file to write.')
        if not output.parent.is_dir():
            raise PoiseError(f'There is no folder "{output.parent}". Make it, or choose another output.')
        if output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
            raise PoiseError(f'"{output}" is an input, and Poise never changes those. Choose another output.')


def save(path: Path, armature: bpy.types.Object, *, unit: float | None = None, as_played: bool = False) -> None:
    """Write the whole file or nothing. `as_played` bakes all that the scene plays into one clip, without the others."""
    # Beside the output, so that renaming is atomic and a .blend's relative paths stay right.
    unfinished = path.absolute().with_name(f".poise-{uuid.uuid4().hex}{path.suffix.lower()}")
    with writing(path):
        try:
            export(unfinished, armature, unit, as_played)
            unfinished.replace(path)
        finally:
            unfinished.unlink(missing_ok=True)


def writing(path: Path) -> AbstractContextManager[None]:
    """Turns a failure to write into a refusal that names `path`."""
    return _refusing(f'Cannot write "{path}"', "Check the folder's permissions and free space.")


def _load_glb(path: Path, fps: float | None) -> None:
    """glTF keeps seconds, so the frame rate is the one on whose frames the keys lie."""
    timing.set_fps(FALLBACK_FPS)
    bpy.ops.import_scene.gltf(filepath=str(path), disable_bone_shape=True)
    timing.set_fps(fps or timing.rate_of(timing.key_frames() / FALLBACK_FPS) or FALLBACK_FPS)
    _settle_keys(timing.fps() / FALLBACK_FPS)


def _settle_keys(stretch: float) -> None:
    """Put imported keys on whole frames, and from frame 0 on, since a scene's range cannot be negative."""
    offset = -round(timing.key_frames().min(initial=0) * stretch)
    for action in bpy.data.actions:
        timing.rescale(action, stretch, offset)


def export(path: Path, armature: bpy.types.Object, unit: float | None, as_played: bool) -> None:
    """Write straight to `path`, whose suffix is in lower case."""
    if is_blend(path):
        bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)
        return
    if bpy.context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    match path.suffix:
        case ".fbx":
            bpy.ops.export_scene.fbx(
                filepath=str(path),
                add_leaf_bones=False,
                bake_anim_use_nla_strips=False,
                bake_anim_use_all_actions=not as_played and _has_other_actions(),
                bake_anim_simplify_factor=0.0,
                path_mode="COPY",
                embed_textures=True,
            )
        case ".glb":
            one_clip = {"export_animation_mode": "SCENE", "export_anim_scene_split_object": False} if as_played else {}
            bpy.ops.export_scene.gltf(filepath=str(path), export_format="GLB", **one_clip)
        case ".bvh":
            bvh.save(path, armature, unit)


def _has_other_actions() -> bool:
    """Whether the file holds clips that are not playing. Exporting only the scene would lose them."""
    users = (*bpy.data.objects, *bpy.data.shape_keys)
    return bool(set(bpy.data.actions) - {user.animation_data.action for user in users if user.animation_data})


@contextmanager
def _refusing(failure: str, way_out: str) -> Iterator[None]:
    """Blender's operators raise RuntimeError, with a traceback whose last line holds the cause."""
    try:
        yield
    except OSError as error:
        raise PoiseError(f"{failure}: {error.strerror}. {way_out}") from error
    except RuntimeError as error:
        lines = [line for line in str(error).splitlines() if line.strip() and not line.startswith("Location:")]
        raise PoiseError(f"{failure}: {lines[-1].removeprefix('Error: ').rstrip('.')}. {way_out}") from error

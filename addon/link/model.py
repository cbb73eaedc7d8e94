"""A character at rest, as Blender's own exporters write it. Clips are added to it, so an edit needs no new one."""

import hashlib
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from io import StringIO
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.errors import PoiseError
from ...model_server.link.clip import Clip
from ...model_server.link.engines import Preset
from ..scene.stage import Stage
from . import double
from .scratch import inside, scratch
from .skins import Skin

# Unreal makes a bone of an armature object with any other name.
ARMATURE_NAME = "Armature"
EXPORTERS = {"glb": ("gltf", "glTF 2.0 format"), "fbx": ("fbx", "FBX format")}


@dataclass(frozen=True, eq=False)
class Model:
    data: bytes
    meshes: list[str]  # its names for the skins; their own were taken while it was made
    renamed: dict[str, str]  # from its names to the right ones
    digest: bytes


def model_of(
    armature: Any, skins: Sequence[Skin], clip: Clip, base: Array, preset: Preset, known: Model | None
) -> Model:
    """`clip` and `base` are in the file's axes and units. The `known` model is returned if it still holds."""
    bones, size = armature.data.bones, float(np.cbrt(np.linalg.det(base)))
    deforming = {name for name in clip.names if name in bones and bones[name].use_deform}
    about = preset.format, preset.is_y_up, preset.units, clip.names, clip.parents, clip.fps, sorted(deforming)
    parts = repr(about).encode(), clip.rest.tobytes(), base.tobytes(), *(skin.digest() for skin in skins)
    digest = hashlib.blake2b(b"".join(parts)).digest()
    if known and known.digest == digest:
        return known
    with scratch() as stage, tempfile.TemporaryDirectory() as folder:
        stage.scene.collection.objects.unlink(stage.stand_in)
        rig = double.add_armature(stage, "Poise double", clip, {bone.name: bone.length * size for bone in bones})
        meshes = [
            double.add_mesh(stage, f"Poise double {number}", skin, rig, base, deforming)
            for number, skin in enumerate(skins)
        ]
        path = Path(folder, f"model.{preset.format}")
        with _exporting(armature, preset):
            (_write_glb if preset.format == "glb" else _write_fbx)(path, stage, preset)
        names = [ARMATURE_NAME, *(skin.thing.name for skin in skins)]
        pairs = zip([rig, *meshes], names, strict=True)
        renamed = {block.name: name for thing, name in pairs for block in (thing, thing.data)}
        return Model(path.read_bytes(), [mesh.name for mesh in meshes], renamed, digest)


def _write_glb(path: Path, stage: Stage, _preset: Preset) -> None:
    """Given another scene, this exporter would switch the window to it. So it gets a collection that is in none."""
    stage.made.append(collection := bpy.data.collections.new(stage.scene.name))
    for thing in stage.scene.objects:
        collection.objects.link(thing)
    with bpy.context.temp_override(active_object=None):
        bpy.ops.export_scene.gltf(
            filepath=str(path),
            export_format="GLB",
            collection=collection.name,
            export_hierarchy_full_collections=True,
            export_current_frame=True,
            export_rest_position_armature=True,
            export_animations=False,
            export_yup=False,
            export_influence_nb=8,
        )


def _write_fbx(path: Path, stage: Stage, preset: Preset) -> None:
    """With two frames of the rest pose, which give every bone and shape key its curves."""
    scene = stage.scene
    scene.frame_start, scene.frame_end, scene.unit_settings.scale_length = 0, 1, 1 / preset.units
    with inside(stage):
        bpy.ops.export_scene.fbx(
            filepath=str(path),
            apply_scale_options="FBX_SCALE_ALL",
            use_space_transform=False,
            axis_up="Y" if preset.is_y_up else "Z",
            axis_forward="-Z" if preset.is_y_up else "Y",
            use_mesh_modifiers=False,
            mesh_smooth_type="FACE",
            add_leaf_bones=False,
            bake_anim_use_nla_strips=False,
            bake_anim_use_all_actions=False,
            bake_anim_simplify_factor=0.0,
            path_mode="COPY",
            embed_textures=True,
        )


@contextmanager
def _exporting(armature: Any, preset: Preset) -> Iterator[None]:
    operator, add_on = EXPORTERS[preset.format]
    if operator not in dir(bpy.ops.export_scene):
        raise PoiseError(f'Blender\'s add-on "{add_on}" is switched off. Enable it in the Preferences.')
    try:
        with redirect_stdout(StringIO()):
            yield
    except RuntimeError as error:  # its last line holds the cause
        lines = [line for line in str(error).splitlines() if line.strip() and not line.startswith("Location:")]
        raise PoiseError(
            f'Blender cannot export "{armature.name}": {lines[-1].rstrip(".")}. Try it without meshes.'
        ) from error

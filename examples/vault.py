"""A generated Rigify human runs, vaults a box, rolls and stands, from ten AutoPosed keys.

Run it from Blender's Text Editor in an empty scene, or with `python examples/vault.py shot.blend`.
"""

import os
import sys
from pathlib import Path
from typing import Any

import bpy
from mathutils import Matrix

try:
    import poise
except ImportError:  # installed from the zip
    from bl_ext.user_default import poise  # type: ignore[no-redef]

FPS, LANDING = 24, 58
BOX = (1.3, 0.5, 0.85)  # metres across, along and up
ANKLE, PALM = 0.085, 0.035  # how high these joints are above what they rest on
ON_BOX = (0.03, BOX[2] + PALM)
# Frame -> (distance past the box's middle, height) in metres, of the joints in `SIDEWAYS`.
SIDEWAYS = {"hips": 0.0, "head": 0.0, "foot.L": 0.09, "foot.R": -0.09, "hand.L": 0.27, "hand.R": -0.27}
KEY_POSES = {
    1: ((-7.1, 0.92), (-6.92, 1.51), (-6.86, 0.09), (-7.68, 0.42), (-7.17, 1.05), (-6.7, 1.25)),  # run
    36: ((-1.5, 0.84), (-1.2, 1.38), (-1.22, ANKLE), (-2.05, 0.33), (-1.4, 0.9), (-1.3, 0.9)),  # last step
    44: ((-0.6, 1.3), (0.0, 1.45), (-1.2, 0.82), (-1.25, 0.95), ON_BOX, ON_BOX),  # hands on the box
    48: ((-0.07, 1.47), (0.49, 1.54), (-0.17, 1.07), (-0.17, 1.07), ON_BOX, ON_BOX),  # knees through
    LANDING: ((1.25, 0.86), (1.52, 1.4), (1.5, 0.1), (1.45, 0.1), (1.78, 1.0), (1.78, 1.0)),
    64: ((1.85, 0.68), (2.33, 0.38), (1.53, 0.16), (1.48, 0.16), (2.42, PALM), (2.42, PALM)),  # hands down
    72: ((2.95, 0.44), (2.5, 0.15), (2.72, 0.88), (2.77, 0.85), (2.66, 0.5), (2.66, 0.5)),  # over the shoulders
    80: ((3.42, 0.2), (3.6, 0.76), (3.8, ANKLE), (3.75, ANKLE), (4.02, 0.6), (4.02, 0.6)),  # feet down
    87: ((3.65, 0.52), (3.98, 1.02), (3.8, ANKLE), (3.75, ANKLE), (4.2, 0.65), (4.2, 0.65)),  # squat
    106: ((3.77, 0.955), (3.79, 1.57), (3.8, ANKLE), (3.75, ANKLE), (3.82, 0.87), (3.82, 0.87)),  # stand
}

# Bones of the mannequin that have another name in Rigify's metarig.
SPINE = {"hips": "spine", "spine": "spine.001", "spine.1": "spine.002", "chest": "spine.003", "head": "spine.006"}
NECK = ("spine.004", "spine.005")
PALMS = ("index", "middle", "ring", "little")
FINGERS = {"thumb": "thumb", "index": "f_index", "middle": "f_middle", "ring": "f_ring", "little": "f_pinky"}
BOX_COLOUR = (0.62, 0.3, 0.1, 1.0)


def make_shot() -> tuple[bpy.types.Object, bpy.types.Object]:
    """The rig, animated, and the box."""
    rig, box = add_rigify_mannequin(), add_box(*BOX)
    block(rig)
    poise.inbetween(rig)
    poise.physics(rig)
    return rig, box


def block(rig: bpy.types.Object, poses: dict[int, Any] = KEY_POSES) -> None:
    scene = bpy.context.scene
    scene.render.fps, scene.frame_start, scene.frame_end = FPS, min(poses), max(poses)
    for frame, places in poses.items():
        scene.frame_set(frame)
        joints = zip(SIDEWAYS.items(), places, strict=True)
        targets = {joint: (x, -forward, height) for (joint, x), (forward, height) in joints}
        poise.auto_pose(rig, targets, key=True, keep_pose=False)


def land_lower(rig: bpy.types.Object, by: float = 0.1) -> None:
    """Change one key of the finished shot, and let the motion around it follow."""
    bpy.context.scene.frame_set(LANDING)
    hips, left, right = (rig.pose.bones[f"DEF-{name}"].head.copy() for name in ("spine", "foot.L", "foot.R"))
    hips.z -= by
    poise.auto_pose(rig, {"hips": hips, "foot.L": left, "foot.R": right}, key=True)
    poise.update(rig)


def add_rigify_mannequin(*, full: bool = False) -> bpy.types.Object:
    """Rigify's basic human, or its `full` one with fingers and a face, fitted to the mannequin and skinned."""
    mannequin = poise.add_character()
    body = mannequin.children[0]
    bpy.ops.preferences.addon_enable(module="rigify")
    (bpy.ops.object.armature_human_metarig_add if full else bpy.ops.object.armature_basic_human_metarig_add)()
    metarig = bpy.context.object
    metarig.location = mannequin.location
    _fit(metarig, mannequin.data.bones)
    bpy.ops.pose.rigify_generate()
    rig = bpy.context.object
    body.parent = body.modifiers["Armature"].object = rig
    _bind(body, rig)
    bpy.data.batch_remove([mannequin.data, metarig.data])
    return rig


def add_box(width: float, depth: float, height: float) -> bpy.types.Object:
    """Standing on the floor at the origin."""
    active = bpy.context.object
    bpy.ops.mesh.primitive_cube_add(size=1)
    box = bpy.context.object
    box.name = "Box"
    box.data.transform(Matrix.Diagonal((width, depth, height, 1)) @ Matrix.Translation((0, 0, 0.5)))
    box.modifiers.new("Bevel", "BEVEL").width = 0.015
    box.data.materials.append(material := bpy.data.materials.new("Box"))
    material.diffuse_color, material.roughness = BOX_COLOUR, 0.8
    if active:
        box.select_set(False)
        active.select_set(True)
        bpy.context.view_layer.objects.active = active
    return box


def _rigify_name(name: str) -> str:
    part, *place = name.split(".")
    if part in FINGERS:
        return f"{FINGERS[part]}.0{place[0]}.{place[1]}"
    return NECK[0] if name == "neck" else SPINE.get(name, name)


def _fit(metarig: bpy.types.Object, own: Any) -> None:
    """Move the metarig's joints to those of the bones `own`."""
    bpy.ops.object.mode_set(mode="EDIT")
    bones = metarig.data.edit_bones
    drop = own["head"].head_local - bones[SPINE["head"]].head
    for bone, head, tail in [(bone, bone.head + drop, bone.tail + drop) for bone in bones]:
        bone.head, bone.tail = head, tail  # this places the face, the breasts and the pelvis well enough
    for source in own:
        if bone := bones.get(_rigify_name(source.name)):
            bone.head, bone.tail = source.head_local, source.tail_local
            if source.name.split(".")[0] in ("hand", *FINGERS):
                bone.align_roll(source.matrix_local.col[2].xyz)
    neck = own["neck"]
    bones[NECK[0]].tail, bones[NECK[1]].tail = (neck.head_local + neck.tail_local) / 2, neck.tail_local
    for side in "LR":
        heel, ankle = bones[f"heel.02.{side}"], own[f"foot.{side}"].head_local
        across = 0.04 if side == "L" else -0.04
        heel.head, heel.tail = (ankle.x - across, ankle.y + 0.055, 0), (ankle.x + across, ankle.y + 0.055, 0)
        for number, finger in enumerate(PALMS, 1):
            if palm := bones.get(f"palm.0{number}.{side}"):
                palm.tail = own[f"{finger}.1.{side}"].head_local
                palm.head = own[f"hand.{side}"].head_local.lerp(palm.tail, 0.3)
    bpy.ops.object.mode_set(mode="OBJECT")


def _bind(body: bpy.types.Object, rig: bpy.types.Object) -> None:
    """Hand the body's weights to the deforming bones. Without fingers, they go to the hand."""
    for group in body.vertex_groups[:]:
        name = f"DEF-{_rigify_name(group.name)}"
        if name in rig.data.bones:
            group.name = name
            continue
        own = [point.index for point in body.data.vertices if any(one.group == group.index for one in point.groups)]
        body.vertex_groups[f"DEF-hand.{group.name[-1]}"].add(own, 1, "REPLACE")
        body.vertex_groups.remove(group)


if __name__ == "__main__":
    is_headless = not bpy.app.binary_path
    if is_headless:
        bpy.ops.wm.read_homefile(use_empty=True)
    character, _ = make_shot()
    land_lower(character)
    if is_headless and sys.argv[1:]:
        bpy.ops.wm.save_as_mainfile(filepath=str(Path(sys.argv[1]).resolve()))
    if is_headless:
        os._exit(0)  # bpy 4.5 hangs at exit while Rigify is registered

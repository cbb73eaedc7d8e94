"""Creatures for tests and benchmarks: our own, Rigify's, and those in ../shared."""

import bpy
import numpy as np

OTHERS = {
    "mesh2motion": ["*-animations.glb", "fox-*.glb", "rig-fox.blend"],
    "quaternius": ["Cat.blend", "Eagle.blend", "Spider.glb", "Trex.glb", "Wasp.glb"],
}


def shared_creatures(shared):
    """Name -> path, with names such as "quaternius/Wolf"."""
    paths = sorted(path for path in (shared / "animals").glob("*/*") if path.suffix in (".glb", ".fbx"))
    for folder, patterns in OTHERS.items():
        paths += sorted(path for pattern in patterns for path in (shared / "rigs" / folder).glob(pattern))
    return {f"{path.parent.name}/{path.stem}": path for path in paths}


def load(path):
    """Its largest armature, in a file that holds nothing else."""
    if path.suffix == ".blend":
        bpy.ops.wm.open_mainfile(filepath=str(path))
    else:
        bpy.ops.wm.read_homefile(use_empty=True)
        if path.suffix == ".fbx":
            bpy.ops.import_scene.fbx(filepath=str(path))
        else:
            bpy.ops.import_scene.gltf(filepath=str(path), loglevel=40)
    armature = max((one for one in bpy.data.objects if one.type == "ARMATURE"), key=lambda one: len(one.data.bones))
    armature.data.pose_position = "POSE"
    if armature.data.is_editmode:
        bpy.ops.object.mode_set(mode="OBJECT")
    for track in armature.animation_data.nla_tracks if armature.animation_data else ():
        track.mute = True
    return armature


def clips(armature):
    """The file's actions by their own names, without what importers put in front."""
    return {action.name.rpartition("|")[2]: action for action in bpy.data.actions if action.slots}


def play(armature, action):
    """Make it the active action, from the rest pose, and give its frames. None leaves the rig at rest."""
    data = armature.animation_data_create()
    data.action = action
    for bone in armature.pose.bones:
        if bone.name != "root" or "rig_id" in armature.data or _is_ever_keyed(bone):
            bone.matrix_basis.identity()
    if action is None:
        bpy.context.view_layer.update()
        return np.zeros(0)
    data.action_slot = data.action_slot or action.slots[0]
    first, last = (round(frame) for frame in action.frame_range)
    scene = bpy.context.scene
    scene.frame_start, scene.frame_end = max(first, 0), last
    scene.frame_set(first)
    return np.arange(first, last + 1.0)


def _is_ever_keyed(bone):
    """Some glTF files stand upright only by a pose of their root, which no action holds."""
    strips = (strip for action in bpy.data.actions for layer in action.layers for strip in layer.strips)
    return any(bag.fcurves.find(bone.path_from_id("location")) for strip in strips for bag in strip.channelbags)


def rigify(kind, generate=True):
    """One of "wolf", "horse", "cat", "basic_quadruped", "bird" and "shark"."""
    bpy.ops.preferences.addon_enable(module="rigify")
    getattr(bpy.ops.object, f"armature_{kind}_metarig_add")()
    if generate:
        bpy.ops.pose.rigify_generate()
    return bpy.context.object


def chain(stem, parent, points, side=""):
    """Bones (name, parent, head, tail) through the points. A side of "R" mirrors them."""
    points = np.array(points, dtype=float) * (-1 if side == "R" else 1, 1, 1)
    names = [f"{stem}{at}{'.' * bool(side)}{side}" for at in range(1, len(points))]
    return list(zip(names, [parent, *names], points, points[1:], strict=False))


def pair(stem, parent, points):
    return chain(stem, parent, points, "L") + chain(stem, parent, points, "R")


def dog_bones(paws=True):
    """Without `paws`, each leg is two bones that end on the floor."""
    fore = [(0.09, -0.3, 0.52), (0.09, -0.22, 0.3), (0.09, -0.28, 0.05), (0.09, -0.36, 0)]
    hind = [(0.09, 0.3, 0.55), (0.09, 0.2, 0.35), (0.09, 0.37, 0.19), (0.09, 0.33, 0.04), (0.09, 0.25, 0)]
    if not paws:
        fore, hind = [*fore[:2], (0.09, -0.28, 0)], [hind[0], (0.09, 0.38, 0.28), (0.09, 0.3, 0)]
    return [
        *chain("spine", None, [(0, 0.3, 0.6), (0, 0.1, 0.6), (0, -0.1, 0.59), (0, -0.33, 0.61)]),
        *chain("neck", "spine3", [(0, -0.33, 0.61), (0, -0.41, 0.68), (0, -0.48, 0.75)]),
        ("head", "neck2", (0, -0.48, 0.75), (0, -0.68, 0.72)),
        *pair("ear", "head", [(0.04, -0.5, 0.8), (0.05, -0.5, 0.85), (0.06, -0.5, 0.9)]),
        *chain("tail", "spine1", [(0, 0.36 + 0.1 * at, 0.6 - 0.03 * at) for at in range(6)]),
        *pair("foreleg", "spine3", fore),
        *pair("hindleg", "spine1", hind),
    ]


def spider_bones():
    bones = chain("body", None, [(0, 0.1, 0.15), (0, -0.1, 0.15), (0, -0.25, 0.15)])
    bones += chain("rear", "body1", [(0, 0.15, 0.16), (0, 0.3, 0.2), (0, 0.45, 0.18)])
    for place, angle in enumerate(np.radians([-55, -18, 18, 55])):
        out, top = np.array([np.cos(angle), np.sin(angle), 0]), np.array([0.06, -0.09 + 0.06 * place, 0])
        steps = ((0, 0.15), (0.22, 0.32), (0.45, 0.22), (0.58, 0))
        bones += pair("abcd"[place], "body1", [top + out * far + (0, 0, high) for far, high in steps])
    return bones


def bird_bones():
    return [
        *chain("b", None, [(0, 0.08, 0.3), (0, -0.03, 0.32), (0, -0.12, 0.36), (0, -0.16, 0.46), (0, -0.27, 0.45)]),
        *chain("c", "b1", [(0, 0.1, 0.3), (0, 0.2, 0.3), (0, 0.3, 0.3), (0, 0.4, 0.3)]),
        *pair("d", "b2", [(0.04, -0.08, 0.36), (0.22, -0.04, 0.38), (0.42, -0.09, 0.38), (0.66, -0.02, 0.37)]),
        *pair("e", "b1", [(0.05, 0.03, 0.26), (0.05, 0.09, 0.14), (0.05, 0.03, 0.02), (0.05, -0.04, 0)]),
    ]


def snake_bones():
    body = chain("body", "head", [(0, 0.12 * at, 0.03) for at in range(13)])
    return [("head", None, (0, -0.02, 0.03), (0, -0.14, 0.03)), *body]


def fish_bones():
    return [
        *chain("spine", None, [(0, 0.1, 0.5), (0, -0.1, 0.5), (0, -0.3, 0.5)]),
        ("head", "spine2", (0, -0.3, 0.5), (0, -0.5, 0.5)),
        *chain("tail", "spine1", [(0, 0.15 + 0.12 * at, 0.5) for at in range(7)]),
        *pair("fin", "spine2", [(0.08, -0.2, 0.48), (0.2, -0.15, 0.46), (0.3, -0.08, 0.45)]),
    ]


def built(name, bones):
    armature = bpy.data.objects.new(name, bpy.data.armatures.new(name))
    bpy.context.scene.collection.objects.link(armature)
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    for own, parent, head, tail in bones:
        bone = armature.data.edit_bones.new(own)
        bone.head, bone.tail, bone.parent = head, tail, armature.data.edit_bones.get(parent or "")
    bpy.ops.object.mode_set(mode="OBJECT")
    return armature


def dog(paws=True):
    return built("Dog", dog_bones(paws))


def spider():
    return built("Spider", spider_bones())


def bird():
    return built("Bird", bird_bones())


def snake():
    return built("Snake", snake_bones())


def fish():
    return built("Fish", fish_bones())

"""Plays a .glb as the glTF specification says, and reads any engine file back with Blender's importers."""

import bpy
import numpy as np
from poise.model_server.link import glb
from scipy.spatial.transform import Rotation

FROM_Y_UP = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])
WIDTHS = {"SCALAR": 1, "VEC3": 3, "VEC4": 4, "MAT4": 16}
TYPES = {5121: "u1", 5123: "<u2", 5125: "<u4", 5126: "<f4"}


class Played:
    """Results are in Blender's axes, for each frame."""

    def __init__(self, path):
        self.document, self.buffer = glb.read(path.read_bytes())
        self.nodes, (animation,) = self.document["nodes"], self.document["animations"]
        self.times = max((self.read(one["input"])[:, 0] for one in animation["samplers"]), key=len)
        self.tracks = {}
        for channel in animation["channels"]:
            sampler = animation["samplers"][channel["sampler"]]
            values = self.read(sampler["output"]).reshape(len(self.read(sampler["input"])), -1)
            whole = values if len(values) == len(self.times) else values[:1].repeat(len(self.times), 0)
            self.tracks[channel["target"]["node"], channel["target"]["path"]] = whole
        self.index = {node["name"]: index for index, node in enumerate(self.nodes)}
        self.parents = {child: index for index, node in enumerate(self.nodes) for child in node.get("children", ())}
        self.bones = [node["name"] for index, node in enumerate(self.nodes) if (index, "rotation") in self.tracks]

    def read(self, index):
        accessor = self.document["accessors"][index]
        view, width = self.document["bufferViews"][accessor["bufferView"]], WIDTHS[accessor["type"]]
        kind = TYPES[accessor["componentType"]]
        return np.frombuffer(self.buffer, kind, accessor["count"] * width, view["byteOffset"]).reshape(-1, width)

    def parent(self, name):
        return self.nodes[self.parents[self.index[name]]]["name"]

    def world(self, node):
        def part(path, default):
            return self.tracks.get((node, path), np.tile(self.nodes[node].get(path, default), (len(self.times), 1)))

        local = np.tile(np.eye(4), (len(self.times), 1, 1))
        turn = Rotation.from_quat(part("rotation", [0, 0, 0, 1]).astype(float)).as_matrix()
        local[:, :3, :3], local[:, :3, 3] = turn * part("scale", [1, 1, 1])[:, None], part("translation", [0, 0, 0])
        return self.world(self.parents[node]) @ local if node in self.parents else local

    def heads(self, names):
        return np.stack([self.world(self.index[name])[:, :3, 3] for name in names], axis=1) @ FROM_Y_UP.T

    def shapes(self, mesh):
        names = self.document["meshes"][self.nodes[self.index[mesh]]["mesh"]]["extras"]["targetNames"]
        return dict(zip(names, self.tracks[self.index[mesh], "weights"].T, strict=True))


def shown(read):
    """What Blender shows on each frame of the scene's range."""
    scene, found = bpy.context.scene, []
    for frame in range(scene.frame_start, scene.frame_end + 1):
        scene.frame_set(frame)
        found.append(read())
    return np.array(found)


def heads(rig, names):
    return shown(lambda: [rig.matrix_world @ rig.pose.bones[name].head for name in names])


def points(mesh):
    evaluated = mesh.evaluated_get(bpy.context.evaluated_depsgraph_get())
    found = np.empty(len(evaluated.data.vertices) * 3, np.float32)
    evaluated.data.vertices.foreach_get("co", found)
    matrix = np.array(evaluated.matrix_world)
    return found.reshape(-1, 3) @ matrix[:3, :3].T + matrix[:3, 3]


def import_again(path):
    """Into an empty scene with the same frame rate and length, from frame 0."""
    old = bpy.context.scene
    fps, last = old.render.fps, old.frame_end - old.frame_start
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.render.fps, scene.frame_start, scene.frame_end = fps, 0, last
    if path.suffix == ".glb":
        bpy.ops.import_scene.gltf(filepath=str(path), disable_bone_shape=True)
    else:
        bpy.ops.import_scene.fbx(filepath=str(path), anim_offset=0)
    (rig,) = (one for one in scene.objects if one.type == "ARMATURE")
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    for bone in rig.data.edit_bones:  # the importers connect bones, which stops them from sliding
        bone.use_connect = False
    bpy.ops.object.mode_set(mode="OBJECT")
    return rig


def farthest(first, second):
    return np.linalg.norm(first - second, axis=-1).max()

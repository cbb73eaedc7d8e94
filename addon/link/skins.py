"""The meshes that go with a character, and what tells when they have changed."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ..scene.reader import column

PLAIN_TYPES = ("BOOLEAN", "INT", "FLOAT", "ENUM", "STRING")
ONLY_INTERFACE = ("is_active", "show_expanded", "execution_time", "open_")
# For each type of attribute: its field, how many numbers that holds, and their type.
FIELDS: dict[str, tuple[str, int, type]] = {
    "FLOAT": ("value", 1, np.float32),
    "INT": ("value", 1, np.int32),
    "BOOLEAN": ("value", 1, bool),
    "INT16_2D": ("value", 2, np.int32),
    "FLOAT2": ("vector", 2, np.float32),
    "FLOAT_VECTOR": ("vector", 3, np.float32),
    "FLOAT_COLOR": ("color", 4, np.float32),
    "BYTE_COLOR": ("color", 4, np.float32),
}


@dataclass(frozen=True, eq=False)
class Skin:
    thing: Any
    is_skinned: bool
    carrier: str  # the bone that it is parented to, if it is not skinned
    place: Matrix  # in the armature's space, at rest

    @property
    def keys(self) -> Any:
        keys = self.thing.data.shape_keys
        return keys if keys and keys.use_relative and len(keys.key_blocks) > 1 else None

    @property
    def outline(self) -> object:
        """What can change without an update of the blocks in `sources`."""
        return self._settings, [block.session_uid for block in self.sources]

    @property
    def sources(self) -> list[Any]:
        """The data-blocks that it is made of, and those that animate its shape keys."""
        found = [self.thing.data, self.keys, *self._materials]
        for tree in self._trees:
            found += [tree, *(getattr(node, "image", None) for node in tree.nodes)]
        if data := self.keys and self.keys.animation_data:
            found += [data.action, *(strip.action for track in data.nla_tracks for strip in track.strips)]
        return [block for block in found if block]

    def digest(self) -> bytes:
        """Of all that the mesh at rest depends on."""
        digest = hashlib.blake2b()
        for part in self._parts():
            digest.update(part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode())
        return digest.digest()

    @property
    def _settings(self) -> object:
        thing, place = self.thing, (np.round(self.place, 5) + 0).tolist()
        modifiers = [_values(one) for one in thing.modifiers]
        return thing.name, self.is_skinned, self.carrier, place, modifiers, thing.vertex_groups.keys()

    @property
    def _materials(self) -> list[Any]:
        return [slot.material for slot in self.thing.material_slots if slot.material]

    @property
    def _trees(self) -> list[Any]:
        trees = [material.node_tree for material in self._materials if material.node_tree]
        for tree in trees:
            inner = dict.fromkeys(getattr(node, "node_tree", None) for node in tree.nodes)
            trees += [one for one in inner if one and one not in trees]
        return trees

    def _parts(self) -> Iterator[object]:
        mesh = self.thing.data
        yield self._settings
        for attribute in mesh.attributes:
            is_selection = attribute.name.startswith(".") and attribute.name != ".corner_vert"
            if attribute.data_type in FIELDS and not is_selection:
                field, width, kind = FIELDS[attribute.data_type]
                values: Any = np.empty(len(attribute.data) * width, kind)
                attribute.data.foreach_get(field, values)
                yield from (attribute.name, values)
        yield np.array([(one.group, one.weight) for vertex in mesh.vertices for one in vertex.groups])
        for shape in self.keys.key_blocks if self.keys else ():
            yield from ((shape.name, shape.vertex_group, shape.relative_key.name), column(shape.points, "co", 3))
        yield [(one.name, one.diffuse_color[:], one.use_backface_culling) for one in self._materials]
        for tree in self._trees:
            yield [(link.from_socket.path_from_id(), link.to_socket.path_from_id()) for link in tree.links]
            for node in tree.nodes:
                yield [_plain(getattr(socket, "default_value", None)) for socket in (*node.inputs, *node.outputs)]
                if image := getattr(node, "image", None):
                    yield image.session_uid, image.filepath, image.is_dirty


def skins_of(armature: Any) -> list[Skin]:
    """The meshes that the armature deforms or carries, but for those that do not render, and bone shapes."""
    shapes = {bone.custom_shape for bone in armature.pose.bones}
    meshes = (one for one in bpy.context.scene.objects if one.type == "MESH" and len(one.data.polygons))
    found = (_skin(one, armature) for one in meshes if not one.hide_render and one not in shapes)
    return sorted(filter(None, found), key=lambda skin: skin.thing.name)


def _skin(thing: Any, armature: Any) -> Skin | None:
    deformers = [one.object for one in thing.modifiers if one.type == "ARMATURE" and one.object]
    is_skinned = armature in deformers or (thing.parent_type == "ARMATURE" and thing.parent == armature)
    place, below = Matrix(), thing
    while below.parent and below.type != "ARMATURE":
        place = below.matrix_parent_inverse @ below.matrix_basis @ place
        if below.parent == armature and (is_skinned or not deformers):
            bone = armature.data.bones.get(below.parent_bone) if below.parent_type == "BONE" else None
            if bone and not bone.use_relative_parent:  # a child hangs from the bone's tail
                place = bone.matrix_local @ Matrix.Translation((0, bone.length, 0)) @ place
            return Skin(thing, is_skinned, bone.name if bone and not is_skinned else "", place)
        below = below.parent
    return Skin(thing, True, "", armature.matrix_world.inverted_safe() @ thing.matrix_world) if is_skinned else None


def _values(struct: Any) -> list[object]:
    plain = (one.identifier for one in struct.bl_rna.properties if one.type in PLAIN_TYPES)
    return [_plain(getattr(struct, name)) for name in plain if not name.startswith(ONLY_INTERFACE)]


def _plain(value: Any) -> object:
    if isinstance(value, set):
        return sorted(value)
    return np.array(value).tolist() if hasattr(value, "__len__") else value

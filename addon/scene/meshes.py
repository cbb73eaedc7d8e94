"""Chosen meshes of the scene as triangles in the world, for tools that stand on them or collide with them."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeAlias

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.errors import PoiseError
from .requirements import Missing, why_gone
from .stage import depsgraph_at, own_scene

NAME = ".Poise meshes"
SURFACES = ("MESH", "CURVE", "SURFACE", "FONT", "META")
Chosen: TypeAlias = bpy.types.Object | bpy.types.Collection | Iterable[bpy.types.Object | bpy.types.Collection]
# What a pass remembers: {"objects": names, "collections": names}. A collection is looked into at each replay.
Choice: TypeAlias = dict[str, list[str]]


class Mesh(NamedTuple):
    name: str  # of the object, or of the one that instances it
    vertices: Array  # (vertices, 3) in the world
    triangles: Array  # (triangles, 3) counter-clockwise from outside, also under a mirroring transform


def choose_meshes(chosen: Any, noun: str = "ground") -> Choice:
    """Check an object, a collection or several of either, and name them. `noun` is what refusals call them."""
    is_many = isinstance(chosen, Iterable) and not isinstance(chosen, str | bpy.types.ID)
    names: dict[str, set[str]] = {"objects": set(), "collections": set()}
    for item in chosen if is_many else [chosen]:
        if reason := why_gone(item, noun):
            raise PoiseError(reason)
        if isinstance(item, bpy.types.Collection):
            if item.is_embedded_data:
                raise PoiseError(f"The whole scene cannot be the {noun}. Put its meshes in a collection of their own.")
            names["collections"].add(item.name)
        elif not isinstance(item, bpy.types.Object):
            raise PoiseError(f"The {noun} is {item!r}. Give a mesh object, a collection, or a list of them.")
        elif not has_surface(item):
            raise PoiseError(f'"{item.name}" has no surface, so it cannot be the {noun}. Choose a mesh.')
        else:
            names["objects"].add(item.name)
    if not any(names.values()):
        raise PoiseError(f"Nothing was chosen as the {noun}. Give a mesh object, a collection, or a list of them.")
    return {kind: sorted(found) for kind, found in names.items()}


def chosen_objects(choice: Choice, armature: bpy.types.Object | None = None, noun: str = "ground") -> list[Any]:
    """The objects that a choice names now, without those that `armature` deforms or carries."""
    found: list[Any] = []
    for kind in ("objects", "collections"):
        for name in choice.get(kind, ()):
            item = getattr(bpy.data, kind).get(name)
            if item is None or (kind == "objects" and not item.users_collection):
                raise Missing(
                    f'The {noun} "{name}" was renamed or deleted. Choose it anew and run the tool again, or Revert.'
                )
            found += [item] if kind == "objects" else item.all_objects
    objects = [item for item in dict.fromkeys(found) if has_surface(item) and not belongs_to(item, armature)]
    if not objects:
        raise PoiseError(f"The {noun} holds no mesh but the character's own. Choose meshes of the set.")
    return objects


def read_meshes(objects: Sequence[bpy.types.Object], frame: float | None = None) -> list[Mesh]:
    """The objects at a scene frame, or at the current one, with their modifiers and instances. Hidden ones count."""
    with playing(objects) as player:
        return player.meshes(bpy.context.scene.frame_current_final if frame is None else frame)


def shown_mesh(item: Any) -> Mesh | None:
    """A visible mesh object as the viewport has it now. Unlike `read_meshes`, this adds nothing to the file."""
    evaluated = item.evaluated_get(bpy.context.evaluated_depsgraph_get())
    if item.type != "MESH" or not (evaluated.is_evaluated and item.visible_get()):
        return None
    return _triangulated(item.name, evaluated.data, np.array(evaluated.matrix_world, dtype=float))


def joined(meshes: Sequence[Mesh]) -> Array:
    """(triangles, 3 corners, 3) of all the meshes."""
    return np.concatenate([np.zeros((0, 3, 3)), *(mesh.vertices[mesh.triangles] for mesh in meshes)])


def has_surface(item: Any) -> bool:
    return item.type in SURFACES or (item.instance_type == "COLLECTION" and item.instance_collection is not None)


def is_skinned_to(item: Any, armature: bpy.types.Object) -> bool:
    return any(modifier.type == "ARMATURE" and modifier.object == armature for modifier in item.modifiers)


def belongs_to(item: Any, armature: bpy.types.Object | None) -> bool:
    """Whether the armature deforms an object, or carries it."""
    if item is None or armature is None:
        return False
    return is_skinned_to(item, armature) or item.parent == armature or belongs_to(item.parent, armature)


class Player:
    """Evaluates some objects in a scene of their own, which leaves the user's frame alone."""

    def __init__(self, scene: Any, shown: dict[Any, str]) -> None:
        self._scene, self._shown = scene, shown

    def matrices(self, frame: float) -> Array:
        """(objects, 4, 4) in the world."""
        depsgraph = depsgraph_at(self._scene, frame)
        return np.array([item.evaluated_get(depsgraph).matrix_world for item in self._shown], dtype=float)

    def meshes(self, frame: float) -> list[Mesh]:
        """One for each object or instance that has faces."""
        found = []
        for instance in depsgraph_at(self._scene, frame).object_instances:
            name = self._shown.get((instance.parent if instance.is_instance else instance.object).original)
            # Curves and text come again as mesh instances of themselves.
            if name is not None and instance.object.type == "MESH" and len(instance.object.data.polygons):
                found.append(_triangulated(name, instance.object.data, np.array(instance.matrix_world, dtype=float)))
        return found


@contextmanager
def playing(objects: Sequence[bpy.types.Object]) -> Iterator[Player]:
    with own_scene(NAME) as (scene, made):
        shown = {}
        for item in dict.fromkeys(objects):
            stand_in = item
            if item.hide_viewport:  # Blender would not evaluate it
                made.append(stand_in := item.copy())
                stand_in.hide_viewport = False
            scene.collection.objects.link(stand_in)
            shown[stand_in] = item.name
        yield Player(scene, shown)


def _triangulated(name: str, mesh: Any, matrix: Array) -> Mesh:
    points = np.empty(3 * len(mesh.vertices), dtype=np.float32)
    mesh.vertices.foreach_get("co", points)
    corners = np.empty(3 * len(mesh.loop_triangles), dtype=np.int32)
    mesh.loop_triangles.foreach_get("vertices", corners)
    vertices = points.reshape(-1, 3) @ matrix[:3, :3].T + matrix[:3, 3]
    if not np.isfinite(vertices).all():
        raise PoiseError(f'"{name}" has a vertex or a transform that is not a finite number. Correct it.')
    return Mesh(name, vertices, corners.reshape(-1, 3)[:, :: -1 if np.linalg.det(matrix) < 0 else 1])

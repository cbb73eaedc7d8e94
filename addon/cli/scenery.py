"""The meshes that a command names, in its input or in a file of their own."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy

from ...model_server.errors import PoiseError
from ..scene.meshes import has_surface
from . import files
from .shot import listed


def named(name: str) -> Any:
    """An object of the scene, or else a collection."""
    objects = bpy.context.scene.objects
    if found := objects.get(name) or bpy.data.collections.get(name):
        return found
    raise PoiseError(f'The input has no object or collection "{name}". It has {listed(one.name for one in objects)}.')


@contextmanager
def meshes_of(path: Path | None) -> Iterator[Callable[[], list[bpy.types.Object]]]:
    """Read a file's visible meshes, as they stand. The function adds them to whichever scene is open by then."""
    if path is None:
        yield list
        return
    files.load(path)
    depsgraph, still = bpy.context.evaluated_depsgraph_get(), set()
    for found in [one for one in bpy.context.scene.objects if has_surface(one) and one.visible_get()]:
        shown = found.evaluated_get(depsgraph)
        still.add(copy := bpy.data.objects.new(found.name, bpy.data.meshes.new_from_object(shown)))
        copy.data.transform(shown.matrix_world)
    if not still:
        raise PoiseError(f'"{path}" has no visible mesh. Give --set a file that holds the scenery.')
    names = sorted(one.name for one in still)
    with tempfile.TemporaryDirectory() as folder:
        library = str(Path(folder, "set.blend"))
        bpy.data.libraries.write(library, still)

        def bring() -> list[bpy.types.Object]:
            with bpy.data.libraries.load(library) as (_, borrowing):
                borrowing.objects = names
            for one in borrowing.objects:
                bpy.context.scene.collection.objects.link(one)
            return list(borrowing.objects)

        yield bring

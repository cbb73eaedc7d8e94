"""A scene of our own, so that the animator's frame, mode and selection are never touched."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy

from ..scene.stage import NAME, Stage


@contextmanager
def scratch() -> Iterator[Stage]:
    """Its stand-in is an empty. All that is in `made` goes at the end."""
    made: list[bpy.types.ID] = []
    try:
        made.append(scene := bpy.data.scenes.new(NAME))
        made.append(empty := bpy.data.objects.new(NAME, None))
        scene.render.fps, scene.render.fps_base = bpy.context.scene.render.fps, bpy.context.scene.render.fps_base
        scene.collection.objects.link(empty)
        yield Stage(scene, empty, made)
    finally:
        bpy.data.batch_remove(made)


def inside(stage: Stage, active: Any = None) -> Any:
    """The context for operators that are to work on that scene."""
    layer = stage.scene.view_layers[0]
    layer.objects.active = active
    return bpy.context.temp_override(scene=stage.scene, view_layer=layer, active_object=active, object=active)

"""A stand-in for an armature, alone in a scene of its own.

Playing the stand-in evaluates no meshes, and leaves the user's frame, pose and animation alone.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ...model_server.arrays import Array
from .channels import Channels

NAME = ".Poise stand-in"


@dataclass(frozen=True)
class Stage:
    scene: bpy.types.Scene
    stand_in: bpy.types.Object
    made: list[bpy.types.ID]

    def play(self, frames: Array) -> Iterator[bpy.types.Object]:
        """The evaluated stand-in at each frame. It is valid until the next."""
        for frame in frames.tolist():
            yield self.stand_in.evaluated_get(depsgraph_at(self.scene, frame))

    def animate(self, frames: Array, channels: Channels) -> None:
        """Replace all of the stand-in's animation by these values. Drivers stay."""
        action = bpy.data.actions.new(NAME)
        self.made.append(action)
        slot = action.slots.new("OBJECT", NAME)
        curves = action.layers.new(NAME).strips.new(type="KEYFRAME").channelbag(slot, ensure=True).fcurves
        for (path, index), values in channels.items():
            count = len(frames) if np.ptp(values) else 1
            curve = curves.new(path, index=index)
            curve.keyframe_points.add(count)
            curve.keyframe_points.foreach_set("co", np.c_[frames, values][:count].astype(np.float32).ravel())
            curve.update()
        animation = self.stand_in.animation_data_create()
        animation.use_tweak_mode = animation.use_nla = False
        animation.action = action
        animation.action_slot = slot


def depsgraph_at(scene: Any, frame: float) -> Any:
    """For a scene from `own_scene`."""
    whole = math.floor(frame)
    scene.frame_set(whole, subframe=frame - whole)
    return scene.view_layers[0].depsgraph


@contextmanager
def own_scene(name: str) -> Iterator[tuple[Any, list[bpy.types.ID]]]:
    """An empty scene at the user's frame rate, and a list of what is to be removed with it at the end."""
    made: list[bpy.types.ID] = []
    try:
        made.append(scene := bpy.data.scenes.new(name))
        scene.render.fps, scene.render.fps_base = bpy.context.scene.render.fps, bpy.context.scene.render.fps_base
        yield scene, made
    finally:
        bpy.data.batch_remove(made)


@contextmanager
def staged(armature: bpy.types.Object) -> Iterator[Stage]:
    with own_scene(NAME) as (scene, made):
        made.append(stand_in := armature.copy())
        if armature.data.animation_data:
            # The data's drivers point at the original, which would then be evaluated too.
            made.append(data := armature.data.copy())
            data.animation_data_clear()
            stand_in.data = data
        stand_in.hide_viewport = False
        scene.collection.objects.link(stand_in)
        yield Stage(scene, stand_in, made)

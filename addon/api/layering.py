"""Additive layers. Every pass takes `layer=True`, or a name, and an `influence`."""

import bpy

from ...model_server.errors import PoiseError
from ...model_server.steps import Steps
from ..scene import pass_changes, replay
from ..scene.replay import Outcome
from .arguments import require_posable
from .pass_function import stepped


@stepped
def merge_down(armature: bpy.types.Object, layer: str | None = None) -> Steps[Outcome]:
    """Put a layer, and those that it builds on, into the action at their influence. Without a name, all layers.

    Their passes stay in the record, so `update` and `revert` go on working.
    """
    require_posable(armature)
    return replay.revise(armature, lambda work, _rig: pass_changes.merge_down(work, layer))


@stepped
def remove_layer(armature: bpy.types.Object, layer: str) -> Steps[Outcome]:
    """Remove a layer and its passes. The other passes run again without them."""
    require_posable(armature)
    if not isinstance(layer, str):
        raise PoiseError(f"The layer is {layer!r}. Give its name.")
    return replay.revise(armature, lambda work, _rig: pass_changes.remove_layer(work, layer))

"""An action's frames on an armature that does not play it. Neither of them changes."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...model_server.arrays import Array
from ...model_server.rigs import roles
from .channels import SCALE, rest_values
from .layout import Layout
from .reader import Snapshot, from_curves, read_pose, record
from .rig import Rig
from .source_actions import fitting_slot
from .stage import staged
from .table import table_of


def action_curves(action: Any, armature: Any) -> list[Any]:
    """Those of the slot that fits the armature."""
    slot = fitting_slot(action, armature)
    bags = (strip.channelbag(slot) for layer in action.layers for strip in layer.strips if slot)
    return [curve for bag in bags if bag for curve in bag.fcurves]


def poses_of(rig: Rig, action: Any, frames: Array) -> Snapshot:
    """Bones that the action leaves alone are at rest, but the object and the root bone stay as they are."""
    layout = rig.build.layout
    now, root = read_pose(rig.armature, layout), layout.index.get(rig.mapping.rig_map.bones.get(roles.ROOT, ""), -1)
    values = now.values.copy()
    values[0, :-1, : SCALE.start] = rest_values(layout.modes)[:-1, : SCALE.start]  # a bone may size the character
    values[0, layout.lineage(root)] = now.values[0, layout.lineage(root)]
    return played(rig.armature, layout, replace(now, values=values), action, frames)


def played(
    armature: Any, layout: Layout, under: Snapshot, action: Any, frames: Array, *, moves_object: bool = False
) -> Snapshot:
    """An action alone, over a pose of one frame. The object stays where it is, unless the action `moves_object`."""
    if layout.is_plain and not moves_object:
        return from_curves(under, action_curves(action, armature), layout, frames)
    with staged(armature) as stage:
        data = stage.stand_in.animation_data_create()
        data.use_tweak_mode = data.use_nla = False
        data.action, data.action_blend_type, data.action_influence = action, "REPLACE", 1.0
        data.action_slot = fitting_slot(action, armature)
        table_of(layout).show(stage.stand_in, under.values[0])
        snapshot = record(stage.play(frames), layout, frames)
    return snapshot if moves_object else replace(snapshot, world=np.repeat(under.world, len(frames), axis=0))

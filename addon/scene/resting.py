"""An armature's rig as it is without animation or pose."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from ...model_server.errors import PoiseError
from .rig import Rig

REST = {
    "location": (0, 0, 0),
    "rotation_euler": (0, 0, 0),
    "rotation_quaternion": (1, 0, 0, 0),
    "rotation_axis_angle": (0, 0, 1, 0),
}


@contextmanager
def at_rest(armature: Any) -> Iterator[Rig]:
    """The rig of a copy without animation or pose, outside any scene, so that the user's is left alone."""
    copy = armature.copy()
    try:
        copy.hide_viewport = True
        if data := copy.animation_data:
            data.use_tweak_mode = data.use_nla = False
            data.action, data.action_blend_type, data.action_influence = None, "REPLACE", 1.0
        _clear_pose(copy)
        yield Rig.of(copy, fingers=True, read_only=True)
    except PoiseError as refusal:
        raise PoiseError(str(refusal).replace(f'"{copy.name}"', f'"{armature.name}"')) from None
    finally:
        bpy.data.objects.remove(copy)


def _clear_pose(armature: Any) -> None:
    bones = armature.pose.bones
    for name, values in REST.items():
        bones.foreach_set(name, np.tile(np.array(values, dtype=np.float32), len(bones)))

"""Edits that are not keyed yet. Evaluating changed curves wipes them, so they are noted and put back."""

from contextlib import suppress
from typing import Any

import bpy
import numpy as np

from ...model_server.arrays import Array
from .channels import TRANSFORMS, Channel
from .reader import column, curves_of, value_of
from .requirements import why_not_posable

_SIZES = dict(zip(TRANSFORMS, (3, 4, 3, 4, 3), strict=True))


class Pose:
    """An armature's values as they stand; with `only_unkeyed`, just those that its animation does not give."""

    def __init__(self, armature: Any, *, only_unkeyed: bool = False) -> None:
        self._armature = armature
        self._bones, self._others = _bones(armature), _others(armature)
        if only_unkeyed:
            _play(armature)
            played, others = _bones(armature), _others(armature)
            self._bones = {name: np.where(row == played[name], np.nan, row) for name, row in self._bones.items()}
            self._others = {channel: value for channel, value in self._others.items() if value != others[channel]}

    def restore(self) -> None:
        armature = self._armature
        if why_not_posable(armature) or len(self._bones["scale"]) != 3 * len(armature.pose.bones):
            return
        _play(armature)
        for name, played in _bones(armature).items():
            armature.pose.bones.foreach_set(name, np.where(np.isnan(self._bones[name]), played, self._bones[name]))
        for channel, played_value in _others(armature).items():
            if self._others.get(channel, played_value) != played_value:
                _set(armature, channel, self._others[channel])
        armature.update_tag()


def _play(armature: Any) -> None:
    armature.update_tag(refresh={"TIME"})
    bpy.context.view_layer.update()


def _bones(armature: Any) -> dict[str, Array]:
    return {name: column(armature.pose.bones, name, size).ravel() for name, size in _SIZES.items()}


def _others(armature: Any) -> dict[Channel, float]:
    """The object's transform, and animated numbers such as IK/FK switches."""
    channels = [(name, index) for name, size in _SIZES.items() for index in range(size)]
    curves = curves_of(armature.animation_data)
    channels += [(one.data_path, one.array_index) for one in curves if not one.data_path.endswith(TRANSFORMS)]
    values = {}
    for channel in channels:
        with suppress(ValueError, TypeError, IndexError):  # a stale curve, or a menu
            values[channel] = value_of(armature, channel)
    return values


def _set(armature: Any, channel: Channel, value: float) -> None:
    path, index = channel
    held, found = armature.path_resolve(path), armature.path_resolve(path, False)
    if hasattr(held, "__len__"):
        held[index] = type(held[index])(value)
    elif path.endswith('"]'):
        found.data[bpy.utils.unescape_identifier(path[path.rindex('["') + 2 : -2])] = type(held)(value)
    else:
        setattr(found.data, path.rpartition(".")[2], type(held)(value))

"""The user's gesture actions as changes from their first pose, placed on the stresses of a speech."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...model_server.arrays import Array
from ...model_server.errors import PoiseError
from ...model_server.face.gestures import Gesture, stroke_of
from ...model_server.motion import rotations as rot
from ...model_server.motion.easing import ease
from ...model_server.motion.rotation_modes import CONJUGATE, multiply
from ..scene.channels import Channel, Channels, bone_path, columns_of
from ..scene.layer_values import combined, difference, neutral, with_siblings
from ..scene.source_actions import fitting_slot
from ..scene.world import frame_rate

STROKE_MARKERS = ("beat", "stroke")
LONGEST = 20  # seconds
LET_GO = 0.4  # seconds in which a gesture that ends away from its first pose returns to it
STILL = 1e-4


@dataclass(frozen=True, eq=False)
class GestureClip:
    values: Channels  # a frame apart, and held at the end while it lets go
    influence: Array
    timing: Gesture

    @classmethod
    def of(cls, action: Any, armature: Any) -> "GestureClip":
        slot, (first, last), fps = fitting_slot(action, armature), action.frame_range, frame_rate()
        if last - first > LONGEST * fps:
            raise PoiseError(f'The gesture "{action.name}" lasts over {LONGEST} seconds. Give it a manual frame range.')
        bags = [strip.channelbag(slot) for layer in action.layers for strip in layer.strips] if slot else []
        curves = {(curve.data_path, curve.array_index): curve for bag in bags if bag for curve in bag.fcurves}
        frames = np.arange(first, last + 1).clip(max=last).tolist()
        bones = armature.pose.bones
        usable = (one for bone in bones for one in columns_of(f"{bone_path(bone.name)}.", bone.rotation_mode))
        values = {one: np.array([curves[one].evaluate(at) for at in frames]) for one in usable if one in curves}
        moving = with_siblings(one for one, row in values.items() if np.ptp(row) > STILL)
        if not moving:
            raise PoiseError(f'The gesture "{action.name}" moves no bone of "{armature.name}". Choose another action.')
        values = {one: values.get(one, np.full(len(frames), neutral(one))) for one in moving}
        turning = [row for (path, _), row in values.items() if ".rotation_" in path]
        table = np.transpose(turning or list(values.values()))
        marked = (one.frame for one in action.pose_markers if one.name.lower() in STROKE_MARKERS)
        stroke = min(max(next(marked, first + stroke_of(table)) - first, 0), last - first)
        returns = all(abs(row[-1] - row[0]) <= STILL for row in values.values())
        extra = 0 if returns else max(round(LET_GO * fps), 1)
        influence = np.r_[np.ones(len(frames)), ease(np.linspace(1, 0, extra + 1)[1:])]
        values = {one: np.pad(row, (0, extra), mode="edge") for one, row in values.items()}
        return cls(values, influence, Gesture((len(influence) - 1) / fps, stroke / fps))

    def added(self, rest: Callable[[Channel], float], from_right: set[Channel]) -> Channels:
        """What it adds to a layer that rests at `rest`. The layer multiplies quaternions `from_right` on that side."""
        count = len(self.influence)
        change = difference({one: np.full(count, row[0]) for one, row in self.values.items()}, self.values)
        for path in {path for path, _ in from_right & change.keys() if path.endswith("quaternion")}:
            group = [(path, index) for index in range(4)]
            start = np.tile(rot.unit(np.array([self.values[one][0] for one in group])), (count, 1))
            turn = multiply(multiply(start * CONJUGATE, np.transpose([change[one] for one in group])), start)
            change |= zip(group, turn.T, strict=True)
        shown = combined({one: np.full(count, rest(one)) for one in change}, change, self.influence)
        return {one: row - rest(one) for one, row in shown.items()}


def placed(parts: Sequence[tuple[float, Channels]], frames: Array) -> Channels:
    """The sum of changes that each start on a frame."""
    totals: Channels = {}
    for start, added in parts:
        for channel, row in added.items():
            totals[channel] = totals.get(channel, 0) + np.interp(frames, start + np.arange(len(row)), row, 0, 0)
    return totals

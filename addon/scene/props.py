"""The moving props, and the bones of other characters, that a hand holds from one key pose to the next."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.inbetween.hand_lock import slips
from ...model_server.motion import rotations as rot
from ...model_server.motion.motion import Motion
from ...model_server.rigs.humanoid import Humanoid
from ...model_server.steps import Steps, in_parts
from .layout import orientations
from .reader import column
from .stage import staged

FRAMES_A_STEP = 50
# In leg lengths: from the wrist to a prop's bounding box, and to a bone, which has flesh around it.
ON_PROP, ON_BONE = 0.2, 0.3
PLACED_BY_EYE = 2.5  # how much more a hand may slip on something that moves than on something that stands


@dataclass(frozen=True)
class Prop:
    """An object, or one of its bones."""

    owner: bpy.types.Object
    bone: str = ""

    def box(self) -> Array:
        """(low or high, 3) in its own space."""
        if self.bone:
            return np.array([(0, 0, 0), (0, self.owner.data.bones[self.bone].length, 0)])
        corners = np.array(self.owner.bound_box)
        return np.array([corners.min(axis=0), corners.max(axis=0)])


def moving_props(armature: bpy.types.Object) -> list[Prop]:
    """All that may move in the scene, but for what the armature itself moves."""
    found = []
    for thing in bpy.context.scene.objects:
        is_solid = thing.type in ("EMPTY", "CURVE", "ARMATURE") or (thing.type == "MESH" and not thing.find_armature())
        if is_solid and thing.visible_get():
            movers = _movers(thing)
            if armature not in movers and any(mover.animation_data for mover in movers):
                bones = [bone.name for bone in thing.data.bones if bone.use_deform] if thing.pose else [""]
                found += [Prop(thing, bone) for bone in bones]
    return found


def is_still(thing: bpy.types.Object) -> bool:
    """Whether no keys, drivers or simulation move it."""
    return not any(one.animation_data or (one.rigid_body and one.rigid_body.type == "ACTIVE") for one in _movers(thing))


def played(armature: bpy.types.Object, props: Sequence[Prop], frames: Array) -> Steps[Array]:
    """(frames, props, 4, 4) in the world."""
    parts = yield from in_parts(len(frames), FRAMES_A_STEP, lambda part: _played(armature, props, frames[part]))
    return np.concatenate(parts)


def held_props(
    armature: bpy.types.Object, body: Humanoid, keys: Motion, frames: Array
) -> Steps[dict[tuple[int, int], Prop]]:
    """(gap, hand) -> what that hand touches at the same spot in both keys. `frames` are those of the `keys`."""
    if not (props := moving_props(armature)):
        return {}
    boxes, hands = np.array([prop.box() for prop in props]), [arm.end for arm in body.arms]
    nearness = np.array([ON_BONE if prop.bone else ON_PROP for prop in props]) * body.leg_length

    def search(gaps: slice) -> dict[tuple[int, int], Prop]:
        ends = slice(gaps.start, gaps.stop + 1)
        matrices = _played(armature, props, frames[ends])[:, None]
        into, sizes = rot.inverse(orientations(matrices)), np.linalg.norm(matrices[..., :3, :3], axis=-2)
        points = rot.apply(into, keys[ends].positions[:, hands, None] - matrices[..., :3, 3])
        outside = rot.length(points - np.clip(points, boxes[:, 0] * sizes, boxes[:, 1] * sizes))[..., 0] / nearness
        slip = slips(body, points, into @ keys[ends].rotations[:, hands, None]) / PLACED_BY_EYE
        costs = np.where((slip < 1) & (np.maximum(outside[1:], outside[:-1]) < 1), slip + outside[1:], np.inf)
        found = np.argwhere(np.isfinite(costs.min(axis=2))).tolist()
        return {(gaps.start + gap, hand): props[costs[gap, hand].argmin()] for gap, hand in found}

    parts = yield from in_parts(len(frames) - 1, FRAMES_A_STEP, search)
    return {place: prop for part in parts for place, prop in part.items()}


def _movers(thing: Any) -> set[Any]:
    """The object, and all those whose movement it may follow."""
    found, waiting = set(), [thing]
    while waiting:
        if (thing := waiting.pop()) is not None and thing not in found:
            found.add(thing)
            holders = [thing, *(thing.pose.bones if thing.pose else ())]
            links = [link for holder in holders for link in holder.constraints]
            links += [target for link in links for target in getattr(link, "targets", ())]
            waiting += [thing.parent, *(getattr(link, "target", None) for link in links)]
    return found


def _played(armature: bpy.types.Object, props: Sequence[Prop], frames: Array) -> Array:
    matrices = np.empty((len(frames), len(props), 4, 4))
    owners = {owner: [at for at, prop in enumerate(props) if prop.owner == owner] for owner in {p.owner for p in props}}
    bones = np.array([prop.owner.pose.bones.find(prop.bone) if prop.bone else -1 for prop in props])
    with staged(armature) as stage:
        stage.scene.collection.objects.unlink(stage.stand_in)
        for owner in owners:
            stage.scene.collection.objects.link(owner)
        for row, _ in enumerate(stage.play(frames)):
            for owner, places in owners.items():
                state = owner.evaluated_get(stage.scene.view_layers[0].depsgraph)
                posed = column(state.pose.bones, "matrix", 16) if state.pose else np.zeros((0, 16))
                spaces = np.r_[posed.reshape(-1, 4, 4).swapaxes(1, 2), [np.eye(4)]]  # the last is the object's own
                matrices[row, places] = np.array(state.matrix_world) @ spaces[bones[places]]
    return matrices

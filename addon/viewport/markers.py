"""Where the handles of a pose are in the world, and the state of each."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto

from ...model_server.arrays import Array
from ...model_server.creatures.creature import Body
from ...model_server.motion.motion import Motion
from ...model_server.posing.fingers import fingertips
from ...model_server.rigs.humanoid import FORWARD
from ..scene.handles import AIM, POINT, TIP, TURN, Handle, handles_of
from ..scene.held import Held
from ..scene.stance import Stance

STALK = 0.42  # leg lengths from a joint to its direction handle


class State(Enum):
    PREDICTED = auto()
    HELD = auto()
    PINNED = auto()


@dataclass(frozen=True, eq=False)
class Marker:
    handle: Handle
    state: State
    point: Array
    joint: Array  # for a fingertip, the wrist
    axes: Array  # (3, 3) its joint's
    pin: Array | None = None  # where its pin is


def stalk(body: Body, rotation: Array) -> Array:
    return rotation @ FORWARD * STALK * body.leg_length


def body_markers(stance: Stance, pose: Motion, held: Held, pins: Mapping[Handle, Array]) -> list[Marker]:
    markers = []
    for handle in dict.fromkeys((*handles_of(stance.rig.anatomy), *sorted(held.handles))):
        if stance.has(handle.role):
            joint, axes = stance.place(handle.role, pose)
            point = joint + (handle.kind == AIM) * stalk(stance.rig.anatomy, axes)
            markers.append(Marker(handle, _state(handle, held), point, joint, axes, pins.get(handle)))
    return markers


def tip_markers(stance: Stance, pose: Motion, held: Held) -> list[Marker]:
    """`stance` has fingers."""
    return [
        Marker(Handle(TIP, role), _state(Handle(TIP, role), held), point, *stance.place(f"hand.{role[-1]}", pose))
        for role, point in fingertips(stance.rig.body, pose).items()
    ]


def _state(handle: Handle, held: Held) -> State:
    if handle not in held.handles:
        return State.PREDICTED
    return State.PINNED if (Handle(POINT, handle.role) if handle.kind == TURN else handle) in held.pins else State.HELD

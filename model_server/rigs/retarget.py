"""Motion moved from one humanoid to another."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.contacts import SAME_FLOOR, lowest_points, planted_feet, sole_points
from ..motion.loops import Loop
from ..motion.motion import Motion
from ..motion.toes import toe_bends, toe_joints
from .foot_transfer import plant_feet
from .humanoid import Humanoid
from .pose_transfer import between_pair, transfer_rotations
from .torso_bulk import TorsoBulk, clear_torso

REST_FLOOR_TRUSTED = 0.6  # leg lengths
LOOP_CONTEXT = 2.0  # seconds


@dataclass(frozen=True)
class Stand:
    """Where a character stands at rest. Motion is carried from the source's stand to the target's."""

    origin: Array  # (3,) on the floor
    heading: float = 0.0  # about Z, from facing -Y

    def to_world(self, motion: Motion) -> Motion:
        return _moved(motion, rot.about_z(self.heading), self.origin)

    def from_world(self, motion: Motion) -> Motion:
        turn = rot.about_z(-self.heading)
        return _moved(motion, turn, -turn @ self.origin)


def retarget_motion(
    source: Humanoid, motion: Motion, target: Humanoid, *, keep_feet: bool = True, bulk: TorsoBulk | None = None
) -> Motion:
    """`motion`, at uniform times, on `target`. Both stand on z = 0, and travel scales with leg length.

    `keep_feet` holds planted feet still and on the floor; `bulk` keeps the arms outside the target's torso.
    """
    motion = _moved(motion, rot.IDENTITY, -_floor_walked_on(source, motion) * rot.UP)
    loop = Loop.find(motion, source.leg_length, LOOP_CONTEXT)
    endless, shot = (loop.unrolled(), loop.original) if loop else (motion, slice(None))
    result = _copied(source, endless, target)
    if keep_feet:
        result = _with_toes_above_floor(target, plant_feet(source, endless, target, result))
    if bulk is not None:
        result = clear_torso(target, result, bulk)
    return replace(result[shot], times=motion.times)


def _moved(motion: Motion, turn: Array, shift: Array) -> Motion:
    local = motion.local.copy()
    local[:, 0] = turn @ local[:, 0]
    return replace(motion, root=motion.root @ turn.T + shift, local=local)


def _floor_walked_on(body: Humanoid, motion: Motion) -> float:
    """The level of the standing feet. A rest pose is a poor guide: many have their hips at the origin."""
    lowest = float(lowest_points(body, motion).min())
    heights = sole_points(body, motion)[..., 2].min(axis=2)
    standing = heights[planted_feet(body, motion) & (heights < lowest + SAME_FLOOR * body.leg_length)]
    if len(standing):
        return float(np.median(standing))
    # In a run on the spot or a hover nothing stands.
    return 0.0 if abs(lowest) < REST_FLOOR_TRUSTED * body.leg_length else lowest


def _copied(source: Humanoid, motion: Motion, target: Humanoid) -> Motion:
    """The same rotations, carried by the hip joints: rigs disagree on where the pelvis itself pivots."""
    local = target.skeleton.local_rotations(transfer_rotations(motion, target.skeleton))
    posed = Motion(target.skeleton, motion.times, np.zeros((len(motion), 3)), local)
    over_ankles = between_pair(source.skeleton, motion.positions, "thigh") - source.ankle_height * rot.UP
    hip_joints = over_ankles * target.leg_length / source.leg_length + target.ankle_height * rot.UP
    return replace(posed, root=hip_joints - between_pair(target.skeleton, posed.positions, "thigh"))


def _with_toes_above_floor(target: Humanoid, motion: Motion) -> Motion:
    """Toes that the source does not animate, or bends for another roll of the foot, bend to suit the floor."""
    _, toes = toe_joints(target)
    local = motion.local.copy()
    needed = rot.log(toe_bends(target, motion, 0.0))
    present = rot.log(local[:, toes])
    # Bending up is a negative turn about X. More bend than the floor needs is the actor's.
    present[..., 0] = np.where(needed[..., 0] < 0, np.minimum(present[..., 0], needed[..., 0]), present[..., 0])
    local[:, toes] = rot.exp(present)
    return replace(motion, local=local)

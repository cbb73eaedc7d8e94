"""One step of the body under its limits and contacts.

MuJoCo's pipeline is run stage by stage, to add the scenery's contacts and to say what each constraint wants: close
no more than the gap in this step, and undo an overlap only slowly. So nothing sinks in, and nothing is shot out.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..arrays import Array
from ..creatures.creature import Body, Creature
from ..motion import rotations as rot
from ..motion.motion import Motion
from ..physics.mass import MassModel
from . import engine, states
from .creature_physique import creature_physique
from .model import IMPEDANCE, build_model
from .physique import Physique
from .scenery import Obstacle, Scenery, Touches
from .shapes import Capsules
from .units import Units

# In the simulation's metres, radians and seconds.
LEAST_MARGIN, LEAST_FRICTION = 0.004, 0.01
GIVE = 0.015  # how far flesh presses into flesh
ROUND, ROLLING = 0.17, 0.2  # a thicker part flattens, and resists rolling with this share of its radius
RECOVERY = 0.2  # the share of an overlap that one step undoes
UNSINKING, UNBENDING = 0.3, 0.8  # the fastest that it may


class Doll:
    def __init__(
        self,
        body: Body,
        pose: Motion,
        velocity: Array,
        capsules: Capsules,
        mass: MassModel,
        obstacles: Sequence[Obstacle],
        units: Units,
        friction: float,
    ) -> None:
        self.mujoco, self.body, self.units = engine.load(), body, units
        friction = max(friction, LEAST_FRICTION)
        skeleton, scale = body.skeleton, units.scale
        offsets = skeleton.offsets if pose.offsets is None else pose.offsets[0]
        self.physique = physique = creature_physique(body) if isinstance(body, Creature) else Physique.of(body)
        self.model = model = build_model(skeleton, offsets, capsules, mass, units, friction, physique.overlapping)
        self.data, self.spare = self.mujoco.MjData(model), self.mujoco.MjData(model)
        self.capsules = Capsules(capsules.joints, capsules.ends * scale, capsules.radii * scale, capsules.is_bump)
        self.least, self.most = physique.least, physique.most
        self._rolling = np.r_[0, ROLLING * self.capsules.radii * (self.capsules.radii > ROUND)]
        self.time = 0.0
        # A tendon's last three entries are for the joint that it crosses.
        self._gauges = (model.ten_J_rowadr + model.ten_J_rownnz)[:, None] - (3, 2, 1)
        self._template = self.mujoco.MjContact()
        self._template.dim, self._template.solimp, self._template.solref = 3, IMPEDANCE, model.geom_solref[0]
        self._template.flex = self._template.elem = self._template.vert = (-1, -1)
        self._template.friction = (friction, friction, 0.005, 1e-4, 1e-4)

        relaxed = np.r_[
            model.qpos0[:7], states.quaternions(rot.exp(physique.about_joints(physique.relaxed))[None]).ravel()
        ]
        self._natural = GIVE + np.maximum(self.overlaps(model.qpos0), self.overlaps(relaxed))
        self._natural[0] = self._natural[:, 0] = 0
        self.data.qpos, self.data.qvel = states.places(pose, units)[0], velocity
        # What the first pose does is never held against it, but an overlap that has opened stays open.
        self._inherited = self.overlaps(self.data.qpos)
        self._inherited[0] = self._inherited[:, 0] = 0
        self.look()
        links = np.searchsorted(capsules.joints, [self._carrier(joint) for joint in capsules.joints])
        self.scenery = Scenery(obstacles, units, self.capsules.radii, links, self.ends) if obstacles else None

    def look(self) -> None:
        """Bring what is derived from the state up to date."""
        mujoco, model, data = self.mujoco, self.model, self.data
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        mujoco.mj_comVel(model, data)
        self._own_turns = states.rotation_vectors(data.qpos)
        self.turns = self.physique.about_axes(self._own_turns)
        self.ends = self.capsules.placed(data.xpos[1:], data.xmat[1:].reshape(-1, 3, 3))
        self.speed = float(rot.length(self.velocity_at(self.capsules.joints, self.ends.swapaxes(0, 1))).max())

    def velocity_at(self, joints: Any, points: Array) -> Array:
        spatial = self.data.cvel[1:][joints]
        return spatial[..., 3:] + rot.cross(spatial[..., :3], points - self.data.subtree_com[1])

    def overlaps(self, place: Array) -> Array:
        """(geoms, geoms) how deep each pair is in each other at this place. Geom 0 is the floor."""
        self.spare.qpos = place
        self.mujoco.mj_kinematics(self.model, self.spare)
        self.mujoco.mj_collision(self.model, self.spare)
        return self._depths(self.spare.contact)

    def weigh(self, armature: Array) -> None:
        self.model.dof_armature = armature
        self.mujoco.mj_makeM(self.model, self.data)
        self.mujoco.mj_factorM(self.model, self.data)

    def step(self, least: Array, most: Array, allowed: Array | float) -> None:
        """Advance under the applied forces, within these joint ranges, and with these overlaps allowed."""
        mujoco, model, data, step = self.mujoco, self.model, self.data, self.units.step
        margin = LEAST_MARGIN + 1.5 * step * (self.speed + (self.scenery.speed if self.scenery else 0))
        model.geom_margin[:] = model.body_margin[:] = margin / 2
        mujoco.mj_collision(model, data)
        contact, own = data.contact, data.ncon
        self._inherited = np.minimum(self._inherited, self._depths(contact))
        contact.dist[:] += np.maximum(np.maximum(self._natural, self._inherited), allowed)[*contact.geom.T]
        contact.exclude[:] = contact.dist >= margin
        touches = self.scenery.touches(self.ends, self.time, margin) if self.scenery else None
        if touches and len(touches.gaps):
            self._add(touches, margin)
        if self._rolling.any():
            self._resist_rolling()
        model.tendon_range[:, 0], model.tendon_range[:, 1] = least.ravel(), most.ravel()
        rates, axes = _rates(self._own_turns), self.physique.axes
        data.ten_length[:] = self.turns.ravel()
        data.ten_J[self._gauges] = (rates if axes is None else rot.inverse(axes) @ rates).reshape(-1, 3)
        mujoco.mj_makeConstraint(model, data)
        mujoco.mj_projectConstraint(model, data)
        mujoco.mj_fwdVelocity(model, data)

        gaps, is_limit = data.efc_pos, data.efc_type == int(mujoco.mjtConstraint.mjCNSTR_LIMIT_TENDON)
        fastest = np.where(is_limit, UNBENDING, UNSINKING - 2 * gaps) * self.units.haste
        wanted = np.where(gaps > 0, -gaps / step, np.minimum(-RECOVERY * gaps / step, fastest))
        if touches and len(touches.gaps):
            wanted[data.contact.efc_address[own:, None] + np.arange(3)] += touches.velocities
        data.efc_aref[:] = (wanted - data.efc_vel) / step
        mujoco.mj_step2(model, data)
        self.time += step

    def _add(self, touches: Touches, margin: float) -> None:
        first = self.data.ncon
        for _ in touches.gaps:
            self.mujoco.mj_addContact(self.model, self.data, self._template)
        contact = self.data.contact
        contact.geom[first:, 1] = contact.geom2[first:] = touches.capsules + 1
        contact.dist[first:], contact.pos[first:] = touches.gaps, touches.points
        contact.frame[first:], contact.includemargin[first:] = touches.frames.reshape(-1, 9), margin

    def _resist_rolling(self) -> None:
        contact = self.data.contact
        resistances = self._rolling[contact.geom[:, 1]] * (contact.geom[:, 0] == 0)
        rolls = resistances > 0
        contact.dim[rolls], contact.friction[rolls, 2:] = 6, resistances[rolls, None]

    def _depths(self, contact: Any) -> Array:
        depths = np.zeros((self.model.ngeom, self.model.ngeom))
        np.maximum.at(depths, tuple(contact.geom.T), -contact.dist)
        return np.maximum(depths, depths.T)

    def _carrier(self, joint: int) -> int:
        """The nearest joint above that has capsules."""
        parent = max(self.body.skeleton.parents[joint], 0)
        return parent if parent in self.capsules.joints else self._carrier(parent)


def _rates(turns: Array) -> Array:
    """(joints, 3, 3) how fast each rotation vector changes with the joint's spin."""
    halves, crossed = np.clip(rot.length(turns)[..., None] / 2, 1e-4, 2.5), rot.skew(turns)
    return rot.IDENTITY + crossed / 2 + (1 - halves / np.tan(halves)) / (4 * halves**2) * (crossed @ crossed)

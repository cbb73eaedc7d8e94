"""All that follows from how a rig is built, worked out once and kept until the rig changes."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import bpy
import numpy as np
from mathutils import Matrix

from ...model_server.arrays import Array
from ...model_server.creatures.anatomy import CreatureMap
from ...model_server.creatures.anatomy_roles import EXTRA
from ...model_server.creatures.creature import Creature
from ...model_server.errors import PoiseError
from ...model_server.motion import rotation_modes
from ...model_server.motion import rotations as rot
from ...model_server.rigs import roles
from ...model_server.rigs.mapping_file import StoredMap
from .caches import forget_with_file
from .channels import ROTATION, Channel
from .controls import OBJECT, Control, Controls, Follows, Slides, find_controls
from .controls_rigify import convention_of
from .controls_team import Team
from .creature_joints import carriers, extra_joints, measure_creature
from .joints import Joints
from .layout import Layout
from .mapping import current
from .reader import column, is_live, read_pose

KEPT_BUILDS = 32
# How far the flesh reaches past the last joint, in leg lengths.
BEYOND_JOINTS = 0.2
SAME_SCALE = 1e-3


@dataclass(frozen=True, eq=False)
class Build:
    layout: Layout
    joints: Joints
    controls: Controls
    scale: Array  # (3,) from the rest pose to the world
    mapping: StoredMap | None = None  # that it was built from

    @cached_property
    def row_roles(self) -> dict[int, str]:
        """The role that each row moves: its control's, else that of the joint that it hangs from."""
        names = self.joints.body.skeleton.names
        own = dict(zip(self.joints.bones.tolist()[::-1], names[::-1], strict=True))
        own |= {control.row: control.role for control in self.controls.body}
        rows = range(len(self.layout.bones))
        found = {row: next((own[up] for up in self.layout.lineage(row) if up in own), "hips") for row in rows}
        return found | {len(rows): "hips"}

    @cached_property
    def cells(self) -> dict[Channel, tuple[int, int]]:
        """The row and column of each channel that may be written."""
        return {channel: cell for channel, cell in self.layout.cells.items() if self.layout.free[cell]}

    @cached_property
    def cell_index(self) -> tuple[Array, ...]:
        """The rows of `cells`, and their columns."""
        return tuple(np.array(list(self.cells.values()), dtype=int).reshape(-1, 2).T)

    @cached_property
    def channel_roles(self) -> dict[Channel, str]:
        return {channel: self.row_roles[row] for channel, (row, _) in self.cells.items()}

    @cached_property
    def ends(self) -> list[int]:
        """The joints that matter most: hips, hands and feet, or paws."""
        body = self.joints.body
        return [0, *(body.feet if isinstance(body, Creature) else (limb.end for limb in body.limbs))]

    @cached_property
    def leg_length(self) -> float:
        """In the armature's own units."""
        return self.joints.body.leg_length / float(np.abs(self.scale).max())

    @cached_property
    def bone_roles(self) -> dict[str, str]:
        """The names of the joints' bones and of their controls."""
        rows = [*(control.row for control in self.controls.body), *self.joints.bones.tolist()]
        return {self.layout.bones[row].name: self.row_roles[row] for row in rows if row != OBJECT}

    @cached_property
    def levers(self) -> Array:
        """(rows, COLUMNS) how far the body moves in the world for each unit of a channel."""
        body, size = self.joints.body, float(np.abs(self.scale).max())
        spans = np.linalg.norm(body.skeleton.rest[:, None] - body.skeleton.rest, axis=-1) * body.skeleton.ancestry
        reach = spans.max(axis=0) + BEYOND_JOINTS * body.leg_length
        levers = np.full(self.layout.free.shape, size)
        levers[OBJECT] = max(size, 1.0)  # its own scale does not apply to its location, but a parent's does
        for row, role in self.row_roles.items():
            # A quaternion's components change by half the angle, and an axis's by as much at half a turn.
            halved = self.layout.modes[row] in (rotation_modes.QUATERNION, rotation_modes.AXIS_ANGLE)
            levers[row, ROTATION] = reach[body.skeleton.index[role]] * (2 if halved else 1)
        return levers

    @cached_property
    def plain_team(self) -> Team | None:
        """The joints' own bones, if those are all free FK controls."""
        layout, rows = self.layout, self.joints.bones
        if isinstance(self.joints.body, Creature):
            turning = [replace(one, slides=Slides.IF_NEEDED) for one in self.controls.body if one.turns]
            is_free = layout.is_plain and layout.turns_freely[[*rows, *(one.row for one in turning)]].all()
            is_own = all(one.follows is Follows.JOINT for one in self.controls.body)
            is_whole = {one.row for one in turning} >= set(rows.tolist())
            return Team(layout, self.joints, turning, np.zeros(0)) if is_free and is_own and is_whole else None
        own = {(one.row, one.follows) for one in self.controls.body} == {(row, Follows.JOINT) for row in rows.tolist()}
        if not (own and layout.is_plain and layout.turns_freely[rows].all()):
            return None
        return Team.of_skeleton(layout, self.joints)

    @cached_property
    def leaders(self) -> Array | None:
        """The joint that carries each joint's bone, or -1; None without a `plain_team`."""
        if self.plain_team is None:
            return None
        joint_of = {row: joint for joint, row in enumerate(self.joints.bones.tolist())}
        lineages = (self.layout.lineage(row)[1:] for row in joint_of)
        return np.array([next((joint_of[up] for up in above if up in joint_of), -1) for above in lineages])


_builds: dict[tuple[int, bool, tuple[str, ...]], tuple[object, Build]] = {}
forget_with_file(_builds.clear)


def build_of(armature: bpy.types.Object, *, fingers: bool, extras: tuple[str, ...] = ()) -> Build:
    """`extras` are bones without a role that a creature takes in as joints."""
    mapping = current(armature)
    mapping.rig_map.require_usable(armature.name)
    # With `Layout.still_describes`, this shows any edit that matters.
    fingerprint = mapping.text, column(armature.data.bones, "matrix_local", 16).tobytes()
    key = armature.session_uid, fingers and not mapping.is_creature, extras
    known, build = _builds.get(key, (None, None))
    if build and known == fingerprint and build.layout.still_describes(armature):
        scale = _scale(armature, build.layout, mapping.rig_map.bones["hips"])
        if not np.count_nonzero(abs(scale / build.scale - 1) > SAME_SCALE):
            return build
    if len(_builds) >= KEPT_BUILDS:
        _builds.clear()
    build = _build(armature, mapping, fingers, extras)
    _builds[key] = fingerprint, build
    return build


def _build(armature: bpy.types.Object, mapping: StoredMap, fingers: bool, extras: tuple[str, ...]) -> Build:
    bones = {role: name for role, name in mapping.rig_map.bones.items() if fingers or role not in roles.FINGER_ROLES}
    further = extra_joints(armature, bones, extras)
    bones |= {role: role.removeprefix(EXTRA) for role in further}
    convention = convention_of(armature, bones)
    bones = {role: name for role, name in bones.items() if role not in convention.skipped}
    layout = Layout.around(armature, [*bones.values(), *convention.gauges.values(), *convention.controls])
    scale = _scale(armature, layout, bones["hips"])

    def sided(role: str) -> str:
        """In a mirrored object, the bones of the left side are the character's right."""
        return roles.mirrored(role) if scale[0] < 0 and not role.startswith(EXTRA) else role

    gauges = {sided(role): name for role, name in convention.gauges.items()}
    named, root = {sided(role): name for role, name in bones.items()}, bones.get(roles.ROOT)
    if isinstance(mapping.rig_map, CreatureMap):
        parents = {role: sided(parent) for role, parent in further.items()}
        joints = measure_creature(layout, mapping.rig_map, named, gauges, scale, parents)
    else:
        joints = Joints.measure(layout, named, gauges, scale)
    known = [
        Control(layout.index[name], sided(role), slides=Slides.ALWAYS if name == convention.carrier else Slides.NEVER)
        for name, role in convention.controls.items()
    ]
    controls = find_controls(layout, joints, root, known)
    if mapping.is_creature and not known:
        taken = {control.row for control in controls.body}
        more = [control for control in carriers(layout, joints, root) if control.row not in taken]
        controls = replace(controls, body=(*controls.body, *more))
    return Build(layout, joints, controls, scale, mapping)


def _scale(armature: bpy.types.Object, layout: Layout, hips: str) -> Array:
    """The object's scale times the hips', since animators resize a character by either."""
    if is_live(armature):
        bpy.context.view_layer.update()
        world, posed = armature.matrix_world, armature.pose.bones[hips].matrix
    else:
        snapshot = read_pose(armature, layout)
        world, posed = Matrix(snapshot.world[0].tolist()), Matrix(snapshot.pose[0, layout.index[hips]].tolist())
    size = abs(posed.determinant()) ** (1 / 3)
    x, y, z = (size * abs(along) for along in world.to_scale())
    if not all(rot.TINY < along < math.inf for along in (x, y, z)):
        raise PoiseError(f'"{armature.name}" has no size at this frame. Correct the scale of the object and its hips.')
    return np.array([-x if world.is_negative else x, y, z])

"""How an armature is built, as plain data: the bones that move the body, their locks and constraints."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.motion import rotations as rot
from ...model_server.motion.rotation_modes import AXIS_ANGLE, QUATERNION
from . import channels
from .channels import Channel

CHAINS = ("IK", "SPLINE_IK")
_POSE_SWITCHES = {"rotation_mode": 1, "lock_location": 3, "lock_rotation": 3}
_BONE_SWITCHES = {"use_connect": 1, "use_inherit_rotation": 1, "inherit_scale": 1, "use_local_location": 1}
_NO_TRANSFORM = np.eye(4)


class Link(NamedTuple):
    """A constraint. An Armature constraint is one link for each target."""

    owner: str
    name: str
    kind: str
    slot: int  # which target of an Armature constraint
    target: str  # a bone of this armature, or empty
    outside: str  # the other object that it points at, or empty
    local: bool  # it works on channels, not on places in the world
    adds: bool  # the bone's own channels still count
    pole: str | None  # a bone of this armature; empty if it lies outside
    chain: tuple[str, ...]  # the bones that IK turns, from the tip


class Bone(NamedTuple):
    name: str
    parent: str
    mode: str
    unlocked: tuple[bool, ...]  # for the location and rotation columns
    is_connected: bool
    has_shape: bool
    inherits_rotation: bool
    inherits_scale: bool
    local_location: bool
    links: tuple[Link, ...]


@dataclass(frozen=True, eq=False)
class Layout:
    """Bones are rows, parents first. Tables of channels have one more row, the last, for the object."""

    bones: tuple[Bone, ...]
    object_row: Bone
    rest: Array  # (bones, 4, 4) in the armature's space
    driven: frozenset[Channel]
    pose_order: list[str] = field(default_factory=list)  # all of the armature's pose bones
    switches: list[list[int]] = field(default_factory=list)  # as `_switches` read them

    @classmethod
    def around(cls, armature: bpy.types.Object, names: Iterable[str]) -> "Layout":
        """The named bones and every bone that they depend on."""
        posed, found = armature.pose.bones, {}
        drivers_read = _bones_read_by_drivers(armature)
        chains = {bone.name: _chains(bone) for bone in posed}
        waiting = list(names)
        while waiting:
            name = waiting.pop()
            if name in posed and name not in found:
                found[name] = bone = _describe(posed[name])
                waiting += [bone.parent, *(other for link in bone.links for other in (link.target, link.pole or ""))]
                waiting += [read for path, read in drivers_read if path.startswith(channels.bone_path(name))]
                # IK turns a chain from a constraint on its tip.
                waiting += [tip for tip, chain in chains.items() if name in chain]
        ordered = sorted(found, key=lambda name: (len(posed[name].parent_recursive), name))
        rest = np.array([posed[name].bone.matrix_local for name in ordered], dtype=float)
        bones = tuple(found[name] for name in ordered)
        return cls(bones, _describe_object(armature), rest, _driven(armature), posed.keys(), _switches(armature))

    def still_describes(self, armature: bpy.types.Object) -> bool:
        return (
            _switches(armature) == self.switches
            and self._has_same_ties(armature.pose.bones)
            and _describe_object(armature) == self.object_row
            and _driven(armature) == self.driven
        )

    def _has_same_ties(self, posed: Any) -> bool:
        """The part of `_describe` that points at other data."""
        has_constraints, named = any(self.switches[0]), dict(posed.items())
        if list(named) != self.pose_order:
            return False
        for bone in self.bones:
            found = named[bone.name]
            if found.parent != named.get(bone.parent) or (found.custom_shape is not None) != bone.has_shape:
                return False
            if has_constraints and _all_links(found) != bone.links:
                return False
        return True

    @cached_property
    def index(self) -> dict[str, int]:
        return {bone.name: row for row, bone in enumerate(self.bones)}

    @cached_property
    def parents(self) -> Array:
        """-1 for none."""
        return np.array([self.index.get(bone.parent, -1) for bone in self.bones])

    @cached_property
    def links(self) -> dict[Link, int]:
        return {link: place for place, link in enumerate(link for bone in self.bones for link in bone.links)}

    @cached_property
    def chains(self) -> list[list[Link]]:
        """For each bone, the IK that turns it."""
        return [[link for link in self.links if bone.name in link.chain] for bone in self.bones]

    @cached_property
    def levels(self) -> list[Array]:
        """The rows below the roots, a generation at a time."""
        depths = np.array([len(self.lineage(row)) for row in range(len(self.bones))])
        return [np.flatnonzero(depths == depth) for depth in range(2, depths.max() + 1)]

    @cached_property
    def modes(self) -> list[str]:
        return [bone.mode for bone in (*self.bones, self.object_row)]

    @cached_property
    def cells(self) -> dict[Channel, tuple[int, int]]:
        """Each channel's row and column."""
        prefixes = [*(channels.bone_path(bone.name) + "." for bone in self.bones), ""]
        return {
            channel: (row, column)
            for row, (prefix, mode) in enumerate(zip(prefixes, self.modes, strict=True))
            for channel, column in channels.columns_of(prefix, mode).items()
        }

    @cached_property
    def users(self) -> dict[tuple[str, int, int], Array]:
        """For each bone property, with its first and last column, the rows that use it."""
        users: dict[tuple[str, int, int], list[int]] = {}
        for row, bone in enumerate(self.bones):
            for name, span in channels.properties(bone.mode):
                users.setdefault((name, span.start, span.stop), []).append(row)
        return {key: np.array(rows) for key, rows in users.items()}

    @cached_property
    def identities(self) -> Array:
        """(1, rows, 3, 3) no turn of any row."""
        return np.tile(rot.IDENTITY, (1, len(self.modes), 1, 1))

    @cached_property
    def free(self) -> Array:
        """(rows, COLUMNS): the channels that are neither locked nor driven. Scale is never written."""
        free = np.array([(*bone.unlocked, False, False, False) for bone in (*self.bones, self.object_row)])
        free[:-1, channels.LOCATION] &= [[not bone.is_connected] for bone in self.bones]
        for channel in self.driven & self.cells.keys():
            free[self.cells[channel]] = False
        return free

    @cached_property
    def can_slide(self) -> Array:
        return self.free[:, channels.LOCATION].any(axis=1)

    @cached_property
    def can_turn(self) -> Array:
        return self.free[:, channels.ROTATION].any(axis=1)

    @cached_property
    def turns_freely(self) -> Array:
        counts = [4 if mode in (QUATERNION, AXIS_ANGLE) else 3 for mode in self.modes]
        return self.free[:, channels.ROTATION].sum(axis=1) == counts

    @cached_property
    def is_plain(self) -> bool:
        """Whether forward kinematics alone gives the pose."""
        inherit = all((bone.inherits_rotation and bone.inherits_scale) or not bone.parent for bone in self.bones)
        return inherit and not self.links and not self.driven & self.cells.keys()

    @cached_property
    def offsets(self) -> Array:
        """(bones, 4, 4) rest matrices relative to the parent."""
        return np.linalg.inv(of_parents(self.rest, self.parents)) @ self.rest

    @cached_property
    def offset_turns(self) -> Array:
        return orientations(self.offsets)

    @cached_property
    def location_axes(self) -> Array:
        """(bones, 3, 3) the directions of the location channels, in the parent's axes."""
        is_local = np.array([bone.local_location for bone in self.bones])
        return np.where(is_local[:, None, None], self.offsets[:, :3, :3], rot.IDENTITY)

    def by_mode(self, rows: Iterable[int]) -> dict[str, list[int]]:
        groups: dict[str, list[int]] = {}
        for row in rows:
            groups.setdefault(self.modes[row], []).append(row)
        return groups

    def lineage(self, row: int) -> list[int]:
        """The bone, its parent, and so on."""
        return [] if row < 0 else [int(row), *self.lineage(self.parents[row])]


def orientations(matrices: Array) -> Array:
    """Rotations that keep the matrices' Y axis, which is the direction of a bone."""
    return rot.from_axes(matrices[..., :3, 1], matrices[..., :3, 2]).take([2, 0, 1], axis=-1)


def of_parents(matrices: Array, parents: Array) -> Array:
    """From (..., bones, n, n), the parents' matrices: the identity where there is no parent."""
    found = matrices.take(parents, -3)
    for root in (parents < 0).nonzero()[0].tolist():
        found[..., root, :, :] = _NO_TRANSFORM[: found.shape[-1], : found.shape[-1]]
    return found


def _switches(armature: bpy.types.Object) -> list[list[int]]:
    """All that `_describe` reads and that Blender can give for every bone at once, after the counts of constraints."""
    posed = armature.pose.bones
    found = [[len(bone.constraints) for bone in posed]]
    for bones, widths in ((posed, _POSE_SWITCHES), (armature.data.bones, _BONE_SWITCHES)):
        count = len(bones)
        for name, width in widths.items():
            found.append([0] * (count * width))
            bones.foreach_get(name, found[-1])
    return found


def _describe(posed: bpy.types.PoseBone) -> Bone:
    bone, parent, mode = posed.bone, posed.parent, posed.rotation_mode
    return Bone(
        posed.name,
        parent.name if parent else "",
        mode,
        _unlocked(posed, mode),
        bool(parent and bone.use_connect),
        posed.custom_shape is not None,
        bone.use_inherit_rotation,
        bone.inherit_scale == "FULL",
        bone.use_local_location,
        _all_links(posed),
    )


def _all_links(posed: bpy.types.PoseBone) -> tuple[Link, ...]:
    return tuple(link for constraint in posed.constraints for link in _links(posed, constraint))


def _describe_object(armature: bpy.types.Object) -> Bone:
    mode = armature.rotation_mode
    return Bone("", "", mode, _unlocked(armature, mode), False, False, True, True, False, ())


def _unlocked(owner: Any, mode: str) -> tuple[bool, ...]:
    x, y, z = owner.lock_location[:]
    i, j, k = owner.lock_rotation[:]
    if mode not in (QUATERNION, AXIS_ANGLE):
        return not x, not y, not z, not i, not j, not k, False
    # While an axis can turn, the first value has to follow it.
    return not x, not y, not z, not (i and j and k), not i, not j, not k


def _links(posed: bpy.types.PoseBone, constraint: Any) -> Iterator[Link]:
    armature, kind = posed.id_data, constraint.type
    if _is_idle(constraint):
        return
    local = constraint.owner_space == "LOCAL"
    adds = kind.startswith("COPY_") and not _replaces(constraint)
    pole_object = constraint.pole_target if kind == "IK" else None
    pole = None if pole_object is None else constraint.pole_subtarget if pole_object == armature else ""
    chain = _chain(posed, constraint) if kind in CHAINS else ()
    for slot, holder in enumerate(constraint.targets if kind == "ARMATURE" else [constraint]):
        other = getattr(holder, "target", None)
        target = getattr(holder, "subtarget", "") if other == armature else ""
        outside = other.name if other and other != armature else ""
        yield Link(posed.name, constraint.name, kind, slot, target, outside, local, adds, pole, chain)


def _is_idle(constraint: Any) -> bool:
    """IK without a target acts only while the animator drags the bone."""
    return constraint.type == "IK" and constraint.target is None


def _replaces(copy: Any) -> bool:
    on_all_axes = copy.type == "COPY_TRANSFORMS" or (copy.use_x and copy.use_y and copy.use_z)
    return on_all_axes and getattr(copy, "mix_mode", "REPLACE") == "REPLACE" and not getattr(copy, "use_offset", False)


def _chain(posed: bpy.types.PoseBone, constraint: Any) -> tuple[str, ...]:
    line = [posed, *posed.parent_recursive][0 if getattr(constraint, "use_tail", True) else 1 :]
    return tuple(bone.name for bone in line[: constraint.chain_count or None])


def _chains(posed: bpy.types.PoseBone) -> set[str]:
    return {
        name for one in posed.constraints if one.type in CHAINS and not _is_idle(one) for name in _chain(posed, one)
    }


def _driven(armature: bpy.types.Object) -> frozenset[Channel]:
    drivers = armature.animation_data.drivers if armature.animation_data else ()
    return frozenset((curve.data_path, curve.array_index) for curve in drivers if not curve.mute)


def _bones_read_by_drivers(armature: bpy.types.Object) -> list[tuple[str, str]]:
    """(driven data path, bone whose transform the driver reads)."""
    drivers = armature.animation_data.drivers if armature.animation_data else ()
    return [
        (curve.data_path, target.bone_target)
        for curve in drivers
        for variable in curve.driver.variables
        for target in variable.targets
        if target.id == armature and target.bone_target
    ]

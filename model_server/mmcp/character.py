"""Another program's skeleton as a humanoid, and a humanoid as a skeleton that other programs recognise."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import PoiseError
from ..motion import rotations as rot
from ..motion.limb_ik import reach
from ..motion.motion import Motion
from ..motion.skeleton import Skeleton
from ..rigs import roles, standard
from ..rigs.automap import automap
from ..rigs.bone_tree import BoneTree
from ..rigs.humanoid import Humanoid, straighten
from .wire import WireSkeleton, read_skeleton, write_skeleton

LEG_METRES = 0.85  # models expect a person's size
_SIDES = {"L": "Left", "R": "Right"}
_USUAL_NAMES = {"upper_arm": "Arm", "forearm": "ForeArm", "thigh": "UpLeg", "shin": "Leg", "toe": "ToeBase"}


@dataclass(frozen=True, eq=False)
class Character:
    wire: WireSkeleton
    body: Humanoid
    joints: dict[str, int]  # role -> the sent joint that plays it
    rest: Array  # (body joints, 3, 3) the sent rest pose, as world rotations of the body

    @property
    def skeleton(self) -> Skeleton:
        return self.wire.skeleton

    @cached_property
    def lacks(self) -> list[str]:
        return [role for role in roles.REQUIRED if role not in self.joints]

    @cached_property
    def carriers(self) -> list[int]:
        """For each sent joint, the body's joint that it is or hangs from. Those above the hips go with the hips."""
        played, found = {joint: self.body.skeleton.index[role] for role, joint in self.joints.items()}, list[int]()
        for joint, parent in enumerate(self.skeleton.parents):
            found.append(played.get(joint, found[parent] if joint else 0))
        return found

    @cached_property
    def standing(self) -> Motion:
        """The body on the floor, where the skeleton rests and the way it faces."""
        pose, hips = Motion.at_rest(self.body.skeleton), self.rest[0]
        if hips[2, 2] > 0.7:
            pose.root[0, :2] = self.skeleton.rest[self.joints["hips"], :2]
            pose.local[0, 0] = rot.about_z(rot.heading(hips))
        return pose

    def to_body(self, motion: Motion) -> Motion:
        """From motion on the sent skeleton. A joint that it lacks follows its parent."""
        body, sources = self.body.skeleton, list[int]()
        for role, parent in zip(body.names, body.parents, strict=True):
            sources.append(self.joints[role] if role in self.joints else sources[parent])
        rotations, positions = motion.rotations[:, sources] @ self.rest, motion.positions[:, sources]
        if self.lacks:
            return Motion.from_rotations(body, motion.times, positions[:, 0], rotations)
        return Motion.from_world(body, motion.times, positions, rotations)

    def from_body(self, motion: Motion, others: Array | None = None) -> Motion:
        """On the sent skeleton. `others` (frames, joints, 3, 3) has the local rotations of joints with no role."""
        posed = self._turned_like(motion, others)
        if self.lacks:
            return posed
        # Where thighs hang from the spine or from joints of their own, the feet have left their places.
        actual, feet = self.to_body(posed), motion.positions[:, self.body.feet]
        if np.abs(actual.positions[:, self.body.feet] - feet).max() < 1e-5 * self.body.leg_length:
            return posed
        return self._turned_like(reach(actual, self.body.legs, feet), others)

    def _turned_like(self, motion: Motion, others: Array | None) -> Motion:
        skeleton, turned = self.skeleton, motion.rotations @ rot.inverse(self.rest)
        played = {joint: self.body.skeleton.index[role] for role, joint in self.joints.items()}
        world = np.empty((len(motion), len(skeleton), 3, 3))
        for joint, parent in enumerate(skeleton.parents):
            own = rot.IDENTITY if others is None else others[:, joint]
            if joint in played:
                world[:, joint] = turned[:, played[joint]]
            else:
                world[:, joint] = own if parent < 0 else world[:, parent] @ own
        hips = skeleton.positions(np.zeros(3), world)[:, self.joints["hips"]]
        return Motion.from_rotations(skeleton, motion.times, motion.root - hips, world)


def character_of(sent: Mapping[str, Any], *, may_lack: bool = False) -> Character:
    """Mapped by names and shape. With `may_lack`, a skeleton without whole limbs stands for a part of a body."""
    readings, found, refusals = read_skeleton(sent), [], []
    for wire in readings:
        try:
            found.append(_mapped(wire))
        except PoiseError as refusal:
            refusals.append(refusal)
    if found:
        return min(found, key=_oddness)
    if may_lack and (partial := _by_names(readings[0])):
        return partial
    raise refusals[0]


def skeleton_like(body: Humanoid) -> dict[str, Any]:
    """For the wire: its proportions at a person's size, without fingers, under the names that most tools know."""
    own = body.skeleton
    kept = [joint for joint, role in enumerate(own.names) if role not in roles.FINGER_ROLES]
    names = tuple(usual_name(own.names[joint]) for joint in kept)
    parents = (-1, *(kept.index(own.parents[joint]) for joint in kept[1:]))
    offsets = own.offsets[kept] * LEG_METRES / body.leg_length
    offsets[0, :2] = 0
    return write_skeleton(Skeleton(names, parents, offsets))


def usual_name(role: str) -> str:
    part, _, rest = role.partition(".")
    name = _USUAL_NAMES.get(part, part.title())
    return _SIDES[rest] + name if rest in _SIDES else name + rest


def _mapped(wire: WireSkeleton) -> Character:
    skeleton = wire.skeleton
    rig_map = automap(_bones(skeleton))
    if rig_map.missing:
        raise PoiseError(
            f"The skeleton is no humanoid: no joint was found for {', '.join(rig_map.missing)}. "
            "It needs hips, a head, and three joints in each arm and leg."
        )
    if rig_map.fault:
        raise PoiseError("The skeleton is no humanoid: it rests on four legs, lacks hips, or has a limb of no length.")
    joints = {role: skeleton.index[name] for role, name in rig_map.bones.items() if role != roles.ROOT}
    rest = straighten({role: skeleton.rest[joint] for role, joint in joints.items()})
    return Character(wire, rest.body, joints, rest.rotations)


def _by_names(wire: WireSkeleton) -> Character | None:
    bones, usual = _bones(wire.skeleton), standard.SKELETON
    telling = [role for role in usual.names if role != "chest"]  # only its place tells a chest from a spine
    joints = {role: named[0] for role in telling if (named := bones.named(*role.partition(".")[::2]))}
    if not {"hips", "head"} <= joints.keys():
        return None
    height = bones.heads[joints["hips"], 2] - min(bones.heads[:, 2].min(), 0)
    if not height > 1e-3 * bones.size:
        return None
    body = Humanoid(replace(usual, offsets=usual.offsets * height / usual.offsets[0, 2]))
    return Character(wire, body, joints, np.tile(rot.IDENTITY, (len(usual), 1, 1)))


def _bones(skeleton: Skeleton) -> BoneTree:
    """Joints have no tails, so each points at its children, or on from its parent."""
    heads, parents = skeleton.rest, np.array(skeleton.parents)
    tails = [
        heads[parents == joint].mean(axis=0) if joint in parents else head + skeleton.offsets[joint] / 2
        for joint, head in enumerate(heads)
    ]
    return BoneTree(skeleton.names, skeleton.parents, heads, np.array(tails), np.ones(len(heads), dtype=bool))


def _oddness(character: Character) -> float:
    """How far the rest pose is from standing with its two sides alike. A wrong reading of the axes is far."""
    points = character.skeleton.rest @ character.rest[0]
    at = {role: points[joint] - points[character.joints["hips"]] for role, joint in character.joints.items()}
    lopsided = sum(np.linalg.norm(at[role] - at[roles.mirrored(role)] * (-1, 1, 1)) for role in roles.REQUIRED)
    upright = rot.unit(at["head"]) @ rot.unit(at["foot.L"] + at["foot.R"])
    return float(lopsided / character.body.leg_length + 10 * upright)

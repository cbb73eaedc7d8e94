"""Which bones swing: chains from names, from a selection, or found by themselves. Any armature will do."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any, TypeAlias

import numpy as np

from ...model_server.creatures.creature import Chain
from ...model_server.errors import PoiseError
from ...model_server.rigs import roles
from ...model_server.secondary import naming
from ...model_server.secondary.spring import spring_of
from .bodiless import Bodiless
from .controls import COPIES_ROTATION
from .layout import Layout
from .rig import Rig

# As callers give it and passes keep it: {"bones": names from root to tip, "preset": its name, and any settings}.
ChainSettings: TypeAlias = dict[str, Any]
LONGEST_CHAIN, MOST_CHAINS = 64, 500
ARMS = "arms"
HUMAN_EAR = 0.09  # leg lengths
TRUNK_SHARE = 2 / 3
DANGLING = 0.15  # leg lengths of unnamed bones that count as a chain when they hang off a torso or head


def is_humanoid(rig: Rig) -> bool:
    """Only a humanoid's joints swing as a body. On all other rigs, a chain is just bones."""
    return not isinstance(rig, Bodiless) and rig.creature is None


class Chains:
    def __init__(self, rig: Rig) -> None:
        self.rig, self.armature, self._bones = rig, rig.armature, rig.armature.data.bones
        self._is_rigify = "rig_id" in self.armature.data
        self._roles = rig.build.bone_roles if is_humanoid(rig) else {}
        self._creature = None if isinstance(rig, Bodiless) else rig.creature

    def role(self, name: str) -> str | None:
        """The joint of the body that a bone is or moves, if any."""
        return self._roles.get(name)

    def checked(self, chains: Any) -> list[ChainSettings]:
        """Whole settings for what a caller gave: see `secondary_motion`."""
        items = [chains] if isinstance(chains, str | Mapping) else chains
        if not isinstance(items, Iterable):
            raise PoiseError(f"The chains are {chains!r}. Give bone names, or a list of them.")
        found = []
        for item in items:
            settings = dict(item) if isinstance(item, Mapping) else {"bones": item}
            for chain in self.through(settings.pop("bones", None), settings.pop("preset", None)):
                found.append(chain | asdict(spring_of(chain["preset"], settings)))
        seen = set()
        for name in (name for chain in found for name in chain["bones"]):
            if name in seen:
                raise PoiseError(f'The bone "{name}" is in two chains. Take it out of one.')
            seen.add(name)
        if not 0 < len(found) <= MOST_CHAINS:
            raise PoiseError(f"There are {len(found)} chains. Give from 1 to {MOST_CHAINS}.")
        return found

    def through(self, bones: Any, preset: Any = None) -> list[ChainSettings]:
        """One name stands for that bone and all below it, and a list for just those bones."""
        if isinstance(bones, str):
            if bones == ARMS and ARMS not in self._bones:
                tops = [self._joint_bone(arm.upper) for arm in self.rig.body.arms]
            elif bones not in self._bones and (limbs := self._limbs_called(bones)):
                tops = [self._control(self._joint_bone(limb.joints[0])) for limb in limbs]
            else:
                tops = [self._control(bones)]
            names = [name for top in tops for name in self._from(top)]
        else:
            names = list(dict.fromkeys(map(self._control, bones))) if isinstance(bones, Iterable) else []
        if not names:
            raise PoiseError(f"A chain's bones are {bones!r}. Give a bone's name, or a list of names.")
        chains = [{"bones": line, "preset": preset or self._preset(line)} for line in self._lines(names)]
        for chain in chains:
            spring_of(chain["preset"], {})
            if len(chain["bones"]) > LONGEST_CHAIN:
                raise PoiseError(f'The chain from "{chain["bones"][0]}" has over {LONGEST_CHAIN} bones. Split it.')
        return chains

    def found(self) -> list[ChainSettings]:
        """Tails, hair, ears and clothes by their names, a creature's tails and tentacles whatever they are called,
        and on a humanoid whatever else dangles from its trunk.
        """
        names: dict[str, None] = {}
        for bone in self._bones:
            if bone.use_deform and not self.role(bone.name) and (self._named(bone) or self._dangles(bone)):
                control = self._turner(bone.name)
                if control not in names and self._may_swing(control) and not self._carries_limbs(control):
                    names |= dict.fromkeys(self._from(control))
        for limb in (*self._limbs_called("tails"), *self._limbs_called("tentacles")):
            line = [self._turner(self._joint_bone(joint)) for joint in limb.joints]
            if names.keys().isdisjoint(line):
                loose = line[self._trunk_bones(limb) :]
                names |= dict.fromkeys(name for name in loose if self._may_swing(name))
        return [chain for chain in (self.through(list(names)) if names else []) if not self._is_human_ear(chain)]

    def _limbs_called(self, name: str) -> list[Chain]:
        """A creature's, as "tail2", "wing.L" or "wings"."""
        limbs = self._creature.chains if self._creature else ()
        return [limb for limb in limbs if name in (limb.name, f"{limb.kind}s")]

    def _trunk_bones(self, limb: Chain) -> int:
        """Most of a snake's or a fish's tail is its body."""
        is_body = self._creature and not self._creature.legs and limb.kind == "tail"
        return int(TRUNK_SHARE * len(limb.joints)) if is_body else 0

    def _is_human_ear(self, chain: ChainSettings) -> bool:
        if chain["preset"] != "ears" or not is_humanoid(self.rig):
            return False
        first, last = self._bones[chain["bones"][0]], self._bones[chain["bones"][-1]]
        return bool((last.tail_local - first.head_local).length < HUMAN_EAR * self.rig.build.leg_length)

    def _control(self, name: Any) -> str:
        """The bone whose keys turn the named one. For the body it is the joint's own: the rig finds its controls."""
        if not isinstance(name, str):
            raise PoiseError(f"A chain's bone is {name!r}. Give its name.")
        if name not in self._bones:
            if not is_humanoid(self.rig) or not roles.is_role(roles.ALIASES.get(name, name)):
                raise PoiseError(f'"{self.armature.name}" has no bone "{name}". Check the name, or remove its chain.')
        elif not (self.role(name) or self.role(name := self._turner(name))):
            if all(self.armature.pose.bones[name].lock_rotation):
                raise PoiseError(f'The rotation of "{name}" is locked. Unlock it, or choose its control.')
            return name
        if (role := self.role(name) or self.rig.role_of(name)) == "hips":
            raise PoiseError(f'"{name}" carries the whole body, so it cannot swing. Use Ragdoll for that.')
        return self._joint_bone(self.rig.body.skeleton.index[role])

    def _joint_bone(self, joint: int) -> str:
        return self.rig.build.layout.bones[self.rig.build.joints.bones[joint]].name

    def _turner(self, name: str) -> str:
        if self._is_rigify and name.startswith(("DEF-", "ORG-")) and name[4:] in self._bones:
            return name[4:]
        for _ in self._bones:  # constraints may run in a circle
            if not self.armature.pose.bones[name].constraints:
                break
            layout = Layout.around(self.armature, [name])
            links = layout.bones[layout.index[name]].links
            targets = [link.target for link in links if link.kind in COPIES_ROTATION and not link.adds and link.target]
            if not targets or targets[-1] not in self._bones:
                break
            name = targets[-1]
        return name

    def _from(self, name: str) -> list[str]:
        if role := self.role(name):
            skeleton = self.rig.body.skeleton
            return [self._joint_bone(joint) for joint in np.flatnonzero(skeleton.ancestry[:, skeleton.index[role]])]
        below = (bone.name for bone in self._bones[name].children_recursive)
        return [name, *(other for other in below if self._may_swing(other) and self._turner(other) == other)]

    def _lines(self, names: list[str]) -> list[list[str]]:
        """Each bone follows its nearest ancestor among them. At a fork the longest branch goes on."""
        by_role = {self.role(name): name for name in names}
        children: dict[str | None, list[str]] = {}
        for name in names:
            if role := self.role(name):
                skeleton = self.rig.body.skeleton
                above = [
                    by_role.get(skeleton.names[j]) for j in np.flatnonzero(skeleton.ancestry[skeleton.index[role]])
                ]
                above = above[-2::-1]
            else:
                above = [bone.name for bone in self._bones[name].parent_recursive if not self.role(bone.name)]
            children.setdefault(next((other for other in above if other in names), None), []).append(name)
        depth: dict[str, int] = {}
        waiting, order = list(children[None]), []
        while waiting:
            order.append(waiting.pop())
            waiting += children.get(order[-1], [])
        for name in reversed(order):
            depth[name] = 1 + max((depth[child] for child in children.get(name, [])), default=0)
        lines, starts = [], list(children[None])
        for start in starts:
            line = [start]
            while branches := sorted(children.get(line[-1], []), key=lambda name: -depth[name]):
                line.append(branches[0])
                starts += branches[1:]
            lines.append(line)
        return lines

    def _preset(self, line: list[str]) -> str:
        if self.role(line[0]):
            return "arms"
        bones = [self._bones[name] for name in line]
        if named := next(filter(None, map(self._named, bones)), None):
            return named
        return {"head": "hair", "hips": "tail", None: "tail"}.get(self._holder(bones[0]), "cloth")

    def _named(self, bone: Any) -> str | None:
        """Rigify's animals call their tails "spine", but put them in a collection that is named well."""
        names = [
            bone.name,
            *(group.name for group in self._bones[self._turner(bone.name)].collections if self._is_rigify),
        ]
        return next(filter(None, map(naming.preset_named, names)), None)

    def _holder(self, bone: Any) -> str | None:
        return next(filter(None, (self.role(above.name) for above in bone.parent_recursive)), None)

    def _dangles(self, bone: Any) -> bool:
        """Whether a long, unbranched line of bones starts here, on a trunk or head."""
        holder = self.role(bone.parent.name) if bone.parent and not self._is_rigify else None
        if holder is None or holder.endswith(roles.SIDES) or naming.is_anatomy(bone.name):
            return False
        line = [bone, *bone.children_recursive]
        if len(line) < 3 or any(len(one.children) > 1 for one in line):
            return False
        length = sum((one.head_local - one.parent.head_local).length for one in line[1:])
        return bool(length > DANGLING * self.rig.build.leg_length)

    def _may_swing(self, name: str) -> bool:
        is_rigs_own = self._is_rigify and (name.startswith("DEF-") or self._is_face_handle(name))
        is_locked = all(self.armature.pose.bones[name].lock_rotation)
        return not (is_rigs_own or is_locked or naming.is_machinery(name) or self.role(name))

    def _is_face_handle(self, name: str) -> bool:
        """The numbered ear controls of Rigify's face only shape the ear's rim."""
        return name.startswith(("ear.L.", "ear.R.")) and "teeth.T" in self._bones

    def _carries_limbs(self, name: str) -> bool:
        return any(self.role(bone.name) for bone in self._bones[name].children_recursive)

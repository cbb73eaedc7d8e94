"""A body with any number of legs, wings, tails and tentacles."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.skeleton import Skeleton
from ..rigs import roles
from ..rigs.humanoid import FORWARD, LEFT, Humanoid, Limb
from . import anatomy_roles as naming

LEAST_UNIT, LEGLESS_UNIT = 0.15, 0.25  # sizes
# In lengths of the leg.
HIGHEST_PAW, HALF_SOLE = 0.3, 0.02
TELLING_BEND = np.sin(np.radians(4))


@dataclass(frozen=True, eq=False)
class Leg:
    name: str  # such as "front_leg.L"
    side: str  # "L" or "R"
    pair: int  # from 0 at the front
    base: int  # the joint of the backbone that carries it
    girdle: int | None  # a shoulder blade or half of the pelvis, between the base and the leg
    joints: tuple[int, ...]  # from the hip or shoulder to the paw, each the parent of the next; two or more
    toe: int | None
    length: float  # along `joints`
    hinge: Array  # (3,) unit, across the plane that it bends in at rest; the left axis for a leg under the body

    @property
    def upper(self) -> int:
        return self.joints[0]

    @property
    def end(self) -> int:
        """The paw."""
        return self.joints[-1]


@dataclass(frozen=True)
class Chain:
    """A limb that the creature does not stand on."""

    name: str  # such as "tail" or "wing.L"
    kind: str  # one of `anatomy_roles.KINDS`
    side: str  # "L", "R" or empty
    base: int  # the joint that carries it
    joints: tuple[int, ...]  # from the body outward, each the parent of the next


@dataclass(frozen=True, eq=False)
class Creature:
    """A skeleton named as in `anatomy_roles`, in its rig's rest pose on z = 0, facing -Y with its left at +X.

    Lengths are the scene's. Joint 0 is `hips`, the only one that is sure to be present.
    """

    skeleton: Skeleton
    tips: Mapping[int, Array] = field(default_factory=dict)  # from a joint without children to where its bone ends
    # Paws without a bone of their own. They mark the end of the leg's last bone, and can only turn with it.
    stumps: frozenset[int] = frozenset()
    loose: frozenset[int] = frozenset()  # paws whose bones hang outside their legs, and are free to leave them

    @cached_property
    def backbone(self) -> tuple[int, ...]:
        """From the hips to the head, each the parent of the next."""
        return tuple(self.skeleton.index[role] for role in naming.backbone(self.skeleton.names))

    @cached_property
    def neck(self) -> tuple[int, ...]:
        return tuple(self.skeleton.index[role] for role in roles.numbered("neck", self.skeleton.names))

    @cached_property
    def spine(self) -> tuple[int, ...]:
        """From the hips to the chest."""
        beyond = (*self.neck, self.skeleton.index.get("head"))
        return tuple(joint for joint in self.backbone if joint not in beyond)

    @property
    def chest(self) -> int:
        """The hips, if the trunk is one bone."""
        return self.spine[-1]

    @property
    def head(self) -> int:
        """The backbone's last joint, if there is no head."""
        return self.backbone[-1]

    @cached_property
    def legs(self) -> tuple[Leg, ...]:
        """From the front, left before right. A quadruped's are front L, front R, hind L, hind R."""
        found = [places for places in self._limbs.values() if places[0].kind == naming.LEG]
        stems = list(dict.fromkeys(places[0].stem for places in found))
        return tuple(self._leg(places, stems.index(places[0].stem)) for places in found)

    @cached_property
    def chains(self) -> tuple[Chain, ...]:
        found = []
        for name, places in self._limbs.items():
            if places[0].kind != naming.LEG:
                joints = tuple(self.skeleton.index[place.role] for place in places)
                found.append(Chain(name, places[0].kind, places[0].side, self.skeleton.parents[joints[0]], joints))
        return tuple(found)

    def chains_of(self, kind: str) -> tuple[Chain, ...]:
        return tuple(chain for chain in self.chains if chain.kind == kind)

    @cached_property
    def feet(self) -> list[int]:
        return [leg.end for leg in self.legs]

    @cached_property
    def limbs(self) -> tuple[Limb, ...]:
        """The top two bones of each leg that has two, for what solves two-bone limbs."""
        return tuple(
            self.limb(leg.upper, leg.joints[1], leg.joints[2], leg) for leg in self.legs if len(leg.joints) > 2
        )

    @cached_property
    def stands(self) -> bool:
        """Whether it has legs, and rests with all paws on the floor."""
        return bool(self.legs) and all(self.skeleton.rest[leg.end, 2] < HIGHEST_PAW * leg.length for leg in self.legs)

    @property
    def is_quadruped(self) -> bool:
        return self.stands and [(leg.pair, leg.side) for leg in self.legs] == [(0, "L"), (0, "R"), (1, "L"), (1, "R")]

    @cached_property
    def size(self) -> float:
        """Its length, width or height at rest, whichever is greatest."""
        rest = self.skeleton.rest[self._own]
        tips = [self.skeleton.rest[joint] + tip for joint, tip in self.tips.items() if self._own[joint]]
        return float(np.ptp([*rest, *tips], axis=0).max())

    @cached_property
    def leg_length(self) -> float:
        """The unit in which tolerances are stated: the mean of its legs, or a share of its size if they are tiny."""
        if not self.legs:
            return LEGLESS_UNIT * self.size
        return max(float(np.mean([leg.length for leg in self.legs])), LEAST_UNIT * self.size)

    @cached_property
    def soles(self) -> Array:
        """(legs, heel or ball, 3): the points that touch the floor, from the paw in its axes."""
        soles = np.zeros((len(self.legs), 2, 3))
        for sole, leg in zip(soles, self.legs, strict=True):
            if leg.end not in self.stumps:
                sole[0], sole[1] = -HALF_SOLE * leg.length * FORWARD, HALF_SOLE * leg.length * FORWARD
            if leg.toe is not None:
                sole[1] += self.skeleton.offsets[leg.toe]
            height = self.skeleton.rest[leg.end, 2]
            sole[:, 2] = -height if height < HIGHEST_PAW * leg.length else 0
        return soles

    @cached_property
    def mirror(self) -> Array:
        """(joints,) each joint's partner on the other side, or itself."""
        index = self.skeleton.index
        return np.array([index.get(roles.mirrored(name), joint) for name, joint in index.items()])

    def part_of(self, joint: int) -> str:
        """The name of its leg or chain, or else "hips", "spine" or "head", which has the neck."""
        if place := naming.place_of(self.skeleton.names[joint]):
            return place.limb
        if not self._own[joint]:
            return self.part_of(self.skeleton.parents[joint])
        return "hips" if joint == 0 else "spine" if joint in self.spine else "head"

    def limb(self, upper: int, middle: int, end: int, leg: Leg | None = None) -> Limb:
        """Three joints as a limb that flexes the way it is bent at rest."""
        top, knee, foot = self.skeleton.rest[[upper, middle, end]]
        bend = rot.cross(rot.unit(knee - top), rot.unit(foot - knee))
        if np.linalg.norm(bend) < TELLING_BEND:
            hinge = LEFT if leg is None else leg.hinge
            # Straight front legs fold their elbows backward, and hind legs their knees forward.
            is_elbow = leg is not None and leg.name.startswith("front") and len(leg.joints) > 3
            bend = hinge * (bend @ hinge if abs(bend @ hinge) > TELLING_BEND / 4 else -1 if is_elbow else 1)
        x, y, z = rot.unit(bend).tolist()
        return Limb(upper, middle, end, (x, y, z))

    @cached_property
    def _own(self) -> Array:
        """(joints,) all but the further bones that a tool took in."""
        return np.array([not name.startswith(naming.EXTRA) for name in self.skeleton.names])

    @cached_property
    def _limbs(self) -> dict[str, list[naming.Place]]:
        return naming.limbs(self.skeleton.names)

    def _leg(self, places: list[naming.Place], pair: int) -> Leg:
        ranked = {place.rank: self.skeleton.index[place.role] for place in places}
        base = self.skeleton.parents[next(iter(ranked.values()))]
        girdle, toe = ranked.pop(naming.GIRDLE, None), ranked.pop(naming.TOE, None)
        joints = tuple(ranked.values())
        bones = self.skeleton.offsets[list(joints[1:])]
        length = float(rot.length(bones).sum())
        return Leg(places[0].limb, places[0].side, pair, base, girdle, joints, toe, length, _hinge(bones, length))


def _hinge(bones: Array, length: float) -> Array:
    """A leg that sprawls bends in the upright plane through its paw."""
    reach = bones.sum(axis=0)
    if abs(reach[0]) < 0.25 * length:
        return rot.unit(LEFT - rot.unit(reach) * rot.unit(reach)[0])
    bends = rot.cross(bones[:-1], bones[1:])
    if len(bends) and rot.length(bends).max() > 0.02 * length**2:
        return rot.unit(bends[rot.length(bends).argmax()])
    return rot.unit(rot.cross(rot.UP, reach))


Body: TypeAlias = Humanoid | Creature

"""Which bones the animator moves to move each joint, found by following constraints backward."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, IntEnum, auto

import numpy as np

from ...model_server.creatures.creature import Creature
from .joints import Joints
from .layout import Layout, Link

OBJECT = -1  # the object's row in a table of channels
COPIES_ROTATION = ("COPY_TRANSFORMS", "COPY_ROTATION")
COPIES_LOCATION = ("COPY_TRANSFORMS", "COPY_LOCATION")
PARENTING = ("ARMATURE", "CHILD_OF")
TRACKS = ("DAMPED_TRACK", "TRACK_TO", "LOCKED_TRACK")
SAME_PIVOT = 0.02  # leg lengths

# The links between a joint and a control, each with whether it must be on or off for the control to count.
Route = tuple[tuple[Link, bool], ...]


class Follows(Enum):
    JOINT = auto()  # rigidly
    REACH = auto()  # the end of an IK limb
    PLANE = auto()  # the plane in which a limb bends
    TRAVEL = auto()  # the joint's position alone
    GROUND = auto()  # the joint's position over the ground


class Slides(IntEnum):
    NEVER = 0
    IF_NEEDED = 1
    ALWAYS = 2


@dataclass(frozen=True, eq=False)
class Control:
    row: int
    role: str
    follows: Follows = Follows.JOINT
    turns: bool = True
    slides: Slides = Slides.NEVER
    routes: tuple[Route, ...] = ((),)
    acts_on: int | None = None  # the bone that takes this one's channels as its own, if not itself
    ik_target: int | None = None  # the bone that it carries for IK to reach


@dataclass(frozen=True)
class Controls:
    body: tuple[Control, ...]
    root: Control  # takes the travel, on request
    chained: dict[int, str]  # the bones that IK turns, and the role that each follows


def find_controls(layout: Layout, joints: Joints, root: str | None, known: Sequence[Control]) -> Controls:
    """`known` are controls that the rig's convention gives; the rest come from its structure."""
    return _Search(layout, joints, known).run(root)


class _Search:
    def __init__(self, layout: Layout, joints: Joints, known: Sequence[Control]) -> None:
        self.layout, self.joints = layout, joints
        self.roles = joints.body.skeleton.names
        self.found = {(control.row, control.follows): control for control in known}
        self.chained: dict[int, str] = {}
        self.known_roles = {control.role for control in known}
        self.limbs = {self.roles[limb.middle]: limb for limb in joints.limbs}
        self.creature = joints.body if isinstance(joints.body, Creature) else None
        self.stumps = {self.roles[joint] for joint in self.creature.stumps} if self.creature else set()
        self.trails = {role: set(self._trail(row)) for role, row in zip(self.roles, joints.gauges, strict=True)}
        self.root_row = OBJECT

    def run(self, root: str | None) -> Controls:
        if root is not None:
            self.root_row = next((row for row in self._trail(self.layout.index[root]) if self._is_handle(row)), OBJECT)
        for role, row in zip(self.roles, self.joints.gauges, strict=True):
            if role not in self.known_roles and role not in self.stumps:
                self._trace(role, int(row), ())
        self._carry_hips()
        if self.creature:
            self._free_heels(self.creature)
        root_control = Control(self.root_row, "hips", Follows.GROUND, False, Slides.ALWAYS)
        return Controls((*self.found.values(), *self._slides()), root_control, self.chained)

    def _trace(self, role: str, row: int, route: Route, seen: tuple[int, ...] = ()) -> None:
        """Claim whatever turns the bone in `row`. Later constraints overrule earlier ones."""
        layout = self.layout
        if row in seen or row == self.root_row or self._rides_on_handle(role, row, route):
            return
        for link in layout.chains[row]:
            self._claim_chain(role, row, link, (*route, (link, True)))
        slides = Slides.ALWAYS if role == "hips" else Slides.NEVER
        for link in reversed(layout.bones[row].links):
            if link.adds and layout.can_turn[row]:
                continue
            taken = (*route, (link, True))
            if link.target and link.kind in COPIES_ROTATION and link.local:
                passed_on = slides if link.kind in COPIES_LOCATION else Slides.NEVER
                self._claim(Control(layout.index[link.target], role, slides=passed_on, routes=(taken,), acts_on=row))
            elif link.target and link.kind in COPIES_ROTATION:
                self._trace(role, layout.index[link.target], taken, (*seen, row))
            elif link.target and link.kind in TRACKS and role == "head":
                self._claim_handle(link.target, Control(0, role, turns=False, slides=Slides.ALWAYS, routes=(taken,)))
            if link.kind in COPIES_ROTATION:
                route = (*route, (link, False))
        route = (*route, *((link, False) for link in layout.chains[row]))
        parent = int(layout.parents[row])
        if layout.can_turn[row] and not self._yields_to_parent(role, row):
            self._claim(Control(row, role, slides=slides, routes=(route,)))
        elif parent >= 0 and (role == "hips" or self._same_pivot(row, parent)):
            self._trace(role, parent, route, (*seen, row))

    def _claim_chain(self, role: str, row: int, link: Link, route: Route) -> None:
        """A limb's middle joint claims the IK's target, and its pole or else the top of its chain."""
        self.chained.setdefault(row, role)
        if role in self.limbs:
            end = self.roles[self.limbs[role].end]
            self._claim_handle(link.target, Control(0, end, Follows.REACH, True, Slides.ALWAYS, (route,)))
            swivel = Control(self.layout.index[link.chain[-1]], role, Follows.PLANE, routes=(route,))
            if link.pole is not None:
                self._claim_handle(link.pole, replace(swivel, turns=False, slides=Slides.ALWAYS))
            elif link.kind == "IK" and self.chained.get(swivel.row) == self.roles[self.limbs[role].upper]:
                self._claim(swivel)
        elif link.chain[0] == self.layout.bones[row].name:
            self._claim_handle(link.target, Control(0, role, slides=Slides.ALWAYS, routes=(route,)))

    def _claim_handle(self, target: str, control: Control) -> None:
        """Of the bones that carry `target` and no other part of the body, take the outermost that has a shape."""
        if not target:
            return
        skeleton = self.joints.body.skeleton
        joint = skeleton.index[control.role]
        others = [role for role, below in zip(self.roles, skeleton.ancestry[:, joint], strict=True) if not below]
        shared = {self.root_row}.union(*(self.trails[role] for role in others))
        trail = self._pulled_by(self.layout.index[target])
        handles = [row for row in trail if row not in shared and self._is_handle(row)]
        if handles:
            shaped = [row for row in handles if self.layout.bones[row].has_shape]
            carried = next(row for row in trail if not self._is_placed(row))
            self._claim(replace(control, row=shaped[-1] if shaped else handles[0], ik_target=carried))

    def _claim(self, control: Control) -> None:
        """The first role to claim a bone keeps it, but the top of an IK chain also swivels its limb."""
        key = control.row, control.follows
        is_taken = any(other.row == control.row and other.role != control.role for other in self.found.values())
        if key in self.found and self.found[key].role == control.role:
            self.found[key] = replace(self.found[key], routes=(*self.found[key].routes, *control.routes))
        elif not is_taken or (control.follows is Follows.PLANE and control.turns):
            self.found[key] = control

    def _rides_on_handle(self, role: str, row: int, route: Route) -> bool:
        """Whether a hand or foot turns with the IK handle, which then counts on this route too."""
        for above in self.layout.lineage(row):
            handle = self.found.get((above, Follows.REACH))
            if handle and handle.role == role and self.layout.can_turn[above]:
                self._claim(replace(handle, routes=(route,)))
                return True
        return False

    def _yields_to_parent(self, role: str, row: int) -> bool:
        """Whether this is a plain bone that only passes on the movement of the hips' widget above it."""
        bones, parent = self.layout.bones, self.layout.parents[row]
        is_widget = parent >= 0 and parent != self.root_row and bones[parent].has_shape and not bones[row].has_shape
        return role == "hips" and is_widget and self._is_handle(parent) and self._same_pivot(row, parent, 10)

    def _free_heels(self, body: Creature) -> None:
        """Where a heel control swings a leg's lowest bone about the paw, the IK handle stays with the paw."""
        for key, handle in list(self.found.items()):
            joint = body.skeleton.index[handle.role]
            below = [own[own.index(joint) + 1] for leg in body.legs if joint in (own := (*leg.joints, leg.toe))[:-1]]
            if handle.follows is not Follows.REACH or handle.ik_target is None or not below or below[0] is None:
                continue
            trail = self._pulled_by(handle.ik_target)
            between = trail[: trail.index(handle.row)] if handle.row in trail else []
            if heels := [row for row in between if self.layout.bones[row].has_shape and self.layout.can_turn[row]]:
                del self.found[key]
                self._claim(replace(handle, role=self.roles[below[0]], follows=Follows.JOINT))
                self._claim(Control(heels[0], handle.role, routes=handle.routes))

    def _slides(self) -> Iterator[Control]:
        """A joint's own bone takes location keys where turning its parents does not put it in place."""
        sliding = {control.row for control in self.found.values() if control.slides is Slides.ALWAYS}
        for role, row in zip(self.roles[1:], self.joints.bones[1:].tolist(), strict=True):
            if row not in sliding and role not in self.stumps and self._is_handle(row):
                yield Control(row, role, turns=False, slides=Slides.IF_NEEDED)

    def _carry_hips(self) -> None:
        """Hips that cannot slide travel on the nearest bone above that can, or else on the object."""
        sliding = {control.row for control in self.found.values() if control.slides is Slides.ALWAYS}
        handles = [row for row in self._trail(int(self.joints.bones[0]), COPIES_LOCATION) if self._is_handle(row)]
        if sliding.isdisjoint(handles):
            carrier = handles[0] if handles else OBJECT
            self.found[carrier, Follows.TRAVEL] = Control(carrier, "hips", Follows.TRAVEL, False, Slides.ALWAYS)

    def _trail(self, row: int, kinds: tuple[str, ...] = COPIES_ROTATION) -> Iterator[int]:
        """A bone and those that carry it: what it copies, else its parent, and so on."""
        seen = set()
        while row >= 0 and row not in seen:
            seen.add(row)
            yield int(row)
            copied = [link.target for link in self.layout.bones[row].links if link.kind in kinds and not link.adds]
            row = self.layout.index[copied[-1]] if copied and copied[-1] else self.layout.parents[row]

    def _pulled_by(self, row: int) -> list[int]:
        """The bones that carry an IK target. A hind paw's heel rides on a second IK chain, so on that one's target."""
        trail = list(self._trail(row, COPIES_LOCATION))
        for at, above in enumerate(trail if self.creature else ()):
            if pulls := [link.target for link in self.layout.bones[above].links if link.kind == "IK" and link.target]:
                return [*trail[:at], *self._trail(self.layout.index[pulls[0]], COPIES_LOCATION)]
        return trail

    def _is_placed(self, row: int) -> bool:
        return any(link.kind in COPIES_LOCATION and not link.adds for link in self.layout.bones[row].links)

    def _is_handle(self, row: int) -> bool:
        return bool(self.layout.can_slide[row]) and not self._is_placed(row)

    def _same_pivot(self, row: int, other: int, leniency: float = 1) -> bool:
        heads = self.layout.rest[:, :3, 3]
        points, legs = self.joints.points(self.layout.rest), self.joints.body.legs
        span = points[legs[0].upper] - points[legs[0].end] if legs else np.ptp(points, axis=0) / 4
        limit = leniency * SAME_PIVOT * np.linalg.norm(span)
        return bool(np.linalg.norm(heads[row] - heads[other]) < limit)

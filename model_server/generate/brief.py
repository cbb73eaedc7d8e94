"""What the generator is asked for. Positions are the world's, and times are in seconds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ..arrays import Array
from ..motion.direction import Direction
from ..motion.motion import Motion


class Beat(NamedTuple):
    """What a prompt asks for from `start` until the next beat."""

    start: float
    concepts: frozenset[str]


class Strengths(NamedTuple):
    """1 is the usual pull of each condition. At 0 the network is not told of it; keys are still met."""

    prompt: float = 1.0
    style: float = 1.0
    reference: float = 1.0
    path: float = 1.0
    keys: float = 1.0


@dataclass(frozen=True, eq=False)
class Route:
    points: Array  # (points, 2)
    # Which way to face: at this angle from the way ahead, or along a direction, or toward a point.
    turn: float | None = None  # None suits the prompt
    direction: Array | None = None
    target: Array | None = None
    # When to be at each point, and which way to face there or NaN. Without them the prompt sets the pace.
    times: Array | None = None
    headings: Array | None = None

    def scaled(self, factor: float) -> "Route":
        return replace(self, points=self.points * factor, target=None if self.target is None else self.target * factor)


@dataclass(frozen=True, eq=False)
class Brief:
    start: Motion  # one pose, which tells where to begin if no key or path does
    floor: float
    beats: Sequence[Beat] = ()
    style: frozenset[str] = frozenset()
    manner: Array | None = None  # of a reference, from `frames.manner_of`
    route: Route | None = None
    keys: Motion | None = None  # whole poses; those outside the times asked for lead in and out
    partial_keys: Mapping[str, Motion] = field(default_factory=dict)  # by the part of the body that they hold
    direction: Direction = field(default_factory=Direction)
    strengths: Strengths = field(default_factory=Strengths)
    seed: int = 0
    loop: bool = False
    in_place: bool = False

    def concepts_by_beat(self) -> list[frozenset[str]]:
        return [beat.concepts | self.style for beat in self.beats] or [self.style]

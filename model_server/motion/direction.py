"""What the animator says about the gaps beyond the key poses. Times are seconds here, and frames where stored."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

FEET, HANDS = ("foot.L", "foot.R"), ("hand.L", "hand.R")
ENDS = ("auto", "rest", "moving", "cycle")  # what the motion does at the first and last key


class Timing(NamedTuple):
    """The spacing of one gap. Each amount runs from -1 to 1, and 0 leaves the predicted motion alone."""

    start: float
    end: float
    ease_out: float = 0.0  # of the first key: 1 leaves it from rest, and -1 twice as fast
    ease_in: float = 0.0  # to the second key
    favour: float = 0.0  # -1 stays near the first key, and 1 is soon near the second


class Contact(NamedTuple):
    """A foot or hand that is planted over an interval, or is free there."""

    part: str  # one of FEET or HANDS
    start: float
    end: float
    planted: bool = True


@dataclass(frozen=True)
class Direction:
    timings: Sequence[Timing] = ()
    contacts: Sequence[Contact] = ()
    rests: tuple[bool, bool] = (False, False)  # whether the body is at rest at the first and at the last key

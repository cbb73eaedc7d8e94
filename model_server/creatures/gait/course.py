"""All that is settled about a shot before any leg is placed."""

from dataclasses import dataclass

from ...arrays import Array
from .footfalls import FootfallPlanner, Footfalls
from .footing import Footing
from .key_stands import KeyStands
from .leaps import Leap
from .patterns import Pattern
from .phases import keyed_pattern, stance_middles
from .route import Route
from .timeline import Timeline


@dataclass(frozen=True, eq=False)
class Course:
    footing: Footing
    stands: KeyStands
    line: Timeline
    route: Route
    homes: Array  # (frames, legs, 3) where each paw would be in the middle of a stance
    pattern: Pattern
    footfalls: Footfalls

    @classmethod
    def of(cls, footing: Footing, stands: KeyStands, line: Timeline, route: Route, leaps: list[Leap]) -> "Course":
        homes = route.carried(stance_middles(footing, stands))
        pattern = keyed_pattern(footing, stands, line, homes)
        footfalls = FootfallPlanner(footing, stands, line, pattern, homes).plan(leaps)
        return cls(footing, stands, line, route, homes, pattern, footfalls)

"""What a motion does with its weight, frame by frame. Nothing is changed."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from ..arrays import Array
from ..creatures.creature import Body
from ..motion import rotations as rot
from ..motion.motion import Motion
from .checks import require_valid
from .flights import Flight
from .forces import FOOT_RADIUS
from .mass import MassModel
from .parts import RESTS
from .problems import Demands, Problem, find_problems, toppling
from .shot import Shot
from .style import Style
from .supports import Override, Surface

POINTS = ("heel.L", "ball.L", "heel.R", "ball.R", "wrist.L", "palm.L", "wrist.R", "palm.R", *RESTS)
_AROUND = rot.about_z(np.arange(24) * np.pi / 12)[..., 0]


class State(IntEnum):
    SUPPORT = 0
    FLIGHT = 1
    IMBALANCE = 2  # supported, but the centre of pressure is outside the support
    ADRIFT = 3  # nothing touches, and it is no free fall: swimming or flying


@dataclass(frozen=True, eq=False)
class Analysis:
    """Positions are in the world, in the scene's units."""

    frames: Array  # (frames,) the scene's numbers
    centre: Array  # (frames, 3) of mass
    state: Array  # (frames,) of `State`
    points: Array  # (frames, POINTS, 3) where a humanoid could bear weight; or two for each paw, and the trunk
    bearing: Array  # (frames, POINTS) whether it does
    ground: Array  # (frames,) the level of the lowest support
    pressure: Array  # (frames, 3) the centre of pressure on that level; NaN where feet or hands do not stand alone
    force: Array  # (frames, 3) of the ground, in body weights
    radius: float  # how far the support reaches around a point
    flights: Sequence[Flight]
    problems: Sequence[Problem]

    def polygon(self, index: int) -> Array:
        """(corners, 3) the convex support area in the frame at `index`, anticlockwise. It has none in the air."""
        points = self.points[index, self.bearing[index]]
        if not len(points):
            return points
        corners = points[(_AROUND @ points.T).argmax(axis=1)] + self.radius * _AROUND
        corners[:, 2] = self.ground[index]
        return corners


def analyse(
    body: Body,
    motion: Motion,
    *,
    floor: float,
    gravity: float = 9.81,
    mass: MassModel | None = None,
    overrides: Sequence[Override] = (),
    surface: Surface | None = None,
    style: Style | None = None,
) -> Analysis:
    """Of evenly timed `motion`, three frames or more. The options are those of `solve.apply_physics`."""
    unpinned = np.zeros(len(motion), dtype=bool)
    require_valid(motion, floor, gravity, unpinned, least_frames=3)
    shot = Shot.of(body, motion, floor, gravity, unpinned, mass=mass, overrides=overrides, surface=surface, style=style)
    demands, supports = Demands(shot), shot.supports
    state = np.select(
        [shot.flying, supports.airborne, toppling(demands)],
        [State.FLIGHT, State.ADRIFT, State.IMBALANCE],
        State.SUPPORT,
    )
    pressure = shot.centre + demands.pressure * body.leg_length
    pressure[:, 2] = supports.ground
    pressure[~shot.unaided] = np.nan
    bearing = supports.bearing.copy()
    bearing[:, bearing.shape[1] - supports.grips.shape[1] :] |= supports.grips[..., None]
    return Analysis(
        frames=np.round(motion.times * motion.fps, 3),
        centre=shot.centre,
        state=state,
        points=np.concatenate([supports.points.reshape(len(motion), -1, 3), supports.rest_points], axis=1),
        bearing=np.c_[bearing.reshape(len(motion), -1), supports.rests],
        ground=supports.ground,
        pressure=pressure,
        force=demands.force * ~shot.flying[:, None],
        radius=FOOT_RADIUS * body.leg_length,
        flights=shot.flights,
        problems=find_problems(demands),
    )

"""Where a foot or hand stands on the ground: the nearest place that bears it, such as one tread of a stair."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from .ends import BALL, HEEL, TIP, End
from .site import Site

# In leg lengths.
HALF_WIDTH = 0.04
EDGE = 0.02  # kept between a sole and an edge, and behind the heel
TOE_ROOM = 0.06
UNEVEN, USUAL_SHIFT = 0.01, 0.1  # these cost the same
STEEPEST = np.radians(40)
# The parts of a sole that may bear it, from the heel (0) to the ball (1), and what overhanging the rest costs.
SUPPORTS = ((0.0, 1.0, 0.0), (0.5, 1.0, 5.0), (0.0, 0.5, 7.0))
CRAMPED = 0.8  # the cost of having no room ahead of the toes
SHIFTS_AHEAD, SHIFTS_ASIDE = np.linspace(-1, 1, 41), np.linspace(-0.6, 0.6, 7)  # shares of the farthest


@dataclass(frozen=True, eq=False)
class Foothold:
    source: Array  # (3,) the middle of the footprint, on the level that the motion was made on
    place: Array  # (3,) and on the ground
    slope: Array  # (2,) rise along X and Y

    @property
    def tilt(self) -> Array:
        """(3,) the rotation vector from level to the slope."""
        return tilt_of(self.slope)

    def height_at(self, points: Array) -> Array:
        return self.place[2] + (points[..., :2] - self.place[:2]) @ self.slope


def tilt_of(slopes: Array) -> Array:
    """(..., 3) rotation vectors that lay level things on slopes (..., 2), up to the steepest that a foot follows."""
    axes = np.stack([slopes[..., 1], -slopes[..., 0], np.zeros(slopes.shape[:-1])], axis=-1)
    return rot.unit(axes) * np.minimum(np.arctan(rot.length(axes)), STEEPEST)


def find_foothold(end: End, stance: slice, site: Site, leg: float, farthest: float) -> Foothold:
    """The best place within `farthest` of where the source has it."""
    points = end.points[stance]
    soles = points[:, BALL] - points[:, HEEL]
    flattest = int(np.abs(soles[:, 2]).argmin())
    ahead = rot.from_axes(soles[flattest] * (1, 1, 0), rot.UP)[:2, 0]
    axes = np.array([ahead, (-ahead[1], ahead[0])])
    length, toes = (float(np.linalg.norm(part)) for part in (soles[0], points[0, TIP] - points[0, BALL]))
    on_heel = soles[flattest, 2] > 0
    middle = points[flattest, HEEL if on_heel else BALL, :2] + ahead * length * (0.5 if on_heel else -0.5)

    along = np.r_[np.linspace(-length / 2 - EDGE * leg, length / 2 + EDGE * leg, 7), length / 2 + toes]
    outline = np.array([(x, y) for x in along for y in (-HALF_WIDTH * leg, HALF_WIDTH * leg)]) @ axes
    # A foot that turns or slips where it stands needs that room too.
    swept = points[np.linspace(0, len(points) - 1, 6).astype(int)][:, [HEEL, BALL, TIP], :2].reshape(-1, 2) - middle
    outline = np.r_[outline, swept, [ahead * (along[-1] + TOE_ROOM * leg)]]
    shares = np.r_[np.repeat(np.linspace(0, 1, 7), 2), np.full(2 + len(swept), np.inf)]
    frame = stance.start + flattest

    def best_of(shifts: Array) -> tuple[float, Array, Array]:
        heights = site.under(middle + shifts[:, None] + outline, frame) / leg
        options = [_fit(outline / leg, heights, (shares >= low) & (shares <= high)) for low, high, _ in SUPPORTS]
        costs = np.array([cost + extra for (cost, _), (*_, extra) in zip(options, SUPPORTS, strict=True)])
        costs += (rot.length(shifts)[:, 0] / (USUAL_SHIFT * leg)) ** 2
        support, shift = np.unravel_index(costs.argmin(), costs.shape)
        return float(costs.min()), shifts[shift], options[support][1][shift]

    cost, shift, plane = best_of(np.zeros((1, 2)))
    if cost > 0.1 and farthest > 0:
        shifts = np.array([(x, y) for x in SHIFTS_AHEAD for y in SHIFTS_ASIDE if x * x + y * y <= 1])
        _, shift, plane = best_of(farthest * shifts @ axes)
    lowest = points[:, :TIP, 2].min(axis=1)
    # How far a hand's joints are from its skin is not known, so it keeps the height that it had over the floor.
    level = np.median(lowest if end.is_foot else lowest - end.heights[stance, :TIP].min(axis=1))
    return Foothold(np.r_[middle, level], np.r_[middle + shift, plane[2] * leg], plane[:2])


def _fit(outline: Array, heights: Array, bears: Array) -> tuple[Array, Array]:
    """For each row of `heights`, the cost and the plane (slope X, slope Y, height) of standing on these points.

    The outline's last point is the room ahead of the toes.
    """
    terms = np.c_[outline, np.ones(len(outline))]
    planes = heights[:, :-1][:, bears] @ np.linalg.pinv(terms[:-1][bears]).T
    above = (heights - planes @ terms.T) / UNEVEN
    uneven = np.where(bears, np.abs(above[:, :-1]), above[:, :-1]).max(axis=1)
    too_steep = np.maximum(np.hypot(planes[:, 0], planes[:, 1]) - np.tan(STEEPEST), 0)
    return uneven**2 + CRAMPED * np.clip(above[:, -1] / 5, 0, 1) + 50 * too_steep, planes

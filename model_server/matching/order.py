"""What one character is asked to do, and the plan for it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from ..arrays import Array
from ..errors import PoiseError
from . import pacing
from .clips import Take
from .features import pose_features
from .following import Start
from .ground import heading_along
from .library import Library
from .poses import Poses
from .repertoire import Repertoire
from .route import Route
from .tags import Choice

T = TypeVar("T")
ENDS = ("auto", "stand", "moving")
# In seconds and body sizes.
MOST_DELAY, MOST_HASTE = 1.5, 0.15
APART = np.array([0.618034, 0.414214, 0.732051])  # irrational steps keep any number of characters evenly spread
SETS_OFF = 0.3  # the speed below which a given pose stands
HARDEST_CORNERING = 5.0  # sideways acceleration


@dataclass(frozen=True, eq=False)
class Order:
    """What one character is to do. Frames count from the first, and places are as in ground.py."""

    frames: int
    way: Array  # the places of a path, or of a target on each frame
    distance: float | None = None  # to keep from the target; None for a path
    speeds: Mapping[int, float | None] = field(default_factory=dict)  # from each of these frames on
    tags: Mapping[int, str] = field(default_factory=dict)
    ends: str = "auto"
    blend: float | None = None  # seconds; None suits it to the body
    foot_lock: bool = True
    variety: float = 0.0
    seed: int = 0
    place: int = 0  # among the characters that share the seed
    stand: tuple[complex, float] = (0j, 0.0)  # the place and heading from which it goes after a target
    lead_in: Take | None = None  # a frame before the first and the first, which it must carry on from
    lead_out: Take | None = None  # the last and one after it, which it must arrive at


def planned(library: Library, order: Order) -> tuple[pacing.Plan, Start]:
    mover, fps, size = library.mover, library.fps, library.mover.size
    repertoires, speeds = _repertoires(library, order), np.array(_by_frame(order.speeds, None, order), dtype=float)
    timing, lot = _timing(order, repertoires[0], repertoires[-1])
    start = Start(*order.stand, None, timing.starts_standing, lot)
    if order.lead_in:
        own = mover.track_of(order.lead_in.motion)
        joints = Poses.of(order.lead_in.motion, None, own).motion(mover.skeleton, fps).positions
        pose = pose_features(mover, joints, own.steps, own.turns, False, fps)[1] @ library.pose_axes
        start = Start(own.places[1], own.headings[1], pose)
        timing = replace(timing, starts_standing=abs(own.steps[0]) * fps < SETS_OFF * size)
    if order.distance is not None:
        stand = start.place, start.heading
        return pacing.after_target(order.way, stand, order.distance, repertoires, speeds, timing, size, fps), start
    way = _from(start.place, order.way, size) if order.lead_in else order.way
    if order.lead_out:
        own = mover.track_of(order.lead_out.motion)
        way = _from(own.places[0], way[::-1], size)[::-1]
        timing = replace(timing, ends_standing=abs(own.steps[0]) * fps < SETS_OFF * size)
    route = Route.through(way, size)
    if not order.lead_in:
        start = replace(start, place=route.at(0), heading=heading_along(route.at(size / 4) - route.at(0)))
    return pacing.along_path(route, repertoires, speeds, timing, size, fps), start


def frames_wanted(library: Library, order: Order, most: int) -> int:
    """The order's frames, or as many as its path takes if it cannot be covered in those with any grace."""
    size, fps = library.mover.size, library.fps
    plan, _ = planned(library, order)
    speeds = _by_frame(order.speeds, None, order)
    steps = np.diff(plan.schedule)
    pulls = (steps * fps) ** 2 * plan.route.curvature(plan.schedule[1:], size) / size
    pull = np.quantile(pulls[steps >= steps.max() / 2], 0.8)  # a few corners may be sharp
    if order.distance is not None or (plan.arrives and (pull < HARDEST_CORNERING or None not in speeds)):
        return order.frames
    longest = replace(order, frames=most)
    usual = size * np.array([one.usual_speed for one in _repertoires(library, longest)])
    given = np.array(_by_frame(order.speeds, None, longest), dtype=float)
    plan, _ = planned(library, replace(longest, speeds=dict(enumerate(np.where(np.isnan(given), usual, given)))))
    if not plan.arrives:
        return order.frames
    arrival = int(plan.schedule.searchsorted(plan.route.length - 0.05 * size))
    stands = _timing(order, plan.repertoires[0], plan.repertoires[arrival])[0].ends_standing
    return min(max(order.frames, arrival + 2 + round(pacing.SETTLING * fps) * stands), most)


def _repertoires(library: Library, order: Order) -> list[Repertoire]:
    """For each frame."""
    texts = _by_frame(order.tags, "", order)
    chosen = {text: library.repertoire(Choice.parse(text)) for text in dict.fromkeys(texts)}
    if not any(len(one.speeds) for one in chosen.values()):
        raise PoiseError(
            f'No action with the tags "{", ".join(chosen)}" travels forward. Add the tag of a walk or a run to them.'
        )
    return [chosen[text] for text in texts]


def _timing(order: Order, first: Repertoire, last: Repertoire) -> tuple[pacing.Timing, float]:
    """With the lot that picks its first frame."""
    delay, haste, lot = (np.random.default_rng(order.seed).random(3) + order.place * APART) % 1
    stands = (one.has_idle if order.ends == "auto" else order.ends == "stand" for one in (first, last))
    spread = order.variety * MOST_DELAY * delay, 1 + order.variety * MOST_HASTE * (2 * haste - 1)
    return pacing.Timing(next(stands), next(stands), *spread), float(lot) if order.variety else 0.0


def _by_frame(changes: Mapping[int, T], default: T, order: Order) -> list[T]:
    frames = sorted(changes)
    values = [default, *(changes[frame] for frame in frames)]
    return [values[place] for place in np.searchsorted(frames, np.arange(order.frames), "right").tolist()]


def _from(place: complex, way: Array, size: float) -> Array:
    """A path that begins at a given pose. Its first points are dropped while they lie beside that."""
    far = np.abs(way - place) > size
    return np.r_[place, way[far.argmax() if far.any() else -1 :]]

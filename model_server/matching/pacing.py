"""When a character should be where: its schedule along a path, or after a target that moves."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from ..arrays import Array
from .ground import FORWARD, smoothed, spin
from .repertoire import Repertoire
from .route import Route

# In seconds.
SETTING_OFF, SETTLING = 0.6, 1.3
EASING, EASING_A_SPEED = 0.22, 0.04  # the blur of a change of speed, and more for each body size a second
HURRY, HURRY_TIME = 1.25, 3.0  # how much faster than planned a late character may go
SAME_SPEED = 0.1
CREEPING, SPURT = 0.75, 1.5  # a share of the slowest gait's speed; body sizes


@dataclass(frozen=True, eq=False)
class Plan:
    route: Route
    schedule: Array  # (frames,) the distance along it
    repertoires: Sequence[Repertoire]  # for each frame
    fastest: Array  # (frames,) in the scene's units a second
    stops: bool  # whether it comes to rest on the route's end
    notes: tuple[str, ...] = ()
    arrives: bool = True


@dataclass(frozen=True)
class Timing:
    starts_standing: bool
    ends_standing: bool
    delay: float = 0.0  # seconds
    haste: float = 1.0  # times the speed that it would otherwise have


def along_path(
    route: Route, repertoires: Sequence[Repertoire], speeds: Array, timing: Timing, size: float, fps: float
) -> Plan:
    """`speeds` (frames,) are in the scene's units a second. Where they are NaN, the path is made to fill the time."""
    seconds = np.arange(len(speeds)) / fps
    lead = min(_lead(timing), seconds[-1] / 3)
    going = np.clip((seconds - lead) * fps + 1, 0, 1)
    counted = going * (seconds < seconds[-1] - min(SETTLING, seconds[-1] / 3) * timing.ends_standing)
    wanted = speeds * timing.haste / size
    cruise = _filling(repertoires, wanted, counted / fps, route.length / size * max(timing.haste, 1))
    notes = []
    if (off := np.abs(cruise - wanted) > SAME_SPEED * wanted).any():
        frame = int(off.argmax())
        notes.append(
            f"The library has nothing at a speed of {speeds[frame]:.3g}, so the character goes at "
            f"{cruise[frame] * size:.3g}. Add an action at that speed."
        )
    distances = np.r_[0, np.cumsum((cruise * going)[:-1])] * size / fps
    arrives = bool(distances[-1] >= (1 - 1e-3) * route.length)
    stops = arrives and (timing.ends_standing or distances[-1] > route.length + size / 2)
    if not arrives:
        notes.append(
            f"The character gets {distances[-1] / route.length:.0%} of the way in these frames. "
            "Give it more frames, a higher speed or a faster action."
        )
    schedule = _eased(np.minimum(distances, route.length) if stops else distances, cruise.max(), fps)
    fastest = HURRY * size * maximum_filter1d(cruise, round(HURRY_TIME * fps) | 1)
    return Plan(route, schedule, repertoires, fastest, stops, tuple(notes), arrives)


def after_target(
    trail: Array,
    start: tuple[complex, float],
    distance: float,
    repertoires: Sequence[Repertoire],
    speeds: Array,
    timing: Timing,
    size: float,
    fps: float,
) -> Plan:
    """The way of a point that makes for the target from `start` until it is `distance` away, no faster than `speeds`.

    Where those are NaN it keeps up with the target, and closes a gap at the library's usual speed.
    """
    late = np.maximum(np.arange(len(trail)) - timing.delay * fps / 2, 0)
    trail = smoothed(np.interp(late, np.arange(len(trail)), trail), 0.1 * fps)
    own = maximum_filter1d(np.abs(np.gradient(trail)) * fps, round(HURRY_TIME * fps) | 1)
    least, usual, top = size * np.array([(one.least_speed, one.usual_speed, one.top_speed) for one in repertoires]).T
    limits = np.minimum(np.where(np.isnan(speeds), np.maximum(HURRY * own, usual), speeds) * timing.haste, top)
    limits = np.where(limits > 0, np.maximum(limits, least), 0)
    # A target that creeps is followed in spurts, but for the last of its way.
    remaining = np.r_[np.abs(np.diff(trail))[::-1].cumsum()[::-1], 0]
    creeps = (own < CREEPING * least) & (remaining > 0.05 * size) & (np.arange(len(trail))[::-1] > HURRY_TIME * fps)
    way = _chase(start[0], trail, distance, limits / fps, np.where(creeps, SPURT * size, 0))
    distances = np.r_[0, np.cumsum(np.abs(np.diff(way)))]
    notes = []
    if (behind := abs(trail[-1] - way[-1]) - distance) > size:
        notes.append(f"The character ends {behind:.3g} behind the target. Slow that down, or add a faster action.")
    stops = bool(distances[-1] - distances[max(len(way) - round(SETTLING * fps), 0)] < 0.05 * size)
    route = Route.through(way, size, FORWARD * spin(start[1]))
    return Plan(route, smoothed(distances, EASING * fps), repertoires, HURRY * limits, stops, tuple(notes))


def _chase(place: complex, trail: Array, distance: float, strides: Array, slack: Array) -> Array:
    """Once it has caught up, it waits until the gap has grown by `slack` (frames,)."""
    places, waits = [place], False
    for target, stride, allowed in zip(*(row[1:].tolist() for row in (trail, strides, slack)), strict=True):
        gap = target - places[-1]
        excess = max(abs(gap) - distance, 0)
        waits = waits and excess < allowed
        places.append(places[-1] + gap / (abs(gap) or 1) * (0 if waits else min(excess, stride)))
        waits = waits or excess <= stride
    return np.array(places)


def _lead(timing: Timing) -> float:
    return (SETTING_OFF + timing.delay) * timing.starts_standing


def _filling(repertoires: Sequence[Repertoire], wanted: Array, seconds: Array, length: float) -> Array:
    """The speeds, made feasible. Those left open are the lowest that cover `length` in `seconds` (frames,)."""
    kinds = list(dict.fromkeys(repertoires))
    kind_of = np.array([kinds.index(one) for one in repertoires])

    def speeds_at(factor: float) -> Array:
        speeds = np.zeros(len(wanted))
        for kind, repertoire in enumerate(kinds):
            asked = wanted[kind_of == kind]
            speeds[kind_of == kind] = repertoire.feasible(
                np.where(np.isnan(asked), factor * repertoire.usual_speed, asked)
            )
        return speeds

    low, high = 1e-2, 1e2
    for _ in range(20):
        middle = np.sqrt(low * high)
        low, high = (middle, high) if speeds_at(middle) @ seconds < length else (low, middle)
    return speeds_at(high)


def _eased(distances: Array, speed: float, fps: float) -> Array:
    """Starts and stops take longer at speed."""
    steps = gaussian_filter1d(np.diff(distances), (EASING + EASING_A_SPEED * speed) * fps, mode="reflect")
    return np.r_[0, np.cumsum(steps)]

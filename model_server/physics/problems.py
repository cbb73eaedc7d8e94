"""Where a motion breaks the rules of physics, why, and what timing would keep them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.contacts import runs
from . import forces
from .flights import Flight, frame_number, name_frames
from .shot import Shot

# What passes unremarked. Captured motion and fitted curves are never exact.
FORCE_MARGIN, PUSH_MARGIN = 0.3, 1.25  # body weights; a share of the strongest push
BALANCE_MARGIN, ARC_MARGIN = 0.05, 0.04  # leg lengths
SPIN_MARGIN = 0.2  # radians away from a steady turn
TIMING_MARGIN = 0.12  # a share of the time in the air
FORCE_BLUR, BRIEF, SAME_MOVE = 0.04, 0.12, 0.3  # seconds
STRETCHES = np.geomspace(1.15, 6, 20)
REASONS = {
    "friction": "the body starts, stops or turns faster than its feet can grip",
    "pull": "the body drops faster than gravity could pull it",
    "push": "the legs push harder than legs can",
    "balance": "the weight is outside the support, so the body would topple",
}


@dataclass(frozen=True)
class Problem:
    """Frames are the scene's, and both belong to the problem."""

    kind: str  # "timing", "arc" or "spin" in the air; "friction", "pull", "push" or "balance" on the ground
    start: int
    end: int
    text: str  # a sentence or two: the frames, the cause and the way out
    stretch: float | None = None  # these frames would be right if they took this many times as long


@dataclass(frozen=True, eq=False)
class Demands:
    """What a motion asks of the ground, in body weights and leg lengths. `stretch` slows the motion down."""

    shot: Shot

    @cached_property
    def _acceleration(self) -> Array:
        blur = FORCE_BLUR * self.shot.motion.fps
        smooth = gaussian_filter1d(forces.acceleration_of(self.shot), blur, axis=0, mode="nearest")
        return smooth / forces.weight_of(self.shot)

    @cached_property
    def _tipping(self) -> Array:
        """(frames, 3) the pressure centre's way from under the centre of mass, times the upward force."""
        shot = self.shot
        height = (shot.centre[:, 2] - shot.supports.ground)[:, None] / shot.body.leg_length
        torque = forces.torque_on(shot, shot.motion) / forces.weight_of(shot)
        return (rot.cross(rot.UP, torque) - height * self._acceleration) * (1, 1, 0)

    @cached_property
    def outline(self) -> tuple[Array, Array]:
        directions = forces.outline_directions(self.shot)
        return directions, forces.outside_support(self.shot, directions)

    @property
    def force(self) -> Array:
        return self._acceleration + rot.UP

    @property
    def pressure(self) -> Array:
        """(frames, 3) the way from the centre of mass to above the centre of pressure."""
        return self._tipping / np.maximum(self.force[:, 2:], FORCE_MARGIN)

    def leaning(self, frames: slice = slice(None), stretch: float = 1.0) -> Array:
        """(frames, directions) how far the pressure centre is beyond the outline, times the upward force."""
        push, (directions, outside) = np.maximum(self._acceleration[frames, 2:] / stretch**2 + 1, 0), self.outline
        tipping = rot.dot(directions[frames], self._tipping[frames, None])[..., 0] / stretch**2
        return outside[frames] * push + tipping

    def excesses(self, frames: slice = slice(None), stretch: float = 1.0) -> dict[str, Array]:
        """For each rule of the ground, (frames,) how far it is broken; negative where it is kept."""
        shot, force = self.shot, self._acceleration[frames] / stretch**2 + rot.UP
        push, leaning = np.maximum(force[:, 2], 0), self.leaning(frames, stretch).max(axis=1)
        found = {
            "friction": np.hypot(*force[:, :2].T) - shot.style.friction * (push + forces.SLACK) - FORCE_MARGIN,
            "pull": -force[:, 2] - FORCE_MARGIN,
            "push": push - PUSH_MARGIN * forces.strongest_push(shot),
            "balance": leaning - BALANCE_MARGIN * np.maximum(push, 1) - forces.SLACK * np.maximum(1 - push, 0),
        }
        return {kind: np.where(shot.unaided[frames], excess, -1.0) for kind, excess in found.items()}


def find_problems(demands: Demands) -> list[Problem]:
    shot = demands.shot
    in_the_air = [problem for flight in shot.flights if (problem := _in_the_air(shot, flight))]
    return sorted([*in_the_air, *_on_the_ground(demands)], key=lambda problem: problem.start)


def _in_the_air(shot: Shot, flight: Flight) -> Problem | None:
    motion, leg = shot.motion, shot.body.leg_length
    if flight.steps < 3:
        return None
    frames = name_frames(motion, flight.start, flight.stop)
    ends = frame_number(motion, flight.first), frame_number(motion, flight.last)
    right = flight.steps_for(flight.rise)
    if flight.is_whole and abs(right - flight.steps) > max(2.0, TIMING_MARGIN * flight.steps):
        move = "jump" if flight.rise > ARC_MARGIN * leg else "fall"
        text = (
            f"The {move} in {frames} is too {'slow' if right < flight.steps else 'fast'} for its height: it takes "
            f"{flight.steps} frames, and gravity would take {max(round(right), 1)}."
        )
        return Problem("timing", *ends, text, max(right, 2.0) / flight.steps)
    # Summed twice, what the acceleration lacks is the path's distance from a free fall.
    lacking = shot.bend[flight.first : flight.last - 1] + np.outer(shot.pulls[flight.first + 1 : flight.last], rot.UP)
    if _off_line(np.cumsum(np.cumsum(np.pad(lacking, ((2, 0), (0, 0))), axis=0), axis=0)) > ARC_MARGIN * leg:
        return Problem("arc", *ends, f"In {frames} the body is in the air but does not follow a free fall.")
    momentum, inertia = shot.mass.spin(motion[flight.first : flight.last + 1])
    turning = np.linalg.solve(inertia, (momentum - momentum.mean(axis=0))[..., None])[..., 0] / motion.fps
    if _off_line(np.cumsum(turning, axis=0)) > SPIN_MARGIN:
        return Problem("spin", *ends, f"In {frames} the body changes its spin with nothing to push against.")
    return None


def _off_line(path: Array) -> float:
    """The greatest distance of (frames, 3) from the nearest steady motion."""
    steps = np.arange(len(path))
    slope, start = np.polyfit(steps, path, 1)
    return float(rot.length(path - np.outer(steps, slope) - start).max())


def toppling(demands: Demands) -> Array:
    """(frames,) whether the pressure centre is outside the support for long enough to show."""
    outside = demands.excesses()["balance"] > 0
    for start, stop in runs(outside):
        outside[start:stop] = stop - start >= BRIEF * demands.shot.motion.fps
    return outside


def _on_the_ground(demands: Demands) -> Iterator[Problem]:
    """One problem for each move, named after the first rule that it breaks."""
    shot = demands.shot
    broken = {kind: excess > 0 for kind, excess in demands.excesses().items()} | {"balance": toppling(demands)}
    wrong = np.any(list(broken.values()), axis=0)
    for start, stop in runs(~wrong):
        between = start > 0 and stop < len(wrong) and not shot.flying[start:stop].any()
        wrong[start:stop] = between and stop - start < SAME_MOVE * shot.motion.fps
    for start, stop in runs(wrong):
        kind = next(kind for kind in REASONS if broken[kind][start:stop].any())
        stretch = _stretch(demands, start, stop)
        text = f"In {name_frames(shot.motion, start, stop)} {REASONS[kind]}."
        if stretch:
            text += f" The move needs {stretch:.1f} times as long."
        yield Problem(kind, frame_number(shot.motion, start), frame_number(shot.motion, stop - 1), text, stretch)


def _stretch(demands: Demands, start: int, stop: int) -> float | None:
    """How much slower a move on the ground must be, if that helps."""
    shot = demands.shot
    if beside := [flight for flight in shot.flights if flight.start <= stop + 1 and flight.stop >= start - 1]:
        # The flight decides how fast the body leaves or arrives, so only a push that is faster still gains by time.
        fastest = np.abs(np.diff(shot.centre[max(start - 1, 0) : stop + 1, 2])).max()
        needed = max(np.sqrt(2 * flight.pull * np.ptp(flight.heights)) for flight in beside)
        return float(fastest / needed) if STRETCHES[0] * needed < fastest < STRETCHES[-1] * needed else None
    for stretch in STRETCHES:
        if all(excess.max() <= 0 for excess in demands.excesses(slice(start, stop), stretch).values()):
            return float(stretch)
    return None

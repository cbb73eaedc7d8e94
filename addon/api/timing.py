"""Where a shot's timing makes a move impossible, and the retiming that mends it."""

from collections.abc import Sequence
from dataclasses import dataclass

import bpy
import numpy as np

from ...model_server.errors import PoiseError
from ...model_server.physics.analysis import Analysis
from ...model_server.physics.flights import Flight
from ...model_server.physics.problems import Problem
from ...model_server.physics.style import Style
from ...model_server.physics.timing import retiming
from ...model_server.steps import Steps, as_part
from ..scene import world
from ..scene.keys import LAST_FRAME
from ..scene.replay import MAX_FRAMES
from ..scene.retiming import Keys, revise_keys
from ..scene.rig import Rig
from ..scene.weighing import analysis_in_steps
from .arguments import flag, frame_range, number, require_posable, within
from .pass_function import stepped

ROUNDS = 3  # new timing moves the frames at which feet leave and land, and sharpens the forces, so it is refined
AROUND_JUMP, LONGEST_JUMP = 5.0, 20.0  # seconds
NEAR_ENOUGH = 0.02  # of a jump's height
KEPT_CLEARANCE = 0.3  # of a lowered pose's height above the ground


@dataclass(frozen=True)
class Retiming:
    moves: dict[float, float]  # the old and the new frame of each key pose that moved
    problems: tuple[Problem, ...]  # that this was for, in the old frames
    notes: tuple[str, ...] = ()  # from the passes that ran again


@dataclass(frozen=True)
class Jump:
    """A jump's timing, in frames of the scene."""

    take_off: float  # the last frame on the ground
    landing: float  # and the first one on it again
    seconds: float
    height: float  # by which free fall raises the centre of mass in that time
    notes: tuple[str, ...] = ()


@stepped
def check_physics(
    armature: bpy.types.Object,
    start: float | None = None,
    end: float | None = None,
    *,
    floor: bpy.types.Object | float | None = None,
    friction: float = 1.0,
    hang_time: float = 0.0,
    impact: float = 0.0,
) -> Steps[list[Problem]]:
    """Where the animation, as it plays, breaks the rules of physics, and why. Nothing changes.

    The options are those of `physics`.
    """
    rig, (first, last) = Rig.of(armature, read_only=True), _range(start, end)
    found = yield from analysis_in_steps(
        rig, first, last, world.choose_floor(floor), _settings(friction, hang_time, impact)
    )
    return list(found.problems)


@stepped
def fix_timing(
    armature: bpy.types.Object,
    start: float | None = None,
    end: float | None = None,
    *,
    floor: bpy.types.Object | float | None = None,
    friction: float = 1.0,
    hang_time: float = 0.0,
    impact: float = 0.0,
) -> Steps[Retiming]:
    """Slide the animator's keys in time, so that each jump lasts as long as its height needs and no move is too fast.

    Later keys go along, and the passes run again. The options are those of `physics`.
    """
    require_posable(armature)
    span, settings = _range(start, end), _settings(friction, hang_time, impact)

    def change(keys: Keys) -> Steps[tuple[Problem, ...]]:
        first: tuple[Problem, ...] = ()
        for done in range(ROUNDS):
            analysing = keys.analysed(span, settings)
            found = yield from as_part(analysing, done / ROUNDS, (done + 1) / ROUNDS)
            problems = tuple(problem for problem in found.problems if problem.stretch)
            warp = retiming(keys.poses, problems, [_ends(found, flight) for flight in found.flights])
            if not warp.moves:
                break
            keys.retime(warp)
            first = first or problems
        if not keys.warp.moves:
            raise PoiseError(f"No move in frames {span[0]:g} to {span[1]:g} needs other timing. Nothing was changed.")
        return first

    problems, warp, outcome = yield from revise_keys(armature, world.choose_floor(floor), change)
    moves = {old: new for old, new in zip(warp.old.tolist(), warp.new.tolist(), strict=True) if old != new}
    return Retiming(moves, problems, outcome.notes)


@stepped
def set_jump_height(
    armature: bpy.types.Object,
    height: float,
    frame: float | None = None,
    *,
    floor: bpy.types.Object | float | None = None,
    apply: bool = True,
) -> Steps[Jump]:
    """Make the jump nearest to `frame` raise the centre of mass by `height`, and return its timing.

    The key poses in the air go up or down, and keys slide in time to suit. Without `apply`, nothing changes.
    """
    require_posable(armature)
    scene, ground = bpy.context.scene, world.choose_floor(floor)
    fps, frame = (
        world.frame_rate(),
        within("frame", scene.frame_current if frame is None else frame, -LAST_FRAME, LAST_FRAME),
    )
    if number("height", height) <= 0:
        raise PoiseError(f"The jump's height is {height:g}. Give a distance above zero.")
    span = frame - AROUND_JUMP * fps, frame + AROUND_JUMP * fps
    if not flag("apply", apply):
        found = yield from analysis_in_steps(Rig.of(armature, read_only=True), *span, ground)
        flight = _jump_near(found, frame, height, fps)
        take_off, steps = _ends(found, flight)[0], flight.steps_for(height)
        return Jump(take_off, take_off + steps, steps / fps, height)

    def change(keys: Keys) -> Steps[tuple[Analysis, Flight]]:
        near = frame
        for done in range(ROUNDS + 1):
            analysing = keys.analysed(span, {})
            found = yield from as_part(analysing, done / (ROUNDS + 1), (done + 1) / (ROUNDS + 1))
            flight = _jump_near(found, near, height, fps)
            (first, last), steps = _ends(found, flight), max(round(flight.steps_for(height)), 2)
            if done == ROUNDS or (steps == flight.steps and abs(flight.rise - height) < NEAR_ENOUGH * height):
                break
            _raise_poses(keys, found, flight, height)
            warp = retiming(keys.poses, [Problem("timing", round(first), round(last), "", steps / flight.steps)])
            keys.retime(warp)
            near = warp((first + last) / 2)
        return found, flight

    (found, flight), _, outcome = yield from revise_keys(armature, ground, change)
    return Jump(*_ends(found, flight), flight.steps / fps, flight.free_rise, outcome.notes)


def _raise_poses(keys: Keys, found: Analysis, flight: Flight, height: float) -> None:
    """Scale the arc over the line from take-off to landing, until its top is at `height`."""
    (first, last), poses = _ends(found, flight), keys.poses
    aloft = np.flatnonzero((poses > first) & (poses < last))
    if not len(aloft):
        raise PoiseError(f"The jump in frames {first:g} to {last:g} has no key pose in the air. Key one at its top.")
    across = (poses[aloft] - first) / (last - first)
    arch = across * (1 - across)
    clearance = np.interp(poses[aloft], found.frames, found.points[..., 2].min(axis=1) - found.ground)
    lifts = np.maximum((height - flight.rise) * arch / arch.max(), (KEPT_CLEARANCE - 1) * np.maximum(clearance, 0))
    keys.lift(poses[aloft[0] - 1 : aloft[-1] + 2], np.pad(lifts, 1))


def _jump_near(found: Analysis, frame: float, height: float, fps: float) -> Flight:
    def distance(flight: Flight) -> float:
        first, last = _ends(found, flight)
        return max(first - frame, frame - last)

    jumps: Sequence[Flight] = [flight for flight in found.flights if flight.is_whole and flight.steps > 2]
    if not jumps:
        raise PoiseError(
            f"There is no jump with a take-off and a landing near frame {frame:g}. Go to one, or mark its frames as "
            "In the Air in the Supports panel."
        )
    flight = min(jumps, key=distance)
    if height < (climb := flight.heights[-1] - flight.heights[0]):
        raise PoiseError(f"This jump lands {climb:.3g} higher than it takes off. Give at least that height.")
    if (seconds := flight.steps_for(height) / fps) > LONGEST_JUMP:
        raise PoiseError(f"A jump of {height:g} lasts {seconds:.3g} seconds. Check the height and the scene's units.")
    return flight


def _ends(found: Analysis, flight: Flight) -> tuple[float, float]:
    return float(found.frames[flight.first]), float(found.frames[flight.last])


def _range(start: float | None, end: float | None) -> tuple[float, float]:
    first, last = frame_range(start, end)
    if not 2 <= np.floor(last) - np.ceil(first) <= MAX_FRAMES:
        raise PoiseError(f"The range is {first:g} to {last:g}. Choose one of 3 to {MAX_FRAMES:,} frames.")
    return first, last


def _settings(friction: float, hang_time: float, impact: float) -> dict[str, float]:
    given = {"friction": friction, "hang_time": hang_time, "impact": impact}
    return Style(**{name: number(name.replace("_", " "), value) for name, value in given.items()}).unusual()

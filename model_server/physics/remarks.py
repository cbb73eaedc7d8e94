"""What the animator should know about a result: where physics fell short, or changed a jump's height by much."""

from collections.abc import Iterator

from ..arrays import Array
from ..creatures.creature import Creature
from ..motion.contacts import runs
from ..motion.motion import Motion
from .flights import name_frames
from .path import PREPARATION
from .problems import Demands, Problem, find_problems
from .shot import PINNED_FLIGHT, Shot

NOTABLE_RISE = 0.3  # leg lengths
# The rules give way a little, so only a move whose time is off by this factor is named.
NOTABLE_STRETCH = 1.3
NOTABLE_DRIFT = 0.3  # seconds


def remarks(shot: Shot, posed: Motion, unsettled: Array) -> Iterator[str]:
    """`unsettled` (frames,) is where the solver had not converged when it stopped."""
    if len(posed) < 3:
        return
    if spans := runs(unsettled):
        frames = name_frames(posed, spans[0][0], spans[-1][1])
        yield f"Physics did not converge in {frames}. The motion there is only nearer to a possible one."
    if is_creature := isinstance(shot.body, Creature):
        yield from _left_alone(shot)
    result = shot.showing(posed)
    for keyed, flown in zip(shot.flights, result.flights, strict=True):
        if keyed.is_whole and abs(flown.rise - keyed.rise) > NOTABLE_RISE * shot.body.leg_length:
            yield (
                f"The jump in {name_frames(posed, keyed.start, keyed.stop)} is now "
                f"{'higher' if flown.rise > keyed.rise else 'lower'} than keyed, to fit its time in the air. "
                "Fix Timing keeps the height instead."
                + " For a creature that is not modelled at its real size, check Life Size."
                * is_creature
            )
    contested = posed.times[shot.flight_weights == PINNED_FLIGHT] * posed.fps
    # Beside a pin, such as the first pose, there is no time to prepare for any move.
    free = (posed.times * posed.fps).round()[shot.seconds_from(shot.pinned) > PREPARATION / 2]
    is_strict = shot.style.force == shot.style.balance == 1
    for problem in find_problems(Demands(result)):
        if problem.kind in ("timing", "arc", "spin"):
            is_slight = problem.stretch and 1 / NOTABLE_STRETCH < problem.stretch < NOTABLE_STRETCH
            if _any_within(contested, problem) and not is_slight:
                yield f"{problem.text} A pinned pose keeps physics from mending it."
        elif is_strict and (problem.stretch or 0) > NOTABLE_STRETCH and _any_within(free, problem):
            yield f"{problem.text} Press Fix Timing."


def _left_alone(shot: Shot) -> Iterator[str]:
    way_out = "For a leap, mark the body as In the Air in the Supports panel."
    drifts = runs(shot.supports.airborne & ~shot.flying)
    if not shot.body.legs and not shot.flying.any():
        yield f"A creature without legs is taken to crawl, swim or fly, and stays as keyed. {way_out}"
    elif spans := [span for span in drifts if span[1] - span[0] > NOTABLE_DRIFT * shot.motion.fps]:
        yield f"In {name_frames(shot.motion, *spans[0])} the creature flies or swims, and stays as keyed. {way_out}"


def _any_within(frames: Array, problem: Problem) -> bool:
    return bool(((frames >= problem.start) & (frames <= problem.end)).any())

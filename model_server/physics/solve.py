"""The physics pass: the nearest motion to the animator's that obeys gravity, momentum and balance."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array
from ..creatures.creature import Body
from ..errors import PoiseError
from ..motion import rotations as rot
from ..motion.contacts import runs
from ..motion.loops import Loop
from ..motion.motion import Motion
from ..steps import Steps, as_part, finish
from .carry import carry
from .checks import require_valid
from .compensation import balancing_swing
from .flights import largest_change, name_frames, require_possible
from .mass import MassModel
from .path import impact_dips, shift_in_steps
from .remarks import remarks
from .shot import Shot
from .spin import steadied, steady_turns
from .style import Style
from .supports import Override, Surface
from .windows import MARGIN, windows

ROUNDS, LEAST_SHARE = 5, 0.5
SETTLED, UNSETTLED, LARGEST_SLIP = 0.003, 0.05, 0.15  # leg lengths


class Mended(NamedTuple):
    motion: Motion
    notes: tuple[str, ...] = ()  # what could not be mended, and why


def apply_physics(
    body: Body,
    motion: Motion,
    *,
    floor: float,
    gravity: float = 9.81,
    pinned: Array | None = None,
    strength: float = 1.0,
    **options: Any,
) -> Motion:
    """The motion that `physics_in_steps` makes with these options."""
    return finish(
        physics_in_steps(body, motion, floor=floor, gravity=gravity, pinned=pinned, strength=strength, **options)
    ).motion


def physics_in_steps(
    body: Body,
    motion: Motion,
    *,
    floor: float,
    gravity: float = 9.81,
    pinned: Array | None = None,
    strength: float = 1.0,
    mass: MassModel | None = None,
    overrides: Sequence[Override] = (),
    surface: Surface | None = None,
    style: Style | None = None,
) -> Steps[Mended]:
    """Mend evenly timed `motion`. `gravity` is in scene units/s^2 along -Z, and `floor` is a world height.

    Frames that are true in `pinned` are held exactly. `strength` runs from 0, no change, to 1.
    `surface` takes the floor's place wherever it has a height.
    """
    pinned = np.zeros(len(motion), dtype=bool) if pinned is None else np.asarray(pinned, dtype=bool)
    require_valid(motion, floor, gravity, pinned)
    if not 0 <= strength <= 1:
        raise PoiseError(f"The strength of physics is {strength}. Choose one from 0 to 1.")
    if len(motion) < 3 or strength == 0 or pinned.all():
        return Mended(motion)
    yield 0.0
    mass, loop = mass or MassModel.of(body), Loop.find(motion, body.leg_length, MARGIN)
    whole, pins, own = motion, pinned, slice(0, len(motion))
    if loop:
        seams = loop.frames == 0
        whole, pins, own = loop.unrolled(), loop.repeated_pins(pinned), loop.original
        mass, overrides = _repeated(loop, mass, overrides)
    shot = Shot.of(body, whole, floor, gravity, pins, mass=mass, overrides=overrides, surface=surface, style=style)
    if loop:
        shot = replace(shot, ends=seams)
    for flight in shot[own].flights if shot.style.flight else ():
        require_possible(body, motion, flight)
    yield 0.05
    posed, notes = yield from as_part(_by_windows(shot, own, strength), 0.05, 1)
    posed = loop.closed(posed) if loop else posed
    root, local = posed.root.copy(), posed.local.copy()
    root[pinned], local[pinned] = motion.root[pinned], motion.local[pinned]
    return Mended(replace(motion, root=root, local=local), notes)


def _repeated(loop: Loop, mass: MassModel, overrides: Sequence[Override]) -> tuple[MassModel, list[Override]]:
    """What is held and supported at some time of a loop is so in each lap."""
    (first, last), half = loop.motion.times[[0, -1]], 0.5 / loop.motion.fps
    count = loop.margin // (len(loop.motion) - 1) + 1

    def laps(start: float, end: float) -> Iterator[tuple[float, float]]:
        for delay in np.arange(-count, count + 1) * (last - first):
            yield max(start, first - half) + delay, min(end, last - half) + delay

    if mass.held is not None:
        spans = [(part, laps(*part.held) if np.isfinite(part.held).any() else [part.held]) for part in mass.segments]
        mass = MassModel.of_segments([part._replace(held=span) for part, times in spans for span in times])
    return mass, [Override(item.part, *span, item.supported) for item in overrides for span in laps(*item[1:3])]


def _by_windows(shot: Shot, own: slice, strength: float) -> Steps[tuple[Motion, tuple[str, ...]]]:
    """The whole shot mended, and the notes on its `own` frames."""
    root, local, notes = shot.motion.root.copy(), shot.motion.local.copy(), list[str]()
    parts = windows(shot.flying, shot.motion.fps)
    for done, (frames, shares) in enumerate(parts):
        part = shot[frames]
        # Each frame is reported by the window that has the last word on it.
        later = parts[done + 1] if done + 1 < len(parts) else None
        stop = later.frames.start + int(np.argmax(later.shares >= 0.5)) if later else frames.stop
        start = frames.start + int(np.argmax(shares >= 0.5))
        told = slice(max(start, own.start) - frames.start, max(min(stop, own.stop) - frames.start, 0))
        try:
            posed, unsettled = yield from as_part(_mended(part, strength), done / len(parts), (done + 1) / len(parts))
        except np.linalg.LinAlgError as error:
            raise _no_solution(part.motion, told.start, told.stop) from error
        _require_sound(part[told], posed[told])
        notes += remarks(part[told], posed[told], unsettled[told]) if strength == 1 else []
        root[frames] += shares[:, None] * (posed.root - root[frames])
        mixed = np.flatnonzero((shares > 0) & (shares < 1))
        local[frames][mixed] = rot.slerp(local[frames][mixed], posed.local[mixed], shares[mixed, None])
        local[frames][shares == 1] = posed.local[shares == 1]
    return replace(shot.motion, root=root, local=local), tuple(notes)


def _mended(shot: Shot, strength: float) -> Steps[tuple[Motion, Array]]:
    """Shift the centre of mass and turn the body about it. Bending the legs to suit upsets both, so they repeat.

    Also returns the frames in which the last round still changed much.
    """
    posed, turns = shot.motion, np.tile(rot.IDENTITY, (len(shot.motion), 1, 1))
    shift, wanted, swing = np.zeros_like(shot.centre), None, balancing_swing(shot)
    share, last_step = 1.0, shift
    for attempt in range(ROUNDS):
        # Balance depends on how hard the ground pushes, which the flights must decide first.
        roughly = attempt == 0 and bool(shot.flying.any())
        turns = steady_turns(shot, posed, turns)
        solving = shift_in_steps(shot, posed, roughly=roughly, wanted=wanted)
        step = (yield from as_part(solving, attempt / (ROUNDS + 1), (attempt + 1) / (ROUNDS + 1))) - shift
        share = _damped(share, last_step, step)
        shift, last_step = shift + share * step, 0 * step if roughly else step
        if roughly and shot.style.impact:
            wanted = shift * rot.UP + impact_dips(shot, shift)
        posed = carry(shot, shift, turns, swing)
        change = share * rot.length(step)[:, 0] / shot.body.leg_length
        if not roughly and change.max() < SETTLED:
            break
    yield ROUNDS / (ROUNDS + 1)
    if strength < 1:
        posed = carry(shot, shift * strength, rot.slerp(rot.IDENTITY, turns, strength), swing.times(strength))
    else:
        posed = steadied(shot, posed)
    return posed, change > UNSETTLED


def _damped(share: float, last_step: Array, step: Array) -> float:
    """How much of `step` to take, after `share` of the last. Aitken's rule stops rounds from swinging to and fro."""
    turn = last_step - step
    if not (last_step.any() and turn.any()):
        return 1.0
    return float(np.clip(share * np.vdot(last_step, turn) / np.vdot(turn, turn), LEAST_SHARE, 1))


def _require_sound(shot: Shot, posed: Motion) -> None:
    ends = [limb.end for limb in shot.limbs]
    moved = rot.length(posed.positions - shot.motion.positions)[..., 0]
    slips = moved[:, ends] - rot.length(shot.hover)[..., 0]
    planted = (slips * shot.supports.fixed).max(axis=1, initial=0) < LARGEST_SLIP * shot.body.leg_length
    near = moved.max(axis=1) < 2 * largest_change(shot.body)
    if failed := runs(~(planted & near)):  # NaN is neither
        raise _no_solution(shot.motion, *failed[0])


def _no_solution(motion: Motion, start: int, stop: int) -> PoiseError:
    return PoiseError(
        f"Physics found no possible motion near the one in {name_frames(motion, start, stop)}. Give the move more "
        "time, check the scene's gravity and units, or leave those frames out of the range."
    )

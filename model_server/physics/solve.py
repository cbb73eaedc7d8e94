"""The physics pass: the nearest motion to the animator's that obeys gravity, momentum and balance."""

from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..errors import PoiseError
from ..motion import rotations as rot
from ..motion.contacts import runs
from ..motion.motion import Motion
from ..rigs.humanoid import Humanoid
from .carry import carry
from .checks import require_valid
from .cycles import Cycle
from .flights import largest_change, name_frames, require_possible
from .path import feasible_shift
from .shot import Shot
from .spin import steadied, steady_turns

ROUNDS = 4
SETTLED, LARGEST_SLIP = 0.003, 0.15  # leg lengths


def apply_physics(
    body: Humanoid,
    motion: Motion,
    *,
    floor: float,
    gravity: float = 9.81,
    pinned: Array | None = None,
    strength: float = 1.0,
) -> Motion:
    """Mend evenly timed `motion`. `gravity` is in scene units/s^2 along -Z, and `floor` is a world height.

    Frames that are true in `pinned` are held exactly. `strength` runs from 0, no change, to 1.
    """
    pinned = np.zeros(len(motion), dtype=bool) if pinned is None else np.asarray(pinned, dtype=bool)
    require_valid(motion, floor, gravity, pinned)
    if not 0 <= strength <= 1:
        raise PoiseError(f"The strength of physics is {strength}. Choose one from 0 to 1.")
    if len(motion) < 3 or strength == 0 or pinned.all():
        return motion
    shot = Shot.of(body, motion, floor, gravity, pinned)
    for flight in shot.flights:
        require_possible(body, motion, flight)
    try:
        if cycle := Cycle.find(motion, body.leg_length):
            longer, pins, seams = cycle.unrolled(pinned)
            posed = cycle.rolled(_mended(replace(Shot.of(body, longer, floor, gravity, pins), ends=seams), strength))
        else:
            posed = _mended(shot, strength)
    except np.linalg.LinAlgError as error:
        raise _no_solution(motion, 0, len(motion)) from error
    _require_sound(shot, posed)
    root, local = posed.root.copy(), posed.local.copy()
    root[pinned], local[pinned] = motion.root[pinned], motion.local[pinned]
    return replace(motion, root=root, local=local)


def _mended(shot: Shot, strength: float) -> Motion:
    """Shift the centre of mass and turn the body about it. Bending the legs to suit upsets both, so they repeat."""
    posed, turns = shot.motion, np.tile(rot.IDENTITY, (len(shot.motion), 1, 1))
    shift = np.zeros_like(shot.centre)
    for attempt in range(ROUNDS):
        # Balance depends on how hard the ground pushes, which the flights must decide first.
        roughly = attempt == 0 and bool(shot.flying.any())
        turns = steady_turns(shot, posed, turns)
        previous, shift = shift, feasible_shift(shot, posed, roughly=roughly)
        posed = carry(shot, shift, turns)
        if not roughly and np.abs(shift - previous).max() < SETTLED * shot.body.leg_length:
            break
    if strength < 1:
        return carry(shot, shift * strength, rot.slerp(rot.IDENTITY, turns, strength))
    return steadied(shot, posed)


def _require_sound(shot: Shot, posed: Motion) -> None:
    ends = [limb.end for limb in shot.limbs]
    moved = rot.length(posed.positions - shot.motion.positions)[..., 0]
    slips = moved[:, ends] - rot.length(shot.hover)[..., 0]
    planted = (slips * shot.supports.touching).max(axis=1) < LARGEST_SLIP * shot.body.leg_length
    near = moved.max(axis=1) < 2 * largest_change(shot.body)
    if failed := runs(~(planted & near)):  # NaN is neither
        raise _no_solution(shot.motion, *failed[0])


def _no_solution(motion: Motion, start: int, stop: int) -> PoiseError:
    return PoiseError(
        f"Physics found no possible motion near the one in {name_frames(motion, start, stop)}. Give the move more "
        "time, check the scene's gravity and units, or leave those frames out of the range."
    )

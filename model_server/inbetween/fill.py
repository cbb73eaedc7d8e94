"""Inbetweening: the network proposes each gap, then footwork, foot lock and IK make it stand."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..motion.direction import Direction
from ..motion.key_checks import require_fillable
from ..motion.motion import Motion
from ..network import shipped_network
from ..rigs.humanoid import Humanoid
from ..steps import Steps, as_part, finish, in_parts
from . import features
from .decode import Decoder
from .foot_lock import lock_feet
from .pace import Pace, brisk_steps, timed
from .proposal import propose
from .stances import Stances
from .strides import with_strides
from .tumbles import with_tumbles

FRAMES_A_STEP = 600  # which also bounds memory
SAME_TIME, LONGEST_STEP = 1e-7, 0.051  # seconds


@dataclass(frozen=True, eq=False)
class Filled:
    motion: Motion
    planted: Array  # (frames, foot)


def fill_gaps(
    body: Humanoid, keys: Motion, times: Array, *, floor: float, direction: Direction | None = None
) -> Motion:
    """The motion at `times`, which are sorted and within the keys' span. It passes through each key."""
    return finish(fill_in_steps(body, keys, times, floor=floor, direction=direction or Direction())).motion


def fill_in_steps(body: Humanoid, keys: Motion, times: Array, *, floor: float, direction: Direction) -> Steps[Filled]:
    require_fillable(keys)
    grid, is_key = _grid(times, keys.times)
    key_poses = features.encode_poses(body, keys, floor)
    network = shipped_network("inbetween")
    tumbling = with_tumbles(body, keys, floor)
    guide_poses = key_poses if tumbling is keys else features.encode_poses(body, tumbling, floor)
    guide_poses, guides = with_strides(network.arrays, guide_poses, tumbling.times)
    pace = timed(direction.timings, keys.times)
    proposal = yield from as_part(propose(network, guide_poses, guides, grid[[0, -1]], direction, pace), 0, 0.3)

    unedited = np.ones(len(keys) - 1, dtype=bool)
    for edit in direction.contacts:
        unedited &= (keys.times[1:] <= edit.start) | (keys.times[:-1] >= edit.end)
    pace = Pace([*pace.warps, *brisk_steps(keys.times, guides, proposal.plan, unedited)])
    curves = proposal.curves.smoothed(proposal.firm, pace.rates(guides), direction.rests)
    paced = pace(grid)
    parts = yield from as_part(
        in_parts(len(grid), FRAMES_A_STEP, lambda at: curves.played(guides, paced[at])), 0.3, 0.4
    )
    poses = np.concatenate(parts)
    stances = Stances.of(proposal.plan, guides, pace, direction.contacts, grid)
    lock_feet(body, poses, grid, is_key, stances)
    yield 0.5

    decoder = Decoder(body, keys, key_poses, floor, poses, grid, paced, stances.firmness(grid))
    decoded = yield from as_part(in_parts(len(grid), FRAMES_A_STEP, decoder.motion), 0.5, 1)
    motion = through_keys(Motion.joined(decoded), keys)
    if len(grid) > len(times):
        motion = motion[grid.searchsorted(times - SAME_TIME)]
    return Filled(motion, stances.planted(times))


def _grid(times: Array, keys: Array) -> tuple[Array, Array]:
    """With only the keys of the gaps that `times` touch."""
    first = min(keys.searchsorted(times[0] + SAME_TIME) - 1, len(keys) - 2)
    keys = keys[max(first, 0) : max(keys.searchsorted(times[-1] - SAME_TIME), first + 1) + 1]
    return grid_with_keys(times, keys)


def grid_with_keys(times: Array, keys: Array) -> tuple[Array, Array]:
    """`times` and `keys` with no long step between them, and which are the keys."""
    missing = times.searchsorted(keys - SAME_TIME) == times.searchsorted(keys + SAME_TIME)
    grid = np.sort(np.r_[times, keys[missing]])
    pieces = np.ceil(np.diff(grid) / LONGEST_STEP)
    grid = np.interp(np.arange(pieces.sum() + 1), np.r_[0, np.cumsum(pieces)], grid)
    is_key = np.zeros(len(grid), dtype=bool)
    is_key[grid.searchsorted(keys - SAME_TIME)] = True
    return grid, is_key


def through_keys(motion: Motion, keys: Motion) -> Motion:
    """Rounding aside, the motion is at the keys already; this makes it exact."""
    _, at, key = np.intersect1d(motion.times, keys.times, assume_unique=True, return_indices=True)
    root, local = motion.root.copy(), motion.local.copy()
    root[at], local[at] = keys.root[key], keys.local[key]
    return replace(motion, root=root, local=local)

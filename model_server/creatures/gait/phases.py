"""Reading the animator's gait from their keys: where in its stride each leg is, and how often the legs step.

A leg's phase counts strides, and is a whole number in the middle of a stance.
"""

import numpy as np

from ...arrays import Array
from ...motion import rotations as rot
from ...motion.contacts import runs
from .footing import Footing
from .key_stands import KeyStands
from .patterns import Pattern
from .timeline import DENSE, Timeline

INSIDE = 0.97  # the share of a stance in which a key with the paw down may fall
SWUNG = 0.12  # and how near to the ends of a swing one with the paw up
PHASE_DOUBT = 0.11  # strides
CADENCE_DOUBT, UNEVENNESS = 0.35, 0.15  # logs of ratios: of a walk to the usual, and of a gap to its walk
HASTES = np.exp(np.linspace(-0.9, 0.6, 21))
MOST_VOTES = 4  # gaps
# In leg lengths.
TELLING_STRIDE = 0.25  # where strides are shorter, a paw's place does not show its phase
CENTRING = 0.7, 0.9  # how far the middle of a hind and a front stance moves from the rest place to below the hip
WIDEST_SHIFT = 0.15, 0.3  # by which keys move it to the side, and forward or back
STRETCHED = 0.95
REST_VOTES = 4  # keys


def stance_middles(footing: Footing, stands: KeyStands) -> Array:
    """(legs, 3) where each paw is in the middle of a stance, as seen from the body."""
    creature, unit, homes = footing.creature, footing.unit, footing.homes.copy()
    centring = np.interp(footing.frontness, (0, 1), CENTRING) * (1 - footing.sprawl)
    homes[:, 1] += centring * (-footing.ahead - homes[:, 1])
    homes = _within_reach(footing, homes)
    seen = (stands.paws - stands.centres[:, None]) @ rot.about_z(stands.headings) - homes
    is_stride = (np.r_[False, stands.walks] | np.r_[stands.walks, False]) & ~stands.square & ~stands.airborne
    for leg in range(len(creature.legs)):
        if (stood := stands.down[:, leg] & stands.upright).any():
            homes[leg, 0] += np.clip(np.median(seen[stood, leg, 0]), -WIDEST_SHIFT[0] * unit, WIDEST_SHIFT[0] * unit)
    # Both legs of a pair tell, so that keys on one moment of the stride do not mislead.
    for pair in footing.ranks == np.unique(footing.ranks)[:, None]:
        shift = seen[is_stride][:, pair, 1].mean(axis=1).sum() / (is_stride.sum() + REST_VOTES)
        homes[pair, 1] += np.clip(shift, -WIDEST_SHIFT[1] * unit, WIDEST_SHIFT[1] * unit)
    return homes


def _within_reach(footing: Footing, homes: Array) -> Array:
    """Sprawled legs that rest nearly straight are drawn in, to leave room for a stride."""
    hips = (footing.creature.skeleton.rest[footing.hips] - footing.centres(footing.rest)) * (1, 1, 0)
    drawn = hips + np.linspace(1, 0.55, 19)[:, None, None] * (homes - hips)
    farthest = np.abs(drawn - hips) + np.array([0, footing.sweep / 2, footing.height])
    fits = rot.length(farthest)[..., 0] < [STRETCHED * leg.length for leg in footing.creature.legs]
    fits[-1] = True
    return homes + footing.sprawl * (drawn[fits.argmax(axis=0), np.arange(len(homes))] - homes)


def shown_phases(
    footing: Footing, stands: KeyStands, line: Timeline, pattern: Pattern, homes: Array
) -> tuple[Array, Array]:
    """(keys, legs) around zero where the paw is down, else around a half; and which keys show any."""
    keys, unit = line.keys, footing.unit
    strides = line.rate(homes)[keys] * (1, 1, 0) / pattern.cadences[keys, None, None]
    lengths, duties = rot.length(strides)[..., 0], pattern.duties[keys, None]
    ahead = rot.dot(stands.paws - homes[keys], strides)[..., 0] / np.maximum(lengths, 0.1 * unit) ** 2
    swung = np.clip(0.5 + ahead / (1.25 * duties), SWUNG, 1 - SWUNG)
    standing = np.clip(-ahead, -INSIDE * duties / 2, INSIDE * duties / 2)
    tells = (lengths.mean(axis=1) > TELLING_STRIDE * unit) & ~stands.square | ~stands.down.all(axis=1)
    return np.where(stands.down, standing, duties / 2 + (1 - duties) * swung), tells


def landings(advance: Array, tried: Array, held: Array, lands: Array) -> tuple[Array, Array]:
    """How often each paw lands if the legs take about `tried` strides, and how badly that fits. Legs are last.

    `advance` is by how much each phase moves on without a landing, and `lands` whether the paw ends on the ground.
    """
    counts = np.where(held, 0, np.maximum(np.round(tried - advance), lands))
    return counts, (((advance + counts - tried) / PHASE_DOUBT) ** 2).mean(axis=-1)


def keyed_pattern(footing: Footing, stands: KeyStands, line: Timeline, homes: Array) -> Pattern:
    """The gait for the speed of the `homes` (frames, legs, 3), quicker or slower where that fits a walk's keys."""
    speeds = rot.length(line.rate(homes[..., :2])).mean(axis=(1, 2)) / footing.unit
    usual = Pattern.of(footing, line.times, speeds)
    tells = shown_phases(footing, stands, line, usual, homes)[1] & ~stands.airborne
    votes = stands.walks & tells[1:] & tells[:-1] & (line.durations >= DENSE)
    if not votes.any():
        return usual
    misfits = np.array([_misfits(footing, stands, line, usual.hastened(haste), homes) for haste in HASTES])
    hastes = np.ones(len(votes))
    for first, stop in runs(stands.walks):
        if len(own := first + np.flatnonzero(votes[first:stop])):
            costs = misfits[:, own].mean(axis=1) * min(len(own), MOST_VOTES) + (np.log(HASTES) / CADENCE_DOUBT) ** 2
            hastes[first:stop] = HASTES[costs.argmin()]
    return usual.hastened(hastes[line.gaps])


def _misfits(footing: Footing, stands: KeyStands, line: Timeline, pattern: Pattern, homes: Array) -> Array:
    """(gaps,)."""
    advance = np.diff(shown_phases(footing, stands, line, pattern, homes)[0] + pattern.delays[line.keys], axis=0)
    strides, leeway = np.diff(pattern.clock[line.keys]), np.linspace(-1, 1, 5)[:, None]
    tried = strides + leeway * np.minimum(UNEVENNESS * strides, PHASE_DOUBT)
    return (landings(advance, tried[..., None], stands.held, stands.down[1:])[1] + leeway**2).min(axis=0)

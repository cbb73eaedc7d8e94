"""The network's curves through every gap, led by the footwork that was chosen for it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.direction import FEET, Contact, Direction
from ..network import Network
from ..steps import Steps
from . import features
from .context import gaps_between
from .curves import GapCurves
from .features import CONTACT_BINS, Gaps
from .footwork import plan_footwork, with_edits
from .model import predict_both_ways
from .pace import Pace
from .stances import EDGE_BLUR

DENSE = 0.055  # seconds; keys closer than this are motion already
SAME_POSE = 0.004  # leg lengths, or radians
BATCH = 128  # gaps at a time, which bounds memory
SWINGING, FOOT_ACCELERATION = 1.0, 50.0  # leg lengths and seconds
SURPRISES = (0.3, 0.45)


@dataclass(frozen=True, eq=False)
class Proposal:
    curves: GapCurves
    plan: Array  # (gaps, foot, CONTACT_BINS) true where it is planted
    firm: Array  # (gaps,) dense motion and holds, which get no network


def propose(
    network: Network, poses: Array, times: Array, span: Array, direction: Direction, pace: Pace
) -> Steps[Proposal]:
    """Only the gaps in `span`, and the next on each side, are predicted. The others are context."""
    durations = np.diff(times)
    firm = (durations < DENSE) | (rot.length(np.diff(poses, axis=0)).max(axis=(1, 2)) < SAME_POSE)
    terms = np.zeros((len(durations), features.TERMS, features.VECTORS, 3), dtype=np.float32)
    plan = np.ones((len(durations), 2, CONTACT_BINS), dtype=bool)
    wanted = np.flatnonzero(~firm & (times[1:] > span[0] - DENSE / 2) & (times[:-1] < span[1] + DENSE / 2))
    for start in range(0, len(wanted), BATCH):
        yield start / len(wanted)
        batch = wanted[start : start + BATCH]
        edits = _edited_bins(direction.contacts, pace, times[batch], durations[batch])
        terms[batch], plan[batch] = _predicted(network, gaps_between(poses, times, batch, direction.rests), edits)
    _carry_swings_over(plan, poses, durations)
    bends = np.zeros((len(durations), 2, features.VECTORS, 3), dtype=np.float32)
    return Proposal(GapCurves(poses[:-1], poses[1:], durations, terms, bends), plan, firm)


def _predicted(network: Network, gaps: Gaps, edits: Array) -> tuple[Array, Array]:
    free = predict_both_ways(network, gaps)
    planned, chosen = plan_footwork(gaps, free.planted)
    plan = with_edits(gaps, planned, edits)
    # The more the plan departs from what the network expected, the more the motion must follow it.
    commitment = np.interp(np.abs(plan - free.planted).mean(axis=(1, 2)), SURPRISES, (0, 1))
    commitment[chosen | (plan != planned).any(axis=(1, 2))] = 1
    terms = free.terms
    if (led := commitment > 0).any():
        following = predict_both_ways(network, Gaps(gaps.keys[led], gaps.spans[led]), plan[led]).terms
        terms[led] += commitment[led, None, None, None] * (following - terms[led])
    return terms, plan


def _carry_swings_over(plan: Array, poses: Array, durations: Array) -> None:
    """A foot that swings where dense motion meets a gap needs time in that gap to start or stop."""
    speeds = rot.length(np.diff(poses[:, features.ANKLES], axis=0))[..., 0] / durations[:, None]
    speeds *= (speeds > SWINGING) & (durations < DENSE)[:, None]
    needed = np.pad(speeds / FOOT_ACCELERATION + 2 * EDGE_BLUR * (speeds > 0), ((1, 1), (0, 0)))[..., None]
    elapsed = durations[:, None, None] * np.linspace(0, 1, CONTACT_BINS)
    plan &= (speeds == 0)[..., None] & (elapsed >= needed[:-2]) & (elapsed[..., ::-1] >= needed[2:])


def _edited_bins(edits: Sequence[Contact], pace: Pace, starts: Array, durations: Array) -> Array:
    """(gaps, foot, CONTACT_BINS) 1 where the animator has planted a foot, -1 where they have freed it, else 0."""
    bins = np.zeros((len(starts), 2, CONTACT_BINS), dtype=int)
    times = starts[:, None] + durations[:, None] * np.linspace(1e-3, 1 - 1e-3, CONTACT_BINS)
    for edit in edits:
        if edit.part in FEET:
            start, end = pace(np.array([edit.start, edit.end]))
            bins[:, FEET.index(edit.part)][(times >= start) & (times <= end)] = 1 if edit.planted else -1
    return bins

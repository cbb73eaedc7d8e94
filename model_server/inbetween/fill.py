"""Inbetweening: the network proposes each gap, then footwork, foot lock and IK make it stand."""

from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..errors import PoiseError
from ..motion import rotations as rot
from ..motion.motion import Motion
from ..network import Network, shipped_network
from ..rigs.humanoid import Humanoid
from . import features
from .context import gaps_between
from .curves import GapCurves
from .decode import decode
from .foot_lock import SAMPLES, SHARES, ankle_corrections
from .footwork import plan_footwork
from .model import predict, predict_both_ways
from .strides import with_strides

DENSE = 0.055  # seconds; keys closer than this are motion already
SAME_POSE = 0.004  # leg lengths, or radians
BATCH = 256  # gaps at a time, which bounds memory
SURPRISES = (0.22, 0.38)


def fill_gaps(body: Humanoid, keys: Motion, times: Array, *, floor: float) -> Motion:
    """The motion at `times`, which are sorted and within the keys' span. It passes through each key."""
    if len(keys) < 2:
        raise PoiseError("Inbetweening needs two key poses. Key another pose on a different frame.")
    if not (np.isfinite(keys.positions).all() and np.isfinite(keys.local).all()):
        raise PoiseError("A key pose holds a value that is not a finite number. Correct it in the Graph Editor.")
    key_poses = features.encode_poses(body, keys, floor)
    network = shipped_network("inbetween")
    guide_poses, guide_times = with_strides(network.arrays, key_poses, keys.times)
    curves, plan, firm = _predicted_curves(network, guide_poses, guide_times)
    corrections = np.zeros((len(plan), SAMPLES, 2, 3))
    for batch in _batches(np.flatnonzero(~firm)):
        corrections[batch] = ankle_corrections(body, curves[batch], plan[batch])

    poses = np.empty((len(times), features.VECTORS, 3))
    gap_of_time = np.clip(np.searchsorted(guide_times, times, side="right") - 1, 0, len(plan) - 1)
    shares = np.clip((times - guide_times[gap_of_time]) / curves.durations[gap_of_time], 0, 1)
    for batch in _batches(np.arange(len(times))):
        poses[batch] = curves[gap_of_time[batch]].at(shares[batch, None])[:, 0]
    sample = np.minimum((shares * (SAMPLES - 1)).astype(int), SAMPLES - 2)
    earlier, later = corrections[gap_of_time, sample], corrections[gap_of_time, sample + 1]
    poses[:, features.ANKLES] += earlier + ((shares - SHARES[sample]) * (SAMPLES - 1))[:, None, None] * (
        later - earlier
    )
    return _through_keys(decode(body, poses, times, keys, key_poses, floor), keys)


def _predicted_curves(network: Network, poses: Array, times: Array) -> tuple[GapCurves, Array, Array]:
    """The curves, the footwork, and which gaps are firm: dense motion and holds, which get no network."""
    durations = np.diff(times)
    firm = (durations < DENSE) | (rot.length(np.diff(poses, axis=0)).max(axis=(1, 2)) < SAME_POSE)
    terms = np.zeros((len(durations), features.TERMS, features.VECTORS, 3), dtype=np.float32)
    plan = np.ones((len(durations), 2, features.CONTACT_BINS), dtype=bool)
    for batch in _batches(np.flatnonzero(~firm)):
        gaps = gaps_between(poses, times, batch)
        free = predict_both_ways(network, gaps)
        plan[batch], regular = plan_footwork(gaps, free.planted)
        terms[batch] = free.terms
        # The more the plan departs from what the network expected, the more the motion must follow it.
        commitment = np.interp(np.abs(plan[batch] - free.planted).mean(axis=(1, 2)), SURPRISES, (0, 1))
        commitment[regular] = 1
        if len(led := batch[commitment > 0]):
            following = predict(network, gaps_between(poses, times, led), plan[led]).terms
            terms[led] += commitment[commitment > 0, None, None, None] * (following - terms[led])
    bends = np.zeros((len(durations), 2, features.VECTORS, 3))
    return GapCurves(poses[:-1], poses[1:], durations, terms, bends).smoothed(firm), plan, firm


def _batches(indices: Array) -> list[Array]:
    return [indices[start : start + BATCH] for start in range(0, len(indices), BATCH)]


def _through_keys(motion: Motion, keys: Motion) -> Motion:
    """Rounding aside, the motion is at the keys already; this makes it exact."""
    _, at, key = np.intersect1d(motion.times, keys.times, assume_unique=True, return_indices=True)
    root, local = motion.root.copy(), motion.local.copy()
    root[at], local[at] = keys.root[key], keys.local[key]
    return replace(motion, root=root, local=local)

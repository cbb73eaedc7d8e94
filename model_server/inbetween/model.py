"""The inbetweening network's curves through a batch of gaps."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from ..arrays import Array
from ..motion import rotations as rot
from ..network import Network
from . import features
from .features import CARRIED_TERMS, CONTACT_BINS, TERMS, VECTORS, Gaps


@dataclass(frozen=True)
class Prediction:
    terms: Array  # (gaps, TERMS, VECTORS, 3) world-space sine terms, to add to straight interpolation
    planted: Array  # (gaps, 2, CONTACT_BINS) chance that each foot stands still, from key to key


def predict(network: Network, gaps: Gaps, planted: Array | None = None) -> Prediction:
    """`planted` (gaps, 2, CONTACT_BINS), if given, is the footwork that the motion should follow."""
    count = len(gaps.keys)
    inputs, steps = gaps.inputs(np.zeros((count, 2, CONTACT_BINS)) if planted is None else 2.0 * planted - 1)
    codes, carry, logits = np.split(network(inputs), np.cumsum(features.OUTPUT_SIZES)[:-1], axis=1)
    terms = (codes.reshape(-1, features.RANK) @ network.arrays["shapes"]).reshape(count, TERMS, VECTORS, 3)
    # The neighbouring keys' own movement, weighted by the network, carries exaggerated poses through.
    weights = carry.reshape(count, CARRIED_TERMS, features.CONTEXT - 1, -1)[..., features.PART_OF_VECTOR]
    terms[:, :CARRIED_TERMS] += (
        weights.transpose(0, 3, 1, 2) @ steps.transpose(0, 2, 1, 3).astype(np.float32)
    ).transpose(0, 2, 1, 3)
    terms *= features.term_scales(gaps.durations)[..., None, None]
    world = terms.reshape(count, -1, 3) @ rot.inverse(gaps.headings()).astype(np.float32, order="C")
    return Prediction(world.reshape(terms.shape), expit(4 * logits.reshape(count, 2, -1)))


def predict_both_ways(network: Network, gaps: Gaps, planted: Array | None = None) -> Prediction:
    """The mean of the guess and its mirror image's, which cancels some error and all left-handedness."""
    both = Gaps(np.concatenate([gaps.keys, features.mirror_poses(gaps.keys)]), np.tile(gaps.spans, (2, 1)))
    plans = None if planted is None else np.concatenate([planted, planted[:, ::-1]])
    guess, count = predict(network, both, plans), len(gaps.keys)
    terms = (guess.terms[:count] + features.mirror_poses(guess.terms[count:])) / 2
    return Prediction(terms, (guess.planted[:count] + guess.planted[count:, ::-1]) / 2)

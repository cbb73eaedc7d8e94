"""Fit the hand prior to the clips with fingers in a folder of BVH files with a clips.csv."""

import argparse
import sys
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from ..arrays import Array
from ..errors import PoiseError
from ..motion import rotations as rot
from ..motion.motion import Motion
from ..posing.finger_ik import reach_tips
from ..posing.hand import Hand, hands_of
from ..posing.hand_anatomy import FREE
from ..posing.hand_prior import MODEL, HandPrior
from ..weights_file import save_weights
from .clips import has_fingers, read_clip, read_listings

TIP_COUNTS = (1, 2, 5)
Take = tuple[Hand, Motion]


@dataclass(frozen=True)
class Recipe:
    independence: float = 0.05  # the share of the covariance between fingers that is dropped
    noise_degrees: float = 3.0  # added to every angle, so that none is rigid
    trials: int = 200  # validation poses for each number of tips
    seed: int = 0


def read_takes(folder: Path, split: str) -> list[Take]:
    """Every complete hand in a split. Right hands count as mirrored left ones."""
    listings = [listing for listing in read_listings(folder) if listing.split == split and has_fingers(listing)]
    clips = (read_clip(listing, fingers=True) for listing in listings)
    takes = [
        (hand, motion[::3])
        for body, motion in clips
        for hand in hands_of(body).values()
        if hand.present.sum() == FREE[..., 0].size
    ]
    if not takes:
        raise PoiseError(f"{folder / 'clips.csv'} lists no '{split}' clip with five three-joint fingers. Add one.")
    return takes


def fit(takes: list[Take], recipe: Recipe) -> HandPrior:
    angles = [hand.angles(motion)[:, FREE] for hand, motion in takes]
    # Long takes are mostly idle, so they count for less than their length.
    weights = np.concatenate([np.full(len(take), len(take) ** -0.5) for take in angles])
    samples = np.concatenate(angles)
    covariance = np.cov(samples.T, aweights=weights, ddof=0)
    finger_of = np.nonzero(FREE)[0]
    covariance *= np.where(finger_of[:, None] == finger_of, 1, 1 - recipe.independence)
    covariance += np.radians(recipe.noise_degrees) ** 2 * np.eye(len(covariance))
    return HandPrior(np.average(samples, axis=0, weights=weights), np.linalg.cholesky(covariance))


def scores(prior: HandPrior, takes: list[Take], recipe: Recipe) -> dict[str, float]:
    """Mean error of the finger joints and tips, in the clips' unit, with the prior and with plain IK.

    A hand starts in the shape of one random frame, and some of its tips are sent to where they are in another.
    """
    # Plain IK finds the smallest change of angles, and holds to it as firmly as the prior does on average.
    plain = replace(prior, factor=np.sqrt((prior.factor**2).sum(axis=1).mean()) * np.eye(len(prior.mean)))
    random, errors = np.random.default_rng(recipe.seed), {}
    for count in TIP_COUNTS:
        trials = [_draw_trial(takes, random, count) for _ in range(recipe.trials)]
        for name, candidate in (("prior", prior), ("plain", plain)):
            errors[f"{name}_{count}_tips"] = float(np.mean([_error(candidate, *trial) for trial in trials]))
    return errors


def _draw_trial(takes: list[Take], random: np.random.Generator, count: int) -> tuple[Hand, Motion, Motion, Array]:
    (hand, truth), (other, earlier) = (
        (hand, motion[[int(random.integers(len(motion)))]])
        for hand, motion in (takes[take] for take in random.integers(len(takes), size=2))
    )
    start = hand.posed(truth, np.where(FREE, other.angles(earlier), hand.angles(truth)))
    return hand, start, truth, random.permutation(len(hand.fingers))[:count]


def _error(prior: HandPrior, hand: Hand, start: Motion, truth: Motion, aimed: Array) -> float:
    solved = reach_tips(hand, start, {hand.fingers[row]: hand.tips(truth)[0, row] for row in aimed}, prior)
    joints = (solved.positions - truth.positions)[0, hand.joints[:, 1:].ravel()]
    return float(rot.length(np.concatenate([joints, (hand.tips(solved) - hand.tips(truth))[0]])).mean())


def train(clips: Path, out: Path, recipe: Recipe) -> dict[str, float]:
    """Writes hands.npz into the folder `out`, and returns the validation scores."""
    prior = fit(read_takes(clips, "train"), recipe)
    validation = scores(prior, read_takes(clips, "val"), recipe)
    out.mkdir(parents=True, exist_ok=True)
    card = {"model": MODEL, "recipe": asdict(recipe), "validation": validation}
    save_weights(out / f"{MODEL}.npz", asdict(prior), card)
    return validation


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path, help="the folder that holds clips.csv")
    parser.add_argument("out", type=Path, help="the folder for hands.npz")
    arguments = parser.parse_args()
    try:
        validation = train(arguments.clips, arguments.out, Recipe())
    except (PoiseError, OSError) as error:
        sys.exit(str(error))
    print("val:", "  ".join(f"{name} {value:.3f}" for name, value in validation.items()))


if __name__ == "__main__":
    main()

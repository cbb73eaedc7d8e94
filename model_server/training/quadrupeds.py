"""Fit the quadruped prior to a folder of animals, which benchmarks/animal_clips.py makes. It needs no torch."""

import argparse
import sys
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from scipy.sparse.csgraph import connected_components

from ..arrays import Array
from ..creatures.creature import Creature
from ..creatures.posing import Poser
from ..creatures.posing_goals import Goals
from ..creatures.prior import Mixture, PosePrior, fit_mixture, mirrored_turns, turns_of
from ..creatures.prior_quadruped import MODEL, SLOTS, fitted, to_slots
from ..errors import PoiseError
from ..motion import rotations as rot
from ..motion.motion import Motion
from ..rigs import roles
from ..steps import finish
from ..weights_file import save_weights
from .animals import Animal, read_animals

SAME_CLIP = 0.8  # correlation


@dataclass(frozen=True)
class Recipe:
    parts: int = 8
    rank: int = 48
    pooling: float = 0.3
    slack: float = 1.0
    temperature: float = 2.0
    copies: int = 2  # of each pose, beside its mirror image
    exaggeration: float = 0.3  # each copy's turns are scaled by up to this share, either way
    still_tails: float = 0.6  # the share of copies whose tail stays at rest, since each species has its own habits
    seed: int = 0


def families(animals: Sequence[Animal]) -> list[list[Animal]]:
    """Groups that share no clip with each other."""
    shapes = [np.array([_shape(animal.body, clip) for clip in animal.clips.values()]) for animal in animals]
    count, labels = connected_components(np.array([[(a @ b.T).max() > SAME_CLIP for a in shapes] for b in shapes]))
    return [[animal for animal, own in zip(animals, labels, strict=True) if own == label] for label in range(count)]


def _shape(body: Creature, clip: Motion) -> Array:
    turns = turns_of(clip.resampled(np.linspace(clip.times[0], clip.times[-1], 16))) @ to_slots(body).T
    return rot.unit((turns - turns.mean(axis=0)).ravel())


def strangers(groups: list[list[Animal]], held_out: list[Animal]) -> list[list[Animal]]:
    """The other families, without any species that is held out."""
    species = {animal.species for animal in held_out}
    others = ([one for one in group if one.species not in species] for group in groups if group is not held_out)
    return [group for group in others if group]


def fit(groups: list[list[Animal]], recipe: Recipe) -> Mixture:
    """A family counts by the root of how many clips each of its animals has, and a clip not by its length."""
    samples, weights = [], []
    for group in groups:
        clips = [turns_of(clip[::2]) @ to_slots(one.body).T for one in group for clip in one.clips.values()]
        samples += clips
        weights += [np.full(len(clip), (len(clips) * len(group)) ** -0.5 / len(clip)) for clip in clips]
    poses, random = np.concatenate(samples * recipe.copies), np.random.default_rng(recipe.seed)
    is_tail = np.repeat([slot.startswith("tail") for slot in SLOTS], 3)
    poses *= np.where(
        np.arange(poses.shape[1]) < 3, 1, 1 + recipe.exaggeration * random.uniform(-1, 1, (len(poses), 1))
    )
    poses[np.ix_(random.random(len(poses)) < recipe.still_tails, is_tail)] = 0
    poses = np.r_[poses, mirrored_turns(poses, np.array([SLOTS.index(roles.mirrored(slot)) for slot in SLOTS]))]
    scales = np.repeat([2 if slot == "hips.0" else 0.4 if slot.startswith(("tail", "toe")) else 1 for slot in SLOTS], 3)
    shares = np.concatenate(weights * 2 * recipe.copies)
    options = {"parts": recipe.parts, "rank": recipe.rank, "seed": recipe.seed}
    return finish(fit_mixture(poses, shares, pooling=recipe.pooling, scales=scales, **options))


def cases(group: Sequence[Animal], count: int) -> Iterator[tuple[Animal, Motion]]:
    """Seeded poses, by turns from each animal and each of its clips."""
    random = np.random.default_rng(0)
    for place, animal in enumerate(group):
        clips = list(animal.clips.values())
        for case in range(place, count, len(group)):
            clip = clips[(case // len(group) + 5 * place) % len(clips)]
            yield animal, clip[[int(random.integers(len(clip)))]]


def given_joints(body: Creature) -> list[int]:
    """Hips, head and paws. The ends of its tail and fins stand in for the paws of a body without legs."""
    ends = body.feet or [chain.joints[-1] for chain in body.chains]
    return list(dict.fromkeys([0, body.head, *ends]))


def posed_like(body: Creature, truth: Motion, prior: PosePrior | None, *, keep_pose: bool = False) -> Array:
    """(joints, 3) posed from rest and the `given_joints`. Without a prior, by the solver's rules alone."""
    rest = Motion.at_rest(body.skeleton)
    targets = {body.skeleton.names[joint]: truth.positions[0, joint] for joint in given_joints(body)}
    return Poser(body, rest, Goals.of(body, rest, targets, {}, {}, 0.0), keep_pose, prior).solved().positions[0]


def error(body: Creature, positions: Array, truth: Motion) -> float:
    """The mean over the joints that were not given, in leg lengths."""
    return float(np.delete(rot.length(positions - truth.positions[0]), given_joints(body)).mean() / body.leg_length)


def cross_validate(groups: list[list[Animal]], recipe: Recipe, count: int = 24) -> dict[str, float]:
    """Each family is posed by a prior that has seen none of its species or clips."""
    errors = []
    for group in groups:
        mixture = fit(strangers(groups, group), recipe)
        for animal, truth in cases(group, count):
            priors = fitted(animal.body, mixture, recipe.slack, recipe.temperature), None
            errors.append([error(animal.body, posed_like(animal.body, truth, prior), truth) for prior in priors])
    return dict(zip(("prior", "rules_alone"), np.mean(errors, axis=0).tolist(), strict=True))


def train(animals: Path, out: Path, recipe: Recipe) -> dict[str, float]:
    """Writes quadruped.npz into the folder `out`, and returns the scores on held-out families."""
    groups = families([animal for animal in read_animals(animals) if animal.body.is_quadruped])
    if len(groups) < 2 or not all(strangers(groups, group) for group in groups):
        raise PoiseError(f"{animals} needs quadrupeds of two species that share no clips. Add one.")
    validation, mixture = cross_validate(groups, recipe), fit(groups, recipe)
    out.mkdir(parents=True, exist_ok=True)
    names = [animal.name for group in groups for animal in group]
    card = {"model": MODEL, "recipe": asdict(recipe), "animals": names, "validation": validation}
    save_weights(out / f"{MODEL}.npz", asdict(mixture), card)
    return validation


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("animals", type=Path, help="the folder that holds an .npz for each animal")
    parser.add_argument("out", type=Path, help="the folder for quadruped.npz")
    arguments = parser.parse_args()
    try:
        validation = train(arguments.animals, arguments.out, Recipe())
    except (PoiseError, OSError) as refusal:
        sys.exit(str(refusal))
    print("held out:", "  ".join(f"{name} {value:.4f}" for name, value in validation.items()))


if __name__ == "__main__":
    main()

"""Fine-tuning: teach the generator a user's styles without making it forget its own.

The corpus is not at hand, so the model rehearses: on samples of its own, it must go on answering as it did.
"""

import hashlib
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ...errors import PoiseError
from ...generate import frames as layout
from ...generate import sampler
from ...generate.aims import Draft
from ...generate.brief import Strengths
from ...generate.codec import LATENT
from ...generate.cues import CUES
from ...generate.model import NAME, SHIPPED, Model, load_model
from ...generate.prompts import read_style, with_action
from ...steps import finish
from ...weights_file import opened_weights
from ..network import Batch
from ..run import Loop, Recipe
from .corpus import Corpus, Take
from .model import Generator
from .run import load_into

STEPS, AVERAGING = 400, 0.3
RECIPE = Recipe(STEPS, 0, batch=512, learning_rate=8e-4, weight_decay=0.0, optimiser="soap", warm_up=10)
OWN_SHARE = 0.6  # of the examples
REHEARSED_TOKENS, REHEARSAL_STEPS = 16, 5


class Pupil(Generator):
    def learn_beside(self, teacher: Generator, taught: Tensor, own_takes: int) -> None:
        """`taught` flags the concepts to learn, from the first `own_takes` of the corpus."""
        self._lesson = teacher, taught, own_takes  # a tuple keeps the teacher out of the weights

    def goal(self, given: Batch, noisy: Tensor) -> Tensor:
        teacher, taught, own_takes = self._lesson
        is_new = (given["takes"] < own_takes) & (given["tags"] @ taught.to(noisy.device) > 0)
        goal, old = given["tokens"].clone(), {name: rows[~is_new] for name, rows in given.items()}
        if not is_new.all():
            with torch.no_grad():
                goal[~is_new] = teacher.to(noisy.device).denoised(old, noisy[~is_new])
        return goal


def tuning_run(
    takes: Sequence[Take], folder: Path, *, steps: int = STEPS, seed: int = 0, start_from: Path | None = None
) -> Loop:
    """Each take's concept is the style that it shows. A run that was stopped in `folder` is resumed."""
    base = load_model(start_from)
    styles = sorted({name for take in takes for name in take.concepts})
    concepts = (*base.concepts, *(name for name in styles if name not in base.concepts))
    with opened_weights(start_from or SHIPPED, NAME) as (_, card):
        size = card["recipe"]["width"], card["recipe"]["blocks"]
    recipe = replace(RECIPE, steps=steps, width=size[0], blocks=size[1], seed=seed)
    torch.manual_seed(seed)
    model = Pupil(len(concepts), *size)
    earlier = load_into(model, start_from or SHIPPED, recipe, concepts)
    model.learn_beside(deepcopy(model), torch.tensor([float(name in styles) for name in concepts]), len(takes))
    for frozen in (model.notice, model.encode):  # a reference keeps its code
        frozen.requires_grad_(False)

    random = np.random.default_rng(seed)
    others = [name for name in random.permutation(base.concepts).tolist() if name not in styles][: max(steps // 2, 1)]
    corpus = Corpus(
        [*takes, *(_rehearsal(base, name, random) for name in others)], concepts, _favour(takes, len(others))
    )
    digest = hashlib.sha256(b"".join(take.frames.tobytes() for take in takes)).hexdigest()[:16]
    facts = {"concepts": list(concepts), "clips": digest}
    run = Loop(NAME, recipe, model, corpus, Corpus(takes, concepts), folder, facts=facts, averaging=AVERAGING)
    run.earlier = earlier
    return run


def style_named(name: str) -> str:
    """A name that a prompt or a style option can spell."""
    style = " ".join(name.lower().replace("_", " ").split())
    try:
        read_style(style, [style])
    except PoiseError:
        style = ""
    if not any(letter.isalnum() for letter in style):
        raise PoiseError(f"{name!r} cannot name a style. Give it a word or two, as in limp=FOLDER.")
    return style


def _favour(takes: Sequence[Take], rehearsed: int) -> dict[str, float]:
    """Each style is drawn as often as any other, however much there is of it."""
    styles = {name for take in takes for name in take.concepts}
    share = OWN_SHARE / (1 - OWN_SHARE) * rehearsed / len(styles)
    frames = {name: sum(len(take.frames) for take in takes if name in take.concepts) for name in styles}
    return {name: share * (100 / count) ** 0.4 for name, count in frames.items()}


def _rehearsal(model: Model, concept: str, random: np.random.Generator) -> Take:
    concepts, silence = with_action({concept}), np.zeros((REHEARSED_TOKENS, CUES), dtype=np.float32)
    conditions = sampler.Conditions(model.tags(())[None], model.tags(concepts), None, lambda *_: silence)
    nothing = np.zeros((REHEARSED_TOKENS, LATENT), dtype=np.float32)
    guide = sampler.Guide(model, conditions, Strengths(style=1 / sampler.GUIDANCE.style))
    frames = model.codec.decode(finish(sampler.sample(guide, nothing, sampler.levels(REHEARSAL_STEPS), random)))
    draft = Draft.of(np.arange(len(frames)) / layout.RATE, frames)
    return Take.of(layout.placed_on(draft.track, draft.poses), draft.contacts > 0.5, layout.RATE, concepts, "")

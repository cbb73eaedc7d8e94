"""A training run of the generator, from nothing or from earlier weights."""

from pathlib import Path

import torch

from ...errors import PoiseError
from ...generate.concepts import CONCEPTS
from ...generate.model import NAME
from ...weights_file import opened_weights
from ..clips import read_listings
from ..run import Loop, Recipe
from .corpus import SHORTEST, Corpus, read_takes
from .model import Generator


class GeneratorRun(Loop):
    def __init__(self, recipe: Recipe, data: Corpus, validation: Corpus, folder: Path, start_from: Path | None) -> None:
        torch.manual_seed(recipe.seed)
        model, earlier = Generator(len(data.concepts), recipe.width, recipe.blocks), None
        if not (folder / f"{NAME}.pt").exists():
            if start_from:
                earlier = load_into(model, start_from, recipe, data.concepts)
            else:
                model.fit_scales(data)
        super().__init__(NAME, recipe, model, data, validation, folder, facts={"concepts": list(data.concepts)})
        self.earlier = self.earlier or earlier

    @classmethod
    def on_corpus(cls, recipe: Recipe, clips: Path, folder: Path, *, start_from: Path | None = None) -> "GeneratorRun":
        listings, corpora = read_listings(clips), []
        for split in ("train", "val"):
            takes = list(read_takes([item for item in listings if item.split == split], folder / "cache"))
            if not takes:
                raise PoiseError(f"{clips / 'clips.csv'} lists no '{split}' clip of at least {SHORTEST} s. Add one.")
            corpora.append(Corpus(takes, CONCEPTS, is_varied=split == "train"))
        return cls(recipe, corpora[0], corpora[1], folder, start_from)


def load_into(model: Generator, path: Path, recipe: Recipe, concepts: tuple[str, ...]) -> dict[str, object]:
    """`concepts` may add some after those that the weights know. Returns their card."""
    with opened_weights(path, NAME) as (arrays, card):
        width, blocks, known = card["recipe"]["width"], card["recipe"]["blocks"], tuple(card["concepts"])
        if (width, blocks) != (recipe.width, recipe.blocks):
            raise PoiseError(f"To start from {path}, train with its size: --width {width} --blocks {blocks}.")
        if concepts[: len(known)] != known:
            raise PoiseError(f"{path} knows other concepts than this run. Start from the shipped weights.")
        state = {name: torch.from_numpy(arrays[name]) for name in model.state_dict()}
        state["tags.weight"] = torch.cat([state["tags.weight"], model.tags.weight.detach()[:, len(known) :]], dim=1)
        model.load_state_dict(state)
    return card

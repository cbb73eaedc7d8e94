"""The training loop: seeded, and resumable to the same result."""

import time
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from ..arrays import Array
from ..errors import PoiseError
from ..weights_file import opened_weights, save_weights
from ..whole_files import replacing
from .capture import CaptureModel
from .dataset import load_dataset
from .inbetween import InbetweenModel
from .posing import PosingModel
from .soap import Soap
from .team import joined_team

CHECKPOINT_VERSION = 2  # 1 has no `optimiser` in its recipe and no `earlier`
OPTIMISERS = ("adam", "soap")
PRECISIONS = ("float32", "bfloat16")
MODELS: dict[str, type[PosingModel | InbetweenModel | CaptureModel]] = {
    "posing": PosingModel,
    "inbetween": InbetweenModel,
    "capture": CaptureModel,
}
WARM_UP_STEPS, DECAY_SHARE, AVERAGE_EVERY = 200, 0.5, 10
START_AFRESH = "Choose another output folder to start afresh."


@dataclass(frozen=True)
class Recipe:
    steps: int
    width: int
    blocks: int = 3
    batch: int = 512
    learning_rate: float = 1.5e-3
    weight_decay: float = 0.05
    seed: int = 0
    optimiser: str = "adam"
    warm_up: int = WARM_UP_STEPS
    precision: str = "float32"  # of the blocks in training steps; bfloat16 is quicker only where the processor has it

    def rate_at(self, step: int) -> float:
        """Level until the last half, so that a run stopped before then can be given more steps."""
        return self.learning_rate * min((step + 1) / self.warm_up, 1, (1 - step / self.steps) / DECAY_SHARE)

    def optimiser_of(self, model: torch.nn.Module) -> torch.optim.Optimizer:
        if self.optimiser == "soap":
            return Soap([one for one in model.parameters() if one.requires_grad], self.weight_decay)
        return torch.optim.AdamW(model.parameters(), betas=(0.9, 0.98), weight_decay=self.weight_decay, fused=True)


def write_checkpoint(path: Path, state: dict[str, Any]) -> None:
    with replacing(path) as partial:
        torch.save({"format": CHECKPOINT_VERSION, **state}, partial)


def read_checkpoint(path: Path) -> dict[str, Any]:
    try:
        state = torch.load(path, map_location="cpu", weights_only=True)
        is_newer = state["format"] > CHECKPOINT_VERSION
    except Exception as error:  # torch raises many kinds for a damaged file
        raise PoiseError(f"The checkpoint {path} is damaged. {START_AFRESH}") from error
    if is_newer:
        raise PoiseError(f"The checkpoint {path} is from a newer Poise. {START_AFRESH}")
    return state


class Loop:
    """One model's training, kept in `folder` as NAME.pt (to resume) and NAME.npz (to ship).

    Under torchrun, each process draws its share of a batch, and the first one saves. A model has `draw_batch`, `loss`
    and `scores`, as in `ResidualMlp`.
    """

    def __init__(
        self,
        name: str,
        recipe: Recipe,
        model: Any,
        data: Any,
        validation: Any,
        folder: Path,
        *,
        facts: dict[str, Any] | None = None,
        averaging: float = 0.96,
    ) -> None:
        self.name, self.recipe, self.folder, self.data, self.validation = name, recipe, folder, data, validation
        self.team = joined_team()
        self.device = self.team.device
        self.model = model.to(self.device)
        self.average = AveragedModel(self.model, multi_avg_fn=get_ema_multi_avg_fn(averaging))
        self.model.is_coarse = recipe.precision == "bfloat16"  # after the copy, which scores in full precision
        self.optimiser = recipe.optimiser_of(self.model)
        self.tables: dict[str, Array] = {}  # shipped beside the weights
        self.facts = facts or {}  # about the data, for the card; a run is resumed only with the same
        self.step, self.seconds = 0, 0.0
        self.earlier: dict[str, Any] | None = None
        self.checkpoint = folder / f"{name}.pt"
        if self.checkpoint.exists():
            self._resume()

    def train(self, save_every: int, until: int | None = None) -> None:
        last = self.recipe.steps if until is None else min(until, self.recipe.steps)
        losses, started = [], time.monotonic()
        while self.step < last:
            losses.append(self._take_step())
            if self.team.rank == 0 and (self.step % save_every == 0 or self.step == last):
                self.seconds += time.monotonic() - started
                scores = self._save()
                pace = (time.monotonic() - started) / len(losses)
                figures = "  ".join(f"{name} {value:.3f}" for name, value in scores.items())
                progress = f"step {self.step}/{self.recipe.steps}, {(last - self.step) * pace / 60:.0f} min left"
                print(f"{progress}  loss {np.mean(losses):.4f}  val: {figures}", flush=True)
                losses, started = [], time.monotonic()

    def _take_step(self) -> float:
        random = np.random.default_rng([self.recipe.seed, self.step, self.team.rank])
        batch = self.model.draw_batch(self.data, random, max(1, self.recipe.batch // self.team.size))
        loss = self.model.loss({name: value.to(self.device) for name, value in batch.items()})
        self.optimiser.zero_grad()
        loss.backward()
        loss = loss.detach()
        self.team.average([loss, *(item.grad for item in self.model.parameters() if item.grad is not None)])
        if not loss.isfinite():
            raise PoiseError(f"Training diverged at step {self.step}. Lower the learning rate; the checkpoint is kept.")
        torch.nn.utils.clip_grad_norm_(self.model.parameters(), 1.0, foreach=True)
        self.optimiser.param_groups[0]["lr"] = self.recipe.rate_at(self.step)
        self.optimiser.step()
        self.step += 1
        if self.step % AVERAGE_EVERY == 1:
            self.average.update_parameters(self.model)
        return loss.item()

    def _save(self) -> dict[str, float]:
        averaged: Any = self.average.module
        with torch.no_grad():
            scores = averaged.scores(self.validation)
        history = {"recipe": asdict(self.recipe), "step": self.step, "seconds": self.seconds, "earlier": self.earlier}
        card = {"model": self.name, **history, **self.facts, "validation": scores}
        arrays = {name: value.cpu().numpy() for name, value in averaged.state_dict().items()}
        self.folder.mkdir(parents=True, exist_ok=True)
        save_weights(self.folder / f"{self.name}.npz", arrays | self.tables, card)
        state = {name: part.state_dict() for name, part in self._parts().items()}
        write_checkpoint(self.checkpoint, {**history, "facts": self.facts, **state})
        return scores

    def _resume(self) -> None:
        state = read_checkpoint(self.checkpoint)
        saved = Recipe(**state["recipe"])
        if replace(saved, steps=self.recipe.steps, learning_rate=self.recipe.learning_rate) != self.recipe:
            raise PoiseError(f"The checkpoint {self.checkpoint} follows another recipe, {saved}. {START_AFRESH}")
        if state.get("facts", self.facts) != self.facts:
            raise PoiseError(f"The checkpoint {self.checkpoint} was trained on other clips or styles. {START_AFRESH}")
        for name, part in self._parts().items():
            part.load_state_dict(state[name])
        self.step, self.seconds, self.earlier = state["step"], state.get("seconds", 0.0), state.get("earlier")
        print(f"resuming {self.name} at step {self.step}", flush=True)

    def _parts(self) -> dict[str, torch.nn.Module | torch.optim.Optimizer]:
        return {"model": self.model, "average": self.average, "optimiser": self.optimiser}


class Run(Loop):
    """The training of one of the `MODELS`.

    A new run starts from the weights in `start_from`, if given, and its card then holds theirs as `earlier`.
    """

    def __init__(self, name: str, recipe: Recipe, clips: Path, folder: Path, *, start_from: Path | None = None) -> None:
        data, validation = (load_dataset(clips, split, folder / "cache") for split in ("train", "val"))
        torch.manual_seed(recipe.seed)
        super().__init__(name, recipe, MODELS[name](data, recipe.width, recipe.blocks), data, validation, folder)
        self.tables = self.model.tables(data)
        if start_from and not self.checkpoint.exists():
            self._start_from(start_from)

    def _start_from(self, path: Path) -> None:
        if not path.is_file():
            raise PoiseError(f"There is no file {path} to start from. Give the path of a {self.name}.npz.")
        with opened_weights(path, self.name) as (arrays, card):
            width, blocks = card["recipe"]["width"], card["recipe"]["blocks"]
            if (width, blocks) != (self.recipe.width, self.recipe.blocks):
                raise PoiseError(f"To start from {path}, train with its size: --width {width} --blocks {blocks}.")
            state = {key: torch.from_numpy(arrays[key]) for key in self.model.state_dict()}
            self.model.load_state_dict(state)
        self.average.module.load_state_dict(state)
        self.earlier = card

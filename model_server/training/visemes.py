"""Train the viseme model on LibriSpeech, with the labels that `align_speech` made. A run in OUT is resumed."""

import argparse
import sys
import time
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..errors import PoiseError
from ..face.network import KERNEL, MODEL, PAIR, SEEN
from ..face.spectrum import BANDS, features
from ..face.visemes import MEMBERS, PHONES, SILENCE, UNKNOWN, VISEME_OF
from ..network import NORM_EPSILON
from ..weights_file import save_weights
from .run import START_AFRESH, Recipe, read_checkpoint, write_checkpoint
from .speech_data import Examples, Spoken, load_spoken

SHIPPED = Recipe(steps=9000, width=160, blocks=7, batch=16, learning_rate=3e-3, weight_decay=0.1, optimiser="soap")
EXAMPLE_STEPS = 256


def _normalised(hidden: Tensor) -> Tensor:
    return functional.layer_norm(hidden, hidden.shape[-1:], eps=NORM_EPSILON)


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.taps = nn.Parameter(0.2 * torch.randn(width, KERNEL) + 0.6 * torch.eye(KERNEL)[KERNEL // 2])
        self.expand, self.mix = nn.Linear(width, 2 * width), nn.Linear(2 * width, width)

    def forward(self, hidden: Tensor) -> Tensor:
        image = _normalised(hidden)[:, None].permute(0, 3, 1, 2)  # channels last, which is far quicker on a CPU
        filtered = functional.conv2d(image, self.taps[:, None, None], padding=(0, KERNEL // 2), groups=len(self.taps))
        return hidden + self.mix(functional.silu(self.expand(filtered.permute(0, 2, 3, 1)[:, 0])))


class PhoneModel(nn.Module):
    """The torch twin of `face.network.PhoneNetwork`."""

    def __init__(self, width: int, blocks: int) -> None:
        super().__init__()
        self.first = nn.Linear(SEEN * BANDS, width)
        self.blocks = nn.Sequential(*(Block(width) for _ in range(blocks)))
        self.last = nn.Linear(width, PAIR * len(PHONES))

    def forward(self, inputs: Tensor) -> Tensor:
        """(batch, steps, BANDS) -> (batch, steps, phones) logits."""
        margin, steps = (SEEN - PAIR) // 2, inputs.shape[1]
        seen = functional.pad(inputs, (0, 0, margin, margin + steps % PAIR)).unfold(1, SEEN, PAIR).flatten(2)
        return self.last(_normalised(self.blocks(self.first(seen)))).reshape(len(inputs), -1, len(PHONES))[:, :steps]


def loss_of(logits: Tensor, phones: Tensor) -> Tensor:
    """Cross entropy of the viseme, and of the phone, which teaches finer hearing."""
    logs, phones = logits.flatten(0, 1).log_softmax(dim=1), phones.flatten()
    visemes = torch.where(phones == UNKNOWN, UNKNOWN, torch.from_numpy(VISEME_OF)[phones])
    viseme_logs = (logs.exp() @ torch.from_numpy(MEMBERS) + 1e-9).log()
    pairs = ((logs, phones), (viseme_logs, visemes))
    return sum(functional.nll_loss(*pair, ignore_index=UNKNOWN) for pair in pairs) / 2


@torch.no_grad()
def accuracy(model: PhoneModel, spoken: Spoken, part: int = 1000) -> float:
    """The share of speech steps whose likeliest viseme is the label's."""
    count = len(spoken.phones) // part * part
    inputs = torch.from_numpy(features(spoken.powers[:count].reshape(-1, part, BANDS)))
    chances = torch.cat([model(some).softmax(dim=2).flatten(0, 1) for some in inputs.split(4)]).numpy()
    phones = spoken.phones[:count]
    return float(((chances @ MEMBERS).argmax(axis=1) == VISEME_OF[phones])[phones > SILENCE].mean())


def train(recipe: Recipe, examples: Examples, validation: Spoken, folder: Path, save_every: int) -> PhoneModel:
    torch.manual_seed(recipe.seed)
    model, checkpoint, first = PhoneModel(recipe.width, recipe.blocks), folder / f"{MODEL}.pt", 0
    optimiser = recipe.optimiser_of(model)
    if checkpoint.exists():
        state = read_checkpoint(checkpoint)
        if replace(Recipe(**state["recipe"]), steps=recipe.steps) != recipe:
            raise PoiseError(f"The checkpoint {checkpoint} follows another recipe. {START_AFRESH}")
        model.load_state_dict(state["model"])
        optimiser.load_state_dict(state["optimiser"])
        first = state["step"]
    for step in range(first + 1, recipe.steps + 1):
        inputs, phones = examples.draw(np.random.default_rng([recipe.seed, step]), recipe.batch, EXAMPLE_STEPS)
        loss = loss_of(model(torch.from_numpy(inputs)), torch.from_numpy(phones))
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0, foreach=True)
        optimiser.param_groups[0]["lr"] = recipe.rate_at(step - 1)
        optimiser.step()
        if step % save_every == 0 or step == recipe.steps:
            history, right = {"recipe": asdict(recipe), "step": step}, accuracy(model, validation)
            arrays = {name: value.numpy() for name, value in model.state_dict().items()}
            save_weights(folder / f"{MODEL}.npz", arrays, {"model": MODEL, **history, "validation": {"right": right}})
            state = {"model": model.state_dict(), "optimiser": optimiser.state_dict()}
            write_checkpoint(checkpoint, {**history, **state})
            print(f"step {step}, {time.process_time():.0f} CPU s, loss {loss.item():.3f}, val {right:.1%}", flush=True)
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("speech", "labels", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--steps", type=int, default=SHIPPED.steps)
    parser.add_argument("--save-every", type=int, default=1000)
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    torch.set_flush_denormal(True)
    spoken, held = (load_spoken(options.speech, options.labels, options.out, validation=is_) for is_ in (False, True))
    try:
        train(replace(SHIPPED, steps=options.steps), Examples(spoken), held, options.out, options.save_every)
    except PoiseError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()

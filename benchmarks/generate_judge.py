"""A classifier of styles that learns from real training clips alone, and the bank of those clips for finding copies.

It shares no weights with the generator, and sees statistics of joint positions, not the generator's tokens.
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

sys.path.insert(0, str(Path(__file__).parents[1]))
from model_server.generate import frames as layout
from model_server.generate.concepts import CONCEPTS, MANNERS, STYLES
from model_server.inbetween.features import POSITIONS
from model_server.rigs import standard
from model_server.training.clips import read_listings
from model_server.training.generator import labels
from model_server.training.generator.corpus import Take, read_takes

WINDOW, PER_STYLE, STEPS = 3 * layout.RATE, 1200, 1500
NEAR_JOINTS = [
    standard.NAMES.index(name) for name in standard.NAMES if name.startswith(("hips", "head", "fo", "hand", "shin"))
]
NEAR_WINDOW, NEAR_STEP = 2 * layout.RATE, 4
# The first that a clip has is its class, so that a drunk walk is "drunk".
ORDER = (
    *(name for name in STYLES if name in MANNERS),
    "acrobatic",
    "crawl",
    "combat",
    "dance",
    "jump",
    "crouch",
    "run",
    "walk",
    "idle",
)


def takes_of(clips: Path, cache: Path, split: str) -> list[Take]:
    return list(read_takes([item for item in read_listings(clips) if item.split == split], cache))


def joints_in(frames: np.ndarray) -> np.ndarray:
    return POSITIONS.astype(np.float32) @ layout.poses_in(frames)


def describe(frames: np.ndarray) -> np.ndarray:
    series = np.c_[
        joints_in(frames).reshape(len(frames), -1),
        layout.poses_in(frames)[:, [1, 9], :].reshape(len(frames), -1),
        frames[:, layout.VELOCITY],
    ]
    speeds = np.abs(np.diff(series, axis=0)) * layout.RATE
    sizes = [series.std(axis=0), speeds.mean(axis=0), speeds.max(axis=0)]
    return np.concatenate([series.mean(axis=0), series.min(axis=0), series.max(axis=0), *np.log(np.add(sizes, 0.02))])


def labelled_windows(takes: list[Take], step: int) -> Iterator[tuple[int, np.ndarray]]:
    for take in takes:
        if take.concepts.isdisjoint(STYLES):
            continue
        frames = take.at_model_rate()
        signs = labels.signs_in(frames, layout.RATE)
        for start in range(0, max(len(frames) - WINDOW, 0) + 1, step):
            holds = dict(zip(labels.SIGNS, signs[start : start + WINDOW].mean(axis=0) > 0.4, strict=True))
            shown = {name for name in take.concepts if holds[labels.SIGN_OF.get(name, "anything")]}
            style = next((name for name in ORDER if name in shown), None)
            # A walk in a manner that is no style belongs to no class.
            if style and not (style in ("walk", "idle") and shown & set(CONCEPTS) - {style, "slow", "fast", "relaxed"}):
                yield STYLES.index(style), frames[start : start + WINDOW]


def stretches(frames: np.ndarray, step: int) -> np.ndarray:
    """(stretches, numbers): some joints over two seconds, from the body's own track."""
    starts = np.arange(0, len(frames) - NEAR_WINDOW + 1, step)[:, None]
    return joints_in(frames)[:, NEAR_JOINTS][starts + np.arange(0, NEAR_WINDOW, NEAR_STEP)].reshape(len(starts), -1)


@dataclass
class Judge:
    network: torch.nn.Module
    mean: np.ndarray
    deviation: np.ndarray
    bank: np.ndarray

    @classmethod
    def of(cls, clips: Path, cache: Path) -> "Judge":
        path, network = cache / "judge.pt", _network()
        if not path.exists():
            torch.save(_learn(takes_of(clips, cache, "train")), path)
        stored = torch.load(path, weights_only=True)
        network.load_state_dict(stored["network"])
        return cls(network.eval(), *(stored[name].float().numpy() for name in ("mean", "deviation", "bank")))

    def standard(self, frames: np.ndarray) -> np.ndarray:
        return ((describe(frames) - self.mean) / self.deviation).astype(np.float32)

    def style_of(self, frames: np.ndarray) -> str:
        """By the mean chance over its windows."""
        starts = range(0, max(len(frames) - WINDOW, 0) + 1, layout.RATE // 2)
        rows = np.array([self.standard(frames[start : start + WINDOW]) for start in starts])
        with torch.no_grad():
            return STYLES[int(self.network(torch.from_numpy(rows)).softmax(dim=1).mean(dim=0).argmax())]

    def nearest(self, samples: list[np.ndarray]) -> np.ndarray:
        """Each sample's least distance to a training clip or its mirror image: root mean square, in leg lengths."""
        squares, found = np.square(self.bank).sum(axis=1), []
        for frames in samples:
            rows = np.r_[stretches(frames, layout.RATE), stretches(layout.mirrored(frames), layout.RATE)].astype(
                np.float32
            )
            found.append((squares - 2 * rows @ self.bank.T + np.square(rows).sum(axis=1)[:, None]).min())
        return np.sqrt(np.maximum(found, 0) / (self.bank.shape[1] / 3))


def _network(inputs: int = 6 * (3 * len(standard.NAMES) + 9)) -> torch.nn.Module:
    layers = torch.nn.Dropout(0.2), torch.nn.Linear(inputs, 256), torch.nn.SiLU(), torch.nn.Dropout(0.3)
    return torch.nn.Sequential(*layers, torch.nn.Linear(256, len(STYLES)))


def _learn(takes: list[Take]) -> dict[str, object]:
    random, windows = np.random.default_rng(0), list(labelled_windows(takes, 5))
    classes = np.array([style for style, _ in windows])
    chosen = np.concatenate(
        [random.choice(np.flatnonzero(classes == style), PER_STYLE) for style in range(len(STYLES))]
    )
    rows = np.array(
        [describe(layout.mirrored(windows[at][1]) if flip % 2 else windows[at][1]) for flip, at in enumerate(chosen)]
    )
    mean, deviation = rows.mean(axis=0), rows.std(axis=0) + 0.02
    inputs, goals = torch.from_numpy((rows - mean) / deviation).float(), torch.from_numpy(classes[chosen])
    torch.manual_seed(0)
    network = _network()
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1)
    for step in range(STEPS):
        batch = torch.randint(len(inputs), (128,))
        optimiser.param_groups[0]["lr"] = 2e-3 * (1 - step / STEPS)
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(network(inputs[batch]), goals[batch], label_smoothing=0.05).backward()
        optimiser.step()
    long = (frames for take in takes if len(frames := take.at_model_rate()) >= NEAR_WINDOW)
    bank = np.concatenate([stretches(frames, 2).astype(np.float16) for frames in long])
    arrays = {"mean": mean, "deviation": deviation, "bank": bank}
    return {"network": network.state_dict()} | {name: torch.from_numpy(array) for name, array in arrays.items()}

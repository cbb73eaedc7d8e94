"""The capture network: from a second of noisy landmarks to joints in depth, the vertical, travel and foot contacts."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..arrays import Array
from ..inbetween.features import PELVIS, axes_of
from ..motion import rotations as rot
from ..motion.contacts import PLANTED_SPEED
from ..posing.features import TURNABLE
from ..rigs import standard
from ..video.features import JOINTS, NOW, OUTPUTS, TAPS, Guess
from . import filming
from .dataset import Dataset
from .network import Batch, ResidualMlp, as_batch, distance

LOSS_WEIGHTS = {"joints": 1.0, "axes": 0.12, "up": 0.25, "velocity": 0.08, "height": 0.25, "contacts": 0.08}
PACES = (0.85, 1.2)
BEARING = 0.05  # leg lengths by which a sole's point may be above the other, and still stand
VALIDATION_EXAMPLES = 4096


class CaptureModel(ResidualMlp):
    def __init__(self, data: Dataset, width: int, blocks: int) -> None:
        super().__init__(data, OUTPUTS, width, blocks)

    def draw_batch(self, data: Dataset, random: np.random.Generator, count: int) -> Batch:
        poses, within = _windows(data, random, count)
        height = poses[:, NOW, PELVIS, 2] + standard.BODY.ankle_height
        contacts, up = _contacts(poses), (view := filming.cameras(random, count))[:, 2]
        poses[:, :, PELVIS] -= poses[:, NOW, None, PELVIS].copy()
        poses = (poses.reshape(count, -1, 3) @ view).reshape(poses.shape)
        positions, axes = filming.placing(random, count)[:, None] @ poses, axes_of(poses)
        windows = filming.filmed(random, filming.landmarks_on(random, positions, axes), within, up)
        return as_batch(
            inputs=windows.inputs(),
            seen=windows.joints(),
            joints=positions[:, NOW, JOINTS],
            axes=axes[:, NOW, TURNABLE],
            up=up,
            velocity=_velocity(poses[:, :, PELVIS]),
            height=np.minimum(height, 2.0),
            contacts=contacts,
        )

    def loss(self, batch: Batch) -> Tensor:
        return torch.stack([LOSS_WEIGHTS[name] * error for name, error in self._errors(batch).items()]).sum()

    def scores(self, data: Dataset) -> dict[str, float]:
        batch = self.draw_batch(data, np.random.default_rng(1), VALIDATION_EXAMPLES)
        errors = self._errors({name: value.to(self.mean.device) for name, value in batch.items()})
        return {name: error.item() for name, error in errors.items()}

    def _errors(self, batch: Batch) -> dict[str, Tensor]:
        guess = Guess.of(self(batch["inputs"]), batch["seen"])
        errors = {name: distance(getattr(guess, name) - batch[name]) for name in ("joints", "axes", "up", "velocity")}
        errors["height"] = (guess.height - batch["height"]).abs()
        errors["contacts"] = functional.binary_cross_entropy_with_logits(guess.contacts, batch["contacts"])
        return {name: error.mean() for name, error in errors.items()}


def _windows(data: Dataset, random: np.random.Generator, count: int) -> tuple[Array, Array]:
    """Poses (count, TAPS, VECTORS, 3), and whether each tap is within its take."""
    frames = data.draw_frames(random, count)
    takes = data.take_of_frame[frames]
    first, last = data.firsts[takes, None], (data.firsts + data.counts - 1)[takes, None]
    places = (
        np.clip(frames[:, None], first + 1, last - 1)
        + TAPS * (data.fps[takes] * random.uniform(*PACES, count))[:, None]
    )
    clipped = np.clip(places, first, last)
    before = np.minimum(clipped.astype(int), last - 1)
    poses = data.poses[before].astype(np.float32, copy=False)
    poses += (clipped - before).astype(np.float32)[..., None, None] * (data.poses[before + 1] - poses)
    # Videos also start and stop in the middle of a move.
    cut = (TAPS * random.choice((-1, 1), (count, 1)) > random.uniform(0, 0.5, (count, 1))) & (
        random.random((count, 1)) < 0.1
    )
    return poses, (places == clipped) & ~cut


def _velocity(points: Array) -> Array:
    return (points[:, NOW + 1] - points[:, NOW - 1]) / (TAPS[NOW + 1] - TAPS[NOW - 1])


def _contacts(poses: Array) -> Array:
    """(count, foot, heel or ball) from 0 to 1, by the speed of each point."""
    axes = axes_of(poses)[:, :, standard.BODY.feet, None]
    x, z, soles = axes[..., 0, :], axes[..., 1, :], standard.BODY.soles
    points = poses[:, :, PELVIS + 1 :, None] + soles[..., 1:2] * rot.cross(z, x) + soles[..., 2:] * z
    heights = points[:, NOW, ..., 2]
    still = np.interp(rot.length(_velocity(points))[..., 0], (0.7 * PLANTED_SPEED, 1.6 * PLANTED_SPEED), (1, 0))
    return still * np.interp(heights - heights.min(axis=(1, 2), keepdims=True), (BEARING, 3 * BEARING), (1, 0))

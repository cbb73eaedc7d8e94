"""Examples, loss and scores for the posing model."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..arrays import Array
from ..inbetween.features import ANKLES, axes_of
from ..motion import rotations as rot
from ..posing import features
from ..posing.features import JOINTS, TURNABLE
from ..rigs import standard
from ..rigs.standard import NAMES, SKELETON
from .dataset import Dataset
from .network import Batch, ResidualMlp, as_batch, distance

ADULT_SIZE_CM = 83
OTHER_BODY = 0.3  # share of poses that are put on another performer's skeleton
TURN_LOSS = 0.18
_PARTS = [name.partition(".")[0] for name in NAMES]
FOUR_POINTS = np.isin(_PARTS, ("hand", "foot"))
SIX_POINTS = FOUR_POINTS | np.isin(_PARTS, ("hips", "head"))
_ENDS = np.isin(_PARTS, ("head", "hand", "foot"))
_AXIS_WEIGHTS = np.where(SIX_POINTS, 1.5, 1.0)[:, None]
_REGIONS = np.array([2 if part in ("shin", "foot") else 1 if part in ("forearm", "hand") else 0 for part in _PARTS])


class PosingModel(ResidualMlp):
    def __init__(self, data: Dataset, width: int, blocks: int) -> None:
        super().__init__(data, features.OUTPUTS, width, blocks)
        with torch.no_grad():
            self.last.bias[:-3] = torch.tensor([1.0, 0, 0, 0, 0, 1]).repeat(JOINTS)

    def draw_batch(self, data: Dataset, random: np.random.Generator, count: int) -> Batch:
        frames = data.draw_frames(random, count)
        takes = np.where(
            random.random(count) < OTHER_BODY, random.integers(len(data.counts), size=count), data.take_of_frame[frames]
        )
        has_axes = random.random((count, len(TURNABLE))) < 0.4 * (random.random((count, 1)) < 0.15)
        offsets = _varied_proportions(random, data.offsets[takes])
        return _examples(data, random, frames, offsets, _given_points(random, count), has_axes)

    def loss(self, batch: Batch) -> Tensor:
        raw, axes, points = self._pose(batch)
        joints = (distance(points - batch["points"]) * (1 + 0.5 * batch["has_point"])).mean()
        turns = distance(axes - batch["axes"]) * axes.new_tensor(_AXIS_WEIGHTS)
        # Holding the raw axes near unit length keeps the pose continuous in the targets.
        return 10 * (joints + TURN_LOSS * turns.mean() + 0.02 * (raw - batch["axes"]).square().mean())

    def scores(self, data: Dataset) -> dict[str, float]:
        """Error of the joints not given, in cm on an adult, and of the ends' rotations, before any IK."""
        random, found = np.random.default_rng(1), {}
        for name, given in (("six_points_cm", SIX_POINTS), ("four_points_cm", FOUR_POINTS)):
            frames = data.draw_frames(random, 3000)
            masks = np.tile(given, (len(frames), 1)), np.zeros((len(frames), len(TURNABLE)), dtype=bool)
            batch = _examples(data, random, frames, data.offsets[data.take_of_frame[frames]], *masks)
            batch = {key: value.to(self.mean.device) for key, value in batch.items()}
            _, axes, points = self._pose(batch)
            found[name] = float(distance(points - batch["points"])[:, ~given].mean() * ADULT_SIZE_CM)
            if given is SIX_POINTS:
                found["end_turn_degrees"] = float(_degrees_between(axes, batch["axes"])[:, _ENDS].mean())
        return found

    def _pose(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        """Raw axes, the same made orthonormal as by `standard.from_axes`, and joint positions."""
        outputs = self(batch["inputs"])
        raw = outputs[:, :-3].unflatten(1, (JOINTS, 2, 3))
        along = torch.as_tensor(standard.ALONG_X, device=raw.device)[:, None]
        x, z = raw.unbind(dim=2)
        first, second = functional.normalize(torch.where(along, x, z), dim=-1), torch.where(along, z, x)
        second = functional.normalize(second - first * (first * second).sum(dim=-1, keepdim=True), dim=-1)
        x, z = torch.where(along, first, second), torch.where(along, second, first)
        columns = torch.stack([x, torch.linalg.cross(z, x), z], dim=2)[:, SKELETON.parent_index]
        bones = (columns * batch["offsets"][..., None]).sum(dim=2)
        return raw, torch.stack([x, z], dim=2), raw.new_tensor(SKELETON.ancestry) @ bones + outputs[:, None, -3:]


def _degrees_between(axes: Tensor, others: Tensor) -> Tensor:
    thirds = torch.linalg.cross(*axes.unbind(dim=-2)) * torch.linalg.cross(*others.unbind(dim=-2))
    trace = (axes * others).sum(dim=(-2, -1)) + thirds.sum(dim=-1)
    return ((trace - 1) / 2).clamp(-1, 1).acos().rad2deg()


def _given_points(random: np.random.Generator, count: int) -> Array:
    """Mostly the hands, feet, hips and head that animators hold, and otherwise any subset."""
    usual = random.random((count, JOINTS)) < np.where(SIX_POINTS, 0.7, 0.1)
    anything = random.random((count, JOINTS)) < random.uniform(0.1, 0.7, (count, 1))
    kind = random.choice(4, (count, 1), p=(0.28, 0.27, 0.33, 0.12))
    given = np.choose(kind, (SIX_POINTS, FOUR_POINTS, usual, anything))
    given[:, 0] |= ~given.any(axis=1)
    return given


def _varied_proportions(random: np.random.Generator, offsets: Array) -> Array:
    """Other bodies: mostly people, some cartoons, with joints placed as different riggers would."""
    count = len(offsets)
    cartoon = random.random((count, 1)) < 0.15
    regions = random.normal(0, np.where(cartoon, 0.25, 0.05), (count, 3))
    regions[:, 2:] -= cartoon * random.uniform(0, 0.9, (count, 1))
    one_side = np.minimum(np.arange(JOINTS), standard.MIRRORED)
    bones = random.normal(0, np.where(cartoon, 0.2, 0.08), (count, JOINTS))[:, one_side]
    points = SKELETON.ancestry @ (offsets * np.exp(regions[:, _REGIONS] + bones)[..., None])
    shifts = random.normal(0, 1, (count, JOINTS, 3)) * (0.02, 0.022, 0.035) * (1 + cartoon[..., None])
    shifts = shifts[:, one_side] * np.stack([np.sign(SKELETON.rest[:, 0]), np.ones(JOINTS), np.ones(JOINTS)], axis=1)
    for joint in np.flatnonzero(_REGIONS):  # limbs stay straight in the T-pose
        shifts[:, joint] = shifts[:, SKELETON.parents[joint]]
    points += shifts * random.random((count, 1, 1))
    return points - points[:, SKELETON.parent_index]


def _examples(
    data: Dataset, random: np.random.Generator, frames: Array, offsets: Array, has_point: Array, has_axes: Array
) -> Batch:
    count, poses = len(frames), data.poses[frames]
    axes = axes_of(poses)
    world = np.stack([axes[:, :, 0], rot.cross(axes[:, :, 1], axes[:, :, 0]), axes[:, :, 1]], axis=-1)
    points = SKELETON.positions(np.zeros((count, 3)), world, offsets)
    # The new body is as near to the floor as the performer was.
    performer = SKELETON.positions(np.zeros((count, 3)), world, data.offsets[data.take_of_frame[frames]])
    lowest = performer[..., 2].min(axis=1) + (poses[:, ANKLES, 2] - performer[:, standard.BODY.feet, 2]).mean(axis=1)
    lowest += random.normal(0, 0.01, count) + random.exponential(0.5, count) * (random.random(count) < 0.02)
    points[..., 2] += (lowest - points[..., 2].min(axis=1))[:, None]

    paired = (has_point[:, features.LEFTS] & has_point[:, features.RIGHTS]).any(axis=1)
    wrong_by = np.where(paired, random.uniform(-np.pi, np.pi, count), random.normal(0, 0.15, count))
    left = rot.apply(rot.about_z(wrong_by), axes[:, 0, 0])
    requests = features.Requests(offsets, points, has_point, axes[:, TURNABLE], has_axes, left)
    view = requests.view()
    return as_batch(
        inputs=requests.inputs(view),
        offsets=offsets / view.size[:, None, None],
        points=view.seen(points),
        axes=(axes.reshape(count, -1, 3) @ view.turn).reshape(axes.shape),
        has_point=has_point,
    )

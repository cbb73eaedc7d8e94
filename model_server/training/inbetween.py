"""Examples, loss and scores for the inbetweening model."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..arrays import Array
from ..inbetween import features
from ..inbetween.features import ANKLES, CONTACT_BINS, END, PELVIS, START, VECTORS
from ..rigs import standard
from . import hand_keying
from .dataset import Dataset
from .network import Batch, ResidualMlp, as_batch, distance
from .strides import stride_tables

FRAMES_PER_GAP = 8
CONTACTS_GIVEN = 0.25
_ENDS = ("head", "hand", "foot")
_AXIS_WEIGHTS = np.repeat([2.0 if name.startswith(_ENDS) else 1.0 for name in standard.NAMES], 2)
_SCORED_POINTS = np.concatenate([features.POSITIONS, np.eye(VECTORS)[ANKLES], np.eye(VECTORS)[ANKLES]])


class InbetweenModel(ResidualMlp):
    def __init__(self, data: Dataset, width: int, blocks: int) -> None:
        super().__init__(data, sum(features.OUTPUT_SIZES), width, blocks)
        self.shapes = nn.Parameter(torch.randn(features.RANK, VECTORS * 3) * features.RANK**-0.5)

    def tables(self, data: Dataset) -> dict[str, Array]:
        return stride_tables(data)

    def draw_batch(self, data: Dataset, random: np.random.Generator, count: int) -> Batch:
        centres = data.draw_frames(random, count)
        fps = data.fps[data.take_of_frame[centres]]
        seconds = np.exp(random.triangular(np.log(0.1), np.log(0.8), np.log(features.LONGEST_GAP + 0.3), count))
        return _examples(data, random, centres, _key_spacing(random, seconds, fps), augment=True)

    def loss(self, batch: Batch) -> Tensor:
        terms, logits = self.terms(batch)
        error = (batch["basis"] @ terms).unflatten(2, (VECTORS, 3)) - batch["residuals"]
        joints = distance(error.new_tensor(_SCORED_POINTS) @ error).mean(dim=(1, 2))
        turns = (distance(error[:, :, :PELVIS]) * error.new_tensor(_AXIS_WEIGHTS)).mean(dim=(1, 2))
        foot_velocities = (batch["basis_rates"] @ terms[..., -6:]).unflatten(2, (2, 3))
        slide = (distance(foot_velocities - batch["foot_rates"]) * (0.25 + batch["planted"])).mean(dim=(1, 2))
        contacts = functional.binary_cross_entropy_with_logits(logits, batch["contacts"], reduction="none")
        # Long gaps have larger errors; without this they would drown the short ones.
        usual_error = 0.01 + 0.05 * batch["durations"]
        slide = slide * batch["durations"].clamp(max=0.6)
        return ((joints + 0.15 * turns + 0.08 * slide) / usual_error).mean() + 0.6 * contacts.mean()

    def scores(self, data: Dataset) -> dict[str, float]:
        """Joint error as a share of straight interpolation's, before any foot lock."""
        random, found = np.random.default_rng(1), {}
        for name, seconds in {"keys_0.25s": 0.25, "keys_0.5s": 0.5, "keys_1s": 1.0, "transition": 1.0}.items():
            centres = data.draw_frames(random, 1500)
            frames = np.round(seconds * data.fps[data.take_of_frame[centres]]).astype(int)[:, None]
            spacing = frames * (0, 0, 1, 0, 0) + (5, 1, 0, 0, 0) if name == "transition" else np.tile(frames, 5)
            batch = _examples(data, random, centres, spacing, augment=False)
            batch = {key: value.to(self.mean.device) for key, value in batch.items()}
            points, truth = self.mean.new_tensor(features.POSITIONS), batch["residuals"]
            guess = (batch["basis"] @ self.terms(batch)[0]).unflatten(2, (VECTORS, 3))
            found[name] = float(distance(points @ (guess - truth)).mean() / distance(points @ truth).mean())
        return found

    def terms(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """As `inbetween.model.predict`: sine terms (gaps, TERMS, VECTORS * 3) and contact logits."""
        codes, carry, logits = self(batch["inputs"]).split(features.OUTPUT_SIZES, dim=1)
        terms = codes.unflatten(1, (features.TERMS, -1)) @ self.shapes
        parts = terms.new_tensor(np.repeat(np.eye(features.PARTS)[:, features.PART_OF_VECTOR], 3, axis=1))
        steps = (batch["steps"].flatten(2)[:, :, None] * parts).flatten(1, 2)
        carried = carry.unflatten(1, (features.CARRIED_TERMS, -1)) @ steps
        terms = terms + functional.pad(carried, (0, 0, 0, features.TERMS - features.CARRIED_TERMS))
        return terms * batch["term_scales"][..., None], 4 * logits.unflatten(1, (2, -1))


def _key_spacing(random: np.random.Generator, seconds: Array, fps: Array) -> Array:
    """(gaps, 5) frames between context keys: even or uneven blocking, dense motion, or 0 for no key."""
    count = len(seconds)
    uneven = np.exp(random.normal(0, 0.55, (count, 5)) * (random.random((count, 1)) < 0.6))
    uneven[:, START] = 1
    spacing = np.maximum(np.round(np.minimum(seconds[:, None] * uneven, features.LONGEST_GAP) * fps[:, None]), 1)
    spacing[:, START] = np.maximum(spacing[:, START], 2)
    transition = random.random(count) < 0.1
    for near, far, kind_in_transition in ((1, 0, 1), (3, 4, 0)):
        kind = np.where(transition, kind_in_transition, random.choice(4, count, p=(0.14, 0.1, 0.2, 0.56)))
        spacing[kind == 0, near] = 0
        spacing[kind == 1, near], spacing[kind == 1, far] = (
            1,
            np.round(fps * random.uniform(0.14, 0.26, count))[kind == 1],
        )
        spacing[(kind == 0) | (kind == 2), far] = 0
    return spacing.astype(int)


def _context_frames(data: Dataset, centres: Array, spacing: Array) -> Array:
    """(gaps, CONTEXT) frames of each gap's keys. A key outside the take goes missing."""
    takes = data.take_of_frame[centres]
    first, last = data.firsts[takes], data.firsts[takes] + data.counts[takes] - 1
    gap = np.minimum(spacing[:, START], last - first)
    frames = np.zeros((len(centres), features.CONTEXT), dtype=int)
    frames[:, START] = np.clip(centres - gap // 2, first, last - gap)
    frames[:, END] = frames[:, START] + gap
    for inner, side in ((START, -1), (END, 1)):
        inside = np.ones(len(centres), dtype=bool)
        for key in (inner + side, inner + 2 * side):
            wanted = frames[:, key - side] + side * spacing[:, min(key, key - side)]
            inside &= (first <= wanted) & (wanted <= last)
            frames[:, key] = np.where(inside, wanted, frames[:, key - side])
    return frames


def _examples(data: Dataset, random: np.random.Generator, centres: Array, spacing: Array, *, augment: bool) -> Batch:
    count, frames = len(centres), _context_frames(data, centres, spacing)
    start, gap = frames[:, START, None], frames[:, END, None] - frames[:, START, None]
    strata = (np.arange(FRAMES_PER_GAP) + random.random((count, FRAMES_PER_GAP))) / FRAMES_PER_GAP
    inside = 1 + (strata * (gap - 1)).astype(int)
    frame_time = np.exp(augment * random.normal(0, 0.15, (count, 1)) * (random.random((count, 1)) < 0.5))
    frame_time = (frame_time / data.fps[data.take_of_frame[centres], None]).astype(np.float32)
    spans = np.diff(frames).astype(np.float32) * frame_time
    drawn_frames = np.concatenate([frames, start + inside, start + inside - 1], axis=1)
    drawn, grounded = data.poses[drawn_frames], np.ones((count, 1, 1), dtype=bool)
    if augment:
        hand_keying.restyle(random, drawn[:, :-FRAMES_PER_GAP])
        grounded[:, 0, 0] = hand_keying.restage(random, drawn, (drawn_frames - start) * frame_time)
    keys, poses, poses_before = np.split(drawn, [features.CONTEXT, -FRAMES_PER_GAP], axis=1)
    keys = keys.copy()
    gap_start, gap_step = drawn[:, START, None], drawn[:, END, None] - drawn[:, START, None]
    if augment:
        hand_keying.rebuild(random, keys)
        hand_keying.loosen_timing(random, spans)
    holds = hand_keying.Holds.added(random, keys, spans, augment * hand_keying.HELD)
    gaps = features.Gaps(keys, spans)

    bins = np.round(holds.captured(np.linspace(0, 1, CONTACT_BINS)) * gap).astype(int)
    contacts = data.planted[start + bins].transpose(0, 2, 1) & grounded
    given = augment & (random.random((count, 1, 1)) < CONTACTS_GIVEN)
    inputs, steps = gaps.inputs((2 * contacts - 1) * given)
    shares, earlier = holds.shown(inside / gap), holds.shown((inside - 1) / gap)
    headings, basis = gaps.headings(), features.sine_basis(shares)
    residuals = poses - gap_start - shares[..., None, None] * gap_step
    straight_moves = (shares - earlier)[..., None, None] * gap_step[:, :, ANKLES]
    foot_moves = poses[:, :, ANKLES] - poses_before[:, :, ANKLES] - straight_moves
    return as_batch(
        inputs=inputs,
        steps=steps,
        durations=gaps.durations,
        term_scales=features.term_scales(gaps.durations),
        basis=basis,
        basis_rates=(basis - features.sine_basis(earlier)) / frame_time[..., None],
        residuals=(residuals.reshape(count, -1, 3) @ headings).reshape(residuals.shape),
        foot_rates=foot_moves @ headings[:, None] / frame_time[..., None, None],
        planted=data.planted[start + inside] & grounded,
        contacts=contacts,
    )

"""How much error each step after the inbetweening network adds, on the validation clips. It needs no bpy.

    python benchmarks/inbetween_steps.py CLIPS [--seconds 1] [--cases 200] [--weights inbetween.npz]

Six keys are taken from real motion, and the three inner gaps are scored. Each row switches one more step on.
Errors are the joints' mean distance from the real motion, and speeds are those of the slower ankle where the real one
is planted, both in the clips' units.
"""

import argparse
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy.interpolate import CubicHermiteSpline
from scipy.spatial.transform import Rotation

sys.path.insert(0, str(Path(__file__).parents[1]))
from model_server.inbetween import curves, features, fill, proposal
from model_server.motion import rotations as rot
from model_server.motion.contacts import planted_feet
from model_server.motion.curve_fit import fit_curves
from model_server.motion.direction import Direction
from model_server.motion.motion import Motion
from model_server.network import load_network
from model_server.rigs.humanoid import Humanoid
from model_server.training.clips import read_clip, read_listings

Case = tuple[Humanoid, Motion, np.ndarray]
LEAST_MOVEMENT, TOLERANCE, BEYOND_JOINTS = 0.17, 0.0015, 0.2  # leg lengths; the last two as in addon/scene
# What stands in for each step while it is switched off.
STEPS = {
    "footwork": (proposal, "plan_footwork", lambda _gaps, chances: (chances > 0.5, np.zeros(len(chances), bool))),
    "smoothing at keys": (curves.GapCurves, "smoothed", lambda unchanged, *_: unchanged),
    "foot lock": (fill, "lock_feet", lambda *_: None),
}


def excerpts(folder: Path, seconds: float, count: int) -> Iterator[Case]:
    takes = []
    for listing in (listing for listing in read_listings(folder) if listing.split == "val"):
        body, motion = read_clip(listing)
        takes += [(body, motion[start:stop]) for start, stop in pairwise([0, *listing.glitches, len(motion)])]
    takes = [(body, take) for body, take in takes if len(take) > 1 and len(take) > 5 * round(seconds * take.fps) + 1]
    random, chances = np.random.default_rng(3), np.sqrt([len(take) for _, take in takes])
    while count:
        body, take = takes[random.choice(len(takes), p=chances / chances.sum())]
        keys = np.arange(6) * round(seconds * take.fps)
        part = take[random.integers(len(take) - keys[-1]) :][: keys[-1] + 1]
        if rot.length(np.diff(part.positions, axis=0)).mean() * part.fps > LEAST_MOVEMENT * body.leg_length:
            count -= 1
            yield body, part, keys


def filled(case: Case) -> Motion:
    body, truth, keys = case
    return fill.fill_gaps(body, truth[keys], truth.times, floor=0.0, direction=Direction(rests=(True, True)))


def converted(case: Case) -> Motion:
    """The real motion, through the network's pose vectors and back."""
    poses = features.encode_poses(case[0], case[1], 0.0)
    with patch.object(curves.GapCurves, "played", lambda *_: poses), patch.object(*STEPS["foot lock"]):
        return filled(case)


def fitted(case: Case, motion: Motion) -> Motion:
    """Through Bezier curves on a location and quaternions, at the default tolerance."""
    (body, _, keys), frames = case, np.arange(float(len(motion)))
    turns = Rotation.from_matrix(motion.local.reshape(-1, 3, 3)).as_quat().reshape(len(motion), -1, 4)
    turns[1:] *= np.cumprod(np.where(rot.dot(turns[1:], turns[:-1]) < 0, -1, 1), axis=0)
    spans = rot.length(body.skeleton.rest[:, None] - body.skeleton.rest)[..., 0] * body.skeleton.ancestry
    levers = np.r_[1, 1, 1, np.repeat(2 * (spans.max(axis=0) + BEYOND_JOINTS * body.leg_length), 4)]
    values = np.c_[motion.root, turns.reshape(len(motion), -1)].T
    fit = fit_curves(frames, values, TOLERANCE * body.leg_length / levers, np.isin(frames, keys))
    rows = zip(fit.keyed, values, fit.slopes, strict=True)
    played = np.array([CubicHermiteSpline(frames[at], row[at], slopes[at])(frames) for at, row, slopes in rows]).T
    local = Rotation.from_quat(played[:, 3:].reshape(-1, 4)).as_matrix().reshape(motion.local.shape)
    return Motion(motion.skeleton, motion.times, played[:, :3], local, motion.offsets)


def report(label: str, cases: list[Case], motions: list[Motion]) -> None:
    errors, speeds = [], []
    for (body, truth, keys), motion in zip(cases, motions, strict=True):
        inner = np.arange(keys[1], keys[-2])
        errors.append(rot.length(motion.positions - truth.positions)[np.setdiff1d(inner, keys)].mean())
        moves = rot.length(np.diff(motion.positions[:, body.feet, :2], axis=0)).min(axis=(1, 2)) * truth.fps
        speeds += list(moves[inner][planted_feet(body, truth).any(axis=1)[inner]])
    print(f"{label:<28} error {np.mean(errors):6.3f}   planted foot {np.mean(speeds):6.2f} a second", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path)
    parser.add_argument("--seconds", type=float, default=1.0)
    parser.add_argument("--cases", type=int, default=200)
    parser.add_argument("--weights", type=Path)
    args = parser.parse_args()
    if args.weights:
        patch.object(fill, "shipped_network", return_value=load_network(args.weights, "inbetween")).start()
    cases = list(excerpts(args.clips, args.seconds, args.cases))
    report("real motion", cases, [truth for _, truth, _ in cases])
    report("real motion, converted", cases, list(map(converted, cases)))
    for count, label in enumerate(["network, converted", *(f"+ {name}" for name in STEPS)]):
        with ExitStack() as switches:
            for step in list(STEPS.values())[count:]:
                switches.enter_context(patch.object(*step))
            motions = list(map(filled, cases))
        report(label, cases, motions)
    report("+ curve fit", cases, list(map(fitted, cases, motions)))


if __name__ == "__main__":
    main()

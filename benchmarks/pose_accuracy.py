"""What the steps around the posing network add to its guess, on the validation clips and on reshaped bodies.

    python benchmarks/pose_accuracy.py CLIPS [--cases 300]

Poses start from rest, with six points or with hands and feet alone. Errors are means over the other joints, in
centimetres on a leg of 85, and over the rotations of head, hands and feet. It needs scipy, and no bpy.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))
from model_server.motion import rotations as rot
from model_server.motion.motion import Motion
from model_server.posing.model import predict
from model_server.posing.solve import solve_pose
from model_server.rigs.humanoid import Humanoid, straighten
from model_server.training.clips import read_clip, read_listings

SIX = ("hips", "head", "hand.L", "hand.R", "foot.L", "foot.R")
LEG_CM = 85
LIMB_PARTS = ("forearm", "hand", "shin", "foot", "toe")


def poses(folder: Path, count: int) -> Iterator[tuple[Humanoid, Motion]]:
    listings, random = [one for one in read_listings(folder) if one.split == "val"], np.random.default_rng(0)
    for listing in listings[:: max(1, 6 * len(listings) // count)]:
        body, motion = read_clip(listing)
        yield from ((body, motion[[frame]]) for frame in random.integers(len(motion), size=6))


def reshaped(body: Humanoid, pose: Motion, random: np.random.Generator) -> tuple[Humanoid, Motion]:
    """The same rotations on other bone lengths, with the torso's joints where another rigger might put them."""
    skeleton = body.skeleton
    parts = [name.removesuffix(".L").removesuffix(".R") for name in skeleton.names]
    lengths = {part: np.exp(random.normal(0, 0.1)) for part in sorted(set(parts))}
    shifts = {part: random.normal(0, (0.015, 0.025, 0.04)) * (part not in LIMB_PARTS) for part in lengths}
    offsets = skeleton.offsets * [[lengths[part]] for part in parts]
    sides = np.where([[True, False, False]], np.sign(np.round(skeleton.rest / body.leg_length, 1)), 1)
    points = skeleton.ancestry @ (offsets + body.leg_length * sides * [shifts[part] for part in parts])
    points[:, 2] += body.ankle_height - points[body.feet, 2].mean()
    other = straighten(dict(zip(skeleton.names, points, strict=True))).body
    moved = Motion(other.skeleton, pose.times, pose.root, pose.local)
    lift = (pose.positions[..., 2].min() - moved.positions[..., 2].min()) * rot.UP
    return other, Motion(other.skeleton, pose.times, pose.root + lift, pose.local)


def errors(body: Humanoid, truth: Motion, given: tuple[str, ...]) -> list[float]:
    """Of the network's guess, then of the solved pose: joints, then rotations."""
    joints, ends = (np.array([body.skeleton.index[role] for role in roles]) for roles in (given, SIX[1:]))
    points = truth.positions[:, joints]
    guess = predict(body, joints, points, floor=0.0, left=rot.IDENTITY[0], turns={})
    solved = solve_pose(body, Motion.at_rest(body.skeleton), dict(zip(given, points[0], strict=True)), floor=0.0)
    found = []
    for pose in (guess, solved):
        misses = np.delete(rot.length(pose.positions - truth.positions)[0], joints)
        turns = rot.length(rot.log(pose.rotations[0, ends] @ rot.inverse(truth.rotations[0, ends])))
        found += [misses.mean() * LEG_CM / body.leg_length, np.degrees(turns.mean())]
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clips", type=Path, help="a folder of BVH files with a clips.csv")
    parser.add_argument("--cases", type=int, default=300)
    arguments, random = parser.parse_args(), np.random.default_rng(1)
    own = list(poses(arguments.clips, arguments.cases))
    for label, cases in (("own bodies", own), ("reshaped", [reshaped(*case, random) for case in own])):
        for given in (SIX, SIX[2:]):
            means = np.mean([errors(*case, given) for case in cases], axis=0)
            figures = "network {:.2f} cm, {:.1f} deg; solved {:.2f} cm, {:.1f} deg".format(*means)
            print(f"{label:10} {len(given)} points, {len(cases)} poses: {figures}")


if __name__ == "__main__":
    main()

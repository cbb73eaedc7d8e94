"""Humanoids and poses for the model layer's tests."""

from dataclasses import replace

import numpy as np
from poise.model_server.motion import rotations as rot
from poise.model_server.motion.motion import Motion
from poise.model_server.rigs.humanoid import straighten

LIMB_JOINTS = {
    "shoulder": (0.04, 0, 0.48),
    "upper_arm": (0.18, 0, 0.47),
    "forearm": (0.46, 0, 0.47),
    "hand": (0.71, 0, 0.47),
}
KINDS = {
    "adult": {},
    "bare": {"spine": 0, "extras": False},
    "long spine": {"spine": 5},
    "toy": {"size": 0.01},
    "giant": {"size": 60.0},
    "cartoon": {"legs": 0.45, "spine": 2},
}


def humanoid(size=1.0, legs=1.0, spine=3, extras=True):
    hips = 0.08 + 0.86 * legs
    torso = [*(f"spine.{i}" if i else "spine" for i in range(spine - 1)), "chest"] if spine else []
    points = {"hips": (0, 0, hips + 0.04), "head": (0, 0, hips + 0.62)}
    points |= {role: (0, 0.01, hips + 0.1 + 0.32 * i / spine) for i, role in enumerate(torso)}
    if extras:
        points["neck"] = (0, 0.01, hips + 0.53)
    for side, sign in (("L", 1), ("R", -1)):
        limb = {part: (x, y, hips + z) for part, (x, y, z) in LIMB_JOINTS.items()}
        limb |= {"thigh": (0.09, 0, hips), "shin": (0.09, 0, hips - 0.43 * legs), "foot": (0.09, 0, 0.08)}
        limb["toe"] = (0.09, -0.13, 0.02)
        wanted = [part for part in limb if extras or part not in ("shoulder", "toe")]
        points |= {f"{part}.{side}": np.multiply(limb[part], (sign, 1, 1)) for part in wanted}
    return straighten({role: size * np.array(point, dtype=float) for role, point in points.items()}).body


def standing(body):
    """Arms down, with knees and elbows bent by 20 degrees."""
    pose = Motion.at_rest(body.skeleton)
    for side, sign in (("L", 1), ("R", -1)):
        turns = {"thigh": (-10, 0, 0), "shin": (20, 0, 0), "foot": (-10, 0, 0)}
        turns |= {"upper_arm": (0, 70 * sign, 0), "forearm": (0, 0, -20 * sign)}
        for part, degrees in turns.items():
            pose.local[0, body.skeleton.index[f"{part}.{side}"]] = rot.exp(np.radians(degrees))
    pose.local[0, body.skeleton.index["head"]] = rot.exp(np.radians((3, 0, 0)))
    return moved(pose, (0, 0, body.ankle_height - pose.positions[0, body.feet[0], 2]))


def moved(motion, by=(0, 0, 0), turn=0.0):
    local = motion.local.copy()
    local[:, 0] = rot.about_z(turn) @ local[:, 0]
    return replace(motion, root=motion.root @ rot.about_z(turn).T + by, local=local)


def jumbled(body, random, frames=1, amount=0.4):
    pose = standing(body)[[0] * frames]
    local = pose.local @ rot.exp(random.normal(0, amount, (*pose.local.shape[:2], 3)))
    return replace(pose, times=np.arange(frames) / 24, local=local)


def sequence(poses, times):
    roots, locals_ = np.concatenate([pose.root for pose in poses]), np.concatenate([pose.local for pose in poses])
    return Motion(poses[0].skeleton, np.array(times, dtype=float), roots, locals_)


def at(motion, role):
    return motion.positions[:, motion.skeleton.index[role]].squeeze()


def bends(motion, limbs):
    """(frames, limbs) degrees, negative for a limb bent backward."""
    joints = motion.positions[:, [[limb.upper, limb.middle, limb.end] for limb in limbs]]
    first, second = np.moveaxis(np.diff(joints, axis=2), 2, 0)
    hinges = rot.apply(motion.rotations[:, [limb.upper for limb in limbs]], np.array([limb.hinge for limb in limbs]))
    return np.degrees(np.arctan2((np.cross(first, second) * hinges).sum(-1), (first * second).sum(-1)))

"""Crudely keyed shots for any creature with legs, and measurements that share no code with the solver."""

from dataclasses import replace

import bpy
import numpy as np
from physics_shots import FPS, GRAVITY, pitch
from poise.addon.scene.curves import key_pose
from poise.addon.scene.rig import Rig
from poise.model_server.creatures.gait.leg_ik import reach
from poise.model_server.motion import rotations as rot
from poise.model_server.motion.motion import Motion
from scipy.interpolate import PchipInterpolator

TAKE_OFF = 16


def leap_keys(air=20, rise=0.6, far=2.0):
    """Frame -> the trunk's way ahead, rise and pitch, then the way ahead and the rise of front and of hind paws."""
    top, down = TAKE_OFF + air // 2, TAKE_OFF + air
    return {
        0: (0, 0, 0, 0, 0, 0, 0),
        3: (0, 0, 0, 0, 0, 0, 0),
        10: (-0.08, -0.2, 0, 0, 0, 0, 0),
        TAKE_OFF: (0.15 * far, 0.1, -20, 0.3 * far, 0.55, 0, 0),
        top: (far / 2, rise, 0, far / 2 + 0.1, rise + 0.35, far / 2 - 0.3, rise + 0.25),
        down: (0.85 * far, 0.1, 18, far, 0, 0.75 * far, 0.5),
        down + 6: (far, -0.15, 0, far, 0, far, 0),
        down + 16: (far, 0, 0, far, 0, far, 0),
        down + 20: (far, 0, 0, far, 0, far, 0),
    }


def posed(body, keys):
    """Keys as `leap_keys` has them, in the height of the creature's hips. Only a quadruped pitches."""
    frames, rest = np.arange(max(keys) + 1), body.skeleton.rest
    ahead, rise, angle, *paws = PchipInterpolator(list(keys), list(keys.values()))(frames).T
    hips = rest[[leg.upper for leg in body.legs]].mean(axis=0)
    motion, unit = Motion.at_rest(body.skeleton, frames / FPS), hips[2]
    rise = np.where(rise > 0, rise * (spring := max(0.6 * body.leg_length / unit, 1)), rise)  # a spider's hips are low
    paws[1::2] = np.multiply(paws[1::2], spring)
    local = motion.local.copy()
    local[:, 0] = pitch(angle * body.is_quadruped)
    root = hips + local[:, 0] @ (rest[0] - hips) + unit * np.c_[0 * ahead, -ahead, rise]
    front, hind = (unit * np.c_[0 * ahead, -way, up] for way, up in (paws[:2], paws[2:]))
    if not body.is_quadruped:
        front = hind = (front + hind) / 2 * np.minimum(4 * np.minimum(paws[1], paws[3]), 1)[:, None] ** (0, 0, 1)
    targets = np.stack([rest[leg.end] + (hind if leg.pair else front) for leg in body.legs], axis=1)
    motion = replace(motion, root=root, local=local)
    world = motion.rotations.copy()
    world[:, body.skeleton.ancestry[:, body.feet].any(axis=1)] = np.eye(3)
    return reach(motion.with_rotations(world), body.legs, targets, soft=True)


def leap(body, **options):
    return posed(body, leap_keys(**options))


def walk(body, seconds=2.0):
    """Diagonal legs step together, and are down for five eighths of each stride."""
    motion, stride = Motion.at_rest(body.skeleton, np.arange(round(seconds * FPS) + 1) / FPS), 0.5 * body.leg_length
    strides, targets = 1.5 * motion.times, []
    for leg in body.legs:
        delay = (leg.pair + (leg.side == "L")) % 2 / 2
        done, share = np.divmod(strides + delay, 1)
        swing = np.clip((share - 0.625) / 0.375, 0, 1)
        ahead, lift = done + 0.31 - delay + (1 - np.cos(np.pi * swing)) / 2, 0.25 * np.sin(np.pi * swing)
        targets.append(body.skeleton.rest[leg.end] + stride * np.c_[0 * ahead, -ahead, lift])
    root = motion.root - np.outer(stride * strides, (0, 1, 0)) - 0.06 * body.leg_length * rot.UP
    return reach(replace(motion, root=root), body.legs, np.stack(targets, axis=1))


def key_motion(armature, motion, frames=None):
    """`motion`, from frame 0, as the only Bezier keys of a new action."""
    rig, scene = Rig.of(armature), bpy.context.scene
    armature.animation_data_create().action = None
    scene.render.fps, scene.frame_start, scene.frame_end = FPS, 0, len(motion) - 1
    channels = rig.solve(rig.read(np.arange(len(motion))), motion)
    for frame in range(len(motion)) if frames is None else frames:
        key_pose(armature, frame, {channel: row[frame : frame + 1] for channel, row in channels.items()})
    return armature


def keyed_leap(armature, **options):
    return key_motion(armature, in_place(armature, leap(Rig.of(armature).creature, **options)), leap_keys(**options))


def in_place(armature, motion):
    """From the creature's own reference pose to where its armature rests."""
    rig = Rig.of(armature)
    layout, joints = rig.build.layout, rig.build.joints
    world = np.array(armature.matrix_world)
    hips = (world @ layout.rest[joints.bones[0]])[:3, 3]
    axes = (world @ layout.rest[joints.gauges[0]])[:3, :3]
    turn, local = axes / np.linalg.norm(axes, axis=0) @ joints.alignment[0], motion.local.copy()
    local[:, 0] = turn @ local[:, 0]
    return replace(motion, root=hips + (motion.root - motion.skeleton.rest[0]) @ turn.T, local=local)


def played(armature):
    scene = bpy.context.scene
    return Rig.of(armature).read(np.arange(scene.frame_start, scene.frame_end + 1)).motion


def off_free_fall(centre, fps=FPS, gravity=GRAVITY):
    """The greatest distance of a path (frames, 3) from the nearest free fall."""
    times = np.arange(len(centre)) / fps
    coasting = centre + np.outer(gravity * times**2 / 2, rot.UP)
    slope, start = np.polyfit(times, coasting, 1)
    return np.linalg.norm(coasting - np.outer(times, slope) - start, axis=1).max()


def momentum_spread(mass, motion):
    """The widest difference between two angular momenta, as a share of their mean."""
    arms = mass.places(motion) - mass.centre(motion)[:, None]
    turns = motion.rotations[:, mass.joints]
    spins = rot.log(turns[1:] @ rot.inverse(turns[:-1]))
    own = rot.apply((turns @ mass.inertias @ rot.inverse(turns))[1:], spins).sum(axis=1)
    momentum = np.einsum("s,fsx->fx", mass.masses, np.cross(arms[:-1], arms[1:])) + own
    return np.linalg.norm(momentum[:, None] - momentum, axis=2).max() / np.linalg.norm(momentum.mean(axis=0))

"""Shots keyed on the Poise character, and what MuJoCo makes of the bones that Blender evaluates for them.

MuJoCo is given the character's segment masses, or capsules of its own, and none of the solver's sums.
"""

from dataclasses import dataclass

import bpy
import mujoco
import numpy as np
import physics_shots as shots
from keyed_shots import bag_of, character, go_to
from poise.addon.scene.curves import key_pose
from poise.addon.scene.mass import mass_of
from poise.addon.scene.rig import Rig
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

RADII = {"hips": 0.13, "spine": 0.13, "chest": 0.14, "head": 0.09, "thigh": 0.08, "shin": 0.05, "upper_arm": 0.045}
HEEL, TOE_TIP, HALF_WIDTH = 0.06, 0.215, 0.049  # the mannequin's sole, from under its ankle


def keyed_rig(make, frames=None, rig=None):
    """`make(body)` as Bezier keys on `frames`, or on all of its own. The shot starts at frame 0."""
    rig = rig or character()
    reader = Rig.of(rig)
    motion, scene = make(reader.body), bpy.context.scene
    scene.frame_start, scene.frame_end = 0, len(motion) - 1
    channels = reader.solve(reader.read(np.arange(len(motion))), motion)
    for frame in range(len(motion)) if frames is None else frames:
        key_pose(rig, frame, {channel: row[frame : frame + 1] for channel, row in channels.items()})
    return rig


def jump(rig=None, **options):
    keys = shots.jump(**options)
    return keyed_rig(lambda body: shots.keyed(body, keys), list(keys), rig)


def backflip():
    return keyed_rig(shots.backflip, (0, 5, 10, 13, 16, 21, 24, 26, 28, 31, 36, 39, 42, 48, 54))


def toppling_lean(way=1):
    return keyed_rig(lambda body: shots.toppling_lean(body, way), (0, 18, 42, 66, 90, 108))


def stiff_landing():
    rig = keyed_rig(shots.stiff_landing, (*range(11), 40))
    for curve in bag_of(rig).fcurves:
        for key in curve.keyframe_points:
            key.interpolation = "LINEAR"
    return rig


def running_turn():
    return keyed_rig(shots.running_turn)


def motion_of(rig):
    scene = bpy.context.scene
    return Rig.of(rig).read(np.arange(scene.frame_start, scene.frame_end + 1)).motion


@dataclass
class Dynamics:
    momentum: np.ndarray  # (frames - 1, 3) angular, about the centre of mass, between frames
    centre: np.ndarray  # (frames, 3)
    force: np.ndarray  # (frames, 3) of the ground, in body weights; NaN in the first and last
    pressure: np.ndarray  # (frames, 2) on the floor
    soles: np.ndarray  # (frames, 8, 2) the corners of both

    def momentum_spread(self, frames):
        """The widest difference between two momenta, as a share of their mean."""
        momentum = self.momentum[frames]
        return np.linalg.norm(momentum[:, None] - momentum, axis=2).max() / np.linalg.norm(momentum.mean(axis=0))

    def outside_feet(self, frames):
        """The pressure centre's greatest distance outside both soles' outline; negative inside."""
        pairs = zip(self.soles[frames], self.pressure[frames], strict=True)
        return max((ConvexHull(corners).equations @ (*point, 1)).max() for corners, point in pairs)


def dynamics(rig, *, capsules=False):
    scene, reader = bpy.context.scene, Rig.of(rig)
    skeleton, step = reader.body.skeleton, 1 / scene.render.fps
    bones = [rig.pose.bones[name] for name in skeleton.names]
    matrices = []
    for frame in range(scene.frame_start, scene.frame_end + 1):
        go_to(frame)
        matrices.append([rig.matrix_world @ bone.matrix for bone in bones])
    matrices = np.array(matrices)
    model = _model(reader, bones, matrices[0], capsules)
    data, places = mujoco.MjData(model), np.array([_place(skeleton, frame) for frame in matrices])
    speeds, momentum = np.zeros((len(places) - 1, model.nv)), []
    for speed, place, later in zip(speeds, places, places[1:], strict=False):
        mujoco.mj_differentiatePos(model, speed, step, place, later)
        data.qpos, data.qvel = place, speed
        mujoco.mj_integratePos(model, data.qpos, speed, step / 2)
        mujoco.mj_forward(model, data)
        mujoco.mj_subtreeVel(model, data)
        momentum.append(data.subtree_angmom[1].copy())
    speeds, centre, forces, moments = np.pad(speeds, ((1, 1), (0, 0)), mode="edge"), [], [], []
    for place, before, after in zip(places, speeds, speeds[1:], strict=False):
        data.qpos, data.qvel, data.qacc = place, (before + after) / 2, (after - before) / step
        mujoco.mj_inverse(model, data)
        force, torque = data.qfrc_inverse[:3].copy(), data.xmat[1].reshape(3, 3) @ data.qfrc_inverse[3:6]
        centre.append(data.subtree_com[1].copy())
        forces.append(force)
        moments.append(torque + np.cross(place[:3], force))
    forces, moments = np.array(forces), np.array(moments)
    forces[[0, -1]] = np.nan
    pressure = np.c_[-moments[:, 1], moments[:, 0]] / forces[:, 2:]
    weight = model.body_subtreemass[1] * shots.GRAVITY
    return Dynamics(np.array(momentum), np.array(centre), forces / weight, pressure, _soles(bones, matrices))


def _place(skeleton, matrices):
    """MuJoCo's coordinates: the hips in the world, and each other bone's turn against its parent."""
    turns = Rotation.from_matrix(matrices[:, :3, :3])
    relative = (turns[skeleton.parent_index].inv() * turns).as_quat(scalar_first=True)
    return np.r_[matrices[0, :3, 3], turns[0].as_quat(scalar_first=True), relative[1:].ravel()]


def _model(reader, bones, matrices, capsules):
    skeleton, mass = reader.body.skeleton, mass_of(reader, 0).merged()
    pose = reader.read(np.array([bpy.context.scene.frame_start])).motion
    inertials = {}
    for part in mass.segments:
        axes = matrices[part.joint, :3, :3].T @ pose.rotations[0, part.joint]
        inertia = part.kilograms * axes @ part.gyration @ axes.T
        inertials[part.joint] = part.kilograms, axes @ part.centre, inertia[[0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]]

    def words(values):
        return " ".join(map(repr, np.ravel(values).tolist()))

    def body(joint):
        offset = (np.linalg.inv(matrices[skeleton.parent_index[joint]]) @ matrices[joint])[:3, 3]
        if capsules:
            radius = RADII.get(skeleton.names[joint].partition(".")[0], 0.035)
            flesh = f'<geom type="cylinder" size="{radius}" fromto="0 0 0 0 {bones[joint].length} 0"/>'
        else:
            kilograms, centre, inertia = inertials.get(joint, (1e-6, np.zeros(3), (1e-9,) * 3 + (0,) * 3))
            flesh = f'<inertial mass="{kilograms}" pos="{words(centre)}" fullinertia="{words(inertia)}"/>'
        children = "".join(body(child) for child, parent in enumerate(skeleton.parents) if parent == joint)
        return f'<body pos="{words(offset)}"><joint type="{"ball" if joint else "free"}"/>{flesh}{children}</body>'

    options = '<option><flag contact="disable"/></option>'
    return mujoco.MjModel.from_xml_string(f"<mujoco>{options}<worldbody>{body(0)}</worldbody></mujoco>")


def _soles(bones, matrices):
    corners = []
    for index, bone in enumerate(bones):
        if bone.name.startswith("foot"):
            rest = np.array(bone.bone.matrix_local)
            x, y, _ = rest[:3, 3]
            flat = [(x + aside, y + along, 0, 1) for aside in (-HALF_WIDTH, HALF_WIDTH) for along in (HEEL, -TOE_TIP)]
            corners.append((matrices[:, index] @ np.linalg.inv(rest) @ np.transpose(flat))[:, :2])
    return np.concatenate(corners, axis=2).swapaxes(1, 2)

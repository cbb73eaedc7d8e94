"""The first shot, on a generated Rigify rig, measured on the skin that Blender shows."""

import bpy
import numpy as np
from keyed_shots import go_to, millimetres, play

from examples import vault

FRAMES = np.arange(min(vault.KEY_POSES), max(vault.KEY_POSES) + 1)
JOINTS = ("DEF-spine", "DEF-spine.006", "DEF-hand.L", "DEF-hand.R")
PLANT, TUCK = (frame for frame, places in vault.KEY_POSES.items() if vault.ON_BOX in places)


def skin_at(rig, frame):
    go_to(frame)
    vertices = rig.children[0].evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices
    points = np.empty(3 * len(vertices), dtype=np.float32)
    vertices.foreach_get("co", points)
    return points.reshape(-1, 3)


def checked(rig):
    """The joints on every frame."""
    joints = []
    for frame in FRAMES:
        skin = skin_at(rig, frame)
        assert skin[:, 2].min() > -0.035, frame
        assert (np.multiply(vault.BOX, (0.5, 0.5, 1)) - np.abs(skin)).min(axis=1).max() < 0.03, frame
        joints.append([rig.pose.bones[name].head.copy() for name in JOINTS])
    joints = np.array(joints)
    hips, head = joints[:, 0], joints[:, 1]
    hands = joints[PLANT - 1 : TUCK, 2:]
    assert millimetres(hands, hands[0]) < 6 and abs(hands[..., 2].mean() - vault.ON_BOX[1]) < 0.01
    assert np.diff(hips[:80, 1]).max() < 0  # it never stalls
    pitch = np.unwrap(np.arctan2(hips[:, 1] - head[:, 1], head[:, 2] - hips[:, 2]))
    assert abs(np.degrees(pitch[-1]) - 360) < 15 and head[-1, 2] > 1.5
    return joints


def test_it_runs_vaults_rolls_and_stands_and_follows_a_changed_key():
    bpy.ops.wm.read_homefile(use_empty=True)
    rig, _ = vault.make_shot()
    assert "rig_id" in rig.data and len(vault.KEY_POSES) <= 10
    before = checked(rig)
    vault.land_lower(rig, 0.1)
    after = checked(rig)
    drops = before[:, 0, 2] - after[:, 0, 2]
    assert abs(drops[vault.LANDING - 1] - 0.1) < 0.01 and drops[vault.LANDING] > 0.02
    assert millimetres(play(rig, [10, 20], JOINTS), before[[9, 19]]) < 20

"""The light copy of a character that onion skins and the ghost are made of."""

import bpy
import numpy as np
import poise
import pytest
from built_rigs import key_at_random
from poise.addon.previews import figure, span
from poise.addon.previews.flesh import figure_in_steps, meshes_of
from poise.addon.previews.reel import Reel
from poise.model_server.steps import finish
from scipy.spatial import KDTree


def posed_points(armature, frame):
    made = finish(figure_in_steps(armature, meshes_of(armature)))
    reel = finish(Reel(armature.pose.bones.keys()).read_in_steps(armature, [frame], is_plain=False))
    return made.posed(reel.at(frame)).points


def assert_lies_on_the_meshes(armature, frame):
    points = posed_points(armature, frame)
    bpy.context.scene.frame_set(frame)
    shown = [mesh.evaluated_get(bpy.context.evaluated_depsgraph_get()) for mesh in meshes_of(armature)]
    vertices = np.array([mesh.matrix_world @ vertex.co for mesh in shown for vertex in mesh.data.vertices])
    size = np.ptp(vertices, axis=0).max()
    assert len(points) <= figure.MOST_POINTS
    for some, others in ((points, vertices), (vertices, points)):
        assert np.quantile(KDTree(others).query(some)[0], 0.99) < 0.02 * size


def test_the_figure_lies_on_the_skinned_mesh():
    bpy.ops.wm.read_homefile(use_empty=True)
    armature = poise.add_character()
    armature.location, armature.rotation_euler, armature.scale = (1, 2, 3), (0, 0, 1), (0.01, 0.01, 0.01)
    key_at_random(armature)
    assert_lies_on_the_meshes(armature, 9)


def test_a_bare_armature_gets_a_mannequin_around_its_joints():
    bpy.ops.wm.read_homefile(use_empty=True)
    armature = poise.add_character()
    bpy.data.batch_remove(armature.children)
    armature.scale = (3, 3, 3)
    key_at_random(armature)
    points = posed_points(armature, 9)
    bpy.context.scene.frame_set(9)
    joints = [armature.matrix_world @ armature.pose.bones[name].head for name in ("head", "hand.L", "foot.R", "shin.L")]
    gaps = KDTree(points).query(joints)[0] / 3
    assert gaps.min() > 0.01 and gaps.max() < 0.08


@pytest.mark.parametrize("seed", range(5))
def test_simplifying_keeps_whole_triangles_within_the_bounds(seed):
    random = np.random.default_rng(seed)
    points = random.normal(size=(900, 3)) * 10.0 ** random.integers(-3, 3)
    patch = figure.simplified(figure.Patch.rigid(points, random.integers(900, size=(1500, 3)), 0), 100)
    assert 0 < len(patch.points) <= 100 and patch.triangles.max() < len(patch.points)
    assert all(len(set(corners)) == 3 for corners in patch.triangles.tolist())
    assert np.abs(patch.points).max() <= np.abs(points).max() * 1.0001


def test_the_window_of_a_long_shot_holds_the_frame_and_seldom_moves():
    windows = {now: span.window((-50, 20_000), now) for now in range(-50, 20_001, 7)}
    assert all(
        -50 <= first <= now <= last == first + span.MOST_FRAMES <= 20_000 for now, (first, last) in windows.items()
    )
    assert len(set(windows.values())) < 70

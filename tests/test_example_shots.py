"""The game walk and the wolf with the speaker, as their scripts make them."""

import runpy

import bpy
import numpy as np
import poise
import pytest
from conftest import ROOT
from mathutils.bvhtree import BVHTree
from poise.addon.scene.rig import Rig
from poise.model_server.creatures.gait.paws import paw_points, planted_paws
from poise.model_server.motion.contacts import planted_feet, sole_points


def example(name):
    return runpy.run_path(str(ROOT / "examples" / f"{name}.py"))


@pytest.mark.parametrize("source", [None, "rigs/rocketbox/Male_Adult_01.fbx"])
def test_the_game_walk_comes_back_from_gltf_as_a_straight_loop(source, tmp_path, request):
    script = example("game_walk")
    found = script["make"](tmp_path, source and request.getfixturevalue("shared") / source)
    assert found.pop("stride") > 0.6 and max(found.values()) < 0.001
    assert [action.name for action in bpy.data.actions] == ["Sneak"]
    rig = Rig.of(next(one for one in bpy.data.objects if one.type == "ARMATURE"))
    motion = rig.read(np.arange(script["LENGTH"] + 1.0)).motion
    planted, soles = planted_feet(rig.body, motion), sole_points(rig.body, motion)
    slides = np.linalg.norm(np.diff(soles[..., :2], axis=0), axis=-1).min(axis=2) * script["FPS"]
    assert planted.any(axis=0).all() and not planted.all(axis=0).any()
    assert slides[planted[1:] & planted[:-1]].mean() < 0.04
    steps = np.diff(motion.positions, axis=0)
    jolts = np.linalg.norm(steps - np.roll(steps, 1, axis=0), axis=-1).mean(axis=1)
    assert jolts[0] < 1.25 * jolts[1:].max()


@pytest.fixture(scope="module")
def shot():
    bpy.ops.wm.read_homefile(use_empty=True)
    script = example("wolf_and_speaker")
    return script, *script["make_shot"]()


def tree_of(mesh):
    shown = mesh.evaluated_get(bpy.context.evaluated_depsgraph_get())
    points = [shown.matrix_world @ vertex.co for vertex in shown.data.vertices]
    return BVHTree.FromPolygons(points, [face.vertices[:] for face in shown.data.polygons])


def test_the_wolf_trots_and_clears_the_hurdle_with_a_swinging_tail(shot):
    script, wolf, _ = shot
    rig = Rig.of(wolf)
    motion = rig.read(np.arange(1.0, script["END"])).motion
    planted = planted_paws(rig.creature, motion)
    slides = np.linalg.norm(np.diff(paw_points(rig.creature, motion), axis=0), axis=-1)[planted[1:] & planted[:-1]]
    assert slides.mean() * script["FPS"] < 0.05 and (planted[24:48, 0] == planted[24:48, 3]).mean() > 0.75
    assert np.ptp(motion.positions[24:60, motion.skeleton.index["tail.6"], 0]) > 0.15
    assert not poise.check_physics(wolf)
    hurdle = [tree_of(one) for one in bpy.data.objects if one.name.startswith("Hurdle")]
    for frame in range(script["APEX"] - 8, script["APEX"] + 10):
        bpy.context.scene.frame_set(frame)
        coat = tree_of(wolf.children[0])
        assert not any(coat.overlap(part) for part in hurdle), frame


def test_the_speaker_is_heard_speaks_and_watches_the_wolf(shot):
    script, wolf, speaker = shot
    shapes, head, mouth = speaker.children[0].data.shape_keys.key_blocks, speaker.pose.bones["head"], []
    for frame in range(1, script["END"], 2):
        bpy.context.scene.frame_set(frame)
        mouth.append(sum(shape.value for shape in shapes if shape.name.startswith("viseme")))
        pose = speaker.matrix_world @ head.matrix
        assert pose.col[2].xy.angle(wolf.pose.bones["head"].head.xy - pose.translation.xy) < np.radians(35), frame
    assert np.mean(mouth[3:52]) > 0.4 and max(mouth[60:]) < 0.01 and shapes["happy"].value > 0.3
    assert [strip.name for strip in bpy.context.scene.sequence_editor.strips] == ["line.ogg"]

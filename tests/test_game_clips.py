"""What a clip for a game needs: an action of its own, straight travel, whole strides and a steady root."""

import bpy
import numpy as np
import poise
import pytest
from bodies import humanoid, moved, standing
from built_rigs import BONES, plain
from keyed_shots import blocked, character, curves_of, own_keys, play
from match_libraries import human_library
from poise.model_server.generate import frames as layout
from poise.model_server.generate import straight
from poise.model_server.generate.brief import Beat, Brief
from poise.model_server.generate.generate import generate_in_steps
from poise.model_server.generate.model import load_model
from poise.model_server.motion import rotations as rot
from poise.model_server.steps import finish

BODY = humanoid()
LAP = range(1, 32)


def generated(words, frames, start=None, **options):
    brief = Brief(start or standing(BODY), 0.0, beats=[Beat(0, frozenset(words.split()))], **options)
    return finish(generate_in_steps(load_model(), BODY, np.arange(frames + 1) / 24, brief))


@pytest.mark.parametrize(("words", "way"), [("happy walk", (0, -1)), ("backward walk", (0, 1)), ("run", (0, -1))])
def test_a_loop_travels_exactly_the_way_that_the_character_faces(words, way):
    root = generated(words, 30, moved(standing(BODY), (1, 2, 0), 0.7), loop=True, seed=1).motion.root
    assert np.allclose(rot.unit(root[-1] - root[0]), rot.about_z(0.7) @ (*way, 0), atol=0.005)


def test_a_free_run_keeps_to_its_line():
    travel = np.diff(generated("run", 96, seed=2).motion.root[[0, -1]], axis=0)[0]
    assert abs(travel[0]) < 0.02 * -travel[1]


def test_an_idle_loop_stays_on_its_spot():
    assert np.abs(np.diff(generated("idle", 32, loop=True).motion.root[[0, -1]], axis=0)).max() < 1e-4


@pytest.mark.parametrize("seed", range(3))
def test_a_loop_that_is_short_for_its_style_still_steps(seed):
    motion = generated("sneaky walk", 20, loop=True, seed=seed).motion
    lead = np.diff(motion.positions[:, BODY.feet, 1], axis=1)
    assert min(lead.max(), -lead.min()) > 0.1 * BODY.leg_length


@pytest.mark.parametrize("seed", range(4))
def test_only_the_stretch_that_travels_freely_is_straightened(seed):
    random = np.random.default_rng(seed)
    velocity = np.tile([random.normal(0, 0.1), -1.5, random.normal(0, 0.3)], (120, 1))
    track, ways = layout.travelled(velocity, random.normal(size=3)), np.zeros((120, 2))
    ways[20:90] = 0, -1
    result = straight.without_veer(track, ways)
    assert np.allclose(result[:21], track[:21], atol=1e-3)
    assert abs(layout.turned(result[89] - result[20], -track[20, 2])[0]) < 0.02
    assert np.allclose(layout.velocity_along(result)[92:], layout.velocity_along(track)[92:], atol=1e-6)


def walking_loop(rig, **options):
    poise.generate(rig, LAP[0], LAP[-1], style="walk", loop=True, every_frame=True, **options)


@pytest.mark.parametrize("has_root", [True, False])
def test_a_loops_root_has_one_velocity_and_the_body_shows_the_same(has_root):
    bpy.ops.wm.read_homefile(use_empty=True)
    rig = plain(BONES if has_root else BONES.replace("root @ root;", ""))
    walking_loop(rig)
    body = play(rig, LAP, ["hips", "foot.L", "hand.R"])
    poise.revert(rig)
    walking_loop(rig, root_motion=True)
    assert np.allclose(play(rig, LAP, ["hips", "foot.L", "hand.R"]), body, atol=1e-3)
    if has_root:
        root = play(rig, LAP, ["root"])[:, 0]
    else:
        root = np.array([bpy.context.scene.frame_set(frame) or rig.location[:] for frame in LAP])
    assert np.allclose(root, np.linspace(0, (0, root[-1, 1], 0), len(LAP)), atol=1e-4) and root[-1, 1] < -0.4
    assert np.ptp(body[:, 0, 0]) > 0.01


def test_the_root_of_a_loop_in_place_stands_still():
    walking_loop(rig := character(), root_motion=True, in_place=True)
    assert np.abs(play(rig, LAP, ["root"])).max() < 1e-4


def test_a_steady_root_leaves_key_poses_as_they_are():
    rig = blocked()
    frames = sorted({key.co.x for curve in rig.animation_data.action.layers[0].strips[0].channelbags[0].fcurves
                     for key in curve.keyframe_points})  # fmt: skip
    keyed, keys = play(rig, frames), own_keys(rig)
    poise.generate(rig, style="walk", root_motion=True)
    assert np.allclose(play(rig, frames), keyed, atol=1e-4) and own_keys(rig) == keys


def test_a_matched_root_sways_less_than_the_hips():
    rig = character()
    poise.generate(rig, 1, 27, style="walk", loop=True)
    poise.match(rig, [rig.animation_data.action], [(0, 0, 0), (0, -5, 0)], end=110, root_motion=True)
    root, hips = np.abs(np.diff(play(rig, range(25, 85), ["root", "hips"]), 2, axis=0)[..., :2]).mean(axis=(0, 2))
    assert root < 0.3 * hips


def test_a_new_action_starts_from_rest_and_spares_the_clips():
    rig = blocked()
    clip, keys = rig.animation_data.action, curves_of(rig)
    track = rig.animation_data.nla_tracks.new()
    track.strips.new("Walk", 1, human_library(rig)[1])
    bpy.context.scene.frame_set(12)
    action = poise.new_action(rig, 'Sneak "2"')
    assert rig.animation_data.action == action and action.name == 'Sneak "2"' and track.mute and clip.use_fake_user
    assert all(np.allclose(bone.matrix_basis, np.eye(4), atol=1e-6) for bone in rig.pose.bones)
    walking_loop(rig)
    rig.animation_data.action, rig.animation_data.action_slot = clip, clip.slots[0]
    assert curves_of(rig) == keys


def test_a_new_action_starts_where_the_objects_travel_did():
    rig = character()
    for frame, rig.location.y in ((1, 2.0), (20, -1.0)):
        rig.keyframe_insert("location", frame=frame)
    bpy.context.scene.frame_set(15)
    poise.new_action(rig)
    assert rig.matrix_world.translation.y == 2


def test_a_character_that_was_bound_twisted_in_the_air_walks_ahead_on_the_floor(shared):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=str(shared / "rigs/gdquest_mannequiny/mannequiny-0.3.0.glb"))
    rig = next(one for one in bpy.data.objects if one.type == "ARMATURE")
    poise.new_action(rig)
    walking_loop(rig)
    toe = play(rig, LAP, [poise.map_rig(rig)["toe.L"]])[:, 0]
    assert toe[:, 2].min() < 0.05 and abs(toe[-1, 0] - toe[0, 0]) < 0.01 * (toe[0, 1] - toe[-1, 1])


@pytest.mark.parametrize("name", ["", " ", 3])
def test_a_new_action_refuses_a_bad_name(name):
    rig = blocked()
    with pytest.raises(poise.PoiseError, match="Give text"):
        poise.new_action(rig, name)
    assert len(bpy.data.actions) == 1

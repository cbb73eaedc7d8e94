"""Generate, its variations and Restyle, on the Poise character in real Blender."""

import bpy
import numpy as np
import poise
import pytest
from built_rigs import rigify
from keyed_shots import (
    ARM_TURN,
    JOINTS,
    bag_of,
    blocked,
    character,
    curve_of,
    curves_of,
    generated_frames,
    go_to,
    millimetres,
    nudge,
    own_keys,
    play,
    where,
)
from poise.addon.scene import record
from poise.addon.scene.rig import Rig

FRAMES = range(1, 74)
HIPS, HEAD, HAND, FOOT = (JOINTS.index(name) for name in ("hips", "head", "hand.R", "foot.L"))


def stage():
    rig = character()
    bpy.context.scene.frame_end = FRAMES[-1]
    return rig


def passes(rig):
    return record.load_outline(rig.animation_data.action, rig.animation_data.action_slot_handle).passes


def travel(points):
    return np.linalg.norm(points[-1, HIPS, :2] - points[0, HIPS, :2])


def largest_step(points):
    return np.linalg.norm(np.diff(points, axis=0), axis=-1).max()


def key_standing(rig, frame, by=(0, 0, 0)):
    go_to(frame)
    targets = dict(zip(JOINTS, where(rig) + by, strict=True))
    poise.auto_pose(rig, {name: targets[name] for name in ("hips", "foot.L", "foot.R")}, key=True, keep_pose=False)
    return where(rig)


def circle(radius):
    bpy.ops.curve.primitive_bezier_circle_add(radius=radius)
    return bpy.context.object


def test_a_prompt_makes_fitted_keys_on_a_character_without_any():
    rig = stage()
    outcome = poise.generate(rig, prompt="walk")
    points = play(rig, FRAMES)
    assert np.abs(points[0, HIPS, :2]).max() < 0.1 and points[-1, HIPS, 1] < -1.5
    assert 0 < outcome.generated < 0.7 * len(FRAMES) * len(curves_of(rig))
    assert not own_keys(rig)
    poise.revert(rig)
    assert not curves_of(rig)


def test_a_seed_repeats_and_another_differs():
    rig, takes = stage(), []
    for seed in (3, 4, 3):
        poise.generate(rig, style="dance", seed=seed)
        takes.append(play(rig, FRAMES))
    assert millimetres(takes[0], takes[2]) < 0.01 and millimetres(takes[0], takes[1]) > 100
    assert len(passes(rig)) == 1


def test_keys_are_met_and_stay_the_animators():
    rig = stage()
    poses = [key_standing(rig, 1), key_standing(rig, 40, (0.3, -1.4, -0.1)), key_standing(rig, 73, (0.3, -1.2, 0.1))]
    before = own_keys(rig)
    poise.generate(rig, style="happy")
    assert millimetres(play(rig, (1, 40, 73)), np.array(poses)) < 0.1
    assert own_keys(rig) == before
    assert largest_step(play(rig, FRAMES)) < 0.25


def test_a_key_on_one_arm_holds_only_that_arm():
    rig = stage()
    arm = rig.pose.bones["upper_arm.R"]
    arm.rotation_quaternion = (0.8, 0.6, 0, 0)
    arm.keyframe_insert("rotation_quaternion", frame=37)
    poise.generate(rig, prompt="walk")
    points = play(rig, FRAMES)
    go_to(37)
    assert np.allclose(arm.rotation_quaternion, (0.8, 0.6, 0, 0), atol=1e-6)
    assert travel(points) > 1.5 and np.linalg.norm(points[37, HIPS] - points[35, HIPS]) > 0.03
    assert largest_step(points) < 0.3


def test_a_curve_is_followed_and_update_follows_it_when_it_moves():
    rig = stage()
    path = circle(1.0)
    poise.generate(rig, 1, 121, path=path)
    assert np.abs(np.linalg.norm(play(rig, range(1, 122))[:, HIPS, :2], axis=1) - 1).mean() < 0.1
    path.location.x = 5
    poise.update(rig)
    assert abs(play(rig, range(1, 122))[:, HIPS, 0].mean() - 5) < 0.15
    bpy.data.objects.remove(path)
    with pytest.raises(poise.PoiseError, match="renamed or deleted"):
        poise.update(rig)


def test_a_whole_turn_between_two_keys_has_no_spin_between_frames():
    rig = stage()
    key_standing(rig, 1), key_standing(rig, 121)
    angles = np.linspace(0, 2 * np.pi, 40)
    poise.generate(rig, 1, 121, path=np.c_[1 - np.cos(angles), -np.sin(angles)])
    points = play(rig, range(1, 122))
    assert points[:, HIPS, 0].max() > 1.8 and largest_step(points) < 0.3


@pytest.mark.parametrize(
    ("facing", "way"), [(None, (0, -1)), ("backward", (0, 1)), ("left", (1, 0)), ((-1, 0, 0), (-1, 0))]
)
def test_facing(facing, way):
    rig = stage()
    poise.generate(rig, path=[(0, 0, 0), (0, -2, 0)], facing=facing)
    thighs = play(rig, FRAMES, ("thigh.L", "thigh.R"))
    left = (thighs[:, 0] - thighs[:, 1]).mean(axis=0)
    assert np.dot((left[1], -left[0]), way) > 0.85 * np.linalg.norm(left)


def test_prompts_follow_each_other():
    rig = stage()
    poise.generate(rig, 1, 145, prompt={1: "stand still", 73: "sprint"})
    assert travel(play(rig, range(1, 55))) < 0.3 and travel(play(rig, range(91, 146))) > 4


@pytest.mark.parametrize("in_place", [False, True])
def test_a_loop_has_no_seam(in_place):
    rig = stage()
    poise.generate(rig, 1, 53, style="walk", loop=True, in_place=in_place)
    points = play(rig, range(1, 54))
    shift = points[-1, HIPS] - points[0, HIPS]
    assert millimetres(points[-1] - shift, points[0]) < 1
    assert (np.linalg.norm(shift) < 0.001) == in_place
    twice = np.r_[points, points[1:] + shift]
    jolts = np.linalg.norm(np.diff(twice, 2, axis=0), axis=-1).max(axis=1)
    assert jolts[len(points) - 2] <= 1.05 * jolts[: len(points) - 2].max()
    assert np.ptp(points[:, FOOT, 1] - points[:, HIPS, 1]) > 0.3


def test_a_second_range_goes_on_from_the_first():
    rig = stage()
    poise.generate(rig, 1, 49, prompt="walk")
    first = play(rig, range(1, 50))
    poise.generate(rig, 49, 97, prompt="jog")
    both = play(rig, range(1, 98))
    assert millimetres(both[:49], first) < 1 and largest_step(both) < 0.35
    assert both[-1, HIPS, 1] < first[-1, HIPS, 1] - 2


def test_variations_flip_and_discard_brings_back_what_was_kept():
    rig = stage()
    poise.generate(rig, style="walk", seed=5)
    walk = play(rig, FRAMES)
    poise.next_variation(rig)
    assert passes(rig)[0].settings["seed"] == 6 and millimetres(play(rig, FRAMES), walk) > 50
    poise.next_variation(rig, -1)
    poise.keep_variation(rig)
    with pytest.raises(poise.PoiseError, match="no variation"):
        poise.discard_variation(rig)
    poise.generate(rig, style="crawl")
    assert play(rig, FRAMES)[:, HIPS, 2].mean() < 0.6
    poise.discard_variation(rig)
    assert millimetres(play(rig, FRAMES), walk) < 0.01


def test_keeping_changes_nothing():
    rig = stage()
    for options in ({"style": "walk", "path": [(3, 0), (5, 0)]}, {"style": "run"}):
        poise.generate(rig, 1, 37, **options)
        shown = play(rig, range(1, 38))
        poise.keep_variation(rig)
        assert millimetres(play(rig, range(1, 38)), shown) < 0.01


def test_a_loop_with_cycles_modifiers_can_be_varied():
    rig = stage()
    poise.generate(rig, 1, 25, style="walk", loop=True, in_place=True)
    for curve in bag_of(rig).fcurves:
        curve.modifiers.new("CYCLES")
    assert not poise.next_variation(rig).notes
    assert millimetres(play(rig, range(1, 25)), play(rig, range(25, 49))) < 0.1


def test_a_loop_closes_on_a_closed_path():
    rig = stage()
    poise.generate(rig, 1, 121, path=[(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)], loop=True)
    assert millimetres(*play(rig, (1, 121))) < 2


def test_a_key_on_the_head_outside_the_range_holds_only_the_head():
    rig = stage()
    head = rig.pose.bones["head"]
    head.rotation_quaternion = (0.96, 0.28, 0, 0)
    head.keyframe_insert("rotation_quaternion", frame=200)
    poise.generate(rig, 1, 49, prompt="walk", path=[(0, 0), (0, -2)])
    assert np.abs(play(rig, (1, 49))[:, HIPS, 1] - (0, -2)).max() < 0.15
    go_to(100)
    assert np.allclose(head.rotation_quaternion, (0.96, 0.28, 0, 0), atol=1e-5)


def test_a_nudged_arm_key_keeps_the_pose_and_live_update_the_path():
    rig = stage()
    key_standing(rig, 1), key_standing(rig, 37, (0, -1.1, 0)), key_standing(rig, 73, (0, -1.1, 0))
    poise.generate(rig, prompt="walk", path=[(0, 0), (0, -2.2)])
    key = next(key for key in curve_of(rig, ARM_TURN).keyframe_points if key.co.x > 50)
    frame = key.co.x
    nudge(key, value=0.05)
    seen = play(rig, [frame])
    poise.update(rig, nearby=True)
    assert millimetres(play(rig, [frame]), seen) < 0.1 and np.abs(play(rig, FRAMES)[:, HIPS, 0]).max() < 0.2


def test_the_range_follows_keys_that_are_slid():
    rig = stage()
    key_standing(rig, 1), key_standing(rig, 49, (0, -1.5, 0))
    poise.generate(rig, 1, 49, prompt="walk")
    before = play(rig, range(1, 50))
    for curve in bag_of(rig).fcurves:
        for key in curve.keyframe_points:
            nudge(key, 20)
    poise.update(rig)
    assert millimetres(play(rig, range(21, 70)), before) < 10


def test_an_edited_pose_becomes_a_key_and_physics_works_on_generated_motion():
    rig = stage()
    poise.generate(rig, prompt="walk")
    go_to(30)
    poise.auto_pose(rig, {"hand.R": where(rig)[HAND] + (0, -0.2, 0.4)}, key=True)
    edited = where(rig)
    poise.update(rig)
    points = play(rig, FRAMES)
    assert millimetres(points[29], edited) < 0.1 and travel(points) > 1.5 and np.abs(points[0, HIPS, :2]).max() < 0.1
    poise.physics(rig)
    assert [item.tool for item in passes(rig)] == ["generate", "physics"]


def test_clear_generated_takes_a_part_off():
    rig = stage()
    poise.generate(rig, prompt="walk")
    before = play(rig, range(1, 41))
    poise.clear_generated(rig, 40, 73)
    assert max(generated_frames(rig)) == 40 and millimetres(play(rig, range(1, 41)), before) < 10


def test_a_reference_gives_its_posture_and_may_be_deleted():
    rig = stage()
    poise.generate(rig, style="crouch")
    reference = rig.animation_data.action
    rig = poise.add_character()
    heights = []
    for options in ({}, {"reference": reference}, {"reference": reference, "strengths": {"reference": 0}}):
        poise.generate(rig, prompt="walk", **options)
        heights.append(play(rig, FRAMES)[:, HEAD, 2].mean())
    assert heights[1] < heights[0] - 0.1 and heights[2] == pytest.approx(heights[0], abs=1e-4)
    poise.generate(rig, reference=reference)
    bpy.data.actions.remove(reference)
    assert poise.update(rig).generated


def test_restyle_keeps_path_and_footfalls_and_reverts():
    rig = stage()
    poise.generate(rig, prompt="walk", path=[(0, 0), (0, -2.8)])
    record.erase(rig.animation_data.action, rig.animation_data.action_slot_handle)
    before, steps = play(rig, FRAMES), poise.find_contacts(rig)
    poise.restyle(rig, style="old")
    after = play(rig, FRAMES)
    assert after[:, HEAD, 2].mean() < before[:, HEAD, 2].mean() - 0.05
    assert np.linalg.norm((after - before)[:, HIPS, :2], axis=1).mean() < 0.06
    landings = [np.array([one.start for one in contacts]) for contacts in (steps, poise.find_contacts(rig))]
    assert np.abs(landings[0][:, None] - landings[1]).min(axis=1).max() <= 2
    poise.restyle(rig, style="old")
    assert millimetres(play(rig, FRAMES), after) < 0.01
    poise.revert(rig)
    assert millimetres(play(rig, FRAMES), before) < 0.01


def test_inbetween_takes_a_style_and_keeps_holds():
    rig = stage()
    poses = [key_standing(rig, 1), key_standing(rig, 13), key_standing(rig, 97, (0, -2.2, 0))]
    heads = []
    for style in (None, "sneaky"):
        poise.inbetween(rig, 1, 97, style=style)
        assert millimetres(play(rig, (1, 13, 97)), np.array(poses)) < 0.1
        assert millimetres(play(rig, [7])[0], poses[0]) < 5
        heads.append(play(rig, range(35, 75))[:, HEAD, 2].mean())
    assert heads[1] < heads[0] - 0.03


def test_a_control_rig_follows_a_path():
    armature = rigify()
    poise.generate(armature, 1, 37, prompt="walk", path=[(0, 0), (0, -1.8)])
    rig = Rig.of(armature)
    motion = rig.read(np.arange(1.0, 38)).motion
    assert np.linalg.norm(motion.root[-1, :2] - (0, -1.8)) < 0.15 and largest_step(motion.positions) < 0.3


def test_a_way_too_long_and_an_unknown_word_are_remarked_on():
    notes = poise.generate(stage(), prompt="walk with a zeppelin", path=[(0, 0), (0, -12)]).notes
    assert '"zeppelin"' in notes[0] and "too long" in notes[1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "prompt is empty"),
        ({"prompt": "  "}, "prompt is empty"),
        ({"prompt": 3}, "Give text"),
        ({"prompt": {500: "walk"}}, "outside the range"),
        ({"prompt": "juggle"}, 'does not know "juggle"'),
        ({"style": "sneeky"}, "no style 'sneeky'. Did you mean 'sneaky'"),
        ({"path": [(1, 1, 0), (1, 1, 2)]}, "zero length"),
        ({"path": []}, "zero length"),
        ({"path": [(0, 0), (1, np.nan)]}, "Give a curve object"),
        ({"path": [(0, 0), (1, 0)], "in_place": True}, "in place"),
        ({"path": [(0, 0), (1, 0)], "facing": "up"}, "The facing is"),
        ({"style": "walk", "facing": "left"}, "needs a path"),
        ({"style": "walk", "seed": -1}, "The seed is"),
        ({"style": "walk", "strengths": {"mood": 1}}, "The strengths are"),
        ({"style": "walk", "strengths": {"style": 3}}, "from 0 to 2"),
        ({"style": "walk", "model": "absent.npz"}, "no motion model"),
        ({"style": "walk", "end": 3}, "Widen the range"),
        ({"style": "walk", "end": 1e6}, "the limit is"),
        ({"reference": "Absent"}, "no action 'Absent'"),
    ],
)
def test_refusals_leave_nothing(options, message):
    rig = stage()
    with pytest.raises(poise.PoiseError, match=message):
        poise.generate(rig, **options)
    assert rig.animation_data is None and not bpy.data.actions


def test_refusals_that_concern_keys():
    rig = blocked()
    with pytest.raises(poise.PoiseError, match="style or a reference"):
        poise.restyle(rig)
    with pytest.raises(poise.PoiseError, match="A loop must end"):
        poise.generate(rig, style="walk", loop=True)
    with pytest.raises(poise.PoiseError, match="cannot join the keys outside"):
        poise.generate(rig, 12, 29, style="walk", loop=True)
    data = rig.animation_data
    data.nla_tracks.new().strips.new("Hop", 1, data.action)
    data.action = None
    with pytest.raises(poise.PoiseError, match="Mute their tracks"):
        poise.generate(rig, style="walk")


def test_stopping_half_way_leaves_nothing():
    rig = stage()
    steps = poise.generate.in_steps(rig, prompt="walk")
    while next(steps) < 0.7:
        pass
    steps.close()
    assert rig.animation_data is None and not bpy.data.actions

import json
from dataclasses import replace
from unittest.mock import Mock

import bpy
import numpy as np
import poise
import pytest
from bodies import moved, standing
from built_rigs import rigify
from keyed_shots import (
    bag_of,
    character,
    curves_of,
    generated_frames,
    go_to,
    key_at,
    millimetres,
    nudge,
    own_keys,
    play,
)
from mathutils import Matrix
from poise.addon.cli.baked import require_gaps
from poise.addon.scene import marks, record
from poise.addon.scene.curves import key_pose
from poise.addon.scene.key_poses import key_poses_of
from poise.addon.scene.rig import Rig
from poise.addon.ui.inbetweening.panel import POISE_PT_animate
from poise.model_server.motion import rotations as rot
from poise.model_server.motion.limb_ik import reach
from walks import STEP_SECONDS, walk

LEGS = ("hips", "shin.L", "foot.L", "foot.R")
ALL = range(1, 26)


def keyed(poses, interpolation="BEZIER", armature=None):
    """A character with `poses(body)`, which maps frames to poses, keyed on every bone."""
    armature = armature or character()
    rig = Rig.of(armature)
    wanted = poses(rig.body)
    sample = rig.read(None)
    for frame, pose in wanted.items():
        channels = sample.channels | rig.solve(sample, pose)
        key_pose(armature, frame, {name: row for name, row in channels.items() if name[0].startswith("pose.")})
    for curve in bag_of(armature).fcurves:
        for key in curve.keyframe_points:
            key.interpolation, key.select_control_point = interpolation, False
    bpy.context.scene.frame_end = max(wanted)
    return armature


def stands(*stops):
    """Standing poses from (frame, metres ahead)."""
    return lambda body: {frame: moved(standing(body), (0, -ahead, 0)) for frame, ahead in stops}


def step(**options):
    return keyed(stands((1, 0), (25, 0.6)), **options)


def with_hand(body, pose, point):
    pose = reach(pose, body.arms[:1], np.array([[point]], dtype=float))
    world = pose.rotations.copy()
    world[:, body.arms[0].end] = rot.about_z(-1.5)
    return pose.with_rotations(world)


def crouched(body, depth, ahead=0.0):
    pose = standing(body)
    return reach(moved(pose, (0, -ahead, -depth)), body.legs, pose.positions[:, body.feet])


def speeds(rig, frames=ALL, name="hips"):
    return 24 * rot.length(np.diff(play(rig, frames, [name])[:, 0], axis=0))[:, 0]


def slide(rig, frames_to):
    for curve in bag_of(rig).fcurves:
        for key in curve.keyframe_points:
            if key.type != "GENERATED" and key.co.x in frames_to:
                nudge(key, frames=frames_to[key.co.x] - key.co.x)
        curve.update()


def key_bone(rig, name, frame, turn=(0.9, 0.4, 0, 0)):
    go_to(frame)
    rig.pose.bones[name].rotation_quaternion = turn
    rig.pose.bones[name].keyframe_insert("rotation_quaternion")


def test_stepped_blocking_gives_the_same_motion_from_rest_to_rest():
    results = []
    for interpolation in ("CONSTANT", "BEZIER"):
        poise.inbetween(rig := step(interpolation=interpolation))
        results.append(play(rig, ALL))
    assert millimetres(*results) < 3
    resting = speeds(rig)[[0, -1]]
    assert resting.max() < 0.2
    poise.inbetween(rig, ends="moving")
    assert speeds(rig)[[0, -1]].sum() > resting.sum() + 0.1


def test_motion_goes_on_where_the_animators_curves_do():
    poise.inbetween(rig := step(interpolation="LINEAR"))
    automatic = curves_of(rig)
    poise.inbetween(rig, ends="moving")
    assert curves_of(rig) == automatic


@pytest.mark.parametrize("part", ["upper_arm.L", "head"])
def test_a_key_on_one_part_constrains_just_that(part):
    poise.inbetween(rig := step())
    legs = play(rig, ALL, LEGS)
    poise.revert(rig)
    key_bone(rig, part, 12)
    own = own_keys(rig)
    poise.inbetween(rig)
    assert own_keys(rig) == own and millimetres(play(rig, ALL, LEGS), legs) < 0.01
    assert np.abs(np.diff(play(rig, ALL, ["hand.L"]), 2, axis=0)).max() < 0.04
    assert key_poses_of(rig).partial.tolist() == [12]

    poise.mark_pose(rig, 12)
    whole = play(rig, [12], LEGS)
    poise.revert(rig)
    assert millimetres(play(rig, [12], LEGS), whole) < 0.01 and millimetres(whole, legs[11]) > 50


def test_a_pass_from_before_partial_keys_still_takes_every_key_as_whole():
    rig = step()
    key_bone(rig, "head", 12)
    seen = play(rig, [12])
    poise.inbetween(rig)
    place = rig.animation_data.action, rig.animation_data.action_slot.handle
    stored = record.load(*place)
    stored.passes = [replace(stored.passes[0], settings={"floor": None, "every_frame": False, "root_motion": False})]
    record.save(*place, stored)
    poise.update(rig)
    assert millimetres(play(rig, [12]), seen) < 0.01


def test_strength_blends_to_the_spline_even_from_stepped_keys():
    plain = play(step(), ALL)
    poise.inbetween(rig := step(interpolation="CONSTANT"))
    full = play(rig, ALL)
    poise.inbetween(rig, strength=0.5)
    assert millimetres(play(rig, ALL), (full + plain) / 2) < 0.15 * millimetres(full, plain)
    poise.inbetween(rig, strength=0)
    assert millimetres(play(rig, ALL), plain) < 1 and not generated_frames(rig)


def test_only_the_chosen_parts_are_filled_and_runs_add_up():
    def filled():
        curves = [curve for curve in bag_of(rig).fcurves if any(k.type == "GENERATED" for k in curve.keyframe_points)]
        return {curve.data_path.split('"')[1] for curve in curves}

    rig = step()
    hips = play(rig, ALL, ["hips"])
    poise.inbetween(rig, parts="legs")
    legs = filled()
    assert "shin.L" in legs and all(name.startswith(("thigh", "shin", "foot", "toe")) for name in legs)
    assert millimetres(play(rig, ALL, ["hips"]), hips) == 0
    assert min(speeds(rig, name=foot)[:6].max() for foot in ("foot.L", "foot.R")) < 0.15
    poise.inbetween(rig, parts=["hand.L"])
    assert {"forearm.L", *legs} <= filled() and "forearm.R" not in filled()


def test_selected_keys_give_the_range():
    rig = keyed(stands((1, 0), (13, 0.3), (25, 0.6), (37, 0.9)))
    with pytest.raises(poise.PoiseError, match="None of your keys"):
        poise.inbetween(rig, selected=True)
    for curve in bag_of(rig).fcurves:
        for key in curve.keyframe_points[1:3]:
            key.select_control_point = True
    poise.inbetween(rig, selected=True)
    assert min(generated_frames(rig)) > 13 and max(generated_frames(rig)) < 25


def test_fingers_and_props_keep_their_curves():
    rig = step()
    for frame in (3, 9):
        key_bone(rig, "index.1.L", frame, (1, frame / 20, 0, 0))
    finger = {channel: keys for channel, keys in curves_of(rig).items() if "index" in channel[0]}
    poise.inbetween(rig)
    assert finger.items() <= curves_of(rig).items() and key_poses_of(rig).whole.tolist() == [1, 25]


def test_favour_and_ease_respace_one_gap_and_follow_its_keys():
    rig = keyed(lambda body: {1: crouched(body, 0), 13: crouched(body, 0.15), 25: crouched(body, 0.35)})
    poise.inbetween(rig)
    even, through = play(rig, [7], ["hips"])[0, 0, 2], speeds(rig, [12.9, 13.1])[0]
    poise.set_timing(rig, 5, favour=-1)
    assert play(rig, [7], ["hips"])[0, 0, 2] > even + 0.02
    poise.set_timing(rig, 5, ease_in=1)
    assert speeds(rig, [12.9, 13.1])[0] < 0.3 * through
    slide(rig, {13: 17, 25: 40})
    poise.update(rig)
    assert [timing[:2] for timing in marks.marks_of(rig).timings] == [(1, 17)]
    assert speeds(rig, [16.9, 17.1])[0] < 0.3 * through
    poise.set_timing(rig, 5)
    assert not marks.exists(rig.animation_data.action, rig.animation_data.action_slot.handle)


def test_an_edited_contact_changes_the_footwork_and_is_replayed():
    poise.inbetween(rig := step())
    leader = min(poise.find_contacts(rig), key=lambda contact: contact.end if contact.start == 1 else 99).part
    assert millimetres(*play(rig, [1, 12], [leader])) > 300
    assert not poise.set_contact(rig, leader, 1, 12).notes
    edited = curves_of(rig)
    assert np.ptp(play(rig, range(1, 13), [leader.replace("foot", "toe")]), axis=0).max() < 0.01
    assert np.minimum(speeds(rig, name="toe.L"), speeds(rig, name="toe.R")).mean() < 0.1
    poise.update(rig)
    assert curves_of(rig) == edited
    assert "cannot stay planted" in poise.set_contact(rig, leader, 1, 25).notes[0]
    poise.set_contact(rig, leader, 1, 25, planted=None)
    assert millimetres(*play(rig, [1, 12], [leader])) > 300


def on_a_table(body):
    return {1 + 24 * key: with_hand(body, crouched(body, 0.3 * key), (0.25, -0.35, 1.1)) for key in (0, 1)}


def test_a_planted_hand_stays_unless_it_is_freed():
    poise.inbetween(rig := keyed(on_a_table))
    assert np.ptp(play(rig, ALL, ["hand.L", "index.1.L"]), axis=0).max() < 0.006
    poise.set_contact(rig, "hand.L", 1, 25, planted=False)
    assert np.ptp(play(rig, ALL, ["hand.L"]), axis=0).max() > 0.015


@pytest.mark.parametrize("kind", ["prop", "character"])
def test_a_hand_goes_along_with_what_it_holds(kind):
    start, ways = np.array([0.25, -0.3, 1.1]), {1: (0, 0, 0), 10: (0.1, -0.1, 0.25), 25: (-0.2, 0, 0.1)}
    rig = keyed(lambda body: {at: with_hand(body, standing(body), start + ways[at]) for at in (1, 25)})
    if kind == "prop":
        bpy.ops.mesh.primitive_cube_add(size=0.2)
        thing, offset = bpy.context.object, (0, -0.15, 0)
    else:
        thing = poise.add_character()
        offset = -np.array(thing.pose.bones["hand.R"].head)
    for frame, way in ways.items():
        thing.location = start + offset + way
        thing.keyframe_insert("location", frame=frame)
    assert not poise.inbetween(rig).notes
    apart = [play(rig, [frame], ["hand.L"])[0, 0] - thing.matrix_world.translation for frame in ALL]
    assert np.ptp(apart, axis=0).max() < 0.006


def test_a_spin_between_two_keys_is_pointed_out():
    rig = step()
    for frame, angle in ((1, 0), (25, 5)):
        rig.rotation_euler.z = angle
        rig.keyframe_insert("rotation_euler", frame=frame)
    assert "short way round from frame 1 to 25" in poise.inbetween(rig).notes[0]


def walking(body, frames, in_place=False):
    motion = walk(body, (np.array(frames) - 1) * 2 * STEP_SECONDS / 24)
    if in_place:
        motion = replace(motion, root=motion.root * (1, 0, 1))
    return {frame: motion[[row]] for row, frame in enumerate(frames)}


def test_dense_motion_is_met_without_a_jolt():
    frames = [*range(1, 9), *range(26, 34)]
    poise.inbetween(rig := keyed(lambda body: walking(body, frames)))
    jolts = rot.length(np.diff(play(rig, range(1, 34)), 2, axis=0)).mean(axis=(1, 2))
    assert jolts[[6, 24]].max() < 1.5 * jolts[[*range(6), *range(25, 31)]].max()


@pytest.mark.parametrize(("in_place", "ends"), [(False, "cycle"), (True, "auto")])
def test_a_cycle_has_no_seam_and_its_standing_foot_keeps_the_grounds_speed(in_place, ends):
    rig = keyed(lambda body: walking(body, [1, 7, 13, 19, 25], in_place))
    poise.inbetween(rig, ends=ends)
    leaving, arriving = (np.diff(play(rig, frames), axis=0) * 24 / 0.02 for frames in ([1, 1.02], [24.98, 25]))
    assert np.abs(leaving - arriving).max() < 0.05
    standing_speed = speeds(rig, range(13, 24), "toe.L")
    assert np.abs(standing_speed - 1.2 * Rig.of(rig).body.leg_length * in_place).max() < 0.12


@pytest.mark.parametrize(("in_place", "ends"), [(False, "cycle"), (True, "auto")])
def test_a_cycle_is_refreshed_as_a_whole_and_stays_when_a_gap_is_cleared(in_place, ends):
    rig, frames = keyed(lambda body: walking(body, [1, 7, 13, 19, 25], in_place)), range(14, 25, 2)
    poise.inbetween(rig, ends=ends)
    curve = bag_of(rig).fcurves.find('pose.bones["chest"].rotation_quaternion', index=1)
    nudge(key_at(curve, 7), value=0.2)
    poise.update(rig, nearby=True)
    live, motion = curves_of(rig), play(rig, frames)
    poise.update(rig)
    assert curves_of(rig) == live
    poise.clear_generated(rig, 2, 3)
    assert min(generated_frames(rig)) > 7 and millimetres(play(rig, frames), motion) < 5


def test_an_ease_carries_over_the_seam_of_a_cycle():
    rig = keyed(lambda body: walking(body, [1, 7, 13, 19, 25], False))
    poise.inbetween(rig, ends="cycle")
    (before,) = speeds(rig, [24, 25])
    poise.set_timing(rig, 1, ease_out=1)
    assert max(speeds(rig, [24, 25]), speeds(rig, [1, 2])) < 0.6 * before


def test_a_cycle_within_a_longer_action_can_be_cleared_in_part():
    rig = keyed(lambda body: {1: standing(body), 7: crouched(body, 0.3), 13: standing(body), 19: crouched(body, 0.2)})
    poise.inbetween(rig, 1, 13, ends="cycle")
    poise.clear_generated(rig, 2, 3)
    assert min(generated_frames(rig)) > 7


@pytest.mark.parametrize("tolerance", [0.002, 0.03])
def test_no_joint_strays_past_the_tolerance(tolerance):
    rig, names = keyed(stands((1, 0), (49, 1.8))), ("hand.L", "head", "shin.R", "toe.L", "toe.R")
    baked = poise.inbetween(rig, every_frame=True).generated
    exact = play(rig, range(1, 50), names)
    assert poise.inbetween(rig, tolerance=tolerance).generated < (0.6 if tolerance < 0.01 else 0.2) * baked
    assert 0.2 * tolerance < rot.length(play(rig, range(1, 50), names) - exact).max() <= tolerance


def test_keys_fall_on_extremes_and_contacts():
    poise.inbetween(rig := step(), tolerance=0.05)
    curve = bag_of(rig).fcurves.find('pose.bones["shin.L"].rotation_quaternion', index=1)
    keys, values = [key.co.x for key in curve.keyframe_points], np.abs([curve.evaluate(frame) for frame in ALL])
    assert ALL[values.argmax()] in keys
    landing = next(contact for contact in poise.find_contacts(rig) if contact.part == "foot.L" and contact.start > 1)
    assert np.abs(np.array(keys) - landing.start).min() <= 1


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        (lambda rig: poise.inbetween(rig, strength=2), "from 0 to 1"),
        (lambda rig: poise.inbetween(rig, tolerance=np.float32("inf")), "finite"),
        (lambda rig: poise.inbetween(rig, layer="a\0b"), "The layer is"),
        (lambda rig: poise.find_contacts(rig, 1e15, 1e15 + 9), "Choose frames within"),
        (lambda rig: poise.inbetween(rig, ends="loop"), "Choose one of"),
        (lambda rig: poise.inbetween(rig, parts=["tail"]), "no part of the body"),
        (lambda rig: poise.inbetween(rig, parts=[]), "at least one"),
        (lambda rig: poise.inbetween(rig, ends="cycle"), "Copy the first pose"),
        (lambda rig: poise.set_timing(rig, 99, favour=1), "in no gap"),
        (lambda rig: poise.set_timing(rig, 5, favour=float("nan")), "finite"),
        (lambda rig: poise.set_contact(rig, "head", 1, 5), "cannot be planted"),
        (lambda rig: poise.set_contact(rig, "foot.L", 50, 60), "outside the key poses"),
        (lambda rig: poise.mark_pose(rig, 5), "none of your keys"),
        (lambda rig: poise.mark_pose(rig, 1, whole=False), "always whole"),
    ],
)
def test_refusals_name_the_cause_and_change_nothing(call, reason):
    rig = keyed(lambda body: {1: crouched(body, 0), 25: crouched(body, 0.3)})
    before = curves_of(rig)
    with pytest.raises(poise.PoiseError, match=reason):
        call(rig)
    assert curves_of(rig) == before and not rig.animation_data.action.keys()


def test_stopping_puts_the_marks_back_and_unreadable_ones_are_refused():
    poise.inbetween(rig := step())
    action = rig.animation_data.action
    steps = poise.set_timing.in_steps(rig, 5, favour=1)
    next(steps)
    steps.close()
    assert not marks.marks_of(rig)
    poise.set_timing(rig, 5, favour=1)
    name = next(name for name in action.keys() if name.startswith(marks.PROPERTY))  # noqa: SIM118
    stored = json.loads(action[name])
    for change, reason in (({"version": 2}, "newer Poise"), ({"timings": [[1, 25, 9]]}, "damaged")):
        action[name] = json.dumps(stored | change)
        with pytest.raises(poise.PoiseError, match=reason):
            poise.update(rig)
    poise.clear_marks(rig)
    assert name not in action


def test_the_operators_and_the_panel():
    poise.register()
    try:
        rig, scene = step(), bpy.context.scene
        scene.poise.strength, scene.poise_inbetween.strength, scene.poise_inbetween.parts = 0.2, 0.5, {"leg.L"}
        assert bpy.ops.poise.set_timing(frame=5, favour=0.5) == bpy.ops.poise.inbetween() == {"FINISHED"}
        (item,) = record.load_outline(rig.animation_data.action, rig.animation_data.action_slot.handle).passes
        assert (item.settings["strength"], item.settings["parts"]) == (0.5, ["leg.L"])
        bpy.ops.poise.set_contact(part="foot.L", start=1, end=4, instead_of=(1, 8))
        assert [contact[1:] for contact in marks.marks_of(rig).contacts] == [(1, 4, True), (4, 8, False)]
        bpy.ops.poise.mark_pose(frame=25)
        bpy.ops.poise.find_contacts()
        layout = Mock()
        layout.panel.return_value = layout, layout
        layout.row.return_value = layout.column.return_value = layout
        POISE_PT_animate.fill(None, layout, bpy.context)
        assert {"1 to 25: favour 0.5", "Left Foot 4 to 8, free"} <= {
            call.kwargs.get("text") for call in layout.operator.call_args_list
        }
        bpy.ops.poise.clear_marks()
        assert not bpy.ops.poise.clear_marks.poll()
    finally:
        poise.unregister()


def test_marks_and_partial_keys_work_with_live_update_and_on_a_layer():
    rig = keyed(stands((1, 0), (25, 0.6), (49, 0.6), (61, 0.8)))
    key_bone(rig, "head", 12)
    poise.inbetween(rig)
    poise.set_timing(rig, 5, favour=0.5)
    legs = play(rig, ALL, LEGS)
    key_bone(rig, "head", 12, (0.9, 0, 0.4, 0))
    poise.update(rig, nearby=True)
    assert millimetres(play(rig, ALL, LEGS), legs) < 4
    poise.revert(rig)
    poise.inbetween(rig, layer=True)
    assert millimetres(play(rig, ALL, LEGS), legs) < 8
    poise.set_timing(rig, 5)
    assert millimetres(play(rig, ALL, LEGS), legs) > 40


def test_keys_on_every_frame_leave_no_gap():
    rig = keyed(stands((1, 0), (2, 0.1), (3, 0.2), (9, 0.3)))
    require_gaps(rig, 1, 9)
    for refuse in (require_gaps, poise.inbetween):
        with pytest.raises(poise.PoiseError, match="Every frame from 1 to 3"):
            refuse(rig, 1, 3)


def test_a_pinned_hand_follows_a_prop_that_it_does_not_touch():
    rig = character()
    bpy.context.scene.collection.objects.link(prop := bpy.data.objects.new("Far", None))
    for frame, height in ((1, 0), (10, 0.2), (25, -0.1)):
        prop.location = (3, 0, height)
        prop.keyframe_insert("location", frame=frame)
    for frame, height in ((1, 0), (25, -0.1)):
        go_to(frame)
        poise.auto_pose(rig, {"hand.L": (0.25, -0.3, 1.2 + height)}, pins={"hand.L": prop}, key=True)
    poise.inbetween(rig)
    assert millimetres(play(rig, [10], ["hand.L"]), (0.25, -0.3, 1.4)) < 5


def test_a_key_on_an_ik_hand_holds_its_place_and_leaves_the_walk():
    rig, feet = keyed(stands((1, 0), (25, 0.6)), armature=rigify()), ["DEF-foot.L", "DEF-foot.R"]
    poise.inbetween(rig)
    steps = play(rig, [6, 12, 18], feet)
    poise.revert(rig)
    go_to(12)
    rig.pose.bones["hand_ik.L"].matrix = Matrix.Translation((0.3, -0.55, 1.4))
    rig.pose.bones["hand_ik.L"].keyframe_insert("location")
    poise.inbetween(rig)
    assert millimetres(play(rig, [12], ["DEF-hand.L"]), (0.3, -0.55, 1.4)) < 1
    assert millimetres(play(rig, [6, 12, 18], feet), steps) < 1 < millimetres(steps[:, 0, 1], steps[:, 1, 1]) / 200

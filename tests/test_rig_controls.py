"""Rigify and hand-made control rigs."""

import bpy
import numpy as np
import poise
import pytest
from built_rigs import (
    BONES,
    FRAMES,
    SIDES,
    constrain,
    edit_bones,
    empty_scene,
    key_at_random,
    keyed,
    land,
    plain,
    rigify,
    scene_state,
    with_ik,
    worst,
)
from keyed_shots import bag_of, go_to, play, where
from poise.addon.scene.rig import Rig
from poise.model_server.motion.limb_ik import reach

# In leg lengths. Rigify's IK shortens a limb by up to 4% as it bends, which moves the knee.
LANDED, RIGIFY_KNEE = 2e-3, 0.035
ENDS = ("hips", "head", "hand", "foot", "toe")
LIMBS = [f"{limb}_parent.{side}" for limb in ("upper_arm", "thigh") for side in SIDES]


@pytest.fixture(scope="module")
def rigify_file(tmp_path_factory):
    empty_scene()
    rigify()
    bpy.ops.object.mode_set(mode="OBJECT")
    path = str(tmp_path_factory.mktemp("rigify") / "rig.blend")
    bpy.ops.wm.save_as_mainfile(filepath=path)
    return path


@pytest.fixture
def generated(rigify_file):
    bpy.ops.wm.open_mainfile(filepath=rigify_file)
    return bpy.data.objects["rig"]


@pytest.fixture
def handmade():
    empty_scene()
    return with_ik()


def switch(armature, name, value, limbs=LIMBS, frame=None):
    for limb in limbs:
        armature.pose.bones[limb][name] = value
        if frame is not None:
            armature.pose.bones[limb].keyframe_insert(f'["{name}"]', frame=frame)
    armature.update_tag()


def assert_rigify_lands(armature, **options):
    misses, channels = land(armature, **options)
    assert worst(misses, ENDS) < LANDED
    assert worst(misses) < RIGIFY_KNEE
    assert not any(name.startswith(("DEF", "ORG", "MCH")) or "tweak" in name for name in keyed(channels))
    return keyed(channels)


@pytest.mark.parametrize("poles", [False, True])
def test_rigify_in_ik_gets_no_keys_on_fk_controls(generated, poles):
    switch(generated, "pole_vector", poles)
    key_at_random(generated, ["root", "torso", "chest", "hand_ik.L", "foot_heel_ik.R"])
    names = assert_rigify_lands(generated)
    assert {"hand_ik.L", "foot_ik.R", "torso"} <= names
    assert ("thigh_ik_target.L" in names, "thigh_ik.L" in names) == (poles, not poles)
    assert not names & {"hand_fk.L", "thigh_fk.R"}


def test_rigify_in_fk_and_euler_lands_every_joint(generated):
    switch(generated, "IK_FK", 1.0)
    for bone in generated.pose.bones:
        bone.rotation_mode = "ZXY"
    generated.scale, generated.rotation_euler.z = (0.1,) * 3, 2
    misses, channels = land(generated)
    assert worst(misses) < LANDED
    assert keyed(channels, "location") == {"torso"}
    assert not any("_ik" in name for name in keyed(channels))


def test_rigify_with_fk_arms_and_ik_legs_on_other_parents(generated):
    switch(generated, "IK_FK", 1.0, LIMBS[:2])
    switch(generated, "IK_parent", 2, LIMBS[2:])
    switch(generated, "FK_limb_follow", 1.0)
    names = assert_rigify_lands(generated, root_motion=True)
    assert {"root", "hand_fk.L", "foot_ik.L"} <= names
    assert not names & {"hand_ik.L", "foot_fk.L"}


def test_rigify_that_switches_over_time(generated):
    switch(generated, "IK_FK", 0.0, frame=1)
    switch(generated, "IK_FK", 1.0, frame=9)
    assert {"hand_ik.L", "hand_fk.L"} <= assert_rigify_lands(generated)


def test_rigify_through_the_tools_does_not_stretch_and_keeps_the_keys(generated):
    ends = ["DEF-hand.L", "DEF-foot.L"]
    targets = {1: [(0.3, -0.3, 1.3), (0.1, 0, 0.085)], 13: [(3, -3, 1.3), (0.1, -0.3, 0.085)]}
    for frame, points in targets.items():
        go_to(frame)
        poise.auto_pose(generated, dict(zip(("hand_ik.L", "foot.L"), points, strict=True)), key=True)
    posed = play(generated, targets, ends)
    assert np.allclose(posed[0], targets[1], atol=1e-3)
    poise.inbetween(generated)
    assert np.allclose(play(generated, targets, ends), posed, atol=1e-5)
    arm = play(generated, range(1, 14), ["DEF-upper_arm.L", "DEF-hand.L"])
    reach = sum(generated.data.bones[name].length for name in ("ORG-upper_arm.L", "ORG-forearm.L"))
    assert np.linalg.norm(arm[:, 0] - arm[:, 1], axis=1).max() < 1.01 * reach


@pytest.mark.parametrize("poles", [False, True])
def test_ik_with_and_without_poles(poles):
    empty_scene()
    misses, channels = land(with_ik(poles))
    assert worst(misses, ENDS) < LANDED
    assert worst(misses) < 0.01
    assert ("knee_pole.L!" in keyed(channels), "thigh.L" in keyed(channels)) == (poles, not poles)
    assert not keyed(channels) & {"shin.L", "foot.L"}


@pytest.mark.parametrize("poles", [False, True])
def test_ik_that_is_keyed_off_hands_over_to_the_chain(poles):
    empty_scene()
    armature = with_ik(poles)
    for name in ("shin.L", "foot.L"):
        for frame, influence in ((4, 1), (5, 0)):
            armature.pose.bones[name].constraints[0].influence = influence
            armature.pose.bones[name].constraints[0].keyframe_insert("influence", frame=frame)
    misses, channels = land(armature)
    assert worst(misses, ENDS) < LANDED
    assert {"shin.L", "foot_ik.L!"} <= keyed(channels)


@pytest.mark.parametrize("style", ["on the hand", "hand in the chain", "hand in FK"])
def test_other_ways_to_rig_an_arm(style):
    empty_scene()
    armature = with_ik(poles=False)
    forearm, hand = (armature.pose.bones[name].constraints for name in ("forearm.L", "hand.L"))
    if style != "on the hand":
        hand.remove(hand[0])
    if style != "hand in FK":
        forearm.remove(forearm[0])
        settings = {"chain_count": 2, "use_tail": False} if style == "on the hand" else {"chain_count": 3}
        constrain(armature, "hand.L", "IK", "hand_ik.L!", use_rotation=style != "on the hand", **settings)
    misses, channels = land(armature)
    assert worst(misses, ENDS) < 5 * LANDED
    assert ("hand.L" in keyed(channels)) == (style == "hand in FK")


def test_a_control_that_only_adds_to_the_spine_is_left_alone():
    empty_scene()
    armature = plain(BONES + "\nbend! < hips @ spine")
    for name in ("spine", "chest"):
        constrain(armature, name, "COPY_ROTATION", "bend!", owner_space="LOCAL", target_space="LOCAL", mix_mode="AFTER")
    key_at_random(armature, ["bend!"])
    misses, channels = land(armature)
    assert worst(misses) < LANDED
    assert "bend!" not in keyed(channels)


def test_a_handle_far_out_of_reach_comes_back_but_is_kept_by_an_unchanged_pose(handmade):
    handmade.pose.bones["hand_ik.L!"].location.y = 2
    rig = Rig.of(handmade)
    sample = rig.read(FRAMES)
    for channel, values in rig.solve(sample, sample.motion).items():
        assert np.allclose(values, sample.channels[channel], atol=1e-6)
    assert worst(land(handmade)[0], ENDS) < LANDED


def test_a_handle_that_is_the_child_of_a_prop_or_of_the_chest(handmade):
    bpy.ops.object.empty_add(location=(0, 0, 0.1), rotation=(0, 0, 0.4))
    for side in SIDES:
        handmade.pose.bones[f"hand_ik.{side}!"].location = (0, -0.2, 0)
    constrain(handmade, "hand_ik.L!", "CHILD_OF").target = bpy.context.object
    constrain(handmade, "hand_ik.R!", "CHILD_OF", "chest")
    key_at_random(handmade, ["chest"])
    assert worst(land(handmade)[0], ENDS) < LANDED


def test_constraints_named_by_a_translated_interface(handmade):
    for bone in handmade.pose.bones:
        for constraint in bone.constraints:
            constraint.name = '回転"コピー'
    assert worst(land(handmade)[0], ENDS) < LANDED


@pytest.mark.parametrize("space", ["WORLD", "LOCAL"])
def test_deforming_bones_that_copy_controls(space):
    empty_scene()
    armature = plain()
    copied = [bone.name for bone in armature.pose.bones]
    for bone in edit_bones(armature):
        control = armature.data.edit_bones.new(f"c_{bone.name}")
        control.head, control.tail, control.roll, control.use_deform = bone.head, bone.tail, bone.roll, False
        control.parent = bone.parent and armature.data.edit_bones[f"c_{bone.parent.name}"]
    for name in copied:
        constrain(armature, name, "COPY_TRANSFORMS", f"c_{name}", owner_space=space, target_space=space)
    misses, channels = land(armature)
    assert worst(misses) < LANDED
    assert all(name.startswith("c_") for name in keyed(channels))


def test_a_head_that_tracks_a_target_moves_the_target():
    empty_scene()
    armature = plain(BONES + "\ngaze! < root @ 0,-1,1.6")
    constrain(armature, "head", "DAMPED_TRACK", "gaze!", track_axis="TRACK_Z")
    assert "gaze!" in keyed(land(armature)[1], "location")


def test_a_foot_that_is_tied_to_another_object_is_refused_unchanged(handmade):
    bpy.ops.object.empty_add(location=where(handmade, ["foot.L"])[0])
    handmade.pose.bones["shin.L"].constraints[0].target = bpy.context.object
    before = scene_state(handmade)
    with pytest.raises(poise.PoiseError, match=r'"shin\.L" to the object "Empty"'):
        poise.auto_pose(handmade, {"foot.L": (0.1, -0.3, 0.4)}, key=True)
    assert scene_state(handmade) == before
    assert handmade.animation_data is None


def test_a_constraint_that_overrules_a_control_is_named(handmade):
    limits = {f"use_{end}_{axis}": True for end in ("min", "max") for axis in "xyz"}
    constrain(handmade, "foot_ik.R!", "LIMIT_LOCATION", owner_space="LOCAL", name="Nail", **limits)
    with pytest.raises(poise.PoiseError, match='"Nail" overrules'):
        land(handmade)


@pytest.mark.parametrize(
    ("file", "handle"), [("mesh2motion/rig-human.blend", "CTRL_Arm_L"), ("quaternius/Male_Casual.blend", "Foot.L")]
)
def test_other_peoples_control_rigs(shared, file, handle):
    bpy.ops.wm.open_mainfile(filepath=str(shared / "rigs" / file))
    armature = next(thing for thing in bpy.data.objects if thing.type == "ARMATURE")
    misses, _ = land(armature)
    assert worst(misses, ENDS) < LANDED
    assert worst(misses) < 0.02
    assert handle in keyed((curve.data_path, 0) for curve in bag_of(armature).fcurves)


def test_a_leg_folded_past_what_its_pole_can_steer_stops_short(shared):
    bpy.ops.wm.open_mainfile(filepath=str(shared / "rigs/quaternius/Male_Casual.blend"))
    armature = next(thing for thing in bpy.data.objects if thing.type == "ARMATURE")
    armature.animation_data_clear()
    rig = Rig.of(armature)
    sample, leg = rig.read(None), rig.body.legs[0]
    hip = sample.motion.positions[0, leg.upper]
    tucked = reach(sample.motion, [leg], (hip - (0, 0, 0.35 * rig.body.leg_length))[None, None])
    rig.set_pose(rig.solve(sample, tucked))
    knee, ankle = (rig.read(None).motion.positions[0, [leg.middle, leg.end]] - hip) / rig.body.leg_length
    assert knee[1] < -0.3
    assert -0.6 < ankle[2] < -0.35

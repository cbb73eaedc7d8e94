"""Retargeting, measured on what Blender plays."""

from dataclasses import replace

import bpy
import numpy as np
import poise
import pytest
from convention_rigs import CONVENTIONS, build, make_armature, mixamo, posed
from poise import PoiseError
from poise.addon.scene.curves import write_new_action
from poise.addon.scene.rig import Rig
from poise.model_server.motion import rotations as rot
from poise.model_server.motion.limb_ik import reach
from poise.model_server.motion.motion import Motion
from scipy.spatial.transform import Rotation

PERIOD, STRIDE = 24, 0.8
FRAMES = np.arange(1.0, PERIOD + 2)
PHASES = ((FRAMES[:, None] - 1) / PERIOD + (0, 0.5)) % 1
STANDS = (PHASES[:-1] < 0.55) & (PHASES[1:] > PHASES[:-1])


def walk(body, stoop=0.1):
    """One cycle toward -Y with swaying hips, hanging arms and curled index fingers. Standing feet are still."""
    index, cycle = body.skeleton.index, (FRAMES - 1) / PERIOD
    motion = Motion.at_rest(body.skeleton, FRAMES / 24)
    swing = np.sin(2 * np.pi * cycle)[:, None]
    motion.local[:, 0] = rot.exp(swing * (0, 0.05, 0.15))
    for role in ("spine", "spine.1", "chest"):
        motion.local[:, index[role]] = rot.exp(np.array([stoop, 0, 0]))
    for side, sign in (("L", 1), ("R", -1)):
        motion.local[:, index[f"upper_arm.{side}"]] = rot.exp(swing * (0.4 * sign, 0, 0) + (0, 1.4 * sign, 0))
        motion.local[:, index[f"forearm.{side}"]] = rot.about_z(-0.4 * sign)
        motion.local[:, index[f"index.1.{side}"]] = rot.exp(np.array([0, sign, 0]))
    motion = replace(motion, root=motion.root + cycle[:, None] * (0, -STRIDE, 0) - (0, 0, 0.06))
    lifted = np.clip((PHASES - 0.6) / 0.4, 0, 1)
    ahead = STRIDE * (cycle[:, None] + 0.3 - PHASES + (1 - np.cos(np.pi * lifted)) / 2)
    ankles = body.skeleton.rest[body.feet] + np.stack([0 * ahead, -ahead, 0.1 * np.sin(np.pi * lifted)], axis=-1)
    world = motion.rotations.copy()
    world[:, [index[f"{part}.{side}"] for part in ("foot", "toe") for side in "LR"]] = np.eye(3)
    return reach(motion.with_rotations(world), body.legs, ankles)


def give_walk(armature, name="Walk", **options):
    rig = Rig.of(armature, fingers=True)
    channels = rig.solve(rig.read(FRAMES), walk(rig.body, **options))
    data = armature.animation_data_create()
    data.action = write_new_action(armature, name, FRAMES, channels, rig.tolerances(1e-5))
    data.action_slot = data.action.slots[0]
    return data.action


@pytest.fixture
def source():
    bpy.ops.wm.read_homefile(use_empty=True)
    armature = make_armature(build(mixamo("mixamorig:"))[0], "Source")
    give_walk(armature)
    return armature


def plain(convention="Unreal 4", name="Target"):
    return make_armature(build(CONVENTIONS[convention])[0], name)


def stubby():
    """Wide, with legs a third as long and a single spine bone."""
    tree, _ = build(CONVENTIONS["Biped, thighs on the spine"].replace("< Bip001 Spine =", "< Bip001 Pelvis ="))
    heads, tails = (points * (1.6, 1, 1) for points in (tree.heads, tree.tails))
    for points in (heads, tails):
        points[:, 2] = np.interp(points[:, 2], (0, 0.09, 0.92, 2), (0, 0.09, 0.4, 1.5))
    return make_armature(replace(tree, heads=heads, tails=tails), "Target")


def rigify():
    bpy.ops.preferences.addon_enable(module="rigify")
    bpy.ops.object.armature_basic_human_metarig_add()
    bpy.ops.pose.rigify_generate()
    return bpy.context.object


def played(armature, *roles):
    """(frames, roles, 3) world positions."""
    bones, seen = poise.map_rig(armature), []
    for frame in FRAMES:
        bpy.context.scene.frame_set(int(frame))
        seen.append([armature.matrix_world @ armature.pose.bones[bones[role]].head for role in roles])
    return np.array(seen)


def degrees_apart(first, second, start, end):
    directions = [rot.unit(np.diff(played(armature, start, end), axis=1)) for armature in (first, second)]
    return np.degrees(np.arccos(np.clip(rot.dot(*directions), -1, 1))).max()


@pytest.mark.parametrize("make", [plain, stubby, rigify])
def test_feet_stay_planted_travel_scales_and_the_loop_closes(source, make):
    target = make()
    leg, rest_height = Rig.of(target).body.leg_length, played(target, "foot.L")[0, 0, 2]
    poise.retarget(source, target)
    joints = played(target, "foot.L", "foot.R", "hand.L", "shin.R", "hips")
    assert np.linalg.norm(np.diff(joints[:, :2], axis=0), axis=-1)[STANDS].mean() < 0.002 * leg
    np.testing.assert_allclose(joints[:-1, :2, 2][STANDS], rest_height, atol=0.005 * leg)
    travel = (0, -STRIDE * leg / Rig.of(source).body.leg_length, 0)
    np.testing.assert_allclose(joints[-1] - joints[0], np.tile(travel, (5, 1)), atol=0.003 * leg)
    assert degrees_apart(source, target, "forearm.L", "hand.L") < 1


@pytest.mark.parametrize("seed", range(3))
def test_rest_pose_roll_rotation_mode_and_object_transform_do_not_matter(source, seed):
    random, (tree, truth) = np.random.default_rng(seed), build(CONVENTIONS["Unreal 4"])
    turns = {"index.1.L": ("y", 35), "hand.L": ("x", 30), "forearm.L": ("z", -40), "upper_arm.L": ("y", 50)}
    tree = posed(tree, truth, {role: Rotation.from_euler(*turn, degrees=True) for role, turn in turns.items()})
    target, reference = make_armature(tree, "Target", random.uniform(-3, 3, len(tree))), plain(name="Reference")
    for bone in target.pose.bones:
        bone.rotation_mode = random.choice(["QUATERNION", "XYZ", "ZXY", "AXIS_ANGLE"])
    for armature in (target, source):
        armature.scale, armature.location = (10 ** random.uniform(-2, 1),) * 3, random.normal(size=3)
        armature.rotation_euler.z = random.uniform(-3, 3)
    for armature in (target, reference):
        poise.retarget(source, armature)
    watched = ("head", "hand.L", "forearm.L", "index.3.L", "thumb.3.L", "shin.R", "toe.L")
    back = np.array(target.matrix_world.inverted())
    np.testing.assert_allclose(
        played(target, *watched) @ back[:3, :3].T + back[:3, 3], played(reference, *watched), atol=0.005
    )


def test_a_source_that_rests_with_its_hips_at_the_origin_still_walks_on_the_floor(source):
    tree, _ = build(mixamo(""))
    sunk = make_armature(replace(tree, heads=tree.heads - tree.heads[0], tails=tree.tails - tree.heads[0]), "Sunk")
    sunk.location.z = tree.heads[0, 2]
    give_walk(sunk)
    sunk.location.z = 0
    for curve in sunk.animation_data.action.layers[0].strips[0].channelbags[0].fcurves:
        if curve.data_path == 'pose.bones["Hips"].location' and curve.array_index == 1:
            for key in curve.keyframe_points:
                key.co_ui.y += tree.heads[0, 2]
    poise.retarget(sunk, target := plain())
    np.testing.assert_allclose(played(target, "foot.L", "foot.R")[:-1, :, 2][STANDS], 0.09, atol=0.005)


def test_fingers_follow(source):
    poise.retarget(source, target := plain("Daz Genesis 8"))
    assert degrees_apart(source, target, "index.1.R", "index.2.R") < 2


def test_a_short_spine_leans_as_far_as_a_long_one(source):
    give_walk(source, stoop=0.35)
    poise.retarget(source, target := plain("Feet and hands on the root"))
    chords = [played(rig, "upper_arm.L", "upper_arm.R") - played(rig, "thigh.L", "thigh.R") for rig in (source, target)]
    assert rot.dot(*(rot.unit(chord.sum(axis=1)) for chord in chords)).min() > np.cos(np.radians(2))


def test_hands_stay_outside_a_bulky_torso(source):
    target, radius = plain(), 0.33
    bpy.ops.mesh.primitive_uv_sphere_add(radius=radius, location=(0, 0, 1.05))
    belly = bpy.context.object
    belly.vertex_groups.new(name="spine_01").add(range(len(belly.data.vertices)), 1, "REPLACE")
    belly.modifiers.new("Armature", "ARMATURE").object = target
    nearest = {}
    for clear in (False, True):
        poise.retarget(source, target, clear_torso=clear)
        joints = played(target, "spine", "hand.L", "hand.R", "forearm.L")
        nearest[clear] = np.linalg.norm(joints[:, 1:] - joints[:, :1], axis=-1).min()
    assert nearest[False] < 0.8 * radius < 0.9 * radius < nearest[True]


def test_root_motion_puts_the_travel_on_the_root(source):
    target, reference = plain(), plain(name="Reference")
    poise.retarget(source, target, root_motion=True)
    poise.retarget(source, reference)
    np.testing.assert_allclose(np.ptp(played(target, "root")[:, 0], axis=0), (0, STRIDE, 0), atol=0.02)
    assert not np.ptp(played(reference, "root"), axis=0).any()
    np.testing.assert_allclose(played(target, "hand.L"), played(reference, "hand.L"), atol=0.005)


def test_travel_that_is_keyed_on_the_source_object_is_carried(source):
    for frame in (1, 25):
        source.location.x = frame / 24
        source.keyframe_insert("location", frame=frame)
    poise.retarget(source, target := plain())
    np.testing.assert_allclose(np.diff(played(target, "hips")[[0, -1], 0], axis=0)[0], (1, -STRIDE, 0), atol=0.01)


def test_many_actions_leave_the_existing_ones_and_the_source_alone(source, tmp_path):
    first, second = source.animation_data.action, give_walk(source, "Stoop", stoop=0.3)
    target = plain()
    target.pose.bones["root"].location.x = 3
    target.pose.bones["root"].keyframe_insert("location", frame=1)
    own = target.animation_data.action
    own.name = "Walk (Target)"
    made = poise.retarget(source, target, actions=[first, "Stoop"])
    assert [action.name for action in made] == ["Walk (Target).001", "Stoop (Target)"]
    assert (target.animation_data.action, source.animation_data.action) == (made[0], second)
    assert abs(played(target, "hips")[..., 0]).max() < 0.05
    assert len(bpy.data.objects) == 2 and len(bpy.data.scenes) == 1
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    assert {"Walk (Target)", "Walk (Target).001", "Stoop (Target)"} <= set(bpy.data.actions.keys())


def test_one_frame_gives_a_pose(source):
    target = plain()
    assert poise.retarget(source, target, start=7, end=7)[0].frame_range[0] == 7
    np.testing.assert_allclose(played(target, "hand.L")[6], played(source, "hand.L")[6], atol=0.01)


def test_refusals_change_nothing(source):
    target = plain()
    bpy.ops.object.armature_add()
    stick, unrelated = bpy.context.object, bpy.data.actions.new("Unrelated")
    bpy.data.actions.remove(gone := bpy.data.actions.new("Gone"))
    before = set(bpy.data.actions), set(bpy.data.objects)
    for pair, options, message in [
        ((source, source), {}, "both the source and the target"),
        ((source, None), {}, "armature"),
        ((source, stick), {}, "No bone was found for hips"),
        ((target, source), {}, '"Target" plays no animation'),
        ((source, target), {"actions": ["Walk", "Run"]}, "no action 'Run'"),
        ((source, target), {"actions": [unrelated]}, "does not animate the bones"),
        ((source, target), {"actions": []}, "No actions were chosen"),
        ((source, target), {"start": 9, "end": 3}, "range 9 to 3"),
        ((source, target), {"end": float("nan")}, "range"),
        ((source, target), {"start": 1e12, "end": 1e12 + 5}, "off Blender's timeline"),
        ((source, target), {"actions": [gone]}, "action was deleted"),
    ]:
        with pytest.raises(PoiseError, match=message):
            poise.retarget(*pair, **options)
    assert before == (set(bpy.data.actions), set(bpy.data.objects))
    assert target.animation_data is None and not target.data.keys()


def test_the_operator_takes_the_other_armature_as_its_source(source):
    target = plain()
    poise.register()
    try:
        assert bpy.ops.poise.retarget(actions=[{"name": "Walk", "use": True}]) == {"FINISHED"}
        with pytest.raises(RuntimeError, match='no object "Nobody"'):
            bpy.ops.poise.retarget(source="Nobody")
    finally:
        poise.unregister()
    assert target.animation_data.action.name == "Walk (Target)"

"""Plain FK rigs in the shots that animators really have."""

from dataclasses import replace

import bpy
import numpy as np
import poise
import pytest
from built_rigs import (
    BONES,
    FRAMES,
    MODES,
    edit_bones,
    empty_scene,
    joint_bones,
    key_at_random,
    keyed,
    land,
    other_motion,
    plain,
    scene_state,
    worst,
)
from convention_rigs import mixamo
from keyed_shots import bag_of, go_to, play, where
from mathutils import Euler, Matrix
from poise.addon.scene import landing
from poise.addon.scene.rig import Rig
from poise.model_server.motion import rotations as rot

EXACT = 2e-5  # leg lengths


@pytest.fixture
def armature():
    empty_scene()
    armature = plain()
    key_at_random(armature)
    return armature


def empty(name="Empty"):
    bpy.context.scene.collection.objects.link(made := bpy.data.objects.new(name, None))
    return made


def key_travel(thing):
    for frame, place, turn in ((1, (0, 0, 0), (0, 0, 0)), (9, (1, 2, 0.3), (0.4, 0, 1))):
        thing.location, thing.rotation_euler = place, turn
        thing.keyframe_insert("location", frame=frame)
        thing.keyframe_insert("rotation_euler", frame=frame)


def test_only_rotations_and_the_hips_location_are_written(armature):
    misses, channels = land(armature)
    assert worst(misses) < EXACT
    assert keyed(channels, "location") == {"hips"}
    assert keyed(channels, "rotation") == set(misses)


@pytest.mark.parametrize("seed", range(4))
def test_any_mix_of_modes_rolls_and_bone_options_lands_and_keeps_key_poses(seed):
    random = np.random.default_rng(seed)
    empty_scene()
    armature = plain(rolls=random.uniform(-3, 3, 30))
    for bone in armature.pose.bones:
        bone.rotation_mode, bone.bone.use_local_location = random.choice(MODES), random.random() < 0.5
        bone.bone.use_inherit_rotation = seed < 2 or random.random() < 0.7
    modes = [bone.rotation_mode for bone in armature.pose.bones]
    key_at_random(armature, seed=seed, amount=1.0)
    rig = Rig.of(armature)
    sample = rig.read(FRAMES)
    for channel, values in rig.solve(sample, sample.motion).items():
        assert np.allclose(values, sample.channels[channel], atol=1e-6)
    assert worst(land(armature, seed=seed)[0]) < EXACT
    assert [bone.rotation_mode for bone in armature.pose.bones] == modes


@pytest.mark.parametrize("scale", [(0.01,) * 3, (60,) * 3, (-1, 1, 1), (1, 1.2, 0.9)])
def test_scaled_mirrored_and_tilted_objects(armature, scale):
    leg = Rig.of(armature).body.leg_length
    armature.scale, armature.rotation_euler = scale, (0.3, 0.2, 2)
    assert Rig.of(armature).body.leg_length == pytest.approx(leg * scale[2], rel=0.01)
    assert worst(land(armature)[0]) < EXACT


def test_a_mirrored_character_still_faces_forward():
    empty_scene()
    armature = plain()
    armature.scale.x = -1
    rig = Rig.of(armature)
    assert rig.role_of("hand.L") == "hand.L"
    assert np.allclose(rig.read(None).motion.rotations[0, 0], np.eye(3), atol=1e-6)


def test_a_character_that_is_resized_by_its_root_has_that_size(armature):
    leg = Rig.of(armature).body.leg_length
    armature.pose.bones["root"].scale = (2, 2, 2)
    assert Rig.of(armature).body.leg_length == pytest.approx(2 * leg)
    assert worst(land(armature)[0]) < EXACT


def test_a_rest_pose_that_lies_along_y_stands_on_its_floor():
    empty_scene()
    upright, lying = plain(), plain()
    lying.data.transform(Matrix.Rotation(-np.pi / 2, 4, "X"))
    lying.data.update_tag()
    lying.rotation_euler.x, lying.location.z = np.pi / 2, 3
    first, second = Rig.of(upright).read(None), Rig.of(lying).read(None)
    assert second.floor == pytest.approx(3, abs=1e-5)
    assert np.allclose(first.motion.rotations, second.motion.rotations, atol=1e-5)


@pytest.mark.parametrize("moved", ["object", "parent"])
def test_travel_on_the_object_or_its_parent_is_read_and_left(armature, moved):
    armature.parent = empty()
    armature.parent.scale = (0.5,) * 3
    key_travel(armature if moved == "object" else armature.parent)
    misses, channels = land(armature)
    assert worst(misses) < EXACT
    assert "" not in keyed(channels)


def test_an_object_that_crouches_does_not_take_the_floor_with_it():
    empty_scene()
    armature = plain()
    for frame, drop in ((1, 0), (9, -0.05)):
        go_to(frame)
        feet = {name: (0.09 * side, 0.03, 0.09) for name, side in (("foot.L", 1), ("foot.R", -1))}
        armature.location.z = drop
        armature.keyframe_insert("location")
        poise.auto_pose(armature, feet, key=True, floor=0)
    rig = Rig.of(armature)
    assert [rig.read(None).floor, rig.read(np.array([1.0, 9.0])).floor] == pytest.approx([0, 0], abs=0.015)


@pytest.mark.parametrize(("locked", "carrier"), [(["hips"], "root"), (["hips", "root"], "")])
def test_hips_that_cannot_slide_travel_on_the_root_or_the_object(armature, locked, carrier):
    armature.scale, armature.rotation_euler.z = (2, 2, 2), 1
    for name in locked:
        armature.pose.bones[name].lock_location = (True,) * 3
    misses, channels = land(armature)
    assert worst(misses) < EXACT
    assert keyed(channels, "location") == {carrier}


@pytest.mark.parametrize("has_root", [True, False])
def test_root_motion_moves_the_root_over_the_ground_only(has_root):
    empty_scene()
    armature = plain(BONES if has_root else BONES.replace("root @ root;", ""))
    rest = where(armature, ["hips"])[0]
    assert worst(land(armature, root_motion=True)[0]) < EXACT
    carrier = where(armature, ["root"])[0] if has_root else np.array(armature.location)
    assert np.allclose(carrier, (where(armature, ["hips"])[0] - rest) * (1, 1, 0), atol=1e-5)


def test_inbetweening_puts_its_travel_on_the_root_and_shows_the_same():
    empty_scene()
    armature = plain()
    for frame, ahead in ((1, 0), (13, -0.8)):
        armature.pose.bones["root"].matrix = Matrix.Translation((0, ahead, 0)) @ armature.data.bones[0].matrix_local
        armature.pose.bones["root"].keyframe_insert("location", frame=frame)
    poise.inbetween(armature, every_frame=True)
    on_hips = play(armature, range(1, 14), ["hips", "foot.L"])
    poise.inbetween(armature, every_frame=True, root_motion=True)
    assert np.allclose(play(armature, range(1, 14), ["hips", "foot.L"]), on_hips, atol=2e-3)
    hips_over_root = np.diff(play(armature, range(1, 14), ["root", "hips"]), axis=1)
    assert np.ptp(hips_over_root[..., :2], axis=0).max() < 2e-3


@pytest.mark.parametrize("mode", ["QUATERNION", "AXIS_ANGLE", "XZY"])
@pytest.mark.parametrize("root_motion", [False, True])
def test_a_spin_is_written_without_a_flip(monkeypatch, mode, root_motion):
    monkeypatch.setattr(landing, "BATCH", 25)
    empty_scene()
    armature = plain()
    armature.pose.bones["hips"].rotation_mode = mode
    rig = Rig.of(armature)
    sample = rig.read(np.arange(60.0))
    spin = rot.about_z(np.linspace(0, 12, 60))[:, None] @ sample.motion.rotations
    channels = rig.solve(sample, sample.motion.with_rotations(spin), root_motion=root_motion)
    assert np.abs(np.diff([values[1:] for values in channels.values()])).max() < 0.5


def test_several_root_bones(armature):
    poise.map_rig(armature)
    for bone in edit_bones(armature):
        if bone.name in ("hips", "foot.L", "foot.R"):
            bone.parent = None
    assert worst(land(armature)[0]) < EXACT


def test_fingers_are_joints_on_request():
    empty_scene()
    armature = plain(mixamo("mixamorig1:"))
    assert "index.2.L" not in Rig.of(armature).body.skeleton.names
    assert land(armature, fingers=True)[0]["index.2.L"] < EXACT


def test_bones_outside_the_anatomical_tree_take_location_keys(armature):
    for bone in edit_bones(armature):
        parent = {"thigh": "spine", "foot": "root"}.get(bone.name[:-2])
        if parent:
            bone.parent = armature.data.edit_bones[parent]
    misses, channels = land(armature)
    assert worst(misses) < EXACT
    assert keyed(channels, "location") == {"hips", "thigh.L", "thigh.R", "foot.L", "foot.R"}


def test_a_squashed_spine_and_a_head_scaled_to_nothing(armature):
    armature.pose.bones["spine"].scale, armature.pose.bones["head"].scale = (1.05, 0.9, 1.05), (0, 0, 0)
    for bone in armature.pose.bones:
        bone.lock_location = (bone.name != "hips",) * 3
    assert worst(land(armature)[0], ("hand", "foot")) < 0.01


def test_locked_and_driven_channels_are_left_and_the_limbs_make_up_for_them(armature):
    bones = armature.pose.bones
    bones["shoulder.L"].lock_rotation = (True,) * 3
    bones["shoulder.R"].rotation_mode = bones["head"].rotation_mode = "XYZ"
    bones["shoulder.R"].lock_rotation = (True, False, False)
    bones["head"].driver_add("rotation_euler", 2).driver.expression = "0.2"
    misses, channels = land(armature)
    assert worst(misses, ("hand", "foot", "head")) < 0.02
    assert "shoulder.L" not in keyed(channels)
    assert ('pose.bones["shoulder.R"].rotation_euler', 0) not in channels
    assert ('pose.bones["head"].rotation_euler', 2) not in channels


def test_a_rig_that_locks_hold_back_is_refused_with_the_bone(armature):
    for name in ("thigh.L", "shin.L"):
        armature.pose.bones[name].lock_rotation = armature.pose.bones[name].lock_location = (True,) * 3
    armature.pose.bones["foot.L"].lock_location = (True,) * 3
    before = scene_state(armature)
    with pytest.raises(poise.PoiseError, match=r'foot\.L.*"shin\.L" has locked'):
        poise.auto_pose(armature, {"foot.L": (0.1, -0.2, 0.5)}, key=True)
    assert scene_state(armature) == before


@pytest.mark.parametrize("object_moves", [False, True])
def test_reading_frames_leaves_the_pose_and_reading_the_pose_includes_edits(armature, object_moves):
    if object_moves:
        key_travel(armature)
    go_to(4)
    armature.pose.bones["hips"].location.x += 0.5
    rig, before = Rig.of(armature), scene_state(armature)
    keyed_pose = rig.read(np.array([4.0])).motion
    assert scene_state(armature) == before
    assert np.allclose(rig.read(None).motion.positions[0], where(armature, joint_bones(rig)), atol=1e-6)
    assert rot.length(rig.read(None).motion.root - keyed_pose.root) == pytest.approx(0.5, abs=1e-5)


def test_negative_frames_and_a_fractional_rate():
    empty_scene()
    bpy.context.scene.render.fps, bpy.context.scene.render.fps_base = 30, 1.001
    armature, frames = plain(), np.array([-20, -7.25, -0.5, 2])
    key_at_random(armature, frames=(-20, 2))
    key_travel(armature)
    assert np.allclose(Rig.of(armature).read(frames).motion.times, frames * 1.001 / 30)
    assert worst(land(armature, frames)[0]) < EXACT


@pytest.mark.parametrize("mute_group", [False, True])
def test_stale_muted_and_modified_curves_read_as_they_play(armature, mute_group):
    curves = bag_of(armature).fcurves
    curves[0].mute, curves[20].group.mute = True, mute_group
    curves[9].modifiers.new("NOISE")
    curves.new('pose.bones["gone"].location').keyframe_points.insert(1, 5)
    curves.new('pose.bones["spine"].location', index=1)
    armature.animation_data.action.update_tag()
    rig = Rig.of(armature)
    assert np.allclose(rig.read(FRAMES).motion.positions, play(armature, FRAMES, joint_bones(rig)), atol=1e-5)


def test_two_characters_with_one_armature_do_not_disturb_each_other(armature):
    twin = bpy.data.objects.new("Twin", armature.data)
    bpy.context.scene.collection.objects.link(twin)
    twin.scale = (3, 3, 3)
    names = joint_bones(Rig.of(armature))
    before = play(armature, FRAMES, names)
    assert worst(land(twin)[0]) < EXACT
    assert np.array_equal(play(armature, FRAMES, names), before)


def test_a_hidden_armature_is_still_read(armature):
    shown = Rig.of(armature).read(FRAMES).motion.positions
    armature.hide_viewport = True
    assert np.allclose(Rig.of(armature).read(FRAMES).motion.positions, shown, atol=1e-5)


def test_a_skinned_mesh_is_not_evaluated_for_each_frame(armature):
    bpy.ops.mesh.primitive_cube_add()
    bpy.context.object.modifiers.new("Skin", "ARMATURE").object = armature
    key_travel(armature)
    evaluated = []

    def note(_scene, depsgraph):
        evaluated.extend(thing.bl_rna.identifier for thing in depsgraph.ids)

    bpy.app.handlers.frame_change_post.append(note)
    try:
        Rig.of(armature).read(FRAMES)
    finally:
        bpy.app.handlers.frame_change_post.remove(note)
    assert "Armature" in evaluated
    assert "Mesh" not in evaluated


def test_edits_to_the_rig_are_noticed(armature):
    first = Rig.of(armature)
    assert Rig.of(armature).build is first.build
    armature.pose.bones["head"].rotation_mode = "ZXY"
    assert ('pose.bones["head"].rotation_euler', 0) in Rig.of(armature).channel_roles
    for bone in edit_bones(armature):
        bone.roll += 1
    assert worst(land(armature)[0]) < EXACT


def test_tolerances_bound_how_far_one_channel_moves_the_body(armature):
    armature.scale = (0.1,) * 3
    rig = Rig.of(armature)
    sample = rig.read(None)
    for channel, tolerance in list(rig.tolerances(0.001).items())[::5]:
        rig.set_pose({channel: sample.channels[channel] + tolerance})
        assert rot.length(rig.read(None).motion.positions - sample.motion.positions).max() < 0.0012
        rig.set_pose({channel: sample.channels[channel]})


def test_refusals_name_their_cause(armature):
    rig = Rig.of(armature)
    with pytest.raises(poise.PoiseError, match="no joint 'tail'"):
        rig.role_of("tail")
    sample = rig.read(None)
    with pytest.raises(poise.PoiseError, match="not finite"):
        rig.solve(sample, replace(other_motion(rig.body, sample.motion), root=np.full((1, 3), np.nan)))
    armature.data.pose_position = "REST"
    with pytest.raises(poise.PoiseError, match="Rest Position"):
        Rig.of(armature)
    armature.data.pose_position, armature.scale.z = "POSE", 0
    with pytest.raises(poise.PoiseError, match="no size"):
        Rig.of(armature)


def test_a_linked_rig_needs_an_override_which_keeps_its_keys(armature, tmp_path):
    library, shot = (str(tmp_path / name) for name in ("役者.blend", "shot.blend"))
    armature.animation_data_clear()
    bpy.data.libraries.write(library, {armature})
    empty_scene()
    with bpy.data.libraries.load(library, link=True) as (_, linked):
        linked.objects = ["Rig"]
    bpy.context.scene.collection.objects.link(linked.objects[0])
    with pytest.raises(poise.PoiseError, match="override"):
        poise.auto_pose(linked.objects[0], {"hand.L": (0.3, -0.3, 1.2)})
    assert len(Rig.of(linked.objects[0], read_only=True).read(FRAMES).motion) == len(FRAMES)

    view_layer = bpy.context.view_layer
    override = linked.objects[0].override_hierarchy_create(bpy.context.scene, view_layer, do_fully_editable=True)
    assert worst(land(override, root_motion=True)[0]) < EXACT
    before = play(override, FRAMES)
    bpy.ops.wm.save_as_mainfile(filepath=shot)
    bpy.ops.wm.open_mainfile(filepath=shot)
    assert np.allclose(play(bpy.data.objects["Rig", None], FRAMES), before, atol=1e-6)


def posed_and_filled(armature, names):
    """Joint positions, in the object's starting space, of a shot made through the public functions."""
    bpy.context.view_layer.update()
    world = np.array(armature.matrix_world)
    for frame, ahead, height in ((1, 0, 1.1), (13, -0.4, 1.5)):
        go_to(frame)
        targets = {"hand.L": (0.4, ahead - 0.2, height), "foot.L": (0.1, ahead, 0.09), "foot.R": (-0.1, 0, 0.09)}
        poise.auto_pose(armature, {role: world[:3] @ (*point, 1) for role, point in targets.items()}, key=True)
    poise.inbetween(armature, every_frame=True)
    return (play(armature, range(1, 14, 2), names) - world[:3, 3]) @ np.linalg.inv(world[:3, :3]).T


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("change", ["names", "rolls", "modes", "object"])
def test_the_result_is_the_same_whatever_the(change, seed):
    random = np.random.default_rng(seed)
    empty_scene()
    usual, changed = plain(), plain(rolls=random.uniform(-3, 3, 30) if change == "rolls" else None)
    for bone in changed.pose.bones[:]:
        if change == "names":
            bone.name = "".join(random.choice([*'骨é"\\].[ ', "x"], 8))
        elif change == "modes":
            bone.rotation_mode = random.choice(MODES)
    if change == "object":
        turn, size = Euler((0, 0, random.uniform(-3, 3))), 10 ** random.uniform(-2, 1.5)
        changed.matrix_world = Matrix.LocRotScale(random.normal(size=3) * size, turn, (size,) * 3)
    results = [posed_and_filled(one, [bone.name for bone in one.pose.bones]) for one in (usual, changed)]
    assert np.abs(results[0] - results[1]).max() < 2e-3

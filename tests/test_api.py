import bpy
import numpy as np
import poise
import pytest
from keyed_shots import JOINTS, blocked, character, curves_of, go_to, millimetres, own_keys, play, where
from poise.addon.scene import world
from poise.model_server import network

REACH = {"hand.L": (0.35, -0.35, 1.3)}
TOOLS = {
    "auto_pose": lambda rig: poise.auto_pose(rig, REACH),
    **{name: getattr(poise, name) for name in ("inbetween", "physics", "update", "revert")},
}


def state_of(rig):
    animated = rig.animation_data and (curves_of(rig), list(rig.animation_data.action.keys()))
    return where(rig).tolist(), animated, len(bpy.data.actions), bpy.context.scene.frame_current


def test_auto_pose_reaches_without_keying():
    rig = character()
    poise.auto_pose(rig, REACH)
    assert millimetres(where(rig, ["hand.L"]), REACH["hand.L"]) < 1 and rig.animation_data is None


def test_auto_pose_starts_from_edits_that_are_not_keyed_and_keys_them():
    rig = blocked()
    go_to(26)
    rig.pose.bones["forearm.R"].rotation_quaternion = (0.8, 0.6, 0, 0)
    seen = where(rig)
    poise.auto_pose(rig, {"wrist.L": seen[JOINTS.index("hand.L")] + (0, 0, 0.01)}, key=True)
    posed = where(rig)
    assert millimetres(posed, seen) < 25 and millimetres(play(rig, [1, 26])[1], posed) < 0.01
    assert {kind for (*_, frame), (_, kind) in own_keys(rig).items() if frame == 26} == {"KEYFRAME"}


def test_keying_a_pose_leaves_poses_that_key_only_some_bones():
    rig = character()
    for frame in (1, 31):
        rig.pose.bones["hips"].keyframe_insert("location", frame=frame)
    poses = play(rig, [1, 31])
    go_to(16)
    poise.auto_pose(rig, REACH, key=True)
    assert millimetres(play(rig, [1, 31]), poses) == 0
    assert millimetres(play(rig, [16], ["hand.L"]), REACH["hand.L"]) < 1


def test_an_importers_keys_on_the_object_get_no_rest_pose():
    rig = character()
    for frame in (1, 2):
        rig.keyframe_insert("location", frame=frame)
    poise.auto_pose(rig, REACH, key=True)
    assert millimetres(play(rig, [2], ["hand.L"]), REACH["hand.L"]) < 1


def test_root_motion_moves_the_root_and_not_the_body():
    rig = blocked()
    poise.inbetween(rig)
    plain = play(rig)
    poise.inbetween(rig, root_motion=True)
    root = play(rig, names=["root"])[:, 0]
    assert millimetres(play(rig), plain) < 5 and np.ptp(root[:, 1]) > 0.01 and np.ptp(root[:, 2]) < 1e-5


@pytest.mark.parametrize("tool", ["auto_pose", "inbetween"])
def test_damaged_weights_are_named_and_change_nothing(tool, tmp_path, monkeypatch):
    rig = blocked()
    before = state_of(rig)
    for weights in network.WEIGHTS.glob("*.npz"):
        (tmp_path / weights.name).write_bytes(weights.read_bytes()[:5000])
    monkeypatch.setattr(network, "WEIGHTS", tmp_path)
    network.shipped_network.cache_clear()
    with pytest.raises(poise.PoiseError, match="damaged"):
        TOOLS[tool](rig)
    assert state_of(rig) == before


def test_a_far_target_gives_a_reachable_pose():
    rig = character()
    poise.auto_pose(rig, {"hand.L": (1e6, 0, 1)})
    assert np.abs(where(rig)).max() < 3


@pytest.mark.parametrize("tool", TOOLS)
def test_every_tool_needs_an_armature_outside_edit_mode(tool):
    gone = character().copy()
    bpy.data.objects.remove(gone)
    for wrong in (None, "Rig", bpy.data.objects.new("Empty", None), gone):
        with pytest.raises(poise.PoiseError, match="armature"):
            TOOLS[tool](wrong)
        with pytest.raises(poise.PoiseError, match="armature"):
            poise.map_rig(wrong)
    bpy.ops.object.mode_set(mode="EDIT")
    with pytest.raises(poise.PoiseError, match="Edit Mode"):
        TOOLS[tool](bpy.context.object)


def test_bad_input_is_named_and_changes_nothing():
    rig = blocked()
    go_to(4)
    rig.pose.bones["hips"].location.x += 0.1
    bpy.data.objects.remove(gone := bpy.data.objects.new("Floor", None))
    before, point = state_of(rig), (0, 0, 1)
    refusals = [
        ("at least one target", poise.auto_pose, [{}], {}),
        ("at least one target", poise.auto_pose, [[point]], {}),
        ("no joint 'tail'", poise.auto_pose, [{"tail": point}], {"key": True}),
        ("names no joint", poise.auto_pose, [{3: point}], {}),
        ("another target", poise.auto_pose, [{"hand.L": point, "wrist.L": (1, 0, 1)}], {}),
        *[("three finite", poise.auto_pose, [{"head": bad}], {}) for bad in ((0, np.nan, 1), (1, 2), "abc", None)],
        ("floor", poise.auto_pose, [REACH], {"floor": "Plane"}),
        ("is empty", poise.inbetween, [9, 9], {}),
        ("is empty", poise.physics, [20, 2], {}),
        ("holds no motion", poise.inbetween, [40, 60], {}),
        ("Every frame", poise.inbetween, [10, 11], {}),
        ("finite number", poise.inbetween, [np.nan], {}),
        ("finite number", poise.physics, ["1"], {}),
        ("tolerance", poise.inbetween, [], {"tolerance": -1}),
        ("floor", poise.inbetween, [], {"floor": np.inf}),
        ("floor was deleted", poise.inbetween, [], {"floor": gone}),
        ("is above", poise.physics, [], {"floor": 3}),
        ("strength", poise.physics, [], {"strength": 3}),
        ("no passes", poise.update, [], {}),
        ("no passes", poise.revert, [], {}),
    ]
    for words, tool, arguments, options in refusals:
        with pytest.raises(poise.PoiseError, match=words):
            tool(rig, *arguments, **options)
        assert state_of(rig) == before


@pytest.mark.parametrize("tool", ["inbetween", "physics"])
def test_too_few_keys_or_too_many_frames(tool):
    with pytest.raises(poise.PoiseError, match="has no keys"):
        TOOLS[tool](character())
    with pytest.raises(poise.PoiseError, match="only one key pose"):
        TOOLS[tool](blocked([1]))
    with pytest.raises(poise.PoiseError, match="limit"):
        TOOLS[tool](blocked([1, 100_000]), 1, 100_000)


def test_gravity_follows_the_scene_and_its_unit():
    character()
    scene = bpy.context.scene
    scene.gravity.z = -1.62
    assert world.gravity(scene) == pytest.approx(1.62)
    scene.unit_settings.scale_length = 0.01
    for set_by_hand in (-9.81, -981):
        scene.gravity.z = set_by_hand
        assert world.gravity(scene) == pytest.approx(981)
    scene.use_gravity = False
    with pytest.raises(poise.PoiseError, match="gravity"):
        world.gravity(scene)


def test_physics_is_the_same_in_centimetres():
    rig = blocked()
    poise.physics(rig)
    metres = play(rig)
    rig.scale, bpy.context.scene.unit_settings.scale_length = (100, 100, 100), 0.01
    poise.update(rig)
    assert millimetres(play(rig) / 100, metres) < 4


def test_the_floor_is_the_surface_under_the_hips():
    character()
    bpy.ops.mesh.primitive_plane_add(size=4, location=(0, 0, 0.5), rotation=(0, -np.pi / 4, 0))
    ramp = bpy.context.object
    floor = world.choose_floor(ramp)
    assert world.floor_height(floor, np.array([0.25, 0, 3])) == pytest.approx(0.75)
    top = world.floor_height(floor, np.array([9, 0, 3]))
    assert top == pytest.approx(0.5 + 2**0.5)
    bpy.data.objects.remove(ramp)
    assert world.floor_height(floor, np.zeros(3)) == pytest.approx(top)

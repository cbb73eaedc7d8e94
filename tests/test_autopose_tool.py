"""Dragging, holding and pinning on real rigs, through the steps that the viewport tool takes."""

import json

import bpy
import built_rigs
import numpy as np
import poise
import pytest
from keyed_shots import character, curves_of, go_to, millimetres, where
from mathutils import Euler, Matrix, Quaternion
from poise.addon.scene import held as held_sets
from poise.addon.scene.handles import BODY, Handle
from poise.addon.scene.skin import skins_of
from poise.addon.scene.stance import Stance
from poise.addon.viewport.drag import start_drag
from poise.addon.viewport.markers import State
from poise.addon.viewport.survey import finger_survey, survey
from poise.model_server.motion import rotations as rot
from poise.model_server.motion.contacts import sole_points
from poise.model_server.rigs.humanoid import FORWARD
from test_operators import select

FEET = ["foot.L", "foot.R"]
SQUAT = (0.0, 0.15, -0.35)


@pytest.fixture(scope="module", autouse=True)
def registered():
    poise.register()
    yield
    poise.unregister()
    assert not hasattr(bpy.types.Object, "poise_curl_l")


@pytest.fixture
def rig():
    return character()


def drag(handle, shift=(0, 0, 0), rotation=(0, 0, 0)):
    assert bpy.ops.poise.drag_handle("EXEC_DEFAULT", True, handle=handle, shift=shift, rotation=rotation) == {
        "FINISHED"
    }


def click(rig, *names):
    for name in names:
        stance = Stance.of(rig)
        stance.hold(stance.held.toggling(Handle.named(name)))


def held(rig):
    return {handle.name for handle in Stance.of(rig).held.handles}


def basis(rig):
    return np.array([bone.matrix_basis for bone in rig.pose.bones])


def joints(rig):
    return Stance.of(rig).sample.motion.positions[0]


def turn_of(rig, name):
    bpy.context.view_layer.update()
    return (rig.matrix_world @ rig.pose.bones[name].matrix).to_quaternion()


def degrees(first, second):
    return np.degrees(rot.length(rot.log(np.array(first.rotation_difference(second).to_matrix()))))[0]


def tips(rig):
    return {marker.handle.role: marker.point for marker in finger_survey(rig).markers}


def prop(location=(0.3, -0.35, 1.1)):
    cup = bpy.data.objects.new('Cup "1"', None)
    bpy.context.scene.collection.objects.link(cup)
    cup.location = location
    return cup


def test_looking_and_holding_change_no_pose(rig):
    before = basis(rig)
    assert [marker.handle for marker in survey(rig).markers] == list(BODY) and len(tips(rig)) == 10
    click(rig, "point:foot.L", "aim:head", "point:hips", "point:hips")
    states = {marker.handle.name for marker in survey(rig).markers if marker.state is State.HELD}
    assert states == {"point:foot.L", "aim:head"} and np.array_equal(basis(rig), before)


@pytest.mark.parametrize("handle", [handle for handle in BODY if not handle.role.endswith(".R")], ids=str)
def test_a_small_drag_of_any_handle_makes_a_small_change(rig, handle):
    drag("point:hips", SQUAT)
    bpy.ops.poise.release_all()
    before = joints(rig)
    drag(handle.name, (0.001, 0, 0.001), (0, 0, 0.002))
    assert 0 < millimetres(joints(rig), before) < 8 and held(rig) == {handle.name}


def test_squat_then_reach_the_floor(rig):
    click(rig, "point:foot.L", "point:foot.R")
    start = where(rig, ["hips", *FEET])
    drag("point:hips", SQUAT)
    assert millimetres(where(rig, ["hips", *FEET]), start + np.outer((1, 0, 0), SQUAT)) < 2
    drag("point:hand.L", (0, -0.1, -3))
    assert 0.01 < where(rig, ["hand.L"])[0, 2] < 0.1 and tips(rig)["middle.tip.L"][2] > -0.01
    assert millimetres(where(rig, FEET), start[1:]) < 2
    drag("point:foot.L", (0, 0, -1))
    assert millimetres(where(rig, FEET), start[1:]) < 2


@pytest.mark.parametrize("make", [character, built_rigs.with_ik, built_rigs.rigify])
def test_steps_keep_up_have_no_memory_and_cancel_exactly(make):
    rig = make()
    before, hips = basis(rig), Handle("point", "hips")
    way = np.array(SQUAT) * Stance.of(rig).rig.body.leg_length
    wandering = start_drag(rig, hips)
    for share in np.linspace(0, 1, 25):
        wandering.step(share * way + np.sin(share * np.pi) * np.array([0.1, 0, 0]))
    quick = joints(rig)
    wandering.settle()
    settled = basis(rig)
    assert millimetres(joints(rig), quick) < 10
    wandering.cancel()
    assert np.array_equal(basis(rig), before) and not held(rig)
    drag(hips.name, way)
    assert basis(rig) == pytest.approx(settled, abs=1e-4)


def test_directions_and_rotations_follow_and_are_then_held(rig):
    frame, hand = where(rig), turn_of(rig, "hand.L")
    drag("turn:hand.L", rotation=(0, 0, 0.5))
    turned = Quaternion((0, 0, 1), 0.5) @ hand
    assert degrees(turn_of(rig, "hand.L"), turned) < 2 and millimetres(where(rig), frame) < 2
    drag("aim:head", (0.2, 0, 0))
    gaze = Stance.of(rig).place("head")[1] @ FORWARD
    assert 0.45 < gaze[0] < 0.55
    drag("point:hips", SQUAT)
    assert degrees(turn_of(rig, "hand.L"), turned) < 3
    assert Stance.of(rig).place("head")[1] @ FORWARD == pytest.approx(gaze, abs=0.04)


@pytest.mark.parametrize("pitch", [0.7, -0.5])
def test_a_turned_foot_stays_on_the_floor(rig, pitch):
    def lowest():
        stance = Stance.of(rig)
        return sole_points(stance.rig.body, stance.sample.motion)[0, 0, :, 2].min()

    drag("turn:foot.L", rotation=(pitch, 0, 0))
    assert lowest() == pytest.approx(0, abs=0.003)
    drag("point:foot.L", (0, 0.05, -1))
    assert lowest() == pytest.approx(0, abs=0.003)


def test_bones_posed_by_hand_can_be_held(rig):
    rig.pose.bones["forearm.L"].matrix_basis = Euler((1.0, 0, 0)).to_matrix().to_4x4()
    select(rig, "forearm.L", "index.1.L")
    elbow, forearm = where(rig, ["forearm.L"]), turn_of(rig, "forearm.L")
    bpy.ops.poise.hold_bones()
    drag("point:hips", (0.03, 0, -0.08))
    bpy.ops.poise.repredict()
    assert millimetres(where(rig, ["forearm.L"]), elbow) < 3 and degrees(turn_of(rig, "forearm.L"), forearm) < 4
    select(rig, "index.1.L")
    with pytest.raises(RuntimeError, match="No bone of the body"):
        bpy.ops.poise.hold_bones()


def test_each_key_has_its_held_set_through_moves_and_saves(rig, tmp_path):
    click(rig, "point:foot.L")
    bpy.context.scene.tool_settings.use_keyframe_insert_auto = True
    drag("point:hips", SQUAT)
    go_to(20)
    click(rig, "point:hips")
    drag("point:hand.R", (0, -0.2, 0.2))
    first, second = {"point:foot.L", "point:hips"}, {"point:foot.L", "point:hand.R"}
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "held.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "held.blend"))
    rig = bpy.context.object
    for frame, expected in ((1, first), (12, first), (20, second), (30, second)):
        go_to(frame)
        assert held(rig) == expected
    for curve in rig.animation_data.action.layers[0].strips[0].channelbags[0].fcurves:
        for key in reversed(curve.keyframe_points):
            key.co_ui.x += 40
    for frame, expected in ((41, first), (60, second)):
        go_to(frame)
        assert held(rig) == expected


def test_auto_keying_is_respected(rig):
    tools = bpy.context.scene.tool_settings
    drag("point:hips", SQUAT)
    tools.use_keyframe_insert_auto, tools.auto_keying_mode = True, "REPLACE_KEYS"
    drag("point:hand.L", (0, 0, 0.1))
    assert rig.animation_data is None
    tools.auto_keying_mode = "ADD_REPLACE_KEYS"
    drag("point:hand.L", (0, 0, 0.1))
    shown = joints(rig)
    go_to(5)
    assert curves_of(rig) and millimetres(joints(rig), shown) < 0.01


def test_undo_brings_back_an_unkeyed_pose_of_an_animated_rig(rig):
    poise.auto_pose(rig, {"hand.R": (-0.3, -0.2, 1.0)}, key=True)
    select(rig)
    bpy.ops.ed.undo_push()
    drag("point:hips", SQUAT)
    squat, before = joints(rig), held(rig)
    drag("point:hand.L", (0, -0.2, 0.2))
    bpy.ops.ed.undo()
    assert millimetres(joints(bpy.context.object), squat) < 0.01 and held(bpy.context.object) == before


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (json.dumps({"version": held_sets.VERSION + 1}), "newer Poise"),
        *((text, "damaged") for text in ("{", "[]", '{"version": 1, "poses": [{"pins": 3}]}')),
    ],
)
def test_unreadable_held_sets_are_refused_until_forgotten(rig, text, words):
    rig[held_sets.PROPERTY] = text
    assert words in survey(rig).refusal
    with pytest.raises(RuntimeError, match=words):
        drag("point:hips", SQUAT)
    bpy.ops.poise.forget_held()
    drag("point:hips", SQUAT)


def test_balance_belongs_to_the_pose_and_acts_at_once(rig):
    click(rig, "point:foot.L", "point:foot.R")
    drag("point:hips", (0, 0.35, -0.25))
    click(rig, "point:hips")
    before = joints(rig)[:, 1].mean()
    bpy.ops.poise.toggle_balance()
    assert Stance.of(rig).held.balance and joints(rig)[:, 1].mean() < before - 0.01


def test_fingers_move_alone(rig):
    body, start = joints(rig), tips(rig)
    shift = 0.25 * (where(rig, ["hand.L"])[0] - start["index.tip.L"]) + (-0.02, 0, -0.01)
    click(rig, "tip:middle.tip.L")
    drag("tip:index.tip.L", shift)
    assert millimetres(tips(rig)["index.tip.L"], start["index.tip.L"] + shift) < 10
    assert millimetres(tips(rig)["middle.tip.L"], start["middle.tip.L"]) < 3
    rig.poise_curl_l = 0.8
    bpy.ops.poise.shape_hand(side="R", spread=0.7)
    assert (rig.poise_curl_l, rig.poise_spread_r) == pytest.approx((0.8, 0.7), abs=0.02)
    assert np.array_equal(joints(rig), body) and "poise_curl_l" not in rig


def test_mirror_takes_fingers_and_the_held_set_along(rig):
    drag("point:hand.L", (0, -0.3, 0.3))
    poise.shape_hand(rig, "L", curl=0.9)
    before = joints(rig)
    poise.mirror_pose(rig)
    assert held(rig) == {"point:hand.R"} and rig.poise_curl_r == pytest.approx(0.9, abs=0.02)
    bpy.ops.poise.mirror_pose()
    assert millimetres(joints(rig), before) < 0.1
    poise.mirror_pose(rig, side="L")
    assert held(rig) == {"point:hand.L", "point:hand.R"} and np.ptp(where(rig, ["hand.L", "hand.R"])[:, 2]) < 0.15


def test_auto_pose_takes_rotations_gazes_and_fingertips(rig):
    rig.rotation_euler.z, rig.scale = 1.0, (1.1,) * 3
    wanted, sight = Quaternion((1, 0, 0), 0.4) @ turn_of(rig, "hand.R"), np.array([2.0, -2.0, 1.0])
    for form in (wanted, wanted.to_euler("ZXY"), wanted.to_matrix().to_4x4(), wanted.to_euler()[:]):
        poise.auto_pose(rig, {}, rotations={"wrist.R": form}, look_at={"head": sight})
        assert degrees(turn_of(rig, "hand.R"), wanted) < 2
    head, facing = Stance.of(rig).place("head")
    assert facing @ FORWARD @ rot.unit(sight - head) > 0.995
    button = tips(rig)["index.tip.L"] + (0.15, -0.1, 0.3)
    poise.auto_pose(rig, {"index.tip.L": button})
    assert millimetres(tips(rig)["index.tip.L"], button) < 5


def test_the_operator_takes_the_same_options(rig):
    cup, wanted = prop(), Quaternion((1, 0, 0), 0.4) @ turn_of(rig, "hand.R")
    bpy.ops.poise.auto_pose(
        targets=[{"name": "hand.L", "use": True, "location": cup.location}],
        rotations=[{"name": "hand.R", "rotation": wanted.to_euler()}],
        look_at=[{"name": "head", "use": True, "location": cup.location}],
        pins=[{"name": "hand.L", "target": cup.name, "bone": ""}],
        balance=True,
    )
    assert degrees(turn_of(rig, "hand.R"), wanted) < 2 and millimetres(where(rig, ["hand.L"]), cup.location) < 1
    assert [pin.target for pin in Stance.of(rig).held.pins.values()] == [cup.name]


def test_a_pin_follows_its_prop_until_it_is_removed(rig):
    cup = prop()
    poise.auto_pose(rig, {"hand.L": cup}, pins={"hand.L": cup})
    drag("point:hand.L", (0, 0, 0.05))
    hand = turn_of(rig, "hand.L")
    cup.location.x, cup.rotation_euler.z = 0.2, 0.3
    drag("point:hips", (0, 0, -0.1))
    assert millimetres(where(rig, ["hand.L"]), (0.2, -0.35, 1.15)) < 1
    assert degrees(turn_of(rig, "hand.L"), Quaternion((0, 0, 1), 0.3) @ hand) < 3
    cup.location.z = 1.0
    poise.auto_pose(rig, {"hand.R": (-0.3, -0.2, 1.0)})
    assert millimetres(where(rig, ["hand.L"]), (0.2, -0.35, 1.05)) < 1
    bpy.data.objects.remove(cup)
    bpy.ops.poise.snap_to_pins()
    assert millimetres(where(rig, ["hand.L"]), (0.2, -0.35, 1.05)) < 1
    bpy.ops.poise.unpin(handle="point:hand.L")
    assert not Stance.of(rig).held.pins and "point:hand.L" in held(rig)


def test_pins_on_another_character_are_keyed_and_leave_nothing_behind(rig):
    partner = poise.add_character(location=(0.5, -0.4, 0))
    for frame, height in ((1, 0.0), (8, 0.25), (15, 0.1)):
        partner.location.z = height
        partner.keyframe_insert("location", frame=frame)
    go_to(1)
    grip = partner.pose.bones["hand.R"]
    poise.auto_pose(rig, {"hand.L": grip}, look_at={"head": grip}, pins={"hand.L": grip, "head": grip}, key=True)
    go_to(15)
    poise.auto_pose(rig, {}, key=True)
    source, counts = curves_of(rig), (len(bpy.data.objects), len(bpy.data.scenes))
    poise.follow_pins(rig)
    for frame in range(1, 16):
        go_to(frame)
        assert millimetres(where(rig, ["hand.L"]), where(partner, ["hand.R"])) < 5
    assert counts == (len(bpy.data.objects), len(bpy.data.scenes))
    assert not any(bone.constraints for bone in rig.pose.bones)
    poise.revert(rig)
    assert curves_of(rig) == source


def test_bad_requests_are_named_and_change_nothing(rig):
    before, flat = basis(rig), prop()
    flat.scale.z = 0
    refusals = [
        *(
            ("quaternion", {"rotations": {"head": bad}})
            for bad in ((0, 0, 0, 0), (1, np.nan, 0), "up", np.zeros((3, 3)))
        ),
        ("cannot look", {"look_at": {"hand.L": (0, 0, 0)}}),
        ("cannot look", {"look_at": {"head": (0, 0, 0)}, "rotations": {"head": (0, 0, 0)}}),
        ("three finite", {"look_at": {"head": (0, 0)}}),
        ("by its joint", {"pins": [flat]}),
        ("Cannot pin", {"pins": {"hand.L": "Cup"}}),
        ("to itself", {"pins": {"hand.L": rig.pose.bones["hand.R"]}}),
        ("scaled to nothing", {"pins": {"hand.L": flat}}),
    ]
    for words, options in refusals:
        with pytest.raises(poise.PoiseError, match=words):
            poise.auto_pose(rig, {"hand.L": (0.3, -0.3, 1.2)}, key=True, **options)
    for words, call in (
        ('"L" or "R"', lambda: poise.shape_hand(rig, "left", curl=1)),
        ("finite number", lambda: poise.shape_hand(rig, "L", curl=np.nan)),
        ('"L" or "R"', lambda: poise.mirror_pose(rig, side=1)),
        ("no handle", lambda: start_drag(rig, Handle.named("tail"))),
        ("no fingertip", lambda: start_drag(rig, Handle.named("tip:"))),
    ):
        with pytest.raises(poise.PoiseError, match=words):
            call()
    assert np.array_equal(basis(rig), before) and rig.animation_data is None and not held_sets.stored_text(rig)


def test_the_torso_is_measured_on_the_skin_and_again_when_that_changes():
    bpy.ops.wm.read_homefile(use_empty=True)
    rig = poise.add_character()
    slim = Stance.of(rig).bulk
    assert Stance.of(rig).bulk is slim and slim.radii.min() > 0.1 and slim.radii.max() < 0.2
    for mesh in skins_of(rig):
        mesh.data.transform(Matrix.Diagonal((1, 2, 1, 1)))
    assert (Stance.of(rig).bulk.radii[:, 1] > 1.5 * slim.radii[:, 1]).all()
    for mesh in skins_of(rig):
        bpy.data.objects.remove(mesh)
    assert Stance.of(rig).bulk is None


def test_posing_sees_each_edit_of_the_rig(rig):
    bones, shape = rig.pose.bones, prop()
    edits = [
        (bones["forearm.L"], "rotation_mode", "ZXY"),
        (bones["neck"], "lock_rotation", (True, False, False)),
        (bones["hips"], "lock_location", (True, False, False)),
        (bones["head"], "custom_shape", shape),
        (bones["head"].bone, "use_inherit_rotation", False),
        (bones["hand.L"].bone, "inherit_scale", "NONE"),
        (bones["hips"].bone, "use_local_location", False),
    ]
    for owner, name, value in edits:
        before = Stance.of(rig).rig.build
        assert Stance.of(rig).rig.build is before
        setattr(owner, name, value)
        assert Stance.of(rig).rig.build is not before, name

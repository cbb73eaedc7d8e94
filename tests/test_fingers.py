from dataclasses import replace

import bpy
import numpy as np
import poise
import pytest
from hand_bodies import FINGER_SETS, mannequin, random_pose
from poise.addon.scene.rig import Rig
from poise.model_server.errors import PoiseError
from poise.model_server.motion import rotations as rot
from poise.model_server.motion.motion import Motion
from poise.model_server.posing import hand_anatomy as anatomy
from poise.model_server.posing.fingers import curl_and_spread, fingertips, reach_fingertips, shape_hand
from poise.model_server.posing.hand import hand_of
from poise.model_server.rigs import roles
from poise.model_server.rigs.humanoid import straighten

BODY = mannequin()
REST = Motion.at_rest(BODY.skeleton)
any_fingers = pytest.mark.parametrize("without", FINGER_SETS.values(), ids=FINGER_SETS)


def tips_of(body, pose, side):
    return {name: point for name, point in fingertips(body, pose).items() if name.endswith(side)}


def farthest(points, others):
    return max(np.linalg.norm(point - others[name]) for name, point in points.items())


@any_fingers
def test_present_values_change_nothing(without):
    body = mannequin(without)
    pose = random_pose(body, np.random.default_rng(1))
    curl, spread = np.float32(curl_and_spread(body, pose, "R"))
    assert np.array_equal(shape_hand(body, pose, "R", curl=curl, spread=spread).local, pose.local)
    assert np.array_equal(reach_fingertips(body, pose, fingertips(body, pose)).local, pose.local)


@any_fingers
def test_curl_and_spread_read_back_and_keep_each_other(without):
    body, random = mannequin(without), np.random.default_rng(2)
    pose = random_pose(body, random, bend=0.1)
    for side in "LRLR":
        curl, spread, next_curl = random.random(), random.uniform(-1, 1), random.random()
        pose = shape_hand(body, pose, side, curl=curl, spread=spread)
        assert curl_and_spread(body, pose, side) == pytest.approx((curl, spread))
        assert curl_and_spread(body, shape_hand(body, pose, side, curl=next_curl), side) == pytest.approx(
            (next_curl, spread)
        )
        assert curl_and_spread(body, shape_hand(body, pose, side, spread=0), side) == pytest.approx((curl, 0), abs=1e-9)


@any_fingers
@pytest.mark.parametrize("scale", [0.01, 100])
def test_tips_are_reached_by_that_hand_alone(without, scale):
    body, random = mannequin(without, scale), np.random.default_rng(3)
    pose = random_pose(body, random, bend=0.1)
    targets = tips_of(body, shape_hand(body, pose, "R", curl=0.6, spread=0.3), "R")
    solved = reach_fingertips(body, pose, targets)
    assert farthest(targets, fingertips(body, solved)) < 1e-3 * scale
    others = [name not in roles.FINGER_ROLES or name.endswith("L") for name in body.skeleton.names]
    assert np.array_equal(solved.local[:, others], pose.local[:, others])


@pytest.mark.parametrize("side", roles.SIDES)
def test_a_fist_closes_on_the_palm_and_spread_opens_the_fingers(side):
    hand = hand_of(BODY, side)
    wrist, knuckles = REST.positions[0, hand.wrist], REST.positions[0, hand.joints[1:, 0]]
    fist = hand.tips(shape_hand(BODY, REST, side, curl=1))[0, 1:]
    assert (fist[:, 2] < knuckles[:, 2]).all() and (rot.length(fist - wrist) < rot.length(knuckles - wrist)).all()
    together, wide = (hand.tips(shape_hand(BODY, REST, side, curl=0.01, spread=s))[0] for s in (-1, 1))
    assert (np.diff(wide[:, 1]) > np.diff(together[:, 1])).all() and (np.diff(together[:, 1]) > 0).all()


@pytest.mark.parametrize(("curl", "spread"), [(0.01, 1), (0.01, -1), (0.6, 0.5), (0.95, 0)])
def test_the_rest_pose_of_the_fingers_does_not_matter(curl, spread):
    modelled = shape_hand(BODY, REST, "L", curl=curl, spread=spread)
    body = straighten(dict(zip(BODY.skeleton.names, modelled.positions[0], strict=True))).body
    rest = Motion.at_rest(body.skeleton)
    assert curl_and_spread(body, rest, "L")[0] == pytest.approx(curl, abs=0.05)
    usual, other = (shape_hand(b, pose, "L", curl=0.4, spread=0) for b, pose in ((BODY, REST), (body, rest)))
    fingers = hand_of(body, "L").joints[1:]
    assert np.abs(usual.positions - other.positions)[0, fingers].max() < 0.01


def test_other_fingers_follow_unless_they_are_held():
    curled = fingertips(BODY, shape_hand(BODY, REST, "L", curl=0.8))
    before, target = tips_of(BODY, REST, "L"), {"middle.tip.L": curled["middle.tip.L"]}
    followed = fingertips(BODY, reach_fingertips(BODY, REST, target))["ring.tip.L"]
    assert np.linalg.norm(followed - curled["ring.tip.L"]) < np.linalg.norm(followed - before["ring.tip.L"]) / 2
    assert farthest(before | target, fingertips(BODY, reach_fingertips(BODY, REST, before | target))) < 1e-3


def test_a_straight_finger_folds_for_a_target_toward_its_knuckle():
    flat = shape_hand(BODY, shape_hand(BODY, REST, "L", curl=1), "L", curl=0)
    knuckle, tip = flat.positions[0, BODY.skeleton.index["index.1.L"]], fingertips(BODY, flat)["index.tip.L"]
    target = {"index.tip.L": tip + 0.08 * (knuckle - tip)}
    assert farthest(target, fingertips(BODY, reach_fingertips(BODY, flat, target))) < 1e-3


@pytest.mark.parametrize("finger", roles.FINGERS)
def test_a_drag_is_smooth(finger):
    name, last = f"{finger}.tip.L", shape_hand(BODY, REST, "L", curl=0.3)
    start, end = last, fingertips(BODY, shape_hand(BODY, last, "L", curl=0.9))[name]
    path = np.linspace(fingertips(BODY, start)[name], end, 25)
    for point in path:
        pose = reach_fingertips(BODY, start, {name: point})
        assert rot.length(pose.positions - last.positions).max() < 5 * np.linalg.norm(path[1] - path[0])
        last = pose


def test_targets_out_of_reach_keep_the_limits_and_bring_tips_nearer():
    random, hand = np.random.default_rng(4), hand_of(BODY, "L")
    for distance in 3 * [0.1, 10, 1e300]:
        row, direction = random.integers(5), rot.unit(random.normal(size=3))
        name, tip = f"{hand.fingers[row]}.tip.L", hand.tips(REST)[0, row]
        pose = reach_fingertips(BODY, REST, {name: tip + distance * direction})
        angles = hand.angles(pose)[0]
        assert ((angles > anatomy.LEAST - 1e-6) & (angles < anatomy.MOST + 1e-6))[anatomy.FREE].all()
        assert (hand.tips(pose)[0, row] - tip) @ direction > 0


def test_refusals():
    bare, mitten = mannequin(roles.FINGERS), mannequin(FINGER_SETS["mitten"])
    bare_rest, broken = Motion.at_rest(bare.skeleton), replace(REST, local=REST.local * np.nan)
    assert fingertips(bare, bare_rest) == {}
    for message, call in [
        ("no fingers", lambda: curl_and_spread(bare, bare_rest, "L")),
        ("no fingers", lambda: shape_hand(bare, bare_rest, "L", curl=1)),
        ("no fingers", lambda: reach_fingertips(bare, bare_rest, {"index.tip.L": (0, 0, 0)})),
        ("no ring", lambda: reach_fingertips(mitten, Motion.at_rest(mitten.skeleton), {"ring.tip.L": (0, 0, 0)})),
        ("no fingertip", lambda: reach_fingertips(BODY, REST, {"hand.L": (0, 0, 0)})),
        ("NaN", lambda: reach_fingertips(BODY, REST, {"index.tip.L": (0, np.nan, 0)})),
        ("three finite", lambda: reach_fingertips(BODY, REST, {"index.tip.L": "here"})),
        ("NaN", lambda: fingertips(BODY, broken)),
        ("curl is nan", lambda: shape_hand(BODY, REST, "L", curl=np.nan)),
        ("side", lambda: shape_hand(BODY, REST, "left", curl=1)),
    ]:
        with pytest.raises(PoiseError, match=message):
            call()


def test_the_characters_own_fingertips_land_on_the_targets():
    bpy.ops.wm.read_factory_settings(use_empty=True)
    armature = poise.add_character()
    rig = Rig.of(armature, fingers=True)
    sample = rig.read(None)
    targets = tips_of(rig.body, shape_hand(rig.body, sample.motion, "R", curl=0.7), "R")
    rig.set_pose(rig.solve(sample, reach_fingertips(rig.body, sample.motion, targets)))
    bpy.context.view_layer.update()
    tails = {name: armature.matrix_world @ armature.pose.bones[name.replace("tip", "3")].tail for name in targets}
    assert farthest(targets, {name: np.array(tail) for name, tail in tails.items()}) < 0.007

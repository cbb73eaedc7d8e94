"""Posing a body that sits, lies, kneels or stands on its hands, and what the floor and the torso do to it."""

from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from bodies import at, jumbled
from poise.model_server.motion import rotations as rot
from poise.model_server.posing import guesses
from poise.model_server.posing.floor import HAND_LENGTH
from poise.model_server.rigs.humanoid import FORWARD, LEFT
from poise.model_server.rigs.torso_bulk import LEVELS, TorsoBulk
from test_posing import BODY, FEET, SHAPES, START, pose

STANCES = SHAPES | {"chair": FEET | {"hips": (0, 0.42, 0.52)}}


@cache
def stance(name):
    return START if name == "stand" else pose(STANCES[name], keep_pose=False)


def dragged(start, role, way):
    return pose({role: at(start, role) + way}, start)


def distance(first, second, role):
    return np.linalg.norm(at(first, role) - at(second, role))


@pytest.mark.parametrize("hips", [(0, 0, 1.0), (0, 0, 1.3), (0, -0.5, 1.1)])
def test_asking_again_for_hips_out_of_reach_does_not_lean_the_body(hips):
    poses = [pose(FEET | {"hips": hips})]
    for _ in range(8):
        poses.append(pose(FEET | {"hips": hips}, poses[-1]))
    first, last = (rot.unit(at(one, "head") - at(one, "hips")) for one in (poses[0], poses[-1]))
    assert np.degrees(np.arccos(first @ last)) < 1.5 and distance(*poses[-2:], "head") < 2e-3


@pytest.mark.parametrize("hips", [(0, 0, 1.3), (0, 0, 3.0), (0, -0.5, 1.1)])
def test_hips_pulled_out_of_reach_stay_between_the_feet(hips):
    assert abs(at(pose(FEET | {"hips": hips}), "hips")[0]) < 1e-3


@pytest.mark.parametrize(
    ("name", "role", "way", "staying", "within"),
    [
        ("chair", "hand.L", (0, -0.1, 0.6), ("hips", "head"), 0.15),
        ("chair", "foot.R", (0.2, -0.25, 0.3), ("hips", "head"), 0.15),
        ("lie", "hand.L", (0, 0, 0.3), ("hips",), 2e-3),
        ("lie", "head", (0, -0.5, 0.55), ("hips",), 2e-3),
        ("handstand", "foot.L", (0, 0.6, -0.4), ("hand.L", "hand.R"), 2e-3),
        ("handstand", "hips", (0.1, 0, -0.1), ("hand.L", "hand.R"), 2e-3),
    ],
)
def test_a_drag_keeps_the_stance_though_nothing_is_held(name, role, way, staying, within):
    start = stance(name)
    result = dragged(start, role, way)
    np.testing.assert_allclose(at(result, role), at(start, role) + way, atol=0.02)
    assert max(distance(result, start, other) for other in staying) < within


@pytest.mark.parametrize(
    ("name", "role", "way"),
    [
        ("stand", "hips", (0, 0, 0.3)),
        ("stand", "hips", (0, -0.9, 0)),
        ("stand", "shin.L", (0, -0.3, 0.45)),
        ("stand", "shin.L", (0, 0.05, -0.44)),
        ("chair", "hand.L", (0, -1, 0.8)),
        ("handstand", "hips", (0.2, 0, -0.2)),
    ],
)
def test_supports_give_way_without_a_pop(name, role, way):
    steps = np.linspace(0, 1, 41)[:, None] * way
    poses = [dragged(stance(name), role, step) for step in steps]
    assert max(rot.length(b.positions - a.positions).max() for a, b in pairwise(poses)) < 5 * np.linalg.norm(steps[1])
    np.testing.assert_allclose(at(poses[-1], role), at(stance(name), role) + way, atol=0.05)


def test_a_hand_comes_down_on_its_palm():
    result = pose({"hand.L": (0.25, -0.35, 0.035)})
    turn = result.rotations[0, BODY.skeleton.index["hand.L"]]
    assert (at(result, "hand.L") + turn @ LEFT * HAND_LENGTH * BODY.leg_length)[2] > 0.01 and turn[2, 2] > 0.7


def test_toes_bend_on_tiptoe_and_straighten_again():
    def pitch(one):
        return (one.rotations[0, BODY.skeleton.index["toe.L"]] @ FORWARD)[2]

    tipped = rot.exp(np.radians(40) * LEFT)
    ankle = at(START, "toe.L") - tipped @ BODY.skeleton.offsets[BODY.skeleton.index["toe.L"]]
    up = pose({"foot.L": ankle}, rotations={"foot.L": tipped})
    down = pose(FEET, up, rotations={"foot.L": rot.IDENTITY})
    assert abs(pitch(up)) < 0.1 and abs(pitch(down)) < 0.03


def test_free_arms_stay_outside_a_thick_torso():
    thick = TorsoBulk(np.zeros((len(LEVELS), 2)), np.full((len(LEVELS), 2), 0.3))
    result = pose(FEET | {"hips": (0, 0, 0.95)}, keep_pose=False, bulk=thick)
    assert thick.depths(BODY, result.positions, at(result, "hand.L")[None, None])[1].item() > 0.9


@pytest.mark.parametrize("seed", range(4))
def test_a_remembered_guess_gives_the_same_pose_as_a_fresh_one(seed):
    random = np.random.default_rng(seed)
    truth = jumbled(BODY, random, amount=0.1)
    first = {role: at(truth, role) + 0.03 * rot.UP for role in ("hips", "head", "hand.L", "hand.R", *FEET)}
    second = {role: point + random.normal(0, 0.02, 3) for role, point in first.items()}
    between = pose(first, pose(first))
    remembered = pose(second, between)
    guesses._latest.clear()
    np.testing.assert_allclose(remembered.positions, pose(second, between).positions, atol=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_quick_rotations_agree_with_exp(seed):
    random = np.random.default_rng(seed)
    turns, shares = rot.unit(random.normal(size=(9, 3))) * random.uniform(0, 2.9, (9, 1)), random.uniform(0, 1, 9)
    turns[0] *= 0 if seed % 2 else 3.14 / np.linalg.norm(turns[0])
    np.testing.assert_allclose(rot.power(rot.exp(turns), shares), rot.exp(turns * shares[:, None]), atol=1e-8)
    np.testing.assert_allclose(rot.nudge(turns) @ rot.inverse(rot.nudge(turns)), [rot.IDENTITY] * 9, atol=1e-12)
    np.testing.assert_allclose(rot.nudge(turns / 100), rot.exp(turns / 100), atol=5e-6)

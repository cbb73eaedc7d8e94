from itertools import pairwise

import numpy as np
import pytest
from bodies import KINDS, at, bends, humanoid, jumbled, moved, standing
from poise import PoiseError
from poise.model_server.motion import rotations as rot
from poise.model_server.motion.contacts import sole_points
from poise.model_server.motion.motion import Motion
from poise.model_server.physics.mass import MassModel
from poise.model_server.posing.solve import solve_pose
from poise.model_server.rigs.humanoid import FORWARD

BODY = humanoid()
START = standing(BODY)
FEET = {role: at(START, role) for role in ("foot.L", "foot.R")}
SHAPES = {
    "crouch": {"hips": (0, 0.15, 0.4), "foot.L": (0.15, 0, 0.08), "foot.R": (-0.15, 0, 0.08)},
    "sit": {"hips": (0, 0, 0.14), "head": (0, 0, 0.7), "foot.L": (0.15, -0.7, 0.08), "foot.R": (-0.15, -0.7, 0.08)},
    "lie": {"hips": (0, 0, 0.12), "head": (0, 0.56, 0.12), "foot.L": (0.1, -0.85, 0.09), "foot.R": (-0.1, -0.85, 0.09)},
    "handstand": {
        "hand.L": (0.22, 0, 0.05),
        "hand.R": (-0.22, 0, 0.05),
        "hips": (0, 0, 0.97),
        "foot.L": (0.1, 0.1, 1.8),
        "foot.R": (-0.1, 0.1, 1.8),
    },
}


def pose(targets, current=START, **options):
    return solve_pose(BODY, current, {role: np.array(point) for role, point in targets.items()}, floor=0.0, **options)


@pytest.mark.parametrize("kind", KINDS)
def test_any_body_meets_its_targets(kind):
    body = humanoid(**KINDS[kind])
    truth = standing(body)
    targets = {role: at(truth, role) for role in ("hand.L", "hand.R", "foot.L", "foot.R")}
    targets["hand.L"] = at(truth, "head") + np.array((0.4, -0.3, -0.2)) * KINDS[kind].get("size", 1)
    result = solve_pose(body, Motion.at_rest(body.skeleton), targets, floor=0.0)
    assert max(np.linalg.norm(at(result, role) - point) for role, point in targets.items()) < 2e-3 * body.leg_length
    assert np.linalg.norm(at(result, "head") - at(truth, "head")) < 0.2 * at(truth, "head")[2]


@pytest.mark.parametrize("shape", SHAPES)
def test_poses_on_the_floor_and_upside_down_are_sound(shape):
    result = pose(SHAPES[shape], keep_pose=False)
    for role, point in SHAPES[shape].items():
        np.testing.assert_allclose(at(result, role), point, atol=2e-3)
    assert bends(result, (*BODY.legs, *BODY.arms)).min() > -1
    assert min(result.positions[..., 2].min(), sole_points(BODY, result)[..., 2].min()) > -0.01


def test_symmetric_targets_give_a_symmetric_pose():
    result = pose(SHAPES["crouch"], keep_pose=False)
    np.testing.assert_allclose(at(result, "hand.L") * (-1, 1, 1), at(result, "hand.R"), atol=1e-3)


def test_the_result_turns_and_moves_with_the_scene():
    targets = SHAPES["crouch"] | {"hand.R": (-0.3, -0.4, 0.9)}
    elsewhere = {role: rot.about_z(2.0) @ point + (30, -7, 4) for role, point in targets.items()}
    result = solve_pose(BODY, moved(START, (30, -7, 4), 2.0), elsewhere, floor=4.0)
    np.testing.assert_allclose(result.positions, moved(pose(targets), (30, -7, 4), 2.0).positions, atol=1e-3)


@pytest.mark.parametrize("seed", range(6))
def test_unmoved_targets_change_nothing_even_in_an_odd_pose(seed):
    current = jumbled(BODY, np.random.default_rng(seed), amount=0.6)
    result = pose({role: at(current, role) for role in ("hand.L", "hips", "foot.R")}, current)
    np.testing.assert_allclose(result.positions, current.positions, atol=1e-5)


@pytest.mark.parametrize(
    ("role", "way"), [("hand.L", (0, -0.35, -0.8)), ("hips", (0, 0.15, -0.5)), ("hips", (0, 0, 0.05))]
)
def test_no_joint_outruns_a_drag(role, way):
    steps = np.linspace(0, 1, 201)[:, None] * way
    poses = [pose(FEET | {role: at(START, role) + step}) for step in steps]
    fastest = max(rot.length(b.positions - a.positions).max() for a, b in pairwise(poses))
    assert fastest < 5 * np.linalg.norm(steps[1])


@pytest.mark.parametrize("far", [3.0, 1e4, 1e300])
def test_a_target_out_of_reach_gets_the_nearest_pose_on_planted_feet(far):
    result = pose({"hand.L": (far, 0, 1.2)})
    np.testing.assert_allclose(result.positions[0, BODY.feet], START.positions[0, BODY.feet], atol=2e-3)
    assert at(result, "hand.L")[0] > 1


@pytest.mark.parametrize("current", [START, Motion.at_rest(BODY.skeleton)])
def test_lifting_one_hand_leaves_the_other_down(current):
    result = pose({"hand.L": at(START, "hand.L") + np.array((-0.1, -0.4, 0.7))}, current)
    assert at(result, "hand.R")[2] < at(result, "hips")[2] + 0.1


def test_one_stray_target_does_not_drag_the_others():
    held = FEET | {"hips": at(START, "hips")}
    result = pose(held | {"hand.R": (0, -500, 1)})
    for role, point in held.items():
        np.testing.assert_allclose(at(result, role), point, atol=2e-3)


def test_hips_sent_far_away_take_the_feet_along():
    result = pose({"hips": (5, 0, 0.95)})
    np.testing.assert_allclose(result.positions[0, BODY.feet, 0], 5, atol=0.4)


def test_rotations_and_look_at_points_are_met():
    turn, point = rot.exp(np.radians((0, 20, -60))), np.array((2.0, -2, 1.9))
    result = pose({"hand.L": (0.4, -0.35, 1.2)}, rotations={"hand.L": turn}, look_at={"head": point})
    np.testing.assert_allclose(result.rotations[0, BODY.skeleton.index["hand.L"]], turn, atol=0.02)
    gaze = result.rotations[0, BODY.skeleton.index["head"]] @ FORWARD
    np.testing.assert_allclose(gaze, rot.unit(point - at(result, "head")), atol=0.02)


def test_balance_brings_the_mass_over_the_feet():
    def ahead(**options):
        return -MassModel.of(BODY).centre(pose({"hand.L": (0.1, -1.05, 1.1)}, **options))[0, 1]

    assert ahead(balance=True) < 0.1 < ahead()


def test_the_torso_makes_room_for_a_hand():
    target = at(START, "hips") + np.array((0, -0.06, 0.2))
    result = pose({"hand.L": target})
    assert min(np.linalg.norm(at(result, role) - target) for role in ("spine", "spine.1", "chest")) > 0.11


@pytest.mark.parametrize(
    ("targets", "cause"), [({}, "no target"), ({"hand.L": (0, np.nan, 1)}, "NaN"), ({"tail": (0, 0, 1)}, "'tail'")]
)
def test_bad_targets_are_named(targets, cause):
    with pytest.raises(PoiseError, match=cause):
        pose(targets)

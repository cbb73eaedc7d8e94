import numpy as np
import pytest
from bodies import humanoid, jumbled, standing
from poise.model_server.motion import ik, ik_tasks
from poise.model_server.motion import rotations as rot

BODY = humanoid()
JOINTS = np.array([BODY.skeleton.index[role] for role in ("hand.L", "foot.R", "head")])
POINTS = np.array([[0.3, -0.4, 1.2], [-0.2, 0.1, 0.3], [0.1, -0.2, 1.6]])
ONES = np.ones(3)
KNEES = np.array([leg.middle for leg in BODY.legs])
TASKS = {
    "position": lambda pose: ik_tasks.PositionTask(JOINTS, POINTS, ONES),
    "rotation": lambda pose: ik_tasks.RotationTask(JOINTS, pose.rotations[0, JOINTS], ONES),
    "posture": lambda pose: ik_tasks.PostureTask(pose.local[0], np.ones((len(BODY.skeleton), 3))),
    "floor": lambda pose: ik_tasks.FloorTask(JOINTS, POINTS, 9 * ONES, 2.0),
    "range": lambda pose: ik_tasks.RangeTask(JOINTS, np.full((3, 3), 2), np.full((3, 3), 3), 1.0),
    "aim": lambda pose: ik_tasks.AimTask(JOINTS, rot.UP, 3 * POINTS, ONES),
    "clearance": lambda pose: ik_tasks.ClearanceTask(JOINTS, JOINTS - 2, rot.unit(POINTS), 9 * ONES, 1.0),
    "centre": lambda pose: ik_tasks.CentreTask(JOINTS, POINTS, ONES / 3, np.zeros(2), 1.0),
}


def differences(function, state):
    steps = 1e-6 * np.eye(3 + state.points.size)
    return np.array([(function(state.moved(step)) - function(state.moved(-step))) / 2e-6 for step in steps]).T


@pytest.mark.parametrize("name", TASKS)
def test_jacobians_match_finite_differences(name):
    state = ik.State(jumbled(BODY, np.random.default_rng(0), amount=0.2), BODY.leg_length)
    task = TASKS[name](state.pose)
    expected = differences(lambda moved: task.linearise(moved)[0], state)
    assert np.abs(expected).max() > 0.1
    np.testing.assert_allclose(task.linearise(state)[1], expected, atol=1e-3)


def test_the_bend_jacobian_matches_on_a_hinge():
    state = ik.State(standing(BODY), BODY.leg_length)
    hinges, bones, inward = np.array([[[1.0, 0, 0]] * 2, [[0, 0, -1]] * 2, [[0, 1, 0]] * 2])
    task = ik_tasks.BendTask(KNEES, hinges, bones, inward, ONES[:2], 2 * ONES[:2], 1.0)
    np.testing.assert_allclose(task.bends(state), np.radians(20))
    np.testing.assert_allclose(task.linearise(state)[1], differences(lambda s: task.linearise(s)[0], state), atol=1e-6)


def test_a_far_target_pulls_with_the_gradient_of_its_cost_and_a_bounded_force():
    state = ik.State(standing(BODY), BODY.leg_length)
    task = ik_tasks.ReachTask(JOINTS[:1], np.array([[30.0, 0, 1]]), np.array([60.0]), np.array([6.0]))
    error, jacobian = task.linearise(state)
    gradient = differences(lambda moved: np.square(task.linearise(moved)[0]).sum() / 2, state)
    np.testing.assert_allclose(jacobian.T @ error, gradient, atol=1e-4)
    assert np.linalg.norm(gradient[:3]) == pytest.approx(6, rel=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_the_solver_finds_reachable_points(seed):
    wanted = jumbled(BODY, np.random.default_rng(seed)).positions[0, JOINTS]
    start = ik.State(standing(BODY), 1.0)
    pose = ik.solve(start, [ik_tasks.PositionTask(JOINTS, wanted, 50 * ONES), TASKS["posture"](start.pose)])
    np.testing.assert_allclose(pose.positions[0, JOINTS], wanted, atol=3e-3)

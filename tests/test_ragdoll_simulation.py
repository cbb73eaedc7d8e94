"""The ragdoll's model layer, without Blender."""

from dataclasses import replace

import numpy as np
import pytest
from bodies import KINDS, at, humanoid, jumbled, moved, sequence, standing
from poise import PoiseError
from poise.model_server.motion import rotations as rot
from poise.model_server.physics.mass import MassModel
from poise.model_server.posing.anatomy import RANGES
from poise.model_server.ragdoll import engine, nearest, parts
from poise.model_server.ragdoll.anatomy import joint_ranges, on_side
from poise.model_server.ragdoll.doll import Doll
from poise.model_server.ragdoll.hits import Hit
from poise.model_server.ragdoll.scenery import Obstacle
from poise.model_server.ragdoll.shapes import fit_capsules
from poise.model_server.ragdoll.simulate import Setup, Unstable, simulate
from poise.model_server.steps import finish
from ragdoll_shots import past_limits, speeds

pytest.importorskip("mujoco")
BODY = humanoid()
CAPSULES = fit_capsules(BODY)
JOINT = BODY.skeleton.index
APPROACH = np.arange(-8, 1) / 120
SHEET = np.array([(0, 1, 2), (0, 2, 3)])


def setup_of(motion, body=BODY, muscle=None, **options):
    """`motion` is a pose, or an animation that is handed over at time zero."""
    motion = sequence([motion, motion], [-1, 9]) if len(motion) == 1 else motion
    if muscle is not None:
        options |= {"track": motion.resampled(np.arange(130) / 60)}
        options |= {"strengths": parts.strengths(body.skeleton.names, muscle)}
    options = {"floor": 0.0, "gravity": 9.81} | options
    return Setup(body, fit_capsules(body), MassModel.of(body), motion.resampled(APPROACH), **options)


def fall(motion, seconds, fps=30, **options):
    return finish(simulate(setup_of(motion, **options), np.arange(round(seconds * fps) + 1) / fps)).motion


def lowest(motion):
    return CAPSULES.lowest(motion.positions, motion.rotations)


def sheet(height, half=3.0):
    return np.array([(-half, -half, height), (half, -half, height), (half, half, height), (-half, half, height)])


def sliding(corners, velocity):
    times = np.arange(130) / 60
    matrices = np.tile(np.eye(4), (len(times), 1, 1))
    matrices[:, :3, 3] = np.outer(times, velocity)
    return Obstacle(SHEET, corners[None], matrices, times)


def test_nearest_points_match_a_dense_search():
    random = np.random.default_rng(0)
    corners, points, spans = (random.normal(size=shape) for shape in ((60, 3, 3), (60, 3), (60, 3)))
    corners[0, 2], corners[1], spans[2] = corners[0, 1], corners[1, 0], 0  # a line, a point, and a ball
    weights = np.array([(a, b, 40 - a - b) for a in range(41) for b in range(41 - a)]) / 40
    searched = rot.length(weights @ corners - points[:, None]).min(axis=1)
    found = rot.length(nearest.on_triangles(points, corners) - points)
    assert (found <= searched + 1e-9).all() and (found > searched - 0.05).all()

    def to_edges(shares):
        centres, edges = (points + shares * spans)[:, None], np.roll(corners, -1, axis=1) - corners
        return rot.length(centres - corners - nearest.along_segments(centres, corners, edges) * edges).min(axis=1)

    best = to_edges(nearest.nearest_to_edges(points, spans, corners))
    assert all((best <= to_edges(share) + 1e-9).all() for share in np.linspace(0, 1, 30))
    inside, normals = corners[3:].mean(axis=1), rot.unit(np.cross(*np.diff(corners[3:], axis=1).swapaxes(0, 1)))
    assert nearest.crosses(inside - normals, inside + normals, corners[3:]).all()
    assert not nearest.crosses(inside + 0.1 * normals, inside + normals, corners[3:]).any()
    beside = 2 * corners[3:, 0] - inside
    assert not nearest.crosses(beside - normals, beside + normals, corners[3:]).any()


@pytest.mark.parametrize("kind", ["adult", "bare", "long spine"])
def test_the_ranges_lie_within_those_of_posing(kind):
    body = humanoid(**KINDS[kind])
    for name, least, most in zip(body.skeleton.names[1:], *joint_ranges(body), strict=True):
        assert (least < most).all()
        if parts.kind_of(name) in RANGES:
            outer = np.sort(on_side(name, RANGES[parts.kind_of(name)]), axis=0)
            assert (outer[0] <= least).all() and (most <= outer[1]).all()


def test_narrower_names_overrule_wider_ones():
    muscle = {"hand.L": 0.1, "arm.L": 0.2, "arms": 0.3, "head": 0.4, "body": 0.5}
    names = ("hand.L", "forearm.L", "hand.R", "neck", "thigh.L", "spine.1")
    assert parts.strengths(names, muscle) == [0.1, 0.2, 0.3, 0.4, 0.5, 0.5]
    assert parts.strengths(names, {"legs": 1}) == [0, 0, 0, 0, 1, 0]


def test_in_flight_the_body_keeps_the_animations_momentum():
    times, mass = np.arange(-12, 13) / 120, MassModel.of(BODY)
    poses = [moved(standing(BODY), (0, -3 * time, 3 + 2 * time - 4.905 * time**2), 4 * time) for time in times]
    thrown = sequence(poses, times)
    flight = fall(thrown, 0.6, fps=60)
    centres, given = mass.centre(flight), mass.centre(thrown)
    velocity, time = (given[13] - given[11]) * 60, flight.times[:, None]
    assert np.abs(centres - (given[12] + velocity * time - 4.905 * time**2 * rot.UP)).max() < 0.02
    assert np.allclose(mass.spin(flight)[0], mass.spin(thrown)[0][12], atol=0.05 * mass.spin(thrown)[0][12, 2])


def test_a_cut_at_the_hand_over_throws_nothing():
    here, there = standing(BODY), moved(jumbled(BODY, np.random.default_rng(0), amount=0.1), (2, 0, 1), 2)
    assert speeds(fall(sequence([here, here, there], [-1, -1e-4, 0]), 0.1)).max() < 1.5


@pytest.mark.parametrize("seed", [1, 2])
def test_a_pose_that_breaks_limits_and_lies_in_itself_and_the_floor_settles_without_a_pop(seed):
    pose = jumbled(BODY, np.random.default_rng(seed), amount=0.9)
    pose = moved(pose, (0, 0, -0.08 - lowest(pose)[0]))
    assert past_limits(BODY, pose) > 60
    motion = fall(pose, 2.5)
    assert np.allclose(motion.positions[0], pose.positions[0])
    heights = MassModel.of(BODY).centre(motion)[:, 2]
    assert speeds(motion)[0] < 2.5 and heights.max() < heights[0] + 0.08
    assert lowest(motion)[-1] > -0.005 and past_limits(BODY, motion)[-1] < 2


@pytest.mark.parametrize(("size", "gravity"), [(0.01, 9.81), (60.0, 981.0), (1.0, 1.62)])
def test_any_size_under_any_gravity_falls_alike_in_its_own_time(size, gravity):
    body, slowness = humanoid(size), np.sqrt(size * 9.81 / gravity)
    motion = fall(standing(body), 0.5 * slowness, fps=30 / slowness, body=body, gravity=gravity)
    assert np.abs(motion.positions / size - fall(standing(BODY), 0.5).positions).max() < 0.03


@pytest.mark.parametrize("kind", ["bare", "cartoon"])
def test_other_skeletons_end_on_the_floor(kind):
    body = humanoid(**KINDS[kind])
    motion = fall(standing(body), 1.5, body=body, hits=[Hit(0, 0, np.array([0, 1.0, 0]), 2)])
    assert fit_capsules(body).lowest(motion.positions, motion.rotations)[5:].min() > -0.005
    assert at(motion, "head")[-1, 2] < 0.4


def test_a_ball_of_a_body_with_a_huge_head_lands_and_stops_rolling():
    body, ball = humanoid(**KINDS["cartoon"]), rot.unit(np.random.default_rng(0).normal(size=(300, 3)))
    skin = {body.skeleton.index["spine"]: 0.4 * ball, body.skeleton.index["head"]: 0.45 * (ball + rot.UP)}
    shove = Hit(0, body.skeleton.index["chest"], np.array([1.0, 0, 0]), 2)
    setup = replace(setup_of(standing(body), body, hits=[shove]), capsules=fit_capsules(body, skin))
    assert speeds(finish(simulate(setup, np.arange(41) / 10)).motion)[-1] < 0.02


def test_a_run_that_is_unstable_is_repeated_with_shorter_steps(monkeypatch):
    step, steady = Doll.step, fall(standing(BODY), 0.2)

    def sabotaged(doll, *arguments):
        doll.data.qfrc_applied[10] += 1e9 if doll.time > 0.1 and doll.units.fineness == 1 else 0
        step(doll, *arguments)

    monkeypatch.setattr(Doll, "step", sabotaged)
    assert np.abs(fall(standing(BODY), 0.2).positions - steady.positions).max() < 0.02


def test_an_arm_does_not_pass_through_the_torso():
    pose = standing(BODY)
    pose.local[0, JOINT["upper_arm.L"]] = rot.exp(np.radians((0, 30, 0)))
    pose.local[0, JOINT["forearm.L"]] = rot.exp(np.radians((0, 0, -10)))
    pose = replace(pose)
    hit = Hit(0, JOINT["forearm.L"], rot.unit(np.array([-1.0, 0, -1])), 9)
    motion = fall(pose, 0.4, fps=120, muscle={"body": 1, "arm.L": 0}, balance=1, hits=[hit])
    sideways = (at(motion, "forearm.L") - at(motion, "spine.1"))[:, 0]
    assert 0.14 < sideways.min() < 0.22


def test_muscles_follow_the_animation_as_far_as_they_are_strong():
    raised = standing(BODY)
    raised.local[0, [JOINT["upper_arm.L"], JOINT["upper_arm.R"]]] = rot.IDENTITY
    raised = moved(raised, (0.1, 0, 0.1))
    keys = sequence([standing(BODY), standing(BODY), raised, raised], [-1, 0.1, 0.5, 9])

    def misses(muscle):
        motion = fall(keys, 1, muscle=muscle, balance=1)
        return rot.length(motion.positions - keys.resampled(motion.times).positions)[..., 0]

    strong, one_limp = misses({"body": 1}), misses({"body": 1, "arm.L": 0.3, "arm.R": 0})
    assert strong.max() < 0.02
    assert 0.03 < one_limp[-1, JOINT["hand.L"]] < one_limp[-1, JOINT["hand.R"]] and one_limp[-1, JOINT["head"]] < 0.02
    assert one_limp[-1, JOINT["hand.R"]] > 0.4


def test_half_strength_recovers_from_a_shove_and_falls_from_a_blow():
    def head(strength):
        hit = Hit(0.2, JOINT["chest"], np.array([0, 1.0, 0]), strength)
        return at(fall(standing(BODY), 1.6, muscle={"body": 0.5}, balance=0.5, hits=[hit]), "head")

    shoved, felled = head(3), head(12)
    assert np.abs(shoved[6] - shoved[0]).max() < 0.02 and np.abs(shoved[-1] - shoved[0]).max() < 0.05
    assert shoved[:, 1].max() > 0.15
    assert felled[-1, 1] > 1 and felled[-1, 2] < 0.4


def test_a_thin_sheet_stops_a_fast_body():
    diving = sequence([moved(standing(BODY), (0, 0, 21.5)), moved(standing(BODY), (0, 0, 1.5))], [-1, 0])
    assert lowest(fall(diving, 0.5, fps=120, floor=-5, obstacles=[Obstacle.still(sheet(1), SHEET)])).min() > 0.97


def test_a_moving_platform_carries_the_body_and_a_moving_wall_pushes_it():
    carried = fall(standing(BODY), 2, floor=-3, obstacles=[sliding(sheet(0), (0.8, 0, 0.5))])
    assert np.allclose((carried.root[-1] - carried.root[-4]) * 10, (0.8, 0, 0.5), atol=0.1)
    assert abs(lowest(carried)[-1] - 1) < 0.01
    pushed = fall(standing(BODY), 0.6, obstacles=[sliding(sheet(-0.6)[:, ::-1], (5, 0, 0))])
    assert (pushed.positions[..., 0].min(axis=1) > 5 * pushed.times - 0.6).all()


def test_feet_that_start_under_a_surface_come_out_on_top():
    result = finish(
        simulate(setup_of(standing(BODY), floor=-3, obstacles=[Obstacle.still(sheet(0.08), SHEET)]), np.arange(46) / 30)
    )
    assert not result.starts_inside and speeds(result.motion)[0] < 1 and lowest(result.motion)[-1] > 0.07


def test_a_hand_that_starts_through_a_wall_is_named_and_not_caught():
    pose = standing(BODY)
    pose.local[0, JOINT["upper_arm.L"]] = rot.IDENTITY
    wall = Obstacle.still(sheet(0.6)[:, ::-1], SHEET)
    result = finish(simulate(setup_of(replace(pose), obstacles=[wall]), np.arange(31) / 30))
    assert result.starts_inside == ["forearm.L", "hand.L"] and at(result.motion, "hand.L")[-1, 0] < 0.6


@pytest.mark.parametrize("force", [np.nan, 1e9])
def test_a_simulation_that_blows_up_says_when_and_leaves_no_log(force, monkeypatch, tmp_path, capfd):
    step = Doll.step

    def sabotaged(doll, *arguments):
        doll.data.qfrc_applied[10] += force if doll.time > 0.2 else 0
        step(doll, *arguments)

    monkeypatch.setattr(Doll, "step", sabotaged)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(Unstable) as failure:
        fall(standing(BODY), 1)
    assert 0.2 < failure.value.time < 0.25
    assert not list(tmp_path.iterdir()) and capfd.readouterr() == ("", "")
    assert engine.load().MjLogConfig.get().logto_file


def test_progress_comes_in_small_rising_steps():
    shares = list(simulate(setup_of(standing(BODY)), np.arange(31) / 30))
    assert len(shares) >= 10 and shares == sorted(shares) and shares[-1] == 1


def test_an_absurd_size_is_refused():
    with pytest.raises(PoiseError, match="Unit Scale"):
        fall(standing(BODY), 1, gravity=1e9)

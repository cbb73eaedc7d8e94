import numpy as np
import pytest
from bodies import KINDS, bends, humanoid, jumbled, moved, sequence, standing
from poise.model_server.motion import contacts
from poise.model_server.motion import rotations as rot
from poise.model_server.motion.limb_ik import reach
from poise.model_server.motion.motion import Motion
from poise.model_server.motion.skeleton import Skeleton
from poise.model_server.rigs import standard
from scipy.spatial.transform import Rotation


@pytest.mark.parametrize("angle", [0, 1e-9, 0.3, 2.0, 3.1, np.pi - 1e-8, np.pi])
def test_exp_and_log_agree_with_scipy_at_any_angle(angle):
    vectors = angle * rot.unit(np.random.default_rng(0).normal(size=(50, 3)))
    matrices = Rotation.from_rotvec(vectors).as_matrix()
    np.testing.assert_allclose(rot.exp(vectors), matrices, atol=1e-10)
    np.testing.assert_allclose(rot.exp(rot.log(matrices)), matrices, atol=1e-8)


def test_between_turns_any_direction_to_any_other_even_its_opposite():
    source, target = rot.unit(np.random.default_rng(1).normal(size=(2, 40, 3)))
    target[:10], target[10:20] = -source[:10], source[10:20]
    np.testing.assert_allclose(rot.apply(rot.between(source, target), source), target, atol=1e-8)


def test_zero_and_parallel_axes_still_make_a_rotation():
    frames = rot.from_axes(np.array([[0.0, 0, 0], [0, 0, 2]]), np.array([[0.0, 0, 0], [0, 0, -1]]))
    np.testing.assert_allclose(np.linalg.det(frames), 1)


@pytest.mark.parametrize("frames", [1, 9])
@pytest.mark.parametrize("seed", range(4))
def test_forward_kinematics_on_random_trees(seed, frames):
    random = np.random.default_rng(seed)
    parents = (-1, *(int(random.integers(max(0, joint - 3), joint)) for joint in range(1, 25)))
    skeleton = Skeleton(tuple(map(str, range(25))), parents, random.normal(size=(25, 3)))
    local = rot.exp(random.normal(size=(frames, 25, 3)))
    motion = Motion(skeleton, np.arange(frames), random.normal(size=(frames, 3)), local)
    for joint, parent in enumerate(parents[1:], 1):
        turn = motion.rotations[:, parent]
        np.testing.assert_allclose(motion.rotations[:, joint], turn @ local[:, joint], atol=1e-9)
        bone = motion.positions[:, joint] - motion.positions[:, parent]
        np.testing.assert_allclose(bone, turn @ skeleton.offsets[joint], atol=1e-9)


def test_from_world_keeps_bones_that_slide():
    body, random = humanoid(), np.random.default_rng(2)
    motion = jumbled(body, random, 3)
    positions = motion.positions + random.normal(0, 0.02, motion.positions.shape)
    rebuilt = Motion.from_world(body.skeleton, motion.times, positions, motion.rotations)
    np.testing.assert_allclose(rebuilt.positions, positions, atol=1e-9)


@pytest.mark.parametrize("kind", KINDS)
def test_limbs_survive_the_trip_through_the_standard_skeleton(kind):
    body = humanoid(**KINDS[kind])
    world, conversion = jumbled(body, np.random.default_rng(3), 4).rotations, standard.conversion(body)
    back = conversion.from_standard(standard.from_axes(standard.to_axes(conversion.to_standard(world))))
    np.testing.assert_allclose(back[:, conversion.sources], world[:, conversion.sources], atol=1e-9)


def test_limbs_reach_what_they_can_and_bend_the_natural_way():
    body, random = humanoid(), np.random.default_rng(4)
    limbs = (*body.legs, *body.arms)
    motion = Motion.at_rest(body.skeleton, np.arange(50.0))
    uppers, ends = ([getattr(limb, part) for limb in limbs] for part in ("upper", "end"))
    targets = motion.positions[:, uppers] + rot.unit(random.normal(size=(50, 4, 3))) * random.uniform(
        0.1, 0.5, (50, 4, 1)
    )
    result = reach(motion, limbs, targets)
    np.testing.assert_allclose(result.positions[:, ends], targets, atol=1e-7)
    np.testing.assert_allclose(result.rotations[:, ends], motion.rotations[:, ends], atol=1e-9)
    assert bends(result, limbs).min() > 0


@pytest.mark.parametrize("soft", [False, True])
def test_a_limb_on_its_target_does_not_move(soft):
    body = humanoid()
    motion = jumbled(body, np.random.default_rng(5), 60)
    result = reach(motion, body.legs, motion.positions[:, body.feet], soft=soft)
    np.testing.assert_allclose(result.local, motion.local, atol=1e-5)


def test_a_limb_points_at_a_target_out_of_reach():
    body = humanoid()
    pose = standing(body)
    thighs = pose.positions[:, [leg.upper for leg in body.legs]]
    result = reach(pose, body.legs, thighs + np.array((0, -50, 0)))
    np.testing.assert_allclose(result.positions[:, body.feet] - thighs, [[(0, -body.leg_length, 0)] * 2], atol=1e-6)


def test_feet_are_planted_only_while_still_and_down():
    body = humanoid()
    pose = standing(body)
    places = [(0, 0, 0), (0, 0, 0), (0, -2, 0), (0, -2, 0.5), (0, -2, 0.5)]
    motion = sequence([moved(pose, place) for place in places], range(5)).resampled(np.arange(97) / 24)
    assert contacts.planted_feet(body, motion, 0.0)[[12, 36, 60, 84], 0].tolist() == [True, False, False, False]
    assert contacts.planted_feet(body, motion)[84].all()


@pytest.mark.parametrize(("height", "floor"), [(0.03, 0.0), (2.0, 2.0), (-1.0, -1.0)])
def test_the_floor_is_where_the_feet_stand(height, floor):
    body = humanoid()
    assert contacts.find_floor(body, moved(standing(body), (0, 0, height)), 0.0) == pytest.approx(floor, abs=1e-6)


@pytest.mark.parametrize(("outer", "inner"), [((), ()), ((5,), (5,)), ((90, 1), (90, 7)), ((7,), (90, 7))])
def test_composing_is_the_matrix_product_at_any_length(outer, inner):
    random = np.random.default_rng(0)
    first, second = (random.normal(size=(*shape, 3, 3)) for shape in (outer, inner))
    np.testing.assert_allclose(rot.compose(rot.inverse(first), second), rot.inverse(first) @ second, atol=1e-12)

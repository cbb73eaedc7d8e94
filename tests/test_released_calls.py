"""Released functions that Poise itself no longer calls, called as scripts call them."""

from dataclasses import replace

import numpy as np
import physics_shots
from built_rigs import empty_scene, other_motion, plain
from poise.addon.scene.build import Build
from poise.addon.scene.controls_goal import Goal, limb_plane
from poise.addon.scene.controls_step import Step
from poise.addon.scene.landing import land
from poise.addon.scene.rig import Rig, Sample
from poise.model_server.motion import ik
from poise.model_server.motion import rotations as rot
from poise.model_server.motion.ik_tasks import PostureTask
from poise.model_server.physics.path import feasible_shift
from poise.model_server.physics.shot import Shot
from poise.model_server.physics.supports import Supports
from poise.model_server.posing import anatomy
from poise.model_server.posing.clearance import torso_clearance
from poise.model_server.posing.palms import with_palms_on_floor
from poise.model_server.posing.prior import prior_pose
from poise.model_server.posing.targets import Targets, by_joint
from poise.model_server.rigs.torso_bulk import torso_frame
from test_posing import BODY, START

HAND = BODY.arms[0].end


def hand_at(point):
    ((joint, point),) = by_joint(BODY, {"hand.L": point}, "target", (3,)).items()
    return Targets(np.array([joint]), point[None], np.array([False]))


def test_limits_lift_a_sunken_pose_unless_it_is_allowed():
    sunken = replace(START, root=START.root - 0.1 * rot.UP)
    start = ik.State(sunken, BODY.leg_length)
    for allowed, least, most in ((None, 0.05, 0.15), (sunken, -1e-3, 1e-3)):
        tasks = [PostureTask(start.local, anatomy.stiffness(BODY)), *anatomy.limits(BODY, 0.0, allowed)]
        rise = (ik.solve(start, tasks).positions - sunken.positions)[0, BODY.feet[0], 2]
        assert least < rise < most


def test_targets_need_only_joints_and_points():
    unmoved = hand_at(START.positions[0, HAND])
    np.testing.assert_allclose(prior_pose(BODY, START, unmoved, 0.0, True).positions, START.positions, atol=1e-4)


def test_clearance_watches_only_a_hand_near_the_torso():
    origin, axes, length = torso_frame(BODY, START)
    inside = origin[0] + axes[0] @ (0.02, 0, length[0, 0] / 2)
    (task,) = torso_clearance(BODY, START, hand_at(inside), None)
    assert HAND in task.joints
    assert all(HAND not in task.joints for task in torso_clearance(BODY, START, hand_at(inside + rot.UP), None))


def test_a_free_palm_is_laid_on_the_floor():
    local = START.local.copy()
    local[0, HAND] = START.rotations[0, BODY.arms[0].middle].T @ rot.exp(np.array([0, 1.2, 0]))
    hanging = replace(START, local=local)
    floor, before = hanging.positions[0, HAND, 2] - 0.03, replace(hanging, root=hanging.root + rot.UP)
    assert abs(with_palms_on_floor(BODY, hanging, before, floor, ()).rotations[0, HAND, 2, 0]) < 0.2
    assert with_palms_on_floor(BODY, hanging, before, floor, {"hand.L"}).rotations[0, HAND, 2, 0] < -0.9


def test_a_limbs_plane_runs_along_it():
    leg = BODY.legs[0]
    along = rot.unit(START.positions[0, leg.end] - START.positions[0, leg.upper])
    np.testing.assert_allclose(limb_plane(leg, START.positions, START.rotations)[0, :, 0], along, atol=1e-6)


def test_the_shift_of_a_shot_that_stands_still_is_a_small_array():
    body = physics_shots.person()
    motion = physics_shots.keyed(body, {0: physics_shots.pose(), 12: physics_shots.pose()})
    shift = feasible_shift(Shot.of(body, motion, 0.0, 9.81, np.zeros(len(motion), dtype=bool)), motion)
    assert shift.shape == (len(motion), 3) and np.abs(shift).max() < 0.01


def test_landing_gives_the_table_and_its_channels():
    empty_scene()
    rig = Rig.of(plain())
    sample, build = rig.read(None), rig.build
    wanted = other_motion(rig.body, sample.motion)
    values, needed = land(rig.armature, build, sample.snapshot, wanted, is_pose=True, root_motion=False)
    assert set(needed) == set(rig.solve(sample, wanted))
    assert build.leaders.tolist() == [-1, *rig.body.skeleton.parent_index[1:]]
    step = Step(Goal(build.layout, build.joints, sample.snapshot, wanted))
    step.all_at_once(build.leaders, 1e-4)
    np.testing.assert_allclose(step.values(build.joints.bones.tolist()), values, atol=1e-4)


def test_a_build_and_a_sample_can_be_made_from_their_parts():
    empty_scene()
    rig = Rig.of(plain())
    read, build = rig.read(None), rig.build
    remade = Rig(rig.armature, Build(build.layout, build.joints, build.controls, build.scale))
    sample = Sample(read.motion, read.floor, read.channels, read.snapshot, read.layer, read.is_pose)
    wanted = other_motion(rig.body, read.motion)
    np.testing.assert_equal(remade.solve(sample, wanted), rig.solve(read, wanted))
    assert sample.channels.keys() == rig.channel_roles.keys()
    assert remade.mapping.rig_map.bones == rig.mapping.rig_map.bones


def test_supports_need_no_detail_about_hands_and_rests():
    resting, gripping = np.eye(3, dtype=bool)[:2]
    bearing = np.zeros((3, 4, 2), dtype=bool)
    supports = Supports(np.ones((3, 4, 2, 3)), np.ones((3, 4, 2)), bearing.any(axis=2), bearing, resting, gripping)
    assert supports.airborne.tolist() == [False, False, True]
    assert supports[1:].fixed.tolist() == [[False, False, True, True], [False] * 4]
    assert replace(supports, resting=gripping).airborne.tolist() == [True, False, True]

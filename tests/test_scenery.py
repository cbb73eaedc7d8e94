"""Boxes and floors that bear hands and stop limbs, in AutoPose, Inbetween and Physics."""

from dataclasses import replace

import bpy
import numpy as np
import poise
import pytest
from keyed_shots import character, go_to, millimetres, play, where
from poise.addon.scene.handles import Handle
from poise.addon.scene.rig import Rig
from poise.addon.viewport.drag import start_drag
from poise.model_server.ground.balls import balls_of
from poise.model_server.ground.solids import Solid, ground_under
from poise.model_server.inbetween.tumbles import with_tumbles
from poise.model_server.motion import rotations as rot
from poise.model_server.motion.contacts import sole_points
from scipy.spatial import ConvexHull

from examples import vault

TOP, HANDS = vault.BOX[2], ("hand.L", "hand.R")
RUN, STEP, PLANT, TUCK, LAND, DIVE, OVER, SIT, SQUAT, STAND = vault.KEY_POSES


def cuboid(low, high):
    corners = np.array(np.meshgrid(*zip(low, high, strict=True))).reshape(3, -1).T
    return corners[ConvexHull(corners).simplices]


def keyed(*frames, box=vault.BOX):
    """Some of the example's poses, on the plain mannequin."""
    rig = character()
    if box:
        vault.add_box(*box)
    vault.block(rig, {frame: vault.KEY_POSES[frame] for frame in frames})
    return rig


def motion_of(rig):
    scene, rig = bpy.context.scene, Rig.of(rig)
    return rig.body, rig.read(np.arange(scene.frame_start, scene.frame_end + 1.0)).motion


def deepest_in_box(rig):
    body, motion = motion_of(rig)
    points = np.abs(balls_of(body).undersides(body, motion))
    return (np.multiply(vault.BOX, (0.5, 0.5, 1)) - points).min(axis=-1).max()


def fastest_change_of_turn(motion, joints):
    """In degrees a frame squared."""
    turns = rot.log(motion.rotations[1:, joints] @ rot.inverse(motion.rotations[:-1, joints]))
    return np.degrees(rot.length(np.diff(turns, axis=0)).max())


@pytest.mark.parametrize("seed", range(5))
def test_a_point_is_inside_a_table_only_in_its_top_or_its_leg(seed):
    random = np.random.default_rng(seed)
    parts = [((-1, -1, 0.7), (1, 1, 0.8)), ((-0.2, -0.2, 0), (0.2, 0.2, 0.6))]
    triangles = np.concatenate([cuboid(*part) for part in parts])
    table = Solid("Table", random.permuted(triangles.view("V24"), axis=1).view(float))  # any winding
    points = random.uniform((-1.3, -1.3, 0.01), (1.3, 1.3, 1), (300, 3))
    points[:100, :2] = points[:100, :1] / 5  # on the faces' diagonals
    wanted = sum(((points > low) & (points < high)).all(axis=1) * (high[2] - points[:, 2]) for low, high in parts)
    assert table.depths(points) == pytest.approx(wanted)
    assert ground_under([table], 0, np.array([(0.5, 0, 0.9), (0.5, 0, 0.3), (3, 0, 1)])) == pytest.approx((0.8, 0, 0))


def test_a_hand_put_on_a_box_lies_on_its_palm():
    rig = keyed(PLANT)
    assert min(where(rig, [f"middle.3.{side}" for side in "LR"])[:, 2]) > TOP - 0.005
    body, pose = Rig.of(rig).body, Rig.of(rig).read(None).motion
    assert pose.rotations[0, [arm.end for arm in body.arms], 2, 2].min() > 0.95


def test_the_top_of_a_box_stops_a_dragged_hand():
    rig = character()
    vault.add_box(*vault.BOX).location.y = -0.5
    poise.auto_pose(rig, {"hand.L": (0.25, -0.4, 1.1)})
    drag = start_drag(rig, Handle("point", "hand.L"))
    drag.step(np.array((0, 0, -0.3)))
    drag.finish(key=False)
    assert where(rig, ["hand.L"])[0, 2] == pytest.approx(TOP + 0.033, abs=0.005)


def test_hands_hold_on_the_box_through_inbetween_and_physics():
    rig = keyed(STEP, PLANT, TUCK, LAND)
    go_to(PLANT)
    planted = where(rig, HANDS)
    for tool in (poise.inbetween, poise.physics):
        tool(rig)
        assert millimetres(play(rig, range(PLANT, TUCK + 1), HANDS), planted) < 5


def test_a_hand_that_is_down_in_one_key_stays_while_the_body_leans_on_it():
    rig = keyed(LAND, DIVE, OVER, box=None)
    poise.inbetween(rig)
    hands = play(rig, range(DIVE, DIVE + 3), HANDS)
    assert millimetres(hands, hands[0]) < 4


def test_legs_are_lifted_over_a_box_that_the_keys_do_not_clear():
    rig = keyed(STEP, PLANT, LAND)
    box = bpy.data.objects["Box"]
    box.display_type = "WIRE"
    poise.inbetween(rig)
    assert deepest_in_box(rig) > 0.1
    box.display_type = "SOLID"
    assert not poise.update(rig).notes
    assert deepest_in_box(rig) < 0.025
    poise.physics(rig)
    assert deepest_in_box(rig) < 0.025


def test_a_wall_in_the_way_is_named_and_changes_nothing():
    rig = keyed(RUN, STEP, box=None)
    poise.inbetween(rig)
    free = motion_of(rig)[1]
    vault.add_box(2, 1, 2.5).location.y = 4
    (note,) = poise.update(rig).notes
    assert 'passes through "Box" on frames 1' in note
    assert millimetres(motion_of(rig)[1].positions, free.positions) < 0.01


def test_a_box_that_a_key_stands_in_is_not_solid():
    rig = keyed(RUN, STEP, box=(30, 30, 0.5))
    assert not poise.inbetween(rig).notes
    assert sole_points(*motion_of(rig))[..., 2].min(axis=(1, 2)).max() < 0.15


@pytest.mark.parametrize("frames", [(LAND, DIVE, OVER, SIT), (LAND, DIVE, SIT), (LAND, OVER, SIT)])
def test_a_roll_goes_forward_and_stays_out_of_the_floor(frames):
    rig = keyed(*frames, box=None)
    poise.inbetween(rig)
    body, motion = motion_of(rig)
    chest = motion.rotations[:, body.skeleton.index["chest"]]
    pitches = np.degrees(rot.log(chest[1:] @ rot.inverse(chest[:-1])))[:, 0]
    assert pitches.sum() > 300 and pitches.max() < 45
    balls = balls_of(body)
    assert balls.undersides(body, motion)[:, ~np.isin(balls.joints, body.feet), 2].min() > -0.02
    assert sole_points(body, motion)[..., 2].min() > -0.02


def test_a_roll_gets_more_poses_only_where_the_network_would_whip_round():
    frames = np.array([LAND, DIVE, OVER, SIT], dtype=float)
    rig = Rig.of(keyed(LAND, DIVE, OVER, SIT, box=None))
    keys = rig.read(frames).motion
    assert len(with_tumbles(rig.body, keys, 0.0)) > len(keys)
    assert len(with_tumbles(rig.body, replace(keys, times=2 * keys.times), 0.0)) == len(keys)


def test_picking_something_up_and_walking_on_is_no_roll():
    rig = character()
    standing = vault.KEY_POSES[STAND]
    bent = ((2.3, 0.85), (2.82, 0.55), (2.45, 0.085), (2.45, 0.085), (2.8, 0.1), (2.8, 0.1))
    vault.block(rig, {1: bent, 22: standing})
    poise.inbetween(rig)
    assert play(rig, range(1, 23), ["foot.L", "foot.R"])[..., 2].max() < 0.5


def test_arms_do_not_whip_round_after_a_vault():
    rig = keyed(PLANT, TUCK, LAND, DIVE)
    poise.inbetween(rig)
    body, motion = motion_of(rig)
    assert fastest_change_of_turn(motion, [arm.upper for arm in body.arms]) < 45


def test_a_run_opens_at_speed_and_takes_three_steps_a_second():
    rig = keyed(RUN, STEP, box=None)
    poise.inbetween(rig)
    body, motion = motion_of(rig)
    speeds = -np.diff(motion.root[:, 1])
    assert min(speeds[0], speeds[-1]) > 0.6 * speeds.mean()
    left_leads = np.subtract(*motion.positions[:, body.feet, 1].T) < 0
    assert np.count_nonzero(np.diff(left_leads)) == 4
    poise.inbetween(rig, ends="rest")
    assert -np.diff(motion_of(rig)[1].root[:2, 1]) < 0.3 * speeds.mean()

"""A gait that is asked for, and what a jump does to the steps around it, on the Poise wolf."""

from functools import cache

import bpy
import numpy as np
import poise
import pytest
from poise.addon.scene.rig import Rig
from poise.model_server.creatures.gait.fill import fill_in_steps
from poise.model_server.motion.direction import Direction
from poise.model_server.steps import finish
from test_gaits import FPS, lag, standing

FRONT_LEFT, FRONT_RIGHT, HIND_LEFT, HIND_RIGHT = range(4)


@cache
def wolf():
    bpy.ops.wm.read_homefile(use_empty=True)
    return Rig.of(poise.add_wolf()).creature


def filled(*places, rests=(True, True), **options):
    keys = standing(wolf(), *places)
    times = np.arange(places[-1][0] + 1) / FPS
    return finish(fill_in_steps(wolf(), keys, times, floor=0, direction=Direction(rests=rests), **options))


@pytest.mark.parametrize(
    ("gait", "speed", "diagonal", "across"),
    [("walk", 2.2, 0.27, 0.5), ("trot", 1.3, 0, 0.5), ("trot", 4.5, 0, 0.5), ("gallop", 2.2, 0.32, 0.14)],
)
def test_a_gait_holds_at_the_speed_of_another(gait, speed, diagonal, across):
    planted = filled((192, 7 * speed), gait=gait).planted[48:144]
    assert abs(lag(planted, FRONT_LEFT, HIND_RIGHT)) == pytest.approx(diagonal, abs=0.08)
    assert abs(lag(planted, HIND_LEFT, HIND_RIGHT)) == pytest.approx(across, abs=0.08)


@pytest.mark.parametrize("run_up", [9, 10, 11, 12])
def test_a_trot_stays_a_trot_until_the_last_strides_before_a_jump(run_up):
    planted = filled((96, run_up, 0, 0.9), (150, run_up + 5), gait="trot", gravity=9.81).planted[30:62]
    assert (planted[:, FRONT_LEFT] == planted[:, HIND_RIGHT]).mean() > 0.8
    assert (planted[:, FRONT_LEFT] & planted[:, FRONT_RIGHT]).mean() < 0.1


def test_a_moment_over_the_speed_of_a_gallop_changes_no_gait():
    planted = filled((72, 7.9)).planted[20:52]
    assert (planted[:, FRONT_LEFT] == planted[:, HIND_RIGHT]).mean() > 0.85


def test_the_tail_swings_in_a_trot_and_the_head_stays_up_on_landing():
    motion = filled((96, 11, 0, 0.9), (150, 16), gait="trot", gravity=9.81).motion
    tail, head, chest = (motion.positions[:, wolf().skeleton.index[name]] for name in ("tail.6", "head", "chest"))
    assert np.ptp(tail[30:70, 0]) > 0.2 * wolf().leg_length
    assert (head - chest)[:, 2].min() > -0.02


def leaping_wolf():
    bpy.ops.wm.read_homefile(use_empty=True)
    armature = poise.add_wolf()
    bpy.context.scene.frame_end = 70
    for frame, armature.pose.bones["root"].location in ((1, (0, 0, 0)), (35, (0, -2, 0.55)), (70, (0, -4, 0))):
        armature.pose.bones["root"].keyframe_insert("location", frame=frame)
    return armature


def test_a_jump_falls_by_the_scenes_gravity_so_physics_finds_nothing_to_mend():
    armature = leaping_wolf()
    poise.inbetween(armature, style="Trot")
    assert not poise.check_physics(armature)
    motion = Rig.of(armature).read(np.arange(31.0, 40)).motion
    fall = 2 * np.polyfit(motion.times, motion.positions[:, :4, 2].mean(axis=1), 2)[0]
    assert fall == pytest.approx(-9.81, rel=0.15)


def test_a_scene_without_gravity_still_gets_its_jump():
    armature = leaping_wolf()
    bpy.context.scene.use_gravity = False
    assert poise.inbetween(armature).generated


def test_a_humanoids_style_is_refused_with_the_gaits():
    with pytest.raises(poise.PoiseError, match="walk, trot, gallop"):
        poise.inbetween(leaping_wolf(), style="sneaky")

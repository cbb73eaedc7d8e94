"""The model layer of stepping: leg IK, contacts, and the gait for a speed."""

from dataclasses import replace
from functools import cache

import bpy
import creature_rigs
import numpy as np
import pytest
from poise.addon.scene.rig import Rig
from poise.model_server.creatures.gait.fill import fill_gaps
from poise.model_server.creatures.gait.footing import Footing
from poise.model_server.creatures.gait.leg_ik import reach
from poise.model_server.creatures.gait.paws import ground_velocity, lock_paws, paw_points, planted_paws
from poise.model_server.creatures.gait.transfer import retarget_creature
from poise.model_server.creatures.gait.treadmill import treadmill
from poise.model_server.errors import PoiseError
from poise.model_server.inbetween.cycles import travelling
from poise.model_server.motion import rotations as rot
from poise.model_server.motion.contacts import runs
from poise.model_server.motion.direction import Contact, Direction, Timing
from poise.model_server.motion.motion import Motion

FPS = 24
BUILDS = {
    "dog": creature_rigs.dog,
    "stumpy dog": lambda: creature_rigs.dog(paws=False),
    "spider": creature_rigs.spider,
    "bird": creature_rigs.bird,
    "snake": creature_rigs.snake,
    "fish": creature_rigs.fish,
}
LEGGED = ("dog", "stumpy dog", "spider", "bird")


@cache
def body(name):
    bpy.ops.wm.read_homefile(use_empty=True)
    return Rig.of(BUILDS[name]()).creature


def standing(creature, *places):
    """Keys at (frame, ahead, left, up, degrees), in leg lengths, after one at the origin on frame 0."""
    frames, ahead, left, up, degrees = np.array([(0, 0, 0, 0, 0), *((*one, 0, 0, 0)[:5] for one in places)], float).T
    keys, turns = Motion.at_rest(creature.skeleton, frames / FPS), rot.about_z(np.radians(degrees))
    centre, keys.local[:, 0] = Footing(creature).centres(Motion.at_rest(creature.skeleton))[0], turns
    return replace(keys, root=centre + turns @ (keys.root[0] - centre) + np.c_[left, -ahead, up] * creature.leg_length)


def filled(creature, keys, rests=(True, True), **direction):
    times = np.arange(round(keys.times[0] * FPS), round(keys.times[-1] * FPS) + 1) / FPS
    return fill_gaps(creature, keys, times, floor=0, direction=Direction(rests=rests, **direction))


def slides(creature, motion, planted):
    """In leg lengths a second."""
    steps = rot.length(np.diff(paw_points(creature, motion), axis=0))[..., 0]
    return steps[planted[1:] & planted[:-1]] * FPS / creature.leg_length


def lag(planted, leader, follower):
    """By what share of a stride, from -0.5 to 0.5, one leg lands after another."""
    first, second = (np.array([start for start, _ in runs(planted[:, leg]) if start]) for leg in (leader, follower))
    turns = np.exp(2j * np.pi * (second[:, None] - first[len(first) // 2]) / np.diff(first).mean())
    return np.angle(turns.mean()) / (2 * np.pi)


@pytest.mark.parametrize("name", LEGGED)
@pytest.mark.parametrize("seed", range(3))
def test_legs_reach_any_near_target_and_keep_their_bones(name, seed):
    creature, random = body(name), np.random.default_rng(seed)
    rest = Motion.at_rest(creature.skeleton, np.arange(30.0))
    pose = replace(rest, local=rot.exp(random.normal(0, 0.05, (30, len(creature.skeleton), 3))))
    paws, hips = pose.positions[:, creature.feet], pose.positions[:, [leg.upper for leg in creature.legs]]
    targets = hips + rot.apply(rot.exp(random.normal(0, 0.4, paws.shape)), paws - hips) * random.uniform(
        0.65, 1, (30, 1, 1)
    )
    solved = reach(pose, creature.legs, targets)
    assert np.abs(solved.positions[:, creature.feet] - targets).max() < 1e-5
    assert np.allclose(solved.rotations[:, creature.feet], pose.rotations[:, creature.feet])
    assert np.allclose(solved.local @ rot.inverse(solved.local), np.eye(3))
    assert np.allclose(reach(pose, creature.legs, paws, soft=True).local, pose.local, atol=1e-6)


def test_a_target_out_of_reach_straightens_the_leg_toward_it():
    creature = body("dog")
    rest, leg = Motion.at_rest(creature.skeleton), creature.legs[2]
    hip, way = rest.positions[0, leg.upper], rot.unit(np.array([0.2, -0.5, -1]))
    paw = reach(rest, [leg], (hip + 9 * way)[None, None]).positions[0, leg.end]
    assert np.allclose(paw, hip + leg.length * way, atol=1e-5)


@pytest.mark.parametrize("name", LEGGED)
@pytest.mark.parametrize(
    "places", [[(96, 3)], [(72, 7)], [(96, 2, 2, 0, 100)], [(60, 0, 0, 0, 140)], [(60, -1.2)], [(48, 0, 0.7)]]
)
def test_every_paw_steps_and_is_still_between_steps(name, places):
    creature = body(name)
    keys = standing(creature, *places)
    result = filled(creature, keys)
    assert np.allclose(result.motion.positions[[0, -1]], keys.positions, atol=1e-9)
    assert all(len(runs(~leg)) for leg in result.planted.T) and result.planted.mean() > 0.3
    assert slides(creature, result.motion, result.planted).mean() < 0.02
    assert paw_points(creature, result.motion)[..., 2].min() > -0.01 * creature.leg_length
    assert rot.length(np.diff(result.motion.root, axis=0))[[0, -1]].max() < 0.005 * creature.leg_length


def test_the_gait_suits_the_speed():
    creature = body("dog")
    walk, trot, gallop = (
        filled(creature, standing(creature, (168, 6 * speed))).planted[30:-30] for speed in (1, 2.6, 6)
    )
    front_left, front_right, hind_left, hind_right = range(4)
    assert walk.sum(axis=1).min() >= 2 and 0.15 < lag(walk, hind_left, front_left) < 0.35
    assert abs(lag(trot, hind_left, front_right)) < 0.08 and abs(lag(trot, hind_left, hind_right)) > 0.42
    assert abs(lag(gallop, hind_left, hind_right)) < 0.25 and not gallop.any(axis=1).all()


def test_a_spider_always_stands_on_both_sides_and_its_neighbouring_legs_alternate():
    creature = body("spider")
    planted = filled(creature, standing(creature, (144, 4))).planted
    assert planted[:, ::2].sum(axis=1).min() >= 2 and planted[:, 1::2].sum(axis=1).min() >= 2
    assert abs(lag(planted, 0, 2)) > 0.35 and abs(lag(planted, 0, 1)) > 0.35


def test_it_faces_along_a_curve():
    creature = body("dog")
    motion, footing = filled(creature, standing(creature, (120, 3, 3, 0, 90))).motion[20:-20], Footing(creature)
    ways = np.gradient(footing.centres(motion), axis=0)
    assert np.abs(footing.headings(motion) - np.arctan2(ways[:, 0], -ways[:, 1])).max() < np.radians(12)


@pytest.mark.parametrize("speed", [1, 2.6, 6])
@pytest.mark.parametrize("spacing", [5, 11])
def test_keys_from_a_gait_bring_back_its_footfalls(speed, spacing):
    creature = body("dog")
    whole = filled(creature, standing(creature, (144, 5 * speed)))
    rows = np.arange(40, 96, spacing)
    again, truth = filled(creature, whole.motion[rows], (False, False)), slice(rows[0], rows[-1] + 1)
    assert (again.planted == whole.planted[truth]).mean() > 0.85
    assert rot.length(again.motion.positions - whole.motion.positions[truth]).mean() < 0.05 * creature.leg_length


@pytest.mark.parametrize("places", [[(20, 1, 0, 0.7), (40, 2)], [(60, 7, 0, 0.8), (110, 13)], [(40, 2, 0, 0.8)]])
def test_a_jump_crouches_and_then_flies_on_a_parabola(places):
    creature = body("dog")
    result, footing = filled(creature, standing(creature, *places)), Footing(creature)
    start, stop = max(runs(~result.planted.any(axis=1)), key=np.ptp)
    heights = (footing.centres(result.motion)[:, 2] - footing.height) / footing.unit
    times = result.motion.times[start:stop]
    parabola = np.polyfit(times, heights[start:stop], 2)
    assert stop - start > 8 and heights[:start].min() < -0.08 and result.planted[-1].all()
    assert parabola[0] < -3 and np.abs(np.polyval(parabola, times) - heights[start:stop]).max() < 0.03
    assert slides(creature, result.motion, result.planted).mean() < 0.03


def test_identical_keys_hold_and_a_crouch_keeps_the_paws():
    creature = body("dog")
    keys = standing(creature, (20, 0), (40, 0.1, 0, -0.2))
    keys = reach(keys, creature.legs, keys.positions[[0, 0, 0]][:, creature.feet])
    result = filled(creature, keys)
    assert np.abs(result.motion.positions[:21] - keys.positions[0]).max() < 1e-6
    assert result.planted.all() and slides(creature, result.motion, result.planted).max() < 1e-3


def test_a_snake_winds_along_its_own_track():
    creature = body("snake")
    motion = filled(creature, standing(creature, (120, 8))).motion[40:80]
    bones = rot.unit(np.diff(motion.positions[:, creature.chains[0].joints], axis=1))[:, 2:]
    steps = rot.unit(np.gradient(motion.positions[:, creature.chains[0].joints[3:]], axis=0))
    assert np.ptp(motion.positions[..., 0], axis=1).min() > 0.08 * creature.size
    assert -rot.dot(bones, steps).mean() > 0.95


def test_a_fish_swims_with_its_tail_and_keeps_its_head_straight():
    creature = body("fish")
    sways = filled(creature, standing(creature, (120, 12))).motion[30:90].positions[..., 0]
    head, tip = sways[:, creature.backbone[-1]], sways[:, creature.chains_of("tail")[0].joints[-1]]
    assert np.ptp(tip) > max(0.1 * creature.size, 2 * np.ptp(head)) and len(runs(tip > 0)) >= 2


def test_spread_wings_beat_in_the_air():
    creature = body("bird")
    keys = standing(creature, (48, 20))
    result = filled(creature, replace(keys, root=keys.root + 3 * rot.UP))
    left, right = (result.motion.positions[:, wing.joints[-1], 2] for wing in creature.chains_of("wing"))
    assert not result.planted.any() and np.allclose(left, right) and len(runs(left > left[0] + 0.05)) >= 3


def test_timing_and_contacts_are_followed():
    creature = body("dog")
    keys = standing(creature, (72, 2))
    usual, late = filled(creature, keys), filled(creature, keys, timings=[Timing(0, 3, favour=-1)])
    assert late.motion.root[36, 1] > usual.motion.root[36, 1] + 0.3 * creature.leg_length
    assert slides(creature, late.motion, late.planted).mean() < 0.02
    lift, land = runs(~usual.planted[:, 0])[1]
    held = filled(creature, keys, contacts=[Contact("front_paw.L", lift / FPS, (lift + 4) / FPS)])
    assert held.planted[lift : lift + 5, 0].all() and slides(creature, held.motion, held.planted).mean() < 0.03
    freed = filled(creature, keys, contacts=[Contact("front_paw.L", land / FPS, (land + 5) / FPS, planted=False)])
    assert usual.planted[land + 1 : land + 5, 0].all() and not freed.planted[land + 1 : land + 5, 0].any()


@pytest.mark.parametrize("name", BUILDS)
@pytest.mark.parametrize("seed", range(8))
def test_any_keys_are_met_and_approached_without_a_jump(name, seed):
    creature, random = body(name), np.random.default_rng(seed)
    frames = np.cumsum(random.choice([1, 2, 5, 12, 30], 6))
    moves = random.normal(0, 1, (6, 4)) * (0.06, 0.02, 0, 2) * np.diff(frames, prepend=0)[:, None]
    places = np.cumsum(moves * (random.random((6, 1)) > 0.2), axis=0)
    places[:, 2] = random.choice([0, 0, 0, -0.1, 0.5], 6)
    keys = standing(creature, *np.c_[frames, places])
    keys = replace(keys, local=rot.exp(random.normal(0, 0.04 * (seed % 4), (*keys.local.shape[:2], 3))) @ keys.local)
    times = np.unique(np.r_[np.arange(frames[-1]), frames - 1e-3, frames, frames[:-1] + 1e-3]) / FPS
    direction = Direction(rests=(bool(seed % 2), seed < 4))
    motion = fill_gaps(creature, keys, times, floor=0, direction=direction).motion
    assert np.isfinite(motion.positions).all()
    assert np.allclose(motion.positions[times.searchsorted(keys.times - 1e-9)], keys.positions, atol=1e-9)
    is_near = np.diff(times) < 1e-4
    assert rot.length(np.diff(motion.positions, axis=0))[is_near].max() < 0.03 * creature.leg_length


def test_too_few_or_broken_keys_are_refused():
    creature = body("dog")
    keys = standing(creature, (10, 1))
    with pytest.raises(PoiseError, match="two key poses"):
        filled(creature, keys[:1])
    with pytest.raises(PoiseError, match="not a finite number"):
        filled(creature, replace(keys, root=keys.root * np.nan))


@pytest.mark.parametrize("speed", [1, 2.5])
def test_the_ground_under_motion_in_place_is_found(speed):
    creature = body("dog")
    walk = filled(creature, standing(creature, (144, 5 * speed)))
    motion, planted = walk.motion[48:97], walk.planted[48:97]
    velocity = (motion.root[-1] - motion.root[0]) / 2 * (0, 1, 0)
    in_place = travelling(motion, -velocity, 0)
    assert np.allclose(ground_velocity(creature, in_place), velocity, atol=0.05 * abs(velocity[1]))
    assert np.allclose(treadmill(creature, in_place[::4]), velocity, atol=0.15 * abs(velocity[1]))
    assert (planted_paws(creature, in_place, 0, velocity) == planted).mean() > 0.88
    assert not ground_velocity(creature, motion).any()


def test_stepping_on_the_spot_and_then_standing_is_no_treadmill():
    creature = body("dog")
    motion = filled(creature, standing(creature, (96, 3))).motion[::6]
    in_place = replace(motion, root=motion.root * (1, 0, 1))
    held = Motion.joined([in_place, replace(in_place[-1:], times=in_place.times[-1:] + 0.5)])
    assert treadmill(creature, in_place[3:-3]).any() and not treadmill(creature, held).any()


def test_locked_paws_stop_sliding():
    creature = body("dog")
    walk = filled(creature, standing(creature, (96, 3)))
    drifting = travelling(walk.motion, np.array([0.05, 0, 0]), 0)
    locked = lock_paws(creature, drifting, walk.planted)
    assert slides(creature, locked, walk.planted).mean() < 0.1 * slides(creature, drifting, walk.planted).mean()


@pytest.mark.parametrize("names", [("dog", "stumpy dog"), ("stumpy dog", "dog")])
def test_a_turn_on_other_legs_keeps_its_paws_planted(names):
    source, target = map(body, names)
    walk = filled(source, standing(source, (96, 2, 2, 0, 100)))
    moved, loose = (retarget_creature(source, walk.motion, target, keep_feet=keep) for keep in (True, False))
    assert slides(target, moved, walk.planted).mean() < min(0.02, 0.3 * slides(target, loose, walk.planted).mean())
    assert np.abs(paw_points(target, moved)[walk.planted, 2]).max() < 0.02 * target.leg_length


def test_retargeting_onto_the_same_body_changes_next_to_nothing():
    creature = body("dog")
    motion = filled(creature, standing(creature, (72, 7))).motion
    same = retarget_creature(creature, motion, creature)
    assert rot.length(same.positions - motion.positions).max() < 0.02 * creature.leg_length

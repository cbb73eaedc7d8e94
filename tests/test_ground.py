import runpy

import bpy
import numpy as np
import poise
import pytest
import sets
from bodies import humanoid
from built_rigs import empty_scene, rigify
from ground_fit import Played, add_mesh, ground_heights, measure
from keyed_shots import HIPS_HEIGHT, curve_of, curves_of, go_to, key_at, millimetres, nudge, play, where
from poise.model_server.ground.adapt import Options, adapt_to_ground
from poise.model_server.ground.site import Site
from poise.model_server.ground.smoothing import smoothed
from poise.model_server.ground.terrain import Terrain
from poise.model_server.motion.contacts import sole_points
from poise.model_server.steps import finish
from retarget_slide import add_armature
from secondary_motion import repeat
from walks import performing, plank, walk

ORIGIN, AHEAD = np.zeros(3), np.array([0.0, -1.0, 0.0])
TIMES = np.arange(72) / 24
GROUNDS = {"up": sets.stairs(0.17), "down": sets.stairs(-0.17), "uphill": sets.slope(20), "downhill": sets.slope(-20)}


def laid(corners):
    return sets.profile(corners, ORIGIN, AHEAD)


def adapted(body, motion, triangles):
    site = Site.along(triangles, motion.times, motion.positions, 0.0, body.leg_length)
    return finish(adapt_to_ground(body, motion, site, Options())).motion


def assert_fits(source, armature, ground):
    figures = measure(source, Played(armature), ground)
    assert figures["planted cm"] < 1 and figures["inside cm"] < 1.5, figures
    assert figures["slide cm/s"] < figures["was"] + 3, figures
    assert figures["knee deg/s"] < 900 and figures["hips m/s2"] < 20, figures


def test_terrain_agrees_with_blenders_rays_on_a_heap_of_triangles():
    random = np.random.default_rng(0)
    empty_scene()
    heap = random.uniform(-2, 2, (300, 1, 3)) + random.normal(size=(300, 3, 3)) * random.uniform(0, 1, (300, 1, 1))
    heap[..., 2], points = 0.02 * heap[..., 2] + 1, random.uniform(-3, 3, (500, 3))
    heights = Terrain(heap, np.full(2, -3.0), np.full(2, 3.0)).heights(points, np.inf, 0.0)
    assert np.abs(heights - ground_heights(add_mesh(heap), points)).max() < 1e-4 and 0.3 < (heights > 0).mean() < 0.95


@pytest.mark.parametrize("seed", range(4))
def test_a_smoothed_curve_keeps_its_bounds_and_starts_early(seed):
    times = np.sort(np.linspace(0, 2, 200) + np.random.default_rng(seed).uniform(0, 0.008, 200))
    lower = np.where(np.abs(times - 1) < 0.1, 1.0, -np.inf)
    curve = smoothed(times, np.zeros(200), 8.0, lower)
    assert (curve >= lower).all() and curve.max() < 1.2 and np.abs(np.diff(curve) / np.diff(times)).max() < 4


def test_level_ground_changes_nothing_but_the_height():
    body = humanoid()
    motion = walk(body, TIMES)
    assert (
        np.abs(
            adapted(body, motion, laid(np.array([(-9, 0.3), (9, 0.3)]))).positions - motion.positions - (0, 0, 0.3)
        ).max()
        < 0.01
    )


@pytest.mark.parametrize("size", [0.01, 60.0])
def test_size_does_not_matter(size):
    plain, sized = (
        adapted(body := humanoid(one), walk(body, TIMES), one * laid(sets.stairs(0.17, first=0.713))).positions / one
        for one in (1, size)
    )
    assert np.abs(plain - sized).mean() < 1e-3


def test_a_roof_is_not_ground_and_a_climb_that_is_keyed_already_is_not_doubled():
    body = humanoid()
    stairs, roof = laid(GROUNDS["up"]), laid(np.array([(-9, 4.0), (9, 4.0)]))
    once = adapted(body, walk(body, TIMES), stairs)
    assert np.array_equal(adapted(body, walk(body, TIMES), np.r_[stairs, roof]).positions, once.positions)
    again = adapted(body, once, stairs)
    assert np.abs(sole_points(body, again) - sole_points(body, once))[[18, 44, 68], 0].max() < 0.02
    assert np.abs(again.root - once.root).max() < 0.1


@pytest.mark.parametrize("name", GROUNDS)
def test_feet_stand_on_the_ground_and_clear_its_edges(name):
    rig = performing(walk)
    source, ground = Played(rig), add_mesh(laid(GROUNDS[name]))
    assert not poise.adapt_to_ground(rig, ground).notes
    assert_fits(source, rig, ground)
    result = Played(rig)
    # Both ends of a sole are on the tread or the slope, in the middle of a stance.
    flat = (result.soles[..., 2] - ground_heights(ground, result.soles))[[18, 44], 0]
    assert np.abs(flat).max() < 0.01


def test_real_walks_fit_stairs_and_a_slope(shared, tmp_path):
    corpus, clip = runpy.run_path(str(shared / "corpus/unpack.py")), tmp_path / "walk.bvh"
    corpus["write_bvh"](next(one for one in corpus["clips"](split="val") if one.row["clip"] == "39_01"), clip)
    empty_scene()
    rig = add_armature(str(clip))
    bpy.context.scene.frame_end = 74
    source = Played(rig)
    for name in ("up", "down", "uphill"):
        ground = add_mesh(sets.profile(GROUNDS[name], *source.motion.root[[0, -1]]))
        poise.adapt_to_ground(rig, ground)
        assert_fits(source, rig, ground)


def test_rigify_climbs_on_its_ik_feet():
    empty_scene()
    rig = performing(walk, rigify(), seconds=1.5)
    source, ground = Played(rig), add_mesh(laid(sets.stairs(0.17, first=0.3)))
    poise.adapt_to_ground(rig, ground)
    assert_fits(source, rig, ground)
    assert not any("DEF-" in path or "thigh_fk" in path for path, _ in curves_of(rig))


def test_a_cycle_is_keyed_out_over_the_stairs():
    rig = performing(walk, seconds=1.1, fps=20)
    repeat(rig)
    bpy.context.scene.frame_end = 60
    keys, source, ground = curves_of(rig), Played(rig), add_mesh(laid(GROUNDS["up"]))
    poise.adapt_to_ground(rig, ground)
    assert not poise.update(rig).notes
    assert_fits(source, rig, ground)
    climbing, curve = play(rig, range(1, 61)), curve_of(rig, HIPS_HEIGHT)
    nudge(min(curve.keyframe_points, key=lambda key: abs(key.co.x - 48)), value=-0.03)
    poise.update(rig)
    assert 25 < millimetres(play(rig, range(1, 61)), climbing) < 35
    poise.revert(rig)
    assert curves_of(rig) == keys


def test_a_highest_step_takes_one_stair_at_a_time():
    rig = performing(walk, seconds=4)
    source, ground = Played(rig), add_mesh(laid(GROUNDS["up"]))
    poise.adapt_to_ground(rig, ground, highest_step=0.17)
    assert_fits(source, rig, ground)
    stood = Played(rig).soles[..., 2].min(axis=2)[source.planted()]
    assert np.unique(np.round(stood / 0.17)).tolist() == list(range(8))


@pytest.mark.parametrize("corners", [sets.slope(20, first=-2), sets.stairs(0.17, first=0.2, tread=0.6)])
def test_hands_that_were_on_the_floor_meet_the_ground(corners):
    rig = performing(plank, seconds=1)
    hands, ground = ("hand.L", "hand.R"), add_mesh(laid(corners))
    before = play(rig, (1, 12, 24), hands)
    assert not poise.adapt_to_ground(rig, ground).notes
    after = play(rig, (1, 12, 24), hands)
    assert after[..., 2].min() > 0.15 and np.ptp(after, axis=0).max() < 0.005
    assert np.abs(after[..., 2] - ground_heights(ground, after) - before[..., 2]).max() < 0.01


def test_update_follows_the_ground_and_revert_restores_the_keys():
    rig = performing(walk)
    source, ground = curves_of(rig), add_mesh(laid(GROUNDS["up"]))
    poise.adapt_to_ground(rig, ground)
    once = play(rig, (20, 50))
    poise.adapt_to_ground(rig, ground)
    assert millimetres(play(rig, (20, 50)), once) < 0.01
    ground.location.z = 0.2
    poise.update(rig)
    assert millimetres(play(rig, (20, 50)), np.add(once, (0, 0, 0.2))) < 5
    ground.name = "Renamed"
    with pytest.raises(poise.PoiseError, match="renamed or deleted"):
        poise.update(rig)
    poise.revert(rig)
    assert curves_of(rig) == source


def test_an_edit_on_the_stairs_holds_and_does_not_leave_the_climb_in_the_source():
    rig = performing(walk)
    flat = play(rig, range(1, 62))
    poise.adapt_to_ground(rig, add_mesh(laid(GROUNDS["up"])))
    climbing = play(rig, range(1, 62))
    curve = curve_of(rig, HIPS_HEIGHT)
    frame = round(min((key.co.x for key in curve.keyframe_points), key=lambda at: abs(at - 48)))
    nudge(key_at(curve, frame), value=-0.04)
    go_to(frame)
    seen = where(rig)
    for _ in range(2):
        poise.update(rig)
        updated = play(rig, range(1, 62))
        assert millimetres(updated[frame - 1], seen) < 2 and millimetres(updated, climbing) < 60
    poise.revert(rig)
    assert millimetres(play(rig, range(1, 62)), flat) < 45


def test_bad_requests_are_named_and_change_nothing():
    rig = performing(walk, seconds=0.5)
    source, ground, far = curves_of(rig), add_mesh(laid(GROUNDS["up"])), add_mesh(laid(GROUNDS["up"]) + 99)
    for message, chosen, options in [
        ("passes over none", far, {}),
        ("has no surface", rig, {}),
        ("Give a mesh", "Ground", {}),
        ("clearance", ground, {"clearance": -1}),
        ("highest step", ground, {"highest_step": np.nan}),
        ("from 0 to 3", ground, {"lean": 9}),
    ]:
        with pytest.raises(poise.PoiseError, match=message):
            poise.adapt_to_ground(rig, chosen, **options)
    assert curves_of(rig) == source
    ground.keyframe_insert("location", frame=1)
    ground.location.z = 1
    ground.keyframe_insert("location", frame=9)
    assert "ground moves" in poise.adapt_to_ground(rig, ground).notes[0]

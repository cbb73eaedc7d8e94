"""Dense motion into key poses and fitted curves, and what edits, other passes and Revert make of it."""

from dataclasses import replace
from itertools import combinations, pairwise

import bpy
import numpy as np
import poise
import pytest
from keyed_shots import (
    HIPS_HEIGHT,
    bag_of,
    blocked,
    curve_of,
    curves_of,
    generated_frames,
    key_at,
    millimetres,
    nudge,
    own_keys,
    play,
)
from poise.addon.scene import jobs, record
from poise.addon.scene.keys import KEYFRAME, LINEAR, generated_keys, write_keys
from poise.addon.scene.workspace import Workspace
from poise.model_server.motion import rotations as rot
from poise.model_server.motion.motion import Motion
from poise.model_server.rigs.standard import BODY
from poise.model_server.steps import finish
from poise.model_server.unbake import cleaning, poses

FRAMES = np.arange(1.0, 32)
RAW = {"smoothing": 0, "plant_feet": False}


def bake(curve, values):
    keys = generated_keys(FRAMES, values)
    keys["type"], keys["interpolation"] = KEYFRAME, LINEAR
    write_keys(curve, keys)


@pytest.fixture
def rig():
    """A hop with a key on every frame, as an importer leaves it."""
    rig = blocked()
    for curve in bag_of(rig).fcurves:
        bake(curve, np.array([curve.evaluate(frame) for frame in FRAMES]))
    return rig


def poses_of(rig):
    return sorted({frame for *_, frame in own_keys(rig)})


def count_keys(rig):
    return sum(len(curve.keyframe_points) for curve in bag_of(rig).fcurves)


def test_few_whole_poses_play_within_the_tolerance_and_revert_is_exact(rig):
    finger = next(bone for bone in rig.pose.bones if "index" in bone.name).path_from_id("rotation_quaternion")
    wiggle = bag_of(rig).fcurves.new(finger, index=1)
    bake(wiggle, 0.3 * np.sin(FRAMES / 4))
    dense, before, count = curves_of(rig), play(rig), count_keys(rig)
    poise.unbake(rig, tolerance=0.005, **RAW)
    assert poses_of(rig) == pytest.approx([1, 11, 21, 31], abs=1) and count_keys(rig) < count / 4
    assert np.linalg.norm(play(rig) - before, axis=-1).max() < 0.005
    assert len(wiggle.keyframe_points) < 12 and wiggle.evaluate(6) == pytest.approx(0.3 * np.sin(1.5), abs=0.01)
    unbaked = curves_of(rig)
    poise.update(rig)
    assert curves_of(rig) == unbaked
    poise.unbake(rig, tolerance=0.1, spacing=1)
    poise.unbake(rig, tolerance=0.005, **RAW)
    assert curves_of(rig) == unbaked
    poise.revert(rig)
    assert curves_of(rig) == dense and record.PROPERTY not in rig.animation_data.action


def test_ranges_leave_the_rest_and_can_overlap(rig):
    dense, before = curves_of(rig), play(rig)
    poise.unbake(rig, 6, 20, keys=[9, 15])
    outside = np.r_[0:6, 19:31]
    assert [frame for frame in poses_of(rig) if 6 < frame < 20] == [9, 15]
    assert millimetres(play(rig)[outside], before[outside]) < 0.01
    poise.unbake(rig, 12, 28)
    poise.unbake(rig, 4, 21)
    assert millimetres(play(rig), before) < 50
    poise.revert(rig)
    assert curves_of(rig) == dense


def test_the_detail_follows_edits_and_revert_keeps_them(rig):
    hips = curve_of(rig, HIPS_HEIGHT)
    bake(hips, np.array([hips.evaluate(frame) for frame in FRAMES]) + 0.05 * (abs(FRAMES - 16) < 2))
    before = play(rig)
    poise.unbake(rig, tolerance=0.003, keys=[11, 21], **RAW)
    nudge(key_at(hips, 11), value=0.1)
    for curve in bag_of(rig).fcurves:
        for key in curve.keyframe_points:
            nudge(key, frames=np.interp(key.co.x, (11, 21), (0, 10)))
    for tool in (poise.update, poise.revert):
        tool(rig)
        rises = (play(rig, [1, 11, 21, 31, 41]) - before[[0, 10, 15, 20, 30]])[:, 0, 2]
        assert rises == pytest.approx([0, 0.1, 0.05, 0, 0], abs=0.004)
    assert len(hips.keyframe_points) == len(FRAMES)


def test_the_poses_are_the_animators_for_other_tools(rig, tmp_path):
    dense = curves_of(rig)
    poise.unbake(rig, keys=[7, 19])
    own = own_keys(rig)
    poise.inbetween(rig)
    assert own_keys(rig) == own
    poise.clear_generated(rig)
    assert own_keys(rig) == own and not generated_frames(rig)
    rig.pose.bones["head"].name = "skull"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    poise.revert(bpy.context.object)
    assert curves_of(bpy.context.object) == {
        (path.replace('"head"', '"skull"'), at): dense[path, at] for path, at in dense
    }


def test_flipped_quaternions_cost_no_keys(rig):
    before = play(rig)
    for curve in bag_of(rig).fcurves:
        if curve.data_path.endswith("quaternion"):
            bake(curve, np.array([curve.evaluate(frame) for frame in FRAMES]) * np.where(FRAMES % 7 < 3, 1, -1))
    count = count_keys(rig)
    poise.unbake(rig, tolerance=0.01, **RAW)
    assert count_keys(rig) < count / 4 and millimetres(play(rig), before) < 10


def test_refusing_or_stopping_changes_nothing(rig):
    dense = curves_of(rig)
    for options in ({"tolerance": 0}, {"spacing": -1}, {"smoothing": 2}, {"keys": 3}, {"keys": [40]}, {"keys": "ab"}):
        with pytest.raises(poise.PoiseError, match=r"The (tolerance|spacing|smoothing|key pose)"):
            poise.unbake(rig, **options)
    job = jobs.Job(rig, poise.unbake.in_steps(rig))
    while job.share < 0.9:
        job.advance(0)
    job.stop()
    curve_of(rig, HIPS_HEIGHT).lock = True
    with pytest.raises(poise.PoiseError, match="is locked"):
        poise.unbake(rig)
    assert curves_of(rig) == dense and record.PROPERTY not in rig.animation_data.action
    with pytest.raises(poise.PoiseError, match="few keys"):
        poise.unbake(blocked())


def test_too_many_frames_are_refused_before_any_keys_are_read(rig, monkeypatch):
    curve_of(rig, HIPS_HEIGHT).keyframe_points.insert(30_000, 0)
    monkeypatch.delattr(Workspace, "open")
    for tool in (poise.unbake, poise.inbetween):
        with pytest.raises(poise.PoiseError, match="limit is 25,000"):
            tool(rig, 1, 90_000)


def test_the_operator_takes_the_sidebars_settings(rig):
    poise.register()
    try:
        bpy.context.scene.poise_workflow.spacing = 2
        assert bpy.ops.poise.unbake() == {"FINISHED"} and poses_of(rig) == [1, 31]
    finally:
        poise.unregister()


def standing(count=60):
    motion = Motion.at_rest(BODY.skeleton, np.arange(count) / 30)
    local = motion.local.copy()
    for leg in BODY.legs:
        local[:, [leg.upper, leg.middle, leg.end]] = rot.exp(np.outer([-0.4, 0.8, -0.4], [1, 0, 0]))
    return replace(motion, local=local)


def test_smoothing_takes_out_noise_and_spikes_and_keeps_free_fall():
    still, random = standing(), np.random.default_rng(0)
    falling = replace(still, root=still.root - 4.9 * still.times[:, None] ** 2 * rot.UP)
    noise = random.normal(0, 0.01, (*still.local.shape[:2], 3))
    noise[30, 3] = 1
    mended, glitches = cleaning.without_glitches(BODY, replace(falling, local=rot.exp(noise) @ falling.local))
    cleaned = cleaning.without_jitter(BODY, mended, 0.5)
    assert glitches.tolist() == [30]
    left = rot.log(cleaned.local @ rot.inverse(falling.local))
    assert np.abs(cleaned.root - falling.root).max() < 1e-6 and np.abs(left).max() < 0.05
    assert np.diff(left, 2, axis=0).std() < 0.35 * np.diff(noise[:25], 2, axis=0).std()


@pytest.mark.parametrize(
    ("angles", "fps"),
    [([0, 0.6, 1.2, 0.6], 30), ([0, 1.2, 1.2, 1.2, 1.2], 30), ([0, 0.5, 0] * 4, 30), ([0, 0.8], 12)],
    ids=["jab", "snap", "shake", "wave"],
)
def test_fast_motion_is_neither_a_glitch_nor_jitter(angles, fps):
    motion = replace(standing(), times=np.arange(60) / fps)
    motion.local[20 : 20 + len(angles), BODY.arms[0].upper] = rot.about_z(np.array(angles))
    mended, glitches = cleaning.without_glitches(BODY, motion)
    moved = cleaning.without_jitter(BODY, mended, 1).positions - motion.positions
    assert not len(glitches) and rot.length(moved).max() < 0.02 * BODY.leg_length


def test_joints_that_make_up_for_a_glitch_are_mended_with_it():
    still = standing()
    world = still.rotations.copy()
    world[30, 0] = rot.exp(np.array([2.5, 0, 0]))
    mended, glitches = cleaning.without_glitches(BODY, still.with_rotations(world))
    assert glitches.tolist() == [30] and np.abs(mended.positions - still.positions).max() < 1e-6


def test_a_mended_glitch_is_reported_and_can_be_kept(rig):
    sound = play(rig, [16])
    nudge(key_at(curve_of(rig, HIPS_HEIGHT), 16), value=0.5)
    jumped = play(rig, [16])
    (note,) = poise.unbake(rig).notes
    assert "jump at frame 16." in note and millimetres(play(rig, [16]), sound) < 30
    assert not poise.unbake(rig, smoothing=0).notes and millimetres(play(rig, [16]), jumped) < 30


def test_a_creeping_foot_stands_still_at_any_level():
    still = standing()
    creeping = replace(still, root=still.root + np.outer(still.times, (0.03, 0, 0)) + 3 * rot.UP)
    feet = [motion.positions[:, BODY.feet] for motion in (creeping, cleaning.without_slide(BODY, creeping))]
    assert np.ptp(feet[1], axis=0).max() < 0.05 * np.ptp(feet[0], axis=0).max()


@pytest.mark.parametrize("seed", range(3))
def test_no_other_poses_cost_less(seed):
    still = standing(10)
    motion = replace(still, root=np.random.default_rng(seed).normal(0, 0.04, (10, 3)).cumsum(axis=0))

    def cost(chosen):
        line = np.stack([np.interp(range(10), chosen, axis[chosen]) for axis in motion.root.T], axis=1)
        return ((line - motion.root) ** 2).sum() / 30 / BODY.leg_length**2 + poses.PRICE * len(chosen)

    choices = [[0, *inner, 9] for count in range(5) for inner in combinations(range(1, 9), count)]
    best = min((one for one in choices if all(b - a >= 2 for a, b in pairwise(one))), key=cost)
    assert finish(poses.choose_poses(BODY, motion, 2 / 30, np.zeros(10, dtype=bool))).tolist() == best

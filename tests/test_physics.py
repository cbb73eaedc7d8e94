"""The physics pass, judged by the measurements in physics_shots.py."""

from dataclasses import replace

import numpy as np
import physics_shots as shots
import pytest
from physics_shots import jump, keyed, person, pose
from poise.model_server.errors import PoiseError
from poise.model_server.motion.contacts import find_floor, planted_feet, sole_points
from poise.model_server.motion.motion import Motion
from poise.model_server.physics.mass import MassModel
from poise.model_server.physics.solve import apply_physics
from scipy.spatial.transform import Rotation

BODY = person()
MID_AIR = slice(21, 34)  # of the default jump


def mended(motion, body=BODY, **options):
    return apply_physics(body, motion, **{"floor": 0.0, **options})


def moved(a, b):
    return np.linalg.norm(a.positions - b.positions, axis=-1)


@pytest.mark.parametrize("eased", [False, True])
@pytest.mark.parametrize(("air", "rise", "far"), [(22, 0.35, 0), (10, 0.6, 0.5), (16, 0.4, 1.5)])
def test_mistimed_jump_falls_freely_from_planted_feet(air, rise, far, eased):
    motion = keyed(BODY, jump(air, rise, far), eased=eased)
    result, flight = mended(motion), slice(19, 16 + air)
    assert shots.off_free_fall(motion, flight) > 0.03
    assert shots.off_free_fall(result, flight) < 0.012
    assert shots.ground_force(result)[:, 2].min() > -0.35 and shots.ground_force(result)[:, 2].max() < 3.7
    down = sole_points(BODY, motion)[..., 2].min(axis=2) < 0.001
    assert down.mean() > 0.5 and moved(result, motion)[:, BODY.feet][down].max() < 0.002
    assert sole_points(BODY, result)[..., 2].min() > -0.002
    assert shots.knee_angles(result).min() > -0.1


def test_take_off_is_one_push_and_the_feet_stay_down_for_it():
    motion = keyed(BODY, jump(), eased=True)
    result = mended(motion)
    assert shots.ground_force(motion)[13:19, 2].min() < 0
    assert shots.ground_force(result)[13:19, 2].min() > 1
    assert sole_points(BODY, motion)[18, ..., 2].min() > 0.01 > sole_points(BODY, result)[18, ..., 2].min()


def test_stiff_jump_gains_a_crouch_and_a_soft_landing():
    stand, times = Motion.at_rest(BODY.skeleton, np.arange(60) / 24), np.arange(-22, 38) / 24
    motion = replace(stand, root=stand.root + np.outer(np.maximum(9.81 / 2 * times * (2 / 3 - times), 0), (0, 0, 1)))
    result = mended(motion)
    assert shots.ground_force(result)[:, 2].max() < shots.ground_force(motion)[:, 2].max() / 2
    knees = shots.knee_angles(result)
    assert knees[:22].max() > 50 and knees[38:].max() > 50
    assert np.abs(np.diff(knees[40:], 2)).max() < 12  # it stands up again without a pop


def test_backflip_keeps_its_angular_momentum_and_lands_as_keyed():
    motion, mass = shots.backflip(BODY), MassModel.of(BODY)
    result = mended(motion)
    before, after = (shots.angular_momentum(x, mass)[17:35, 0] for x in (motion, result))
    assert np.ptp(before) > 0.3 * np.abs(before).mean()
    assert np.ptp(after) < 0.03 * np.abs(after).mean()
    assert moved(result, motion)[44:].max() < 0.06


def test_drop_lands_from_where_it_starts():
    motion = keyed(BODY, {0: pose(height=2.5, feet=(0, 1.55, 20)), 16: pose(), 34: pose()})
    result = mended(motion, pinned=np.arange(35) == 0)
    assert shots.off_free_fall(result, slice(0, 15)) < 0.01
    assert result.root[:, 2].min() < 0.8


def test_toppling_lean_gets_its_pressure_inside_the_feet():
    lean, mass = pose(0.3, 0.91, 20), MassModel.of(BODY)
    motion = keyed(BODY, {0: pose(), 24: lean, 48: lean, 72: pose(height=0.96)})
    result, tips_of_toes = mended(motion), 0.19
    assert -shots.pressure_centre(motion, mass)[:, 1].min() > 0.3
    assert -shots.pressure_centre(result, mass)[:, 1].min() < tips_of_toes
    assert moved(result, motion)[:, BODY.feet].max() < 0.001


def test_weight_shifts_over_the_standing_foot():
    lifted = pose(feet=(0.1, 0.3, 30), right=(0, 0, 0))
    result = mended(keyed(BODY, {0: pose(), 12: pose(), 24: lifted, 60: lifted}))
    assert np.abs(shots.centre(result)[40, 0] - shots.joint(result, "foot.R")[40, 0]) < 0.045


def test_sudden_dash_is_held_to_friction():
    motion = keyed(
        BODY, {0: pose(), 12: pose(), 18: pose(0.6, feet=(0.6, 0, 0)), 36: pose(0.6, 0.96, feet=(0.6, 0, 0))}
    )
    before, after = (shots.ground_force(x) for x in (motion, mended(motion)))
    assert (np.abs(before[:, 1]) - before[:, 2]).max() > 2
    assert (np.abs(after[:, 1]) - after[:, 2]).max() < 0.2


def test_sound_motion_is_left_alone():
    standing = Motion.at_rest(BODY.skeleton, np.arange(20) / 24)
    squat = keyed(BODY, {0: pose(), 24: pose(-0.15, 0.68, 35, 60), 48: pose(height=0.96)})
    for motion in (standing, squat):
        assert moved(mended(motion), motion).max() < 1e-5
    once = mended(keyed(BODY, jump(16)))
    assert moved(mended(once), once).mean() < 0.005


@pytest.mark.parametrize("frames", [[27], [17, 37], [0, 12, 17, 27, 37, 42, 60]])
def test_pinned_frames_are_exact_and_leave_no_spike(frames):
    motion = keyed(BODY, jump())
    result = mended(motion, pinned=np.isin(np.arange(len(motion)), frames))
    assert np.array_equal(result.root[frames], motion.root[frames])
    assert np.array_equal(result.local[frames], motion.local[frames])
    before, after = (np.abs(np.diff(x.root, 2, axis=0)).max() for x in (motion, result))
    assert after < 2 * before


def test_strength_blends():
    motion = keyed(BODY, jump())
    none, half, full = (shots.centre(mended(motion, strength=strength))[27, 2] for strength in (0, 0.5, 1))
    assert none == shots.centre(motion)[27, 2]
    assert half == pytest.approx((none + full) / 2, abs=0.005) and full > none + 0.2


@pytest.mark.parametrize("options", [{"spine": 0, "extras": False}, {"spine": 6}, {"legs": 0.4}, {"legs": 1.5}])
def test_any_build(options):
    body = person(**options)
    result = mended(keyed(body, jump()), body)
    assert shots.off_free_fall(result, MID_AIR) < 0.015
    assert sole_points(body, result)[..., 2].min() > -0.002


@pytest.mark.parametrize("size", [0.01, 100])
def test_size_place_and_heading_do_not_matter(size):
    body, turn, place = person(size=size), Rotation.from_euler("z", size).as_matrix(), size * np.array([30, -7, 4])
    motion = keyed(body, jump(far=1))
    local = motion.local.copy()
    local[:, 0] = turn @ local[:, 0]
    result = mended(
        replace(motion, root=motion.root @ turn.T + place, local=local), body, floor=place[2], gravity=9.81 * size
    )
    expected = mended(keyed(BODY, jump(far=1)))
    assert np.abs((result.positions - place) @ turn / size - expected.positions).max() < 0.002


@pytest.mark.parametrize("fps", [12, 120])
def test_frame_rate_hardly_matters(fps):
    result, expected = (mended(keyed(BODY, jump(), fps=rate)) for rate in (fps, 24))
    assert result.root[:, 2].max() == pytest.approx(expected.root[:, 2].max(), abs=0.1)


def test_cycle_keeps_its_seam():
    apex = pose(height=1.2, feet=(0, 0.3, 20))
    motion = keyed(BODY, {0: apex, 6: pose(), 10: pose(-0.1, 0.75, 25), 14: pose(), 20: apex})
    result = mended(motion)
    assert moved(result, motion).max() > 0.02
    assert np.allclose(result.positions[0], result.positions[-1])
    heights = shots.centre(result)[[-2, 0, 1], 2]
    assert np.diff(heights, 2) * 24**2 == pytest.approx(-9.81, rel=0.1)


def test_endless_jump_is_refused_with_its_frames():
    with pytest.raises(PoiseError, match=r"jump in frames 2\d to 9\d lasts too long"):
        mended(keyed(BODY, jump(air=80, rise=0.6)))


def test_teleport_is_refused_with_its_frames():
    motion = Motion.at_rest(BODY.skeleton, np.arange(100, 200) / 24)
    with pytest.raises(PoiseError, match=r"no possible motion near the one in frames 1[34]\d to 1[56]\d"):
        mended(replace(motion, root=motion.root + np.outer(np.arange(100) > 50, (5, 0, 0))))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"gravity": 0}, "gravity"),
        ({"gravity": np.nan}, "gravity"),
        ({"strength": 1.5}, "strength"),
        ({"floor": np.inf}, "floor"),
        ({"pinned": np.ones(3, dtype=bool)}, "pins"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(PoiseError, match=message):
        mended(keyed(BODY, jump()), **options)


def test_bad_motion_is_refused():
    motion = keyed(BODY, jump())
    with pytest.raises(PoiseError, match="evenly"):
        mended(motion[[0, 1, 2, 5]])
    with pytest.raises(PoiseError, match="frame 7 is not a number"):
        mended(replace(motion, root=np.where(np.arange(len(motion))[:, None] == 7, np.nan, motion.root)))


@pytest.mark.parametrize("seed", range(15))
def test_wild_motion_is_mended_or_refused(seed):
    random = np.random.default_rng(seed)
    body = person(size=random.choice([0.2, 1, 5]), legs=random.choice([0.3, 1]), extras=bool(seed % 2))
    frames = np.cumsum(random.integers(1, 12, random.integers(1, 7)))
    keys = Motion.at_rest(body.skeleton, frames / 24)
    local = Rotation.from_rotvec(random.normal(0, 0.6, (keys.local.size // 9, 3))).as_matrix().reshape(keys.local.shape)
    keys = replace(keys, root=keys.root + random.normal(0, 0.4 * body.leg_length, keys.root.shape), local=local)
    motion = keys.resampled(np.arange(frames[0], frames[-1] + 1) / 24)
    floor = find_floor(body, motion, 0.0)
    try:
        result = mended(motion, body, floor=floor, gravity=random.choice([0.1, 9.81, 981]))
    except PoiseError as refusal:
        assert "frame" in str(refusal)
        return
    assert moved(result, motion).max() < 7 * body.skeleton.rest[:, 2].max()
    assert (moved(result, motion)[:, body.feet] * planted_feet(body, motion, floor)).max() < 0.05 * body.leg_length
    assert np.allclose(result.local @ result.local.swapaxes(2, 3), np.eye(3))


def test_a_jolt_beside_a_pin_does_not_drag_the_body_away():
    walking_off = pose(0.3, 0.93, feet=(0.6, 0, 0), right=(0, 0, 0))
    motion = keyed(BODY, {0: pose(), 1: pose(arms=90), 5: pose(), 16: walking_off, 40: walking_off})
    result = mended(motion, pinned=np.isin(np.arange(len(motion)), (0, len(motion) - 1)))
    assert moved(result, motion)[:, 0].max() < 0.15

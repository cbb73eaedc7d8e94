from dataclasses import replace

import numpy as np
import pytest
from bodies import KINDS, at, bends, humanoid, jumbled, moved, sequence, standing
from poise import PoiseError
from poise.model_server.inbetween import features
from poise.model_server.inbetween.curves import GapCurves
from poise.model_server.inbetween.decode import decode
from poise.model_server.inbetween.fill import fill_gaps
from poise.model_server.inbetween.foot_lock import SHARES, ankle_corrections
from poise.model_server.inbetween.pace import spacing
from poise.model_server.motion import rotations as rot
from poise.model_server.motion.contacts import planted_feet, runs, sole_points
from poise.model_server.motion.direction import Direction
from poise.model_server.motion.slip import without_slip

BODY = humanoid()
STAND = standing(BODY)


def fill(poses, times, body=BODY, fps=24, floor=0.0):
    frames = np.union1d(np.arange(times[0] * fps, times[-1] * fps) / fps, times)
    return fill_gaps(body, sequence(poses, times), frames, floor=floor)


@pytest.mark.parametrize("kind", KINDS)
def test_motion_meets_odd_keys_without_a_jump(kind):
    body = humanoid(**KINDS[kind])
    keys = replace(jumbled(body, np.random.default_rng(0), 4, 0.25), times=np.array([-0.5, 0.13, 0.4, 1.5]))
    near = np.sort(np.concatenate([keys.times, keys.times[:-1] + 1e-5, keys.times[1:] - 1e-5]))
    result = fill_gaps(body, keys, near, floor=0.0)
    expected = keys.positions[np.abs(near[:, None] - keys.times).argmin(axis=1)]
    np.testing.assert_allclose(result.positions, expected, atol=2e-3 * body.leg_length)


def test_two_identical_keys_make_a_hold():
    result = fill([moved(STAND, (0, 0.3, 0)), STAND, STAND, moved(STAND, (0.3, 0, 0))], [0, 1, 3, 4])
    np.testing.assert_allclose(result.positions[24:73] - STAND.positions, 0, atol=1e-4)


@pytest.mark.parametrize(
    ("way", "seconds", "fewest_steps"),
    [((0, -0.45, 0), 1, 2), ((0.5, 0, 0), 1.5, 2), ((0, 1, 0), 2, 2), ((0, -3, 0), 3, 4), ((12, -9, 0), 14, 18)],
)
def test_travel_is_made_in_steps_on_planted_feet(way, seconds, fewest_steps):
    result = fill([STAND, moved(STAND, way)], [0, seconds])
    down = planted_feet(BODY, result, 0.0)
    assert down.any(axis=1).mean() > 0.9
    assert len(runs(~down[:, 0])) + len(runs(~down[:, 1])) >= fewest_steps
    assert sole_points(BODY, result)[..., 2].min() > -0.03
    assert bends(result, BODY.legs).min() > -1
    assert rot.length(np.diff(result.positions, 2, axis=0)).max() < 0.1


def test_feet_stay_put_under_a_gesture():
    waving = STAND.local.copy()
    waving[0, BODY.skeleton.index["upper_arm.L"]] = rot.exp(np.radians((0, -40, 0)))
    result = fill([STAND, replace(STAND, local=waving), STAND], [0, 1, 2])
    assert np.ptp(result.positions[:, BODY.feet], axis=0).max() < 0.006
    assert np.ptp(at(result, "hand.L")[:, 2]) > 0.6


def test_place_heading_and_frame_rate_do_not_matter():
    poses = [STAND, moved(STAND, (0.1, -0.5, 0), 0.6)]
    here = fill(poses, [0, 1])
    elsewhere = fill([moved(pose, (40, 3, -2), 2.5) for pose in poses], [0, 1], floor=-2.0)
    np.testing.assert_allclose(elsewhere.positions, moved(here, (40, 3, -2), 2.5).positions, atol=1e-4)
    ends = [0, *BODY.feet]
    np.testing.assert_allclose(fill(poses, [0, 1], fps=48).positions[::2, ends], here.positions[:, ends], atol=5e-3)


def test_a_symmetric_jump_leaves_on_both_feet():
    result = fill([STAND, moved(STAND, (0, -0.3, 0.35)), moved(STAND, (0, -0.6, 0))], [0, 0.45, 0.9])
    np.testing.assert_allclose(at(result, "foot.L") * (-1, 1, 1), at(result, "foot.R"), atol=1e-3)


@pytest.mark.parametrize(("distance", "seconds"), [(0.45, 1), (0.6, 0.7), (1, 1.2), (3, 3)])
def test_rounding_does_not_choose_the_leading_foot(distance, seconds):
    ends = [moved(STAND, (nudge, -distance, 0), nudge) for nudge in (-1e-6, 1e-6)]
    first, second = (fill([STAND, end], [0, seconds]).positions for end in ends)
    np.testing.assert_allclose(first, second, atol=1e-3)


def test_bad_keys_are_named():
    with pytest.raises(PoiseError, match="two key poses"):
        fill_gaps(BODY, STAND, STAND.times, floor=0.0)
    with pytest.raises(PoiseError, match="finite"):
        fill([STAND, moved(STAND, (np.nan, 0, 0))], [0, 1])


def directed(poses, times, **direction):
    frames = np.arange(times[-1] * 24 + 1) / 24
    return fill_gaps(BODY, sequence(poses, times), frames, floor=0.0, direction=Direction(**direction))


@pytest.mark.parametrize("rests", [(False, False), (True, True)])
@pytest.mark.parametrize(("distance", "seconds"), [(0.5, 0.75), (0.6, 1), (0.8, 1), (0.9, 1.25)])
def test_a_stand_to_a_stand_never_hops(distance, seconds, rests):
    result = directed([STAND, moved(STAND, (0, -distance, 0))], [0, seconds], rests=rests)
    assert sole_points(BODY, result)[..., 2].min(axis=(1, 2)).max() < 0.015


def test_a_very_slow_gap_still_steps_at_a_walking_pace():
    result = directed([STAND, moved(STAND, (0, -0.5, 0))], [0, 12])
    down = planted_feet(BODY, result, 0.0)
    assert [len(runs(~foot)) for foot in down.T] == [1, 1] and (~down).sum(axis=0).max() < 24


@pytest.mark.parametrize(("first", "second"), [(0, -178), (0, -182), (88, -88), (92, -92)])
def test_an_arm_keyed_half_a_turn_apart_swings_down_and_in_front(first, second):
    def swung(degrees):
        local = STAND.local.copy()
        local[0, BODY.arms[0].upper] = rot.exp(np.radians((degrees, 0, 0))) @ rot.exp(np.radians((0, 85, 0)))
        return replace(STAND, local=local)

    result = fill([swung(first), swung(second)], [0, 0.75])
    aims = rot.unit(at(result, "forearm.L") - at(result, "upper_arm.L"))
    middle = np.radians(first + second) / 2
    assert np.abs(aims[:, 0]).max() < 0.4 and aims[9] @ (0, np.sin(middle), -np.cos(middle)) > 0.9


def test_a_turn_is_made_in_unhurried_steps_on_a_foot_that_stays():
    result = fill([STAND, moved(STAND, (0.2, -0.3, 0), 1.5)], [0, 1.5])
    moves = rot.length(np.diff(sole_points(BODY, result), axis=0))
    assert moves.min(axis=(1, 2)).max() < 2e-3 and moves.max() < 0.08


def test_spacing_never_turns_back():
    shares = np.linspace(0, 1, 101)
    for amounts in np.random.default_rng(0).choice([-1, -0.4, 0, 0.7, 1], (100, 3)):
        curve = spacing(*amounts)(shares)
        assert np.diff(curve).min() >= -1e-12 and np.allclose(curve[[0, -1]], (0, 1))
    np.testing.assert_allclose(spacing(0, 0, 0)(shares), shares, atol=1e-12)


def test_a_part_of_a_long_shot_is_filled_as_in_the_whole():
    stops = np.arange(31.0)
    keys, times = sequence([moved(STAND, (0, -0.4 * stop, 0)) for stop in stops], stops), np.arange(721) / 24
    whole, part = (fill_gaps(BODY, keys, frames, floor=0.0) for frames in (times, times[576:625]))
    np.testing.assert_allclose(whole.positions[576:625], part.positions, atol=3e-3)


def test_without_slip_stops_a_planted_point_and_keeps_the_fixed_frames():
    random = np.random.default_rng(2)
    times = np.cumsum(random.uniform(0.02, 0.05, 40))
    slip, stance, fixed = random.normal(0.01, 0.003, (39, 2, 3)), np.zeros((39, 2)), np.arange(40) % 39 == 0
    stance[10:25, 0] = 1
    change = without_slip(slip, stance, times, fixed)
    assert np.abs(np.diff(change, axis=0) + slip)[10:25, 0].max() < 2e-4
    assert not change[fixed].any() and not change[:, 1].any()


def test_the_lock_and_the_decoder_work_on_single_gaps():
    keys = sequence([STAND, moved(STAND, (0, -0.2, 0))], [0, 1])
    ends, none = features.encode_poses(BODY, keys, 0.0), np.zeros((1, features.TERMS, features.VECTORS, 3))
    curves = GapCurves(ends[:1], ends[1:], np.ones(1), none, none[:, :2]).smoothed(np.zeros(1, dtype=bool))
    poses = curves.at(SHARES[None])[0]
    poses[:, features.ANKLES] += ankle_corrections(BODY, curves, np.arange(24) // 12 == np.array([[[0], [1]]]))[0]
    feet = decode(BODY, poses, SHARES, keys, ends, 0.0).positions[:, BODY.feet]
    assert max(np.ptp(feet[:20, 0], axis=0).max(), np.ptp(feet[27:, 1], axis=0).max()) < 2e-3

import numpy as np
import pytest
from poise.model_server.motion.curve_fit import fit_curves
from scipy.interpolate import CubicHermiteSpline
from scipy.ndimage import gaussian_filter1d


def spline(frames, values, fit, row):
    at = fit.keyed[row]
    return CubicHermiteSpline(frames[at], values[row, at], fit.slopes[row, at])


@pytest.mark.parametrize("seed", range(25))
def test_any_samples_are_met_within_tolerance_and_forced_keys_exist(seed):
    random = np.random.default_rng(seed)
    count = int(random.integers(2, 200))
    frames = np.cumsum(random.choice([1, 1, 1, 0.3, 2.5], count)) - 50
    scale = 10 ** random.uniform(-3, 3, (6, 1))
    values = gaussian_filter1d(random.normal(size=(6, count)), random.uniform(0.1, 8), axis=1) * scale
    tolerances = scale[:, 0] * 10 ** random.uniform(-4, -1, 6)
    forced = random.random(values.shape) < 0.05
    fit = fit_curves(frames, values, tolerances, forced)
    assert fit.keyed[forced].all() and fit.keyed[:, [0, -1]].all()
    for row in range(6):
        assert np.abs(spline(frames, values, fit, row)(frames) - values[row]).max() <= tolerances[row] * 1.000001


def test_a_cubic_or_a_constant_needs_no_key_between_its_ends():
    frames = np.arange(60.0)
    values = np.stack([(frames / 30 - 1) ** 3, np.full(60, 2.0)])
    assert fit_curves(frames, values, np.full(2, 1e-3)).keyed.sum(axis=1).tolist() == [2, 2]


def test_a_swing_takes_few_keys_and_is_right_between_frames():
    frames = np.arange(240.0)
    values = np.sin(frames / 4)[None]
    fit = fit_curves(frames, values, np.array([0.005]))
    assert fit.keyed.mean() < 0.3
    assert np.abs(spline(frames, values, fit, 0)(frames[:-1] + 0.5) - np.sin((frames[:-1] + 0.5) / 4)).max() < 0.007


def test_a_planted_control_does_not_move_at_all():
    frames = np.arange(40.0)
    share = np.clip((frames - 12) / 10, 0, 1)
    values = (share * share * (3 - 2 * share))[None]
    curve = spline(frames, values, fit_curves(frames, values, np.array([0.02])), 0)
    assert np.ptp(curve(np.linspace(0, 12, 50))) < 1e-7 and np.ptp(curve(np.linspace(22, 39, 50))) < 1e-7


def test_a_channel_is_fitted_the_same_alone_as_among_others():
    values = gaussian_filter1d(np.random.default_rng(0).normal(size=(4, 80)), 3, axis=1)
    frames, tolerances = np.arange(80.0), np.full(4, 0.002)
    together, alone = fit_curves(frames, values, tolerances), fit_curves(frames, values[2:3], tolerances[:1])
    assert np.array_equal(together.keyed[2], alone.keyed[0]) and np.allclose(together.slopes[2], alone.slopes[0])


def test_one_frame_and_zero_tolerance():
    assert fit_curves(np.zeros(1), np.ones((2, 1)), np.ones(2)).keyed.all()
    assert fit_curves(np.arange(9.0), np.random.default_rng(1).random((1, 9)), np.zeros(1)).keyed.all()

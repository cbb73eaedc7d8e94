import bpy  # noqa: F401  (mathutils comes with it)
import numpy as np
import pytest
from built_rigs import MODES
from mathutils import Euler, Quaternion
from poise.model_server.motion import rotation_modes as modes
from poise.model_server.motion import rotations as rot


def blenders_matrix(values, mode):
    if mode == "AXIS_ANGLE":
        return Quaternion(values[1:], values[0]).to_matrix()
    return (Quaternion(values).normalized() if mode == "QUATERNION" else Euler(values[:3], mode)).to_matrix()


def random_values(seed, mode, *shape):
    values = np.random.default_rng(seed).normal(size=(*shape, 4)) * 3
    return values * (1, 1, 1, len(mode) > 3)


def rest(mode, frames):
    return np.tile({"QUATERNION": (1.0, 0, 0, 0), "AXIS_ANGLE": (0.0, 0, 1, 0)}.get(mode, np.zeros(4)), (frames, 1, 1))


@pytest.mark.parametrize("mode", MODES)
def test_matrices_are_blenders(mode):
    values = random_values(0, mode, 50)
    assert np.allclose(modes.to_matrices(values, mode), [blenders_matrix(row, mode) for row in values], atol=1e-5)


@pytest.mark.parametrize("mode", MODES)
def test_any_change_is_exact_and_none_keeps_the_values(mode):
    present = random_values(1, mode, 20, 10)
    change = rot.exp(np.random.default_rng(2).normal(size=(20, 10, 3)) * 2)
    change[::4] = np.eye(3)
    values = modes.without_flips(modes.turned(present, change, mode), present, mode)
    assert np.allclose(modes.to_matrices(values, mode), change @ modes.to_matrices(present, mode))
    assert np.array_equal(values[::4], present[::4])


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("axis", range(3))
def test_two_full_turns_through_gimbal_lock_have_no_flip(mode, axis):
    change = rot.exp(np.outer(np.linspace(0, 4 * np.pi, 81), np.eye(3)[axis]))[:, None]
    values = modes.without_flips(modes.turned(rest(mode, 81), change, mode), rest(mode, 81), mode)
    assert np.allclose(modes.to_matrices(values, mode), change)
    assert np.abs(np.diff(values[1:], axis=0)).max() < 0.2


@pytest.mark.parametrize("mode", MODES)
def test_a_small_change_stays_in_the_animators_lap_and_sign(mode):
    present = random_values(3, mode, 1, 200)
    present[..., 1:] = rot.unit(present[..., 1:]) if mode == "AXIS_ANGLE" else present[..., 1:]
    present = rot.unit(present) if mode == "QUATERNION" else present
    values = modes.turned(present, np.tile(rot.exp(np.full(3, 1e-5)), (1, 200, 1, 1)), mode)
    assert np.abs(values - present).max() < 0.05


def test_products_and_powers_are_blenders():
    first, second = rot.unit(random_values(4, "QUATERNION", 2, 20))
    products = [Quaternion(a) @ Quaternion(b) for a, b in zip(first, second, strict=True)]
    assert np.allclose(modes.multiply(first, second), products, atol=1e-6)
    half = modes.power(first, np.array(0.5))
    assert np.allclose(modes.multiply(half, half), first)

"""The mass model, support detection and the banded solver."""

from dataclasses import replace

import numpy as np
import physics_shots as shots
import pytest
from physics_shots import jump, keyed, person, pose
from poise.model_server.motion.contacts import runs
from poise.model_server.motion.limb_ik import reach
from poise.model_server.motion.motion import Motion
from poise.model_server.physics.banded import VALUE, Terms, minimise
from poise.model_server.physics.mass import MassModel
from poise.model_server.physics.shot import Shot
from poise.model_server.physics.solve import apply_physics
from scipy.optimize import minimize

BODY = person()


def judged(motion):
    return Shot.of(BODY, motion, 0.0, 9.81, np.zeros(len(motion), dtype=bool))


def largest_change(motion):
    return np.abs(apply_physics(BODY, motion, floor=0.0).positions - motion.positions).max()


@pytest.mark.parametrize("options", [{}, {"spine": 0, "extras": False}, {"spine": 7}, {"size": 0.01}, {"size": 100}])
def test_an_adults_centre_is_where_anatomy_puts_it(options):
    body = person(**options)
    mass = MassModel.of(body)
    assert mass.masses.sum() == pytest.approx(1)
    centre = mass.centre(Motion.at_rest(body.skeleton))[0] / options.get("size", 1)
    assert centre == pytest.approx((0, 0, 0.58 * 1.75), abs=0.04)


def test_short_legs_weigh_less():
    usual, stubby = (MassModel.of(person(legs=legs)) for legs in (1, 0.3))
    thigh = BODY.legs[0].upper
    assert stubby.masses[stubby.joints == thigh] < 0.6 * usual.masses[usual.joints == thigh]


def test_momentum_matches_a_sum_over_particles():
    motion, mass = shots.backflip(BODY).resampled(np.arange(500) / 240), MassModel.of(BODY)
    assert mass.spin(motion)[0] == pytest.approx(shots.angular_momentum(motion, mass), abs=0.002)


@pytest.mark.parametrize("seed", range(5))
def test_banded_solver_agrees_with_a_general_one(seed):
    random, frames = np.random.default_rng(seed), 3 + 2 * seed
    wishes, limits = (Terms(random.normal(size=(frames, n, 9)), random.normal(size=(frames, n))) for n in (4, 6))
    small, limits = (
        Terms.of(VALUE, np.eye(3), np.zeros((frames, 3))),
        limits.times(random.choice([0, 1, 5], (frames, 6))),
    )
    neighbours = np.clip(np.arange(frames)[:, None] + (-1, 0, 1), 0, frames - 1)

    def cost(flat):
        seen = flat.reshape(-1, 3)[neighbours].reshape(frames, 1, 9)
        wished, limited = ((terms.slopes * seen).sum(axis=2) + terms.offsets for terms in (wishes, limits))
        return flat @ flat + (wished**2).sum() + (np.maximum(limited, 0) ** 2).sum()

    expected = minimize(cost, np.zeros(3 * frames)).x
    assert minimise([wishes, small], [limits]).ravel() == pytest.approx(expected, abs=1e-3)


def test_pause_at_a_floaty_apex_is_not_a_foothold():
    assert len(runs(judged(keyed(BODY, jump(air=30), eased=True)).flying)) == 1


def test_box_ends_the_flight_and_bears_the_feet():
    motion = keyed(BODY, jump(air=12, far=0.8, onto=0.5))
    shot, result = judged(motion), apply_physics(BODY, motion, floor=0.0)
    assert shot.flying[20:26].all() and shot.standing[29:].all()
    assert shot.supports.ground[-1] == pytest.approx(0.5, abs=0.005)
    assert result.positions[30:, BODY.feet] == pytest.approx(motion.positions[30:, BODY.feet], abs=0.001)


def test_stairs_are_neither_flight_nor_imbalance():
    keys, feet = {0: pose(height=0.95)}, [(0, 0, 0), (0, 0, 0)]
    for step in range(4):
        ahead, height, swinging = 0.28 * step, 0.92 + 0.18 * step, list(feet)
        swinging[step % 2] = (ahead, 0.18 * step + 0.25, 0)
        feet[step % 2] = (ahead + 0.28, 0.18 * step + 0.18, 0)
        keys[16 * step + 10] = pose(ahead, height, 8, 0, *swinging)
        keys |= {16 * step + 16 + wait: pose(ahead + 0.14 + 0.015 * wait, height, 8, 0, *feet) for wait in (0, 2)}
    motion = keyed(BODY, keys)
    assert judged(motion).standing.all()
    assert largest_change(motion) < 0.06


def test_foot_on_a_box_bears_weight():
    astride = pose(0.25, 0.9, feet=(0.45, 0.3, 0), right=(0, 0, 0))
    assert largest_change(keyed(BODY, {0: astride, 30: astride})) < 1e-4


def test_chair_is_not_imbalance():
    seated, lowering = pose(-0.42, 0.55, 0, 30), pose(-0.3, 0.65, 35, 30)
    motion = keyed(BODY, {0: pose(), 20: lowering, 30: seated, 70: seated, 80: lowering, 100: pose()})
    assert judged(motion).supports.resting[30:70].all()
    assert largest_change(motion) < 0.01


def test_held_crouch_is_not_a_seat():
    crouch = pose(-0.2, 0.62, 45, 40)
    assert not judged(keyed(BODY, {0: crouch, 30: crouch})).supports.resting.any()


def test_sliding_is_not_flight():
    motion = keyed(BODY, {0: pose(), 72: pose(2, 0.96, feet=(2, 0, 0))})
    assert judged(motion).standing.all()
    assert largest_change(motion) < 0.08  # its start at 1.3 m/s^2 needs the weight 13 cm ahead of the heels
    pinned = np.isin(np.arange(len(motion)), (0, len(motion) - 1))  # as the pass holds a shot's ends
    change = np.abs(apply_physics(BODY, motion, floor=0.0, pinned=pinned).positions - motion.positions)
    assert change.max() < 0.03 and change[:, BODY.feet].max() < 0.001


def test_walk_in_place_is_not_flight():
    def stride(left, right, lift=(0, 0)):
        return pose(height=0.92, feet=(left, lift[0], 0), right=(right, lift[1], 0))

    keys = [stride(0.25, -0.25), stride(0, 0, (0, 0.12)), stride(-0.25, 0.25), stride(0, 0, (0.12, 0))]
    motion = keyed(BODY, {7 * i: keys[i % 4] for i in range(5)})
    assert judged(motion).standing.all()
    assert largest_change(motion) < 0.04


def test_hovering_is_left_alone():
    def aloft(ahead, height):
        return pose(ahead, 0.95 + height, feet=(ahead, height, 20))

    keys = {0: pose(), 8: pose(), 24: aloft(0.2, 0.55), 44: aloft(0.7, 0.8), 64: aloft(1.3, 0.4), 84: aloft(2, 0.8)}
    motion = keyed(BODY, keys | {108: pose(2.5, feet=(2.5, 0, 0)), 120: pose(2.5, 0.96, feet=(2.5, 0, 0))})
    assert not judged(motion).flying.any()
    assert largest_change(motion) < 0.02


@pytest.mark.parametrize("lying", [pose(0, 0.12, -90, feet=(0.85, 0.15, -90)), pose(0, 0.52, feet=(-0.5, 0.03, 120))])
def test_lying_and_kneeling_are_rest(lying):
    motion = keyed(BODY, {0: lying, 24: lying})
    assert judged(motion).supports.resting.all()
    assert largest_change(motion) < 1e-4


def test_hands_on_the_floor_bear_weight():
    plank = pose(0.8, 0.4, 72, 72, (-0.1, 0, 70))
    motion = keyed(BODY, {0: plank, 24: plank})
    assert judged(motion).supports.touching.all()
    assert largest_change(motion) < 1e-4


def test_hand_that_holds_a_rail_allows_a_lean():
    motion = keyed(BODY, {0: pose(), 30: pose(0.3, 0.91, 15), 50: pose(0.3, 0.91, 15)})
    holding = reach(motion, BODY.arms[:1], np.tile((0.25, -0.35, 1.2), (len(motion), 1, 1)))
    assert largest_change(motion) > 0.1
    assert largest_change(holding) < 0.001


def test_stretched_bones_keep_their_stretch():
    motion = keyed(BODY, jump())
    stretched = replace(motion, offsets=np.tile(BODY.skeleton.offsets, (len(motion), 1, 1)))
    stretched.offsets[:, BODY.skeleton.index["head"]] *= 1.5
    result = apply_physics(BODY, stretched, floor=0.0)
    assert np.array_equal(result.offsets, stretched.offsets)
    assert shots.off_free_fall(result, slice(21, 34)) < 0.015

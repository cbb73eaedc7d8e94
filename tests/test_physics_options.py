"""The physics pass's strengths, exaggeration, compensation, props, loops and long shots, and the maths under them."""

from dataclasses import replace

import numpy as np
import physics_shots as shots
import pytest
from physics_shots import jump, keyed, person, pose
from poise.model_server.errors import PoiseError
from poise.model_server.motion import rotations as rot
from poise.model_server.motion.limb_ik import reach
from poise.model_server.motion.loops import Loop
from poise.model_server.physics import solve, windows
from poise.model_server.physics.analysis import State, analyse
from poise.model_server.physics.flesh import solid
from poise.model_server.physics.mass import MassModel, Segment
from poise.model_server.physics.parts import SUPPORT_PARTS
from poise.model_server.physics.problems import Problem
from poise.model_server.physics.style import Style
from poise.model_server.physics.supports import Override
from poise.model_server.physics.timing import retiming
from poise.model_server.steps import finish
from scipy.spatial.transform import Rotation

BODY = person()
MASS = MassModel.of(BODY)


def mended(motion, pins=(), **options):
    pinned = np.isin(np.arange(len(motion)), pins)
    return solve.apply_physics(BODY, motion, floor=0.0, pinned=pinned, **options)


def moved(a, b):
    return np.linalg.norm(a.positions - b.positions, axis=-1)


def with_prop(kilograms, joint="hand.R", **options):
    prop = Segment(BODY.skeleton.index[joint], kilograms, np.zeros(3), 0.01 * np.eye(3), **options)
    return MassModel.of_segments([*MASS.segments, prop])


@pytest.mark.parametrize(
    ("part", "make", "measure"),
    [
        ("flight", lambda body: keyed(body, jump()), lambda x: shots.off_free_fall(x, slice(21, 34))),
        ("spin", shots.backflip, lambda x: np.ptp(shots.angular_momentum(x, MASS)[17:35, 0])),
        ("force", shots.stiff_landing, lambda x: shots.ground_force(x)[:, 2].max() - 3),
        ("balance", shots.toppling_lean, lambda x: -shots.pressure_centre(x, MASS)[54, 1] - 0.16),
    ],
)
def test_each_part_has_a_strength(part, make, measure):
    motion = make(BODY)
    none, half, full = (measure(mended(motion, style=Style(**{part: x}))) / measure(motion) for x in (0, 0.5, 1))
    assert none > 0.85 and (half, full) == pytest.approx((0.5, 0), abs=0.17)


def test_hang_time_lingers_at_the_top_and_impact_sinks_deeper():
    motion = keyed(BODY, jump(16))
    plain, hanging, heavy = (
        shots.centre(mended(motion, style=Style(**style)))[:, 2] for style in ({}, {"hang_time": 1}, {"impact": 1})
    )
    assert hanging.max() == pytest.approx(plain.max(), abs=0.1)
    assert (hanging > hanging.max() - 0.05).sum() >= 1.4 * (plain > plain.max() - 0.05).sum()
    assert heavy[33:].min() < plain[33:].min() - 0.05 and heavy[:17].min() < plain[:17].min() - 0.02


def test_running_turn_leans_as_far_as_its_speed_needs():
    motion = shots.running_turn(BODY)
    result, inward = mended(motion)[24:48], rot.unit(((3.5, 0, 0) - motion.root[24:48]) * (1, 1, 0))
    trunk = rot.unit(shots.joint(result, "neck") - result.root)
    assert np.degrees(np.arcsin(rot.dot(trunk, inward))) == pytest.approx(np.full((24, 1), 16), abs=6)


def test_arms_counter_a_lean_unless_they_carry_something():
    motion, hands = shots.toppling_lean(BODY), [arm.end for arm in BODY.arms]
    rigid, helped = (mended(motion, style=Style(compensation=share)) for share in (0, 1))
    assert (helped.positions[54, hands, 1] > rigid.positions[54, hands, 1] + 0.1).all()
    assert moved(helped, motion)[54, 0] < moved(rigid, motion)[54, 0] - 0.01
    carrying, (left, right) = mended(motion, mass=with_prop(1)), (arm.upper for arm in BODY.arms)
    assert np.allclose(carrying.local[:, right], motion.local[:, right], atol=1e-4)
    assert not np.allclose(carrying.local[:, left], motion.local[:, left], atol=0.1)


def test_cartwheel_stands_on_its_hands():
    found = analyse(BODY, shots.cartwheel(BODY), floor=0.0)
    assert not found.flights and found.bearing[14:27, 4:8].any(axis=1).all()


def test_climbing_hands_hold_on_and_stay():
    motion = shots.climb(BODY)
    assert (analyse(BODY, motion, floor=0.0).state == State.SUPPORT).all()
    assert moved(mended(motion), motion).max() < 0.02


def test_vault_is_carried_by_the_hand():
    keys = {0: pose(), 10: pose(0.5, feet=(0.5, 0, 0)), 16: pose(1, 1.3, 50, feet=(1, 0.7, 0))}
    motion = keyed(BODY, keys | {22: pose(1.5, feet=(1.5, 0, 0)), 32: pose(1.9, feet=(1.9, 0, 0))})
    free, planted = shots.joint(motion, "hand.L"), (0.2, -1.33, 1.15)
    share = np.interp(np.arange(len(motion)), (9, 12, 20, 23), (0, 1, 1, 0))[:, None]
    vault = reach(motion, BODY.arms[:1], (free + share * (planted - free))[:, None])
    assert analyse(BODY, motion, floor=0.0).state[16] == State.FLIGHT
    assert analyse(BODY, vault, floor=0.0).state[16] == State.SUPPORT


def test_slide_keeps_its_feet_and_ice_keeps_the_body_from_stopping():
    motion = keyed(
        BODY, {0: pose(), 12: pose(), 36: pose(1.2, 0.9, feet=(1.2, 0, 0)), 60: pose(1.2, 0.9, feet=(1.2, 0, 0))}
    )
    road, ice = (mended(motion, style=Style(friction=grip)) for grip in (1, 0.3))
    assert max(moved(x, motion)[:, BODY.feet].max() for x in (road, ice)) < 0.01
    assert np.abs(shots.ground_force(ice)[:, 1]).max() < 0.4 < np.abs(shots.ground_force(motion)[:, 1]).max()


def test_overrides_hold_a_foot_and_a_knee():
    lifted = pose(feet=(0.1, 0.3, 0), right=(0, 0, 0))
    motion = keyed(BODY, {0: lifted, 24: lifted})
    assert moved(mended(motion), motion).max() > 0.03
    for part in ("foot.L", "knee.L", "body"):
        assert moved(mended(motion, overrides=[Override(part, 0, 1, True)]), motion).max() < 0.001


def test_taking_up_a_prop_is_no_jolt():
    motion, mass = keyed(BODY, {0: pose(), 24: pose()}), with_prop(30, "chest", held=(0.5, 2))
    found = analyse(BODY, motion, floor=0.0, mass=mass)
    assert np.ptp(found.centre[:, 2]) > 0.03 and not found.problems
    assert found.force == pytest.approx(np.tile((0, 0, 1), (25, 1)), abs=1e-6)


def test_turning_loop_closes_and_leans_at_its_seam():
    lap = shots.running_turn(BODY, steps=2)
    loop, result = Loop.find(lap, BODY.leg_length, 1), mended(lap)
    assert loop.turn == pytest.approx(16 * 3.6 / 24 / 3.5)
    assert loop.unrolled().positions[24:] == pytest.approx(shots.running_turn(BODY, steps=5).positions, abs=1e-6)
    assert Loop.find(result, BODY.leg_length, 0) and Loop.find(lap[:-1], BODY.leg_length, 0) is None
    assert moved(result, lap)[:, 0].min() > 0.12


def test_long_shot_in_windows_equals_the_whole_and_reports_progress(monkeypatch):
    one = keyed(BODY, jump(14))
    motion = replace(one[np.arange(330) % len(one)], times=np.arange(330) / 24)
    whole = mended(motion)
    monkeypatch.setattr(windows, "LENGTH", 100)
    assert len(windows.windows(np.zeros(330, dtype=bool), 24)) == 2
    assert moved(mended(motion), whole).max() < 0.004
    shares = list(solve.physics_in_steps(BODY, motion[:60], floor=0.0))
    assert len(shares) > 20 and shares == sorted(shares) and 0 <= shares[0] < shares[-1] <= 1


def test_a_solve_that_does_not_converge_says_so(monkeypatch):
    monkeypatch.setattr(solve, "ROUNDS", 1)
    result = finish(solve.physics_in_steps(BODY, shots.toppling_lean(BODY), floor=0.0))
    assert "did not converge in frames" in result.notes[0] and np.isfinite(result.motion.positions).all()


@pytest.mark.parametrize("seed", range(8))
def test_any_mix_of_options_is_mended_or_refused(seed):
    random = np.random.default_rng(seed)
    makers = shots.backflip, shots.cartwheel, shots.climb, shots.stiff_landing, lambda x: shots.running_turn(x, steps=2)
    motion = makers[seed % len(makers)](BODY)
    motion = motion[: random.choice([3, 12, len(motion), len(motion)])]

    def span():
        return tuple(np.sort(random.uniform(-0.1, motion.times[-1], 2)))

    options = {
        "style": Style(*random.choice([0, 0.5, 1], 8)),
        "mass": with_prop(random.choice([0.01, 30, 5000]), held=span()),
        "overrides": [Override(part, *span(), random.random() < 0.5) for part in random.choice(SUPPORT_PARTS[:7], 2)],
    }
    pins = random.integers(len(motion), size=2)
    assert np.isfinite(analyse(BODY, motion, floor=0.0, **options).force).all()
    try:
        result = mended(motion, pins, **options)
    except PoiseError as refusal:
        assert "frame" in str(refusal)
        return
    assert moved(result, motion).max() < 3 and moved(result, motion)[pins].max() < 1e-9


@pytest.mark.parametrize("seed", range(4))
def test_hull_of_a_box_has_a_boxs_inertia(seed):
    random = np.random.default_rng(seed)
    sides, turn, place = (
        random.uniform(0.1, 2, 3),
        Rotation.random(random_state=seed).as_matrix(),
        random.normal(size=3),
    )
    corners = np.array(np.meshgrid(*[(-0.5, 0.5)] * 3)).reshape(3, -1).T
    box = solid(0, np.r_[corners, random.uniform(-0.5, 0.5, (20, 3))] * sides @ turn.T + place)
    assert box.kilograms == pytest.approx(sides.prod()) and box.centre == pytest.approx(place)
    assert box.gyration == pytest.approx(turn @ np.diag(sides @ sides - sides**2) @ turn.T / 12)
    assert solid(0, corners * (1, 1, 0)) is None


def test_merging_segments_keeps_the_momentum():
    motion, mass = shots.backflip(BODY), with_prop(8)
    assert len(mass.merged().joints) == len(MASS.joints)
    assert mass.merged().spin(motion)[0] == pytest.approx(mass.spin(motion)[0], abs=0.01)


@pytest.mark.parametrize("seed", range(30))
def test_retiming_keeps_poses_in_order_and_ends_on_a_whole_frame(seed):
    random = np.random.default_rng(seed)
    poses = np.cumsum(random.integers(1, random.choice([2, 4, 15]), 30)).astype(float)
    (start, end), stretch = np.sort(random.choice(poses, 2, replace=False)), random.uniform(0.2, 3)
    warp = retiming(poses, [Problem("timing", start, end, "", stretch)])
    assert (np.diff(warp.new) > 0.1).all() and warp.new[-1] == pytest.approx(round(warp.new[-1]))
    assert warp(start) == start and warp(end) - start == pytest.approx(stretch * (end - start), abs=1)

"""The chains' dynamics, against what theory gives."""

from dataclasses import replace

import numpy as np
import pytest
from poise.model_server.errors import PoiseError
from poise.model_server.motion import rotations as rot
from poise.model_server.motion.easing import ease
from poise.model_server.secondary.chain import Chain, Surroundings
from poise.model_server.secondary.naming import preset_named
from poise.model_server.secondary.simulate import swing
from poise.model_server.secondary.spring import PRESETS, RANGES, Spring, spring_of
from poise.model_server.steps import finish

TIMES = np.arange(121) / 60
DOWN, BACK, STILL = np.array([0, 0, -1.0]), np.array([0, 1.0, 0]), np.zeros((len(TIMES), 3))
NUDGE = np.outer(ease(TIMES / 0.2), (0.02, 0, 0))
FREE = Spring(speed=2.0, bounce=1.0, drag=0.0, gravity=0.0, droop=0.0, limit=np.pi)


def tips(spring, roots=NUDGE, links=4, length=0.5, direction=DOWN, ball=None, floor=-99.0, wind=(0, 0, 0), width=0.0):
    """(frames, links, 3) from the root. A `ball` is a path and a radius."""
    count, rest = len(roots), np.outer(np.linspace(0, length, links + 1), direction)
    path, radii = (np.zeros((count, 0, 3)), []) if ball is None else (ball[0][:, None], [ball[1]])
    capsules, widths = np.stack([path, path], axis=2), np.tile((width, 0, 0), (count, links, 1))
    turns, meets = np.tile(np.eye(3), (count, 1, 1)), np.ones(len(radii), dtype=bool)
    chain = Chain(roots[:, None] + rest, turns, rest, np.full(links, 0.01), widths, widths[0], meets, spring)
    around = Surroundings(
        capsules, capsules[0], np.array(radii), lambda at, _: 0 * at[..., 2] + floor, 9.81 * DOWN, np.array(wind)
    )
    return np.cumsum(finish(swing([chain], TIMES[:count], around))[0] * length / links, axis=1)


def frequency(sideways):
    rows = np.flatnonzero(np.diff(np.sign(sideways[15:])))
    return 60 * (len(rows) - 1) / np.ptp(rows) / 2


@pytest.mark.parametrize(("links", "length"), [(1, 0.1), (4, 0.5), (20, 30.0)])
def test_speed_is_swings_a_second_for_any_chain(links, length):
    assert frequency(tips(FREE, NUDGE * length, links, length)[:, -1, 0]) == pytest.approx(2, rel=0.05)


def test_a_limp_link_swings_like_a_pendulum():
    # A rod whose mass is evenly spread has a squared angular frequency of 3 g / 2 L.
    sideways = tips(replace(FREE, speed=0.05, gravity=1.0), links=1, length=0.25)[:, -1, 0]
    assert frequency(sideways) == pytest.approx(np.sqrt(1.5 * 9.81 / 0.25) / (2 * np.pi), rel=0.04)


def test_it_lags_and_no_bounce_does_not_swing_back():
    sideways = tips(replace(FREE, bounce=0.0), np.outer(np.maximum(TIMES - 0.2, 0), (0.3, 0, 0)))[:, -1, 0]
    assert sideways.min() < -0.005 and sideways[15:].max() < 0.05 * -sideways.min() and abs(sideways[-1]) < 1e-4


def test_a_pose_bears_its_weight_unless_it_droops_and_wind_blows_it():
    assert np.abs(tips(PRESETS["hair"], STILL[:5], direction=BACK)[:, -1] - 0.5 * BACK).max() < 1e-6
    assert np.abs(tips(PRESETS["rope"], STILL[:5], direction=BACK)[:, -1] - 0.5 * DOWN).max() < 0.03
    assert tips(PRESETS["cloth"], STILL[:5], wind=(3, 0, 0))[0, -1, 0] > 0.15


def test_a_limit_holds_and_a_rope_lies_still_on_the_floor():
    swung = tips(replace(FREE, limit=0.2), 30 * NUDGE[:40], links=1)
    assert 0.19 < np.arccos(-swung[:, 0, 2] / 0.5).max() < 0.26
    lying = tips(PRESETS["rope"], STILL[:30], links=8, direction=BACK, floor=-0.15)
    assert lying[..., 2].min() == pytest.approx(-0.14, abs=0.002) and np.ptp(lying, axis=0).max() < 0.003


def test_a_ball_slips_past_a_rope_and_pushes_a_strip_along():
    ball = np.outer(0.35 * ease(TIMES / 1.0), BACK) + np.array([0.03, -0.15, -0.3]), 0.08
    rope, strip = (tips(PRESETS["cloth"], STILL, ball=ball, width=width) for width in (0.0, 0.1))
    assert rot.length(rope - ball[0][:, None]).min() > 0.085
    assert rope[-1, -1, 1] < 0.05 and strip[-1, -1, 1] > 0.2


@pytest.mark.parametrize("seed", range(6))
def test_no_settings_and_no_motion_make_it_blow_up(seed):
    random = np.random.default_rng(seed)
    extremes = {name: random.choice(span) for name, span in RANGES.items() if name != "thickness"}
    roots = random.normal(size=(25, 3)) * 10 ** random.uniform(-2, 3)
    ball = roots + random.normal(size=(25, 3)) * 0.2, 0.3
    swung = tips(spring_of("tail", extremes), roots, int(random.integers(1, 12)), ball=ball, floor=0.0)
    assert np.isfinite(swung).all() and rot.length(swung).max() < 0.5001


def test_settings_are_checked_and_names_suggest_presets():
    for preset, changes in [("fur", {}), ("tail", {"sped": 1}), ("tail", {"speed": np.nan}), ("tail", {"body": 1})]:
        with pytest.raises(PoiseError):
            spring_of(preset, changes)
    names = ("J_Sec_Hair1_03", "mixamorig:Tail02", "LeftEar", "左スカート1", "forearm.L", "Detail", "heart")
    assert [preset_named(name) for name in names] == ["hair", "tail", "ears", "cloth", None, None, None]

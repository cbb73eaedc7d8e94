"""The generator's model layer, with the shipped weights."""

from dataclasses import replace

import numpy as np
import pytest
from bodies import humanoid, jumbled, moved, sequence, standing
from poise import PoiseError
from poise.model_server.generate import cues
from poise.model_server.generate import frames as layout
from poise.model_server.generate.brief import Beat, Brief, Route, Strengths
from poise.model_server.generate.codec import LATENT
from poise.model_server.generate.generate import generate_in_steps
from poise.model_server.generate.model import SHIPPED, load_model
from poise.model_server.inbetween.features import encode_poses
from poise.model_server.motion.contacts import lowest_points, sole_points
from poise.model_server.motion.direction import Contact, Direction
from poise.model_server.steps import finish

BODY = humanoid()
WALK = (Beat(0, frozenset(["walk"])),)


def generated(seconds=3.0, body=BODY, fps=24, **options):
    brief = Brief(**{"start": standing(body), "floor": 0.0, "beats": WALK} | options)
    return finish(generate_in_steps(load_model(), body, np.arange(round(seconds * fps) + 1) / fps, brief))


@pytest.mark.parametrize("seed", range(4))
def test_frames_tell_neither_place_nor_heading_and_give_the_track_back(seed):
    random = np.random.default_rng(seed)
    motion = jumbled(BODY, random, 4, 0.2)
    motion = replace(motion, times=np.arange(4.0)).resampled(np.arange(61) / layout.RATE)
    elsewhere = moved(motion, (*random.normal(size=2), 0), random.uniform(-3, 3))
    planted, poses = random.random((61, 2)) < 0.5, encode_poses(BODY, motion, 0.0)
    frames, track = layout.encode(poses, planted, layout.RATE)
    assert np.allclose(layout.encode(encode_poses(BODY, elsewhere, 0.0), planted, layout.RATE)[0], frames, atol=1e-4)
    assert np.allclose(layout.placed_on(track, layout.poses_in(frames)), poses, atol=1e-5)
    assert np.abs(layout.travelled(frames[:, layout.VELOCITY], track[0]) - track).max() < 0.01
    assert np.array_equal(layout.mirrored(layout.mirrored(frames)), frames)


def test_the_network_turns_with_a_loop():
    denoiser, random = load_model().denoiser, np.random.default_rng(0)
    noisy, theme = random.normal(size=(1, 7, LATENT)), denoiser.theme_of(load_model().tags(["run"]), None)
    heeded = denoiser.heed(np.zeros((1, 7, cues.CUES)))
    plain, shifted = (denoiser(np.roll(noisy, by, 1), 0.6, heeded, theme, loop=True) for by in (0, 3))
    assert np.allclose(np.roll(plain, 3, 1), shifted, atol=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_any_keys_are_met_at_any_time_and_rate(seed):
    random, fps = np.random.default_rng(seed), (12, 24, 30, 60)[seed]
    frames = np.sort(random.choice(2 * fps + 1, seed + 1, replace=False))
    keys = replace(jumbled(BODY, random, len(frames), 0.15), times=frames / fps)
    motion = generated(2, fps=fps, keys=keys, in_place=seed == 2, strengths=Strengths(keys=seed % 2), seed=seed).motion
    assert np.isfinite(motion.positions).all()
    assert np.abs(motion.positions[frames] - keys.positions).max() < 1e-6


@pytest.mark.parametrize(("size", "legs"), [(1, 1), (100, 1), (1, 0.5)])
def test_feet_stand_still_on_the_floor_on_any_body(size, legs):
    body = humanoid(size, legs)
    made = generated(body=body, start=moved(standing(body), (0, 0, 2 * size)), floor=2.0 * size)
    soles = (sole_points(body, made.motion) - (0, 0, 2 * size)) / body.leg_length
    stands = made.planted[1:] & made.planted[:-1]
    assert 0.4 < stands.mean() < 0.8
    assert np.median(np.linalg.norm(np.diff(soles, axis=0), axis=-1).min(axis=2)[stands]) * 24 < 0.03
    assert np.abs(soles[..., 2].min(axis=2)[made.planted]).mean() < 0.015


def test_a_crawl_stays_above_the_floor():
    motion = generated(beats=(), style=frozenset(["crawl"])).motion
    assert motion.root[:, 2].mean() < 0.7 * BODY.leg_length and lowest_points(BODY, motion).min() > -0.08


def test_it_starts_where_the_character_stands_and_goes_the_way_it_faces():
    motion = generated(start=moved(standing(BODY), (3, 4, 0), np.pi / 2)).motion
    assert np.linalg.norm(motion.root[0, :2] - (3, 4)) < 0.15
    ahead, aside = motion.root[-1, :2] - motion.root[0, :2]
    assert ahead > 1.5 and abs(aside) < 0.2 * ahead


def test_a_key_on_a_path_says_when_the_body_gets_there():
    keys = sequence([moved(standing(BODY), (0.2, -1, 0))], [3.0])
    motion = generated(6, keys=keys, route=Route(np.array([(0, 0), (0, -4.0)]))).motion
    assert np.abs(motion.root[[0, -1], :2] - [(0, 0), (0, -4)]).max() < 0.15
    assert np.abs(motion.positions[72] - keys.positions[0]).max() < 1e-6 and np.diff(motion.root[:, 1]).max() < 0.02


def test_a_planted_contact_is_kept():
    made = generated(beats=(), style=frozenset(["dance"]), direction=Direction(contacts=[Contact("foot.L", 0.5, 2.5)]))
    soles = sole_points(BODY, made.motion[14:59])[:, 0]
    assert np.linalg.norm(np.diff(soles[..., :2], axis=0), axis=-1).min(axis=1).sum() < 0.05


def test_strength_scales_a_style():
    plain, *styled = (
        generated(style=frozenset(["old"]), strengths=Strengths(style=strength))
        .motion.positions[..., 2]
        .max(axis=1)
        .mean()
        for strength in (0, 1)
    )
    assert styled[0] < plain - 0.05
    assert plain == pytest.approx(generated().motion.positions[..., 2].max(axis=1).mean(), abs=0.03)


def test_a_minute_keeps_walking():
    motion = generated(60).motion
    paces = np.linalg.norm(np.diff(motion.root[::120, :2], axis=0), axis=1) / 5
    assert paces.min() > 0.5 and np.ptp(motion.root[:, 2]) < 0.2


def test_a_damaged_model_is_named(tmp_path):
    (path := tmp_path / "mine.npz").write_bytes(SHIPPED.read_bytes()[:5000])
    with pytest.raises(PoiseError, match=r"mine\.npz are missing or damaged.*poise train"):
        load_model(path)
    with pytest.raises(PoiseError, match="holds posing weights"):
        load_model(SHIPPED.with_name("posing.npz"))

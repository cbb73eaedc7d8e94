"""The model layer of faces: hearing, coarticulation, names, tags and accents."""

import random

import numpy as np
import pytest
from faces import ARKIT_NAMES, HUMS, OCULUS, RATE, VOWELS, mama
from poise import PoiseError
from poise.model_server.face import liveliness, network, spectrum
from poise.model_server.face.cues import SPOKEN
from poise.model_server.face.emotions import EMOTIONS, blended, read_tag, tagged
from poise.model_server.face.gestures import Gesture, schedule, stroke_of
from poise.model_server.face.mouth import viseme_weights
from poise.model_server.face.prosody import Accent, Phrase, Prosody, pitches, prosody_of
from poise.model_server.face.shape_names import find_arkit, find_presets, find_visemes
from poise.model_server.face.speech import Speech, best_path, listen, mono
from poise.model_server.face.visemes import CLOSED, PHONES, VISEMES, Phone, phones_at
from poise.model_server.steps import finish
from poise.model_server.weights_file import WEIGHTS


def in_a_row(names, lengths, start=0.0):
    ends = start + np.cumsum(lengths)
    return [Phone(name, begin, end) for name, begin, end in zip(names, [start, *ends[:-1]], ends, strict=True)]


def test_the_network_hears_a_voice_at_any_level():
    for level in (1, 0.003):
        phones = finish(listen(level * mama(), RATE)).phones
        assert (
            np.abs([phone.middle for phone in phones if phone.viseme == CLOSED] - HUMS[:, None]).min(axis=1).max()
            < 0.05
        )
        assert all(PHONES[one][0] == "a" for one in phones_at(phones, VOWELS))
        assert phones[0].name == phones[-1].name == "sil"


def test_numpy_agrees_with_torch():
    torch = pytest.importorskip("torch")
    from poise.model_server.training.visemes import PhoneModel

    shipped = network.load_network()
    twin = PhoneModel(shipped.card["recipe"]["width"], shipped.card["recipe"]["blocks"])
    twin.load_state_dict({name: torch.from_numpy(array) for name, array in shipped.arrays.items()})
    for steps in (1, 100, 151):
        features = spectrum.features(spectrum.band_powers(mama()))[40 : 40 + steps]
        assert (
            np.abs(twin(torch.from_numpy(features)[None])[0].detach().numpy() - shipped.logits(features)).max() < 1e-3
        )


def test_training_resumes_to_the_same_weights(tmp_path):
    pytest.importorskip("torch")
    from poise.model_server.training import speech_data, visemes

    spoken = speech_data.Spoken.of([(mama(), "0 0.5 pau\n0.5 0.61 m\n0.61 0.83 aa\n0.83 1.8 ?")] * 5)
    examples, weights = speech_data.Examples(spoken, noise_seconds=3), []
    for folder, stops in ((tmp_path / "whole", [4]), (tmp_path / "parts", [2, 4])):
        folder.mkdir()
        for steps in stops:
            visemes.train(visemes.Recipe(steps=steps, width=8, blocks=1, batch=2), examples, spoken, folder, 9)
        weights.append(network.load_network(folder / "visemes.npz"))
    assert weights[1].card["step"] == 4
    assert all(np.array_equal(array, weights[1].arrays[name]) for name, array in weights[0].arrays.items())


def test_long_audio_is_heard_in_parts_without_seams(monkeypatch):
    features = spectrum.features(spectrum.band_powers(mama()))
    whole = finish(network.load_network().chances(features))
    monkeypatch.setattr(network, "STEPS_AT_ONCE", 70)
    assert np.abs(finish(network.load_network().chances(features)) - whole).max() < 1e-4


def test_shipped_weights_are_finished_and_damage_is_named(tmp_path):
    card = network.load_network().card
    assert card["step"] == card["recipe"]["steps"] and card["validation"]["right"] > 0.75
    (tmp_path / "visemes.npz").write_bytes((WEIGHTS / "visemes.npz").read_bytes()[:50_000])
    with pytest.raises(PoiseError, match="missing or damaged"):
        network.load_network(tmp_path / "visemes.npz")


@pytest.mark.parametrize("seed", range(5))
def test_the_best_path_beats_every_other(seed):
    scores = np.random.default_rng(seed).normal(size=(6, 3))
    paths = np.indices((3,) * 6).reshape(6, -1).T
    totals = scores[np.arange(6), paths].sum(axis=1) - 0.7 * (np.diff(paths) != 0).sum(axis=1)
    assert best_path(scores, 0.7).tolist() == paths[totals.argmax()].tolist()


def test_channels_that_cancel_are_still_heard():
    assert np.corrcoef(mono(np.stack([mama(), -mama()], axis=1), RATE), mama())[0, 1] ** 2 > 0.999


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        (np.zeros((0, 2)), "empty"),
        (np.full(RATE, 0.3), "silent"),
        (np.r_[np.ones(RATE), np.nan], "damaged"),
        (np.random.default_rng(0).normal(size=2 * RATE), "no speech"),
        (np.sin(np.arange(2 * RATE) * 0.17), "no speech"),
    ],
)
def test_what_is_not_speech_is_refused(samples, cause):
    with pytest.raises(PoiseError, match=cause):
        finish(listen(samples, RATE))


@pytest.mark.parametrize("seed", range(8))
def test_lips_close_on_a_frame_and_rest_in_silence(seed):
    random = np.random.default_rng(seed)
    fps, names = random.choice([12, 23.976, 30, 60]), [*random.choice(PHONES[1:], 40), "sil", "aa", "b", "iy"]
    phones = in_a_row(names, [1.0 if name == "sil" else random.uniform(0.02, 0.2) for name in names])
    times = np.arange(-0.5, phones[-1].end + 0.5, 1 / fps)
    weights = viseme_weights(phones, {}, times, random.uniform(0.1, 2))
    assert weights.min() >= 0 and weights.max() <= 1
    shut = times[(weights[:, CLOSED] == 1) & (weights.sum(axis=1) == 1)]
    for phone in (phone for phone in phones if phone.viseme == CLOSED):
        assert np.abs(shut - phone.middle).min() <= phone.length / 2 + 0.5 / fps
    assert not weights[
        (np.abs(times - phones[40].middle) < 0.25) | (times <= -0.25) | (times > phones[-1].end + 0.25)
    ].any()


def test_lips_round_early_for_the_vowel_to_come():
    def rounding_in_the_t(vowel):
        weights = viseme_weights(in_a_row(["aa", "t", vowel], [0.15, 0.08, 0.15]), {}, np.array([0.19]))
        return weights[0, VISEMES.index("ou")]

    assert rounding_in_the_t("uw") > 0.15 and rounding_in_the_t("iy") == 0


def test_stress_falls_on_the_loud_long_high_syllable():
    phones = in_a_row(["sil", *["d", "aa"] * 3, "sil"], [0.3, 0.1, 0.07, 0.1, 0.16, 0.1, 0.07, 0.3])
    times = np.arange(int(1.2 * RATE)) / RATE
    is_stressed = (times > phones[4].start) & (times < phones[4].end)
    samples = (times * np.where(is_stressed, 170, 130) % 1 - 0.5) * np.where(is_stressed, 1, 0.4)
    prosody = prosody_of(Speech(samples, phones))
    assert [phones[4].start < accent.time < phones[4].end for accent in prosody.accents] == [True]
    assert np.allclose([(one.start, one.end) for one in prosody.phrases], [(0.3, 0.9)])
    assert np.allclose(pitches(np.outer([90, 170, 310], times[:800]) % 1 - 0.5), [90, 170, 310], rtol=0.03)


def test_accents_follow_the_speech():
    times, random = np.arange(0, 60, 1 / 24), np.random.default_rng(0)
    prosody = Prosody(
        tuple(Phrase(at, at + 2.5) for at in range(1, 57, 4)), tuple(Accent(at, 0.9) for at in range(2, 58, 4))
    )
    shut = times[liveliness.blinks(prosody, times, 60, 1, random) == 1]
    assert 12 <= len(shut) <= 30 and np.diff(shut).min() > 1
    assert sum(np.abs(shut - phrase.end).min() < 0.03 for phrase in prosody.phrases) >= 7
    lift, brows = liveliness.head(prosody, times, 60, random)[:, 1], liveliness.brows(prosody, times, random)
    stresses = np.array([round(accent.time * 24) for accent in prosody.accents])
    assert (lift[stresses + 1] < lift[stresses - 4] - 1.5).all()
    assert (brows[stresses] > 0.8).all() and not brows[stresses + 36].any()
    speeds = np.abs(np.diff(liveliness.gaze(prosody, times, 60, random), axis=0)).max(axis=1)
    assert 0.02 < (speeds > 1e-9).mean() < 0.15  # quick darts between still looks


@pytest.mark.parametrize("seed", range(5))
def test_gestures_strike_on_stresses_and_take_turns(seed):
    random = np.random.default_rng(seed)
    accents = [Accent(time, random.random()) for time in np.cumsum(random.uniform(0.6, 1.5, 60))]
    gestures = [Gesture(1.0, 0.4), Gesture(1.3, 0.5)]
    beats = schedule(accents, gestures, 0.8, seed)
    strokes = np.array([beat.start + gestures[beat.gesture].stroke for beat in beats])
    assert np.abs(strokes[:, None] - [accent.time for accent in accents]).min(axis=1).max() < 1e-9
    assert np.diff(strokes).min() > 0.9 and 0.3 < np.mean([beat.gesture for beat in beats]) < 0.8
    assert len(beats) > len(schedule(accents, gestures, 0.1, seed)) > len(schedule(accents, gestures, 0, seed)) == 0
    assert stroke_of(np.array([[0, 1, 9.5, 10, 10, 10, 0]]).T) == 3


def respelt(names, seed):
    chance = random.Random(seed)
    prefix = chance.choice(["", "blendShape1.", "Head_", "char:Face.M_F00_", "mesh"])
    case = chance.choice([str, str.lower, str.upper])
    return {case(prefix + name) + chance.choice(["", "", ".001"]): name for name in chance.sample(names, len(names))}


@pytest.mark.parametrize("seed", range(12))
def test_names_are_found_whatever_their_prefix_or_case(seed):
    decoys = ["Danger", "Key 1", "corrective_a", "belly", "elbow_L"]
    for names in (OCULUS, [f"vrc.v_{name.lower()}" for name in VISEMES]):
        spelt = respelt(names, seed)
        found = find_visemes([*decoys, *spelt])
        assert {cue: spelt[name].rpartition("_")[2].lower() for cue, name in found.items()} == {
            cue: cue.lower() for cue in SPOKEN
        }
    for vowels in ("A I U E O", "aa ih ou ee oh", "あ い う え お"):
        spelt = respelt(vowels.split(), seed)
        found = find_visemes([*spelt, *decoys])
        assert [spelt[found[cue]] for cue in ("aa", "ih", "ou", "E", "oh")] == vowels.split()
    short = [name.replace("Left", "_L").replace("Right", "_R") if name != "mouthLeft" else name for name in ARKIT_NAMES]
    for names in (ARKIT_NAMES, short):
        spelt = respelt(names, seed)
        used = {
            name for parts in find_arkit([*decoys, *spelt]).values() for shapes in parts.values() for name in shapes
        }
        assert used == spelt.keys() and not find_visemes(spelt)
    assert not (find_visemes(decoys) or find_arkit(decoys) or find_presets(decoys))


def test_presets_prefer_the_whole_face():
    names = ["Fcl_BRW_Angry", "Fcl_ALL_Angry", "Fcl_ALL_Fun", "Fcl_EYE_Close_L", "Fcl_EYE_Close", "LookUp"]
    expected = {"angry": ["Fcl_ALL_Angry"], "happy": ["Fcl_ALL_Fun"], "blink": ["Fcl_EYE_Close"], "look_up": ["LookUp"]}
    assert find_presets(names) == expected
    assert find_presets(["vrc_blink_right", "vrc_blink_left"]) == {"blink": ["vrc_blink_left", "vrc_blink_right"]}


def test_tags():
    assert read_tag("Ann: Angry 40% + afraid", ["ann"]) == {"angry": 0.4, "afraid": 1}
    assert read_tag("neutral", []) == {} and read_tag("sad=.5, happy 7", []) == {"sad": 0.5, "happy": 1}
    assert [read_tag(text, ["Ann"]) for text in ("Bob: sad", "F_01", "", "happy ending")] == [None] * 4
    chance = random.Random(0)
    for _ in range(500):
        text = "".join(chance.choices([*EMOTIONS, *" +,:%.=-e09", "nan"], k=chance.randrange(6)))
        assert all(name in EMOTIONS and 0 <= amount <= 1 for name, amount in (read_tag(text, []) or {}).items())
    amounts = tagged([(2, {"sad": 1}), (1, {"happy": 0.5})], np.array([0, 1, 1.5, 1.85, 2, 9]))
    assert np.allclose(amounts[[0, 1, 2, 4, 5], :2], [(0, 0), (0.5, 0), (0.5, 0), (0, 1), (0, 1)])
    assert (amounts[3, :2] > 0.1).all() and np.allclose(
        blended(np.array([[1, 1], [0.2, 0.3]])), [(0.5, 0.5), (0.2, 0.3)]
    )

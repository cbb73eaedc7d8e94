import numpy as np
import pytest
from poise import PoiseError
from poise.model_server.generate.concepts import CONCEPTS, STYLES
from poise.model_server.generate.lexicon import FILLERS, PHRASES
from poise.model_server.generate.model import load_model
from poise.model_server.generate.prompts import read_prompt, read_style, with_action


def meanings(text, **options):
    return [clause.concepts for clause in read_prompt(text, **options).clauses]


def test_the_lexicon_speaks_of_what_the_weights_know():
    assert load_model().concepts == CONCEPTS and set(STYLES) <= set(CONCEPTS)
    assert frozenset().union(*PHRASES.values()) == set(CONCEPTS)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A person walks forward, then sits down.", [{"walk"}, {"sit"}]),
        ("walk like an old man", [{"walk", "old"}]),
        ("go for a run", [{"run"}]),
        ("She ran happily", [{"run", "happy"}]),
        ("run, jump and roll", [{"run"}, {"jump"}, {"roll"}]),
        ("punch and kick", [{"combat", "punch"}, {"combat", "kick"}]),
        ("walks slowly and sadly", [{"walk", "slow", "sad"}]),
        ("jump over a box", [{"jump"}]),
        ("walk with a limp", [{"walk", "limping"}]),
        ("pick up a box", [{"pick up"}]),
        ("he carries the heavy boxes", [{"carry", "strong"}]),
        ("shoot a bow, then take a bow", [{"shoot"}, {"bow"}]),
        ("swing a sword", [{"combat"}]),
        ("turn his head, then head home", [{"look around"}, {"walk"}]),
        ("kneel", [{"crouch", "idle"}]),
        ("step back, then stop walking", [{"walk", "backward"}, {"idle"}]),
        ("crawl on hands and knees", [{"crawl"}]),
        ("don't run, walk", [{"walk"}]),
        ("picked up something; standing up", [{"pick up"}, {"get up"}]),
        ("an inebriated man traipses", [{"walk", "drunk"}]),  # neither is in the lexicon
    ],
)
def test_everyday_wording(text, expected):
    assert meanings(text) == expected


def test_durations_and_shares():
    beats = read_prompt("walk for 1.5 s, then wave, then run for 48 frames, then stop", fps=24).beats(10, 17.5)
    assert [beat.start for beat in beats] == pytest.approx([10, 11.5, 13.5, 15.5])
    with pytest.raises(PoiseError, match="do not fit"):
        read_prompt("walk for 9 seconds then run").beats(0, 5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("wlak", 'does not know "wlak". The nearest that it knows: "walk"'),
        ("walk, then juggle slowly", 'does not know "juggle". The nearest'),
        ("do push ups", 'does not know "push ups"'),
        ("drive", 'does not know "drive"'),
        ("shake hands", 'does not know "shake"'),
        ("the man", "names no movement"),
        ("走る", "does not know"),
        ("walk " * 500, "the limit is"),
    ],
)
def test_what_it_does_not_know(text, message):
    with pytest.raises(PoiseError, match=message):
        read_prompt(text)


def test_styles_mix_and_a_users_own_are_words():
    assert read_style("Run + drunk") == {"run", "drunk"} and read_style("elderly") == {"old"}
    assert read_style("Bob's limp, 2", ["bob's limp, 2"]) == {"bob's limp, 2"}
    assert meanings("run like captain hook", own_styles=["captain hook"]) == [{"run", "captain hook"}]
    assert with_action({"old"}) == {"old", "walk"} and with_action({"old"}, beside={"run"}) == {"old"}


def test_any_text_is_read_or_refused():
    random, read = np.random.default_rng(0), 0
    pieces = [
        *PHRASES,
        *sorted(FILLERS),
        *(["then", ",", ".", "not", "for 3 s", "0 frames", "é", "\n", "'", "{0}"] * 20),
    ]
    for _ in range(300):
        try:
            beats = read_prompt(" ".join(random.choice(pieces, random.integers(1, 9)))).beats(0, 60)
        except PoiseError:
            continue
        read += 1
        assert beats[0].start == 0 and np.all(np.diff([beat.start for beat in beats]) > 0)
        assert all(beat.concepts and beat.concepts <= set(CONCEPTS) for beat in beats)
    assert read > 200

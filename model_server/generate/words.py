"""From any word to a word of the lexicon: by its ending, or by a table of the nearest in meaning."""

from collections.abc import Iterator
from difflib import get_close_matches
from functools import lru_cache

from ..weights_file import WEIGHTS, opened_weights
from .lexicon import IRREGULAR, PHRASES

NEAR_ENOUGH = 0.7  # in the table's scores, to be taken as a synonym
_ENDINGS = (
    *(("s", ""), ("es", ""), ("ies", "y"), ("ied", "y"), ("ed", ""), ("ed", "e"), ("ing", ""), ("ing", "e")),
    *(("ly", ""), ("ily", "y"), ("ly", "le"), ("ally", ""), ("ness", ""), ("iness", "y")),
)


def forms_of(word: str) -> Iterator[str]:
    """The word, and what it may be an inflection of."""
    yield IRREGULAR.get(word, word)
    for ending, stem_end in _ENDINGS:
        if word.endswith(ending) and len(stem := word.removesuffix(ending)) > 1:
            yield stem + stem_end
            if not stem_end and stem[-1] == stem[-2]:
                yield stem[:-1]


def synonym_of(word: str) -> str | None:
    best = max(_neighbours(word), default=(0.0, ""))
    return best[1] if best[0] >= NEAR_ENOUGH else None


def suggestions_for(word: str) -> list[str]:
    """Words of the lexicon that are spelt like it or near it in meaning, one for each meaning."""
    near = [name for _, name in sorted(_neighbours(word), reverse=True)]
    spelt = get_close_matches(word, PHRASES, n=2, cutoff=0.8 if near else 0.6)
    return list({PHRASES[name]: name for name in reversed([*spelt, *near])}.values())[::-1][:3]


def _neighbours(word: str) -> list[tuple[float, str]]:
    table = _table()
    return [pair for form in forms_of(word) for pair in table.get(form, ()) if pair[1] in PHRASES]


@lru_cache
def _table() -> dict[str, list[tuple[float, str]]]:
    with opened_weights(WEIGHTS / "words.npz", "words") as (arrays, card):
        words = arrays["letters"].astype("uint8").tobytes().decode().split()
        anchors, nearest = card["anchors"], arrays["nearest"].astype(int).tolist()
        return {
            word: [(score, anchors[place]) for score, place in zip(scores, places, strict=True)]
            for word, scores, places in zip(words, arrays["scores"].tolist(), nearest, strict=True)
        }

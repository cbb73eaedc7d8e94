"""Tags: the words by which a part of the library is chosen."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

_WORD = re.compile(r"[^\W\d_]+")
_CAPITAL = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
# Actions with these words are no way of getting about, and are used only on request.
FEATS = frozenset(
    ("attack", "bark", "bite", "dance", "dead", "death", "die", "eating", "fall", "hit", "howl", "jump", "pose", "sit")
)
GAITS = ("walk", "run", "jog", "trot", "canter", "gallop", "sprint", "crawl", "sneak")
IDLES = ("idle", "stand")


def has_any(tags: frozenset[str], words: Iterable[str]) -> bool:
    return any(_has(tags, [word]) for word in words)


def words_of(*texts: str) -> frozenset[str]:
    """The name Armature|WalkTurn_02 has the words armature, walk and turn."""
    return frozenset(word.casefold() for text in texts for word in _WORD.findall(_CAPITAL.sub(" ", text)))


@dataclass(frozen=True)
class Choice:
    """Clips that have all the words of any one of `wanted`, and not all of any one of `unwanted`.

    A word stands for any tag that begins with it, so "run" finds "Running".
    """

    wanted: frozenset[frozenset[str]] = frozenset()
    unwanted: frozenset[frozenset[str]] = frozenset()

    @classmethod
    def parse(cls, text: str) -> "Choice":
        """As in "walk, slow jog, -crouch". Empty text chooses everything."""
        terms = [term.strip() for term in re.split(r"[,;]|\s(?=-)", text)]
        groups = [[words_of(term) for term in terms if term.startswith("-") == minus] for minus in (False, True)]
        return cls(*(frozenset(filter(None, group)) for group in groups))

    def unknown_to(self, tags: frozenset[str]) -> list[str]:
        return sorted(word for word in frozenset().union(*self.wanted, *self.unwanted) if not _has(tags, [word]))

    def forbids(self, tags: frozenset[str]) -> bool:
        return any(_has(tags, term) for term in self.unwanted)

    def asks_for(self, tags: frozenset[str]) -> bool:
        return has_any(tags, frozenset().union(*self.wanted))

    def takes(self, tags: frozenset[str]) -> bool:
        return not self.forbids(tags) and (not self.wanted or any(_has(tags, term) for term in self.wanted))

    def __str__(self) -> str:
        return ", ".join([*_terms(self.wanted, ""), *_terms(self.unwanted, "-")])


def _has(tags: frozenset[str], words: Iterable[str]) -> bool:
    return all(any(tag.startswith(word) for tag in tags) for word in words)


def _terms(terms: Iterable[frozenset[str]], sign: str) -> list[str]:
    return sorted(sign + " ".join(sorted(term)) for term in terms)

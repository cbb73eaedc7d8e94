"""The fifteen Oculus visemes, the English phones that each stands for, and the label files of CMU ARCTIC."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array

_PHONES_OF = {
    "sil": "sil",
    "PP": "p b m",
    "FF": "f v",
    "TH": "th dh",
    "DD": "t d",
    "kk": "k g ng hh",
    "CH": "ch jh sh zh",
    "SS": "s z",
    "nn": "n l",
    "RR": "r er",
    "aa": "aa ae ah aw ay",
    "E": "eh ey",
    "ih": "ih iy y",
    "oh": "ao ow oy",
    "ou": "uh uw w",
}
VISEMES = tuple(_PHONES_OF)
PHONES = tuple(phone for phones in _PHONES_OF.values() for phone in phones.split())
VISEME_OF = np.array([viseme for viseme, phones in enumerate(_PHONES_OF.values()) for _ in phones.split()])
MEMBERS = np.eye(len(VISEMES), dtype=np.float32)[VISEME_OF]  # (phones, visemes)
SILENCE, CLOSED = VISEMES.index("sil"), VISEMES.index("PP")
VOWELS = frozenset(phone for phone in PHONES if phone[0] in "aeiou")
UNKNOWN = -1
_SYNONYMS = {"pau": "sil", "ax": "ah", "+nsn+": "sil"}


@dataclass(frozen=True)
class Phone:
    name: str
    start: float  # seconds
    end: float

    @property
    def viseme(self) -> int:
        return int(VISEME_OF[PHONES.index(self.name)]) if self.name in PHONES else UNKNOWN

    @property
    def middle(self) -> float:
        return (self.start + self.end) / 2

    @property
    def length(self) -> float:
        return self.end - self.start

    def stretched(self, factor: float) -> "Phone":
        return Phone(self.name, self.start * factor, self.end * factor)


def read_labels(text: str) -> list[Phone]:
    rows = (line.split() for line in text.splitlines())
    return [Phone(_SYNONYMS.get(name, name), float(start), float(end)) for start, end, name in rows]


def phones_at(phones: list[Phone], times: Array) -> Array:
    """The index in `PHONES`, or `UNKNOWN`, at each time. Past the last phone is silence."""
    numbers = [PHONES.index(phone.name) if phone.name in PHONES else UNKNOWN for phone in phones]
    return np.array([*numbers, SILENCE])[np.searchsorted([phone.end for phone in phones], times, side="right")]

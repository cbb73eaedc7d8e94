"""From text to the concepts that the generator knows, clause by clause."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches

import numpy as np

from ..errors import PoiseError
from .brief import Beat
from .concepts import MANNERS, STYLES, TRAVELLING, WIDER
from .lexicon import FILLERS, PHRASES, THINGS, UNTAUGHT
from .words import forms_of, suggestions_for, synonym_of

LONGEST_PROMPT, LONGEST_PHRASE = 2000, 3  # letters, and words
SHORTEST_BEAT = 0.4  # seconds
EXAMPLES = '"walk like an old man" or "run, then jump"'
_SEQUENCE = re.compile(r"[;\n]|\.(?!\d)|\b(?:then|after that|afterwards?|finally|next|followed by|before)\b")
_LIST = re.compile(r",|(?<!hands )\band\b")
_DURATION = re.compile(r"\b(?:for )?(\d+(?:\.\d+)?) ?(seconds?|secs?|s|frames?)\b")
# In "jump over a box" the box is a thing, and asks for no boxing.
_THING = re.compile(r"\b(?:over|onto|under|on|at|to|from|off|behind|around|past|with) (?:an?|the) (\w+)")
_OBJECT = re.compile(r"(?<!like )\b(?:an?|the|his|her) (?:\w+ )??(" + "|".join(sorted(THINGS)) + r")(?:e?s)?\b")
_NEGATIONS = frozenset(("not", "no", "without", "never", "dont", "doesnt", "isnt"))
# What the whole body does. Two of these in a list follow each other; any other action goes along with them.
_WHOLE_BODY = TRAVELLING | {
    "jump",
    "dance",
    "combat",
    "acrobatic",
    "idle",
    "roll",
    "fall",
    "get up",
    "lie",
    "sit",
    "swim",
}
_WHOLE_BODY |= {"turning", "bow", "pick up", "duck", "stretch", "yoga", "throw", "wave", "clap", "cheer"}
_NEEDS_TRAVEL = frozenset(("crouch", "carry", "monkey", "chicken", "dinosaur", "bear", "balance"))


@dataclass
class Clause:
    concepts: set[str] = field(default_factory=set)
    unknown: list[str] = field(default_factory=list)
    seconds: float | None = None


@dataclass(frozen=True)
class Reading:
    clauses: list[Clause]

    @property
    def notes(self) -> list[str]:
        if not (unknown := list(dict.fromkeys(word for clause in self.clauses for word in clause.unknown))):
            return []
        return [f"The model does not know {_listed(unknown, 'or')}, and went by the rest of the prompt."]

    def beats(self, start: float, end: float) -> list[Beat]:
        """Clauses that give no duration share the time that the others leave."""
        given = np.array([np.nan if clause.seconds is None else clause.seconds for clause in self.clauses])
        spare = (end - start - np.nansum(given)) / max(np.isnan(given).sum(), 1)
        lengths = np.where(np.isnan(given), spare, given)
        starts = start + np.cumsum(lengths) - lengths
        if len(starts) > 1 and np.diff(np.r_[starts, end]).min() < SHORTEST_BEAT:
            raise PoiseError(
                f"The prompt's {len(starts)} parts do not fit in {end - start:.3g} s, at {SHORTEST_BEAT} s or more "
                "each. Choose a longer range, or ask for less."
            )
        return [Beat(at, frozenset(one.concepts)) for at, one in zip(starts.tolist(), self.clauses, strict=True)]


def read_prompt(text: str, own_styles: Sequence[str] = (), fps: float = 24) -> Reading:
    """`own_styles` are words too. A clause that names nothing the model knows is refused."""
    if len(text) > LONGEST_PROMPT:
        raise PoiseError(f"The prompt has {len(text):,} letters, and the limit is {LONGEST_PROMPT:,}. Shorten it.")
    phrases, clauses = _phrases(own_styles), list[Clause]()
    for sentence in _SEQUENCE.split(text.lower()):
        own: list[Clause] = []
        for part in (_clause(item, phrases, fps) for item in _LIST.split(sentence)):
            if own and not (own[-1].concepts & _WHOLE_BODY and _widened(part.concepts) & _WHOLE_BODY):
                own[-1].unknown += part.unknown
                own[-1].concepts, own[-1].seconds = own[-1].concepts | part.concepts, part.seconds or own[-1].seconds
            else:
                own.append(part)
            own[-1].concepts = _widened(own[-1].concepts)
        clauses += [clause for clause in own if clause.concepts or clause.unknown]
    for clause in clauses:
        if clause.unknown and clause.concepts <= set(MANNERS):
            raise PoiseError(_why_unknown(clause.unknown))
    if not clauses:
        raise PoiseError(f"The prompt {text!r:.80} names no movement. Try {EXAMPLES}.")
    return Reading(clauses)


def read_style(style: str, own_styles: Sequence[str] = ()) -> frozenset[str]:
    """A style's name, or several apart by commas or +. Any word of the lexicon will do."""
    phrases, concepts = _phrases(own_styles), set[str]()
    for name in [style] if _plain(style) in phrases else re.split(r"[,+]", style):
        if not phrases.get(plain := _plain(name)):
            known = (*own_styles, *STYLES)
            near = get_close_matches(plain, known, n=1) or suggestions_for(plain)[:1]
            hint = f" Did you mean {near[0]!r}?" if near else ""
            raise PoiseError(f"There is no style {name.strip()!r:.80}.{hint} The styles are: {', '.join(known)}.")
        concepts |= phrases[plain]
    return frozenset(_widened(concepts))


def with_action(concepts: Collection[str], beside: Collection[str] = ()) -> frozenset[str]:
    """Manners were recorded as walks, so a manner with no action here or `beside` it walks."""
    whole = {*concepts, *beside}
    walks = whole and whole <= set(MANNERS) | _NEEDS_TRAVEL and not whole & {"turning", "cold", "nervous"}
    return frozenset({*concepts, "walk"} if walks else concepts)


def _phrases(own_styles: Sequence[str]) -> dict[str, frozenset[str]]:
    own = {_plain(name): frozenset([name]) for name in own_styles}
    return PHRASES | dict.fromkeys(UNTAUGHT, frozenset[str]()) | own


def _plain(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub("['\u2019]", "", text.lower())))


def _widened(concepts: Collection[str]) -> set[str]:
    """Many words imply a walk, as "go" and "sneak" do. It gives way to any other movement of the whole body."""
    wide = {*concepts, *(WIDER[name] for name in concepts if name in WIDER)}
    return wide - {"walk"} if wide & (_WHOLE_BODY - {"walk", "turning", "wave", "clap", "cheer"}) else wide


def _clause(text: str, phrases: dict[str, frozenset[str]], fps: float) -> Clause:
    clause, is_denied = Clause(), False
    if duration := _DURATION.search(text):
        clause.seconds = float(duration[1]) / (fps if duration[2].startswith("f") else 1)
    things, objects = _THING.findall(text), set(_OBJECT.findall(text))
    for word, concepts in _meanings(_plain(_DURATION.sub(" ", text)).split(), phrases):
        if word in things and clause.concepts and _widened(concepts or ()) & _WHOLE_BODY - TRAVELLING:
            concepts = None
        if objects.intersection(forms_of(word)) and clause.concepts - {"walk", *MANNERS}:
            concepts = None
        if word in _NEGATIONS:
            is_denied = True
        elif is_denied:
            is_denied = False
        elif concepts:
            clause.concepts |= concepts
        else:
            clause.unknown.append(word)
    return clause


def _meanings(words: list[str], phrases: dict[str, frozenset[str]]) -> Iterator[tuple[str, frozenset[str] | None]]:
    """Each word or phrase that is no filler, longest first, and its concepts if they are known."""
    place, longest = 0, max(LONGEST_PHRASE, *(name.count(" ") + 1 for name in phrases))
    while place < len(words):
        word, size, found = words[place], 1, None
        for size in range(min(longest, len(words) - place), 0, -1):
            found = next((phrases[one] for one in _spellings(words[place : place + size]) if one in phrases), None)
            if found is not None:
                break
        place += size
        if found is not None and not found:
            yield " ".join(words[place - size : place]), None
        elif found or word in _NEGATIONS:
            yield word, found
        elif not (word.isdigit() or len(word) == 1 or FILLERS.intersection(forms_of(word))):
            yield word, PHRASES.get(synonym_of(word) or "")


def _spellings(words: list[str]) -> Iterator[str]:
    """With the first or the last word uninflected."""
    for first in forms_of(words[0]):
        if len(words) == 1:
            yield first
        else:
            yield from (" ".join([first, *words[1:-1], last]) for last in forms_of(words[-1]))


def _why_unknown(words: list[str]) -> str:
    near = list(dict.fromkeys(name for word in words[:3] for name in suggestions_for(word)))[:4]
    advice = f"The nearest that it knows: {_listed(near, 'or')}." if near else f"Try {EXAMPLES}."
    return f"The model does not know {_listed(words[:5], 'or')}. {advice}"


def _listed(words: Sequence[str], joint: str) -> str:
    quoted = [f'"{word:.40}"' for word in words]
    return f" {joint} ".join(filter(None, (", ".join(quoted[:-1]), quoted[-1])))

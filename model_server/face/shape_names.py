"""Which shape key is which, whatever its prefix, case and separators.

A name is matched by its end. Short ends such as "aa" or "O" count only in a family that shares one prefix.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from .cues import SPOKEN
from .recipes import ARKIT, Recipe

SIDES = {"Left": ("left", "l"), "Right": ("right", "r")}
_VOWELS = {
    "aa": ("aa", "a", "ah", "あ"),
    "E": ("e", "ee", "eh", "え"),
    "ih": ("ih", "i", "い"),
    "oh": ("oh", "o", "お"),
    "ou": ("ou", "u", "oo", "う"),
}
_VISEMES = {name: _VOWELS.get(name, (name.lower(),)) for name in SPOKEN}
# VRM's presets, as VRoid and MMD name them too. Earlier ends are the better ones.
_PRESETS = {
    "happy": ("allfun", "happy", "fun", "joy", "にこり"),
    "sad": ("allsorrow", "sad", "sorrow", "困る"),
    "angry": ("allangry", "angry", "anger", "怒り"),
    "afraid": ("afraid", "fear", "scared"),
    "surprised": ("allsurprised", "surprised", "surprise", "びっくり"),
    "suspicious": ("suspicious", "じと目"),
    "blink": ("blink", "eyeclose", "eyesclosed", "eyeclosed", "まばたき"),
    "brows": ("browsup", "browup", "browraise", "brwsurprised"),
    **{f"look_{way}": (f"look{way}",) for way in ("left", "right", "up", "down")},
}


def plain(name: str) -> str:
    """Only the letters, in lower case."""
    return re.sub(r"[\W\d_]", "", unicodedata.normalize("NFKC", name)).lower()


def find_visemes(names: Iterable[str]) -> dict[str, str]:
    """Viseme -> name, for the largest family: Oculus's or VRChat's, or the five vowels. Empty if there is none."""
    families = _families(names, _VISEMES).values()
    mouths = (one for one in families if len(one) >= 3 and "aa" in one and ("oh" in one or "ou" in one))
    return max(mouths, key=len, default={})


def find_arkit(names: Iterable[str]) -> dict[str, dict[str, Recipe]]:
    """Cue -> ARKit's name without its side -> the weights of the shapes among `names`."""
    stems = {_stem(shape) for recipe in ARKIT.values() for shape in recipe}
    ends: dict[str, Sequence[str]] = {stem: (stem.lower(),) for stem in stems}
    ends |= {stem + side: [stem.lower() + end for end in SIDES[side]] for stem in stems for side in SIDES}
    found: dict[str, str] = {}
    for family in sorted(_families(names, ends).values(), key=len):
        found |= family
    cues: dict[str, dict[str, Recipe]] = defaultdict(dict)
    for cue, recipe in ARKIT.items():
        for shape, weight in recipe.items():
            sided = [found[shape + side] for side in SIDES if shape + side in found]
            if matches := sided or ([found[shape]] if shape in found else []):
                cues[cue].setdefault(_stem(shape), {}).update(dict.fromkeys(matches, weight))
    return dict(cues)


def find_presets(names: Sequence[str]) -> dict[str, list[str]]:
    """Cue -> the one shape that shows it, or a left and a right one."""

    def ending(ends: Iterable[str]) -> list[str]:
        return next(([min(found, key=len)] for end in ends if (found := _ending_in(names, end))), [])

    presets = {}
    for cue, ends in _PRESETS.items():
        pair = [name for sides in SIDES.values() for name in ending(end + side for end in ends for side in sides)]
        if found := ending(ends) or pair:
            presets[cue] = found
    return presets


def _ending_in(names: Iterable[str], end: str) -> list[str]:
    # "Danger" is no anger: so short an end must be a word of its own.
    word = re.compile(rf"(?i:(?<![a-z]){end})[\W\d_]*$|(?<=[a-z])(?=[A-Z])(?i:{end})[\W\d_]*$")
    is_telling = len(end) > 5 or end == "blink"
    return [name for name in names if plain(name).endswith(end) and (is_telling or word.search(name))]


def _stem(shape: str) -> str:
    return shape if shape == "mouthLeft" else shape.removesuffix("Left").removesuffix("Right")


def _families(names: Iterable[str], ends: Mapping[str, Sequence[str]]) -> dict[str, dict[str, str]]:
    """Prefix -> meaning -> the first name that has both."""
    families: dict[str, dict[str, str]] = defaultdict(dict)
    for name in names:
        letters = plain(name)
        for meaning, spellings in ends.items():
            for end in spellings:
                if letters.endswith(end):
                    families[letters.removesuffix(end)].setdefault(meaning, name)
    return families

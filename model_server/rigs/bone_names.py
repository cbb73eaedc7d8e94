"""What a bone's name says, whatever convention it follows.

A name is reduced to a side and one word: `mixamorig1:LeftUpLeg`, `CC_Base_L_Thigh` and `左足` give
`upleg`, `thigh` and `足` on side L. Words are matched whole, so `thightwist` is no thigh.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

# Each part's words, the likeliest first. Some serve two parts: Mixamo's `leg` is a shin, MMD's a thigh.
WORDS = {
    "hips": ("hips", "pelvis", "hip", "腰", "下半身"),
    "spine": ("spine", "chest", "upperchest", "abdomen", "torso", "waist", "上半身"),
    "neck": ("neck", "necklower", "neckupper", "首"),
    "head": ("head", "頭"),
    "shoulder": ("clavicle", "collar", "collarbone", "clav", "shoulder", "scapula", "肩"),
    "upper_arm": ("upperarm", "uparm", "armupper", "humerus", "bicep", "arm", "shldr", "shoulder", "腕"),
    "forearm": ("forearm", "lowerarm", "lowarm", "loarm", "armlower", "elbow", "ひじ", "肘"),
    "hand": ("wrist", "hand", "palm", "手首"),
    "thigh": ("thigh", "upperleg", "upleg", "legupper", "femur", "leg", "hip", "足"),
    "shin": ("shin", "calf", "lowerleg", "lowleg", "loleg", "leglower", "tibia", "knee", "leg", "ひざ", "膝"),
    "foot": ("ankle", "foot", "足首"),
    "toe": ("toebase", "toe", "toes", "ball", "foot", "足先ex", "つま先"),
    "thumb": ("thumb", "thumbmetacarpal", "親指"),
    "index": ("index", "pointer", "人指", "人差指"),
    "middle": ("middle", "mid", "中指"),
    "ring": ("ring", "薬指"),
    "little": ("pinky", "little", "pinkie", "小指"),
    "root": ("root", "traj", "trajectory", "rootmotion", "master", "reference", "global", "全ての親"),
}
_KNOWN = {word for words in WORDS.values() for word in words}
_SIDES = dict.fromkeys(("l", "left", "lf", "lft", "左"), "L") | dict.fromkeys(("r", "right", "rt", "rgt", "右"), "R")
_NOISE = {
    *("def", "org", "bip", "j", "c", "m", "x", "b", "f", "cc", "jnt", "joint", "bone", "bind", "bn", "sk", "skin"),
    *("mixamorig", "valve", "biped", "stretch", "bend", "proximal", "intermediate", "distal"),
}
_HELPERS = {
    *("twist", "roll", "ik", "pole", "target", "end", "nub", "tip", "leaf", "top", "site", "null", "dummy", "socket"),
    *("hair", "skirt", "cloth", "cape", "wing", "tail", "breast", "ear", "eye", "jaw", "heel", "weapon", "prop"),
}
_JAPANESE_HELPERS = re.compile("捩|先$|髪|スカート|目|ダミー")
_TOKEN = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[左右]|[^\W\d_A-Za-z左右]+")


@dataclass(frozen=True)
class Label:
    word: str  # one of `WORDS`, or empty
    side: str  # "L", "R" or empty
    helper: bool  # named as a twist, control, end marker or accessory

    def means(self, part: str) -> bool:
        return self.word in WORDS[part]

    def allows(self, part: str) -> bool:
        """Whether nothing in the name speaks against the bone being this part."""
        return self.means(part) or not (self.word or self.helper)


def read_labels(names: Sequence[str]) -> list[Label]:
    tokens = [tokens_of(name) for name in names]
    prefix = _shared_prefix(tokens)
    return [_label(parts[len(prefix) :] if parts[: len(prefix)] == prefix else parts) for parts in tokens]


def tokens_of(name: str) -> list[str]:
    plain = re.split("[:|]", unicodedata.normalize("NFKC", name))[-1]
    return [token.lower() for token in _TOKEN.findall(plain)]


def _shared_prefix(tokens: list[list[str]]) -> list[str]:
    """The leading words that most bones share, such as the character's name."""
    prefix: list[str] = []
    while True:
        depth = len(prefix)
        following = Counter(parts[depth] for parts in tokens if len(parts) > depth + 1 and parts[:depth] == prefix)
        if not following or following.most_common(1)[0][1] <= 0.6 * len(tokens):
            return prefix
        prefix.append(following.most_common(1)[0][0])


def _label(tokens: list[str]) -> Label:
    side = next((_SIDES[token] for token in reversed(tokens) if token in _SIDES), "")
    core = [token for token in tokens if token not in _SIDES and token not in _NOISE]
    word = "".join(core)
    if not side and word[:1] in ("l", "r") and word[1:] in _KNOWN:
        side, word = word[0].upper(), word[1:]
    # `CC_Base_Head`, `LeftHandIndex1`, `index_finger`
    for candidate in (word, re.sub("^base|^hand(?=.)|finger", "", word)):
        if candidate in _KNOWN:
            return Label(candidate, side, False)
    return Label("", side, not _HELPERS.isdisjoint(core) or bool(_JAPANESE_HELPERS.search(word)))

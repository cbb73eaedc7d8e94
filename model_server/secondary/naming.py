"""Which preset a bone's name asks for. These are word lists, not a trained model."""

from ..rigs.bone_names import read_labels, tokens_of

WORDS = {
    "hair": ("hair", "ponytail", "pigtail", "twintail", "braid", "bangs", "fringe", "mane", "beard", "ahoge", "髪"),
    "tail": ("tail", "tentacle", "尻尾", "しっぽ"),
    "ears": ("ear", "耳"),
    "cloth": (
        "skirt",
        "cape",
        "cloak",
        "cloth",
        "coat",
        "dress",
        "scarf",
        "sleeve",
        "ribbon",
        "sash",
        "スカート",
        "マント",
    ),
    "rope": ("rope", "necklace", "earring", "tassel", "strap", "pendant"),
    "antenna": ("antenna", "antennae", "feeler", "whisker", "plume"),
    "jiggle": ("breast", "bust", "belly", "stomach", "jiggle", "wattle"),
}
MACHINERY = {"mch", "org", "vis", "wgt", "tweak", "master", "ik", "pole", "target", "twist", "roll", "collider"}
FACE = {"jaw", "tongue", "eye", "lip", "lid", "brow", "nose", "chin", "cheek", "teeth", "wing", "horn"}
END_MARKERS = {"tip", "end", "leaf", "nub"}


def preset_named(name: str) -> str | None:
    tokens = [*tokens_of(name), *(token.removesuffix("s") for token in tokens_of(name))]
    for preset, words in WORDS.items():
        # Japanese has no spaces to find a word by.
        if any(word in tokens if word.isascii() else word in name for word in words):
            return preset
    return None


def is_machinery(name: str) -> bool:
    return not MACHINERY.isdisjoint(tokens_of(name))


def is_anatomy(name: str) -> bool:
    """Whether it is named as a part of a body or a face, which no guess should set swinging."""
    return bool(read_labels([name, "", ""])[0].word) or not FACE.isdisjoint(tokens_of(name))


def is_end_marker(name: str) -> bool:
    return not END_MARKERS.isdisjoint(tokens_of(name)) or name.endswith("先")

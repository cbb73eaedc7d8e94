"""The gaits that can be asked for, by their names. The sidebar lists them, so this imports nothing heavy."""

from ..errors import PoiseError

GAITS = ("walk", "trot", "gallop")
_OTHER_NAMES = {"jog": "trot", "run": "gallop", "canter": "gallop"}


def gait_named(name: object) -> str:
    word = name.strip().lower() if isinstance(name, str) else ""
    if (gait := _OTHER_NAMES.get(word, word)) not in GAITS:
        raise PoiseError(f"A creature has no style {name!r:.80}. Choose one of {', '.join(GAITS)}, or leave it out.")
    return gait

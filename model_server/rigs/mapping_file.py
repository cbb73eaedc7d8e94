"""The JSON text of a mapping: a preset file, and the record kept in a .blend."""

import json
import unicodedata
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from ..errors import PoiseError
from . import roles
from .automap import RigMap

FORMAT = "poise-rig-map"
VERSION = 1


@dataclass(frozen=True)
class StoredMap:
    """A mapping, and what is needed to carry the user's choices over to edited bones."""

    rig_map: RigMap
    fingerprint: str  # of the bones that it was made for
    chosen: dict[str, str] = field(default_factory=dict)  # role -> the user's bone, or "" for none
    places: dict[str, list[float]] = field(default_factory=dict)  # chosen bone -> head and tail, to follow renames

    @cached_property
    def text(self) -> str:
        return write_stored(self)


def write_preset(bones: dict[str, str]) -> str:
    return json.dumps({"format": FORMAT, "version": VERSION, "bones": bones}, indent=2, ensure_ascii=False) + "\n"


def read_preset(text: str, source: str) -> dict[str, str]:
    """Role -> bone name. `source` names the file in messages."""
    return _bones(_document(text, source), "bones", source)


def fit_preset(preset: dict[str, str], names: Sequence[str]) -> dict[str, str]:
    """The preset's entries for bones among `names`, which may be in another namespace, such as `mixamorig1:`."""
    fitted = {}
    for role, wanted in preset.items():
        alike = [name for name in names if _without_namespace(name) == _without_namespace(wanted)]
        if not wanted or wanted in names:
            fitted[role] = wanted
        elif len(alike) == 1:
            fitted[role] = alike[0]
    return fitted


def _without_namespace(name: str) -> str:
    return unicodedata.normalize("NFKC", name).rpartition(":")[2].strip()


def write_stored(stored: StoredMap) -> str:
    fields = asdict(stored)
    return json.dumps({"format": FORMAT, "version": VERSION, **fields.pop("rig_map"), **fields})


def read_stored(text: str, source: str) -> StoredMap:
    document = _document(text, source)
    bones, chosen = _bones(document, "bones", source), _bones(document, "chosen", source)
    try:
        rig_map = RigMap(bones, {role: str(why) for role, why in document["doubts"].items()}, str(document["fault"]))
        places = {name: [float(value) for value in place] for name, place in document["places"].items()}
        return StoredMap(rig_map, str(document["fingerprint"]), chosen, places)
    except (KeyError, TypeError, ValueError, AttributeError):
        raise PoiseError(f"{source} is damaged. Press Detect Again in the Rig panel.") from None


def _document(text: str, source: str) -> dict[str, Any]:
    try:
        document = json.loads(text, object_pairs_hook=lambda pairs: _without_repeats(pairs, source))
    except json.JSONDecodeError as error:
        raise PoiseError(f"{source} is not valid JSON: {error.msg}, line {error.lineno}. Correct it there.") from None
    except (ValueError, RecursionError):
        raise PoiseError(f"{source} is not a Poise rig mapping: its JSON is too large to read.") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise PoiseError(f'{source} is not a Poise rig mapping: it lacks "format": "{FORMAT}".')
    version = document.get("version")
    if isinstance(version, bool) or not isinstance(version, int | float) or not version >= 1:
        raise PoiseError(f'{source} has no valid format version. It should hold "version": {VERSION}.')
    if version > VERSION:
        raise PoiseError(f"{source} has format version {version}, and this Poise reads {VERSION}. Update Poise.")
    return document


def _without_repeats(pairs: list[tuple[str, Any]], source: str) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if found.setdefault(key, value) != value and isinstance(value, str):
            raise PoiseError(f'{source} gives "{key}" twice, with different values. Remove one.')
    return found


def _bones(document: dict[str, Any], key: str, source: str) -> dict[str, str]:
    bones = document.get(key)
    if not isinstance(bones, dict) or not all(name is None or isinstance(name, str) for name in bones.values()):
        raise PoiseError(f'{source} needs "{key}" to pair roles with bone names, as in {{"hips": "Pelvis"}}.')
    if unknown := [role for role in bones if not roles.is_role(role)]:
        raise PoiseError(f"{source} has unknown roles: {', '.join(map(repr, unknown))}. Use those of the Rig panel.")
    names = [name for name in bones.values() if name]
    if repeated := next((name for name in names if names.count(name) > 1), None):
        raise PoiseError(f'{source} gives the bone "{repeated}" more than one role. Keep one.')
    return {role: name or "" for role, name in bones.items()}

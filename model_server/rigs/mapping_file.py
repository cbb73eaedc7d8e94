"""The JSON text of a mapping: a preset file, and the record kept in a .blend."""

import json
import math
import unicodedata
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from ..creatures import anatomy_roles
from ..creatures.anatomy import CreatureMap
from ..errors import PoiseError
from . import roles
from .automap import RigMap

FORMAT, CREATURE_FORMAT = "poise-rig-map", "poise-creature-map"
VERSION = 1  # of both


@dataclass(frozen=True)
class StoredMap:
    """A mapping, and what is needed to carry the user's choices over to edited bones."""

    rig_map: RigMap
    fingerprint: str  # of the bones that it was made for
    chosen: dict[str, str] = field(default_factory=dict)  # role -> the user's bone, or "" for none
    places: dict[str, list[float]] = field(default_factory=dict)  # chosen bone -> head and tail, to follow renames
    is_kind_chosen: bool = False  # whether the user said that it is a humanoid, or a creature

    @property
    def is_creature(self) -> bool:
        return isinstance(self.rig_map, CreatureMap)

    @cached_property
    def text(self) -> str:
        return write_stored(self)


def write_preset(bones: dict[str, str], *, is_creature: bool = False) -> str:
    document = {"format": CREATURE_FORMAT if is_creature else FORMAT, "version": VERSION, "bones": bones}
    return json.dumps(document, indent=2, ensure_ascii=False) + "\n"


def is_for_creature(text: str, source: str) -> bool:
    return bool(_document(text, source)["format"] == CREATURE_FORMAT)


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
    if not stored.is_kind_chosen:
        del fields["is_kind_chosen"]
    kind = CREATURE_FORMAT if stored.is_creature else FORMAT
    return json.dumps({"format": kind, "version": VERSION, **fields.pop("rig_map"), **fields})


def read_stored(text: str, source: str) -> StoredMap:
    document = _document(text, source)
    bones, chosen = _bones(document, "bones", source), _bones(document, "chosen", source)
    try:
        rig_map = RigMap(bones, {role: str(why) for role, why in document["doubts"].items()}, str(document["fault"]))
        if document["format"] == CREATURE_FORMAT:
            rig_map = _creature_map(rig_map, document)
        places = {name: [float(value) for value in place] for name, place in document["places"].items()}
        return StoredMap(rig_map, str(document["fingerprint"]), chosen, places, bool(document.get("is_kind_chosen")))
    except (KeyError, TypeError, ValueError, AttributeError):
        raise PoiseError(f"{source} is damaged. Press Detect Again in the Rig panel.") from None


def _creature_map(plain: RigMap, document: dict[str, Any]) -> CreatureMap:
    def point(values: Any) -> list[float]:
        if len(values) != 3 or not all(map(math.isfinite, values)):
            raise ValueError
        return [float(value) for value in values]

    left, back, up = map(point, document["axes"])
    ends = {role: point(end) for role, end in document["ends"].items()}
    if any(places[-1].role not in ends for places in anatomy_roles.limbs(plain.bones).values()):
        raise ValueError
    bases = {limb: str(role) for limb, role in document["bases"].items()}
    return CreatureMap(plain.bones, plain.doubts, plain.fault, [left, back, up], bases, ends)


def _document(text: str, source: str) -> dict[str, Any]:
    try:
        document = json.loads(text, object_pairs_hook=lambda pairs: _without_repeats(pairs, source))
    except json.JSONDecodeError as error:
        raise PoiseError(f"{source} is not valid JSON: {error.msg}, line {error.lineno}. Correct it there.") from None
    except (ValueError, RecursionError):
        raise PoiseError(f"{source} is not a Poise rig mapping: its JSON is too large to read.") from None
    if not isinstance(document, dict) or document.get("format") not in (FORMAT, CREATURE_FORMAT):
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
    is_role = anatomy_roles.is_role if document["format"] == CREATURE_FORMAT else roles.is_role
    if unknown := [role for role in bones if not is_role(role)]:
        raise PoiseError(f"{source} has unknown roles: {', '.join(map(repr, unknown))}. Use those of the Rig panel.")
    names = [name for name in bones.values() if name]
    if repeated := next((name for name in names if names.count(name) > 1), None):
        raise PoiseError(f'{source} gives the bone "{repeated}" more than one role. Keep one.')
    return {role: name or "" for role, name in bones.items()}

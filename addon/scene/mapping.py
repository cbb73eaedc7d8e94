"""An armature's mapping from roles to bones: found, cached, corrected and stored."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.creatures import anatomy_roles
from ...model_server.creatures.anatomy import CreatureMap, discover, is_evident, may_be_creature
from ...model_server.creatures.anatomy_edits import with_limb
from ...model_server.errors import PoiseError
from ...model_server.rigs import roles
from ...model_server.rigs.automap import automap
from ...model_server.rigs.bone_tree import BoneTree
from ...model_server.rigs.mapping_file import (
    StoredMap,
    fit_preset,
    is_for_creature,
    read_preset,
    read_stored,
    write_preset,
    write_stored,
)
from ...model_server.text_files import read_text
from .reader import column
from .requirements import why_gone
from .rig_records import RigRecord, is_linked

PROPERTY, SHELF = "poise_mapping", "poise_linked_mappings"
_RECORD = RigRecord(PROPERTY, SHELF)
HUMANOID, CREATURE = KINDS = ("humanoid", "creature")


@dataclass(frozen=True)
class _Bones:
    """An armature's data that compares by content, as a cache key. Only a cache miss touches the rest."""

    content: bytes
    data: bpy.types.Armature = field(compare=False)
    armature: bpy.types.Object = field(compare=False)

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.content).hexdigest()[:16]


def mapping_of(armature: bpy.types.Object) -> dict[str, str]:
    """Role -> bone name: the stored mapping, else a fresh one. It never writes to the scene."""
    rig_map = current(armature).rig_map
    rig_map.require_usable(armature.name)
    return dict(rig_map.bones)


def remember(armature: bpy.types.Object, present: StoredMap | None = None) -> None:
    """Store the present mapping in the .blend, so that a later Poise keeps using the same bones.

    A linked rig's mapping stays its library's until the user corrects it here.
    """
    text = (present or current(armature)).text
    if text != armature.data.get(PROPERTY) and not is_linked(armature):
        armature.data[PROPERTY] = text


def map_rig(armature: bpy.types.Object, *, body: str | None = None) -> dict[str, str]:
    """Find which bone plays each role, store that in the .blend, and return role -> bone name.

    `body`, "humanoid" or "creature", overrules what the rig is taken for.
    """
    if body is not None:
        chosen = _of_kind(armature, body)
        chosen.rig_map.require_usable(armature.name)
        _store(armature, chosen)
    bones = mapping_of(armature)
    remember(armature)
    return bones


def choose_kind(armature: bpy.types.Object, kind: str) -> None:
    """Take the rig for a humanoid or a creature, even if it then needs corrections."""
    _store(armature, _of_kind(armature, kind))


def _of_kind(armature: bpy.types.Object, kind: object) -> StoredMap:
    if not isinstance(kind, str) or kind not in KINDS:
        raise PoiseError(f'The body is {kind!r}. Give "humanoid" or "creature".')
    present = current(armature)
    return _mapped(_bones(armature), present.chosen if _kind(present) == kind else {}, kind, is_kind_chosen=True)


def _kind(stored: StoredMap) -> str:
    return CREATURE if stored.is_creature else HUMANOID


def current(armature: bpy.types.Object) -> StoredMap:
    """The mapping with its doubts and the user's choices, usable or not. Treat it as read-only."""
    return _resolve(_bones(armature), _RECORD.read(armature), _source(armature))


def choose(armature: bpy.types.Object, choices: Mapping[str, str]) -> None:
    """Give roles to bones, or to none with an empty name. A bone loses any other role."""
    present = current(armature)
    kept = {role: name for role, name in present.chosen.items() if not name or name not in choices.values()}
    chosen = kept | _checked(armature, present, choices)
    _store(armature, _mapped(_bones(armature), chosen, _kind(present), present.is_kind_chosen))


def choose_limb(armature: bpy.types.Object, names: Sequence[str], kind: str | None) -> None:
    """Make these bones one limb of a creature, or none. All of its limbs then count as the user's choices."""
    present, bones = current(armature), _bones(armature)
    if not isinstance(present.rig_map, CreatureMap):
        raise PoiseError(f'"{armature.name}" is taken for a humanoid. Choose Creature in the Rig panel first.')
    limbs = with_limb(present.rig_map, read_bones(bones.data), names, kind)
    others = {role: name for role, name in present.chosen.items() if not anatomy_roles.place_of(role)}
    chosen = {role: name for role, name in others.items() if name not in names} | limbs
    found = _mapped(bones, chosen, CREATURE).rig_map.bones
    unwanted = {role: "" for role in found if anatomy_roles.place_of(role) and role not in limbs}
    _store(armature, _mapped(bones, unwanted | chosen, CREATURE, present.is_kind_chosen))


def save_preset(armature: bpy.types.Object, path: Path) -> None:
    stored = current(armature)
    left_out = {role: "" for role, name in stored.chosen.items() if not name}
    try:
        path.write_text(write_preset(stored.rig_map.bones | left_out, is_creature=stored.is_creature), encoding="utf-8")
    except OSError as error:
        raise PoiseError(f"Cannot write {path}: {error.strerror}. Choose another place.") from error


def load_preset(armature: bpy.types.Object, path: Path) -> list[str]:
    """Make the preset's bones the user's choices. Returns the optional roles whose bones this rig lacks."""
    bones = _bones(armature)
    text, source = read_text(path), f'"{path.name}"'
    preset, kind = read_preset(text, source), CREATURE if is_for_creature(text, source) else HUMANOID
    chosen = fit_preset(preset, bones.data.bones.keys())
    lacking = [role for role in preset if role not in chosen]
    if needed := [f'{role} ("{preset[role]}")' for role in lacking if role in roles.REQUIRED]:
        raise PoiseError(f'"{path.name}" is for another rig: "{armature.name}" has no bone for {", ".join(needed)}.')
    _store(armature, _mapped(bones, chosen, kind, is_kind_chosen=kind == CREATURE))
    return lacking


def detect_again(armature: bpy.types.Object) -> None:
    """Forget the stored mapping and the user's choices."""
    _store(armature, _mapped(_bones(armature), {}))


def read_bones(data: bpy.types.Armature) -> BoneTree:
    names = tuple(data.bones.keys())
    index = {name: place for place, name in enumerate(names)}
    parents = tuple(index[bone.parent.name] if bone.parent else -1 for bone in data.bones)
    heads, tails = (column(data.bones, name, 3).astype(float) for name in ("head_local", "tail_local"))
    return BoneTree(names, parents, heads, tails, _deform_flags(data))


def _bones(armature: bpy.types.Object) -> _Bones:
    if reason := why_gone(armature, "armature"):
        raise PoiseError(reason)
    if not isinstance(armature, bpy.types.Object) or armature.type != "ARMATURE":
        name = getattr(armature, "name", armature)
        raise PoiseError(f"{name!r} is not an armature object. Select the character's armature.")
    data = armature.data
    bones = data.bones
    # `head` is relative to the parent, so it also shows a change of parent.
    places = column(bones, "head", 3).tobytes() + column(bones, "tail", 3).tobytes()
    return _Bones(
        "\0".join(bones.keys()).encode(errors="replace") + places + _deform_flags(data).tobytes(), data, armature
    )


def _deform_flags(data: bpy.types.Armature) -> Array:
    flags = np.empty(len(data.bones), dtype=bool)
    data.bones.foreach_get("use_deform", flags)
    return flags


@lru_cache(maxsize=64)
def _resolve(bones: _Bones, text: str, source: str) -> StoredMap:
    if not text:
        return _mapped(bones, {})
    stored = read_stored(text, source)
    intact = all(name in bones.data.bones for name in stored.rig_map.bones.values())
    is_given_up = bool(stored.rig_map.problem) and not (stored.chosen or stored.is_kind_chosen)
    if intact and stored.fingerprint == bones.fingerprint and not is_given_up:
        return stored
    kind = _kind(stored) if stored.chosen or stored.is_kind_chosen else None
    return _mapped(bones, _surviving_choices(stored, read_bones(bones.data)), kind, stored.is_kind_chosen)


def _source(armature: bpy.types.Object) -> str:
    return f'The mapping stored on "{armature.name}"'


def _mapped(bones: _Bones, chosen: dict[str, str], kind: str | None = None, is_kind_chosen: bool = False) -> StoredMap:
    """Without a `kind`, a rig that makes no humanoid is a creature if it looks like one."""
    tree = read_bones(bones.data)
    places = {name: _place(tree, tree.index[name]) for name in chosen.values() if name}
    found = discover(tree, chosen, _world_up(bones.armature)) if kind == CREATURE else automap(tree, chosen)
    if kind is None and may_be_creature(found, tree):
        creature = discover(tree, chosen, _world_up(bones.armature))
        found = creature if is_evident(creature, found, tree) else found
    return StoredMap(found, bones.fingerprint, chosen, places, is_kind_chosen)


def _world_up(armature: bpy.types.Object) -> Array:
    """The armature's axis that is nearest to it."""
    rises = np.nan_to_num(np.array(armature.matrix_world)[2, :3])
    return np.sign(rises) * (np.arange(3) == np.abs(rises).argmax())


def _place(tree: BoneTree, bone: int) -> list[float]:
    return [*tree.heads[bone].tolist(), *tree.tails[bone].tolist(), float(tree.deforms[bone])]


def _surviving_choices(stored: StoredMap, tree: BoneTree) -> dict[str, str]:
    """The user's choices after bones were edited. A renamed bone is known by where it lies."""
    chosen = {}
    for role, name in stored.chosen.items():
        if not name or name in tree.index:
            chosen[role] = name
        elif same := [bone for bone in range(len(tree)) if _place(tree, bone) == stored.places.get(name)]:
            chosen[role] = tree.names[same[0]]
    return chosen


def _checked(armature: bpy.types.Object, present: StoredMap, choices: Mapping[str, str]) -> dict[str, str]:
    is_role = anatomy_roles.is_role if present.is_creature else roles.is_role
    for role, name in choices.items():
        if not is_role(role):
            raise PoiseError(f'"{role}" is not a role. The Rig panel lists them.')
        if name and name not in armature.data.bones:
            raise PoiseError(f'"{armature.name}" has no bone "{name}". Choose one of its bones for {role}.')
    return dict(choices)


def _store(armature: bpy.types.Object, stored: StoredMap) -> None:
    _RECORD.write(armature, write_stored(stored))

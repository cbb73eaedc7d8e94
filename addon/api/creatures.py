"""Correcting a creature's limbs, and teaching it its own poses."""

from collections.abc import Iterable
from typing import Any

import bpy

from ...model_server.creatures.anatomy_roles import KINDS, LEG
from ...model_server.errors import PoiseError
from ...model_server.steps import Steps, finish
from ..scene import learned, learning, mapping
from ..scene.source_actions import fitting_actions, given_action
from .arguments import require_posable


def set_limb(armature: bpy.types.Object, bones: Iterable[str], kind: str | None) -> dict[str, str]:
    """Make a chain of a creature's bones a "leg", "tail", "wing", "arm", "fin" or "tentacle".

    Any limb that had one of them is removed, and with a `kind` of None that is all. Returns role -> bone name.
    """
    require_posable(armature)
    if kind is not None and (not isinstance(kind, str) or kind not in (LEG, *KINDS)):
        raise PoiseError(f"The kind is {kind!r}. Give one of {', '.join((LEG, *KINDS))}, or None for no limb.")
    names = _listed(bones)
    if not names:
        raise PoiseError("No bones were given. Select those of one limb.")
    for name in names:
        if not isinstance(name, str) or name not in armature.data.bones:
            raise PoiseError(f'"{armature.name}" has no bone {name!r}. Give the names of its bones.')
    mapping.choose_limb(armature, list(dict.fromkeys(names)), kind)
    return dict(mapping.current(armature).rig_map.bones)


def learn_from_actions(armature: bpy.types.Object, actions: Iterable[bpy.types.Action | str] | None = None) -> int:
    """Fit a creature's AutoPosing to the poses in these actions, or in all that animate its bones.

    The result replaces an earlier one, and is stored in the .blend. Returns how many poses it learned from.
    """
    return finish(learning_steps(armature, actions))


def learning_steps(armature: bpy.types.Object, actions: Iterable[bpy.types.Action | str] | None = None) -> Steps[int]:
    require_posable(armature)
    found = fitting_actions(armature) if actions is None else [given_action(armature, one) for one in _listed(actions)]
    if not found:
        raise PoiseError(f'There is no action for "{armature.name}" to learn from. Animate it, or append its actions.')
    return (yield from learning.learn_in_steps(armature, list(dict.fromkeys(found)))).poses


def forget_learned(armature: bpy.types.Object) -> None:
    """Drop what `learn_from_actions` has stored."""
    require_posable(armature)
    learned.RECORD.write(armature, "")


def _listed(values: Any) -> list[Any]:
    return [values] if isinstance(values, str) or not isinstance(values, Iterable) else list(values)

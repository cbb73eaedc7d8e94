"""What a creature has learned from its actions, kept with its bones."""

from collections.abc import Mapping
from functools import lru_cache

import bpy

from ...model_server.creatures.creature import Creature
from ...model_server.creatures.prior import PosePrior
from ...model_server.creatures.prior_own import Learned, read_learned
from .rig_records import RigRecord

RECORD = RigRecord("poise_pose_prior", "poise_linked_pose_priors")


def learned_on(armature: bpy.types.Object) -> Learned | None:
    text = RECORD.read(armature)
    return _parsed(text, armature.name) if text else None


def own_prior(armature: bpy.types.Object, body: Creature, bones: Mapping[str, str]) -> PosePrior | None:
    """`bones` is the present mapping."""
    learned = learned_on(armature)
    return None if learned is None else _for_body(learned, body, tuple(bones.items()))


def state_of(learned: Learned, bones: Mapping[str, str]) -> str:
    if not learned.places(bones):
        return "The bones have changed since it learned. Learn again."
    return f"Learned from {learned.poses:,} poses in {len(learned.actions)} action{'s' * (len(learned.actions) > 1)}"


@lru_cache(maxsize=8)
def _parsed(text: str, name: str) -> Learned:
    return read_learned(text, f'What "{name}" has learned from its actions')


@lru_cache(maxsize=8)
def _for_body(learned: Learned, body: Creature, bones: tuple[tuple[str, str], ...]) -> PosePrior | None:
    return learned.for_body(body, dict(bones))

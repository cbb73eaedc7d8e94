"""What the Inbetween pass does for a creature. inbetween.py turns the motion into curves."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from ...model_server.arrays import Array
from ...model_server.creatures.anatomy_roles import keyed_part
from ...model_server.creatures.creature import Creature
from ...model_server.creatures.gait.fill import fill_in_steps
from ...model_server.creatures.gait.floor import floor_under
from ...model_server.creatures.gait.footing import Footing
from ...model_server.creatures.gait.legwork import with_paws_turned
from ...model_server.creatures.gait.paws import paw_points, place_paws
from ...model_server.errors import PoiseError
from ...model_server.inbetween import cycles
from ...model_server.inbetween.parts import PARTS
from ...model_server.motion import rotations as rot
from ...model_server.motion.motion import Motion
from ...model_server.steps import Steps
from ..scene.gaps import Gaps
from ..scene.notes import sliding_note
from ..scene.rig import Rig
from ..scene.shot import Shot
from ..scene.weighing import gravity_for

SLIDE = 0.05  # leg lengths


def creature_motion(
    shot: Shot, creature: Creature, gaps: Gaps, present: Motion, parts: Collection[str]
) -> Steps[tuple[Motion, Array, list[str]]]:
    """The motion over the gaps' frames, which paws are planted on each, and what could not be held."""
    times = gaps.times
    keys = cycles.travelling(gaps.keys, gaps.treadmill, times[0])
    floor = floor_under(creature, keys, gaps.floor) if shot.settings["floor"] is None else gaps.floor
    filled = yield from fill_in_steps(
        creature,
        keys,
        times,
        floor=floor,
        direction=gaps.direction,
        gait=shot.settings.get("gait"),
        gravity=_gravity(shot.rig),
    )
    motion = cycles.travelling(filled.motion, -gaps.treadmill, times[0])
    if len(parts) < len(PARTS):
        motion = _only_parts(creature, motion, present, parts)
    return motion, filled.planted, _sliding_paws(creature, gaps, filled.motion)


def legs_of_roles(rig: Rig) -> dict[str, int]:
    """Which foot or paw each role of a leg belongs with."""
    names = rig.anatomy.skeleton.names
    limbs = [rig.creature.part_of(joint) if rig.creature else rig.part_of(name) for joint, name in enumerate(names)]
    legs = [limbs[foot] for foot in rig.anatomy.feet]
    return {name: legs.index(limb) for name, limb in zip(names, limbs, strict=True) if limb in legs}


def _gravity(rig: Rig) -> float:
    """That of the physics pass, so that it finds a jump right as it is. Zero where that pass would refuse."""
    try:
        return gravity_for(rig)
    except PoiseError:
        return 0.0


def _only_parts(creature: Creature, filled: Motion, present: Motion, parts: Collection[str]) -> Motion:
    """`present` with these parts from `filled`. Chosen legs put their paws where `filled` has them."""
    chosen = np.array([keyed_part(name) in parts for name in creature.skeleton.names])
    local = np.where(chosen[:, None, None], filled.local, present.local)
    motion = replace(present, root=filled.root if "hips" in parts else present.root, local=local)
    if filled.offsets is not None and present.offsets is not None:
        motion = replace(motion, offsets=np.where(chosen[:, None], filled.offsets, present.offsets))
    steps = chosen[creature.feet]
    if not steps.any():
        return motion
    turns = np.where(steps[:, None, None], filled.rotations[:, creature.feet], motion.rotations[:, creature.feet])
    points = np.where(steps[:, None], paw_points(creature, filled), paw_points(creature, motion))
    return place_paws(creature, with_paws_turned(Footing(creature), motion, turns), points, soft=True)


def _sliding_paws(creature: Creature, gaps: Gaps, motion: Motion) -> list[str]:
    paws, notes = [creature.skeleton.names[paw] for paw in creature.feet], []
    for edit in (edit for edit in gaps.direction.contacts if edit.planted and edit.part in paws):
        points = paw_points(creature, motion[slice(*motion.times.searchsorted((edit.start - 1e-6, edit.end + 1e-6)))])
        if rot.length(np.diff(points[:, paws.index(edit.part)], axis=0)).sum() > SLIDE * creature.leg_length:
            notes.append(sliding_note(edit))
    return notes

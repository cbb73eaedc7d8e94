"""Retargeting: what one armature plays becomes new actions for another."""

from collections.abc import Iterable
from numbers import Real
from typing import Any

import bpy
import numpy as np

from ..model_server.arrays import Array
from ..model_server.creatures.gait.footing import Footing
from ..model_server.creatures.gait.transfer import require_alike, retarget_creature
from ..model_server.errors import PoiseError
from ..model_server.motion import rotations as rot
from ..model_server.motion.motion import Motion
from ..model_server.rigs.pose_transfer import between_pair
from ..model_server.rigs.retarget import Stand, retarget_motion
from ..model_server.steps import Steps, as_part, finish
from .face.carrying import carry_lines, speaking_slot
from .scene.bulk import bulk_of
from .scene.keys import LAST_FRAME
from .scene.mapping import mapping_of, remember
from .scene.new_actions import SETTING_TOLERANCE as SETTING_TOLERANCE
from .scene.new_actions import TOLERANCE as TOLERANCE
from .scene.new_actions import Take, held_channels, play_action, write_take
from .scene.reader import strips_that_play
from .scene.requirements import require_free_for_new_action, why_not_posable
from .scene.resting import REST as REST
from .scene.resting import at_rest
from .scene.rig import Rig, Sample
from .scene.source_actions import fitting_slot, given_action
from .scene.stepwise import Reading, solved_from_rest

MOST_FRAMES = 100_000


def retarget(
    source: bpy.types.Object,
    target: bpy.types.Object,
    *,
    actions: Iterable[bpy.types.Action | str] | None = None,
    start: float | None = None,
    end: float | None = None,
    plant_feet: bool = True,
    clear_torso: bool = True,
    root_motion: bool = False,
) -> list[bpy.types.Action]:
    """Copy the animation that `source` plays, or each of `actions` on it, to a new action for `target`.

    The target plays the first of them, from where it stands, and keeps its other actions. Frames default to each
    action's range. `plant_feet` holds standing feet still, `clear_torso` keeps arms outside the target's skin,
    and `root_motion` puts the travel on its root bone.
    """
    options = {"plant_feet": plant_feet, "clear_torso": clear_torso, "root_motion": root_motion}
    return finish(retarget_in_steps(source, target, actions, start, end, **options))


def retarget_in_steps(
    source: bpy.types.Object,
    target: bpy.types.Object,
    actions: Iterable[bpy.types.Action | str] | None = None,
    start: float | None = None,
    end: float | None = None,
    *,
    plant_feet: bool = True,
    clear_torso: bool = True,
    root_motion: bool = False,
) -> Steps[list[bpy.types.Action]]:
    _require_pair(source, target)
    takes = _takes(source, actions, start, end)
    made: list[bpy.types.Action] = []
    speaking = speaking_slot(target) if len(takes) == 1 else None  # several are clips, and no shot
    try:
        with at_rest(source) as source_rig, at_rest(target) as target_rig:
            source_rest, target_rest = source_rig.read(None), target_rig.read(None)
            _require_alike(source_rig, target_rig, (source.name, target.name))
            bulk = bulk_of(Rig.of(target)) if clear_torso and not target_rig.creature else None
            # The original tells the floor even if its object is keyed up and down.
            stand = _stand(target_rig, target_rest, Rig.of(target, fingers=True).read(None).floor)
            held = held_channels(target, target_rig)
            for done, take in enumerate(takes):
                shares = ((done + np.array([0, 0.3, 0.45, 0.9])) / len(takes)).tolist()
                yield shares[0]
                motion = yield from as_part(_played(source, source_rig, source_rest, take), *shares[:2])
                yield shares[1]
                if source_rig.creature and target_rig.creature:
                    motion = retarget_creature(source_rig.creature, motion, target_rig.creature, keep_feet=plant_feet)
                else:
                    motion = retarget_motion(source_rig.body, motion, target_rig.body, keep_feet=plant_feet, bulk=bulk)
                motion = stand.to_world(motion)
                yield shares[2]
                solving = solved_from_rest(target_rig, take.frames, motion, root_motion=root_motion)
                channels = yield from as_part(solving, shares[2], shares[3])
                yield shares[3]
                made.append(write_take(target, target_rig, take, held | channels))
        play_action(target, made[0])
    except BaseException:
        bpy.data.batch_remove(made)
        raise
    carry_lines(speaking)
    remember(source)
    remember(target)
    return made


def _require_pair(source: Any, target: Any) -> None:
    for armature in (source, target):
        if reason := why_not_posable(armature):
            raise PoiseError(reason)
        mapping_of(armature)
    if source == target:
        raise PoiseError(f'"{source.name}" is both the source and the target. Choose two different armatures.')
    require_free_for_new_action(target)


def _require_alike(source: Rig, target: Rig, names: tuple[str, str]) -> None:
    if source.creature and target.creature:
        require_alike(source.creature, target.creature, names)
    elif source.creature or target.creature:
        creature, humanoid = names if source.creature else names[::-1]
        raise PoiseError(
            f'"{creature}" is a creature and "{humanoid}" is a humanoid. Choose two of a kind, '
            "or correct the kind of body in the Rig panel."
        )


def _takes(source: Any, actions: Any, start: float | None, end: float | None) -> list[Take]:
    if actions is None:
        name, span = _now_playing(source)
        return [Take(name, _frames(span, start, end))]
    listed = [actions] if isinstance(actions, str) or not isinstance(actions, Iterable) else list(actions)
    if not listed:
        raise PoiseError("No actions were chosen. Choose at least one, or none to take what the source plays.")
    found = [given_action(source, action) for action in listed]
    return [Take(action.name, _frames(action.frame_range, start, end), action) for action in found]


def _now_playing(source: Any) -> tuple[str, tuple[float, float]]:
    """A name for the source's animation, and its frames: its action's if that is all there is, else the scene's."""
    data, scene = source.animation_data, bpy.context.scene
    layered = data and strips_that_play(data)
    if data and data.action and data.action_slot and not layered:
        return data.action.name, data.action.frame_range
    follows_others = any(
        getattr(link, "target", None) not in (None, source) for bone in source.pose.bones for link in bone.constraints
    )
    if not (layered or follows_others):
        raise PoiseError(f'"{source.name}" plays no animation. Assign it an action and a slot, or choose its actions.')
    return source.name, (scene.frame_start, scene.frame_end)


def _frames(span: tuple[float, float], start: float | None, end: float | None) -> Array:
    """About one sample a frame, and one on each end, so that a loop of fractional length still closes."""
    first, last = span[0] if start is None else start, span[1] if end is None else end
    if not (isinstance(first, Real) and isinstance(last, Real) and 0 <= last - first <= MOST_FRAMES):
        raise PoiseError(
            f"The range {first!r} to {last!r} cannot be used. End at most {MOST_FRAMES:,} frames after the start."
        )
    if not -LAST_FRAME <= first <= last <= LAST_FRAME:
        raise PoiseError(f"The range {first!r} to {last!r} is off Blender's timeline. Keep within {LAST_FRAME:,} of 0.")
    return np.linspace(first, last, round(last - first) + 1)


def _stand(rig: Rig, rest: Sample, floor: float) -> Stand:
    if rig.creature:
        footing = Footing(rig.creature)
        x, y, _ = footing.centres(rest.motion[:1])[0]
        return Stand(np.array([x, y, floor]), float(footing.headings(rest.motion[:1])[0]))
    x, y, _ = between_pair(rest.motion.skeleton, rest.motion.positions[0], "thigh")
    return Stand(np.array([x, y, floor]), float(rot.heading(rest.motion.rotations[0, 0])))


def _played(source: Any, resting: Rig, rest: Sample, take: Take) -> Steps[Motion]:
    """The take as seen from where the source stands."""
    rig = resting
    if take.action is None:
        rig = Rig.of(source, fingers=True, read_only=True)
    else:
        data: Any = resting.armature.animation_data_create()
        data.action = take.action
        data.action_slot = fitting_slot(take.action, source)
    reading = yield from Reading.of(rig, take.frames)
    worlds = np.concatenate([sample.snapshot.world for sample in reading.samples])
    stand = _stand(rig, rest, rest.floor)
    if not np.allclose(worlds, rest.snapshot.world, atol=1e-5 * rig.anatomy.leg_length):
        # The object itself carries the motion, so its transform says nothing about where the character stands.
        stand = Stand(_stand(rig, reading.samples[0], reading.floor).origin)
    return stand.from_world(reading.motion)

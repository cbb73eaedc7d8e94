"""The Inbetween pass."""

from collections.abc import Collection

import numpy as np

from ...model_server.arrays import Array
from ...model_server.generate.brief import Brief
from ...model_server.generate.gaps import long_journeys, moving_gaps, with_generated_gaps
from ...model_server.ground.clearance import kept_clear
from ...model_server.inbetween import cycles
from ...model_server.inbetween.blending import through
from ...model_server.inbetween.fill import Filled, fill_in_steps
from ...model_server.inbetween.hand_lock import held_hands, hold_hands
from ...model_server.inbetween.parts import PARTS, only_parts, part_of
from ...model_server.motion import rotations as rot
from ...model_server.motion.contacts import sole_points
from ...model_server.motion.direction import FEET, HANDS
from ...model_server.motion.motion import Motion
from ...model_server.steps import Steps, as_part, in_parts
from ..scene.channels import Channel, Channels
from ..scene.fitting import TOLERANCE, channels_a_step
from ..scene.gaps import Gaps, find_gaps, sources_of
from ..scene.grips import find_grips
from ..scene.keys import is_among, nearest
from ..scene.notes import sliding_note
from ..scene.plain import splined
from ..scene.shot import Result, Shot, Tool, scenery_of
from ..scene.solids import blocked_notes
from ..scene.stepwise import Reading
from ..scene.wishes import model_at
from .accents import EXTREME as EXTREME
from .accents import accents_of
from .creature_inbetween import creature_motion

# In leg lengths.
OUT_OF_REACH, SLIDE = 0.015, 0.05
LONGEST_TURN = np.radians(190)


def _inbetween(shot: Shot) -> Steps[Result]:
    rig, parts = shot.rig, shot.settings.get("parts") or PARTS
    gaps = yield from as_part(find_gaps(shot), 0, 0.05)
    reading = yield from as_part(Reading.of(rig, gaps.frames), 0.05, 0.25)
    motion, planted, notes = yield from as_part(_motion(shot, gaps, reading.motion, parts), 0.25, 0.6)
    wanted, present = yield from as_part(reading.solved(motion, root_motion=shot.settings["root_motion"]), 0.6, 0.9)
    wanted = {channel: row for channel, row in wanted.items() if rig.part_of(rig.channel_roles[channel]) in parts}
    yield 0.9
    own = {part: is_among(gaps.frames, gaps.poses.partial_on(part)) & ~gaps.is_key for part in parts}
    keyed = {channel: own[rig.part_of(rig.channel_roles[channel])] for channel in wanted}
    if (strength := shot.settings.get("strength", 1)) < 1:
        wanted = yield from as_part(_weakened(shot, gaps, wanted, present, keyed, strength), 0.9, 0.95)
    for channel, row in _as_seen(shot, gaps, wanted, present).items():
        keyed[channel] = keyed[channel] | row
    for channel in (channel for channel in wanted if keyed[channel].any()):
        wanted[channel] = _met(gaps.frames, wanted[channel], present[channel], gaps.is_key | keyed[channel])
    yield 0.95
    accents = accents_of(rig, wanted, planted) if strength else dict.fromkeys(wanted, np.zeros_like(gaps.is_key))
    rows = nearest(gaps.frames, shot.frames)
    return Result(
        {channel: row[rows] for channel, row in wanted.items()},
        {channel: present[channel][rows] for channel in wanted},
        notes,
        accents={channel: (accents[channel] | keyed[channel])[rows] for channel in wanted},
        partial=gaps.poses.partial[~is_among(gaps.poses.partial, gaps.frames[gaps.is_key])],
        is_loop=gaps.is_loop,
    )


def _motion(shot: Shot, gaps: Gaps, present: Motion, parts: Collection[str]) -> Steps[tuple[Motion, Array, list[str]]]:
    """The motion over the gaps' frames, which feet are planted on each, and what could not be held."""
    rig, times = shot.rig, gaps.times
    if rig.creature:
        motion, planted, notes = yield from creature_motion(shot, rig.creature, gaps, present, parts)
        return motion, planted, notes + _lost_spins(gaps, present, motion)
    keys = cycles.travelling(gaps.keys, gaps.treadmill, times[0])
    filled = yield from as_part(
        fill_in_steps(rig.body, keys, times, floor=gaps.floor, direction=gaps.direction), 0, 0.3
    )
    filled = yield from as_part(_generated_gaps(shot, gaps, keys, filled), 0.3, 0.7)
    notes = _sliding_feet(shot, gaps, filled.motion) + _lost_spins(gaps, present, filled.motion)
    motion = cycles.travelling(filled.motion, -gaps.treadmill, times[0])
    if len(parts) < len(PARTS):
        motion = only_parts(rig.body, motion, present, parts)
    solids = scenery_of(shot, gaps.floor).around(motion.positions)
    grips = yield from as_part(find_grips(rig, gaps, motion, solids), 0.7, 0.8)
    if grips := [grip for grip in grips if part_of(HANDS[grip.hand]) in parts]:
        holding = hold_hands(rig.body, motion, gaps.is_key, filled.planted, grips, lean="hips" in parts)
        motion, misses = yield from as_part(holding, 0.8, 0.9)
        for hand, missed in zip(HANDS, misses.T, strict=True):
            if missed.max() > OUT_OF_REACH * rig.body.leg_length:
                frame = gaps.frames[missed.argmax()]
                notes.append(f"{hand} cannot reach what it holds at frame {frame:g}. Key a pose there.")
    if len(parts) == len(PARTS):  # it takes the whole body
        planted = np.c_[filled.planted, held_hands(grips, len(motion))]
        clearing = kept_clear(rig.body, motion, gaps.is_key, planted, solids, gaps.floor)
        motion, blocked = yield from as_part(clearing, 0.9, 1)
        notes += blocked_notes(gaps.frames, blocked)
    return motion, filled.planted, notes


def _generated_gaps(shot: Shot, gaps: Gaps, keys: Motion, filled: Filled) -> Steps[Filled]:
    """The generator fills long journeys, and with a style every gap but holds."""
    settings, body = shot.settings, shot.rig.body
    style = frozenset(settings.get("style", ()))
    if not (chosen := moving_gaps(body, keys) if style else long_journeys(body, keys)).any():
        return filled
    brief = Brief(
        keys[:1],
        gaps.floor,
        style=style,
        keys=keys,
        direction=gaps.direction,
        seed=settings.get("seed", 0),
        loop=gaps.is_loop,
    )
    return (yield from with_generated_gaps(model_at(settings.get("model", "")), body, filled, chosen, brief))


def _sliding_feet(shot: Shot, gaps: Gaps, motion: Motion) -> list[str]:
    notes = []
    for edit in (edit for edit in gaps.direction.contacts if edit.planted and edit.part in FEET):
        soles = sole_points(shot.rig.body, motion[slice(*motion.times.searchsorted((edit.start, edit.end + 1e-6)))])
        if (
            rot.length(np.diff(soles[:, FEET.index(edit.part)], axis=0)).min(axis=1).sum()
            > SLIDE * shot.rig.body.leg_length
        ):
            notes.append(sliding_note(edit))
    return notes


def _lost_spins(gaps: Gaps, present: Motion, motion: Motion) -> list[str]:
    """Poses alone do not tell a whole turn from none, but the animator's curves may."""
    hips, keys = np.stack([present.local[:, 0], motion.local[:, 0]], axis=1), np.flatnonzero(gaps.is_key)
    keyed, made = np.add.reduceat(rot.log(hips[1:] @ rot.inverse(hips[:-1])), keys[:-1]).swapaxes(0, 1)
    if not len(spins := np.flatnonzero((rot.length(keyed) > LONGEST_TURN) & (rot.length(keyed - made) > np.pi))):
        return []
    first, last = gaps.frames[keys[spins[0] : spins[0] + 2]]
    return [f"The body turns the short way round from frame {first:g} to {last:g}. For a spin, key a pose in between."]


def _as_seen(shot: Shot, gaps: Gaps, wanted: Channels, present: Channels) -> Channels:
    """The partial keys at which a channel would move from what the animator saw only by being fitted again."""
    is_partial, frames = is_among(gaps.frames, gaps.poses.partial), shot.slot.from_scene(gaps.frames)
    tolerances = shot.rig.tolerances(shot.settings.get("tolerance") or TOLERANCE * shot.rig.anatomy.leg_length)
    return {
        one: is_partial
        & is_among(frames, np.sort([*track.held]))
        & (np.abs(present[one] - wanted[one]) <= tolerances[one])
        for one, track in shot.tracks.items()
        if track.held and one in wanted
    }


def _met(frames: Array, values: Array, present: Array, fixed: Array) -> Array:
    """`values`, bent smoothly to be the `present` ones on the `fixed` frames."""
    return np.where(fixed, present, values + through(frames[fixed], (present - values)[fixed], frames))


def _weakened(
    shot: Shot, gaps: Gaps, wanted: Channels, present: Channels, keyed: Channels, strength: float
) -> Steps[Channels]:
    """Only this share of the way from plain interpolation. The curves as they are may be stepped, or filled already."""
    names, frames = list(wanted), shot.slot.from_scene(gaps.frames)

    def blend(part: slice) -> dict[Channel, Array]:
        blended = {}
        for name, row in splined(sources_of(shot), names[part], frames).items():
            plain = _met(gaps.frames, row, present[name], gaps.is_key | keyed[name])
            blended[name] = plain + strength * (wanted[name] - plain)
        return blended

    parts = yield from in_parts(len(names), channels_a_step(frames), blend)
    return {name: row for part in parts for name, row in part.items()}


TOOLS = {"inbetween": Tool(_inbetween, moves_keys=False)}

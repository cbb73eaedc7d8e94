"""The Generate and Restyle passes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ...model_server.arrays import Array
from ...model_server.errors import PoiseError
from ...model_server.generate.brief import Beat, Brief, Strengths
from ...model_server.generate.generate import generate_in_steps
from ...model_server.generate.remarks import remarks_on
from ...model_server.generate.restyle import restyle_in_steps
from ...model_server.inbetween import cycles
from ...model_server.inbetween.blending import bridged
from ...model_server.inbetween.fill import Filled
from ...model_server.inbetween.parts import part_of
from ...model_server.motion import rotations as rot
from ...model_server.motion.direction import Direction
from ...model_server.motion.loops import Loop
from ...model_server.motion.motion import Motion
from ...model_server.rigs.humanoid import Humanoid
from ...model_server.steps import Steps, as_part
from ..scene import marks, wishes
from ..scene.channels import Channels
from ..scene.gaps import is_dense
from ..scene.keys import distinct, is_among
from ..scene.root_travel import solved_with_root
from ..scene.served import served_motion
from ..scene.shot import NothingToDo, Result, Shot, Tool, floor_of
from ..scene.stepwise import Reading
from ..scene.surroundings import Surroundings, keyed_beyond
from ..scene.winding import wound
from ..scene.world import frame_rate
from .accents import accents_of

PARTIAL_KEY_REACH = 0.6  # seconds
SHORTEST = 0.25  # seconds


def _generate(shot: Shot) -> Steps[Result]:
    rig, settings, frames, body = shot.rig, shot.settings, shot.frames, shot.rig.body
    _require_room(shot, "Generate")
    around = Surroundings.of(shot)
    if settings["loop"] and any(keyed_beyond(shot)):
        raise PoiseError(
            f"A loop cannot join the keys outside frames {frames[0]:g} to {frames[-1]:g}. "
            "Press New Action to make it in an action of its own, or make it over all of them."
        )
    is_key = is_among(frames, around.whole)
    if all(around.holds_ends) and is_dense(frames[is_key]):
        raise NothingToDo(
            f"Every frame from {frames[0]:g} to {frames[-1]:g} is a key pose. Delete some, or use Restyle."
        )
    reading = yield from as_part(Reading.of(rig, frames), 0, 0.1)
    keyed = (yield from as_part(Reading.of(rig, around.whole), 0.1, 0.12)) if len(around.whole) else None
    if keyed and settings["loop"] and all(around.holds_ends) and not cycles.is_closed(body, keyed.motion):
        raise PoiseError(
            f"A loop must end on the pose that it starts with, but the keys on frames {frames[0]:g} and "
            f"{frames[-1]:g} differ. Delete the last, or copy the first there."
        )
    times = reading.motion.times
    contacts = (
        marks.load(shot.slot.action, shot.slot.handle).mapped(lambda at: shot.slot.to_scene(at) / frame_rate()).contacts
    )
    brief = replace(
        _brief(settings, reading.motion[:1], floor_of(shot, keyed or reading)),
        beats=[Beat(times[0] + share * np.ptp(times), frozenset(concepts)) for share, concepts in settings["beats"]],
        route=wishes.route_of(settings),
        keys=keyed.motion if keyed else None,
        partial_keys={part: reading.motion[is_among(frames, at)] for part, at in around.partial.items()},
        direction=Direction(contacts=contacts),
        loop=settings["loop"],
        in_place=settings["in_place"],
    )
    made, notes = yield from as_part(_made(body, times, brief, settings), 0.12, 0.75)
    solving = solved_with_root(reading, made.motion, is_key, root_motion=settings["root_motion"])
    wanted, present = yield from as_part(solving, 0.75, 0.95)
    wanted = _without_jumps(shot, made.motion, wanted, present, is_key)
    own = _meet_partial_keys(shot, wanted, present, is_key, around.partial)
    accents = accents_of(rig, wanted, made.planted)
    partial = distinct(np.concatenate([np.zeros(0), *around.partial.values()]))
    return Result(
        wanted,
        present,
        [*notes, *remarks_on(body, brief, made.motion)],
        holds_ends=around.holds_ends,
        accents={channel: accents[channel] | own.get(channel, False) for channel in wanted},
        partial=partial,
        is_loop=brief.loop and not cycles.changes_heading(made.motion),
    )


def _made(body: Humanoid, times: Array, brief: Brief, settings: Mapping[str, Any]) -> Steps[tuple[Filled, list[str]]]:
    if settings.get("server"):
        return (yield from served_motion(body, times, brief, settings))
    made = yield from generate_in_steps(wishes.model_at(settings["model"]), body, times, brief)
    return made, settings["notes"]


def _restyle(shot: Shot) -> Steps[Result]:
    rig, settings, body = shot.rig, shot.settings, shot.rig.body
    _require_room(shot, "Restyle")
    model = wishes.model_at(settings["model"])
    reading = yield from as_part(Reading.of(rig, shot.frames), 0, 0.1)
    motion, holds_ends = reading.motion, keyed_beyond(shot)
    if not settings["strength"]:
        return Result({}, {})
    is_held = is_among(shot.frames, shot.pinned)
    is_held[[0, -1]] |= holds_ends
    loop = not any(holds_ends) and Loop.find(motion, body.leg_length, 0) is not None
    brief = _brief(settings, motion[:1], floor_of(shot, reading))
    brief = replace(brief, keys=motion[is_held] if is_held.any() else None, loop=loop)
    made = yield from as_part(restyle_in_steps(model, body, motion, brief, settings["strength"]), 0.1, 0.75)
    wanted, present = yield from as_part(reading.solved(made.motion), 0.75, 1)
    return Result(wanted, present, holds_ends=holds_ends, is_loop=loop and not cycles.changes_heading(motion))


def _require_room(shot: Shot, tool: str) -> None:
    if np.ptp(shot.frames) < SHORTEST * frame_rate():
        raise NothingToDo(
            f"{tool} needs {SHORTEST} s, and has frames {shot.frames[0]:g} to {shot.frames[-1]:g}. Widen the range."
        )


def _brief(settings: Mapping[str, Any], start: Motion, floor: float) -> Brief:
    style, strengths = frozenset(settings["style"]), Strengths(**settings.get("strengths", {}))
    return Brief(
        start, floor, style=style, manner=wishes.manner_of(settings), strengths=strengths, seed=settings["seed"]
    )


def _without_jumps(shot: Shot, motion: Motion, wanted: Channels, present: Channels, is_key: Array) -> Channels:
    if not is_key.any():
        return wanted
    speeds = rot.length(np.diff(motion.positions, axis=0)).mean(axis=(1, 2))
    return wound(shot.rig.build.layout, wanted, present, is_key, speeds)


def _meet_partial_keys(
    shot: Shot, wanted: Channels, present: Channels, is_key: Array, partial: Mapping[str, Array]
) -> Channels:
    """Bend the channels of each part through its keys. Returns the frames of those, as flags."""
    own = {}
    for channel, row in wanted.items():
        if (at := partial.get(part_of(shot.rig.channel_roles[channel]))) is not None:
            own[channel] = is_among(shot.frames, at)
            misses = ((present[channel] - row) * own[channel])[:, None]
            wanted[channel] = (
                row + bridged(misses, shot.frames / frame_rate(), is_key | own[channel], PARTIAL_KEY_REACH)[:, 0]
            )
    return own


TOOLS = {
    "generate": Tool(_generate, moves_keys=False, needs_poses=False),
    "restyle": Tool(_restyle, moves_keys=True),
}

"""The Ragdoll pass."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...model_server.arrays import Array
from ...model_server.creatures.creature import Body, Creature
from ...model_server.errors import PoiseError
from ...model_server.motion import rotations as rot
from ...model_server.motion.motion import Motion
from ...model_server.ragdoll import blending, engine, floor, parts
from ...model_server.ragdoll.creature_shapes import capsules_for
from ...model_server.ragdoll.hits import Hit
from ...model_server.ragdoll.scenery import Obstacle
from ...model_server.ragdoll.simulate import Setup, Unstable, simulate
from ...model_server.ragdoll.units import GRAVITY, LEG
from ...model_server.steps import Steps, as_part
from ..scene.chain_keys import showing
from ..scene.curves import Values
from ..scene.flesh import skin_by_joint
from ..scene.keys import SAME_FRAME, nearest
from ..scene.mass import mass_of
from ..scene.meshes import chosen_objects
from ..scene.obstacles import read_obstacles
from ..scene.shot import Rank, Result, Shot, Tool, floor_of, ground_of
from ..scene.stepwise import Reading
from ..scene.weighing import gravity_for
from ..scene.winding import wound
from ..scene.world import frame_rate

# The animation is read at these times, in seconds, whatever the frame rate.
SAMPLE_RATE = 60
APPROACH, APPROACH_SAMPLES = 1 / 15, 9
USUAL_BLEND = 1.0
MOST_POSES = 100  # that are looked at to find the floor
FAR_SLIDE = 1.5  # leg lengths
SLOW_FALL = 3.0  # times an adult's


def _ragdoll(shot: Shot) -> Steps[Result]:
    engine.load()
    _require_no_repeats(shot)
    rig, settings, fps = shot.rig, shot.settings, frame_rate()
    body, (start, end) = rig.anatomy, shot.frames[[0, -1]]
    gravity = gravity_for(rig)
    reading = yield from as_part(Reading.of(rig, shot.frames), 0, 0.05)
    keys = reading.motion
    yield 0.05
    grid = start + np.arange(np.ceil((end - start) / fps * SAMPLE_RATE) + 2) * fps / SAMPLE_RATE
    obstacles: list[Obstacle] = []
    if objects := _colliders(shot):
        obstacles = yield from as_part(read_obstacles(objects, grid, grid / fps), 0.05, 0.15)
    strengths = np.array(parts.strengths(body.skeleton.names, settings["muscle"]))
    knees = _knees(body)
    legs = [*(leg.upper for leg in body.legs), *knees] or [0]
    balance = float(strengths[legs].mean()) if settings["balance"] is None else settings["balance"]
    track = None
    if strengths.any() or balance or settings["blend_in"]:
        track = (yield from as_part(Reading.of(rig, grid), 0.15, 0.25)).motion
    level = (
        floor_of(shot, reading)
        if _has_floor(shot, objects)
        else (yield from as_part(_find_floor(shot, keys, obstacles), 0.25, 0.3))
    )
    setup = Setup(
        body,
        capsules_for(body, skin_by_joint(rig)),
        mass_of(rig, start),
        _approach(shot),
        level,
        gravity,
        obstacles,
        settings["friction"],
        track,
        strengths.tolist(),
        balance,
        settings["blend_in"] / fps,
        [_hit(shot, keys, **hit) for hit in settings["hits"] if start + hit["after"] < end],
    )
    yield 0.3
    try:
        motion, starts_inside = yield from as_part(simulate(setup, keys.times), 0.3, 0.75)
    except Unstable as failure:
        raise PoiseError(
            f"The ragdoll became unstable at frame {failure.time * fps:.0f}, so nothing was changed. Look there for a "
            "collider that crushes the body, a very strong hit, or a jump in the animation."
        ) from failure

    notes = _notes(setup, starts_inside)
    motion = blending.with_stretch(motion, keys, np.minimum(strengths, balance)[None])
    duration, rows, edits = _blend_out(shot) / fps, nearest(shot.frames, shot.fallen[0]), shot.fallen[1]
    held = np.isin(np.arange(len(keys)), rows)
    held[[0, -1]] |= True, bool(duration)
    if duration:
        if (slide := _slide(motion, keys, duration) / body.leg_length) > FAR_SLIDE:
            notes.append(
                f"The ragdoll lies {slide:.1f} leg lengths from the keys that it blends back to, so it slides. "
                "Move those keys to it, and Update."
            )
        motion = blending.blend_back(body, setup.capsules, motion, keys, duration)
    if edits:
        motion = blending.through_pins(
            body, motion, (yield from as_part(_edited(shot, keys, rows, edits), 0.75, 0.75)), held
        )
    wanted, present = yield from as_part(reading.solved(motion), 0.75, 1)
    speeds = rot.length(np.diff(motion.positions, axis=0)).max(axis=(1, 2))
    anchors = dict(present)
    unedited = rig.read(shot.frames).channels if edits.keys() - wanted.keys() else {}
    for channel, values in edits.items():
        if channel not in wanted:  # such as a scale, which the fall leaves alone
            wanted[channel] = present[channel] = unedited[channel]
        anchors[channel] = present[channel].copy()
        anchors[channel][rows] = values
    wanted = wound(rig.build.layout, wanted, anchors, held, speeds)
    return Result(wanted, present, notes, holds_ends=(True, bool(duration)))


def _require_no_repeats(shot: Shot) -> None:
    first, last = shot.frames[0] + SAME_FRAME, shot.frames[-1] - SAME_FRAME
    is_outside = len(shot.poses) and (first < shot.poses[0] or last > shot.poses[-1])
    if is_outside and any(shot.slot.is_cyclic(channel) for channel, track in shot.tracks.items() if len(track.source)):
        raise PoiseError(
            "The ragdoll's frames lie where a Cycles modifier repeats the keys, and no key can go there. In the Graph "
            "Editor, choose Channel > Bake Channels over the shot's range, with Bake Modifiers on."
        )


def _edited(shot: Shot, keys: Motion, rows: Array, edits: Values) -> Steps[Motion]:
    """`keys` with the edited poses in their `rows`."""
    rig = shot.rig
    sample, layout = rig.read(shot.frames[rows]), rig.build.layout
    layer, values = sample.layer, sample.snapshot.values
    own = (layer.to_action(values) if layer else values).copy()
    for channel, row in edits.items():
        own[:, *layout.cells[channel]] = row
    snapshot = yield from showing(rig.armature, layout, sample.snapshot, layer.to_shown(own) if layer else own)
    poses, root, local = rig.build.joints.motion(snapshot, frame_rate()), keys.root.copy(), keys.local.copy()
    root[rows], local[rows] = poses.root, poses.local
    return replace(keys, root=root, local=local)


def _approach(shot: Shot) -> Motion:
    """The way into the hand-over. At the first key pose there is none, so the way out is played in reverse."""
    start, poses, span = shot.frames[0], shot.poses, APPROACH * frame_rate()
    earliest = np.r_[poses, shot.repeats].min(initial=start)
    if earliest < start - SAME_FRAME:
        return shot.rig.read(np.linspace(max(start - span, earliest), start, APPROACH_SAMPLES)).motion
    # The times fall, so the velocities keep their sign.
    return shot.rig.read(np.linspace(start, start + span, APPROACH_SAMPLES)).motion[::-1]


def _colliders(shot: Shot) -> list[Any]:
    """Those that were chosen, and the ground that the body was adapted to."""
    choices = {"collider": shot.settings["colliders"], "ground": ground_of(shot)}
    found = (chosen_objects(choice, shot.rig.armature, noun) for noun, choice in choices.items() if choice)
    return list(dict.fromkeys(item for objects in found for item in objects))


def _has_floor(shot: Shot, colliders: list[Any]) -> bool:
    """A floor that is also a collider counts by its shape, and not as a level."""
    chosen = shot.settings["floor"]
    return chosen is not None and chosen.get("object") not in [item.name for item in colliders]


def _find_floor(shot: Shot, keys: Motion, obstacles: list[Obstacle]) -> Steps[float]:
    body, start, poses = shot.rig.anatomy, shot.frames[0], shot.poses
    nearby = np.sort(poses[np.argsort(np.abs(poses - start))[:MOST_POSES]])
    sample = yield from Reading.of(shot.rig, nearby if len(poses) else shot.frames[:1])
    level = floor.standing_level(body, sample.motion, sample.floor)
    return floor.under_obstacles(level, obstacles, keys.positions[0, [0, *_knees(body)]])


def _knees(body: Body) -> list[int]:
    return [leg.joints[1] for leg in body.legs] if isinstance(body, Creature) else [leg.middle for leg in body.legs]


def _hit(shot: Shot, keys: Motion, after: float, part: str, direction: Any, strength: float) -> Hit:
    time = keys.times[0] + after / frame_rate()
    if isinstance(direction, str):
        direction = rot.about_z(rot.heading(keys.resampled(np.array([time])).local[0, 0])) @ parts.DIRECTIONS[direction]
    return Hit(time, shot.rig.anatomy.skeleton.index[shot.rig.role_of(part)], rot.unit(np.array(direction)), strength)


def _returns(settings: dict[str, Any], goes_on: bool) -> bool:
    return goes_on if settings["blend_out"] is None else settings["blend_out"] > 0


def _blend_out(shot: Shot) -> float:
    """In frames. Left to itself, the ragdoll blends back only if the animation goes on after it."""
    start, end = shot.frames[[0, -1]]
    if shot.settings["blend_out"] is not None:
        return min(shot.settings["blend_out"], end - start)
    goes_on = np.r_[shot.poses, shot.repeats].max(initial=end) > end + SAME_FRAME
    return min(USUAL_BLEND * frame_rate(), (end - start) / 2) if goes_on else 0.0


def _slide(fall: Motion, keys: Motion, duration: float) -> float:
    first = np.searchsorted(fall.times, fall.times[-1] - duration)
    return float(rot.length(fall.root[first:] - keys.root[first:]).min())


def _notes(setup: Setup, starts_inside: list[str]) -> list[str]:
    notes = []
    if starts_inside:
        notes.append(
            f"The ragdoll starts with {starts_inside[0]} through a collider, and ignores it there until it is clear. "
            "Move the pose out of it."
        )
    if (slowness := np.sqrt(setup.body.leg_length / setup.gravity * GRAVITY / LEG)) > SLOW_FALL:
        notes.append(
            f"At its size the character falls {slowness:.0f} times as slowly as a person. If it is no giant, "
            "correct Unit Scale in Scene Properties, or switch on Life Size in the Physics panel."
        )
    return notes


TOOLS = {
    "ragdoll": Tool(
        _ragdoll, moves_keys=True, needs_poses=False, is_whole=True, returns=_returns, rank=lambda _: Rank.IN_THE_SET
    )
}

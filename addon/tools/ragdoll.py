"""The Ragdoll pass."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...model_server.arrays import Array
from ...model_server.errors import PoiseError
from ...model_server.motion import rotations as rot
from ...model_server.motion.motion import Motion
from ...model_server.ragdoll import blending, engine, floor, parts
from ...model_server.ragdoll.hits import Hit
from ...model_server.ragdoll.scenery import Obstacle
from ...model_server.ragdoll.shapes import fit_capsules
from ...model_server.ragdoll.simulate import Setup, Unstable, simulate
from ...model_server.ragdoll.units import GRAVITY, LEG
from ...model_server.steps import Steps, as_part, in_parts
from ..scene.flesh import skin_by_joint
from ..scene.keys import SAME_FRAME, is_among
from ..scene.mass import mass_of
from ..scene.meshes import chosen_objects
from ..scene.obstacles import read_obstacles
from ..scene.shot import Result, Shot, Tool, floor_of
from ..scene.weighing import gravity_for
from ..scene.world import frame_rate

# The animation is read at these times, in seconds, whatever the frame rate.
SAMPLE_RATE = 60
APPROACH, APPROACH_SAMPLES = 1 / 15, 9
USUAL_BLEND = 1.0
FRAMES_A_STEP = 200
MOST_POSES = 100  # that are looked at to find the floor
FAR_SLIDE = 1.5  # leg lengths
SLOW_FALL = 3.0  # times an adult's


def _ragdoll(shot: Shot) -> Steps[Result]:
    engine.load()
    rig, settings, fps = shot.rig, shot.settings, frame_rate()
    body, (start, end) = rig.body, shot.frames[[0, -1]]
    gravity = gravity_for(rig)
    sample = rig.read(shot.frames)
    keys = sample.motion
    yield 0.05
    grid = start + np.arange(np.ceil((end - start) / fps * SAMPLE_RATE) + 2) * fps / SAMPLE_RATE
    obstacles: list[Obstacle] = []
    if settings["colliders"]:
        objects = chosen_objects(settings["colliders"], rig.armature, "collider")
        obstacles = yield from as_part(read_obstacles(objects, grid, grid / fps), 0.05, 0.15)
    strengths = np.array(parts.strengths(body.skeleton.names, settings["muscle"]))
    legs = [joint for leg in body.legs for joint in (leg.upper, leg.middle)]
    balance = float(strengths[legs].mean()) if settings["balance"] is None else settings["balance"]
    track = None
    if strengths.any() or balance or settings["blend_in"]:
        track = yield from as_part(_read_motion(shot, grid), 0.15, 0.25)
    setup = Setup(
        body,
        fit_capsules(body, skin_by_joint(rig)),
        mass_of(rig, start),
        _approach(shot),
        floor_of(shot, sample) if _has_floor(shot) else _find_floor(shot, keys, obstacles),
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
        motion, starts_inside = yield from as_part(simulate(setup, keys.times), 0.3, 0.9)
    except Unstable as failure:
        raise PoiseError(
            f"The ragdoll became unstable at frame {failure.time * fps:.0f}, so nothing was changed. Look there for a "
            "collider that crushes the body, a very strong hit, or a jump in the animation."
        ) from failure

    notes = _notes(setup, starts_inside)
    motion = blending.with_stretch(motion, keys, np.minimum(strengths, balance)[None])
    pinned = is_among(shot.frames, shot.pinned)
    if duration := _blend_out(shot) / fps:
        if (slide := _slide(motion, keys, duration) / body.leg_length) > FAR_SLIDE:
            notes.append(
                f"The ragdoll lies {slide:.1f} leg lengths from the keys that it blends back to, so it slides. "
                "Move those keys to it, and Update."
            )
        motion = blending.blend_back(body, setup.capsules, motion, keys, duration)
    if pinned.any():
        pinned[0], pinned[-1] = True, pinned[-1] or bool(duration)
        motion = blending.through_pins(body, motion, keys, pinned)
    return Result(rig.solve(sample, motion), sample.channels, notes, holds_ends=(True, bool(duration)))


def _read_motion(shot: Shot, frames: Array) -> Steps[Motion]:
    def read(part: slice) -> tuple[Array, ...]:
        motion = shot.rig.read(frames[part]).motion
        return motion.times, motion.root, motion.local

    pieces = yield from in_parts(len(frames), FRAMES_A_STEP, read)
    return Motion(shot.rig.body.skeleton, *map(np.concatenate, zip(*pieces, strict=True)))


def _own_poses(shot: Shot) -> Array:
    """A pinned pose is an edit of the fall, and tells nothing about the animation."""
    return shot.poses[~is_among(shot.poses, shot.pinned) | (shot.poses <= shot.frames[0] + SAME_FRAME)]


def _approach(shot: Shot) -> Motion:
    """The way into the hand-over. At the first key pose there is none, so the way out is played in reverse."""
    start, poses, span = shot.frames[0], _own_poses(shot), APPROACH * frame_rate()
    earliest = np.r_[poses, shot.repeats].min(initial=start)
    if earliest < start - SAME_FRAME:
        return shot.rig.read(np.linspace(max(start - span, earliest), start, APPROACH_SAMPLES)).motion
    onward = shot.rig.read(np.linspace(start, start + span, APPROACH_SAMPLES)).motion
    is_edit_next = is_among(shot.poses[shot.poses > start + SAME_FRAME][:1], shot.pinned).any()
    # The times fall, so the velocities keep their sign.
    return replace(onward[[0] * len(onward)], times=onward.times[::-1]) if is_edit_next else onward[::-1]


def _has_floor(shot: Shot) -> bool:
    """A floor that is also a collider counts by its shape, and not as a level."""
    chosen, colliders = shot.settings["floor"], shot.settings["colliders"]
    objects = chosen_objects(colliders, shot.rig.armature, "collider") if colliders else []
    return chosen is not None and chosen.get("object") not in [item.name for item in objects]


def _find_floor(shot: Shot, keys: Motion, obstacles: list[Obstacle]) -> float:
    body, start, poses = shot.rig.body, shot.frames[0], _own_poses(shot)
    sample = shot.rig.read(
        np.sort(poses[np.argsort(np.abs(poses - start))[:MOST_POSES]]) if len(poses) else start[None]
    )
    level = floor.standing_level(body, sample.motion, sample.floor)
    return floor.under_obstacles(level, obstacles, keys.positions[0, [0, *(leg.middle for leg in body.legs)]])


def _hit(shot: Shot, keys: Motion, after: float, part: str, direction: Any, strength: float) -> Hit:
    time = keys.times[0] + after / frame_rate()
    if isinstance(direction, str):
        direction = rot.about_z(rot.heading(keys.resampled(np.array([time])).local[0, 0])) @ parts.DIRECTIONS[direction]
    return Hit(time, shot.rig.body.skeleton.index[shot.rig.role_of(part)], rot.unit(np.array(direction)), strength)


def _blend_out(shot: Shot) -> float:
    """In frames. Left to itself, the ragdoll blends back only if the animation goes on after it."""
    start, end = shot.frames[[0, -1]]
    if shot.settings["blend_out"] is not None:
        return min(shot.settings["blend_out"], end - start)
    goes_on = np.r_[_own_poses(shot), shot.repeats].max(initial=end) > end + SAME_FRAME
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


TOOLS = {"ragdoll": Tool(_ragdoll, moves_keys=True, needs_poses=False, is_whole=True)}

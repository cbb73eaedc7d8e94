"""The Match Motion pass."""

from dataclasses import replace
from itertools import takewhile
from typing import Any

import numpy as np

from ...model_server.arrays import Array
from ...model_server.errors import PoiseError
from ...model_server.matching.clips import Take
from ...model_server.matching.ground import flat
from ...model_server.matching.library import Library
from ...model_server.matching.order import Order
from ...model_server.matching.perform import Performance, perform
from ...model_server.motion import rotations as rot
from ...model_server.steps import Steps, as_part
from ..face.carrying import spoken_in
from ..scene.chain_keys import showing
from ..scene.channels import Channel, Channels
from ..scene.keys import SAME_FRAME, is_among
from ..scene.match_actions import read_library, riders_of
from ..scene.match_keys import through_keys
from ..scene.match_riders import Riders
from ..scene.match_ways import places_of
from ..scene.notes import frames_text
from ..scene.reader import read_frames
from ..scene.rig import Rig
from ..scene.root_travel import solved_with_root
from ..scene.shot import Result, Shot, Tool
from ..scene.stepwise import Reading, snapshot_in_steps
from ..scene.world import frame_rate

TOLERANCE = 0.0005  # in leg lengths; a looser fit shows as sliding feet
FEWEST_FRAMES = 4
ASTRAY = 0.5  # leg lengths


def order_of(rig: Rig, library: Library, settings: dict[str, Any], frames: Array) -> Steps[Order]:
    """For evenly spaced frames of the scene."""
    if len(frames) < FEWEST_FRAMES:
        raise PoiseError(f"The range has under {FEWEST_FRAMES} frames, which is too few to go anywhere. Lengthen it.")
    way = yield from places_of(settings["way"], rig.armature, frames, library.mover.size)
    return Order(
        len(frames),
        way,
        settings["distance"] if "target" in settings["way"] else None,
        dict(settings["speeds"]),
        dict(settings["tags"]),
        settings["ends"],
        settings["blend"],
        settings["foot_lock"],
        settings["variety"],
        settings["seed"],
        settings["place"],
    )


def _match(shot: Shot) -> Steps[Result]:
    rig, settings, (start, end) = shot.rig, shot.settings, shot.frames[[0, -1]]
    riders, grid = riders_of(rig, settings["library"]), np.linspace(start, end, round(end - start) + 1)
    library = yield from as_part(read_library(riders, settings["library"]), 0, 0.5)
    order = yield from as_part(order_of(rig, library, settings, grid), 0.5, 0.52)
    reading = yield from as_part(Reading.of(rig, shot.frames), 0.52, 0.6)
    floor = float(riders.joints.ground_heights(reading.samples[0].snapshot)[0])
    holds, first = _held_ends(shot), library.mover.track_of(reading.motion[:1])
    order = replace(
        order,
        stand=(first.places[0], first.headings[0]),
        lead_in=_lead(riders, start + np.array([-1, 0]), floor) if holds[0] else None,
        lead_out=_lead(riders, end + np.array([0, 1]), floor) if holds[1] else None,
    )
    made = yield from as_part(perform(library, order), 0.6, 0.75)

    rows = np.interp(shot.frames, grid, np.arange(len(grid)))
    motion = made.motion.resampled(rows / frame_rate())
    motion = replace(motion, times=reading.motion.times, root=motion.root + floor * rot.UP)
    is_held = is_among(shot.frames, shot.poses)
    is_held[[0, -1]] |= holds
    solving = solved_with_root(reading, motion, is_held, root_motion=settings["root_motion"])
    wanted, present = yield from as_part(solving, 0.75, 0.92)
    tolerances = rig.tolerances(settings["tolerance"] or TOLERANCE * library.mover.size)
    if riders.rows:
        riding, still = yield from as_part(_riding(shot, riders, made, rows, wanted), 0.92, 1)
        spoken = spoken_in(shot.slot)
        wanted, present = wanted | {one: row for one, row in riding.items() if one not in spoken}, present | still
    wanted, jerked = through_keys(shot, riders.layout, wanted, present, holds)
    notes = [*library.notes, *made.plan.notes, *_notes(shot, library, made, grid, jerked)]
    free = np.r_[start, shot.poses[(shot.poses > start) & (shot.poses < end)], end]
    return Result(wanted, present, notes, free, tolerances, holds, partial=free)


def _held_ends(shot: Shot) -> tuple[bool, bool]:
    """It carries on from any animation before it, and arrives at a key pose or an earlier pass on its last frame."""
    start, end = shot.frames[[0, -1]]
    middle = shot.slot.from_scene((start + end) / 2)
    earlier = takewhile(lambda item: not (item.tool == "match" and item.covers(middle)), shot.record.passes)
    ranges = np.sort(shot.slot.to_scene(np.reshape([(item.start, item.end) for item in earlier], (-1, 2))))
    follows = (shot.poses < start + SAME_FRAME).any() or (ranges < start - SAME_FRAME).any()
    precedes = ((ranges[:, 0] < end + SAME_FRAME) & (ranges[:, 1] > end + SAME_FRAME)).any()
    return bool(follows), bool(precedes or is_among(end, shot.poses))


def _lead(riders: Riders, frames: Array, floor: float) -> Take:
    snapshot = read_frames(riders.rig.armature, riders.layout, frames)
    motion = riders.joints.motion(snapshot, frame_rate())
    return Take("", replace(motion, root=motion.root - floor * rot.UP), riders.poses(snapshot))


def _riding(
    shot: Shot, riders: Riders, made: Performance, rows: Array, body: Channels
) -> Steps[tuple[Channels, Channels]]:
    """The riders' channels as wanted and as they are."""
    armature, layout, frames = shot.rig.armature, riders.layout, shot.frames
    snapshot = yield from as_part(snapshot_in_steps(armature, layout, frames), 0, 0.5)
    present = {channel: snapshot.values[:, *cell] for channel, cell in riders.channels.items()}
    if riders.loose:
        values = snapshot.values.copy()
        for channel, row in body.items():
            values[:, *layout.cells[channel]] = row
        snapshot = yield from as_part(showing(armature, layout, snapshot, values), 0.5, 1)
    before = np.minimum(rows.astype(int), len(made.riders) - 2)
    return riders.solved(made.riders[before].toward(made.riders[before + 1], rows - before), snapshot), present


def _notes(shot: Shot, library: Library, made: Performance, grid: Array, jerked: Array) -> list[str]:
    notes = []
    if (astray := _off_route(library, made) > ASTRAY * library.mover.size).any():
        notes.append(
            f"The character cannot keep to the way on {frames_text(grid, astray)}. "
            "Widen the bend, go slower, or add actions that turn."
        )
    last, route = library.mover.track_of(made.motion[-1:]).places[0], made.plan.route
    if made.plan.stops and (miss := abs(last - route.at(route.length))) > ASTRAY * library.mover.size:
        notes.append(f"The character stops {miss:.3g} from the end of its way. Give it more frames.")
    if jerked.any():
        notes.append(
            f"Your keys on {frames_text(shot.frames, jerked)} lie far from the matched motion, so it jumps to them. "
            "Move or delete them, and Update."
        )
    return notes


def _off_route(library: Library, made: Performance) -> Array:
    """(frames,) how far it is from the stretch of the route that it has reached."""
    places = flat(made.motion.positions[:, library.mover.centre].mean(axis=1))
    nearby = made.plan.route.at(made.run.progress[:, None] + library.mover.size * np.linspace(-2, 2, 21))
    return np.abs(nearby - places[:, None]).min(axis=1)


def _rider_channels(rig: Rig, settings: dict[str, Any]) -> list[Channel]:
    return list(riders_of(rig, settings["library"]).channels)


TOOLS = {"match": Tool(_match, moves_keys=False, needs_poses=False, is_whole=True, more_channels=_rider_channels)}

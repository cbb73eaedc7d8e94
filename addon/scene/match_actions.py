"""The actions of a library, played on a stand-in, so that neither they nor the armature change."""

import json
import zlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ...model_server.arrays import Array, all_finite
from ...model_server.errors import PoiseError
from ...model_server.matching.clips import Take
from ...model_server.matching.library import Collector, Library
from ...model_server.matching.mover import Mover
from ...model_server.matching.poses import NO_PARTNER, Poses
from ...model_server.matching.tags import words_of
from ...model_server.motion import rotations as rot
from ...model_server.motion.motion import Motion
from ...model_server.steps import Steps, as_part, in_parts
from . import match_cache
from .action_frames import action_curves, played
from .channels import SCALE, TRANSFORMS, rest_values
from .layout import Layout
from .match_riders import Riders
from .reader import Snapshot, curves_of, read_pose, strips_that_play
from .requirements import Missing
from .rig import Rig
from .slot import owner_of
from .stepwise import frames_a_step
from .world import frame_rate

MOST_FRAMES = 500_000
# A library's entry as a pass remembers it: "action" is a name; "start", "end", "speed" and "loop" may be None; "tags"
# is text; "mirror" is a flag.
Entry = dict[str, Any]


def riders_of(rig: Rig, entries: Sequence[Entry]) -> Riders:
    """Actions that have gone add none."""
    found = (bpy.data.actions.get(name) for name in {entry["action"] for entry in entries})
    paths = {curve.data_path for action in found if action for curve in _curves(action, rig.armature)}
    owners = {owner_of(path) for path in paths if path.rpartition(".")[2] in TRANSFORMS}
    return Riders.of(rig, (bone.name for bone in rig.armature.pose.bones if bone.path_from_id() in owners))


def read_library(riders: Riders, entries: Sequence[Entry]) -> Steps[Library]:
    """The last library is kept, and serves again while its actions and the rig are the same."""
    armature, fps = riders.rig.armature, frame_rate()
    actions = [_action(entry, armature) for entry in entries]
    spans = [_frames(action, entry) for action, entry in zip(actions, entries, strict=True)]
    rest = _unanimated(armature, riders.layout, actions)
    key = _fingerprint(riders, rest, entries, actions, spans)
    if (known := match_cache.get(key)) is not None:
        return known
    mover, ends = Mover(riders.joints.body), np.cumsum([0, *map(len, spans)])
    if ends[-1] > MOST_FRAMES:
        raise PoiseError(f"The library has {ends[-1]:,} frames, and the limit is {MOST_FRAMES:,}. Leave some out.")
    partners, notes = mover.partners, list[str]()
    if partners is not None:
        others = riders.partners
        partners = np.r_[partners, np.where(others == NO_PARTNER, NO_PARTNER, others + len(partners))]
    elif any(entry["mirror"] for entry in entries):
        notes.append("The library was not mirrored, since the rig's two sides rest differently.")
    collector = Collector(mover, fps, partners)
    for place, (action, entry, frames) in enumerate(zip(actions, entries, spans, strict=True)):
        start, middle, end = np.interp((0, 0.6, 1), (0, 1), ends[place : place + 2] / ends[-1])
        yield start
        take = yield from as_part(_take(riders, rest, action, entry, frames), start, middle)
        yield from as_part(collector.add(take), middle, end)
    library = collector.library()
    return match_cache.put(key, replace(library, notes=(*library.notes, *notes)))


def _take(riders: Riders, rest: Snapshot, action: Any, entry: Entry, frames: Array) -> Steps[Take]:
    fps, joints, armature = frame_rate(), riders.joints, riders.rig.armature
    curves = _curves(action, armature)
    moves = any(one.data_path in TRANSFORMS and np.ptp(_column(one, "co")[1::2]) > 1e-6 for one in curves)

    def read(part: slice) -> tuple[Array, Array, Poses]:
        snapshot = played(armature, riders.layout, rest, action, frames[part], moves_object=moves)
        if not (all_finite(snapshot.pose) and all_finite(snapshot.world)):
            raise PoiseError(f'The action "{action.name}" has a key that is not a finite number. Correct it.')
        if not (np.abs(np.linalg.det(snapshot.pose[:, joints.bones[0]] @ snapshot.world)) > 0).all():
            raise PoiseError(f'The action "{action.name}" scales the character to nothing. Leave it out.')
        return joints.positions(snapshot), joints.rotations(snapshot), riders.poses(snapshot)

    positions, rotations, poses = zip(
        *(yield from in_parts(len(frames), frames_a_step(riders.layout), read)), strict=True
    )
    points = np.concatenate(positions) - joints.ground_heights(rest)[0] * rot.UP
    motion = Motion.from_world(joints.body.skeleton, np.arange(len(frames)) / fps, points, np.concatenate(rotations))
    is_whole = entry["start"] is None and entry["end"] is None
    loop = True if entry["loop"] is None and is_whole and action.use_cyclic else entry["loop"]
    return Take(action.name, motion, Poses.joined(poses), _tags(action, entry), entry["speed"], loop, entry["mirror"])


def _action(entry: Entry, armature: Any) -> Any:
    action = bpy.data.actions.get(entry["action"])
    if action is None:
        raise Missing(
            f'The library\'s action "{entry["action"]}" was renamed or deleted. Run Match Motion again, or Revert.'
        )
    if not _curves(action, armature):
        raise PoiseError(
            f'The library\'s action "{action.name}" does not animate the bones of "{armature.name}". '
            "Leave it out, or retarget it first."
        )
    return action


def _curves(action: Any, armature: Any) -> list[Any]:
    curves = action_curves(action, armature)
    return [one for one in curves if len(one.keyframe_points) and not (one.mute or (one.group and one.group.mute))]


def _frames(action: Any, entry: Entry) -> Array:
    """About one sample a frame, and one on each end, so that a loop of fractional length still closes."""
    first, last = (
        own if entry[name] is None else entry[name]
        for name, own in zip(("start", "end"), action.frame_range, strict=True)
    )
    if not 0 <= last - first <= MOST_FRAMES:
        raise PoiseError(
            f'The library takes frames {first:g} to {last:g} of "{action.name}". '
            f"End after the start, and within {MOST_FRAMES:,} frames of it."
        )
    return np.linspace(first, last, round(last - first) + 1)


def _tags(action: Any, entry: Entry) -> frozenset[str]:
    assets = (tag.name for tag in action.asset_data.tags) if action.asset_data else ()
    return words_of(action.name, entry["tags"], *assets)


def _unanimated(armature: Any, layout: Layout, actions: list[Any]) -> Snapshot:
    """What an action leaves alone: the pose as it stands, but at rest where other animation has left it somewhere.

    Only its object and its values count. Scales stay, since a character may be sized by a bone.
    """
    now, data = read_pose(armature, layout), armature.animation_data
    playing = (curve for holder in (data, *strips_that_play(data)) for curve in curves_of(holder))
    curves = [*playing, *(curve for action in actions for curve in _curves(action, armature))]
    values, rest = now.values.copy(), rest_values(layout.modes)
    for row, column in filter(None, (layout.cells.get((one.data_path, one.array_index)) for one in curves)):
        if row < len(layout.bones) and column < SCALE.start:
            values[0, row, column] = rest[row, column]
    return replace(now, values=values)


def _fingerprint(
    riders: Riders, rest: Snapshot, entries: Sequence[Entry], actions: list[Any], spans: list[Array]
) -> object:
    """All that a library depends on. Where the character stands and which way it faces are no part of it."""
    armature, placing = riders.rig.armature, rest.world[0, :3, :3]
    numbers = np.r_[(placing.T @ placing).ravel(), placing[2], rest.values[0, :-1].ravel(), rest.influences[0]]
    rig = riders.layout.bones, riders.layout.rest.tobytes(), riders.rig.mapping.text, tuple(riders.rows)
    switches = [(name, value) for bone in armature.pose.bones for name, value in bone.items() if np.isscalar(value)]
    clips = [
        (_tags(action, entry), action.use_cyclic, frames[0], frames[-1], _checksum(_curves(action, armature), frames))
        for action, entry, frames in zip(actions, entries, spans, strict=True)
    ]
    return frame_rate(), rig, (numbers.round(5) + 0.0).tobytes(), switches, json.dumps(entries), clips


def _checksum(curves: list[Any], frames: Array) -> int:
    total = 0
    for curve in curves:
        # Modifiers and easings show in what the curve plays.
        probes = frames[:: 1 if len(curve.modifiers) or len(frames) < 200 else len(frames) // 20].tolist()
        parts = [
            *(_column(curve, name) for name in ("co", "handle_left", "handle_right")),
            np.array([*map(curve.evaluate, probes)]),
        ]
        total = zlib.crc32(f"{curve.data_path}{curve.array_index}".encode() + np.concatenate(parts).tobytes(), total)
    return total


def _column(curve: Any, name: str) -> Array:
    values = np.empty(2 * len(curve.keyframe_points), dtype=np.float32)
    curve.keyframe_points.foreach_get(name, values)
    return values

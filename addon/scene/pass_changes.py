"""Changes to a slot's list of passes, for `replay.revise`."""

from dataclasses import replace

import numpy as np

from ...model_server.arrays import Array
from ...model_server.errors import PoiseError
from .key_poses import gap_ends
from .keys import SAME_FRAME
from .record import Pass
from .remainders import remainders_of
from .replay import require_passes
from .rig import Rig
from .spans import MAX_FRAMES, makes_motion
from .workspace import Workspace

STRAIGHT = 1e-6


def merge_down(work: Workspace, layer: str | None) -> None:
    """Let the passes of a layer, and of those that it builds on, write the action at the influence that they have."""
    names = _layers(work, layer)
    names = names[: names.index(layer) + 1] if layer else names
    work.layers.require_unedited(names)
    passes = work.record.passes
    for name in names:
        own = [item for item in passes if item.layer == name]
        ends = min(item.start for item in own), max(item.end for item in own)
        keyed = work.key_frames()  # a range may be far wider than any motion
        frames = work.frames_between(
            *np.clip(ends, keyed.min(initial=0) - MAX_FRAMES, keyed.max(initial=0) + MAX_FRAMES)
        )
        influence = work.layers.influence(name, frames)
        bends = np.r_[True, np.abs(np.diff(np.diff(influence) / np.diff(frames))) > STRAIGHT, True]
        merged = None if influence.min() == 1 else {"name": name, "influence": np.c_[frames, influence][bends].tolist()}
        passes = [replace(item, layer="", merged=merged) if item.layer == name else item for item in passes]
    work.record.passes = passes


def remove_layer(work: Workspace, layer: str) -> None:
    _layers(work, layer)
    work.record.passes = [item for item in work.record.passes if item.layer != layer]


def clear(work: Workspace, rig: Rig, start: float, end: float) -> None:
    """Take the passes off these frames of the scene, and off the rest of each gap that they touch."""
    require_passes(work, "clear")
    poses = gap_ends(work, rig)
    first, last = exact = sorted((work.slot.from_scene(start), work.slot.from_scene(end)))
    # A pass does nothing outside the key poses, so a range that reaches the first or last leaves it no stub there.
    first = poses[1:][poses[1:] < first + SAME_FRAME].max(initial=-np.inf)
    last = poses[:-1][poses[:-1] > last - SAME_FRAME].min(initial=np.inf)
    passes = work.record.passes
    # Generated motion has no gaps, so it and what builds on it are cut at the very frames.
    if any(makes_motion(item.tool) and item.start < exact[1] and item.end > exact[0] for item in passes):
        first, last = exact
    kept = [part for item in passes for part in _outside(item, first, last, poses)]
    if kept == passes:
        raise PoiseError(f"No pass has worked on frames {start:g} to {end:g}. Choose a range with generated keys.")
    work.record.passes = kept
    work.record.pinned = [frame for frame in work.record.pinned if any(item.covers(frame) for item in kept)]


def _outside(item: Pass, first: float, last: float, poses: Array) -> list[Pass]:
    """What is left of a pass without these frames."""
    if makes_motion(item.tool):
        return remainders_of(item, first, last)
    halves = replace(item, end=min(item.end, first)), replace(item, start=max(item.start, last))
    if item not in halves and item.settings.get("ends") == "cycle" and not item.covers(poses).all():
        # Only the whole action can be known as a cycle from a part of it.
        return _outside(replace(item, settings=item.settings | {"ends": "moving"}), first, last, poses)
    return [half for half in halves if half.end - half.start > SAME_FRAME]


def _layers(work: Workspace, wanted: str | None) -> list[str]:
    names = list(dict.fromkeys(item.layer for item in work.record.passes if item.layer))
    if not names:
        raise PoiseError(f'"{work.slot.action.name}" has no layers. Run a tool with Results on Layers switched on.')
    if wanted is not None and wanted not in names:
        raise PoiseError(f"There is no layer {wanted!r}. Choose one of: {', '.join(names)}.")
    return names

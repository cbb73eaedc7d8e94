"""Bringing chains onto their swing: turn the bones' own channels, look at what Blender makes of them, and repeat."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...model_server.arrays import Array
from ...model_server.motion import rotation_modes as modes
from ...model_server.motion import rotations as rot
from ...model_server.steps import Steps, as_part, in_parts
from .channels import ROTATION
from .landing import trying_on_stage
from .layout import Layout, of_parents
from .reader import Snapshot
from .stepwise import frames_a_step, joined

MOST_TRIALS = 4
LANDED = 0.003  # radians


def land_chains(
    armature: Any, layout: Layout, start: Snapshot, rows: Sequence[int], wanted: Array
) -> Steps[tuple[Snapshot, Array]]:
    """The state in which the bones in `rows` have the turns `wanted` (frames, rows, 3, 3) in the armature's space, or
    come nearest, and (rows,) the angles by which they miss.
    """
    state, best, least = start, start, np.full(len(rows), np.inf)
    for done in range(MOST_TRIALS):
        values = _stepped(armature, layout, state, rows, wanted)
        for row in rows:
            turned, present = (table[:, [row], ROTATION] for table in (values, start.values))
            values[:, [row], ROTATION] = modes.without_flips(turned, present, layout.modes[row])
        values = np.where(layout.free, values, start.values)
        state = yield from as_part(showing(armature, layout, state, values), 1 - 0.5**done, 1 - 0.5 ** (done + 1))
        # Twist is the rig's own affair: a hinge or a constraint may add some.
        misses = rot.length((state.turns[:, rows] - wanted)[..., 1])[..., 0].max(axis=0)
        if misses.sum() >= least.sum():
            break
        best, least = state, misses
        if least.max() < LANDED:
            break
    return best, least


def showing(armature: Any, layout: Layout, state: Snapshot, values: Array) -> Steps[Snapshot]:
    """What Blender shows for another table of values."""

    def play(part: slice) -> Snapshot:
        with trying_on_stage(armature, layout) as trial:
            return trial(state[np.arange(part.start, part.stop)], values[part])

    return replace(joined((yield from in_parts(len(values), frames_a_step(layout), play))), settings=state.settings)


def _stepped(armature: Any, layout: Layout, state: Snapshot, rows: Sequence[int], wanted: Array) -> Array:
    values, turns = state.values.copy(), state.turns
    errors = dict(zip(rows, np.moveaxis(wanted @ rot.inverse(turns[:, rows]), 1, 0), strict=True))
    local = rot.inverse(of_parents(turns, layout.parents) @ layout.offset_turns) @ turns
    changes = {}  # of each bone's local rotation, in its own axes
    for row in rows:
        above = next((errors[up] for up in layout.lineage(row)[1:] if up in errors), rot.IDENTITY)
        inherited = above if layout.bones[row].inherits_rotation else rot.IDENTITY
        changes[row] = rot.inverse(inherited @ turns[:, row]) @ errors[row] @ turns[:, row]
    for row in rows:
        mode, present = layout.modes[row], values[:, row, ROTATION]
        own = modes.to_matrices(present, mode)
        change = own @ changes[row] @ rot.inverse(own)
        # In Rigify's tails and tentacles each control also copies the one before it.
        for link in layout.bones[row].links:
            if link.kind == "COPY_ROTATION" and link.local and (source := layout.index.get(link.target)) in changes:
                copy = armature.pose.bones[link.owner].constraints[link.name]
                influence = state.influences[:, layout.links[link]]
                was, now = (
                    _copied(copy, one, influence) for one in (local[:, source], local[:, source] @ changes[source])
                )
                change = rot.inverse(now) @ was @ change
        values[:, row, ROTATION] = modes.turned(present, change, mode)
    return values


def _copied(copy: Any, turns: Array, influence: Array) -> Array:
    """The part of (frames, 3, 3) that a Copy Rotation constraint passes on."""
    angles = modes.turned(np.zeros((len(turns), 4)), turns, "XYZ")
    shares = [getattr(copy, f"use_{axis}") * (1 - 2 * getattr(copy, f"invert_{axis}")) for axis in "xyz"]
    return rot.slerp(rot.IDENTITY, modes.to_matrices(angles * (*shares, 0), "XYZ"), influence)

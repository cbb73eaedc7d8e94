"""The Unbake pass, which fits the detail that the record keeps between the animator's key poses."""

import numpy as np

from ...model_server.steps import Steps
from ..scene.channels import Channels
from ..scene.keys import frames_of, is_among
from ..scene.shot import NothingToDo, Result, Shot, Tool


def _unbake(shot: Shot) -> Steps[Result]:
    slot, order = shot.slot, slice(None, None, -1 if shot.slot.is_reversed else 1)
    frames, poses = (slot.from_scene(times)[order] for times in (shot.frames, shot.poses))
    items = [item for item in shot.record.unbaked if item.covers(frames).any()]
    if not items:
        raise NothingToDo("These frames hold no unbaked motion any more.")
    wanted: Channels = {}
    present: Channels = {}
    tolerances: Channels = {}
    for done, item in enumerate(items):
        inside = item.covers(frames)
        for count, (channel, dense) in enumerate(item.curves.items()):
            source = shot.record.tracks[channel].source
            if dense.values.size == 1 or not len(source):
                continue
            yield (done + count / len(item.curves)) / len(items)
            if channel not in present:
                present[channel] = slot.evaluate(channel, frames)
            anchors = is_among(frames, poses) | is_among(frames, frames_of(source))
            anchors[np.flatnonzero(inside)[[0, -1]]] = True
            values = item.through(channel, frames, frames[anchors & inside], present[channel][anchors & inside])
            wanted[channel] = np.where(inside & ~anchors, values, wanted.get(channel, present[channel]))
            limits = item.tolerance(channel, frames)
            tolerances[channel] = np.where(inside, limits, tolerances.get(channel, limits))
    wanted, present = ({channel: row[order] for channel, row in table.items()} for table in (wanted, present))
    return Result(wanted, present, tolerances=tolerances)


TOOLS = {"unbake": Tool(_unbake, moves_keys=False)}

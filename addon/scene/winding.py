"""Rotation channels of a body that tumbles, spelt without jumps."""

from itertools import pairwise

import numpy as np

from ...model_server.arrays import Array
from ...model_server.motion.rotation_modes import without_flips
from .channels import ROTATION, Channels, properties
from .layout import Layout


def wound(layout: Layout, wanted: Channels, present: Channels, held: Array, speeds: Array) -> Channels:
    """The same rotations, which carry on from the `present` values of the frames that are `held`.

    After a somersault, a held pose is a whole turn away in its values. That jump goes where `speeds` (frames - 1,)
    are least, since a still body hides it best between frames.
    """
    channel_at = {cell: channel for channel, cell in layout.cells.items()}
    result, anchors = dict(wanted), np.flatnonzero(held).tolist()
    for row in {layout.cells[channel][0] for channel in wanted}:
        mode = layout.modes[row]
        columns = properties(mode)[1][1]
        channels = [channel_at[row, column] for column in range(columns.start, columns.stop)]
        if not all(channel in wanted for channel in channels):
            continue
        table = np.zeros((len(held), 1, ROTATION.stop - ROTATION.start))
        table[:, 0, : len(channels)] = np.transpose([np.where(held, present[one], wanted[one]) for one in channels])
        for first, last in pairwise(anchors):
            part, seam = table[first : last + 1], 1 + int(speeds[first:last].argmin())
            part[:] = np.r_[_onward(part, mode)[:seam], _onward(part[::-1], mode)[::-1][seam:]]
        table[: anchors[0] + 1] = _onward(table[anchors[0] :: -1], mode)[::-1]
        table[anchors[-1] :] = _onward(table[anchors[-1] :], mode)
        result |= zip(channels, table[:, 0].T, strict=False)
    return result


def _onward(table: Array, mode: str) -> Array:
    return without_flips(table, np.broadcast_to(table[:1], table.shape), mode)

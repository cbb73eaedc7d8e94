"""Matched channels, bent through the keys that the animator has set on them."""

import numpy as np

from ...model_server.arrays import Array
from ...model_server.motion import rotation_modes as modes
from ...model_server.motion import rotations as rot
from .channels import LOCATION, ROTATION, Channels, properties
from .keys import frames_of, is_among
from .layout import Layout
from .on_top import through_shown
from .shot import Shot
from .winding import wound
from .world import frame_rate

SPREAD = 0.4  # seconds
FAR = 0.7  # leg lengths


def through_keys(
    shot: Shot, layout: Layout, wanted: Channels, present: Channels, holds: tuple[bool, bool]
) -> tuple[Channels, Array]:
    """Also gives the frames on which a key is far from the motion. The ends that it `holds` count as keys."""
    frames, own = shot.frames, {}
    for channel in wanted:
        own[channel] = is_among(frames, np.sort(shot.slot.to_scene(frames_of(shot.record.tracks[channel].source))))
        own[channel][[0, -1]] |= holds
    bent, jerked = _spelt_like_keys(layout, wanted, present, own), np.zeros(len(frames), dtype=bool)
    limits = shot.rig.tolerances(FAR * shot.rig.anatomy.leg_length)
    for channel, at in own.items():
        if layout.cells[channel][1] < LOCATION.stop:
            jerked |= at & (np.abs(bent[channel] - present[channel]) > limits.get(channel, np.inf))
        keyed = dict(zip(frames[at].tolist(), present[channel][at].tolist(), strict=True))
        bent[channel] = np.where(
            at, present[channel], through_shown(keyed, frames, bent[channel], SPREAD * frame_rate())
        )
    return bent, jerked


def _spelt_like_keys(layout: Layout, wanted: Channels, present: Channels, own: Channels) -> Channels:
    """The same rotations without flips, in values near those of the keys, which may be a whole turn away."""
    count = len(next(iter(own.values())))
    is_first, channel_at = np.arange(count) == 0, {cell: channel for channel, cell in layout.cells.items()}
    result = wound(layout, wanted, wanted, is_first, np.zeros(count - 1))
    for row in {layout.cells[channel][0] for channel, at in own.items() if at.any()}:
        mode = layout.modes[row]
        columns = properties(mode)[1][1]
        channels = [channel_at[row, column] for column in range(columns.start, columns.stop)]
        if not all(channel in wanted for channel in channels):
            continue
        values, keyed = np.zeros((2, count, ROTATION.stop - ROTATION.start))
        for place, channel in enumerate(channels):
            values[:, place], keyed[:, place] = (
                result[channel],
                np.where(own[channel], present[channel], result[channel]),
            )
        near = modes.turned(keyed, modes.to_matrices(values, mode) @ rot.inverse(modes.to_matrices(keyed, mode)), mode)
        held, speeds = (
            np.any([is_first, *(own[one] for one in channels)], axis=0),
            rot.length(np.diff(values, axis=0))[:, 0],
        )
        result |= wound(
            layout, {one: result[one] for one in channels}, dict(zip(channels, near.T, strict=False)), held, speeds
        )
    return result

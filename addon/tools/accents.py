"""Where animators expect keys: at each channel's extremes, and on a leg as its foot lands and leaves."""

import numpy as np

from ...model_server.arrays import Array
from ...model_server.inbetween.parts import part_of
from ...model_server.motion.curve_fit import extremes
from ...model_server.motion.direction import FEET
from ..scene.channels import Channels
from ..scene.rig import Rig

EXTREME = 0.01  # leg lengths that a channel must move the body and turn back, to get a key where it turns


def accents_of(rig: Rig, wanted: Channels, planted: Array) -> Channels:
    padded = np.pad(planted, ((1, 1), (0, 0)), mode="edge")
    edges = dict(zip(map(part_of, FEET), (planted & ~(padded[:-2] & padded[2:])).T, strict=True))
    heights = rig.tolerances(EXTREME * rig.body.leg_length)
    values = np.reshape(list(wanted.values()), (len(wanted), len(planted)))
    peaks = extremes(values, np.array([heights[channel] for channel in wanted]))
    return {
        name: row | edges.get(part_of(rig.channel_roles[name]), False) for name, row in zip(wanted, peaks, strict=True)
    }

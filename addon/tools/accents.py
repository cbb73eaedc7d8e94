"""Where animators expect keys: at each channel's extremes, and on a leg as its foot lands and leaves."""

import numpy as np

from ...model_server.arrays import Array
from ...model_server.motion.curve_fit import extremes
from ..scene.channels import Channels
from ..scene.rig import Rig
from .creature_inbetween import legs_of_roles

EXTREME = 0.01  # leg lengths that a channel must move the body and turn back, to get a key where it turns


def accents_of(rig: Rig, wanted: Channels, planted: Array) -> Channels:
    padded = np.pad(planted, ((1, 1), (0, 0)), mode="edge")
    changes = planted & ~(padded[:-2] & padded[2:])
    edges = {role: changes[:, leg] for role, leg in legs_of_roles(rig).items()}
    heights = rig.tolerances(EXTREME * rig.anatomy.leg_length)
    values = np.reshape(list(wanted.values()), (len(wanted), len(planted)))
    peaks = extremes(values, np.array([heights[channel] for channel in wanted]))
    return {name: row | edges.get(rig.channel_roles[name], False) for name, row in zip(wanted, peaks, strict=True)}

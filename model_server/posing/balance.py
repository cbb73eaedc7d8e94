"""Keeps the centre of mass over the feet that stand."""

from functools import lru_cache

import numpy as np

from ..motion import rotations as rot
from ..motion.contacts import TOUCH_HEIGHT, sole_points
from ..motion.ik import Task
from ..motion.ik_tasks import CentreTask
from ..motion.motion import Motion
from ..physics.mass import MassModel
from ..rigs.humanoid import Humanoid

MARGIN = 0.03  # leg lengths around the line between the feet's middles
WEIGHT = 25.0
_mass_model = lru_cache(maxsize=32)(MassModel.of)


def over_feet(body: Humanoid, pose: Motion, floor: float) -> list[Task]:
    """Toward the nearest point between the feet. A rising foot hands over its share gradually."""
    soles = sole_points(body, pose)[0]
    standing = np.clip(2 - (soles[..., 2].min(axis=1) - floor) / (TOUCH_HEIGHT * body.leg_length), 0, 1)
    if not standing.any():
        return []
    middles = soles.mean(axis=1)[:, :2] / body.leg_length
    left, right = middles[::-1] + (standing / standing.max())[:, None] * (middles - middles[::-1])
    mass = _mass_model(body)
    centre, line = mass.centre(pose)[0, :2] / body.leg_length, right - left
    nearest = left + line * np.clip((centre - left) @ line / max(line @ line, rot.TINY), 0, 1)
    point = nearest + rot.unit(centre - nearest) * min(MARGIN, float(np.linalg.norm(centre - nearest)))
    return [CentreTask(mass.joints, mass.centres / body.leg_length, mass.masses, point, WEIGHT * standing.max())]

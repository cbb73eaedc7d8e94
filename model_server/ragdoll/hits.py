"""A blow: something that pushes a body part up to its own speed."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from .doll import Doll

DURATION = 0.07  # seconds, for an adult


@dataclass(frozen=True, eq=False)
class Hit:
    time: float  # the scene's seconds
    joint: int  # the part that hangs from it is struck in the middle
    direction: Array  # (3,) unit, in the world
    # The speed that the part gains, in m/s for an adult. An impulse that shoves a chest would tear off a hand.
    strength: float


class Blow:
    def __init__(self, doll: Doll, hit: Hit) -> None:
        self._doll, self._hit, self._initial = doll, hit, np.nan
        # On a whole step, so that rounding in the scene's time cannot move it.
        self.start = (round(float(doll.units.times(np.array(hit.time))) / doll.units.step) - 0.5) * doll.units.step
        self.end = self.start + DURATION / doll.units.haste

    def push(self) -> None:
        """Add this step's force, if the blow is landing."""
        doll, hit, data = self._doll, self._hit, self._doll.data
        if not self.start <= doll.time < self.end:
            return
        jacobian, response = np.zeros((3, doll.model.nv)), np.zeros((1, doll.model.nv))
        doll.mujoco.mj_jacBodyCom(doll.model, data, jacobian, None, hit.joint + 1)
        lever = hit.direction @ jacobian
        doll.mujoco.mj_solveM(doll.model, data, response, lever[None])
        speed = lever @ data.qvel
        self._initial = speed if np.isnan(self._initial) else self._initial
        gained = hit.strength * min(2 * (doll.time + doll.units.step - self.start) / (self.end - self.start), 1)
        data.qfrc_applied += lever * max(self._initial + gained - speed, 0) / (lever @ response[0]) / doll.units.step

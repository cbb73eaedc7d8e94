"""A manner was taught together with the gait that showed it. Where keys or motion set the speed, this names the gait."""

import numpy as np

from ..arrays import Array
from .brief import Beat
from .concepts import ACTIONS

WALKING, RUNNING = 0.25, 2.2  # leg lengths a second


def beats_by_speed(times: Array, speeds: Array, style: frozenset[str]) -> list[Beat]:
    """Each speed holds from its time on. A style that names an action needs none."""
    if style & set(ACTIONS) - {"crouch"}:
        return []
    gaits = np.searchsorted((WALKING, RUNNING), speeds)
    names = (frozenset[str](), frozenset(["walk"]), frozenset(["run"]))
    return [Beat(times[at], names[gaits[at]]) for at in np.flatnonzero(np.diff(gaits, prepend=-1))]

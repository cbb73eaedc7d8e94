"""Whether a loop of walking or running holds whole strides.

The network never saw a loop. Given less time than a stride of that style takes, it glides along in one pose, or
hops on one leg. So such a lap is sampled again with more time, and played faster.
"""

import numpy as np

from ..arrays import Array
from ..inbetween.features import ANKLES
from ..motion import rotations as rot
from . import frames as layout
from .aims import Aims, Draft
from .brief import Brief

HASTES = (1.0, 1.25, 1.6, 2.0, 2.5)
LONGEST_TRIED = 4.0  # seconds; a longer lap has room for its strides
SLOWEST_STRIDES = {"walk": 1.7, "run": 0.9}  # seconds; a lap that has this long only needs another try
SOUND = 0.35  # the flaw of a lap that will do
SHORTEST_STEP = 0.15  # leg lengths between the feet
UNEVEN = frozenset(("limping", "drunk", "zombie", "clumsy", "wild", "sideways", "turning"))


def hastes_for(brief: Brief, aims: Aims, span: Array) -> tuple[float, ...]:
    """Keys set the steps themselves, but a single one leaves them free."""
    needs = [max((SLOWEST_STRIDES.get(name, 0) for name in one), default=0) for one in brief.concepts_by_beat()]
    is_free = len(aims.key_times) < 2 and not brief.direction.contacts
    if not (brief.loop and all(needs) and is_free and np.ptp(span) < LONGEST_TRIED):
        return HASTES[:1]
    return tuple(np.minimum(HASTES, max(sum(needs) / np.ptp(span), 1)).tolist())


def flaw_of(lap: Draft, brief: Brief) -> float:
    """0 if each foot steps as often, and passes the other as far. 1 or more if they do not both step."""
    planted = lap.contacts[:-1] > 0.5
    steps = (planted & ~np.roll(planted, 1, axis=0)).sum(axis=0)
    feet = lap.poses[:, ANKLES]
    way = rot.unit(layout.velocity_along(lap.track)[:, :2].mean(axis=0))
    leads = (feet[:, 0, :2] - feet[:, 1, :2]) @ way
    missing = float(planted.all(axis=0).any()) + float(np.ptp(leads) < SHORTEST_STEP)
    if any(UNEVEN & concepts for concepts in brief.concepts_by_beat()):
        return missing
    lopsided = abs(leads.max() + leads.min()) / max(np.ptp(leads), SHORTEST_STEP)
    return missing + 0.5 * float(steps.all() and steps[0] != steps[1]) + min(float(lopsided), 1)

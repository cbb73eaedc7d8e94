"""What the animator should know when a brief asks for more than a body can do."""

import numpy as np

from ..motion.motion import Motion
from ..rigs.humanoid import Humanoid
from .brief import Brief
from .telling import beat_of_frames
from .travel import concepts_by_beat

# In leg lengths a second. Anything else that is named stays on the spot, or nearly.
FASTEST = {"crawl": 1.0, "walk": 2.5, "skip": 3.5, "jump": 3.5, "acrobatic": 3.5, "run": 7.0}
FASTEST_ELSE = 1.2


def remarks_on(body: Humanoid, brief: Brief, motion: Motion) -> list[str]:
    beats, steps = beat_of_frames(brief, motion.times[:-1]), np.hypot(*np.diff(motion.root[:, :2], axis=0).T)
    excess = 0.0
    for beat, concepts in enumerate(concepts_by_beat(brief)):
        if (rows := beats == beat).any():
            fastest = max((FASTEST.get(name, FASTEST_ELSE) for name in concepts), default=FASTEST["run"])
            excess = max(excess, steps[rows].sum() / np.diff(motion.times)[rows].sum() / body.leg_length / fastest)
    if excess <= 1 or (brief.route is None and brief.keys is None):
        return []
    return [f"The way is too long for that movement, so feet may slide. Give it at least {excess:.0%} of the time."]

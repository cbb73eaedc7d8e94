"""What the animator should know when a brief asks for more than a body can do."""

import numpy as np

from ..motion.motion import Motion
from ..rigs.humanoid import Humanoid
from .brief import Brief
from .route import OFF_PATH
from .telling import beat_of_frames

# In leg lengths a second. Anything else that is named stays on the spot, or nearly.
FASTEST = {"crawl": 1.0, "walk": 2.5, "skip": 3.5, "jump": 3.5, "acrobatic": 3.5, "run": 7.0}
FASTEST_ELSE = 1.2


def remarks_on(body: Humanoid, brief: Brief, motion: Motion) -> list[str]:
    return _too_fast(body, brief, motion) + _off_the_path(body, brief, motion)


def _off_the_path(body: Humanoid, brief: Brief, motion: Motion) -> list[str]:
    if brief.route is None or brief.keys is None:
        return []
    if np.hypot(*(motion.root[[0, -1], :2] - brief.route.points[[0, -1]]).T).max() < OFF_PATH * body.leg_length:
        return []
    return ["The character leaves the path to meet its keys, or the animation beside the range. Move one to the other."]


def _too_fast(body: Humanoid, brief: Brief, motion: Motion) -> list[str]:
    beats, steps = beat_of_frames(brief, motion.times[:-1]), np.hypot(*np.diff(motion.root[:, :2], axis=0).T)
    excess = 0.0
    for beat, concepts in enumerate(brief.concepts_by_beat()):
        if (rows := beats == beat).any():
            fastest = max((FASTEST.get(name, FASTEST_ELSE) for name in concepts), default=FASTEST["run"])
            excess = max(excess, steps[rows].sum() / np.diff(motion.times)[rows].sum() / body.leg_length / fastest)
    if excess <= 1 or (brief.route is None and brief.keys is None):
        return []
    return [f"The way is too long for that movement, so feet may slide. Give it at least {excess:.0%} of the time."]

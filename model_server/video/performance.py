"""From one person's landmarks to a steady, grounded performance with travel."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..errors import PoiseError
from ..motion import rotations as rot
from ..motion.contacts import sole_points
from ..motion.motion import Motion
from ..physics.solve import physics_in_steps
from ..physics.style import Style
from ..rigs.humanoid import Humanoid
from ..steps import Steps, as_part
from ..unbake.cleaning import without_jitter
from .camera import USUAL_LENS
from .footing import contact_odds, locked
from .landmarks import Landmarks
from .lifting import lift
from .poses import LONGEST_GUESS, performer, posed
from .screening import SHORTEST, remarks, screened
from .travel import travel

RATES = (24.0, 60.0)  # frames a second at which the fit works well; others are resampled
LEG, GRAVITY = 0.82, 9.81  # an adult's, in metres
# Depth is too unsure to judge balance by.
PHYSICS = Style(balance=0.0, compensation=0.0)


@dataclass(frozen=True, eq=False)
class Performance:
    body: Humanoid  # in the person's proportions, with legs of length one
    # At even times, in seconds of the video. It starts over the origin, the floor is z = 0, and the camera is at -Y.
    motion: Motion
    unseen: Array  # (frames,) where the person was hidden too long, and the pose is only blended across
    notes: tuple[str, ...]


def perform(
    landmarks: Landmarks,
    fps: float,
    *,
    lens: float | None = None,
    smoothing: float = 0.5,
    physics: bool = True,
    flat_floor: bool = False,
) -> Steps[Performance]:
    """`lens` is a focal length in millimetres, for a picture whose longer side is 36."""
    landmarks, rate = screened(landmarks), float(np.clip(fps, *RATES))
    lifted = yield from as_part(lift(landmarks, rate, lens or USUAL_LENS), 0, 0.3)
    body = performer(lifted)
    motion = yield from as_part(posed(body, lifted, rate), 0.3, 0.5)
    motion = without_jitter(body, motion, smoothing)
    unseen = lifted.gaps >= LONGEST_GUESS
    odds = contact_odds(lifted.guess.contacts, rate) * ~unseen[:, None, None]
    soles = sole_points(body, motion).reshape(len(motion), -1, 3)
    fitting = travel(lifted, soles, odds.reshape(len(motion), -1), rate, lens is not None, flat_floor)
    way = yield from as_part(fitting, 0.5, 0.6)
    motion = replace(motion.with_rotations(way.tilt @ motion.rotations), root=way.hips)
    motion, notes = locked(body, motion, odds, way.levels), [*landmarks.notes, *remarks(landmarks)]
    if physics:
        try:
            mending = physics_in_steps(body, motion, floor=0.0, gravity=GRAVITY / LEG, style=PHYSICS)
            motion = (yield from as_part(mending, 0.6, 1)).motion
        except PoiseError:
            notes.append("Physics found no possible motion near this one and left it as seen. Is it in slow motion?")
    if rate != fps:
        motion = motion.resampled(motion.times[0] + np.arange(max(int(np.ptp(motion.times) * fps + 1e-3), 1) + 1) / fps)
    return Performance(body, motion, np.interp(motion.times, lifted.times, unseen) > 0.5, tuple(notes))


def facing_forward(motion: Motion) -> Motion:
    """Turned about the origin, so that the person starts out facing -Y."""
    first = motion.rotations[: max(round(SHORTEST * motion.fps), 1), 0].mean(axis=0)
    turn = rot.about_z(-rot.heading(first))
    return replace(motion.with_rotations(turn @ motion.rotations), root=motion.root @ turn.T)

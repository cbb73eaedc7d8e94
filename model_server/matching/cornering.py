"""What a body does in a turn that its clip does not make: the spine curves along the way, and it leans inward."""

from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.motion import Motion
from .ground import FORWARD, Track, flat, raised, smoothed, spin
from .mover import Mover

PULL = 11.0  # gravity in body sizes, as for a person
LEAN_SHARE, MOST_LEAN = 0.6, np.radians(14)
MOST_BEND = np.radians(50)  # at the nose or the tip of the tail, on a body with legs
BLUR = 0.15  # seconds


def cornering(mover: Mover, motion: Motion, track: Track, steered: Array, weights: Array) -> Motion:
    """`steered` (frames,) is the heading that was added to the clips'. `weights` (frames,) fade the effect."""
    bent = _bent(mover, motion, track, steered, weights)
    if not mover.feet:
        return bent
    fps, speeds = motion.fps, np.gradient(track.travel, motion.times)
    inward = smoothed(speeds * np.gradient(steered, motion.times), BLUR * fps) / (PULL * mover.size)
    angles = weights * MOST_LEAN * np.tanh(LEAN_SHARE * inward / MOST_LEAN)
    lean = rot.exp(-raised(FORWARD * spin(track.headings)) * angles[:, None])
    local, under = bent.local.copy(), raised(track.places, np.median(mover.heights(motion).min(axis=1)))
    local[:, 0] = lean @ local[:, 0]
    return replace(bent, local=local, root=under + rot.apply(lean, bent.root - under))


def _bent(mover: Mover, motion: Motion, track: Track, steered: Array, weights: Array) -> Motion:
    """Each bone of the spine takes the heading that the body has when its middle passes that place."""
    skeleton, travel = mover.skeleton, track.travel
    travel = travel + 1e-9 * mover.size * np.arange(len(travel))  # rising, as interpolation needs
    angles, centre = np.zeros((len(motion), len(skeleton))), skeleton.rest[mover.centre, 1].mean()
    for joint, parent in enumerate(skeleton.parents):
        if joint in mover.spine:
            children = [child for child in mover.spine if skeleton.parents[child] == joint]
            ahead = centre - (skeleton.rest[joint, 1] + skeleton.rest[children or [joint], 1].mean()) / 2
            angles[:, joint] = np.interp(travel + ahead, travel, steered) - steered
        elif joint:
            angles[:, joint] = angles[:, parent]
    if mover.feet:
        angles = MOST_BEND * np.tanh(angles / MOST_BEND)
    bent = motion.with_rotations(rot.about_z(weights[:, None] * smoothed(angles, BLUR * motion.fps)) @ motion.rotations)
    drift = flat((bent.positions - motion.positions)[:, mover.centre].mean(axis=1))
    return replace(bent, root=bent.root - raised(drift))

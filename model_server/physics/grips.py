"""When a hand holds on to something. These are thresholds, not a trained model."""

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.contacts import PLANTED_SPEED, TOUCH_HEIGHT, runs
from ..motion.motion import Motion
from ..rigs.humanoid import Humanoid
from .stillness import BRIEF_STAND, HAND_HEIGHT, steady_speeds

# In leg lengths and seconds.
FINGERS = 0.18  # from the wrist to their tips
GRIP_SPEED = 0.13
# With nothing else to hold the body, a hand holds on if it stays this near for a while as the body swings or hangs.
HANG_PLAY, HANG_WINDOW, HANG_TRAVEL, LONG_HANG = 0.12, 0.25, 0.25, 0.8
GRIP_TRAVEL = 0.12  # how far a shoulder moves past a still hand before that hand is taken to hold something


def hand_points(body: Humanoid, motion: Motion) -> Array:
    """(frames, hand, 2, 3) under the wrist, and at the tips of the fingers."""
    hands = [arm.end for arm in body.arms]
    wrists, reach = motion.positions[:, hands], FINGERS * body.leg_length * rot.unit(body.skeleton.offsets[hands])
    under = wrists - (HAND_HEIGHT - TOUCH_HEIGHT) * body.leg_length * rot.UP
    return np.stack([under, wrists + rot.apply(motion.rotations[:, hands], reach)], axis=2)


def holding_on(body: Humanoid, motion: Motion, centre: Array, unheld: Array) -> Array:
    """(frames, hand) whether it grips. On the `unheld` frames, nothing else holds the body up."""
    return _hanging(body, motion, centre, unheld, _gripping(body, motion))


def _gripping(body: Humanoid, motion: Motion) -> Array:
    """(frames, hand) whether it stays in place while its shoulder travels."""
    gripping = np.zeros((len(motion), 2), dtype=bool)
    for hand, arm in enumerate(body.arms):
        wrist, shoulder = (motion.positions[:, joint] / body.leg_length for joint in (arm.end, arm.upper))
        speed = steady_speeds(wrist, motion.fps)
        for start, stop in runs(speed < PLANTED_SPEED):
            # A hand also pauses in a slow walk's backswing, but not this still.
            held = stop - start > 2 * BRIEF_STAND * motion.fps and speed[start:stop].mean() < GRIP_SPEED
            gripping[start:stop, hand] = held and np.linalg.norm(np.ptp(shoulder[start:stop], axis=0)) > GRIP_TRAVEL
    return gripping


def _pushing_off(body: Humanoid, motion: Motion, unheld: Array) -> Array:
    """(frames, hand) whether it stops dead, however briefly, while an `unheld` body passes over it, as in a vault."""
    pushing = np.zeros((len(motion), 2), dtype=bool)
    for hand, arm in enumerate(body.arms):
        wrist, shoulder = (motion.positions[:, joint] / body.leg_length for joint in (arm.end, arm.upper))
        for first, last in runs(rot.length(np.diff(wrist, axis=0))[:, 0] * motion.fps < PLANTED_SPEED):
            frames = slice(first, last + 1)
            passes = np.hypot(*(shoulder[last] - shoulder[first])[:2]) > GRIP_TRAVEL
            pushing[frames, hand] = passes and last - first >= BRIEF_STAND * motion.fps and unheld[frames].any()
    return pushing


def _hanging(body: Humanoid, motion: Motion, centre: Array, unheld: Array, gripping: Array) -> Array:
    """(frames, hand) `gripping`, and where a hand carries an `unheld` body that swings, vaults, climbs or hangs."""
    hanging, leg, pauses = gripping | _pushing_off(body, motion, unheld), body.leg_length, []
    grasps, window = hand_points(body, motion).mean(axis=2) / leg, round(HANG_WINDOW * motion.fps) | 1
    play = rot.length(maximum_filter1d(grasps, window, axis=0) - minimum_filter1d(grasps, window, axis=0))[..., 0]
    stays = maximum_filter1d(play < HANG_PLAY, window, axis=0)
    for hand, arm in enumerate(body.arms):
        for start, stop in runs(stays[:, hand] & maximum_filter1d(unheld, window)):
            grasp, whole = grasps[start:stop, hand], centre[start:stop] / leg
            own, travel = (np.linalg.norm(np.ptp(path, axis=0)) for path in (grasp, whole))
            overhead = (grasp[:, 2] > motion.positions[start:stop, arm.upper, 2] / leg).mean() > 0.5
            hangs = overhead and stop - start > LONG_HANG * motion.fps and own < 2 * HANG_PLAY
            # A jumper's hand also stands still, as the body rises past it.
            passes = np.hypot(*np.ptp(whole[:, :2], axis=0)) > max(HANG_TRAVEL, 3 * own)
            hanging[start:stop, hand] |= hangs or passes or travel > max(HANG_TRAVEL, 8 * own)
            pauses += [(slice(start, stop), hand)] if overhead else []
    # Once a climb has begun, a raised hand that pauses is the next hold.
    held = hanging.any(axis=1)
    for frames, hand in pauses:
        if (held & unheld)[frames].any():
            hanging[frames, hand] |= (unheld & ~held)[frames]
    return hanging

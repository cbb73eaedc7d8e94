"""What the search compares: each frame's pose, its velocities, and the second of travel that follows it.

Features are divided by the difference that costs 1, so a squared distance is a cost. The scales are fixed, in body
sizes and seconds, since a library of two cycles has no spread to measure them by.
"""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d, uniform_filter1d

from ..arrays import Array
from ..motion import rotations as rot
from .clips import Clip, continued
from .ground import Track, flat, raised, spin
from .mover import Mover

STRETCHES, STRETCH = 3, 1 / 3  # the future, in stretches of so many seconds
LOOK_AHEAD = 0.5
FOOT_PLACE, FOOT_SPEED, HIPS_SPEED, OTHER_PLACE, OTHER_SPEED = 0.15, 0.6, 0.5, 0.18, 0.9
PACE, SIDESTEP, TURN = 0.2, 0.45, 0.3
STROLL = 0.5  # above this speed, ratios count instead of differences
MANNER_TIME = 1.0
PLANTED_SPEEDS, PLANTED_LIFTS = (0.25, 0.6), (0.04, 0.09)  # firmly, and not at all
# Shares of the body's speed: by which a standing foot may slip, and at which one in a cycle in place goes along.
SLIP_SHARE, DRAGGED = 0.1, (0.6, 0.9)


@dataclass(frozen=True, eq=False)
class Frames:
    """Rows for the frames of one clip, or of several end to end."""

    pose: Array  # (frames, features)
    future: Array  # (frames, forward | left | turn, STRETCHES): body sizes a second, and radians a stretch
    steps: Array  # (frames,) to the next frame
    turns: Array
    ahead: Array  # (frames,) where the character is after LOOK_AHEAD
    manner: Array  # (frames, markers, 3) the mean pose over MANNER_TIME, in body sizes; the hips come first
    bustle: Array  # (frames,) how fast the limbs move about the body meanwhile
    bounce: Array  # (frames,) how far the hips rise and fall meanwhile
    heights: Array  # (frames, feet)
    stance: Array  # (frames, feet) how firmly each stands, from 0 to 1

    @classmethod
    def of(cls, clip: Clip, mover: Mover, fps: float) -> "Frames":
        motion, count = clip.poses[:].motion(mover.skeleton, fps), len(clip)
        stretch = max(round(STRETCH * fps), 1)
        steps, turns = (
            continued(row, clip.is_loop, 0, STRETCHES * stretch + 1, fps) for row in (clip.steps, clip.turns)
        )
        track, look = Track.of_steps(steps, turns), max(round(LOOK_AHEAD * fps), 1)
        ahead = (track.places[look : look + count] - track.places[:count]) * spin(-track.headings[:count])

        twists = np.c_[-steps.imag / mover.size, steps.real / mover.size, turns] * (fps / stretch, fps / stretch, 1)
        sums = np.r_[np.zeros((1, 3)), twists.cumsum(axis=0)]
        future = np.diff(sums[np.arange(count)[:, None] + stretch * np.arange(STRETCHES + 1)], axis=1).swapaxes(1, 2)

        markers = motion.positions[:, mover.markers] / mover.size
        relative = rot.length(_on_frames(np.diff(markers, axis=0) * fps, clip.is_loop))[..., 0].mean(axis=1)
        soles = mover.soles_of(motion)
        return cls(
            pose_features(mover, motion.positions, clip.steps, clip.turns, clip.is_loop, fps),
            future.astype(np.float32),
            steps[:count],
            turns[:count],
            ahead,
            _over_time(markers, clip, fps).astype(np.float32),
            _over_time(relative, clip, fps),
            _range_over_time(markers[:, 0, 2], clip.is_loop, fps),
            soles[..., 2].min(axis=2),
            _stance(clip, soles / mover.size, mover.size, fps),
        )

    @classmethod
    def joined(cls, parts: list["Frames"]) -> "Frames":
        return cls(*(np.concatenate([getattr(part, one.name) for part in parts]) for one in fields(cls)))


def pose_features(mover: Mover, positions: Array, steps: Array, turns: Array, is_loop: bool, fps: float) -> Array:
    """From the joints as the character sees them, and its steps between the frames."""
    points, feet = positions[:, mover.markers] / mover.size, len(mover.feet)
    velocities = _velocities(points, steps / mover.size, turns, is_loop, fps)
    velocities /= np.sqrt(1 + rot.length(velocities) / 2)  # a gallop's feet would drown all else
    # However many legs and other limbs a body has, each kind counts as much as a person's.
    others = len(mover.markers) - 1 - feet
    shares = np.sqrt([1, *[2 / max(feet, 1)] * feet, *[(1 if feet else 3) / max(others, 1)] * others])
    places = shares / np.repeat([OTHER_PLACE, FOOT_PLACE, OTHER_PLACE], [1, feet, others])
    speeds = shares / np.repeat([HIPS_SPEED, FOOT_SPEED, OTHER_SPEED], [1, feet, others])
    scaled = np.concatenate([points * places[:, None], velocities * speeds[:, None]], axis=1)
    return scaled.reshape(len(points), -1).astype(np.float32)


def path_features(future: Array) -> Array:
    """(..., features) from `Frames.future`, or from a future that is wanted."""
    forward, left, turn = np.moveaxis(future, -2, 0)
    return np.concatenate([pace_of(forward) / PACE, pace_of(left) / SIDESTEP, turn / TURN], axis=-1)


def pace_of(speeds: Any) -> Any:
    return np.arcsinh(speeds / STROLL)


def _velocities(points: Array, steps: Array, turns: Array, is_loop: bool, fps: float) -> Array:
    """Over the floor, of (frames, points, 3) that are given as the character sees them."""
    following = raised(flat(points[1:]) * spin(turns)[:, None] + steps[:, None], points[1:, :, 2])
    return _on_frames((following - points[:-1]) * fps, is_loop)


def _on_frames(between: Array, is_loop: bool) -> Array:
    padded = np.concatenate([between[-1:], between, between[:1]] if is_loop else [between[:1], between, between[-1:]])
    return (padded[1:] + padded[:-1]) / 2


def _over_time(values: Array, clip: Clip, fps: float) -> Array:
    """An even loop is judged as a whole, so that it plays as a whole."""
    if clip.is_even:
        return np.broadcast_to(values[1:].mean(axis=0), values.shape)
    return uniform_filter1d(values, round(MANNER_TIME * fps) | 1, axis=0, mode="wrap" if clip.is_loop else "reflect")


def _range_over_time(values: Array, is_loop: bool, fps: float) -> Array:
    size, mode = round(2 * MANNER_TIME * fps) | 1, "wrap" if is_loop else "nearest"
    return maximum_filter1d(values, size, mode=mode) - minimum_filter1d(values, size, mode=mode)


def _stance(clip: Clip, soles: Array, size: float, fps: float) -> Array:
    """A foot stands while its stillest point is slow, and it is as low as it gets around that time."""
    count, feet, points, _ = soles.shape
    velocities = _velocities(soles.reshape(count, feet * points, 3), clip.steps / size, clip.turns, clip.is_loop, fps)
    over_floor, heights = flat(velocities).reshape(count, feet, points), soles[..., 2].min(axis=2)
    mode = "wrap" if clip.is_loop else "nearest"
    lifts = heights - minimum_filter1d(heights, round(1.5 * fps) | 1, axis=0, mode=mode)
    travel = _on_frames(clip.steps, clip.is_loop)[:, None] * fps / size
    if clip.was_in_place:  # its feet keep no even pace, so all that is low and goes backward counts
        dragged = ((over_floor * travel[..., None].conj()).real.min(axis=2)) / (np.abs(travel) ** 2 + rot.TINY)
        lowness = lifts / np.minimum(lifts.max(axis=0) / 2 + rot.TINY, PLANTED_LIFTS[1])
        return np.interp(dragged, DRAGGED, (1, 0)) * np.interp(lowness, (0.4, 0.8), (1, 0))
    speeds = np.abs(over_floor).min(axis=2) - SLIP_SHARE * np.abs(travel)
    return np.interp(speeds, PLANTED_SPEEDS, (1, 0)) * np.interp(lifts, PLANTED_LIFTS, (1, 0))

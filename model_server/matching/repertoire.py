"""The part of a library that some tags allow: what it can do, and the search over it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import binary_opening

from ..arrays import Array
from ..motion import rotations as rot
from .clips import STANDING
from .features import Frames, pace_of, path_features
from .index import Index

# In body sizes and seconds.
EASY_RATES = 0.8, 1.25  # at which a clip may be planned to play; the rest of the range is for catching up
ODD_MANNER, ODD_BUSTLE, ODD_HEIGHT = 0.07, 0.2, 0.05
USUAL_STOOP, USUAL_BOUNCE = 0.1, 0.25
MIRROR_COST = 0.15
PACE_BAND = 0.35
STEADY, LEAST_STEADY = 0.2, 0.8  # how much a held speed may vary in a second, and how long it must go on so
OFTEN = 4.0  # for how long in all a large library must show a speed
PLAIN = 3.5  # the most oddness of a frame that shows what the library usually does


@dataclass(frozen=True, eq=False)
class Repertoire:
    frames: Frames
    rows: Array  # on which a cut may land
    oddness: Array  # (all rows,) the root of the cost of being there at all
    speeds: Array  # sorted, at which it can go on steadily, in body sizes a second; none if it cannot travel
    usual_speed: float
    has_idle: bool

    @classmethod
    def of(cls, frames: Frames, rows: Array, kinds: Array, has_idle: bool, fps: float) -> "Repertoire":
        """`kinds` (all rows, 3) tell whether each one's clip is a mirror image, is a cycle, and travels."""
        mirrored, looping, travelling = kinds.T
        oddness = _oddness(frames, rows, looping)
        speeds = _held_speeds(frames, rows[travelling[rows]], oddness, looping, fps)
        usual = float(np.quantile(speeds, 0.3, method="lower")) if len(speeds) else 0.0
        return cls(frames, rows, np.sqrt(oddness**2 + MIRROR_COST * mirrored), np.unique(speeds), usual, has_idle)

    @cached_property
    def points(self) -> Array:
        """(rows, features) what the index holds."""
        return self._points(self.rows)

    @cached_property
    def index(self) -> Index:
        return Index(self.points)

    @property
    def top_speed(self) -> float:
        return EASY_RATES[1] * float(self.speeds.max(initial=0))

    @property
    def least_speed(self) -> float:
        return EASY_RATES[0] * float(self.speeds[0]) if len(self.speeds) else 0.0

    def feasible(self, wanted: Array) -> Array:
        """The nearest speeds that some clip holds, played a little faster or slower."""
        if not len(self.speeds):
            return np.zeros(np.shape(wanted))
        after = self.speeds.searchsorted(wanted)
        below, above = (self.speeds.take(at, mode="clip") for at in (after - 1, after))
        nearest = np.where(wanted**2 < below * above, below, above)
        return np.clip(wanted, EASY_RATES[0] * nearest, EASY_RATES[1] * nearest) * (wanted > 0)

    def query(self, pose: Array, future: Array) -> Array:
        """A future that lies beyond the library is brought within it, or it would outweigh the pose."""
        return np.concatenate([pose, path_features(np.clip(future, *self._limits)), [0]])

    def cost(self, row: int, query: Array) -> float:
        return float(np.square(self._points(row) - query).sum())

    def search(self, query: Array, count: int = 1, below: float = np.inf) -> Array:
        """The best rows of the library."""
        return self.rows[self.index.nearest(query, count, below)[0]]

    def openings(self, future: Array, margin: float) -> Array:
        """The rows that best begin this future from any pose, and those that cost no more than `margin` more."""
        width = self.frames.pose.shape[1]
        costs = np.square(self.points[:, width:] - self.query(np.zeros(0), future)).sum(axis=1)
        return self.rows[costs <= costs.min() + margin]

    @cached_property
    def _limits(self) -> tuple[Array, Array]:
        futures = self.frames.future[self.rows]
        return futures.min(axis=0), futures.max(axis=0)

    def _points(self, rows: Array | int) -> Array:
        parts = self.frames.pose[rows], path_features(self.frames.future[rows]), self.oddness[rows, None]
        return np.concatenate(parts, axis=-1)


def _held_speeds(frames: Frames, rows: Array, oddness: Array, looping: Array, fps: float) -> Array:
    """Of the frames that go on steadily. A speed that is only passed through on the way to a stop would stutter."""
    forward = frames.future[:, 0]
    speeds = forward.mean(axis=1)
    moves = np.isin(np.arange(len(speeds)), rows) & (speeds > 2 * STANDING)
    steady = moves & (np.ptp(forward, axis=1) < STEADY * speeds) & (oddness < PLAIN)
    lasting = binary_opening(steady, np.ones(max(round(LEAST_STEADY * fps), 1))) & ~looping
    seen = np.sort(speeds[lasting])
    alike = seen.searchsorted(1.1 * speeds) - seen.searchsorted(speeds / 1.1)
    held = (lasting & (alike >= min(OFTEN * fps, len(seen) / 50))) | (steady & looping)
    return speeds[next((one for one in (held, steady) if one.any()), moves)].astype(float)


def _oddness(frames: Frames, rows: Array, looping: Array) -> Array:
    """How far each frame is from how `rows` usually move at its speed.

    It keeps a walk from dropping into a crouch, and a stop from becoming an attack, unless tags leave nothing else.
    """
    speeds = np.hypot(*frames.future[:, :2].mean(axis=2).T)
    bands = np.round(pace_of(speeds) / PACE_BAND).astype(int)
    hips = frames.manner[:, 0, 2]
    excesses = np.quantile(hips[rows], 0.75) - USUAL_STOOP - hips, frames.bounce - USUAL_BOUNCE
    squares = ((np.maximum(excesses, 0) / ODD_HEIGHT) ** 2).sum(axis=0)
    for band in np.unique(bands[rows]):
        usual, members = rows[bands[rows] == band], bands == band
        gaps = frames.manner[members] - np.median(frames.manner[usual], axis=0)
        calm = np.median(frames.bustle[usual]) if band else frames.bustle[usual].min()
        squares[members] += rot.dot(gaps, gaps).mean(axis=(1, 2)) / ODD_MANNER**2
        squares[members] += (np.maximum(frames.bustle[members] - calm, 0) / (ODD_BUSTLE * (1 + calm))) ** 2
        if looping[usual].all():  # however a gait's only cycles bounce, they are that gait
            squares[members] -= squares[usual].min()
    for members in (bands == 0, bands > 0):  # a body that can only hop must not prefer to stand
        squares[members] -= squares[rows[members[rows]]].min() if members[rows].any() else 0
    return np.sqrt(np.maximum(squares, 0))

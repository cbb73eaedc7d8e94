"""A take made ready for matching: its travel apart from its poses, cycles closed, and cycles in place set moving."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.motion import Motion
from .ground import FORWARD, Track, flat, spin
from .mover import Mover
from .poses import Packed, Poses
from .tags import GAITS, has_any

# In body sizes and seconds.
PLACE_BLUR, HEADING_BLUR = 0.15, 0.25
SAME_POSE = 0.02
STANDING = 0.08  # a speed
LEAST_WAY = 1.5  # that a clip which does not loop must cover, or it may be a fall or a lunge
SHORT_CYCLE = 4.0
EVEN, STRAIGHT, MOST_SWAY = 0.6, 0.15, 0.8  # of a loop that keeps one pace and heading; the last two in radians
TREADING = 0.15  # the least speed of standing feet that means travel
AGREEMENT, BUSY = 0.4, 0.3  # the shares of their movement, and of their time, that must go one way
IN_PLACE = 0.3  # the share of its feet's travel that a body in place may still drift
LOW_SHARE = 0.15  # of a foot's rise, within which it counts as down


@dataclass(frozen=True, eq=False)
class Take:
    """A piece of animation, evenly sampled, on a floor at z = 0."""

    name: str
    motion: Motion
    riders: Poses | None = None
    tags: frozenset[str] = frozenset()
    speed: float | None = None  # at which a cycle in place travels; None asks its feet
    loop: bool | None = None  # None loops it if it ends as it begins
    mirror: bool = True


@dataclass(frozen=True, eq=False)
class Clip:
    """A loop's last frame repeats its first."""

    name: str
    tags: frozenset[str]
    poses: Packed
    steps: Array  # (frames - 1,) as in `Track`
    turns: Array
    is_loop: bool
    was_in_place: bool = False
    is_mirrored: bool = False

    @classmethod
    def of(cls, take: Take, mover: Mover, fps: float) -> "Clip":
        if len(take.motion) == 1:
            take = replace(take, motion=take.motion[[0, 0]], riders=take.riders and take.riders[[0, 0]], loop=True)
        track = mover.track_of(take.motion)
        poses = Poses.of(take.motion, take.riders, track)
        is_loop, lacks_end = _looping(poses, mover, take.loop, fps)
        tread = _tread(take, mover, track, is_loop, fps)
        track = Track(track.places + tread * np.arange(len(poses)) / fps, track.headings)
        if is_loop and lacks_end:
            poses, track = poses[[*range(len(poses)), 0]], _one_step_on(track)
        steady = _steady(track, is_loop, fps, mover.size)
        poses = poses.placed_on(track).seen_from(steady)
        packed = Packed.of(_closed(poses) if is_loop else poses)
        return cls(take.name, take.tags, packed, steady.steps, steady.turns, is_loop, bool(tread))

    def __len__(self) -> int:
        return len(self.steps) + 1

    @property
    def is_even(self) -> bool:
        """Whether it is a loop with one velocity throughout."""
        return self.is_loop and not self.turns.any() and np.allclose(self.steps, self.steps[0])

    def is_cycle(self, fps: float) -> bool:
        """A long take may loop too, just by ending in the stand that it began with."""
        return self.is_even or (self.is_loop and len(self) < SHORT_CYCLE * fps)

    def travels(self, size: float, fps: float) -> bool:
        forward = -self.steps.imag / size
        return bool(forward.mean() * fps > 2 * STANDING if self.is_loop else forward.clip(0).sum() > LEAST_WAY)

    def mirrored(self, partners: Array) -> "Clip":
        poses = Packed.of(self.poses[:].mirrored(partners))
        return replace(self, poses=poses, steps=-self.steps.conj(), turns=-self.turns, is_mirrored=True)

    def standing(self, mover: Mover, fps: float) -> "Clip":
        """Its mean pose, let down onto the floor: what stands in for an idle."""
        poses = self.poses[:]
        first = poses.turns[:1]
        turns = rot.exp(rot.log(poses.turns @ rot.inverse(first)).mean(axis=0)) @ first
        mean = Poses(turns, poses.shifts.mean(axis=0)[None], poses.scales.mean(axis=0)[None])
        if mover.feet:
            lowest, now = (mover.heights(one.motion(mover.skeleton, fps)).min(axis=0) for one in (poses, mean))
            mean.shifts[:, 0, 2] -= (now - lowest).mean()
        return Clip(
            f"mean of {self.name}", frozenset(), Packed.of(mean[[0, 0]]), np.zeros(1, complex), np.zeros(1), True
        )


def _tread(take: Take, mover: Mover, track: Track, is_loop: bool, fps: float) -> complex:
    """The velocity that a cycle in place lacks: it travels as fast as its standing feet go backward. Else zero."""
    seconds = (len(track.places) - 1) / fps
    forward, tread = FORWARD * spin(track.headings.mean()), 0j
    is_gait = has_any(take.tags, GAITS) and not has_any(take.tags, ("back", "side", "strafe"))
    if mover.feet and (is_loop or seconds > SHORT_CYCLE or take.speed) and (is_gait or "idle" not in take.tags):
        tread = _under_feet(take.motion, mover, fps, forward if is_gait else 0j)
    if take.speed is not None:
        tread = take.speed * (tread / abs(tread) if tread else forward)
    return tread if abs(track.places[-1] - track.places[0]) < IN_PLACE * abs(tread) * seconds else 0j


def _under_feet(motion: Motion, mover: Mover, fps: float, guess: complex) -> complex:
    """The mean velocity of the lowest feet, reversed, if they agree on one; else their speed toward the `guess`."""
    points = mover.soles_of(motion)
    heights = np.maximum(points[1:, ..., 2], points[:-1, ..., 2])
    lifts = heights - heights.min(axis=(0, 2), keepdims=True)
    rises = lifts.min(axis=2, keepdims=True).max(axis=0)
    velocities = -np.diff(flat(points), axis=0) * fps
    weights = np.exp(-lifts / (LOW_SHARE * rises + 1e-4 * mover.size))
    mean, speed = (np.average(values, weights=weights) for values in (velocities, np.abs(velocities)))
    if speed < TREADING * mover.size:
        return 0j
    # In a kick or a lunge only some of the feet go backward, and they stand for the rest of it.
    busy = np.average((velocities * mean.conjugate()).real > 0.2 * abs(mean) ** 2, axis=(0, 2), weights=weights)
    if abs(mean) < AGREEMENT * speed or np.quantile(busy, 0.25, method="lower") < BUSY:
        return guess * speed
    # Keyed feet often skim the floor on their way forward, and ease in and out. Where they keep one pace, that counts.
    shares = (velocities / mean).real
    weights = weights * (shares > -0.1)
    order = shares.argsort(axis=None)
    usual = shares.flat[order[weights.flat[order].cumsum().searchsorted(weights.sum() / 2)]]
    even = weights * (np.abs(shares - usual) < 0.1 * usual)
    return complex(np.average(velocities, weights=even if even.sum() > 0.6 * weights.sum() else weights))


def _looping(poses: Poses, mover: Mover, asked: bool | None, fps: float) -> tuple[bool, bool]:
    """Whether it loops, and whether it stops about a frame short of its first pose, as many exported cycles do."""
    first, second, before, last = poses[[0, 1, -2, -1]].motion(mover.skeleton, 1).positions / mover.size
    gap, next_gap, *steps = (
        float(rot.length(apart).mean())
        for apart in (first - last, first - 2 * last + before, second - first, last - before)
    )
    leeway = SAME_POSE + max(steps) * (1.5 if len(poses) < SHORT_CYCLE * fps else 0)
    return gap < leeway if asked is None else asked, next_gap < 0.7 * gap or gap > max(SAME_POSE, 0.7 * max(steps))


def _one_step_on(track: Track) -> Track:
    steps, turns = (np.r_[row, (row[0] + row[-1]) / 2] for row in (track.steps, track.turns))
    return Track.of_steps(steps, turns).anchored(0, track.places[0], track.headings[0])


def _steady(track: Track, is_loop: bool, fps: float, size: float) -> Track:
    """Without the sway of each stride, which stays in the poses."""
    count = len(track.places)
    lap = track.places[-1] - track.places[0]
    line = np.linspace(0, lap * (abs(lap) > STANDING * size * count / fps), count)
    line, heading = line + (track.places - line)[1:].mean(), track.headings[1:].mean()
    is_even = np.abs(track.places - line).max() < EVEN * size and abs(track.turns.sum()) < STRAIGHT
    if is_loop and is_even and np.abs(track.headings - heading).max() < MOST_SWAY:
        return Track(line, np.full(count, heading))
    margin = int(4 * HEADING_BLUR * fps) + 1
    steps, turns = (continued(row, is_loop, margin, margin, fps) for row in (track.steps, track.turns))
    longer = Track.of_steps(steps, turns).anchored(margin, track.places[0], track.headings[0])
    blurred = gaussian_filter1d(longer.places, PLACE_BLUR * fps), gaussian_filter1d(longer.headings, HEADING_BLUR * fps)
    return Track(*blurred)[margin:-margin]


def continued(steps: Array, is_loop: bool, before: int, after: int, fps: float) -> Array:
    """Steps or turns with more at both ends: the laps around a loop, or else as the clip begins and ends."""
    if is_loop:
        return np.pad(steps, (before, after), "wrap")
    return np.pad(steps, (before, after), "mean", stat_length=max(round(0.3 * fps), 1))


def _closed(poses: Poses) -> Poses:
    """What is left of the seam, spread over the lap."""
    shares = np.linspace(0, 1, len(poses))[:, None, None]
    return Poses(
        rot.exp(shares * rot.log(poses.turns[0] @ rot.inverse(poses.turns[-1]))) @ poses.turns,
        *(values + shares * (values[0] - values[-1]) for values in (poses.shifts, poses.scales)),
    )

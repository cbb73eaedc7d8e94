"""From landmarks to joints in depth, by the capture network. Lengths are in leg lengths."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d, median_filter

from ..arrays import Array
from ..motion import rotations as rot
from ..network import shipped_network
from ..steps import Steps, as_part, in_parts
from . import camera
from .features import ANKLES, FROM_LANDMARKS, HIPS, KNEES, LIMB_JOINTS, MODEL, TAPS, Guess, Windows, mean_with_mirror
from .landmarks import Landmarks

MEDIAPIPE_LEG = 0.775  # metres: it gives everybody about this size
FRAMES_A_STEP = 250
# In seconds.
SEEN_WITHIN, SHORTEST_BLUR, DISTANCE_BLUR, DRIFT_TIME = 0.06, 0.012, 0.2, 3.0


@dataclass(frozen=True, eq=False)
class Lifted:
    """At even times, with Z up and the camera at the origin."""

    times: Array
    guess: Guess[Array]
    hips: Array  # (frames, 3) where the picture puts them: well across the ray, and roughly along it
    forward: Array  # (frames, 3) the camera's
    gaps: Array  # (frames,) seconds to the nearest sighting
    camera_moves: bool


class _Track:
    """The sightings in the steady axes, for reading at any time."""

    def __init__(self, landmarks: Landmarks, lens: float) -> None:
        turns, self.camera_moves = camera.turns(landmarks, lens)
        seen = landmarks[landmarks.seen]
        self.times, self.turns = seen.times, turns[landmarks.seen]
        self.usual_step = float(np.median(np.diff(self.times)))
        pixels, points = FROM_LANDMARKS @ seen.pixels, FROM_LANDMARKS @ seen.points / MEDIAPIPE_LEG
        inside = ((pixels >= 0) & (pixels <= seen.size)).all(axis=2)
        self.trust, self.depths = seen.visibility @ FROM_LANDMARKS.T * inside, points[..., 2]
        self.rays = camera.rays(pixels, seen.size, lens) @ rot.inverse(self.turns)
        flat = _flat(self.rays @ _views(self.turns, self.rays))
        distances = _fitted_distances(flat, points, self.trust)
        width = round(DISTANCE_BLUR / self.usual_step)
        self.distances = gaussian_filter1d(median_filter(distances, 2 * width + 1, mode="nearest"), max(width, 1))

    def at(self, values: Array, times: Array) -> Array:
        place = np.interp(times, self.times, np.arange(len(self.times)))
        before = np.minimum(place.astype(int), len(self.times) - 2)
        share = (place - before).reshape(place.shape + (1,) * (values.ndim - 1))
        return values[before] + share * (values[before + 1] - values[before])

    def blurred(self, values: Array, times: Array) -> Array:
        """A fast video has more frames than the network has taps, and those between them still take out noise."""
        spread = SHORTEST_BLUR * (self.usual_step < 2 * SHORTEST_BLUR)
        return (self.at(values, times - spread) + self.at(values, times + spread)) / 2

    def gaps(self, times: Array) -> Array:
        after = np.clip(np.searchsorted(self.times, times), 1, len(self.times) - 1)
        return np.minimum(abs(times - self.times[after - 1]), abs(times - self.times[after]))

    def windows(self, times: Array, views: Array, up: Array) -> Windows:
        taps, distances = times[:, None] + TAPS, self.at(self.distances, times)
        flat = _flat(self.blurred(self.rays, taps) @ views[:, None]) * distances[:, None, None, None]
        seen = self.gaps(taps) < max(SEEN_WITHIN, 0.6 * self.usual_step)
        trust, moves = self.at(self.trust, taps) * seen[..., None], np.full(len(times), self.camera_moves)
        return Windows(flat, self.blurred(self.depths, taps), trust, seen, 1 / distances, moves, up)


def lift(landmarks: Landmarks, fps: float, lens: float) -> Steps[Lifted]:
    """From the first sighting to the last. It needs two."""
    track = _Track(landmarks, lens)
    times = track.times[0] + np.arange(int(np.ptp(track.times) * fps + 1e-3) + 1) / fps
    axes = track.at(track.turns, times)
    turns, rays = rot.from_axes(axes[..., 0], axes[..., 1]), track.at(track.rays, times)
    views, gaps = _views(turns, rays), track.gaps(times)

    # One moment says little about which way is up. The whole video says much, and the second round is told.
    told = np.zeros((len(times), 3))
    for done in range(2):
        guess = yield from as_part(_guesses(track, times, views, told), done / 2, (done + 1) / 2)
        ups = rot.apply(views, guess.up) * np.exp(-gaps / SEEN_WITHIN)[:, None]
        drifting = track.camera_moves * gaussian_filter1d(ups, DRIFT_TIME * fps, axis=0, mode="reflect")
        up = rot.unit(drifting + (0.05 if track.camera_moves else 1) * ups.mean(axis=0))
        told = rot.apply(rot.inverse(views), up)
    levelled = rot.between(up, up[0])
    levelled = rot.inverse(rot.from_axes(up[0], turns[0, :, 0])[:, [1, 2, 0]]) @ levelled

    flat, trust = _flat(rays @ views), track.at(track.trust, times)
    hips = _fitted_hips(flat[:, :LIMB_JOINTS], guess.joints[:, :LIMB_JOINTS], trust[:, :LIMB_JOINTS])
    back = rot.inverse(views := levelled @ views)
    joints = guess.joints[gaps <= np.median(gaps)]
    leg = max(
        usual_length(joints[:, KNEES] - joints[:, HIPS]) + usual_length(joints[:, ANKLES] - joints[:, KNEES]), 0.5
    )
    guess = replace(
        guess,
        joints=guess.joints @ back / leg,
        axes=guess.axes @ back[:, None],
        velocity=rot.apply(views, guess.velocity) / leg,
    )
    return Lifted(times, guess, rot.apply(views, hips) / leg, (levelled @ turns)[..., 2], gaps, track.camera_moves)


def usual_length(bones: Array) -> float:
    """Where the network is unsure it draws a bone short, so the middle length is too little."""
    return float(np.percentile(rot.length(bones), 65))


def _guesses(track: _Track, times: Array, views: Array, up: Array) -> Steps[Guess[Array]]:
    def guessed(part: slice) -> Guess[Array]:
        windows, network = track.windows(times[part], views[part], up[part]), shipped_network(MODEL)
        return mean_with_mirror(
            *(Guess.of(network(one.inputs()), one.joints()) for one in (windows, windows.mirrored()))
        )

    parts = yield from in_parts(len(times), FRAMES_A_STEP, guessed)
    return Guess(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


def _views(turns: Array, rays: Array) -> Array:
    return rot.between(turns[..., 2], rays[:, HIPS].mean(axis=1)) @ turns


def _flat(rays: Array) -> Array:
    return rays[..., :2] / np.maximum(rays[..., 2:], 0.2)


def _fitted_distances(flat: Array, points: Array, trust: Array) -> Array:
    """(frames,) at which MediaPipe's body looks as large as the person does."""
    weights = (trust[:, :LIMB_JOINTS, None] + 0.05) / (trust[:, :LIMB_JOINTS] + 0.05).sum(axis=1)[:, None, None]
    seen, sized = (values[:, :LIMB_JOINTS, :2] for values in (flat, points))
    seen, sized = (values - (weights * values).sum(axis=1, keepdims=True) for values in (seen, sized))
    spreads = [(weights * values**2).sum(axis=(1, 2)) + rot.TINY for values in (sized, seen)]
    return np.clip(np.sqrt(spreads[0] / spreads[1]), 1, 200)


def _fitted_hips(flat: Array, joints: Array, trust: Array) -> Array:
    """(frames, 3) the place in the view that puts the joints nearest to their rays."""
    rays = rot.unit(np.concatenate([flat, np.ones_like(flat[..., :1])], axis=-1))
    across = (rot.IDENTITY - rays[..., None] * rays[..., None, :]) * (trust**2 + 0.02)[..., None, None]
    normal = across.sum(axis=1) + 1e-7 * rot.IDENTITY
    return -np.linalg.solve(normal, (across @ joints[..., None]).sum(axis=1))[..., 0]

"""Which sightings to believe. These are thresholds, not a trained model."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import median_filter, percentile_filter

from ..arrays import Array
from ..errors import PoiseError
from ..motion import rotations as rot
from ..motion.contacts import runs
from . import landmarks as marks
from .landmarks import Landmarks
from .poses import LONGEST_GUESS

SHORTEST, GLIMPSE = 0.4, 0.25  # seconds: of a whole capture, and of a sighting with long gaps on both sides
AROUND = 0.7  # seconds on each side, which tell what is usual
GARBLED, DOUBTFUL = 0.6, 0.88  # shares of the usual visibility
TURN_TIME, OVERRULING = 0.25, 1.0  # the seconds of a quick half turn; the cost of a second, in trunk lengths
STRETCH, JUMP = 1.4, 0.6  # of the trunk's usual length


def screened(landmarks: Landmarks) -> Landmarks:
    """Without garbled frames and lone glimpses, and with the body the right way round."""
    seen = np.flatnonzero(landmarks.seen)
    seen = seen[~_garbled(landmarks[seen])] if len(seen) > 2 else seen[:0]
    parts = np.split(seen, 1 + np.flatnonzero(np.diff(landmarks.times[seen]) > LONGEST_GUESS))
    parts = [part for part in parts if len(part) and np.ptp(landmarks.times[part]) >= GLIMPSE]
    if sum(np.ptp(landmarks.times[part]) for part in parts) < SHORTEST:
        raise PoiseError(
            f"A person is seen for less than {SHORTEST} s. Choose a longer part of the video, with the whole body in "
            "view and at least 10 frames a second."
        )
    kept, pixels = np.concatenate(parts), np.full_like(landmarks.pixels, np.nan)
    points, visibility, turned = (
        landmarks.points.copy(),
        landmarks.visibility.copy(),
        kept[_back_to_front(landmarks[kept])],
    )
    pixels[kept] = landmarks.pixels[kept]
    pixels[turned], points[turned], visibility[turned] = marks.turned_round(
        pixels[turned], points[turned], visibility[turned]
    )
    return replace(landmarks, pixels=pixels, points=points, visibility=visibility)


def _back_to_front(seen: Landmarks) -> Array:
    """(frames,) where front was taken for back. Shoulders and hips cannot change sides but by passing edge on."""
    sides = seen.pixels[:, [marks.SHOULDERS, marks.HIPS]]
    across, steps = sides[:, :, 0] - sides[:, :, 1], np.diff(seen.times)
    trunk = np.median(rot.length(np.diff(sides.mean(axis=2), axis=1))) + 1
    same, changed = (rot.length(across[1:] + sign * across[:-1]).mean(axis=(1, 2)) / trunk for sign in (-1, 1))
    # Viterbi's recursion for two states needs only the difference of their costs.
    margins, changes = np.zeros(len(seen.times)), (changed - same) / (1 + (steps / TURN_TIME) ** 2)
    for frame, (change, step) in enumerate(zip(changes.tolist(), steps.tolist(), strict=True)):
        margins[frame + 1] = np.sign(change) * np.clip(margins[frame], -abs(change), abs(change)) + OVERRULING * step
    turned = margins < 0
    for frame in reversed(range(len(steps))):
        if abs(margins[frame]) < abs(changes[frame]):
            turned[frame] = turned[frame + 1] != (changes[frame] < 0)
    return turned


def _garbled(seen: Landmarks) -> Array:
    """(frames,) where MediaPipe is far less sure than usual, or the trunk changes size as it doubts or jumps."""
    width = 2 * round(AROUND / np.median(np.diff(seen.times))) + 1
    sureness = seen.visibility.mean(axis=1)
    sureness /= np.maximum(percentile_filter(sureness, 70, width, mode="mirror"), rot.TINY)
    ends = seen.pixels[:, [marks.SHOULDERS, marks.HIPS]].mean(axis=2)
    trunk = rot.length(ends[:, 0] - ends[:, 1])[:, 0] + 1
    usual = median_filter(trunk, width, mode="mirror")
    jumps = rot.length(ends - median_filter(ends, (5, 1, 1), mode="nearest")).max(axis=(1, 2)) > JUMP * usual
    stretched = abs(np.log(trunk / usual)) > np.log(STRETCH)
    garbled = (sureness < GARBLED) | (((sureness < DOUBTFUL) | jumps) & stretched)
    return garbled | median_filter(garbled, 5, mode="constant", cval=True)  # nor is a frame among such ones sound


def remarks(landmarks: Landmarks) -> list[str]:
    seen, notes = landmarks[landmarks.seen], []
    ankles = seen.pixels[:, marks.ANKLES]
    if ((ankles < 0) | (ankles > seen.size)).any(axis=2).all(axis=1).mean() > 0.3:
        notes.append("The feet are often out of the picture, so the legs and the travel are a guess.")
    for start, stop in runs(~landmarks.seen):
        if stop == len(landmarks.times) and landmarks.times[-1] - landmarks.times[start] > 2 * LONGEST_GUESS:
            notes.append(f"The person is last seen {landmarks.times[start]:.1f} s into the video.")
    return notes

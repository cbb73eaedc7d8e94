"""Windows of the corpus, each with a random mix of the conditions that an animator could give."""

import numpy as np

from ...arrays import Array
from ...generate import cues
from ...generate import frames as layout
from ...generate.codec import PATCH, Codec
from ...generate.concepts import MANNERS, WIDER
from ...inbetween.features import PART_OF_VECTOR, PARTS, PELVIS, axes_of
from ...motion import rotations as rot
from .corpus import STORED_RATE, Corpus

LENGTHS = np.array([5, 9, 15, 28])  # tokens; a take gives the longest window that it can fill
MOST_RETIMING = 0.12
# The share of windows that get each condition.
WITH_KEYS, WITH_PATH, WITH_FOOTFALLS, WITH_TAGS, WITH_MANNER = 0.36, 0.45, 0.15, 0.85, 0.3
# Radians by which one performer may hold each joint otherwise than another. The legs must go on meeting their ankles.
_POSTURES = np.array([0, 0.03, 0.07, 0.07, 0, 0], dtype=np.float32)[PART_OF_VECTOR[:PELVIS:2]]
_POSTURES[0] = 0


def draw_windows(corpus: Corpus, codec: Codec, random: np.random.Generator, tokens: int) -> list[dict[str, Array]]:
    """About that many tokens, as one group of arrays for each length of window."""
    centres = corpus.draw_frames(random, max(1, tokens // LENGTHS[0]))
    room = (corpus.counts[corpus.take_of_frame[centres]] - 1) / STORED_RATE * layout.RATE + 1
    lengths = LENGTHS[np.maximum(np.searchsorted(LENGTHS * PATCH, room, side="right") - 1, 0)]
    lengths = np.where(random.random(len(lengths)) < 0.25, np.minimum(lengths, LENGTHS[-2]), lengths)
    lengths = lengths[: max(1, int(np.searchsorted(np.cumsum(lengths), tokens, side="right")))]
    centres = centres[: len(lengths)]
    return [_examples(corpus, codec, random, centres[lengths == size], size * PATCH) for size in np.unique(lengths)]


def cut_windows(corpus: Corpus, random: np.random.Generator, centres: Array, count: int) -> tuple[Array, ...]:
    """Frames, own tracks, tags and whether each is mirrored, of windows played a little faster or slower."""
    takes = corpus.take_of_frame[centres]
    firsts, spans = corpus.firsts[takes], corpus.counts[takes] - 1
    usual = STORED_RATE / layout.RATE
    steps = np.minimum(usual * np.exp(MOST_RETIMING * random.triangular(-1, 0, 1, len(takes))), spans / (count - 1))
    starts = centres - firsts - steps * (count - 1) * random.uniform(0.25, 0.75, len(takes))
    places = np.clip(starts, 0, spans - steps * (count - 1))[:, None] + steps[:, None] * np.arange(count)
    before = np.clip(places.astype(int), 0, spans[:, None] - 1)
    shares, before = (places - before).astype(np.float32)[..., None], before + firsts[:, None]

    def played(values: Array) -> Array:
        return values[before] * (1 - shares) + values[before + 1] * shares

    frames, tracks = played(corpus.frames), played(corpus.own_tracks).astype(np.float32)
    frames[..., layout.VELOCITY] *= (steps / usual)[:, None, None]
    is_mirrored = random.random(len(takes)) < 0.5
    frames[is_mirrored] = layout.mirrored(frames[is_mirrored])
    tracks[is_mirrored] *= layout.MIRRORED_TRACK
    tags = corpus.tags[takes] & (corpus.signs[before].mean(axis=1) > 0.4)[:, corpus.sign_of_tag]
    return frames, tracks, tags, is_mirrored


def _examples(
    corpus: Corpus, codec: Codec, random: np.random.Generator, centres: Array, count: int
) -> dict[str, Array]:
    frames, tracks, tags, is_mirrored = cut_windows(corpus, random, centres, count)
    if corpus.is_varied:
        _vary_postures(random, frames)

    def some(share: float) -> Array:
        return random.random(len(centres)) < share

    told = np.zeros((len(frames), count // PATCH, cues.CUES), dtype=np.float32)
    is_key = np.zeros((len(frames), count, PARTS), dtype=bool)
    if len(keyed := np.flatnonzero(some(WITH_KEYS))):
        is_key[keyed] = [_random_keys(random, count) for _ in keyed]
        told[keyed, :, cues.KEYS] = cues.key_cues(_seen_from_own_track(frames[keyed]), is_key[keyed], codec.centre)
    on_path = np.repeat(some(WITH_PATH)[:, None], count, axis=1)
    between_keys = np.zeros_like(on_path)
    for window, track in enumerate(tracks):
        if on_path[window, 0]:
            track[:] = layout.smoothed(track, random.uniform(0.25, 0.7) * layout.RATE)
        elif len(keys := np.flatnonzero(is_key[window, :, 0])) > 1:
            track[:] = np.stack([np.interp(np.arange(count), keys, column) for column in track[keys].T], axis=1)
            between_keys[window, keys[0] + 1 : keys[-1]] = True
    told[..., cues.TRAVEL] = cues.travel_cues(tracks, on_path, between_keys)
    known = some(WITH_FOOTFALLS)[:, None, None] & _random_stretches(random, len(frames), count)
    told[..., cues.FOOTFALLS] = cues.footfall_cues(frames[..., layout.CONTACTS], known)

    # A wide concept must also work by itself.
    tags &= ~(some(0.35)[:, None] & np.isin(corpus.concepts, list(WIDER))) & some(WITH_TAGS)[:, None]
    # A reference must tell the manner by itself.
    has_manner = some(WITH_MANNER)
    tags &= ~((has_manner & some(0.8))[:, None] & np.isin(corpus.concepts, (*MANNERS, "crouch", "march")))
    manners = corpus.draw_manners(random, corpus.take_of_frame[centres], is_mirrored)
    tokens = codec.encode(frames)
    # Most of what a viewer sees is settled at high noise.
    levels = 1 / (1 + np.exp(-random.normal(0.5, 1.3, len(frames))))
    noise = random.standard_normal(tokens.shape, dtype=np.float32)
    arrays = {"tokens": tokens, "noise": noise, "levels": levels, "cues": told, "tags": tags, "manners": manners}
    return arrays | {"has_manner": has_manner, "takes": corpus.take_of_frame[centres]}


def _vary_postures(random: np.random.Generator, frames: Array) -> None:
    """Turns each joint of the upper body a little about its own axes, by the same amount all through a window."""
    poses = layout.poses_in(frames)
    x, z = np.moveaxis(axes_of(poses), -2, 0)
    y = rot.cross(z, x)
    sizes = _POSTURES[:, None] * random.random((len(frames), 1, 1, 1), dtype=np.float32)
    about_x, about_y, about_z = sizes * random.standard_normal((3, len(frames), 1, len(_POSTURES), 1), dtype=np.float32)
    turned = np.stack([x + about_z * y - about_y * z, z + about_y * x - about_x * y], axis=-2)
    frames[..., : 3 * PELVIS] = rot.unit(turned).reshape(*frames.shape[:2], -1)


def _seen_from_own_track(frames: Array) -> Array:
    poses = layout.poses_in(frames)
    return layout.seen_from(layout.own_track_along(np.zeros(3, dtype=np.float32), poses), poses)


def _random_keys(random: np.random.Generator, count: int) -> Array:
    """(frames, PARTS): a few whole poses, often at the ends, with dense motion beside them or parts keyed alone."""
    is_key = np.zeros((count, PARTS), dtype=bool)
    is_key[random.integers(count, size=random.geometric(min(1, 30 / count)) - 1)] = True
    for end in (is_key, is_key[::-1]):
        kind = random.random()
        if kind < 0.45:
            end[random.integers(PATCH)] = True
        elif kind < 0.7:
            end[: random.integers(3, count // 3)] = True
    if random.random() < 0.3 or not is_key.any():
        parts = random.random(PARTS) < 0.3
        parts[random.integers(1, PARTS)] = True
        is_key[random.random(count) < random.choice([0.03, 0.08, 1.0], p=[0.45, 0.35, 0.2])] |= parts
    return is_key


def _random_stretches(random: np.random.Generator, windows: int, count: int) -> Array:
    """(windows, frames, foot): mostly everything, and else one stretch for each foot."""
    ends = np.sort(random.integers(count, size=(windows, 2, 2)), axis=1)
    frames = np.arange(count)[:, None]
    return (random.random((windows, 1, 1)) < 0.7) | ((frames >= ends[:, :1]) & (frames <= ends[:, 1:]))

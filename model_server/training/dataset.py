"""One split of a clip folder as flat arrays, mirrored and cached."""

import hashlib
import os
from collections import defaultdict
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from scipy.ndimage import uniform_filter1d

from ..arrays import Array
from ..errors import PoiseError
from ..inbetween import features
from ..motion import rotations as rot
from ..motion.contacts import planted_feet
from ..rigs import standard
from ..whole_files import replacing
from .clips import Listing, read_clip, read_listings

CACHE_VERSION = 2
SHORTEST_TAKE = 0.5  # seconds
HIGHEST_FPS = 40  # faster clips are thinned


@dataclass(frozen=True, eq=False)
class Dataset:
    """Takes, which are clips cut at their glitches, end to end. Lengths are in leg lengths."""

    poses: Array  # (frames, VECTORS, 3) as in `inbetween.features`
    planted: Array  # (frames, 2)
    counts: Array  # (takes,) frames in each
    fps: Array  # (takes,)
    offsets: Array  # (takes, standard joints, 3) the performer's proportions
    sources: Array  # (takes,) names

    @cached_property
    def firsts(self) -> Array:
        return np.cumsum(self.counts) - self.counts

    @cached_property
    def take_of_frame(self) -> Array:
        return np.repeat(np.arange(len(self.counts)), self.counts)

    def draw_frames(self, random: np.random.Generator, count: int) -> Array:
        return np.searchsorted(self._cumulative_weights, random.random(count) * self._cumulative_weights[-1])

    @cached_property
    def _cumulative_weights(self) -> Array:
        """Favours lively motion, short takes and small sources, so that no one habit dominates."""
        seconds = self.counts / self.fps
        source_seconds = {source: seconds[self.sources == source].sum() for source in set(self.sources)}
        takes = np.array([source_seconds[source] for source in self.sources]) ** -0.35 * seconds**-0.25 / self.fps
        takes *= np.where(self.fps < 20, 0.7, 1)
        moves = rot.length(np.diff(features.POSITIONS.astype(np.float32) @ self.poses, axis=0)).mean(axis=(1, 2))
        speeds = np.minimum(np.append(moves, 0) * self.fps[self.take_of_frame], 0.6)
        return np.cumsum(takes[self.take_of_frame] * (0.08 + uniform_filter1d(speeds, 15)))

    def with_mirror_images(self) -> "Dataset":
        mirrored = Dataset(
            features.mirror_poses(self.poses),
            self.planted[:, ::-1],
            self.counts,
            self.fps,
            self.offsets[:, standard.MIRRORED] * (-1, 1, 1),
            self.sources,
        )
        return Dataset(*(np.concatenate([getattr(self, f.name), getattr(mirrored, f.name)]) for f in fields(self)))


def load_dataset(folder: Path, split: str, cache: Path) -> Dataset:
    listings = [listing for listing in read_listings(folder) if listing.split == split]
    takes = cached_takes(listings, cache)
    if not takes:
        raise PoiseError(f"{folder / 'clips.csv'} lists no '{split}' clip of at least {SHORTEST_TAKE} s. Add one.")
    return Dataset(*(takes[field.name] for field in fields(Dataset))).with_mirror_images()


def cached_takes(listings: list[Listing], cache: Path) -> dict[str, Array]:
    """The fields of a `Dataset`, and as "listings" the place of each take's clip. Empty if there is no take."""
    stamps = [
        (str(item.path), item.source, item.fps, item.glitches, item.path.is_file() and item.path.stat().st_mtime_ns)
        for item in listings
    ]
    path = cache / f"takes-{hashlib.sha256(repr((CACHE_VERSION, stamps)).encode()).hexdigest()[:16]}.npz"
    if not path.exists():
        arrays: dict[str, Any] = _read_takes(listings)
        if not arrays:
            return {}
        cache.mkdir(parents=True, exist_ok=True)
        # The processes of one run may all be reading.
        with replacing(path, str(os.getpid())) as partial, partial.open("wb") as file:
            np.savez(file, **arrays)
    with np.load(path, allow_pickle=False) as stored:
        return dict(stored)


def _read_takes(listings: list[Listing]) -> dict[str, Array]:
    columns: dict[str, list[Array]] = defaultdict(list)
    for done, listing in enumerate(listings):
        if done % 250 == 0:
            print(f"reading {listing.split} clips: {done} of {len(listings)}", flush=True)
        body, motion = read_clip(listing)
        for start, stop in pairwise([0, *listing.glitches, len(motion)]):
            take = motion[start:stop]
            if len(take) < 4 or np.ptp(take.times) < SHORTEST_TAKE:
                continue
            take = take[:: int(np.ceil(take.fps / HIGHEST_FPS - 1e-3))]
            columns["poses"].append(features.encode_poses(body, take, 0.0).astype(np.float32))
            columns["planted"].append(planted_feet(body, take))
            offsets = standard.conversion(body).offsets / body.leg_length
            for name, value in (
                ("counts", len(take)),
                ("fps", take.fps),
                ("offsets", offsets),
                ("sources", listing.source),
                ("listings", done),
            ):
                columns[name].append(np.array([value]))
    return {name: np.concatenate(parts) for name, parts in columns.items()}

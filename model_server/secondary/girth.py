"""Collision shapes from the skin around single bones, for any creature."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..ragdoll.shapes import FEWEST_POINTS, SURFACE_PERCENTILES, Capsule, capsules_in_box
from .chain import from_capsules

INSET = 0.6  # of its radius, by which a capsule's axis stops short of the skin's ends
BARE_RADIUS, THICKEST, WIDEST = 0.025, 0.2, 0.4  # in lengths of the chain


def capsules_around(points: Array, bone: Array, spans: bool, size: float) -> list[Capsule]:
    """For the skin (n, 3) of a bone (2 ends, 3), on a character whose legs would be `size` long.

    A bone that `spans` the way to the next joint has flesh all along, even where a coarse mesh has no vertices.
    """
    if len(points) < FEWEST_POINTS:
        return []
    arms, along = (points - bone[0]) / size, rot.unit(bone[1] - bone[0])
    across = arms - rot.dot(arms, along) * along
    axes = rot.from_axes(along, np.linalg.eigh(np.cov(across.T))[1][:, -1])
    low, high = np.percentile(arms @ axes, SURFACE_PERCENTILES, axis=0)
    if spans:
        low[0], high[0] = min(low[0], 0), max(high[0], np.linalg.norm(bone[1] - bone[0]) / size)
    fitted = capsules_in_box(low, high, int((high - low).argmax()), INSET)
    return [
        (bone[0] + size * axes @ start, bone[0] + size * axes @ end, size * radius) for start, end, radius in fitted
    ]


def link_radii(rest: Array, skin: Array) -> Array:
    """(links,) how thick a chain (links + 1, 3) is. A sheet, such as a skirt, counts by where it is nearest."""
    length = float(rot.length(np.diff(rest, axis=0)).sum())
    apart = rot.length(from_capsules(skin, np.stack([rest[:-1], rest[1:]], axis=1)))[..., 0]
    owners = apart.argmin(axis=1)
    links = [link for link in range(len(rest) - 1) if (owners == link).sum() >= FEWEST_POINTS / 2]
    radii = [np.percentile(apart[owners == link, link], 25) for link in links]
    if not links:
        return np.full(len(rest) - 1, BARE_RADIUS * length)
    return np.minimum(np.interp(np.arange(len(rest) - 1), links, radii), THICKEST * length)


def strip_widths(rest: Array, skin: Array, others: Sequence[Array]) -> Array:
    """(links, 3) from the middle of a strip of cloth to its edge: across its skin, or halfway to the nearest of
    the `other` strips (points, 3).
    """
    along, middles = rot.unit(np.diff(rest, axis=0)), (rest[:-1] + rest[1:]) / 2
    owners = rot.length(skin[:, None] - middles)[..., 0].argmin(axis=1)
    widths = np.zeros(along.shape)
    for link, (middle, direction) in enumerate(zip(middles, along, strict=True)):
        if (owners == link).sum() >= FEWEST_POINTS / 2:
            arms = skin[owners == link] - middle
            arms -= rot.dot(arms, direction) * direction
            across = np.linalg.eigh(np.cov(arms.T))[1][:, -1]
            widths[link] = across * np.ptp(arms @ across) / 2
        elif others:
            ways = np.concatenate([from_capsules(middle, np.stack([one[:-1], one[1:]], axis=1)) for one in others])
            way = ways[rot.length(ways).argmin()]
            widths[link] = (way - (way @ direction) * direction) / 2
    longest = WIDEST * rot.length(np.diff(rest, axis=0)).sum()
    return widths / np.maximum(rot.length(widths) / longest, 1)

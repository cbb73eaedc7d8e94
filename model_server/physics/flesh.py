"""Masses from a character's skin.

Each bone's share of the skin counts as its convex hull. Clothes over a body, and open meshes, then do no harm.
"""

from collections.abc import Iterable

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from ..arrays import Array
from ..creatures.creature import Body
from ..errors import PoiseError
from ..motion import rotations as rot
from .mass import MassModel, Segment, inertia_from, joined

BARE = 0.02  # of its usual mass, for a part that has no skin


def flesh_of(body: Body, patches: Iterable[tuple[int, Array]]) -> MassModel:
    """`patches` are each bone's joint, and the points (points, 3) of its skin in that joint's axes."""
    solids = [piece for joint, points in patches if (piece := solid(joint, points))]
    if not solids:
        raise PoiseError("The character's mesh has no volume. Take its masses from the skeleton.")
    usual = MassModel.of(body)
    scale = sum(piece.kilograms for piece in solids) / usual.kilograms
    segments = []
    for part in usual.segments:
        pieces = [piece for piece in solids if piece.joint == part.joint]
        segments.append(joined(pieces) if pieces else part._replace(kilograms=BARE * scale * part.kilograms))
    return MassModel.of_segments([part._replace(kilograms=part.kilograms / scale) for part in segments])


def solid(joint: int, points: Array) -> Segment | None:
    """The convex hull of `points` (points, 3) at unit density, or None if it is flat."""
    try:
        hull = ConvexHull(points)
    except (QhullError, ValueError):
        return None
    # Tetrahedra from a point inside to each face.
    inside = points[hull.vertices].mean(axis=0)
    corners = points[hull.simplices] - inside
    volumes, sums = np.abs(np.linalg.det(corners)) / 6, corners.sum(axis=1)
    shares = volumes / volumes.sum()
    centre = shares @ sums / 4
    spread = np.tensordot(shares, rot.inverse(corners) @ corners + sums[:, :, None] * sums[:, None], 1) / 20
    return Segment(joint, float(volumes.sum()), inside + centre, inertia_from(spread - np.outer(centre, centre)))

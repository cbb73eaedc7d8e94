"""The `Creature` that a mapping makes of a rig's rest pose."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..motion.skeleton import Skeleton
from . import anatomy_roles as naming
from .anatomy import CreatureMap
from .creature import HIGHEST_PAW, Creature


@dataclass(frozen=True, eq=False)
class CreatureRest:
    body: Creature
    points: Array  # (joints, 3) where its joints rest, in the space of the given positions
    axes: Array  # (3, 3) its left, back and up there, as columns
    floor: float  # level along its up


def at_rest(
    positions: Mapping[str, Array], found: CreatureMap, scale: Array, extras: Mapping[str, str] | None = None
) -> CreatureRest:
    """`positions` gives each role's point, times `scale` (3,). `extras` are further joints and their parents.

    If the scale mirrors, the roles are the mapping's, and the caller swaps their sides.
    """
    axes = np.transpose(found.axes) * np.sign(scale)[:, None]
    axes[:, 0] *= np.linalg.det(axes).round()
    points = {role: np.asarray(point) for role, point in positions.items()}
    ends = {role: np.array(end) * scale for role, end in found.ends.items()}
    trunk = naming.backbone(points)
    parents: dict[str, str | None] = dict(zip(trunk, (None, *trunk), strict=False))
    stumps = []
    limbs = naming.limbs(points)
    for name in sorted(limbs, key=lambda name: found.bases.get(name) not in trunk):
        chain = [place.role for place in limbs[name]]
        if (last := limbs[name][-1]).kind == naming.LEG and last.rank < naming.PAW:
            stumps.append(last._replace(rank=naming.PAW).role)
            points[stumps[-1]] = ends.pop(chain[-1])
            chain.append(stumps[-1])
        base = found.bases.get(name)
        parents |= zip(chain, (base if base in parents else "hips", *chain), strict=False)
    parents |= extras or {}

    names = tuple(parents)
    above = tuple(-1 if parent is None else names.index(parent) for parent in parents.values())
    placed = np.array([points[name] for name in names], dtype=float)
    local = placed @ axes
    offsets = local - local[np.maximum(above, 0)]
    tips = {names.index(role): (end - points[role]) @ axes for role, end in ends.items() if role in names}
    draft = Creature(Skeleton(names, above, offsets), tips)
    floor = _floor(draft, local[:, 2])
    offsets = offsets.copy()
    offsets[0, 2] = local[0, 2] - floor
    body = Creature(Skeleton(names, above, offsets), tips, frozenset(map(names.index, stumps)))
    return CreatureRest(body, placed, axes, floor)


def _floor(draft: Creature, heights: Array) -> float:
    """Zero if the rig was modelled standing on it; else just under its paws, or under all of it."""
    own = [joint for joint, name in enumerate(draft.skeleton.names) if not name.startswith(naming.EXTRA)]
    soles = [joint for leg in draft.legs for joint in (leg.end, leg.toe) if joint is not None]
    lowest = float(heights[own].min())
    if soles and heights[soles].min() < lowest + draft.leg_length / 2:
        lowest = float(heights[soles].min())
    return 0.0 if -0.02 < lowest / draft.leg_length < 0.8 * HIGHEST_PAW else lowest

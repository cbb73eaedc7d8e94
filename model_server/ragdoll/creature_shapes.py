"""Capsules for a body of either kind. A creature's bones point anywhere, so each is fitted along its own."""

from collections.abc import Mapping

import numpy as np

from ..arrays import Array
from ..creatures.creature import Body, Creature
from ..physics.rods import Rod, rods_of
from ..secondary.girth import capsules_around
from .shapes import FEWEST_POINTS, THINNEST, Capsule, Capsules, fit_capsules, with_bumps

UNDER_SKIN = 0.35  # of its guessed girth, for a bone with too little skin to tell, which must not stick out


def capsules_for(body: Body, skin: Mapping[int, Array] | None = None) -> Capsules:
    """`skin` is as for `fit_capsules`."""
    if not isinstance(body, Creature):
        return fit_capsules(body, skin)
    size = body.leg_length
    rods = {rod.joint: rod for rod in rods_of(body)}
    patches = {joint: points / size for joint, points in (skin or {}).items() if len(points)}
    for joint in (joint for joint in patches if joint not in rods):
        rods[joint] = Rod(joint, np.zeros(3), np.zeros(3), 0.0)
    rows = [
        (joint, (start, end), radius, False)
        for joint, rod in sorted(rods.items())
        for start, end, radius in _fitted(body, rod, patches)
    ]
    return with_bumps(rows, body.skeleton.rest / size, patches, size)


def _fitted(body: Creature, rod: Rod, patches: Mapping[int, Array]) -> list[Capsule]:
    size, points = body.leg_length, patches.get(rod.joint, np.zeros((0, 3)))
    bone, radius = np.array([rod.start, rod.end]) / size, rod.radius / size
    if len(points) >= FEWEST_POINTS:
        spans = rod.joint not in body.tips and rod.joint not in body.backbone
        return capsules_around(points, bone, spans, 1.0)
    radius = max(radius * (UNDER_SKIN if patches else 1), THINNEST)
    # What is near the floor at rest stands on it, and not in it.
    bone[:, 2] = np.maximum(bone[:, 2], radius - body.skeleton.rest[rod.joint, 2] / size)
    return [(bone[0], bone[1], radius)]

"""A piece of a character: its surface, its material, the bones that carry it and the shapes that it can take."""

from dataclasses import dataclass, field

import numpy as np

from ...model_server.arrays import Array
from ...model_server.rigs import roles
from .bones import MIRROR
from .surfaces import Surface

SHELL, JOINT, ACCENT, COAT = range(4)


@dataclass(frozen=True, eq=False)
class Part:
    surface: Surface
    material: int
    weights: dict[str, Array]  # bone -> (vertices,)
    shapes: dict[str, Surface] = field(default_factory=dict)  # by shape key

    def mirrored(self) -> "Part":
        weights = {roles.mirrored(bone): weight for bone, weight in self.weights.items()}
        return Part(Surface(self.surface.rings * MIRROR), self.material, weights)


def stiff(surface: Surface, material: int, bone: str) -> Part:
    return Part(surface, material, {bone: np.ones(len(surface.vertices))})


def supple(surface: Surface, material: int, axis: str, stations: dict[str, float]) -> Part:
    """Each bone has all the weight at its station, in rising order along `axis`, and shares it in between."""
    along, places = surface.vertices[:, "xyz".index(axis)], list(stations.values())
    shares = np.eye(len(stations))
    return Part(surface, material, {bone: np.interp(along, places, shares[i]) for i, bone in enumerate(stations)})

"""The mannequin's face: a mouth that is drawn on the skull, a chin that drops, and a visor that blinks and frowns.

Its shape keys have the Oculus visemes' and VRM's names, so lip sync finds them as it does any other character's.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.interpolate import LinearNDInterpolator

from .parts import ACCENT, JOINT, SHELL, Part, stiff
from .surfaces import Surface, ball

MILLIMETRE = 0.001
LIPS, CHIN = 1.583, (0, -0.08, 1.535)
RELIEF = 2.5 * MILLIMETRE  # by which the mouth stands out from the skull


class Mouth(NamedTuple):
    """In millimetres from the middle of the lips."""

    side: float = 22
    up: float = 1.2
    down: float = 1.2
    corners: float = 1.5


class Visor(NamedTuple):
    height: float = 1  # a share of that at rest
    rise: float = 0  # millimetres, in the middle


VISEMES = {
    "PP": Mouth(20, 0.6, 0.6, 0),
    "FF": Mouth(23, 3.5, 0.5, -1),
    "TH": Mouth(22, 3.5, 6),
    "DD": Mouth(24, 3, 6),
    "kk": Mouth(24, 3.5, 9),
    "CH": Mouth(17, 5.5, 7, 0),
    "SS": Mouth(27, 2.8, 3.5),
    "nn": Mouth(23, 2.5, 6),
    "RR": Mouth(15, 4, 7, 0),
    "aa": Mouth(24, 6, 24, -3),
    "E": Mouth(28, 4.5, 14, 0),
    "ih": Mouth(28, 3.5, 8, 2),
    "oh": Mouth(15, 7, 19, -5),
    "ou": Mouth(10, 5.5, 9, -2),
}
MOUTHS = {
    **{f"viseme_{name}": mouth for name, mouth in VISEMES.items()},
    "happy": Mouth(28, 0, 3, 9),
    "sad": Mouth(21, 2, 0.4, -7),
    "angry": Mouth(24, 2.5, 1.2, -4),
    "surprised": Mouth(14, 5, 11, -2),
}
VISORS = {
    "blink": Visor(0.2, -2),
    "browsUp": Visor(1.2, 3),
    "happy": Visor(0.85, 3),
    "sad": Visor(0.8, 9),
    "angry": Visor(0.75, -9),
    "surprised": Visor(1.35, 4),
}


def parts(skull: Surface, visor: Surface) -> list[Part]:
    front = skull.vertices[skull.vertices[:, 1] < skull.vertices[:, 1].mean() - 0.03]
    depth = LinearNDInterpolator(front[:, ::2], front[:, 1])

    def drawn(mouth: Mouth) -> Surface:
        through, height, across = np.moveaxis(ball((0, 0, 0), 1, around=24).rings, -1, 0)
        x = across * mouth.side * MILLIMETRE
        lift = height * np.where(height > 0, mouth.up, mouth.down) + across**2 * mouth.corners
        z = LIPS + lift * MILLIMETRE
        return Surface(np.stack([x, depth(x, z) + RELIEF * (0.4 * through - 0.6), z], axis=-1))

    def dropped(mouth: Mouth) -> Surface:
        return skull.pushed(CHIN, (0.06, 0.05, 0.028), (0, 0, -0.45 * (mouth.down - Mouth().down) * MILLIMETRE))

    def bent(look: Visor) -> Surface:
        x, y, z = np.moveaxis(visor.rings, -1, 0)
        rise = look.rise * MILLIMETRE * (1 - np.abs(x) / np.abs(x).max())
        return Surface(np.stack([x, y, z.mean() + (z - z.mean()) * look.height + rise], axis=-1))

    return [
        replace(stiff(drawn(Mouth()), JOINT, "head"), shapes={name: drawn(one) for name, one in MOUTHS.items()}),
        replace(stiff(skull, SHELL, "head"), shapes={name: dropped(one) for name, one in MOUTHS.items()}),
        replace(stiff(visor, ACCENT, "head"), shapes={name: bent(one) for name, one in VISORS.items()}),
    ]

"""See-through bodies: which frames the onion skins show, and how they and the ghost are shaded."""

from typing import Any, NamedTuple

import numpy as np

from ...model_server.arrays import Array
from ...model_server.motion import rotations as rot
from ..scene.keys import SAME_FRAME
from ..viewport.shapes import Colour
from ..viewport.view import View
from .figure import Posed
from .span import Span
from .subject import Subject

FARTHEST_OPACITY = 0.4  # of the nearest skin's
LIGHT = rot.unit(np.array([-0.35, 0.55, 0.75]))  # right, up and toward the viewer
BEHIND = 0.02  # leg lengths: where a skin lies on the character, the character shows


class Skin(NamedTuple):
    frame: float
    colour: Colour


class Body(NamedTuple):
    """Ready to draw."""

    points: Array
    colours: Array
    triangles: Array


def onion_skins(subject: Subject, now: float, limits: Span, options: Any) -> list[Skin]:
    """The nearer a skin is in time, the stronger its tint."""
    skins = []
    for way, count, colour in (
        (-1, options.onion_before, options.before_colour),
        (1, options.onion_after, options.after_colour),
    ):
        if options.onion_mode == "KEY_POSES":
            poses = subject.whole_poses
            frames = poses[way * (poses - now) > SAME_FRAME][::way][:count]
        else:
            frames = round(now) + way * options.onion_step * np.arange(1.0, count + 1)
            frames = frames[(frames >= limits[0]) & (frames <= limits[1])]
        opacities = options.onion_opacity * np.linspace(1, FARTHEST_OPACITY, count)
        skins += [Skin(frame, (*colour, opacity)) for frame, opacity in zip(frames.tolist(), opacities, strict=False)]
    return skins


def shaded(posed: Posed, colour: Colour, view: View, leg_length: float) -> Body:
    """Lit from the viewer's side, and denser toward its outline, so that limbs in front of the body can be told."""
    middle = posed.points.mean(axis=0)
    sight = view.toward_viewer(middle)
    facing = posed.normals @ sight
    light = np.clip(posed.normals @ (LIGHT @ view.axes) * np.sign(facing), 0, 1)
    colours = np.empty((len(facing), 4), np.float32)
    colours[:, :3] = np.outer(0.5 + 0.5 * light, colour[:3]) + 0.18 * light[:, None] ** 6
    colours[:, 3] = colour[3] * (0.8 + 1.1 * (1 - np.abs(facing)) ** 2)
    points = posed.points - BEHIND * leg_length * sight
    return Body(points.astype(np.float32), colours.clip(0, 1), posed.triangles)

"""The centre of mass, its arc, the support area and the push of the ground."""

import numpy as np

from ...model_server.arrays import Array
from ...model_server.motion import rotations as rot
from ...model_server.motion.contacts import runs
from ...model_server.physics.analysis import Analysis, State
from ..viewport.shapes import Colour, circle
from ..viewport.view import View
from .paint import SHADE, WHITE, Label, Sheet

STATE_COLOURS = {
    State.SUPPORT: (0.32, 0.78, 0.42),
    State.FLIGHT: (0.3, 0.62, 1.0),
    State.IMBALANCE: (1.0, 0.62, 0.12),
    State.ADRIFT: (0.62, 0.6, 0.68),
}
STATE_WORDS = {
    State.SUPPORT: "Supported",
    State.FLIGHT: "In flight",
    State.IMBALANCE: "Off balance",
    State.ADRIFT: "In the air, not falling",
}
IMPOSSIBLE, FORCE = (1.0, 0.2, 0.22), (1.0, 0.92, 0.35)
CENTRE_RADIUS = 7.5  # pixels
BODY_WEIGHT = 0.3  # the length of its arrow, in leg lengths
STRONGEST = 5.0  # body weights; an arrow grows no longer


def paint_arc(sheet: Sheet, view: View, analysis: Analysis, shown: Array, colour: Colour | None = None) -> None:
    """The centre's path over the `shown` frames: in the colour of each frame's state, unless one is given.

    Impossible frames get red dots.
    """
    pixels, states = view.pixels(analysis.centre[shown]), analysis.state[shown]
    parts = [(states == state, tint) for state, tint in STATE_COLOURS.items()]
    for among, tint in parts if colour is None else [(np.ones(len(states), dtype=bool), colour)]:
        for start, stop in runs(among):
            sheet.path(pixels[start : stop + 1], 2.4, (*tint, 0.95))
        sheet.marks(pixels[among], 2.2, (*tint, 1.0))
    frames = analysis.frames[shown]
    for problem in analysis.problems:
        sheet.marks(pixels[(frames >= problem.start) & (frames <= problem.end)], 2.8, (*IMPOSSIBLE, 1.0))


def paint_support(sheet: Sheet, view: View, analysis: Analysis, index: int) -> None:
    """The support area, and the plumb line from the centre to the ground."""
    tint, centre = STATE_COLOURS[State(analysis.state[index])], analysis.centre[index]
    if len(outline := view.pixels(analysis.polygon(index))):
        sheet.fill(outline, (*tint, 0.28))
        sheet.loop(outline, 1.5, (*tint, 0.95))
    top, bottom = view.pixels(np.array([centre, (*centre[:2], analysis.ground[index])]))
    sheet.dashes(top, bottom, 1.2 * sheet.scale, (*WHITE, 0.75))
    sheet.ring(bottom, 3.5 * sheet.scale, 1.4 * sheet.scale, (*WHITE, 0.9))


def paint_pressure(sheet: Sheet, view: View, analysis: Analysis, index: int, arrow: float) -> None:
    """The centre of pressure, and the ground's force as an arrow that is `arrow` long for each body weight."""
    tint, point, force = STATE_COLOURS[State(analysis.state[index])], analysis.pressure[index], analysis.force[index]
    if not np.isfinite(point).all():
        return
    size = float(np.linalg.norm(force))
    foot, tip = view.pixels(np.array([point, point + rot.unit(force) * arrow * min(size, STRONGEST)]))
    if arrow and np.isfinite([foot, tip]).all():
        sheet.arrow(foot, tip, 2.6, (*FORCE, 0.95))
        sheet.labels.append(Label(f"{size:.1f} g", (tip[0] + 8 * sheet.scale, tip[1]), (*FORCE, 1.0)))
    sheet.marks(foot[None], 4.0, (*tint, 1.0), 16)


def paint_centre(sheet: Sheet, view: View, centre: Array, colour: Colour = WHITE) -> None:
    """The engineer's sign: a disc in light and dark quarters."""
    pixel = view.pixels(centre)
    sheet.marks(pixel[None], CENTRE_RADIUS, (*colour, 1.0), 24)
    rim = pixel + (CENTRE_RADIUS - 1) * sheet.scale * circle(24)
    for start in (0, 12):
        sheet.fill(np.r_[pixel[None], rim[start : start + 7]], (*SHADE, 1.0))

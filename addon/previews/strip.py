"""The timeline strip: thin lanes along the bottom of an animation editor."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...model_server.arrays import Array
from ...model_server.motion.contacts import runs
from ...model_server.motion.direction import FEET
from ...model_server.physics.analysis import POINTS, Analysis
from ..viewport.shapes import Colour
from .balance import IMPOSSIBLE, STATE_COLOURS
from .paint import SHADE, WHITE, Label, Sheet
from .span import Span
from .subject import Subject
from .trails import KEY_COLOUR

PLANTED = (0.68, 0.72, 0.76)
LIMBS = {"hand.L": "Left Hand", "hand.R": "Right Hand", "foot.L": "Left Foot", "foot.R": "Right Foot"}
# In pixels.
THICKEST, THINNEST, TITLED = 11.0, 3.0, 9.0
SCROLL_BAR, RULER_AND_KEYS = 13.0, 46.0
TITLE_WIDTH = 62.0


class Bars(NamedTuple):
    spans: Array  # (n, 2) the first and last frame of each
    colour: Colour
    levels: tuple[float, float] = (0.0, 1.0)  # its bottom and top, as shares of the lane


class Lane(NamedTuple):
    title: str
    bars: Sequence[Bars]


@dataclass(frozen=True)
class Ruler:
    """An editor's region."""

    frames: Span  # at its left and right edges
    width: float
    height: float

    def pixels(self, frames: Array) -> Array:
        return (frames - self.frames[0]) * self.width / (self.frames[1] - self.frames[0])


def weight_lane(title: str, analysis: Analysis) -> Lane:
    """Each frame's state, with a red top where the motion is impossible."""
    states = [Bars(_spans(analysis, analysis.state == state), (*tint, 0.95)) for state, tint in STATE_COLOURS.items()]
    impossible = np.array([(problem.start, problem.end) for problem in analysis.problems]).reshape(-1, 2)
    return Lane(title, [*states, Bars(impossible, (*IMPOSSIBLE, 1.0), (0.55, 1.0))])


def pose_lane(subject: Subject) -> Lane:
    whole, partial = (np.c_[frames, frames] for frames in (subject.whole_poses, subject.partial))
    return Lane("Poses", [Bars(whole, (*KEY_COLOUR, 1.0)), Bars(partial, (*KEY_COLOUR, 0.7), (0.0, 0.45))])


def contact_lanes(subject: Subject, analysis: Analysis | None) -> Iterator[Lane]:
    """Where each foot bears weight, under what the animator has marked. A hand shows only once it is marked."""
    for part, title in LIMBS.items():
        marked, bars = [contact for contact in subject.contacts if contact.part == part], []
        if analysis and part in FEET:
            points = [POINTS.index(part.replace("foot", point)) for point in ("heel", "ball")]
            bars.append(Bars(_spans(analysis, analysis.bearing[:, points].any(axis=1)), (*PLANTED, 0.9), (0.15, 0.85)))
        for planted, levels in ((True, (0.0, 1.0)), (False, (0.35, 0.6))):
            if spans := [(contact.start, contact.end) for contact in marked if contact.planted == planted]:
                bars.append(Bars(np.array(spans), (*KEY_COLOUR, 1.0), levels))
        if bars:
            yield Lane(title, bars)


def paint_strip(sheet: Sheet, ruler: Ruler, lanes: Sequence[Lane]) -> None:
    """The first lane is the highest. In a low editor the lanes get thinner, lose their titles, and sink to its edge."""
    if not lanes or ruler.frames[1] <= ruler.frames[0]:
        return
    room = ruler.height / sheet.scale - RULER_AND_KEYS
    thickness = float(np.clip((room - SCROLL_BAR) / len(lanes), THINNEST, THICKEST))
    base = float(np.clip(room - thickness * len(lanes), 0, SCROLL_BAR))
    pitch, base = round(thickness * sheet.scale), round(base * sheet.scale)
    sheet.boxes(np.array([(0, ruler.width)]), base - 1, base + pitch * len(lanes), (*SHADE, 0.55))
    for place, lane in enumerate(reversed(lanes)):
        bottom = base + place * pitch
        for spans, colour, levels in lane.bars:
            sides = ruler.pixels(spans + np.array([-0.5, 0.5])).round()
            sides[:, 1] = np.maximum(sides[:, 1], sides[:, 0] + 1)
            low, high = bottom + np.round(np.multiply(levels, pitch - 1))
            sheet.boxes(sides.clip(0, ruler.width), low, max(high, low + 1), colour)
        if thickness >= TITLED:
            left = ruler.width - TITLE_WIDTH * sheet.scale
            sheet.boxes(np.array([(left, ruler.width)]), bottom, bottom + pitch, (*SHADE, 0.72))
            sheet.labels.append(
                Label(lane.title, (left + 3 * sheet.scale, bottom + 2 * sheet.scale), (*WHITE, 1), 0.82)
            )


def _spans(analysis: Analysis, flags: Array) -> Array:
    return analysis.frames[np.array(runs(flags), dtype=int).reshape(-1, 2) - (0, 1)]

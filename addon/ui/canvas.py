"""Drawing flat shapes and text over a region."""

from collections.abc import Iterable
from typing import Any

import blf
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from ..viewport.shapes import Canvas, Colour
from ..viewport.view import View

FONT = 0


def view_of(context: Any) -> View:
    return View(
        np.array(context.region_data.perspective_matrix), np.array([context.region.width, context.region.height])
    )


def draw_canvas(canvas: Canvas) -> None:
    corners, colours = canvas.triangles()
    if len(corners):
        shader = gpu.shader.from_builtin("SMOOTH_COLOR")
        gpu.state.blend_set("ALPHA")
        batch_for_shader(shader, "TRIS", {"pos": corners, "color": colours}).draw(shader)
        gpu.state.blend_set("NONE")


def draw_text(context: Any, text: str, place: Iterable[float], colour: Colour = (1, 1, 1, 1), size: float = 1) -> None:
    """With a dark halo. `size` is relative to the interface's text."""
    preferences = context.preferences
    blf.size(FONT, size * preferences.ui_styles[0].widget.points * preferences.system.ui_scale)
    blf.color(FONT, *colour)
    blf.enable(FONT, blf.SHADOW)
    blf.shadow(FONT, 6, 0, 0, 0, 0.9)
    blf.shadow_offset(FONT, 0, 0)
    blf.position(FONT, *map(round, place), 0)
    blf.draw(FONT, text)
    blf.disable(FONT, blf.SHADOW)

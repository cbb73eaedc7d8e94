"""Hands the previews' triangles and labels to the GPU."""

from collections.abc import Iterable
from typing import Any

import gpu
from gpu_extras.batch import batch_for_shader

from ...previews import picture
from ...previews.paint import Sheet
from ...previews.skins import Body
from ...previews.strip import Ruler, paint_strip
from ...previews.studio import Studio
from ..canvas import draw_canvas, draw_text, view_of


def draw_bodies(context: Any, studio: Studio) -> None:
    draw_see_through(picture.bodies(studio, context.scene, view_of(context)))


def draw_see_through(bodies: Iterable[Body]) -> None:
    """Each body's depth goes first, so that only its nearest surface is tinted, and none of its insides."""
    shader = gpu.shader.from_builtin("SMOOTH_COLOR")
    gpu.state.depth_test_set("LESS_EQUAL")
    gpu.state.blend_set("ALPHA")
    try:
        for body in bodies:
            batch = batch_for_shader(
                shader, "TRIS", {"pos": body.points, "color": body.colours}, indices=body.triangles
            )
            for is_tinting in (False, True):
                gpu.state.color_mask_set(*[is_tinting] * 4)
                gpu.state.depth_mask_set(not is_tinting)
                batch.draw(shader)
    finally:
        gpu.state.color_mask_set(True, True, True, True)
        gpu.state.depth_test_set("NONE")
        gpu.state.blend_set("NONE")


def draw_marks(context: Any, studio: Studio, armature: Any) -> None:
    sheet = Sheet(context.preferences.system.ui_scale)
    picture.paint_view(sheet, studio, armature, context.scene, view_of(context))
    _draw_sheet(context, sheet)


def draw_strip(context: Any, studio: Studio) -> None:
    region, sheet = context.region, Sheet(context.preferences.system.ui_scale)
    first, last = (region.view2d.region_to_view(x, 0)[0] for x in (0, region.width))
    paint_strip(sheet, Ruler((first, last), region.width, region.height), list(picture.lanes(studio, context.scene)))
    _draw_sheet(context, sheet)


def _draw_sheet(context: Any, sheet: Sheet) -> None:
    draw_canvas(sheet)
    for label in sheet.labels:
        draw_text(context, *label)

"""Draws the AutoPose tool's handles over a 3D view, and finds the one under the mouse."""

from typing import Any

import numpy as np

from ..scene.handles import TURN
from ..viewport.markers import Marker, State
from ..viewport.picture import Pick, Picture, shows_fingers
from ..viewport.shapes import Canvas
from ..viewport.survey import finger_survey, survey
from ..viewport.view import View
from .canvas import draw_canvas, draw_text, view_of
from .pose_tool import ToolState

LABEL_OFFSET = (16, 14)
LABEL_ABOVE_ARCS = (30, 42)
STATE_WORDS = {State.PREDICTED: "", State.HELD: " (held)", State.PINNED: " (pinned)"}


def pick_at(context: Any, state: ToolState, mouse: tuple[float, float]) -> Pick | None:
    space = context.space_data
    return _picture(context, state).pick(np.array(mouse)) if space.show_gizmo and space.show_gizmo_tool else None


def hover(context: Any, state: ToolState, mouse: tuple[int, int]) -> None:
    picture, before = _picture(context, state), (state.hovered, state.opened)
    state.hovered, state.opened = picture.pick(np.array(mouse)), picture.opened_by(np.array(mouse))
    if (state.hovered, state.opened) != before:
        context.region.tag_redraw()


def draw_overlay(context: Any, state: ToolState, *, has_mouse: bool) -> None:
    picture, canvas, hovered = _picture(context, state), Canvas(), state.hovered if has_mouse else None
    if state.drag:
        if np.array_equal(state.gesture.view.matrix, picture.view.matrix):  # other views have no mouse in them
            picture.paint_guides(canvas, state.gesture, state.drag.handle, state.drag.target)
        picture.paint(canvas, Pick(state.drag.handle))
    else:
        picture.paint(canvas, hovered)
    draw_canvas(canvas)
    if hovered and not state.drag:
        _label(context, picture, hovered)


def _picture(context: Any, state: ToolState) -> Picture:
    view, scale = view_of(context), context.preferences.system.ui_scale
    markers = state.drag.markers() if state.drag else _markers(context, view, scale)
    return Picture(markers, view, scale, "" if state.drag else state.opened)


def _markers(context: Any, view: View, scale: float) -> list[Marker]:
    """None while the animation plays, as with Blender's own gizmos. Fingertips appear on a hand that is seen close."""
    if context.screen.is_animation_playing and not context.screen.is_scrubbing:
        return []
    body = survey(context.active_object, drawing=True)
    wrists = [marker for marker in body.markers if marker.handle.role.startswith("hand")]
    sides = {wrist.handle.role[-1] for wrist in wrists if shows_fingers(wrist, body.leg_length, view, scale)}
    tips = finger_survey(context.active_object, drawing=True).markers if sides else []
    return [*body.markers, *(tip for tip in tips if tip.handle.role[-1] in sides)]


def _label(context: Any, picture: Picture, pick: Pick) -> None:
    has_arcs = (TURN, picture.opened) in picture.pixels
    for marker in picture.markers:
        if marker.handle == pick.handle:
            x, y = picture.pixels[pick.handle] + np.multiply(
                LABEL_ABOVE_ARCS if has_arcs else LABEL_OFFSET, picture.scale
            )
            draw_text(context, pick.handle.label + STATE_WORDS[marker.state], (x, y))

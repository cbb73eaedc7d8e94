"""What the tool and its panel show of a character. It is plain data, read again only when the pose changes."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

import bpy
import numpy as np

from ...model_server.errors import PoiseError
from ...model_server.posing.fingers import curl_and_spread
from ..scene import anchors, mapping
from ..scene.caches import forget_with_file
from ..scene.handles import AIM, POINT, Handle
from ..scene.held import Held, stored_text
from ..scene.reader import column, is_live
from ..scene.stance import Stance
from .markers import Marker, body_markers, tip_markers

Found = TypeVar("Found")


@dataclass(frozen=True)
class Survey:
    markers: list[Marker] = field(default_factory=list)
    held: Held = field(default_factory=Held)
    leg_length: float = 0.0
    refusal: str = ""  # why there is nothing to show


@dataclass(frozen=True)
class FingerSurvey:
    markers: list[Marker] = field(default_factory=list)
    shapes: dict[str, tuple[float, float]] = field(default_factory=dict)  # curl and spread, for each side with fingers


_latest: dict[Callable[[Any], Any], tuple[tuple[object, ...], Any]] = {}
_requested: dict[Callable[[Any], Any], Callable[[], None]] = {}  # the timer of each


def survey(armature: bpy.types.Object, *, drawing: bool = False) -> Survey:
    """Reading a rig may add data for a moment, which Blender forbids while `drawing`.

    Then the last survey stands in until a timer has made the new one.
    """
    return _remembered(_survey, armature, drawing) or Survey()


def finger_survey(armature: bpy.types.Object, *, drawing: bool = False) -> FingerSurvey:
    return _remembered(_finger_survey, armature, drawing) or FingerSurvey()


def _forget() -> None:
    _latest.clear()
    while _requested:
        bpy.app.timers.unregister(_requested.popitem()[1])


forget_with_file(_forget)


def _survey(armature: bpy.types.Object) -> Survey:
    if not is_live(armature):
        return Survey(refusal=f'"{armature.name}" is hidden. Show it to pose it.')
    try:
        stance = Stance.of(armature)
        held = stance.held
    except PoiseError as refusal:
        return Survey(refusal=str(refusal))
    pinned = stance.pinned(held)
    pins = {Handle(POINT, role): point for role, point in pinned.points.items()}
    pins |= {Handle(AIM, role): point for role, point in pinned.look_at.items()}
    return Survey(body_markers(stance, stance.sample.motion, held, pins), held, stance.rig.anatomy.leg_length)


def _finger_survey(armature: bpy.types.Object) -> FingerSurvey:
    if (body := survey(armature)).refusal:
        return FingerSurvey()
    try:
        stance = Stance.of(armature, fingers=True)
    except PoiseError:
        return FingerSurvey()
    if stance.rig.creature:
        return FingerSurvey()
    markers = tip_markers(stance, stance.sample.motion, body.held)
    sides = sorted({marker.handle.role[-1] for marker in markers})
    return FingerSurvey(markers, {side: curl_and_spread(stance.rig.body, stance.sample.motion, side) for side in sides})


def _remembered(read: Callable[[bpy.types.Object], Found], armature: bpy.types.Object, drawing: bool) -> Found | None:
    can_wait = drawing and not bpy.app.background  # without a window, timers never fire
    if not can_wait:
        bpy.context.view_layer.update()
    signs, found = _latest.get(read, ((None,), None))
    if signs == _signs_of_change(armature):
        return found
    if not can_wait:
        found = read(armature)
        _latest[read] = _signs_of_change(armature), found
        return found
    if read not in _requested:
        _requested[read] = partial(_catch_up, read, armature.session_uid)
        bpy.app.timers.register(_requested[read], persistent=True)
    return found if signs[0] == armature.session_uid else None


def _catch_up(read: Callable[[bpy.types.Object], Any], session_uid: int) -> None:
    del _requested[read]
    for armature in bpy.data.objects:
        if armature.session_uid == session_uid:
            _remembered(read, armature, drawing=False)
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            if area.type == "VIEW_3D":
                area.tag_redraw()


def _signs_of_change(armature: bpy.types.Object) -> tuple[object, ...]:
    held = _latest[_survey][1].held if _survey in _latest else Held()
    props = [anchor for pin in held.pins.values() if (anchor := anchors.anchor_of(pin))]
    return (
        armature.session_uid,
        is_live(armature),
        bpy.context.scene.frame_current_final,
        column(armature.pose.bones, "matrix", 16).tobytes(),
        np.array([anchors.matrix_of(item) for item in (armature, *props)]).tobytes(),
        stored_text(armature),
        armature.data.get(mapping.PROPERTY),
    )

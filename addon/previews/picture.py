"""Composes what a studio knows into bodies and flat shapes. Nothing here needs a GPU or changes the scene."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from ...model_server.arrays import Array
from ...model_server.physics.analysis import Analysis
from ..scene.reader import column
from ..viewport.view import View
from . import balance
from .figure import Figure, Posed
from .paint import Sheet
from .reel import Reel
from .skins import Body, onion_skins, shaded
from .span import playing_span
from .strip import Lane, contact_lanes, pose_lane, weight_lane
from .studio import Studio
from .trails import Trails, paint_trails, trail_bones, trail_frames, trails_of
from .weight import index_of

STALE_OPACITY = 0.35  # of a ghost that the animator's edits have outdated
SAME_POSE = 0.002  # leg lengths


def bodies(studio: Studio, scene: Any, view: View) -> list[Body]:
    """The onion skins and the ghost, the farthest first."""
    subject, figure, options = studio.subject.value, studio.figure.value, scene.poise_previews
    if subject is None or figure is None:
        return []
    now, found = scene.frame_current_final, []
    if options.show_onion_skins and (reel := studio.reel.value):
        for frame, colour in onion_skins(subject, now, playing_span(scene), options):
            if reel.at(frame) is not None:
                found.append(shaded(_posed(figure, reel, frame), colour, view, subject.leg_length))
    if options.show_ghost and (ghost := studio.ghost.value) and ghost.reel.at(now) is not None:
        posed = _posed(figure, ghost.reel, now)
        posed = posed._replace(points=posed.points + options.ghost_shift * view.axes[0])
        opacity = options.ghost_opacity * (STALE_OPACITY if studio.ghost.is_running else 1)
        found.append(shaded(posed, (*options.ghost_colour, opacity), view, subject.leg_length))
    return sorted(found, key=lambda body: body.points.mean(axis=0) @ view.axes[2])


def paint_view(sheet: Sheet, studio: Studio, armature: Any, scene: Any, view: View) -> None:
    options, now = scene.poise_previews, scene.frame_current_final
    if options.show_trails and (shown := trails(studio, armature, scene)):
        paint_trails(sheet, view, shown, now, options)
    if options.show_balance and (subject := studio.subject.value):
        if options.show_ghost and (ghost := studio.ghost.value) and ghost.analysis:
            _paint_ghost_arc(sheet, _shifted(view, options.ghost_shift), ghost.analysis, now, options)
        if options.balance_arc and (shot := studio.weight.value):
            balance.paint_arc(sheet, view, shot, _near(shot, now, options))
        if moment := weight_now(studio, armature, now):
            if options.balance_support:
                balance.paint_support(sheet, view, *moment)
                arrow = balance.BODY_WEIGHT * subject.leg_length * options.balance_force
                balance.paint_pressure(sheet, view, *moment, arrow)
            balance.paint_centre(sheet, view, moment[0].centre[moment[1]])


def trails(studio: Studio, armature: Any, scene: Any) -> Trails | None:
    subject, reel, options = studio.subject.value, studio.reel.value, scene.poise_previews
    if subject is None or reel is None or tuple(reel.rows) != subject.bones:
        return None
    now, span = scene.frame_current_final, playing_span(scene)
    bones = trail_bones(armature, subject, options.trail_joints.keys(), options.trail_groups)
    return trails_of(subject, reel, bones, trail_frames(subject, now, options.trail_before, options.trail_after, span))


def weight_now(studio: Studio, armature: Any, now: float) -> tuple[Analysis, int] | None:
    """This frame of the shot's analysis; for a pose that is not the animation's, that of the pose held still."""
    shot, scales = studio.weight.value, studio.scales.value
    index = index_of(shot, now)
    if shot and index is not None and not _is_posed_by_hand(studio, armature, now):
        return shot, index
    still = scales and scales.weigh(armature, float(shot.ground[index]) if shot and index is not None else None)
    return (still, 1) if still else None


def lanes(studio: Studio, scene: Any) -> Iterator[Lane]:
    if (subject := studio.subject.value) is None:
        return
    yield pose_lane(subject)
    if shot := studio.weight.value:
        yield weight_lane("Weight", shot)
    if scene.poise_previews.show_ghost and (ghost := studio.ghost.value) and ghost.analysis:
        yield weight_lane("Ghost", ghost.analysis)
    yield from contact_lanes(subject, shot)


def forget() -> None:
    _posed.cache_clear()


@lru_cache(maxsize=32)
def _posed(figure: Figure, reel: Reel, frame: float) -> Posed:
    matrices = reel.at(frame)
    assert matrices is not None
    return figure.posed(matrices)


def _paint_ghost_arc(sheet: Sheet, view: View, analysis: Analysis, now: float, options: Any) -> None:
    if options.balance_arc:
        balance.paint_arc(sheet, view, analysis, _near(analysis, now, options), options.ghost_colour[:])
    if (index := index_of(analysis, now)) is not None:
        balance.paint_centre(sheet, view, analysis.centre[index], options.ghost_colour[:])


def _shifted(view: View, distance: float) -> View:
    """A view in which everything is this far to the right."""
    move = np.eye(4)
    move[:3, 3] = distance * view.axes[0]
    return View(view.matrix @ move, view.size)


def _near(analysis: Analysis, now: float, options: Any) -> Array:
    return (analysis.frames >= now - options.trail_before) & (analysis.frames <= now + options.trail_after)


def _is_posed_by_hand(studio: Studio, armature: Any, now: float) -> bool:
    subject, reel = studio.subject.value, studio.reel.value
    if subject is None or reel is None or now not in reel.frames or len(armature.pose.bones) != len(reel.rows):
        return False
    heads = column(armature.pose.bones, "matrix", 16)[:, 12:] @ np.array(armature.matrix_world)[:3].T
    return bool(np.abs(heads - reel.frames[now][:-1, :, 3]).max() > SAME_POSE * subject.leg_length)

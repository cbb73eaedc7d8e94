"""From a library and a path, or a target, to motion."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d, minimum_filter1d

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.easing import ease
from ..motion.motion import Motion
from ..steps import Steps, as_part
from . import inertia, pacing
from .cornering import cornering
from .following import Run, Start, follow
from .footing import locked
from .ground import Track, smoothed
from .library import Library
from .order import Order, planned
from .poses import Poses

# In seconds and body sizes.
BLEND, LONGEST_BLEND, BRISK = 0.4, 1.0, 1.3  # a body slower than brisk is ponderous, and blends for longer
MEETING = 0.6  # in which a given pose is left or reached
TRACK_BLUR = 0.07
NEAR_ENOUGH = 0.15
PULL_REACH, LAST_PULL_REACH = 0.5, 4.0  # the travel over which the character is drawn onto the route, and its end


@dataclass(frozen=True, eq=False)
class Performance:
    motion: Motion  # on a floor at z = 0, from time 0
    riders: Poses
    stance: Array  # (frames, feet)
    plan: pacing.Plan
    run: Run


def perform(library: Library, order: Order) -> Steps[Performance]:
    mover, fps = library.mover, library.fps
    plan, start = planned(library, order)
    usual = max(one.usual_speed for one in set(plan.repertoires))
    blend = order.blend or float(np.clip(BLEND * np.sqrt(BRISK / usual), BLEND, LONGEST_BLEND))
    start = replace(start, calm=blend / 2)
    yield 0.1
    run = yield from as_part(_to_the_end(library, plan, start), 0.1, 0.7)
    track = _drawn_onto(plan, run, order, library)
    poses, heights, stance = _blended(library, run, blend * fps / 2)
    yield 0.8
    width, free = min(MEETING * fps, order.frames - 1), np.ones(order.frames)
    for lead, sense in ((order.lead_in, slice(None)), (order.lead_out, slice(None, None, -1))):
        if lead is not None:
            own = mover.track_of(lead.motion)
            track = _begun_from(track[sense], own[sense], width)[sense]
            poses = inertia.poses_begun_from(poses[sense], Poses.of(lead.motion, lead.riders, own)[sense], width)[sense]
            heights = inertia.begun_from(heights[sense], mover.heights(lead.motion)[sense], width)[sense]
            free *= ease(np.arange(order.frames) / width)[sense]
    motion = poses.placed_on(track).motion(mover.skeleton, fps)
    motion = cornering(mover, motion, track, smoothed(run.steered, TRACK_BLUR * fps), free)
    yield 0.9
    if order.foot_lock and mover.feet:
        motion = locked(mover, motion, stance, heights, free)
    return Performance(motion, poses.riders(mover.skeleton), stance, plan, run)


def _to_the_end(library: Library, plan: pacing.Plan, start: Start) -> Steps[Run]:
    """A clip stops where it will. If that is well off the end, aiming as far past it usually lands on it."""
    first = yield from as_part(follow(library, plan, start), 0, 0.5)
    length, size = plan.route.length, library.mover.size
    if not plan.stops or abs(short := length - first.progress[-1]) < NEAR_ENOUGH * size or not length:
        return first
    shares = ease((plan.schedule - length) / min(length, LAST_PULL_REACH * size) + 1)
    schedule = np.maximum.accumulate(plan.schedule + np.clip(short, -size, size) * shares)
    second = yield from as_part(follow(library, replace(plan, schedule=schedule), start), 0.5, 1)
    return min(first, second, key=lambda run: abs(length - run.progress[-1]))


def _drawn_onto(plan: pacing.Plan, run: Run, order: Order, library: Library) -> Track:
    """What steering has left of the error is taken up bit by bit as the character travels, and never as it stands."""
    size, blur, route = library.mover.size, TRACK_BLUR * library.fps, plan.route
    track = Track(smoothed(run.track.places, blur), smoothed(run.track.headings, blur))
    travel = track.travel + 1e-9 * size * np.arange(order.frames)
    marks = np.linspace(0, travel[-1], int(10 * travel[-1] / size) + 2)
    errors = np.interp(marks, travel, route.at(run.progress) - track.places)
    pull = np.interp(travel, marks, gaussian_filter1d(errors, 10 * PULL_REACH, mode="nearest"))
    pull *= ease(travel / (2 * PULL_REACH * size))
    headings = track.headings
    if plan.stops or order.lead_out:
        reach = min(LAST_PULL_REACH * size, travel[-1])
        late = np.clip(route.length - run.progress[-1], -reach / 3, reach / 3)  # strides can only stretch so far
        shares = ease((travel - travel[-1]) / reach + 1)
        places = run.progress, run.progress + late * shares
        before, after = (route.at(one + size / 2) - route.at(one - size / 2) for one in places)
        headings = headings + smoothed(np.angle(after * before.conj()), blur)
        pull += route.at(places[1]) - route.at(places[0])
        pull += shares * (route.at(places[1][-1]) - track.places[-1] - pull[-1])
    return Track(track.places + smoothed(pull, blur), headings)


def _blended(library: Library, run: Run, width: float) -> tuple[Poses, Array, Array]:
    """The poses, the feet's heights and their stance, without the cuts."""
    frames, cuts = library.frames, [cut.frame for cut in run.cuts]
    poses = library.poses(run.cursors)
    heights, stance = (library.sampled(table, run.cursors) for table in (frames.heights, frames.stance))
    if not cuts:
        return poses, heights, stance
    old, new = np.ravel([cut.old for cut in run.cuts]), np.ravel([cut.new for cut in run.cuts])

    def without_cuts(table: Array, values: Array, span: float) -> Array:
        pairs = (library.sampled(table, cursors).reshape(len(cuts), 2, table.shape[1]) for cursors in (old, new))
        return inertia.blended(values, cuts, next(pairs), next(pairs), span)

    lowest = minimum_filter1d(heights, 2 * int(width) + 1, axis=0)
    return (
        inertia.blended_poses(poses, cuts, library.poses(old), library.poses(new), width),
        np.maximum(without_cuts(frames.heights, heights, width), lowest),
        stance,
    )


def _begun_from(track: Track, lead: Track, width: float) -> Track:
    laps = lead.headings[1] - track.headings[0] - rot.wrapped(lead.headings[1] - track.headings[0])
    return Track(
        inertia.begun_from(track.places, lead.places, width),
        inertia.begun_from(track.headings, lead.headings - laps, width),
    )

"""A motion on other ground: footholds first, then hips that reach them smoothly, then swings and limbs."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..creatures.creature import Body, Creature
from ..creatures.tails import with_tails_clear
from ..motion import rotations as rot
from ..motion.contacts import TOUCH_HEIGHT, lowest_points
from ..motion.easing import ease
from ..motion.motion import Motion
from ..physics.limbs import full_lengths, reach_with
from ..rigs.humanoid import FORWARD, Humanoid, Limb
from ..steps import Steps
from .ends import BALL, HEEL, TIP, find_feet, find_hands, source_levels
from .footholds import find_foothold
from .site import Site
from .smoothing import seconds_from, smoothed
from .tracks import BRISKEST, Track
from .trunk import least_rise, over_paws, tilted

# In leg lengths and seconds; pulls are those of `smoothed`.
CLEARANCE, FARTHEST_SHIFT = 0.04, 0.25
HIPS_PULL, SWAY_PULL, HEEL_PULL = 7.0, 4.0, 22.0
STRAIGHTEST, SPARE_USED = 0.985, 0.7  # a limb takes this share of what it has to spare up to that share of its length
PUSH_OFF = 0.3  # so long before a foot leaves, and after it lands, it may stand on its toes
MOST_HEEL, MOST_ANKLE, LOADED_ANKLE = np.radians([50, 30, 22])  # a foot that bears the weight folds further
NOTICED_MISS = 0.015
STANCES_A_STEP = 40


@dataclass(frozen=True)
class Options:
    clearance: float | None = None  # between a swinging foot and an edge; None goes by the body's size
    farthest: float | None = None  # that a foot may move to find a foothold
    lean: float = 1.0
    hands: bool = True


@dataclass(frozen=True, eq=False)
class Adapted:
    motion: Motion
    missed: Array  # (frames,) where something that should stand does not reach the ground, or is in it


def adapt_to_ground(body: Body, motion: Motion, site: Site, options: Options) -> Steps[Adapted]:
    leg, levels = body.leg_length, source_levels(body, motion, site)
    clearance = CLEARANCE * leg if options.clearance is None else options.clearance
    farthest = FARTHEST_SHIFT * leg if options.farthest is None else options.farthest
    ends = find_feet(body, motion, site, levels)
    if options.hands and isinstance(body, Humanoid):
        ends += find_hands(body, motion, levels)
    tracks = []
    for done, end in enumerate(ends):
        footholds = []
        for count, stance in enumerate(end.stances):
            if count % STANCES_A_STEP == 0:
                yield 0.4 * (done + count / len(end.stances)) / len(ends)
            footholds.append(find_foothold(end, stance, site, leg, farthest))
        tracks.append(Track.over(end, footholds, site, leg, bool(np.ptp(levels))).standing(np.zeros(len(motion))))

    fit = _Fit(body, motion, site, levels, tracks, options.lean)
    yield 0.45
    draft = fit.posed(tracks, fit.rise(tracks))
    for side, track in enumerate(tracks[: len(body.legs)]):
        yield 0.5 + 0.2 * side / len(body.legs)
        tracks[side] = track.standing(fit.heel_lift(track, draft)).waiting(clearance)
    rise = fit.rise(tracks)
    for place, track in enumerate(tracks):
        yield 0.7 + 0.25 * place / len(tracks)
        out_of_reach = (rise - fit.headroom(track)) * track.end.grounded - (1 - track.end.grounded) * leg
        tracks[place] = track.clearing(clearance, track.shift[:, 2] + out_of_reach)
    posed = fit.posed(tracks, rise)
    if isinstance(body, Creature):
        posed = with_tails_clear(body, posed, levels, motion, under=site.under)
    return Adapted(posed, np.any([fit.misses(track, posed) for track in tracks], axis=0))


class _Fit:
    """The trunk over its feet, and limbs that join the two."""

    def __init__(self, body: Body, motion: Motion, site: Site, levels: Array, tracks: list[Track], lean: float) -> None:
        self.body, self.source, self.times = body, motion, motion.times
        feet = tracks[: len(body.legs)]
        sway = smoothed(self.times, np.mean([track.shift for track in feet], axis=0) * (1, 1, 0), SWAY_PULL)
        swayed, rises = replace(motion, root=motion.root + sway), np.array([track.rise for track in feet])
        if isinstance(body, Creature):
            self.trunk, self.wanted = over_paws(body, swayed, rises.T, lean)
        else:
            self.wanted = rises.mean(axis=0)
            self.trunk, lying = tilted(body, swayed, site, levels, self.wanted, lean)
            self.wanted += lying * (site.levels - levels - self.wanted)
        self.least = least_rise(body, motion, self.trunk, site, levels)
        # With no pull, the added rise is straight in time, and so a flight stays a free fall.
        is_flying = lowest_points(body, motion) - levels > TOUCH_HEIGHT * body.leg_length
        self.pull = np.where(is_flying & ~np.any([track.end.planted for track in tracks], axis=0), 0, HIPS_PULL)

    def headroom(self, track: Track) -> Array:
        """(frames,) how far the trunk may rise before the limb is too straight. A knee that locks would pop."""
        limb, at = track.end.limb, self.source.positions
        length = rot.length(at[:, limb.end] - at[:, limb.upper])[:, 0]
        spare = np.maximum(STRAIGHTEST * full_lengths(self.source, [limb])[:, 0] - length, 0)
        span = track.carried(at[:, limb.end]) - self.trunk.positions[:, limb.upper]
        longest = length + SPARE_USED * spare
        upright = np.sqrt(np.maximum(longest**2 - span[:, 0] ** 2 - span[:, 1] ** 2, (0.3 * longest) ** 2))
        return span[:, 2] + upright

    def rise(self, tracks: list[Track]) -> Array:
        """(frames,) of the trunk. A foot in the air can be lifted instead, the more so the longer it has left."""
        slack = [BRISKEST / 2 * self.body.leg_length * track.end.away**2 for track in tracks]
        for track, room in zip(tracks, slack, strict=True):
            room[track.end.roaming & (track.end.heights.min(axis=1) < TOUCH_HEIGHT * self.body.leg_length / 2)] = 0
        most = np.min([self.headroom(track) + room for track, room in zip(tracks, slack, strict=True)], axis=0)
        return smoothed(self.times, self.wanted, self.pull, self.least, most)

    def heel_lift(self, track: Track, draft: Motion) -> Array:
        """(frames,) radians: a leg pushes off and lands on its toes for more reach, and spares a folded ankle."""
        end, sole = track.end, track.underside()
        if not isinstance(end.limb, Limb):  # a creature is on its toes already
            return np.zeros(len(self.times))
        sole = sole[:, BALL] - sole[:, HEEL]
        lacking = np.maximum(smoothed(self.times, self.wanted, self.pull) - self.headroom(track), 0)
        changing = 1 - ease(np.maximum(seconds_from(self.times, ~end.planted), 2 * end.away) / PUSH_OFF)
        room = np.maximum(MOST_HEEL - np.arcsin(np.clip(-rot.unit(sole)[:, 2], -1, 1)), 0)
        for_reach = np.minimum(lacking / rot.length(sole)[:, 0], room) * changing
        allowed = MOST_ANKLE + LOADED_ANKLE * end.planted * (1 - changing)
        folded = _ankle_fold(draft, end.limb) - np.maximum(_ankle_fold(self.source, end.limb), allowed)
        return np.maximum(smoothed(self.times, np.maximum(for_reach, np.clip(folded, 0, MOST_HEEL)), HEEL_PULL), 0)

    def posed(self, tracks: list[Track], rise: Array) -> Motion:
        moved = replace(self.trunk, root=self.trunk.root + rise[:, None] * rot.UP)
        world, targets = moved.rotations.copy(), []
        for track in tracks:
            end, joint = track.end, track.end.limb.end
            carried, placed = moved.positions[:, joint], track.carried(self.source.positions[:, joint])
            targets.append(carried + end.grounded[:, None] * (placed - carried))
            turned = rot.slerp(world[:, joint], track.turns @ self.source.rotations[:, joint], end.grounded)
            below = np.flatnonzero(self.body.skeleton.ancestry[:, joint])
            world[:, below] = (turned @ rot.inverse(world[:, joint]))[:, None] @ world[:, below]
            if end.toe is not None:
                flat = track.toe_turns @ self.source.rotations[:, end.toe]
                world[:, end.toe] = rot.slerp(world[:, end.toe], flat, end.grounded)
        return reach_with(
            moved.with_rotations(world), [track.end.limb for track in tracks], np.stack(targets, 1), soft=True
        )

    def misses(self, track: Track, posed: Motion) -> Array:
        joint, limit = track.end.limb.end, NOTICED_MISS * self.body.leg_length
        short = rot.length(posed.positions[:, joint] - track.carried(self.source.positions[:, joint]))[:, 0] > limit
        sole = track.underside()[:, :TIP]
        gaps = (sole[..., 2] - track.site.under(sole)).min(axis=1)
        return track.end.planted & (short | (track.end.is_foot & (np.abs(gaps) > limit)))


def _ankle_fold(motion: Motion, limb: Limb) -> Array:
    """(frames,) how far the shin leans over the toes."""
    shin = rot.unit(motion.positions[:, limb.middle] - motion.positions[:, limb.end])
    local = rot.apply(rot.inverse(motion.rotations[:, limb.end]), shin)
    return np.arctan2(local @ FORWARD, local[:, 2])

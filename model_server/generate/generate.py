"""Generating motion: the network drafts it, is steered to the path and keys as it goes, and solvers finish it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..inbetween.features import VECTORS, encode_poses
from ..inbetween.fill import Filled
from ..motion.key_checks import require_finite
from ..rigs.humanoid import Humanoid
from ..steps import Steps, as_part
from . import frames as layout
from . import laps, sampler, travel
from .aims import Aims, Draft
from .brief import Brief
from .clock import Clock
from .codec import LATENT
from .events import Event, events_of
from .finishing import finished
from .model import Model
from .straight import ways_of, without_drift
from .telling import conditions_of

CONTEXT = 1.0  # seconds before and after in which keys still count
ROUGH_STEPS = 4


def generate_in_steps(model: Model, body: Humanoid, times: Array, brief: Brief) -> Steps[Filled]:
    """The motion at `times`, which are sorted. It passes through each of the brief's keys."""
    span, reach = times[[0, -1]], 1e-6 if brief.loop else CONTEXT
    if (keys := brief.keys) is not None:
        keys = keys[(keys.times > span[0] - reach) & (keys.times < span[1] + reach)]
        require_finite(keys)
        brief = replace(brief, keys=keys if len(keys) else None)
    aims = aims_of(body, brief)
    ends, random = np.r_[span, aims.key_times], np.random.default_rng(brief.seed)
    events = yield from as_part(events_of(model, brief, span, aims.key_times, random), 0, 0.05)
    tries, shares = list[tuple[float, Aims, Draft]](), np.r_[0.05, np.linspace(0.6, 0.75, len(laps.HASTES))].tolist()
    for haste, start, end in zip(laps.hastes_for(brief, aims, span), shares, shares[1:], strict=False):
        clock = Clock.over(ends.min(), ends.max(), loop=brief.loop, haste=haste)
        met, draft = yield from as_part(_sampled(model, body, brief, aims, clock, span, events, random), start, end)
        tries.append((laps.flaw_of(draft, brief), met, draft))
        if tries[-1][0] < laps.SOUND:
            break
    _, aims, draft = min(tries, key=lambda one: one[0])
    return (yield from as_part(finished(body, brief, aims, draft, times), 0.75, 1))


def _sampled(
    model: Model,
    body: Humanoid,
    brief: Brief,
    aims: Aims,
    clock: Clock,
    span: Array,
    events: Sequence[Event],
    random: np.random.Generator,
) -> Steps[tuple[Aims, Draft]]:
    """A draft, and the aims with the course that it keeps to."""
    rough, nothing = None, np.zeros((clock.tokens, LATENT), dtype=np.float32)
    if travel.needs_rough_sample(brief, aims, clock.times):
        conditions = conditions_of(model, body, brief, clock, aims, None).without("keys")
        guide = sampler.Guide(model, conditions, brief.strengths, loop=brief.loop)
        tokens = yield from as_part(sampler.sample(guide, nothing, sampler.levels(ROUGH_STEPS), random), 0, 0.15)
        rough = clock.closed(model.codec.decode(tokens, loop=brief.loop))[:, layout.VELOCITY]
    course = travel.course_of(brief, clock, aims, span, body.leg_length, rough)
    if course and course.is_path and brief.strengths.path:
        aims = replace(aims, path=course.track, path_strength=brief.strengths.path)
    elif course and not course.is_path and not (brief.loop and len(aims.key_times) > 1 and not aims.in_place):
        aims = replace(aims, ways=ways_of(course.track, course.applies))
    guide = sampler.Guide(
        model, conditions_of(model, body, brief, clock, aims, course, events), brief.strengths, loop=brief.loop
    )

    def steered(noisy: Array, level: float) -> Array:
        return steered_tokens(model, clock, aims, guide(noisy, level), posed=brief.strengths.keys >= 1)

    tokens = yield from as_part(sampler.sample(steered, nothing, sampler.levels(sampler.STEPS), random), 0.15, 1)
    draft = aims.steered(drafted(model, clock, aims, tokens))
    if brief.loop and brief.route is None and aims.ways is None and len(aims.key_times) < 2:
        draft = replace(draft, track=without_drift(draft.track))
    return aims, draft


def aims_of(body: Humanoid, brief: Brief) -> Aims:
    origin = layout.own_track(encode_poses(body, brief.start, brief.floor), brief.start.times)[0]
    times, poses, track = np.zeros(0), np.zeros((0, VECTORS, 3)), np.zeros((0, 3))
    if brief.keys is not None:
        times, poses = brief.keys.times, encode_poses(body, brief.keys, brief.floor)
        track = layout.own_track(poses, times)
    return Aims(times, poses, track, origin, loop=brief.loop, in_place=brief.in_place)


def drafted(model: Model, clock: Clock, aims: Aims, tokens: Array) -> Draft:
    return Draft.of(clock.times, clock.closed(model.codec.decode(tokens, loop=clock.loop)), aims.origin)


def steered_tokens(model: Model, clock: Clock, aims: Aims, tokens: Array, *, posed: bool = True) -> Array:
    """Tokens that meet the aims. The steps that follow then fit the legs to the changed travel."""
    if aims.path is None and not len(aims.key_times) and not aims.loop:
        return tokens
    draft = drafted(model, clock, aims, tokens)
    met = aims.posed(aims.steered(draft)) if posed else aims.steered(draft)
    return tokens + model.codec.encode_change((met.frames() - draft.frames())[: clock.count])

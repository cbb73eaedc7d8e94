"""Giving motion another manner while its path and its footfalls stay.

The motion is noised and drawn again twice with the same noise: once in its own manner, and once in the new one. Only
the difference is added to it, so what the model cannot draw, such as a gesture of its own, stays as it was.
"""

from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..inbetween.fill import Filled
from ..motion.motion import Motion
from ..rigs.humanoid import Humanoid
from ..steps import Steps, as_part
from . import cues, sampler
from . import frames as layout
from .aims import PATH_BLUR, Draft
from .brief import Brief, Strengths
from .clock import Clock
from .finishing import finished
from .gaits import beats_by_speed
from .generate import aims_of
from .model import Model
from .reference import frames_of
from .telling import Course, conditions_of

NOISIEST, STEPS = 0.97, 10


def restyle_in_steps(model: Model, body: Humanoid, motion: Motion, brief: Brief, amount: float = 1.0) -> Steps[Filled]:
    """The brief's keys are poses of `motion` that must stay. `amount` scales the change."""
    clock = Clock.over(*motion.times[[0, -1]], loop=brief.loop)
    frames, track = frames_of(body, motion, brief.floor, clock.times)
    path = layout.smoothed(track, PATH_BLUR * layout.RATE)
    speeds = np.hypot(*layout.velocity_along(path)[:, :2].T)
    brief = replace(brief, beats=beats_by_speed(clock.times, speeds, brief.style))
    aims = replace(aims_of(body, brief), origin=track[0])
    new = conditions_of(model, body, brief, clock, aims, Course(path, np.ones(len(path), dtype=bool), True))
    footfalls, told = cues.footfall_cues(frames[None, : clock.count, layout.CONTACTS], np.array(True))[0], new.cues

    def with_footfalls(with_keys: bool, with_path: bool) -> Array:
        return np.c_[told(with_keys, with_path)[:, : cues.FOOTFALLS.start], footfalls]

    new = replace(new, cues=with_footfalls)
    old = replace(new.without("style"), reference=model.denoiser.code_of(layout.manner_of(frames)))
    plain = Strengths(*(1 / usual for usual in sampler.GUIDANCE))
    source, drawn = model.codec.encode(frames[: clock.count]), []
    for half, (conditions, strengths) in enumerate(((old, plain), (new, brief.strengths._replace(prompt=plain.prompt)))):
        guide = sampler.Guide(model, conditions, strengths, loop=brief.loop)
        steps = sampler.sample(guide, source, sampler.levels(STEPS, NOISIEST), np.random.default_rng(brief.seed))
        tokens = yield from as_part(steps, 0.35 * half, 0.35 * half + 0.35)
        drawn.append(clock.closed(model.codec.decode(tokens, loop=brief.loop)))
    poses = layout.poses_in(frames + amount * (drawn[1] - drawn[0])).astype(float)
    draft = Draft(clock.times, poses, frames[:, layout.CONTACTS].astype(float), track)
    return (yield from as_part(finished(body, brief, aims, draft, motion.times), 0.7, 1))

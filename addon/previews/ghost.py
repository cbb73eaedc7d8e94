"""The ghost: what Apply Physics would give, from a dry run of the very same pass."""

from dataclasses import dataclass

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.errors import PoiseError
from ...model_server.physics.analysis import Analysis
from ...model_server.steps import Steps, as_part
from ..scene.preview import preview
from ..scene.replay import Request
from ..scene.workspace import Outdated
from .reel import Reel
from .span import MOST_FRAMES, whole_frames
from .subject import Subject
from .weight import weight_in_steps


@dataclass(frozen=True, eq=False)
class Ghost:
    frames: Array  # whole frames of the scene
    reel: Reel
    analysis: Analysis | None
    changes: Array  # (frames,) how far the joint that moves most is from where it plays now
    notes: tuple[str, ...]  # what the pass would leave undone, and why


def ghost_in_steps(request: Request, subject: Subject, present: Reel) -> Steps[Ghost]:
    """`present` is the armature as it plays, and gets the frames that it lacks."""
    span = subject.keyed_part((request.start, request.end))
    frames = whole_frames(span)
    if len(frames) > MOST_FRAMES + 1:
        raise PoiseError(
            f"The ghost shows up to {MOST_FRAMES:,} frames, and the range has {len(frames):,}. "
            "Choose Own Range in the Physics options."
        )

    def look(armature: bpy.types.Object) -> Steps[tuple[Reel, Analysis | None]]:
        reel = Reel(subject.bones)
        return reel, (yield from weight_in_steps(armature, subject, reel, span, request.settings))

    while True:
        try:
            outcome, (reel, analysis) = yield from as_part(preview(request, look), 0, 0.95)
            break
        except Outdated:  # by an edit that moves nothing, such as to a handle's type
            yield 0.0
    yield from as_part(present.read_in_steps(request.armature, frames.tolist(), is_plain=subject.is_plain), 0.95, 1)
    after, before = (one.heads(frames.tolist(), subject.joints.values()) for one in (reel, present))
    return Ghost(frames, reel, analysis, np.linalg.norm(after - before, axis=-1).max(axis=-1), outcome.notes)

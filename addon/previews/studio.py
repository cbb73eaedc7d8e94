"""All that previews know of one character, and the work that keeps it up to date.

It is plain data: the armature is handed in for each step, so an undo or a deletion leaves nothing dangling here.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...model_server.errors import PoiseError
from ...model_server.physics.analysis import Analysis
from ...model_server.steps import Steps
from ..scene.replay import Request
from ..scene.weight_records import fingerprint
from .figure import Figure
from .flesh import figure_in_steps, likeness, meshes_of
from .ghost import Ghost, ghost_in_steps
from .job import Job
from .reel import Reel
from .signature import Signature, signature_in_steps
from .skins import onion_skins
from .span import MOST_FRAMES, Span, nearest_first, playing_span, whole_frames, window
from .subject import Subject, subject_in_steps
from .trails import trail_frames
from .weight import Scales, weight_in_steps


class Task(NamedTuple):
    job: Job[Any]
    inputs: object
    begin: Callable[[], Steps[Any]]
    is_light: bool = False  # quick and only reading, so that it may go on during a drag or playback


class Take(NamedTuple):
    """One state of the animation, and the reel that is being filled with it."""

    signature: Signature
    subject: Subject
    reel: Reel


class Studio:
    def __init__(self, armature: bpy.types.Object, ask_physics: Callable[[Any, Any], Request]) -> None:
        """`ask_physics` gives the pass that Apply Physics would run on an armature in a scene."""
        self.session_uid, self._ask_physics = armature.session_uid, ask_physics
        self.subject, self.figure, self.reel = Job[Subject](), Job[Figure](), Job[Reel]()
        self.scales, self.weight, self.ghost = Job[Scales](), Job[Analysis | None](), Job[Ghost]()
        self._signature, self._ahead = Job[Signature](), Job[Reel]()
        self._changes = 0
        self._take: Take | None = None

    def notice_change(self) -> None:
        """Something in the scene has changed. The next step finds out whether it matters."""
        self._changes += 1

    def interrupt(self) -> None:
        """Drop unfinished work, which holds on to data that an undo is about to free."""
        self.notice_change()
        for job in self._jobs:
            job.interrupt()

    def next_job(self, armature: bpy.types.Object, scene: Any, *, light_only: bool = False) -> Job[Any] | None:
        """The most urgent job that has work to do and may do it."""
        waiting = [task for task in self._tasks(armature, scene) if task.job.want(task.inputs, task.begin)]
        return next((task.job for task in waiting if task.is_light or not light_only), None)

    @property
    def is_working(self) -> bool:
        return any(job.is_running for job in self._jobs)

    @property
    def looks(self) -> object:
        """Differs when there is something new to draw."""
        drawn = self.subject, self.figure, self.reel, self.scales, self.weight, self.ghost
        return [job.endings for job in drawn], self.ghost.is_running

    @property
    def _jobs(self) -> tuple[Job[Any], ...]:
        return self._signature, self.subject, *self._results

    @property
    def _results(self) -> tuple[Job[Any], ...]:
        return self.figure, self.reel, self.scales, self.weight, self.ghost, self._ahead

    def _tasks(self, armature: bpy.types.Object, scene: Any) -> Iterator[Task]:
        """Most urgent first. Each is started before the next is asked for, and those that depend on it wait."""
        watched = [armature, *filter(None, [scene.poise.floor])]
        yield Task(self._signature, self._changes, partial(signature_in_steps, *watched), True)
        if not (self._signature.is_current and (signature := self._signature.value)):
            return
        yield Task(self.subject, signature.digest, partial(subject_in_steps, armature), True)
        if not self.subject.is_current:
            return
        self._take = self._next_take(signature, self.subject.value)
        wanted = list(self._wanted(armature, scene, self._take.subject, self._take.reel)) if self._take else []
        for job in set(self._results) - {task.job for task in wanted}:
            job.clear()
        yield from wanted

    def _next_take(self, signature: Signature, subject: Subject | None) -> Take | None:
        """Only the frames that an edit may have changed are read again."""
        last = self._take
        if subject is None or (last and last.subject is subject):
            return last if subject else None
        if last and subject.has_bones_of(last.subject):
            return Take(signature, subject, last.reel.without(signature.changed_since(last.signature)))
        for job in self._results:
            job.clear()
        return Take(signature, subject, Reel(subject.bones))

    def _wanted(self, armature: bpy.types.Object, scene: Any, subject: Subject, reel: Reel) -> Iterator[Task]:
        options, now, span = scene.poise_previews, scene.frame_current_final, playing_span(scene)
        read = partial(_read, reel, armature, subject, now)
        needed = _needed_frames(subject, now, span, options)
        missing = [frame for frame in needed if frame not in reel.frames]
        yield Task(self.reel, (subject, missing), partial(read, needed), subject.is_plain)
        if options.show_onion_skins or options.show_ghost:
            meshes = meshes_of(armature)
            yield Task(self.figure, likeness(meshes), partial(figure_in_steps, armature, meshes))
        if options.show_balance or options.show_strip or options.show_ghost:
            yield from self._physics_tasks(armature, scene, subject, reel)
        if options.show_trails or options.show_onion_skins:  # so that playback finds its frames read
            ahead = window(span, now)
            yield Task(self._ahead, (subject, ahead), partial(read, whole_frames(ahead).tolist()), subject.is_plain)

    def _physics_tasks(self, armature: bpy.types.Object, scene: Any, subject: Subject, reel: Reel) -> Iterator[Task]:
        options, now, laws = scene.poise_previews, scene.frame_current_final, (_laws_of(scene), fingerprint(armature))
        try:
            request = self._ask_physics(armature, scene)
        except PoiseError as refusal:
            yield from (Task(job, str(refusal), partial(_refuse, refusal), True) for job in (self.weight, self.ghost))
            return
        inputs = subject, laws, request.settings
        if options.show_balance:
            yield Task(self.scales, (inputs, now), partial(Scales.in_steps, armature))
        if options.show_balance or options.show_strip:
            part = window(subject.keyed_part(playing_span(scene)), now)
            weigh = partial(weight_in_steps, armature, subject, reel, part, request.settings)
            yield Task(self.weight, (inputs, part), weigh)
        if options.show_ghost:
            ghost = partial(ghost_in_steps, request, subject, reel)
            yield Task(self.ghost, (inputs, request.start, request.end), ghost)


def _needed_frames(subject: Subject, now: float, span: Span, options: Any) -> list[float]:
    frames = [now]
    if options.show_trails:
        frames += trail_frames(subject, now, options.trail_before, options.trail_after, span).tolist()
    if options.show_onion_skins:
        frames += [skin.frame for skin in onion_skins(subject, now, span, options)]
    return frames


def _read(reel: Reel, armature: bpy.types.Object, subject: Subject, now: float, frames: list[float]) -> Steps[Reel]:
    reel.keep_near(now, frames, 3 * MOST_FRAMES)
    return (yield from reel.read_in_steps(armature, nearest_first(np.array(frames), now), is_plain=subject.is_plain))


def _refuse(refusal: PoiseError) -> Steps[None]:
    yield 0.0
    raise refusal


def _laws_of(scene: Any) -> object:
    """What physics takes from the scene itself."""
    units, render = scene.unit_settings, scene.render
    return scene.use_gravity, scene.gravity[:], units.system, units.scale_length, render.fps, render.fps_base

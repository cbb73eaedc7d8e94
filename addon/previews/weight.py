"""What a character does with its weight: over the shot, and in a pose that is not keyed yet."""

from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np

from ...model_server.errors import PoiseError
from ...model_server.motion.contacts import find_floor
from ...model_server.motion.motion import Motion
from ...model_server.physics.analysis import Analysis, analyse
from ...model_server.physics.mass import MassModel
from ...model_server.steps import Steps, as_part
from ..scene import reader, world
from ..scene.build import Build
from ..scene.mass import mass_of
from ..scene.rig import Rig
from ..scene.weighing import Settings, analyse_sample, gravity_for
from .reel import Reel
from .span import Span, whole_frames
from .subject import Subject

LEAST_FRAMES = 3


def weight_in_steps(
    armature: bpy.types.Object, subject: Subject, reel: Reel, span: Span, settings: Settings
) -> Steps[Analysis | None]:
    """Of the frames in `reel`, which gets those that it lacks. None where there is too little motion to tell."""
    frames = whole_frames(span)
    yield from as_part(reel.read_in_steps(armature, frames.tolist(), is_plain=subject.is_plain), 0, 0.9)
    if len(frames) < LEAST_FRAMES:
        return None
    rig = Rig.of(armature, read_only=True)
    motion = rig.build.joints.motion(reel.snapshot(rig.build.layout, frames), world.frame_rate())
    return analyse_sample(rig, rig.read(None), settings["floor"], motion, settings)


def index_of(analysis: Analysis | None, frame: float) -> int | None:
    """The place of the whole frame that is nearest, if it was analysed."""
    if analysis is None:
        return None
    index = round(frame - analysis.frames[0])
    return index if 0 <= index < len(analysis.frames) else None


@dataclass(eq=False)
class Scales:
    """Weighs the pose as it stands. It only reads the armature, so it may be used while drawing and during a drag."""

    build: Build
    mass: MassModel
    floor: float
    gravity: float
    _last: tuple[object, Analysis | None] = field(default=(None, None), init=False)

    @classmethod
    def in_steps(cls, armature: bpy.types.Object) -> Steps["Scales"]:
        yield 0.0
        rig, scene, chosen = Rig.of(armature, read_only=True), bpy.context.scene, world.choose_floor(None)
        sample = rig.read(None)
        pose = sample.motion
        floor = world.floor_height(chosen, pose.root[0]) if chosen else find_floor(rig.anatomy, pose, sample.floor)
        return cls(rig.build, mass_of(rig, scene.frame_current_final), floor, gravity_for(rig))

    def weigh(self, armature: Any, floor: float | None = None) -> Analysis | None:
        """Of the pose held still. None if the bones are no longer as they were, or not finite."""
        floor = self.floor if floor is None else floor
        signs = reader.column(armature.pose.bones, "matrix", 16).tobytes(), armature.matrix_world.copy(), floor
        if signs != self._last[0]:
            try:
                self._last = signs, self._analyse(armature, floor)
            except (KeyError, PoiseError, np.linalg.LinAlgError):
                self._last = signs, None
        return self._last[1]

    def _analyse(self, armature: Any, floor: float) -> Analysis:
        joints = self.build.joints
        snapshot = reader.record([armature], self.build.layout, np.zeros(1))[np.zeros(LEAST_FRAMES, dtype=int)]
        times = np.arange(LEAST_FRAMES) / 24
        still = Motion.from_world(joints.body.skeleton, times, joints.positions(snapshot), joints.rotations(snapshot))
        return analyse(joints.body, still, floor=floor, gravity=self.gravity, mass=self.mass)

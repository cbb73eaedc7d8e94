"""What the scene tells physics about a character, and what physics makes of its motion."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import bpy
import numpy as np

from ...model_server.ground.terrain import Terrain
from ...model_server.motion.contacts import find_floor
from ...model_server.motion.motion import Motion
from ...model_server.physics.analysis import Analysis, analyse
from ...model_server.physics.style import Style
from ...model_server.physics.supports import Override, Surface
from ...model_server.steps import Steps, as_part, finish
from . import meshes, world
from .mass import mass_of, seconds_of
from .rig import Rig, Sample
from .stepwise import Reading
from .weight_records import intervals_of, masses_of

LIFE_SIZE_LEG = 0.84  # metres from hip to ankle, of a person 1.75 m tall
REACH, SUNK = 3.0, 0.1  # leg lengths: of limbs around the hips, and how deep one may be in what bears it
Settings = Mapping[str, Any]  # of a physics pass


def gravity_for(rig: Rig) -> float:
    """The scene's, in its units. A character that is Life Size falls as if it were as tall as a person."""
    scene: Any = bpy.context.scene
    if not masses_of(rig.armature).life_size:
        return world.gravity(scene)
    return float(world.gravity(scene) * rig.anatomy.leg_length * world.metres_per_unit(scene) / LIFE_SIZE_LEG)


def style_of(settings: Settings) -> Style:
    return Style(**{field.name: settings[field.name] for field in fields(Style) if field.name in settings})


def conditions(rig: Rig, motion: Motion, floor: world.Floor, settings: Settings) -> dict[str, Any]:
    """The options that the pass and the analysis of `motion` share, but for the floor's height."""
    supports = intervals_of(rig.armature).supports
    return {
        "gravity": gravity_for(rig),
        "mass": mass_of(rig),
        "overrides": [Override(item.part, *seconds_of(rig.armature, item), item.supported) for item in supports],
        "surface": _surface(rig, motion, floor),
        "style": style_of(settings),
    }


def _surface(rig: Rig, motion: Motion, floor: world.Floor) -> Surface | None:
    """The floor object's own shape, so that slopes and stairs bear sliding feet, hands and knees too."""
    item = bpy.data.objects.get(floor.get("object", "")) if floor else None
    if item is None or (mesh := meshes.shown_mesh(item)) is None:
        return None
    leg, plan = rig.anatomy.leg_length, motion.root[:, :2]
    terrain = Terrain(meshes.joined([mesh]), plan.min(axis=0) - REACH * leg, plan.max(axis=0) + REACH * leg)
    return lambda points: terrain.heights(points, points[..., 2] + SUNK * leg, np.nan)


def analyse_frames(
    rig: Rig, start: float, end: float, floor: world.Floor = None, settings: Settings | None = None
) -> Analysis:
    """Of the animation as it plays on the scene's whole frames from `start` to `end`."""
    return finish(analysis_in_steps(rig, start, end, floor, settings))


def analysis_in_steps(
    rig: Rig, start: float, end: float, floor: world.Floor = None, settings: Settings | None = None
) -> Steps[Analysis]:
    reading = yield from as_part(Reading.of(rig, np.arange(np.ceil(start), np.floor(end) + 1)), 0, 0.8)
    yield 0.8
    return _analysed(rig, reading.motion, reading.floor, floor, settings)


def analyse_sample(
    rig: Rig, sample: Sample, floor: world.Floor = None, motion: Motion | None = None, settings: Settings | None = None
) -> Analysis:
    """Of what was read, or of another `motion` on the same frames."""
    return _analysed(rig, sample.motion if motion is None else motion, sample.floor, floor, settings)


def _analysed(rig: Rig, motion: Motion, rest_floor: float, floor: world.Floor, settings: Settings | None) -> Analysis:
    level = find_floor(rig.anatomy, motion, rest_floor) if floor is None else world.floor_height(floor, motion.root[0])
    return analyse(rig.anatomy, motion, floor=level, **conditions(rig, motion, floor, settings or {}))

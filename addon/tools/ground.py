"""The Adapt to Ground pass."""

import numpy as np

from ...model_server.errors import PoiseError
from ...model_server.ground.adapt import Options, adapt_to_ground
from ...model_server.ground.site import Site
from ...model_server.ground.strides import shortened
from ...model_server.motion.contacts import find_floor
from ...model_server.motion.motion import Motion
from ...model_server.steps import Steps, as_part
from ..scene import meshes
from ..scene.notes import frames_text
from ..scene.shot import NothingToDo, Rank, Result, Shot, Tool
from ..scene.stepwise import Reading

STILL = 1e-3  # leg lengths


def _ground(shot: Shot) -> Steps[Result]:
    rig, settings, leg = shot.rig, shot.settings, shot.rig.anatomy.leg_length
    if creature := rig.creature:
        name = rig.armature.name
        if not creature.legs:
            raise PoiseError(f'"{name}" has no legs to put on the ground. If it has, assign them in the Rig panel.')
        if settings["highest_step"]:
            raise PoiseError(
                f'Highest Step shortens only a humanoid\'s steps, and "{name}" is a creature. Switch it off.'
            )
    objects = meshes.chosen_objects(settings["ground"], rig.armature)
    first, last = (meshes.joined(meshes.read_meshes(objects, frame)) for frame in shot.frames[[0, -1]].tolist())
    notes = []
    if first.shape != last.shape or np.abs(first - last).max(initial=0) > STILL * leg:
        notes.append(f"The ground moves, and was taken as it is on frame {shot.frames[0]:g}.")
    yield 0.05
    reading = yield from as_part(Reading.of(rig, shot.frames), 0.05, 0.15)
    motion, floor = reading.motion, find_floor(rig.anatomy, reading.motion, reading.floor)

    def site_of(moving: Motion) -> Site:
        return Site.along(first, moving.times, moving.positions, floor, leg)

    yield 0.15
    if not (site := site_of(motion)).is_met:
        raise NothingToDo(f'"{rig.armature.name}" passes over none of the ground. Move one to the other.')
    if settings["highest_step"]:
        motion = shortened(rig.body, motion, site, settings["highest_step"])
        yield 0.2
        site = site_of(motion)
    options = Options(settings["clearance"], settings["foot_shift"], settings["lean"], settings["hands"])
    adapted = yield from as_part(adapt_to_ground(rig.anatomy, motion, site, options), 0.25, 0.6)
    if adapted.missed.any():
        notes.append(
            f"A foot or hand finds no hold on {frames_text(shot.frames, adapted.missed)}. "
            "Allow more Foot Shift, set a Highest Step, or move the character."
        )
    wanted, present = yield from as_part(reading.solved(adapted.motion), 0.6, 1)
    return Result(wanted, present, notes, holds_ends=(False, False))


TOOLS = {
    "ground": Tool(
        _ground,
        moves_keys=True,
        needs_poses=False,
        on_top=True,
        is_whole=True,
        unrolls=True,
        rank=lambda _: Rank.GROUND,
    )
}

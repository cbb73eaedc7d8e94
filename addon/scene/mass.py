"""A character's mass model, as the animator has edited it."""

from collections import Counter
from typing import Any

import bpy
import numpy as np

from ...model_server.creatures.creature import Body, Creature
from ...model_server.errors import PoiseError
from ...model_server.physics.flesh import flesh_of, solid
from ...model_server.physics.mass import ALWAYS, MassModel, Segment
from ...model_server.physics.parts import part_of
from . import meshes, world
from .keys import SAME_FRAME
from .rig import Rig
from .skin import skin_patches
from .weight_records import Masses, Prop, Shape, in_scene, intervals_of, masses_of

SMALLEST_PROP = 0.02  # leg lengths: the radius of gyration of one that has no volume


def mass_of(rig: Rig, frame: float | None = None) -> MassModel:
    """With the props that are held at `frame` of the scene; without a frame, each for its own time."""
    masses = masses_of(rig.armature)
    props = [_held(rig, prop) for prop in (*masses.props, *intervals_of(rig.armature).props)]
    model = MassModel.of_segments([*body_segments(rig.anatomy, masses), *props])
    return model if frame is None else model.at(seconds(frame))


def body_segments(body: Body, masses: Masses) -> list[Segment]:
    """Without props. Joints that were mapped after the mesh was measured have the skeleton's mass."""
    names = body.skeleton.names
    segments = [
        _segment(body, part.joint, masses.flesh[names[part.joint]]) if names[part.joint] in masses.flesh else part
        for part in MassModel.of(body).segments
    ]
    found = kilograms_by_part(body, segments)
    scales = {name: masses.parts.get(name, kilograms) / kilograms for name, kilograms in found.items()}
    return [part._replace(kilograms=part.kilograms * scales[_part_of(body, part.joint)]) for part in segments]


def kilograms_by_part(body: Body, segments: list[Segment]) -> dict[str, float]:
    found: Any = Counter()
    for part in segments:
        found[_part_of(body, part.joint)] += part.kilograms
    return dict(found)


def measure_flesh(rig: Rig, props: set[str]) -> dict[str, Shape]:
    """Each role's share of the visible skin. The objects named in `props` are no part of it."""
    patches = skin_patches(rig, MassModel.of(rig.anatomy).joints.tolist(), props)
    if not patches:
        raise PoiseError(
            f'No visible mesh follows the bones of "{rig.armature.name}". Unhide its skin, or take the masses from '
            "the skeleton."
        )
    body = rig.anatomy
    return {body.skeleton.names[part.joint]: _shape(body, part) for part in flesh_of(body, patches).segments}


def measure_prop(rig: Rig, prop: bpy.types.Object, role: str, kilograms: float, frame: float) -> Shape:
    """As it lies against the joint at a frame of the scene. Its mass fills its convex hull."""
    with meshes.playing([prop]) as player:
        origin, found = player.matrices(frame)[:, :3, 3], player.meshes(frame)
    pose, joint = rig.read(np.array([frame])).motion, rig.anatomy.skeleton.index[role]
    points = np.concatenate([mesh.vertices for mesh in found]) if found else origin
    if not np.isfinite(points).all():
        raise PoiseError(f'"{prop.name}" has a transform that is not a finite number. Correct it.')
    points = (points - pose.positions[0, joint]) @ pose.rotations[0, joint]
    gyration = np.eye(3) * (SMALLEST_PROP * rig.anatomy.leg_length) ** 2
    piece = solid(joint, points) or Segment(joint, kilograms, points.mean(axis=0), gyration)
    return _shape(rig.anatomy, piece._replace(kilograms=kilograms))


def seconds(frame: float) -> float:
    return frame / world.frame_rate()


def seconds_of(armature: bpy.types.Object, item: Any) -> tuple[float, float]:
    """The time that a support or a prop lasts, with both its first and its last frame."""
    start, end = in_scene(armature, item)
    return seconds(start - SAME_FRAME), seconds(end + SAME_FRAME)


def _part_of(body: Body, joint: int) -> str:
    return body.part_of(joint) if isinstance(body, Creature) else part_of(body.skeleton.names[joint])


def _held(rig: Rig, prop: Prop) -> Segment:
    if prop.role not in rig.anatomy.skeleton.index:
        raise PoiseError(f'"{prop.name}" is held by {prop.role}, which has no bone now. Drop it in the Mass panel.')
    segment = _segment(rig.anatomy, rig.anatomy.skeleton.index[prop.role], prop.shape)
    return segment._replace(held=ALWAYS if prop.start is None else seconds_of(rig.armature, prop))


def _segment(body: Body, joint: int, shape: Shape) -> Segment:
    leg = body.leg_length
    return Segment(joint, shape.kilograms, np.array(shape.centre) * leg, np.reshape(shape.gyration, (3, 3)) * leg**2)


def _shape(body: Body, part: Segment) -> Shape:
    leg = body.leg_length
    return Shape(part.kilograms, tuple((part.centre / leg).tolist()), tuple((part.gyration / leg**2).ravel().tolist()))

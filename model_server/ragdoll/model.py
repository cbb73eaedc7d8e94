"""A body as a MuJoCo model: a free pelvis, ball joints and capsules, over a floor at z = 0."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.skeleton import Skeleton
from ..physics.mass import MassModel, Segment
from . import engine
from .physique import core_pairs
from .shapes import Capsules
from .units import GRAVITY, KILOGRAMS, Units

LEAST_MASS, LEAST_INERTIA = 0.2, 3e-4  # the mass model gives necks, shoulders and toes none
LEAST_GYRATION = 0.15  # of a part's reach squared. A cartoon's huge head with an adult's inertia spins wildly
IMPEDANCE = (0.99, 0.99, 0.001, 0.5, 2.0)
LIMIT_IMPEDANCE = (0.999, 0.999, 0.001, 0.5, 2.0)  # a light joint may have to stop the whole body
SKIN_FRICTION = 0.3
LIMIT_MARGIN = 0.35  # radians from a limit at which it starts to be watched
_FLOOR, _FLESH = 1, 2  # collision bits


def build_model(
    skeleton: Skeleton,
    offsets: Array,
    capsules: Capsules,
    mass: MassModel,
    units: Units,
    friction: float,
    overlapping: Sequence[tuple[int, int]] | None = None,
) -> Any:
    """Body j + 1 is joint j, and geom c + 1 is capsule c. `overlapping` is as in `Physique`; by default, a humanoid's.

    MuJoCo limits a ball joint only to a cone. So each has three tendons, whose lengths `Doll` replaces with the
    parts of its rotation vector.
    """
    mujoco = engine.load()
    spec = mujoco.MjSpec()
    spec.memory = 32 << 20
    option, flags = spec.option, mujoco.mjtDisableBit
    option.timestep, option.gravity, option.cone = units.step, (0, 0, -GRAVITY), mujoco.mjtCone.mjCONE_ELLIPTIC
    option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICIT  # with the others, a fast spin speeds itself up
    option.tolerance, option.iterations = 1e-7, 50
    option.disableflags = int(flags.mjDSBL_ISLAND) | int(flags.mjDSBL_AUTORESET) | int(flags.mjDSBL_SENSOR)
    spec.default.geom.solimp = spec.default.joint.solimp_friction = IMPEDANCE
    spec.default.tendon.solimp_limit = LIMIT_IMPEDANCE
    spec.default.geom.friction[0] = SKIN_FRICTION
    floor = spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1), contype=_FLOOR, conaffinity=0)
    floor.priority, floor.friction[0] = 1, friction
    segments = {part.joint: part for part in replace(mass.merged(), kilograms=KILOGRAMS).segments}
    bodies: list[Any] = []
    for joint, (name, parent) in enumerate(zip(skeleton.names, skeleton.parents, strict=True)):
        body = (bodies[parent] if joint else spec.worldbody).add_body(name=name, pos=offsets[joint] * units.scale)
        bodies.append(body)
        _weigh(body, segments.get(joint), capsules, joint, units.scale)
        body.add_site(name=name, pos=(0.01, 0.02, 0.03))
        if not joint:
            body.add_freejoint(align=False)
            continue
        body.add_joint(type=mujoco.mjtJoint.mjJNT_BALL, frictionloss=1.0, armature=LEAST_INERTIA * 10)
        for _ in range(3):
            tendon = spec.add_tendon(limited=True, range=(0, 1), margin=LIMIT_MARGIN)
            tendon.wrap_site(skeleton.names[parent])
            tendon.wrap_site(name)
    for joint, ends, radius, is_bump in zip(
        capsules.joints, capsules.ends * units.scale, capsules.radii * units.scale, capsules.is_bump, strict=True
    ):
        bits = {"contype": 0, "conaffinity": _FLOOR} if is_bump else {"contype": _FLESH, "conaffinity": _FLOOR | _FLESH}
        if np.linalg.norm(ends[1] - ends[0]) < 1e-4:
            bodies[joint].add_geom(size=(radius, 0, 0), pos=ends[0], **bits)
        else:
            bodies[joint].add_geom(type=mujoco.mjtGeom.mjGEOM_CAPSULE, size=(radius, 0, 0), fromto=ends.ravel(), **bits)
    for first, second in core_pairs(skeleton.names) if overlapping is None else overlapping:
        spec.add_exclude(bodyname1=skeleton.names[first], bodyname2=skeleton.names[second])
    model = spec.compile()
    model.tendon_invweight0[:] = model.dof_invweight0[6:]
    return model


def _weigh(body: Any, part: Segment | None, capsules: Capsules, joint: int, scale: float) -> None:
    body.explicitinertial, body.mass, body.ipos, inertia = True, LEAST_MASS, (0, 0, 0), LEAST_INERTIA * rot.IDENTITY
    if part:
        body.mass, body.ipos = max(part.kilograms, LEAST_MASS), part.centre * scale
        inertia = inertia + part.kilograms * scale**2 * part.gyration
    moments, axes = np.linalg.eigh(inertia)
    own = capsules.joints == joint
    reaches = rot.length(scale * capsules.ends[own] - body.ipos)[..., 0] + scale * capsules.radii[own, None]
    moments += max(LEAST_GYRATION * body.mass * reaches.max(initial=0) ** 2 - moments.max(), 0)
    body.inertia, body.iquat = moments, Rotation.from_matrix(axes * np.linalg.det(axes)).as_quat(scalar_first=True)

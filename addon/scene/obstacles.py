"""Chosen meshes over time, as a simulation meets them."""

from typing import Any

import numpy as np

from ...model_server.arrays import Array
from ...model_server.errors import PoiseError
from ...model_server.ragdoll.scenery import Obstacle
from ...model_server.steps import Steps, as_part, in_parts
from .meshes import playing

MATRICES_A_STEP, VERTICES_A_STEP = 200, 200_000
PROBE_SPACING, MOST_PROBES = 12, 50  # samples between looks at whether a mesh changes its shape
RIGID = 1e-5  # of its size
MOST_VERTICES = 30_000_000  # over all samples of a mesh that changes its shape


def read_obstacles(objects: list[Any], frames: Array, times: Array) -> Steps[list[Obstacle]]:
    def matrices_of(part: slice) -> Array:
        with playing(objects) as player:
            return np.array([player.matrices(frame) for frame in frames[part]])

    matrices = np.concatenate((yield from as_part(in_parts(len(frames), MATRICES_A_STEP, matrices_of), 0, 0.3)))
    shares, found = np.linspace(0.3, 1, len(objects) + 1), []
    for place, item in enumerate(objects):
        found.append((yield from as_part(_read(item, matrices[:, place], frames, times), *shares[place : place + 2])))
    return [obstacle for obstacle in found if len(obstacle.triangles)]


def _read(item: Any, matrices: Array, frames: Array, times: Array) -> Steps[Obstacle]:
    if not np.isfinite(matrices).all():
        raise PoiseError(f'"{item.name}" has a transform that is not a finite number. Correct its keys.')
    fullest = int(np.abs(np.linalg.det(matrices)).argmax())
    with playing([item]) as player:
        shape, triangles = _merged(player.meshes(frames[fullest]))

    def shapes_at(samples: Array) -> Steps[Array]:
        def read(part: slice) -> list[Array]:
            with playing([item]) as player:
                shapes = [_merged(player.meshes(frame))[0].astype(np.float32) for frame in frames[samples[part]]]
            if any(len(one) != len(shape) for one in shapes):
                raise PoiseError(
                    f'"{item.name}" gains or loses vertices as it plays. Choose a collider that keeps its vertices.'
                )
            return shapes

        return np.concatenate((yield from in_parts(len(samples), VERTICES_A_STEP // (len(shape) + 2000) + 1, read)))

    if (matrices == matrices[0]).all():
        rigid = Obstacle.still(shape, triangles)
    else:
        rigid = Obstacle(triangles, shape[None], matrices @ np.linalg.pinv(matrices[fullest]), times)
    if not len(shape) or not _may_deform(item):
        return rigid
    count = min(len(frames) // PROBE_SPACING + 2, MOST_PROBES)
    probes = np.linspace(0, len(frames) - 1, count).round().astype(int)
    seen = yield from as_part(shapes_at(probes), 0, 0.2)
    slack = RIGID * (np.ptp(shape, axis=0).max() + np.abs(shape).max())
    if all(np.abs(rigid.placed(probe) - one).max() <= slack for probe, one in zip(probes, seen, strict=True)):
        return rigid
    if len(shape) * len(frames) > MOST_VERTICES:
        raise PoiseError(
            f'"{item.name}" changes its shape, and has too many vertices to follow over this range. '
            "Choose a coarser stand-in, or a shorter range."
        )
    vertices = yield from as_part(shapes_at(np.arange(len(frames))), 0.2, 1)
    return Obstacle(triangles, vertices, np.eye(4)[None], times)


def _may_deform(item: Any) -> bool:
    return item.type != "MESH" or item.instance_type != "NONE" or bool(item.modifiers or item.data.shape_keys)


def _merged(meshes: list[Any]) -> tuple[Array, Array]:
    firsts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes)])
    triangles = [mesh.triangles + first for mesh, first in zip(meshes, firsts, strict=False)]
    vertices = [mesh.vertices for mesh in meshes]
    return np.concatenate([np.zeros((0, 3)), *vertices]), np.concatenate([np.zeros((0, 3), dtype=int), *triangles])

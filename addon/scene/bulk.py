"""How thick a character's torso is, measured on its skin and kept until that changes."""

from typing import Any

import numpy as np

from ...model_server.motion.motion import Motion
from ...model_server.rigs import roles
from ...model_server.rigs.torso_bulk import TorsoBulk, measure_bulk
from .build import KEPT_BUILDS, Build
from .caches import forget_with_file
from .rig import Rig
from .skin import skin_points, skins_of

SIGN_VERTICES = 8  # of each mesh, which show that it was reshaped

_measured: dict[Build, tuple[list[Any], TorsoBulk | None]] = {}
forget_with_file(_measured.clear)


def bulk_of(rig: Rig) -> TorsoBulk | None:
    """None if no mesh follows the torso."""
    if not (signs := [_signs_of_change(mesh) for mesh in skins_of(rig.armature)]):
        return None
    if rig.build not in _measured or _measured[rig.build][0] != signs:
        if len(_measured) >= KEPT_BUILDS:
            _measured.clear()
        _measured[rig.build] = signs, _measure(rig)
    return _measured[rig.build][1]


def _signs_of_change(mesh: Any) -> tuple[object, ...]:
    vertices = mesh.data.vertices
    some = [vertices[index].co[:] for index in range(0, len(vertices), len(vertices) // SIGN_VERTICES + 1)]
    return mesh.session_uid, len(vertices), len(mesh.vertex_groups), mesh.matrix_basis.copy(), some


def _measure(rig: Rig) -> TorsoBulk | None:
    build, bones = rig.build, rig.mapping.rig_map.bones
    to_armature = np.array(rig.armature.matrix_world.inverted_safe())
    torso = {bones[role] for role in ("hips", *roles.numbered("spine", bones), "chest") if role in bones}
    forearm = build.layout.bones[build.joints.bones[rig.body.arms[0].middle]].name
    skins = (
        skin_points(rig.armature, names) @ to_armature[:3, :3].T + to_armature[:3, 3] for names in (torso, [forearm])
    )
    positions = build.layout.rest[build.joints.bones, :3, 3][None] * build.scale
    rest = Motion.from_world(rig.body.skeleton, np.zeros(1), positions, Motion.at_rest(rig.body.skeleton).rotations)
    return measure_bulk(rig.body, rest, *(points * build.scale for points in skins))

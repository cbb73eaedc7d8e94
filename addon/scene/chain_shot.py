"""An armature's chains over a shot: read into the model layer's terms, swung, and turned back into channels."""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.errors import PoiseError
from ...model_server.ground.site import Site
from ...model_server.motion import rotations as rot
from ...model_server.motion.motion import Motion
from ...model_server.motion.rotation_modes import AXIS_ANGLE, QUATERNION
from ...model_server.secondary.chain import Chain, Surroundings, turns_onto
from ...model_server.secondary.girth import link_radii, strip_widths
from ...model_server.secondary.limbs import chain_points
from ...model_server.steps import Steps
from . import meshes, world
from .bodiless import Bodiless
from .chain_flesh import flesh_of
from .chain_keys import land_chains, showing
from .chain_shapes import Shape
from .chains import is_humanoid
from .channels import ROTATION, Channel, Channels
from .layers import layer_of, why_unheard
from .layout import Layout, orientations
from .reader import Snapshot
from .shot import Shot, checked_floor, ground_of
from .stepwise import snapshot_in_steps

NO_FLOOR = 1e3  # character sizes below it
SAME_FLOOR = 0.2  # character sizes
# How far one fitted channel may move a chain's tip, in character sizes, and turn its bone at most.
TOLERANCE, COARSEST = 0.001, 0.006


class ChainShot:
    """`state` shows the chains that have been landed so far."""

    state: Snapshot

    def __init__(self, shot: Shot, shapes: Sequence[Shape], skin: dict[str, Array]) -> None:
        self.shot, self.armature, self._shapes, self._skin = shot, shot.rig.armature, shapes, skin
        bones = self.armature.data.bones
        heads = np.reshape([bone.head_local for bone in bones if bone.use_deform], (-1, 3))
        outline = np.concatenate([heads, *(shape.rest for shape in shapes), *skin.values()])
        # What stands for the leg length, in the armature's units.
        self.size = shot.rig.build.leg_length if is_humanoid(shot.rig) else float(np.ptp(outline, axis=0).max()) / 2
        self._swinging = {name for shape in shapes if not shape.joints for name in shape.moved}
        self.flesh = flesh_of(shot.rig, skin, self._swinging, self.size)
        names = [*(name for shape in shapes for name in shape.bones), *self.flesh.bones]
        if any(shape.joints for shape in shapes):
            names += [bone.name for bone in shot.rig.build.layout.bones]
        self.layout = Layout.around(self.armature, names)
        self.times = shot.frames / world.frame_rate()

    def read(self) -> Steps[None]:
        armature, frames, layout = self.armature, self.shot.frames, self.layout
        self.state = self._start = yield from snapshot_in_steps(armature, layout, frames)
        placings = self.state.world[:, None] @ self.state.pose
        if not np.isfinite(placings).all():
            raise PoiseError(f'"{armature.name}" has a channel that is not a finite number. Correct its keys.')
        if (flat := np.abs(np.linalg.det(self.state.world)) == 0).any():
            raise PoiseError(
                f'"{armature.name}" is scaled to nothing at frame {frames[flat][0]:g}. Leave that frame out.'
            )
        self._layer = layer_of(armature, layout, frames)
        if reason := self._layer.obstacle if self._layer else why_unheard(armature):
            raise PoiseError(reason)
        self.scale = float(np.median(np.abs(np.linalg.det(placings[:: len(frames) // 20 + 1])))) ** (1 / 3)
        self.floor = self._floor()

    def chain(self, shape: Shape, body: Motion | None = None) -> Chain:
        """As the animation and the chains above it move it. A part of the `body` takes its joints from that."""
        state, layout = self.state, self.layout
        if body is None:
            points = self._placed([*shape.bones, shape.bones[-1]], shape.rest[:, None])[:, :, 0]
        else:
            points = chain_points(self.shot.rig.body, body, shape.joints)
        if not np.median(rot.length(np.diff(points, axis=1)), axis=0).min() > 0:
            raise PoiseError(f'The chain from "{shape.bones[0]}" is scaled to nothing. Give it a size, or remove it.')
        parent = layout.parents[layout.index[shape.bones[0]]]
        turned = state.turns[:, parent] @ orientations(layout.rest[parent]).T if parent >= 0 else rot.IDENTITY
        skin = np.concatenate(
            [np.zeros((0, 3)), *(self._skin[name] for name in sorted(shape.moved) if name in self._skin)]
        )
        radii = (
            np.full(len(shape.bones), shape.spring.thickness)
            if shape.spring.thickness
            else self.scale * link_radii(shape.rest, skin)
        )
        meets = np.array([name not in shape.moved for name in self.flesh.bones], dtype=bool)
        carrier = state.object_turn @ turned @ state.object_turn[0].T
        widths = np.zeros((len(shape.bones), 3))
        if shape.spring.sheet:
            others = [
                one.rest for one in self._shapes if one is not shape and one.spring.sheet and one.above == shape.above
            ]
            widths = strip_widths(shape.rest, skin, others)
        placed = np.diff(self._placed(shape.bones, np.stack([0 * widths, widths], axis=1)), axis=2)[:, :, 0]
        return Chain(
            points,
            carrier,
            self.scale * shape.rest,
            radii,
            placed,
            self.scale * widths,
            meets,
            shape.spring,
            body is not None,
        )

    def surroundings(self, chains: Sequence[Chain]) -> Surroundings:
        settings, flesh = self.shot.settings, self.flesh
        capsules = self._placed(flesh.bones, flesh.ends)

        def level(points: Array, _frames: int | slice) -> Array:
            return np.full(points.shape[:-1], self.floor)

        ground: Any = level
        if choice := settings["ground"] or ground_of(self.shot):
            objects = meshes.chosen_objects(choice, self.armature)
            triangles = meshes.joined(meshes.read_meshes(objects, float(self.shot.frames[0])))
            points = np.concatenate([capsules.mean(axis=2), *(chain.points for chain in chains)], axis=1)
            ground = Site.along(triangles, self.times, points, self.floor, self.scale * self.size).under
        gravity, wind = world.gravity_vector(bpy.context.scene), np.array(settings["wind"])
        return Surroundings(capsules, self.scale * flesh.ends, self.scale * flesh.radii, ground, gravity, wind)

    def land(self, shapes: Sequence[Shape], chains: Sequence[Chain], swung: Sequence[Array]) -> Steps[Array]:
        """Returns (chains,) the angle by which each misses its swing."""
        rows = [self.layout.index[name] for shape in shapes for name in shape.bones]
        turns = np.concatenate(
            [turns_onto(chain.directions, one) for chain, one in zip(chains, swung, strict=True)], axis=1
        )
        placing = self.state.object_turn[:, None]
        wanted = rot.inverse(placing) @ turns @ placing @ self.state.turns[:, rows]
        self.state, misses = yield from land_chains(self.armature, self.layout, self.state, rows, wanted)
        return np.maximum.reduceat(misses, np.cumsum([0, *(len(shape.bones) for shape in shapes[:-1])]))

    def show(self, channels: Channels) -> Steps[None]:
        """Take on values for the active action."""
        own = self._in_action(self.state.values).copy()
        for channel, values in channels.items():
            own[:, *self.layout.cells[channel]] = values
        shown = self._layer.to_shown(own) if self._layer else own
        self.state = yield from showing(self.armature, self.layout, self.state, shown)

    def channels(self, shapes: Sequence[Shape]) -> tuple[Channels, Channels, dict[Channel, float]]:
        """The chains' rotations as wanted and as they are, and their tolerances."""
        layout, limits = self.layout, {}
        for shape in shapes:
            reaches = np.cumsum(rot.length(np.diff(shape.rest, axis=0))[::-1, 0])[::-1]
            for name, reach in zip(shape.bones, reaches, strict=True):
                is_halved = layout.modes[layout.index[name]] in (QUATERNION, AXIS_ANGLE)
                limits[layout.index[name]] = min(TOLERANCE * self.size / reach, COARSEST) / (1 + is_halved)
        cells = {
            channel: (row, column)
            for channel, (row, column) in layout.cells.items()
            if row in limits and ROTATION.start <= column < ROTATION.stop and layout.free[row, column]
        }
        wanted, present = (self._in_action(state.values) for state in (self.state, self._start))
        return (
            {channel: wanted[:, *cell] for channel, cell in cells.items()},
            {channel: present[:, *cell] for channel, cell in cells.items()},
            {channel: float(limits[row]) for channel, (row, _) in cells.items()},
        )

    def _in_action(self, shown: Array) -> Array:
        return self._layer.to_action(shown) if self._layer else shown

    def _placed(self, bones: Sequence[str], points: Array) -> Array:
        """(frames, bones, n, 3) in the world, from points (bones, n, 3) at rest that each bone carries."""
        rows = [self.layout.index[name] for name in bones]
        matrices = self.state.world[:, None] @ self.state.pose[:, rows] @ np.linalg.inv(self.layout.rest[rows])
        return points @ rot.inverse(matrices[..., :3, :3]) + matrices[:, :, None, :3, 3]

    def _floor(self) -> float:
        """The chosen one, or where the body stands at rest, unless it goes lower. Chains alone have none."""
        state, size = self.state, self.scale * self.size
        if chosen := self.shot.settings["floor"]:
            height = world.floor_height(chosen, (state.world[0] @ state.pose[0, -1])[:3, 3])
            return checked_floor(height, (state.world[:, None] @ state.pose)[..., 2, 3].max(), self.armature)
        if not self.flesh.bones:
            return float(state.world[:, 2, 3].min()) - NO_FLOOR * size
        up, radii = state.world[0, 2], self.scale * self.flesh.radii[:, None]
        lowest = float((self._placed(self.flesh.bones, self.flesh.ends)[..., 2] - radii).min())
        rig = self.shot.rig
        lies_on_chains = not isinstance(rig, Bodiless) and not rig.anatomy.legs  # as a snake does on its tail
        soles = [self._skin[name] @ up[:3] for name in self._skin if lies_on_chains or name not in self._swinging]
        at_rest = float(np.concatenate(soles or list(self.flesh.ends @ up[:3] - radii)).min() + up[3])
        is_near = abs(lowest - at_rest) < SAME_FLOOR * size
        return at_rest if is_near or (lowest > at_rest and not is_humanoid(rig)) else lowest

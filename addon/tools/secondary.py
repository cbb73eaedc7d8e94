"""The Secondary Motion pass."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ...model_server.arrays import Array
from ...model_server.ground.smoothing import seconds_from
from ...model_server.motion import rotations as rot
from ...model_server.motion.easing import ease
from ...model_server.secondary.chain import Chain
from ...model_server.secondary.limbs import with_swing
from ...model_server.secondary.simulate import swing
from ...model_server.steps import Steps, as_part, in_parts
from ..scene import channels
from ..scene.chain_flesh import skin_by_bone
from ..scene.chain_shapes import Shape, shape_of
from ..scene.chain_shot import ChainShot
from ..scene.chains import Chains
from ..scene.channels import Channel, Channels
from ..scene.keys import SAME_FRAME
from ..scene.pin_pass import pinned_joints
from ..scene.rig import Rig
from ..scene.shot import NothingToDo, Rank, Result, Shot, Tool
from ..scene.stepwise import Reading

BLEND = 0.3  # seconds in which a chain leaves the keys, or returns to them
ON_THE_FLOOR = 0.15  # leg lengths, under which a hand or foot bears weight and is not loose
NOTICED_MISS = 0.1  # radians
OPEN_LOOP = 0.05  # lengths of the chain


def _secondary(shot: Shot) -> Steps[Result]:
    bones, chains = shot.rig.armature.data.bones, Chains(shot.rig)
    lost = [name for chain in shot.settings["chains"] for name in chain["bones"] if name not in bones]
    notes = [
        f'The bone "{name}" was renamed or deleted, so its chain does not swing. Add it again.' for name in lost[:1]
    ]
    whole = [chain for chain in shot.settings["chains"] if not set(chain["bones"]).intersection(lost)]
    if not whole:
        raise NothingToDo(notes[0])
    skin = yield from as_part(skin_by_bone(shot.rig.armature), 0, 0.05)
    shapes = yield from as_part(in_parts(len(whole), 1, lambda at: shape_of(chains, whole[at.start], skin)), 0.05, 0.1)
    run = _Run(ChainShot(shot, shapes, skin), notes)
    yield from as_part(run.scene.read(), 0.1, 0.2)
    limbs, others = ([shape for shape in shapes if bool(shape.joints) == kind] for kind in (True, False))
    wanted: Channels = {}
    present: Channels = {}
    done = 0.2 + 0.8 * len(limbs) / len(shapes)
    if limbs:
        wanted, present = yield from as_part(run.limbs(limbs), 0.2, (0.2 + 3 * done) / 4)
        if others:
            yield from as_part(run.scene.show(wanted), (0.2 + 3 * done) / 4, done)
    for generation in _generations(others):
        start, done = done, done + 0.8 * len(generation) / len(shapes)
        yield from as_part(run.bones(generation), start, min(done, 1))
    turned, unturned, tolerances = run.scene.channels(others)
    partial = np.zeros(0) if limbs else shot.poses  # a tail needs no key just because the body has one
    return Result(
        wanted | turned, present | unturned, notes, tolerances=tolerances, holds_ends=run.closed, partial=partial
    )


class _Run:
    def __init__(self, scene: ChainShot, notes: list[str]) -> None:
        self.scene, self.shot, self.notes = scene, scene.shot, notes
        frames, poses = self.shot.frames, self.shot.poses
        self.loop = self.shot.settings["loop"]
        # Where the animation goes on beyond the range, the chains have to meet it.
        before, after = (poses < frames[0] - SAME_FRAME).any(), (poses > frames[-1] + SAME_FRAME).any()
        self.closed = bool(before and not self.loop), bool(after and not self.loop)

    def bones(self, shapes: Sequence[Shape]) -> Steps[None]:
        chains = [self.scene.chain(shape) for shape in shapes]
        swung = yield from as_part(self._swung(shapes, chains, [False] * len(chains)), 0, 0.7)
        misses = yield from as_part(self.scene.land(shapes, chains, swung), 0.7, 1)
        self.notes += [
            f'The chain from "{shape.bones[0]}" does not follow its keys. Check its locks, constraints and drivers.'
            for shape, miss in zip(shapes, misses, strict=True)
            if miss > NOTICED_MISS
        ][:1]

    def limbs(self, shapes: Sequence[Shape]) -> Steps[tuple[Channels, Channels]]:
        body = self.shot.rig.body
        reading = yield from as_part(Reading.of(self.shot.rig, self.shot.frames), 0, 0.2)
        motion, generations = reading.motion, list(_generations(shapes))
        for done, generation in enumerate(generations):
            chains = [self.scene.chain(shape, motion) for shape in generation]
            holding = [self._holding(shape, motion.positions) for shape in generation]
            shares = 0.2 + 0.5 * np.array([done, done + 1]) / len(generations)
            swung = yield from as_part(self._swung(generation, chains, holding), *shares)
            for shape, directions in zip(generation, swung, strict=True):
                motion = with_swing(body, motion, shape.joints, directions)
        return (yield from as_part(reading.solved(motion), 0.7, 1))

    def _holding(self, shape: Shape, positions: Array) -> Array:
        """(frames,) where a hand or foot that the chain moves is on the floor, or pinned."""
        body, pinned = self.shot.rig.body, pinned_joints(self.shot)
        ends = [limb.end for limb in body.limbs if body.skeleton.ancestry[limb.end, shape.joints[0]]]
        ground = self.scene.surroundings([]).ground(positions[:, ends], slice(None))
        holding = (positions[:, ends, 2] - ground < ON_THE_FLOOR * body.leg_length).any(axis=1)
        return np.any(
            [holding, *(pinned[name] for end in ends if (name := body.skeleton.names[end]) in pinned)], axis=0
        )

    def _swung(self, shapes: Sequence[Shape], chains: Sequence[Chain], holding: Sequence[Any]) -> Steps[list[Array]]:
        """Each chain's directions, which meet the animation's on the frames where it is `holding`."""
        times = self.scene.times
        swung = yield from swing(chains, times, self.scene.surroundings(chains), loop=self.loop)
        ends = np.zeros(len(times), dtype=bool)
        ends[[0, -1]] = self.closed
        for place, (shape, chain, held) in enumerate(zip(shapes, chains, holding, strict=True)):
            free = ease(seconds_from(times, ends | held) / BLEND)[:, None, None]
            swung[place] = rot.unit(chain.directions + free * (swung[place] - chain.directions))
            lap = (chain.points[0] - chain.points[0, 0]) @ chain.carrier[0] @ chain.carrier[-1].T
            if (
                self.loop
                and np.abs(chain.points[-1] - chain.points[-1, 0] - lap).max() > OPEN_LOOP * chain.lengths.sum()
            ):
                self.notes.append(
                    f'The keys of "{shape.bones[0]}" do not loop. End the range on the pose it starts with.'
                )
        return swung


def _generations(shapes: Sequence[Shape]) -> Iterator[list[Shape]]:
    """A chain that hangs from another swings after it."""
    depths = [sum(other.carries(shape) for other in shapes if other is not shape) for shape in shapes]
    for depth in sorted(set(depths)):
        yield [shape for shape, own in zip(shapes, depths, strict=True) if own == depth]


def _chain_channels(rig: Rig, settings: dict[str, Any]) -> Iterator[Channel]:
    posed = rig.armature.pose.bones
    for name in (name for chain in settings["chains"] for name in chain["bones"] if name in posed):
        columns = channels.columns_of(channels.bone_path(name) + ".", posed[name].rotation_mode)
        yield from (channel for channel in columns if ".rotation_" in channel[0][len(channels.bone_path(name)) :])


TOOLS = {
    "secondary": Tool(
        _secondary,
        moves_keys=True,
        needs_poses=False,
        more_channels=_chain_channels,
        needs_body=False,
        on_top=True,
        is_whole=True,
        rank=lambda settings: Rank.IN_THE_SET if settings["moves_body"] else Rank.FOLLOWING,
    )
}

"""Writing a pass's channels in steps, and holding the fitted curves to a distance in the world."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import minimum_filter1d

from ...model_server.arrays import Array
from ...model_server.motion import rotations as rot
from ...model_server.steps import Steps, as_part, in_parts
from .curves import Limits, Values
from .rig import Rig
from .workspace import Workspace

# How far one fitted channel may move the body, in leg lengths, unless a pass has its own tolerance.
TOLERANCE = 0.0015
VALUES_A_STEP = 100_000  # channels times frames that are fitted and written in one step
FRAMES_A_STEP = 250
MOST_ROUNDS = 8
TIGHTENING = 0.75  # beyond what the miss calls for, so that few rounds are needed


def channels_a_step(frames: Array) -> int:
    return max(VALUES_A_STEP // len(frames), 1)


@dataclass(frozen=True, eq=False)
class Writing:
    """What to write over `frames` of the action."""

    work: Workspace
    frames: Array
    channels: Values
    forced: Values  # each channel's frames that get a key, as flags
    keep_added: bool
    is_loop: bool = False

    def fitted(self, tolerances: Limits) -> Steps[None]:
        """Write the channels that `tolerances` names."""
        names = [channel for channel in self.channels if channel in tolerances]

        def write(part: slice) -> None:
            values = {channel: self.channels[channel] for channel in names[part]}
            self.work.write(self.frames, values, tolerances, self.forced, self.keep_added, self.is_loop)

        yield from in_parts(len(names), channels_a_step(self.frames), write)

    def within(self, rig: Rig, distance: float, tolerances: Limits) -> Steps[None]:
        """Write curves on which no joint is farther than `distance` from where a key on every frame puts it.

        The errors of a limb's channels add up, so Blender plays the fit, and it is tightened where it strays.
        """
        baked = replace(self, forced=dict.fromkeys(self.channels, np.ones(len(self.frames), dtype=bool)))
        yield from as_part(baked.fitted(tolerances), 0, 0.15)
        exact = yield from as_part(self._played(rig), 0.15, 0.3)
        skeleton = rig.anatomy.skeleton
        tightness = np.ones((len(self.frames), len(skeleton)))
        # An IK control of a hand or foot also moves the elbow or knee above it.
        moves = skeleton.ancestry.astype(bool)
        for limb in rig.build.joints.limbs:
            moves[limb.middle, limb.end] = True
        for leg in rig.creature.legs if rig.creature else ():
            moves[leg.joints[1:], leg.end] = True
        joints = {one: skeleton.index[role] for one, role in rig.channel_roles.items() if one in self.channels}
        yield from as_part(self.fitted({one: tolerances[one] for one in self.channels if one not in joints}), 0.3, 0.3)
        loose = np.ones(len(skeleton), dtype=bool)
        for done in range(MOST_ROUNDS):
            start, middle, end = 1 - 0.7 * 0.6 ** (done + np.array([0, 0.5, 1]))
            limits = {name: tolerances[name] * tightness[:, joint] for name, joint in joints.items() if loose[joint]}
            yield from as_part(self.fitted(limits), start, middle)
            played = yield from as_part(self._played(rig), middle, end)
            misses = rot.length(played - exact)[..., 0] / distance
            blame = np.stack([misses[:, moved].max(axis=1) for moved in moves.T], axis=1)
            loose = (blame > 1).any(axis=0)
            if not loose.any():
                return
            cut = np.where(blame > 1, TIGHTENING ** (done + 1) / np.maximum(blame, 1), 1)
            tightness *= minimum_filter1d(cut, 3, axis=0)

    def _played(self, rig: Rig) -> Steps[Array]:
        frames = self.work.slot.to_scene(self.frames)
        order = slice(None, None, -1 if self.work.slot.is_reversed else 1)
        yield 0.0
        parts = yield from in_parts(
            len(frames), FRAMES_A_STEP, lambda part: rig.read(frames[part][order]).motion.positions[order]
        )
        return np.concatenate(parts)

"""What the inbetweening network sees and says. Training and inference share this code.

A pose is 41 vectors in leg lengths: the X and Z axes of each standard joint, then the point between
the thighs and both ankles. Height 0 is a standing ankle's. Joint positions are linear in these.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.motion import Motion
from ..rigs import standard
from ..rigs.humanoid import Humanoid

JOINTS = len(standard.NAMES)
PELVIS, ANKLES, POINTS = 2 * JOINTS, slice(2 * JOINTS + 1, None), slice(2 * JOINTS, None)
VECTORS = 2 * JOINTS + 3
# A gap's context is six keys: two before it, its own two, and two after it.
CONTEXT, START, END = 6, 2, 3
LONGEST_GAP = 2.4  # seconds, in training
CONTACT_BINS = 24
TERMS, RANK, CARRIED_TERMS = 14, 56, 6
# Body parts that each get their own weights for carrying the neighbouring keys' movement into the gap.
PARTS = 6
PART_OF_VECTOR = np.array([*np.repeat([1] * 5 + [2] * 4 + [3] * 4 + [4] * 3 + [5] * 3, 2), 0, 4, 5])
OUTPUT_SIZES = (TERMS * RANK, CARRIED_TERMS * (CONTEXT - 1) * PARTS, 2 * CONTACT_BINS)


def encode_poses(body: Humanoid, motion: Motion, floor: float) -> Array:
    """(frames, VECTORS, 3)."""
    axes = standard.to_axes(standard.conversion(body).to_standard(motion.rotations))
    pelvis = motion.positions[:, [leg.upper for leg in body.legs]].mean(axis=1, keepdims=True)
    points = np.concatenate([pelvis, motion.positions[:, body.feet]], axis=1) - (floor + body.ankle_height) * rot.UP
    return np.concatenate([axes.reshape(len(motion), -1, 3), points / body.leg_length], axis=1)


def axes_of(poses: Array) -> Array:
    return poses[..., :PELVIS, :].reshape(*poses.shape[:-2], JOINTS, 2, 3)


def mirror_poses(poses: Array) -> Array:
    axes = standard.mirror_axes(axes_of(poses)).reshape(*poses.shape[:-2], -1, 3)
    points = poses[..., [PELVIS, PELVIS + 2, PELVIS + 1], :] * np.array([-1, 1, 1], dtype=poses.dtype)
    return np.concatenate([axes, points], axis=-2)


def _positions_from_vectors() -> Array:
    bones = np.zeros((JOINTS, VECTORS))
    bones[0, PELVIS] = 1
    for joint, parent in enumerate(standard.SKELETON.parents[1:], 1):
        bones[joint, 2 * parent : 2 * parent + 2] = standard.SKELETON.offsets[joint, ::2]
    return standard.SKELETON.ancestry @ bones


POSITIONS = _positions_from_vectors()  # (JOINTS, VECTORS): POSITIONS @ pose places the standard skeleton


@dataclass(frozen=True)
class Gaps:
    """A batch of gaps, each seen from its first key's place and heading."""

    keys: Array  # (gaps, CONTEXT, VECTORS, 3) in the world; a missing key repeats its inner neighbour
    spans: Array  # (gaps, CONTEXT - 1) seconds from each key to the next; 0 beside a missing key

    @property
    def durations(self) -> Array:
        return self.spans[:, START]

    def headings(self) -> Array:
        """(gaps, 3, 3). `vectors @ headings` turns world vectors into the gap's own frame."""
        left = self.keys[:, START, 0] + 0.5 * self.keys[:, START, 2 * standard.NAMES.index("chest")]
        return rot.about_z(np.arctan2(left[:, 1], left[:, 0])).astype(self.keys.dtype)

    def inputs(self, contacts: Array) -> tuple[Array, Array]:
        """The network's inputs, and the steps between keys (gaps, CONTEXT - 1, VECTORS, 3) that they hold.

        `contacts` (gaps, 2, CONTACT_BINS) is 1 for a planted foot, -1 for a moving one, or all 0 if unknown.
        """
        count, headings = len(self.keys), self.headings()
        keys = (self.keys.reshape(count, -1, 3) @ headings).reshape(self.keys.shape)
        # Velocity between close keys and displacement between distant ones, at a like scale.
        steps = np.diff(keys, axis=1) * (1 + 0.4 / np.maximum(self.spans, 1e-2))[..., None, None]
        ends = keys[:, START : END + 1].copy()
        ends[:, :, POINTS, :2] -= ends[:, :, PELVIS : PELVIS + 1, :2].copy()
        present = self.spans > 0
        timing = [present, self.spans, np.log(np.maximum(self.spans, 1e-2) * 2) * present]
        travel = np.log(rot.length(np.diff(keys[:, :, POINTS], axis=1)) + 0.01) * present[..., None, None]
        parts = [ends, steps, *timing, travel, contacts]
        return np.concatenate([part.reshape(count, -1) for part in parts], axis=1, dtype=np.float32), steps


def term_scales(durations: Array) -> Array:
    """(gaps, TERMS) the usual size of each sine term, so that the network's outputs are near one."""
    half_periods = durations[:, None] / np.arange(1, TERMS + 1)
    return (0.3 * half_periods**1.3 / (half_periods**1.3 + 0.5)).astype(np.float32)


def sine_basis(shares: Array) -> Array:
    """(..., TERMS) curves that are zero at both keys, at these shares of the way through a gap."""
    return np.sin(np.pi * shares[..., None] * np.arange(1, TERMS + 1, dtype=shares.dtype))

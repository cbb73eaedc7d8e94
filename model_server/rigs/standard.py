"""The models' skeleton, and conversion between it and any humanoid.

Rotations are world rotations from the T-pose, so they carry over whatever the proportions are.
Only the torso needs thought, since rigs have any number of spine and neck bones.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.skeleton import Skeleton
from . import roles
from .humanoid import Humanoid

# An average adult, in leg lengths, with the hips between the thighs. Trained weights depend on these.
_TORSO = {"hips": (0, 0, 1.095), "spine": (0, 0, 0.2), "chest": (0, 0, 0.16), "neck": (0, 0, 0.28), "head": (0, 0, 0.1)}
_ARM = {"shoulder": (0.05, 0, 0.23), "upper_arm": (0.13, 0, -0.02), "forearm": (0.33, 0, 0), "hand": (0.29, 0, 0)}
_LEG = {"thigh": (0.11, 0, 0), "shin": (0, 0, -0.5), "foot": (0, 0, -0.5)}
_OFFSETS = _TORSO | {
    f"{part}.{side}": (sign * x, y, z)
    for limb in (_ARM, _LEG)
    for side, sign in zip(roles.SIDES, (1, -1), strict=True)
    for part, (x, y, z) in limb.items()
}
NAMES = tuple(_OFFSETS)
_PARENTS = tuple(-1 if parent is None else NAMES.index(parent) for parent in roles.tree(NAMES).values())
SKELETON = Skeleton(NAMES, _PARENTS, np.array(list(_OFFSETS.values()), dtype=float))
BODY = Humanoid(SKELETON)
MIRRORED = np.array([NAMES.index(roles.mirrored(name)) for name in NAMES])
MID_SPINE = 0.42  # of the way from the thighs to the shoulders


@dataclass(frozen=True, eq=False)
class Conversion:
    """How one humanoid's joints correspond to the standard ones."""

    sources: Array  # (standard joints,) the body joint whose rotation each takes
    offsets: Array  # (standard joints, 3) the standard tree with this body's proportions
    # Each body joint turns like a mix of two standard joints, or has no counterpart and follows its parent.
    lower: Array
    upper: Array
    share: Array

    def to_standard(self, world: Array) -> Array:
        return world[..., self.sources, :, :]

    def from_standard(self, standard: Array) -> Array:
        """The body's world rotations. Toes and fingers stay straight."""
        world = standard[..., self.lower, :, :]
        mixed = np.flatnonzero(self.share)
        if len(mixed):
            ends = standard[..., self.upper[mixed], :, :]
            world[..., mixed, :, :] = rot.slerp(world[..., mixed, :, :], ends, self.share[mixed])
        return world

    @cached_property
    def mixes(self) -> Array:
        """(body joints, standard joints): `from_standard` as weights, for axes."""
        whole = np.eye(len(NAMES))
        return whole[self.lower] + self.share[:, None] * (whole[self.upper] - whole[self.lower])


@lru_cache(maxsize=32)
def conversion(body: Humanoid) -> Conversion:
    skeleton = body.skeleton
    index, rest = skeleton.index, skeleton.rest
    torso = [index[role] for role in ("hips", *roles.numbered("spine", index), "chest") if role in index]
    neck = [index[role] for role in (*roles.numbered("neck", index), "head")]
    middle = _middle_of_spine(body, torso)
    own = {name: index[name] for name in NAMES if name in index} | {"spine": torso[middle], "chest": torso[-1]}
    if len(neck) > 1:
        own["neck"] = neck[0]
    stand_ins = {"neck": "head", "shoulder.L": "upper_arm.L", "shoulder.R": "upper_arm.R"}
    points = rest[[own[name if name in own else stand_ins[name]] for name in NAMES]]

    mixes = {joint: (name, name, 0.0) for name, joint in own.items()} | {0: ("hips", "hips", 0.0)}
    runs = (("hips", "spine", torso[: middle + 1]), ("spine", "chest", torso[middle:]), ("neck", "head", neck))
    for lower, upper, chain in runs:
        mixes |= {joint: (lower, upper, step / (len(chain) - 1)) for step, joint in enumerate(chain[1:-1], 1)}
    followers = [joint for joint in range(len(skeleton)) if joint not in mixes]
    for joint in followers:
        mixes[joint] = mixes[skeleton.parents[joint]]
    lowers, uppers, shares = zip(*(mixes[joint] for joint in range(len(skeleton))), strict=True)
    return Conversion(
        sources=np.array([own.get(name, torso[-1]) for name in NAMES]),
        offsets=points - points[SKELETON.parent_index],
        lower=np.array([NAMES.index(name) for name in lowers]),
        upper=np.array([NAMES.index(name) for name in uppers]),
        share=np.array(shares),
    )


def _middle_of_spine(body: Humanoid, torso: list[int]) -> int:
    """The place in `torso` of the bone that stands for the whole mid-spine."""
    if len(torso) < 3:
        return 0
    heights = body.skeleton.rest[:, 2]
    low, high = heights[body.legs[0].upper], heights[body.arms[0].upper]
    centres = (heights[torso[1:-1]] + heights[torso[2:]]) / 2
    return 1 + int(np.abs(centres - (low + MID_SPINE * (high - low))).argmin())


def to_axes(world: Array) -> Array:
    """(..., joints, 2, 3): each joint's X and Z axes, a form of rotation that is linear and has no seams."""
    return rot.inverse(world)[..., ::2, :]


def from_axes(axes: Array, along_x: tuple[bool, ...] | None = None) -> Array:
    """The nearest rotations that keep the axis along each bone: X on the arms, Z elsewhere.

    `along_x` tells which are the arms' for joints other than the standard ones.
    """
    order, cells, signs = _bone_first(tuple(ALONG_X.tolist()) if along_x is None else along_x)
    ordered = axes.reshape(*axes.shape[:-3], order.size, 3).take(order, -2)
    frames = rot.from_axes(ordered[..., 0, :, :], ordered[..., 1, :, :])
    return frames.reshape(*frames.shape[:-3], cells.size).take(cells, -1) * signs


@lru_cache(maxsize=32)
def _bone_first(along_x: tuple[bool, ...]) -> tuple[Array, Array, Array]:
    """The order that puts the axis along each bone first, and the cells and signs that undo that in a rotation."""
    along, joints = np.array(along_x)[:, None], np.arange(len(along_x))[:, None]
    columns = np.where(along, (0, 2, 1), (1, 2, 0))
    cells = (9 * joints + columns)[:, None] + 3 * np.arange(3)[:, None]
    return (2 * joints + np.where(along, (0, 1), (1, 0))).T, cells, np.where(along, (1.0, -1, 1), 1.0)[:, None]


ALONG_X = np.array([name.partition(".")[0] in roles.ARM for name in NAMES])


def mirror_axes(axes: Array) -> Array:
    """The same pose seen in a mirror across X."""
    return axes[..., MIRRORED, :, :] * np.array([[1, -1, -1], [-1, 1, 1]], dtype=axes.dtype)

"""The parts of the body that can be keyed, or filled, on their own."""

from collections.abc import Collection
from dataclasses import replace
from functools import cache

import numpy as np

from ..motion.limb_ik import reach
from ..motion.motion import Motion
from ..rigs import roles
from ..rigs.humanoid import Humanoid

PARTS = ("hips", "spine", "head", "arm.L", "arm.R", "leg.L", "leg.R")
GROUPS = {"arms": ("arm.L", "arm.R"), "legs": ("leg.L", "leg.R"), "torso": ("hips", "spine")}
_PART_OF_STEM = {"spine": "spine", "chest": "spine", "neck": "head", "head": "head"}


@cache
def part_of(role: str) -> str:
    stem, side = role.partition(".")[0], role.rpartition(".")[2]
    if stem in (*roles.ARM, *roles.FINGERS, *roles.LEG):
        return f"{'leg' if stem in roles.LEG else 'arm'}.{side}"
    return _PART_OF_STEM.get(stem, "hips")


def only_parts(body: Humanoid, filled: Motion, present: Motion, parts: Collection[str]) -> Motion:
    """`present` with these parts from `filled`. Chosen legs put their feet where `filled` has them."""
    chosen = np.array([part_of(name) in parts for name in body.skeleton.names])
    local = np.where(chosen[:, None, None], filled.local, present.local)
    motion = replace(present, root=filled.root if "hips" in parts else present.root, local=local)
    legs = [leg for leg in body.legs if chosen[leg.end]]
    if "hips" in parts or not legs:
        return motion
    feet = [leg.end for leg in legs]
    motion = reach(motion, legs, filled.positions[:, feet], soft=True)
    local = motion.local.copy()
    local[:, feet] = motion.rotations[:, [leg.middle for leg in legs]].swapaxes(-1, -2) @ filled.rotations[:, feet]
    return replace(motion, local=local)

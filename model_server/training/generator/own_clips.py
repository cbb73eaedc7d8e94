"""A user's own motion as takes: BVH files with any joint names, on any floor."""

from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from ...errors import PoiseError
from ...inbetween.features import encode_poses
from ...motion.bvh import read_bvh
from ...motion.contacts import lowest_points, planted_feet
from ...motion.motion import Motion
from ...rigs.automap import automap
from ...rigs.bone_tree import BoneTree
from ...rigs.humanoid import Humanoid
from ..clips import Listing, as_humanoid, read_listings
from .corpus import SHORTEST, Take
from .tuning import style_named


def take_of(body: Humanoid, motion: Motion, style: str) -> Take | None:
    """None if it is too short to learn from."""
    if len(motion) < 4 or np.ptp(motion.times) < SHORTEST - 1e-6:
        return None
    floor = float(np.percentile(lowest_points(body, motion), 10))
    return Take.of(
        encode_poses(body, motion, floor), planted_feet(body, motion), motion.fps, [style_named(style)], style
    )


def bvh_listings(path: Path, style: str | None) -> list[Listing]:
    """Without a `style`, a clips.csv may tell it, and else a file's folder does."""
    if (path / "clips.csv").is_file():
        listings = [item for item in read_listings(path) if item.split == "train"]
    else:
        files = sorted(one for one in path.rglob("*") if one.suffix.lower() == ".bvh") if path.is_dir() else [path]
        listings = [Listing(file, "train", "", None, ()) for file in files]
    if not listings:
        raise PoiseError(f'"{path}" holds no .bvh file to train on.')
    return [replace(item, style=style or item.style or item.path.absolute().parent.name) for item in listings]


def takes_in(listing: Listing) -> list[Take]:
    motion = read_bvh(listing.path)
    skeleton = motion.skeleton
    bones = BoneTree(skeleton.names, skeleton.parents, skeleton.rest, skeleton.rest, np.ones(len(skeleton), dtype=bool))
    mapped = automap(bones)
    if mapped.problem:
        missing = f": no joint was found for {', '.join(mapped.missing)}" if mapped.missing else ""
        raise PoiseError(f'"{listing.path}" holds no humanoid{missing}. Leave it out.')
    body, motion = as_humanoid(motion, {role: skeleton.index[name] for role, name in mapped.bones.items()}, listing.fps)
    parts = (motion[start:stop] for start, stop in pairwise([0, *listing.glitches, len(motion)]))
    return [take for part in parts if (take := take_of(body, part, listing.style))]

"""One humanoid's joint rotations on another that has other joints and another rest shape."""

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..motion.motion import Motion
from ..motion.skeleton import Skeleton
from . import roles

LEAN_ROUNDS = 4


def transfer_rotations(motion: Motion, target: Skeleton) -> Array:
    """(frames, target joints, 3, 3) world rotations. A joint that the source lacks follows its parent."""
    source, turns = motion.skeleton, motion.rotations
    known = {role: turns[:, joint] for role, joint in source.index.items()}
    known.setdefault("chest", turns[:, _torso(source)[-1]])
    known |= _along_column(motion, target, "spine", known["hips"], known["chest"])
    known |= _along_column(motion, target, "neck", known["chest"], known["head"])
    for side in roles.SIDES:
        known |= {role: known[role] @ turn for role, turn in _hand_alignments(source, target, side).items()}
    world = np.empty((len(motion), len(target), 3, 3))
    for joint, role in enumerate(target.names):
        world[:, joint] = known[role] if role in known else world[:, target.parents[joint]]
    return _with_lean_of(motion, target, world)


def _torso(skeleton: Skeleton) -> list[int]:
    names = ["hips", *roles.numbered("spine", skeleton.names), "chest"]
    return [skeleton.index[name] for name in names if name in skeleton.index]


def _along_column(motion: Motion, target: Skeleton, stem: str, below: Array, above: Array) -> dict[str, Array]:
    """The target's spine or neck bones, each turned as the source is at the same share of that column."""
    source = motion.skeleton
    source_roles, source_places = _column(source, stem)
    turns = [below, *(motion.rotations[:, source.index[role]] for role in source_roles), above]
    found = {}
    for role, place in zip(*_column(target, stem), strict=True):
        index = float(np.interp(place, [0, *source_places, 1], np.arange(len(turns))))
        before = min(int(index), len(turns) - 2)
        found[role] = rot.slerp(turns[before], turns[before + 1], index - before)
    return found


def _column(skeleton: Skeleton, stem: str) -> tuple[list[str], Array]:
    """The roles `stem`, `stem.1`, ... and where each bone's middle lies along them, from 0 to 1."""
    names = roles.numbered(stem, skeleton.names)
    ends = [*names, "chest" if stem == "spine" and "chest" in skeleton.index else "head"]
    lengths = rot.length(np.diff(skeleton.rest[[skeleton.index[name] for name in ends]], axis=0))[:, 0] + rot.TINY
    return names, (np.cumsum(lengths) - lengths / 2) / max(lengths.sum(), rot.TINY)


def _with_lean_of(motion: Motion, target: Skeleton, world: Array) -> Array:
    """Swing the spine until the shoulders lie the source's way from the hips, however few bones bend it."""
    source, hips = motion.skeleton, motion.rotations[:, 0]
    lean = rot.between(hips @ _torso_bones(source).sum(axis=0), _chord(source, motion.rotations))
    wanted = lean @ hips @ _torso_bones(target).sum(axis=0)
    spans = rot.length(_torso_bones(target))[:, 0]
    # A pelvis that makes up most of the torso has to do some of the leaning.
    spine = _torso(target) if spans[0] > spans.sum() / 2 else _torso(target)[1:]
    for _ in range(LEAN_ROUNDS):
        world[:, spine] = rot.between(_chord(target, world), wanted)[:, None] @ world[:, spine]
    return world


def _torso_bones(skeleton: Skeleton) -> Array:
    """What each torso joint spans at rest, from between the thighs to between the shoulders."""
    rest = skeleton.rest
    return np.diff(
        [between_pair(skeleton, rest, "thigh"), *rest[_torso(skeleton)[1:]], between_pair(skeleton, rest, "upper_arm")],
        axis=0,
    )


def _chord(skeleton: Skeleton, world: Array) -> Array:
    return rot.apply(world[:, _torso(skeleton)], _torso_bones(skeleton)).sum(axis=1)


def between_pair(skeleton: Skeleton, positions: Array, part: str) -> Array:
    """The point half way between the left and right `part`, from positions (..., joints, 3)."""
    return positions[..., [skeleton.index[f"{part}.{side}"] for side in roles.SIDES], :].mean(axis=-2)


def _hand_alignments(source: Skeleton, target: Skeleton, side: str) -> dict[str, Array]:
    """Rotations that lay the target's resting hand and fingers like the source's, which may be curled or turned."""
    shared = source.index.keys() & target.index.keys()
    hand = f"hand.{side}"
    knuckles = [role for name in roles.FINGERS[1:] if (role := roles.finger(name, side)[0]) in shared]
    palm: Array = rot.IDENTITY
    if len(knuckles) > 1:
        palm = _palm_axes(source, hand, knuckles) @ _palm_axes(target, hand, knuckles).T
    turns = {hand: palm}
    for name in roles.FINGERS:
        turn, chain = palm, [role for role in roles.finger(name, side) if role in shared]
        for role, following in zip(chain, [*chain[1:], None], strict=False):
            if following:
                turn = rot.between(turn @ _span(target, role, following), _span(source, role, following)) @ turn
            turns[role] = turn
    return turns


def _palm_axes(skeleton: Skeleton, hand: str, knuckles: list[str]) -> Array:
    along = np.sum([_span(skeleton, hand, knuckle) for knuckle in knuckles], axis=0)
    return rot.from_axes(along, rot.unit(_span(skeleton, knuckles[0], knuckles[-1])))


def _span(skeleton: Skeleton, start: str, end: str) -> Array:
    return skeleton.rest[skeleton.index[end]] - skeleton.rest[skeleton.index[start]]

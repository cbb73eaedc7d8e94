"""A pose prior fitted to one rig's own clips, and the text in which a .blend keeps it."""

import base64
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..errors import PoiseError
from ..motion import rotations as rot
from ..motion.motion import Motion
from ..rigs import roles
from ..steps import Steps
from .creature import Creature
from .prior import Mixture, PosePrior, fit_mixture, mirrored_turns, turns_of

FORMAT, VERSION = "poise-pose-prior", 1
MOST_PARTS, RANK, POOLING, SLACK, TEMPERATURE = 12, 24, 0.3, 0.25, 1.5
POSES_A_PART = 12
FEWEST_POSES, LEAST_CHANGE = 3, np.radians(2)
SAME_SIDES = 0.03  # leg lengths


@dataclass(frozen=True, eq=False)
class Learned:
    mixture: Mixture
    bones: dict[str, str]  # role -> bone, for the mixture's joints in order
    actions: tuple[str, ...]
    poses: int

    def places(self, bones: Mapping[str, str]) -> dict[str, int]:
        """Of the roles that still have their bones. None at all, unless those are most of them."""
        places = {role: place for place, (role, bone) in enumerate(self.bones.items()) if bones.get(role, "") == bone}
        return places if 2 * len(places) > len(self.bones) else {}

    def for_body(self, body: Creature, bones: Mapping[str, str]) -> PosePrior | None:
        if not (places := self.places(bones)):
            return None
        rows = np.array([places.get(role, -1) for role in body.skeleton.names])
        cells, is_known = (3 * rows[:, None] + np.arange(3)).ravel(), np.repeat(rows >= 0, 3)
        means, factors = self.mixture.means[:, cells] * is_known, self.mixture.factors[:, cells] * is_known[:, None]
        return PosePrior(Mixture(self.mixture.shares, means, factors), np.where(rows >= 0, SLACK, 1), TEMPERATURE)


def learn(body: Creature, clips: Mapping[str, Motion], bones: Mapping[str, str]) -> Steps[Learned]:
    """A clip counts by the root of its length, so that long idles do not rule."""
    poses = np.concatenate([turns_of(clip) for clip in clips.values()])
    weights, count = np.concatenate([np.full(len(clip), len(clip) ** -0.5) for clip in clips.values()]), len(poses)
    if count < FEWEST_POSES or np.abs(poses - poses[0]).max() < LEAST_CHANGE:
        raise PoiseError("These actions hold a single pose, so there is nothing to learn. Choose some that move.")
    if _is_symmetric(body):
        poses, weights = np.r_[poses, mirrored_turns(poses, body.mirror)], np.r_[weights, weights]
    # A turn counts by how far it moves the joints that it carries.
    skeleton = body.skeleton
    levers = np.sqrt((rot.length(skeleton.rest[:, None] - skeleton.rest)[..., 0] ** 2 * skeleton.ancestry).sum(axis=0))
    scales = np.repeat(np.sqrt(levers / body.leg_length + 0.05), 3)
    parts = int(np.clip(count // POSES_A_PART, 1, MOST_PARTS))
    mixture = yield from fit_mixture(poses, weights, parts=parts, rank=RANK, pooling=POOLING, scales=scales)
    return Learned(mixture, {role: bones.get(role, "") for role in skeleton.names}, tuple(clips), count)


def _is_symmetric(body: Creature) -> bool:
    rest, index = body.skeleton.rest, body.skeleton.index
    is_paired = all(roles.mirrored(role) in index for role in index)
    return is_paired and np.abs(rest[body.mirror] * (-1, 1, 1) - rest).max() < 2 * SAME_SIDES * body.leg_length


def write_learned(learned: Learned) -> str:
    mixture = learned.mixture
    arrays = {name: _packed(getattr(mixture, name)) for name in ("shares", "means", "factors")}
    facts = {"bones": learned.bones, "actions": learned.actions, "poses": learned.poses}
    return json.dumps({"format": FORMAT, "version": VERSION, **facts, **arrays})


def read_learned(text: str, source: str) -> Learned:
    """`source` names it in messages."""
    try:
        document = json.loads(text)
        if document["format"] == FORMAT and document["version"] > VERSION:
            raise PoiseError(
                f"{source} has format version {document['version']}, and this Poise reads {VERSION}. Update Poise."
            )
        bones = {role: str(bone) for role, bone in document["bones"].items()}
        shares = _unpacked(document["shares"], [-1])
        means = _unpacked(document["means"], [len(shares), 3 * len(bones)])
        factors = _unpacked(document["factors"], [*means.shape, -1])
        if document["format"] != FORMAT or shares.min() < 0 or not shares.sum() > 0:
            raise ValueError
        actions = tuple(map(str, document["actions"]))
        return Learned(Mixture(shares / shares.sum(), means, factors), bones, actions, int(document["poses"]))
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError):
        raise PoiseError(f"{source} is damaged. Press Learn from Actions or Forget in the Rig panel.") from None


def _packed(values: Array) -> str:
    return base64.b64encode(values.astype("<f2").tobytes()).decode()


def _unpacked(text: str, shape: Sequence[int]) -> Array:
    return np.asarray_chkfinite(np.frombuffer(base64.b64decode(text, validate=True), "<f2"), dtype=float).reshape(shape)

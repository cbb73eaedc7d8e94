"""The network's guesses for where the targets go and where they are now.

The second is seldom new: it is the same all through a drag, and after a solve it is that solve's first.
"""

import math
from collections import deque
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..rigs.humanoid import Humanoid
from .model import predict

SAME_REQUEST = 2e-4  # leg lengths or radians, over all targets: about what a solve misses by
# Where both hands or both feet tell the facing, the body's left only breaks ties, and may be this far out of date.
SAME_LEFT = 0.15

Topic = tuple[Humanoid, list[int], list[int]]  # a body, and its joints that have points and turns


class Question(NamedTuple):
    points: Array  # (n, 3)
    turns: Mapping[int, Array]  # joint -> (3, 3) in the world
    floor: float


class Guess(NamedTuple):
    root: Array  # (3,)
    local: Array  # (joints, 3, 3)


class _Known(NamedTuple):
    topic: Topic
    numbers: list[float]
    left: Array
    guess: Guess


_latest: deque[_Known] = deque(maxlen=4)  # one solve may ask twice


def guess_poses(body: Humanoid, joints: Array, left: Array, wanted: Question, present: Question | None) -> list[Guess]:
    """The guess for `wanted`, then that for `present`. Both see the same `left`, so they differ by the move alone."""
    topic = body, joints.tolist(), list(wanted.turns)
    questions, recalled = [wanted] if present is None else [wanted, present], _recall(body, topic, left, present)
    if recalled:
        questions, left = [wanted], recalled[0].left
    floors = np.array([(0.0, 0.0, question.floor) for question in questions])
    points = np.array([question.points for question in questions]) - floors[:, None]
    turns = {joint: np.array([question.turns[joint] for question in questions]) for joint in wanted.turns}
    poses = predict(body, joints, points, floor=0.0, left=left, turns=turns)
    roots = poses.root + floors
    fresh = [
        _Known(topic, _numbers(body, question), left, Guess(roots[row], poses.local[row]))
        for row, question in enumerate(questions)
    ]
    _latest.extend(fresh + recalled)
    return [known.guess for known in fresh + recalled]


def _recall(body: Humanoid, topic: Topic, left: Array, question: Question | None) -> list[_Known]:
    if question is None:
        return []
    is_paired = any(one.end in topic[1] and other.end in topic[1] for one, other in (body.legs, body.arms))
    numbers, leeway = _numbers(body, question), SAME_LEFT if is_paired else SAME_REQUEST
    for known in reversed(_latest):
        if known.topic == topic and math.dist(known.numbers, numbers) < SAME_REQUEST:
            return [known] if math.dist(known.left.tolist(), left.tolist()) < leeway else []
    return []


def _numbers(body: Humanoid, question: Question) -> list[float]:
    lengths = [length / body.leg_length for length in (question.floor, *question.points.ravel().tolist())]
    return lengths + [number for turn in question.turns.values() for number in turn.ravel().tolist()]

"""Posing fingers by their tips, or by curl and spread. Poses have one frame, and only finger joints change."""

import math
from collections.abc import Mapping
from numbers import Real

import numpy as np

from ..arrays import Array
from ..errors import PoiseError
from ..motion.motion import Motion
from ..rigs import roles
from ..rigs.humanoid import Humanoid
from . import hand_shape
from .finger_ik import reach_tips
from .finite import require_finite
from .hand import hand_of, hands_of
from .hand_prior import shipped_prior

TIPS = {f"{finger}.tip.{side}": (finger, side) for side in roles.SIDES for finger in roles.FINGERS}
SAME_VALUE = 1e-5  # a slider keeps its value in single precision


def fingertips(body: Humanoid, pose: Motion) -> dict[str, Array]:
    """World points by names such as "index.tip.L", for the fingers that the rig has, if any."""
    require_finite(pose)
    return {
        f"{finger}.tip.{side}": point
        for side, hand in hands_of(body).items()
        for finger, point in zip(hand.fingers, hand.tips(pose)[0], strict=True)
    }


def reach_fingertips(body: Humanoid, pose: Motion, targets: Mapping[str, Array]) -> Motion:
    """The pose with tips on `targets`, or as near as the joints allow. Fingers with no target follow."""
    require_finite(pose)
    for side, points in _by_hand(body, targets).items():
        pose = reach_tips(hand_of(body, side), pose, points, shipped_prior())
    return pose


def curl_and_spread(body: Humanoid, pose: Motion, side: str) -> tuple[float, float]:
    """Curl runs from 0, flat, to 1, a fist. Spread runs from -1, together, to 1, wide."""
    hand = hand_of(body, side)
    require_finite(pose)
    curl, spread = hand_shape.measure(hand, hand.angles(pose)[0], shipped_prior())
    return float(np.clip(curl, 0, 1)), float(np.clip(spread, -1, 1))


def shape_hand(
    body: Humanoid, pose: Motion, side: str, *, curl: float | None = None, spread: float | None = None
) -> Motion:
    """The pose with this curl and spread, each brought into its range. None keeps the present value."""
    present_curl, present_spread = curl_and_spread(body, pose, side)
    curl, spread = _if_new("curl", curl, present_curl, 0), _if_new("spread", spread, present_spread, -1)
    if curl is None and spread is None:
        return pose
    hand = hand_of(body, side)
    return hand.posed(pose, hand_shape.reshape(hand, hand.angles(pose)[0], shipped_prior(), curl, spread))


def _if_new(name: str, value: float | None, present: float, least: float) -> float | None:
    if value is None:
        return None
    if not isinstance(value, Real) or not math.isfinite(value):
        raise PoiseError(f"The {name} is {value!r}. Give a number from {least} to 1, or None to keep it.")
    clipped = min(max(float(value), least), 1.0)
    return None if abs(clipped - present) < SAME_VALUE else clipped


def _by_hand(body: Humanoid, targets: Mapping[str, Array]) -> dict[str, dict[str, Array]]:
    points: dict[str, dict[str, Array]] = {}
    for name, target in targets.items():
        if name not in TIPS:
            raise PoiseError(f"{name!r} is no fingertip. Use one of: {', '.join(TIPS)}.")
        finger, side = TIPS[name]
        if finger not in hand_of(body, side).fingers:
            raise PoiseError(f"hand.{side} has no {finger} finger. If it has the bones, assign them in the Rig panel.")
        points.setdefault(side, {})[finger] = _point(name, target)
    return points


def _point(name: str, target: Array) -> Array:
    try:
        point = np.asarray(target, dtype=float)
    except (TypeError, ValueError):
        point = np.empty(0)
    if point.shape != (3,) or not np.isfinite(point).all():
        raise PoiseError(f"The target for {name} is {target}. Give three finite numbers, with no NaN.")
    return point

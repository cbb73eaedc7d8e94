"""Curl and spread: two numbers that lead a hand from flat, through the learned relaxed hand, to a fist."""

import numpy as np

from ..arrays import Array
from . import hand_anatomy as anatomy
from .hand import FLEX, SWING, Hand
from .hand_prior import HandPrior

FIST_SPREAD = 0.25  # of a flat hand's
# What is peculiar to a pose fades on the way to flat or fist, but over no less curl than this, so that nothing pops.
QUICKEST_FADE = 0.15


def measure(hand: Hand, angles: Array, prior: HandPrior) -> tuple[float, float]:
    """Curl and spread, which a pose may take past their usual ranges."""
    curl = _curl(hand, angles)
    return curl, _spread(hand, angles - _usual(hand, curl, prior)) / _room_to_spread(curl)


def reshape(hand: Hand, angles: Array, prior: HandPrior, curl: float | None, spread: float | None) -> Array:
    """Angles that measure `curl` and `spread`, and keep what they can of how `angles` differ from the usual."""
    old_curl, old_spread = measure(hand, angles, prior)
    if spread is None:
        # In a fist a few degrees read as a huge spread. The excess is left to fade, or opening would magnify it.
        spread = old_spread = float(np.clip(old_spread, -1, 1))
    fan, free = anatomy.FAN[hand.rows], anatomy.FREE[hand.rows] & hand.present[..., None]
    fan[_counted(hand), :, FLEX] = 0  # or spreading a lone thumb would change its curl
    peculiar = angles - _usual(hand, old_curl, prior) - old_spread * _room_to_spread(old_curl) * fan
    if curl is None:
        curl = old_curl
    else:
        way_left = 1 - old_curl if curl > old_curl else old_curl
        peculiar *= max(0.0, 1 - abs(curl - old_curl) / max(way_left, QUICKEST_FADE))
    return np.where(free, _usual(hand, curl, prior) + spread * _room_to_spread(curl) * fan + peculiar, angles)


def _usual(hand: Hand, curl: float, prior: HandPrior) -> Array:
    flat, relaxed, fist = (shape[hand.rows] for shape in (anatomy.FLAT, prior.relaxed, anatomy.FIST))
    # The mean hand gives the bends. Spread has one middle, flat or relaxed.
    ease = float(np.clip(_curl(hand, relaxed), 0.05, 0.95))
    relaxed[hand.rows > 0, 0, SWING] = (flat + ease * (fist - flat))[hand.rows > 0, 0, SWING]
    end, share = (flat, 1 - curl / ease) if curl < ease else (fist, (curl - ease) / (1 - ease))
    return relaxed + share * (end - relaxed)


def _room_to_spread(curl: float) -> float:
    return float(np.interp(curl, [0, 1], [1, FIST_SPREAD]))


def _curl(hand: Hand, angles: Array) -> float:
    """How far the flexes have gone from flat to fist, in sum."""
    counted = hand.present & _counted(hand)[:, None]
    flat, fist, now = (
        shape[counted, FLEX].sum() for shape in (anatomy.FLAT[hand.rows], anatomy.FIST[hand.rows], angles)
    )
    return float((now - flat) / (fist - flat))


def _spread(hand: Hand, change: Array) -> float:
    """The share of the fan in a change of angles, from the fingers' swings."""
    counted = _counted(hand)
    fan = anatomy.FAN[hand.rows[counted], 0, SWING]
    weights = fan - fan.mean() if len(fan) > 1 else fan  # fingers that lean together are not spread
    return float(weights @ change[counted, 0, SWING] / (weights @ fan))


def _counted(hand: Hand) -> Array:
    """The fingers that curl and spread are read from. The thumb counts only if it is alone."""
    return (hand.rows > 0) | (len(hand.rows) == 1)

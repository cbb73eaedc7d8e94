"""A change to channels, as a Combine strip holds it. The action is combined on top: shown = change * action."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from ...model_server.arrays import Array
from ...model_server.motion import rotations as rot
from ...model_server.motion.rotation_modes import CONJUGATE, multiply, power
from .channels import Channel, Channels


def with_siblings(channels: Iterable[Channel]) -> list[Channel]:
    """The NLA blends the four values of a quaternion as one."""
    spread = ([(path, at) for at in range(4)] if _is_quaternion(path) else [(path, index)] for path, index in channels)
    return list(dict.fromkeys(channel for group in spread for channel in group))


def neutral(channel: Channel) -> float:
    """The value that changes nothing, which is the property's default."""
    path, index = channel
    is_axis = path.endswith("rotation_axis_angle") and index == 2
    return float(path.endswith("scale") or is_axis or (_is_quaternion(path) and index == 0))


def difference(before: Channels, after: Channels) -> Channels:
    """The change that turns `before` into `after`."""
    change: Channels = {}
    for path, group in _by_property(after):
        old, new = _table(before, group), _table(after, group)
        if _is_quaternion(path):
            table = _without_flips(multiply(rot.unit(new), rot.unit(old) * CONJUGATE))
        elif path.endswith("scale"):
            table = np.divide(new, old, out=np.ones_like(new), where=old != 0)
        else:
            table = new - old + [neutral(channel) for channel in group]
        change |= zip(group, table.T, strict=True)
    return change


def combined(values: Channels, change: Channels, influence: Array) -> Channels:
    """The channels of `change` as they show at this influence on each frame."""
    shown: Channels = {}
    share = influence[:, None]
    for path, group in _by_property(change):
        own, added = _table(values, group), _table(change, group)
        if _is_quaternion(path):
            table = multiply(power(rot.unit(added), share), own)
        elif path.endswith("scale"):
            table = own * np.sign(added) * np.abs(added) ** share
        else:
            table = own + share * (added - [neutral(channel) for channel in group])
        shown |= zip(group, table.T, strict=True)
    return shown


def _is_quaternion(path: str) -> bool:
    return path.endswith("rotation_quaternion")


def _by_property(channels: Iterable[Channel]) -> Iterator[tuple[str, list[Channel]]]:
    groups = defaultdict(list)
    for channel in sorted(channels):
        groups[channel[0]].append(channel)
    yield from groups.items()


def _table(values: Channels, group: list[Channel]) -> Array:
    return np.stack([values[channel] for channel in group], axis=1)


def _without_flips(turns: Array) -> Array:
    """Unbroken from the short way round. If that winds up on the long way, part of it would never let go."""
    steps = np.where(rot.dot(turns[1:], turns[:-1]) < 0, -1, 1)
    unbroken = turns * np.cumprod(np.r_[np.where(turns[:1, :1] < 0, -1, 1), steps], axis=0)
    return unbroken if unbroken[-1, 0] >= 0 else np.where(turns[:, :1] < 0, -turns, turns)

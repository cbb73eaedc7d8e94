"""Checks of what callers pass to the public functions."""

import math
from contextlib import suppress
from numbers import Real
from typing import Any

import bpy
import numpy as np

from ...model_server.errors import PoiseError
from ..scene.requirements import why_gone, why_not_posable


def require_posable(armature: object) -> None:
    if reason := why_not_posable(armature):
        raise PoiseError(reason)


def frame_range(start: float | None, end: float | None, *, may_be_one_frame: bool = False) -> tuple[float, float]:
    scene = bpy.context.scene
    first = number("start frame", scene.frame_start if start is None else start)
    last = number("end frame", scene.frame_end if end is None else end)
    if last < first or (last == first and not may_be_one_frame):
        raise PoiseError(f"The range {first:g} to {last:g} is empty. Choose an end frame after the start frame.")
    return first, last


def number(name: str, value: object) -> float:
    with suppress(OverflowError):  # an int may be larger than any float
        if isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value):
            return float(value)
    raise PoiseError(f"The {name} is {value!r}. Give a finite number.")


def within(name: str, value: object, low: float, high: float = math.inf) -> float:
    if not low <= (found := number(name, value)) <= high:
        span = f"from {low:g} to {high:g}" if high < math.inf else f"of {low:g} or more"
        raise PoiseError(f"The {name} is {value!r}. Give a number {span}.")
    return found


def tolerance_of(tolerance: object) -> float | None:
    if tolerance is not None and number("tolerance", tolerance) <= 0:
        raise PoiseError(f"The tolerance is {tolerance}. Give a distance above zero, or None.")
    return None if tolerance is None else number("tolerance", tolerance)


def flag(name: str, value: object) -> bool:
    if not isinstance(value, int | np.bool_) or value not in (0, 1):
        raise PoiseError(f"`{name}` is {value!r}. Give True or False.")
    return bool(value)


def vector(name: str, value: Any) -> list[float]:
    if reason := why_gone(value, "object"):
        raise PoiseError(reason)
    if isinstance(value, str | bytes) or not hasattr(value, "__len__") or len(value) != 3:
        raise PoiseError(f"The {name} is {value!r}. Give three numbers, as in (0, 1, 0).")
    return [number(name, part) for part in value]

"""A generated pass is a variation until it is kept. It lies over what was there, which Discard brings back."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import bpy

from ...model_server.errors import PoiseError
from .record import Pass, Record

VARIATION = {"subject": "variation"}  # among a pass's settings; it makes it no rival of those that are kept
SEEDS = 2**31


def is_variation(item: Pass) -> bool:
    return item.tool == "generate" and VARIATION.items() <= item.settings.items()


def variation_in(record: Record, frame: float) -> Pass | None:
    """The one at this frame of the action, or else the latest."""
    found = list(filter(is_variation, record.passes))
    return next((item for item in reversed(found) if item.covers(frame)), found[-1] if found else None)


def required_variation(record: Record, frame: float, armature: bpy.types.Object) -> Pass:
    if item := variation_in(record, frame):
        return item
    raise PoiseError(f'"{armature.name}" has no variation to choose from. Run Generate first.')


def flip(record: Record, item: Pass, step: int) -> None:
    changes = {"seed": (item.settings["seed"] + step) % SEEDS}
    if source := item.settings.get("server"):  # its parts share this, so the server is asked once
        changes["server"] = {name: value for name, value in source.items() if name != "take"}
    _change(record, item, lambda settings: settings | changes)


def keep(record: Record, item: Pass) -> None:
    """The passes that it hides stay, since they tell where it starts and what it joins."""
    _change(record, item, lambda settings: {name: value for name, value in settings.items() if name not in VARIATION})


def discard(record: Record, item: Pass) -> None:
    record.passes = [other for other in record.passes if not _is_part_of(other, item)]


def _change(record: Record, item: Pass, changed: Callable[[dict[str, Any]], dict[str, Any]]) -> None:
    record.passes = [
        replace(one, settings=changed(one.settings)) if _is_part_of(one, item) else one for one in record.passes
    ]


def _is_part_of(one: Pass, item: Pass) -> bool:
    """Clear Generated may have cut a variation in two."""
    is_cut = "cut" in one.settings and "cut" in item.settings
    return one is item or (is_cut and one.settings | {"cut": 0} == item.settings | {"cut": 0})

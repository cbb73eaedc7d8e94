"""A generated pass is a variation until it is kept. It lies over what was there, which Discard brings back."""

from dataclasses import replace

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
    new = replace(item, settings=item.settings | {"seed": (item.settings["seed"] + step) % SEEDS})
    record.passes = [new if other is item else other for other in record.passes]


def keep(record: Record, item: Pass) -> None:
    """Generated passes that it hides altogether go."""
    kept = replace(item, settings={name: value for name, value in item.settings.items() if name not in VARIATION})
    place = record.passes.index(item)
    under = [
        other
        for other in record.passes[:place]
        if not (other.tool == item.tool and other.layer == item.layer and item.covers(other.start) and item.covers(other.end))
    ]
    record.passes = [*under, kept, *record.passes[place + 1 :]]


def discard(record: Record, item: Pass) -> None:
    record.passes = [other for other in record.passes if other is not item]

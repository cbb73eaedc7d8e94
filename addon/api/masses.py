"""What a character weighs, what it holds, and what holds it. Passes take these in when they next run."""

from contextlib import suppress
from dataclasses import replace

import bpy

from ...model_server.creatures.anatomy_roles import ALIASES
from ...model_server.errors import PoiseError
from ...model_server.physics import parts
from ..scene import weight_records as records
from ..scene.keys import LAST_FRAME
from ..scene.mass import body_segments, kilograms_by_part, measure_flesh, measure_prop
from ..scene.requirements import why_gone
from ..scene.rig import Rig
from ..scene.weight_records import Intervals, Masses, Prop, Support
from .arguments import flag, frame_range, number, require_posable

LIGHTEST, HEAVIEST = 1e-6, 1e9  # kilograms


def weigh(armature: bpy.types.Object, source: str | None = None, *, life_size: bool | None = None) -> dict[str, float]:
    """Each part's mass in kilograms, without props.

    A `source` of "SKELETON" or "MESH" first shares out the body's mass anew, by bone lengths or by the skin's volume.
    With `life_size`, the character falls and balances as if it were as tall as a person, whatever its size.
    """
    rig = Rig.of(armature, read_only=True)
    if source is not None and source not in records.SOURCES:
        raise PoiseError(f'The source of masses is {source!r}. Choose "SKELETON" or "MESH".')
    try:
        masses = records.masses_of(armature)
    except records.Damaged:
        if source is None:
            raise
        masses = Masses()
    if source is not None:
        props = {prop.name for prop in (*masses.props, *records.intervals_of(armature).props)}
        fresh = replace(masses, parts={}, flesh=measure_flesh(rig, props) if source == "MESH" else {})
        masses = replace(fresh, parts=_scaled(_table(rig, fresh), sum(_table(rig, masses).values())))
    if life_size is not None:
        masses = replace(masses, life_size=flag("life_size", life_size))
    if source is not None or life_size is not None:
        records.store_masses(armature, masses)
    return _table(rig, masses)


def set_mass(armature: bpy.types.Object, kilograms: float, part: str | None = None) -> dict[str, float]:
    """Set the mass of one part, such as "head" or "hand.L"; of both sides, as "hand"; or of the whole body.

    Returns what `weigh` does.
    """
    rig, masses = Rig.of(armature, read_only=True), records.masses_of(armature)
    table, kilograms = _table(rig, masses), _kilograms(kilograms)
    table = _scaled(table, kilograms) if part is None else table | dict.fromkeys(_parts(part, tuple(table)), kilograms)
    records.store_masses(armature, replace(masses, parts=table))
    return table


def hold_prop(
    armature: bpy.types.Object,
    prop: bpy.types.Object,
    part: str,
    kilograms: float,
    start: float | None = None,
    end: float | None = None,
) -> None:
    """Add an object's mass to a joint, where it lies against that joint now. Poise does not move the object.

    Without frames the character always holds it. With them, only this action does, and only then.
    """
    rig = Rig.of(armature, read_only=True)
    if reason := why_gone(prop, "prop"):
        raise PoiseError(reason)
    if not isinstance(prop, bpy.types.Object) or prop == armature:
        raise PoiseError(f"The prop is {getattr(prop, 'name', prop)!r}. Choose an object other than the armature.")
    role, frame = rig.role_of(part), bpy.context.scene.frame_current_final
    masses, intervals = records.masses_of(armature), records.intervals_of(armature)
    always = tuple(held for held in masses.props if held.name != prop.name)
    timed = tuple(held for held in intervals.props if held.name != prop.name)
    if start is None and end is None:
        always += (Prop(prop.name, role, measure_prop(rig, prop, role, _kilograms(kilograms), frame)),)
    else:
        first, last = _frames(start, end)
        shape = measure_prop(rig, prop, role, _kilograms(kilograms), min(max(frame, first), last))
        first, last = _in_action(armature, first, last)
        apart = [held for held in intervals.props if held in timed or not _overlaps(held, first, last)]
        timed = (*apart, Prop(prop.name, role, shape, first, last))
    _store_props(armature, always, timed)


def drop_prop(armature: bpy.types.Object, prop: bpy.types.Object | str) -> None:
    """Take a prop's mass off the character. The name that it had will do, if the object is gone."""
    require_posable(armature)
    if reason := why_gone(prop, "prop"):
        raise PoiseError(reason)
    name = getattr(prop, "name", prop)
    always, timed = records.masses_of(armature).props, records.intervals_of(armature).props
    if not any(held.name == name for held in (*always, *timed)):
        raise PoiseError(f'"{armature.name}" holds no prop {name!r}. The Mass panel lists those that it does.')
    _store_props(armature, *(tuple(held for held in props if held.name != name) for props in (always, timed)))


def set_support(
    armature: bpy.types.Object,
    part: str,
    start: float | None = None,
    end: float | None = None,
    *,
    supported: bool = True,
) -> None:
    """Overrule what Poise detects: say whether "foot.L", "hand", "knee.R" or the like bears weight on these frames.

    A supported "body" is left alone, as on a wire or against a wall. An unsupported one is in free flight.
    A creature also has its paws, such as "front_paw.L".
    """
    require_posable(armature)
    chosen, span = _parts(part, _support_parts(armature)), _in_action(armature, *_frames(start, end))
    intervals = _without(records.intervals_of(armature), chosen, *span)
    added = (Support(name, *span, flag("supported", supported)) for name in chosen)
    records.store_intervals(armature, replace(intervals, supports=(*intervals.supports, *added)))


def clear_supports(
    armature: bpy.types.Object, start: float | None = None, end: float | None = None, *, part: str | None = None
) -> None:
    """Let Poise detect supports again: on these frames or on all, for one part or for all."""
    require_posable(armature)
    chosen = None if part is None else [part] if _is_support(part) else _parts(part, _support_parts(armature))
    span = _frames(-LAST_FRAME if start is None else start, LAST_FRAME if end is None else end)
    try:
        intervals = _without(records.intervals_of(armature), chosen, *_in_action(armature, *span))
    except records.Damaged:
        if (start, end, part) != (None, None, None):
            raise
        intervals = Intervals()
    records.store_intervals(armature, intervals)


def _table(rig: Rig, masses: Masses) -> dict[str, float]:
    return kilograms_by_part(rig.anatomy, body_segments(rig.anatomy, masses))


def _scaled(table: dict[str, float], total: float) -> dict[str, float]:
    return {part: kilograms * total / sum(table.values()) for part, kilograms in table.items()}


def _kilograms(value: object) -> float:
    kilograms = number("mass", value)
    if not LIGHTEST <= kilograms <= HEAVIEST:
        raise PoiseError(f"The mass is {kilograms:g} kg. Give one from {LIGHTEST:g} to {HEAVIEST:g}.")
    return kilograms


def _is_support(name: object) -> bool:
    return isinstance(name, str) and parts.is_support(name)


def _support_parts(armature: bpy.types.Object) -> tuple[str, ...]:
    with suppress(PoiseError):  # supports may be marked before the rig is mapped
        if creature := Rig.of(armature, read_only=True).creature:
            paws = [creature.skeleton.names[paw] for paw in creature.feet]
            return ("body", *paws, *(end for end in parts.LIMB_ENDS if ALIASES[end] in paws), *parts.RESTS)
    return parts.SUPPORT_PARTS


def _parts(name: object, known: tuple[str, ...]) -> list[str]:
    if not (chosen := parts.named(name, known)):
        raise PoiseError(f"There is no part {name!r}. Choose one of: {', '.join(known)}.")
    return chosen


def _frames(start: float | None, end: float | None) -> tuple[float, float]:
    return frame_range(start, end, may_be_one_frame=True)


def _in_action(armature: bpy.types.Object, start: float, end: float) -> tuple[float, float]:
    ends = records.in_action(armature, start), records.in_action(armature, end)
    return min(ends), max(ends)


def _overlaps(item: Prop | Support, start: float, end: float) -> bool:
    return item.start is not None and item.end is not None and item.start <= end and item.end >= start


def _without(intervals: Intervals, chosen: list[str] | None, start: float, end: float) -> Intervals:
    """With the overrides of the `chosen` parts, or of all, cut back to outside these frames."""
    kept = []
    for item in intervals.supports:
        cut = (chosen is None or item.part in chosen) and _overlaps(item, start, end)
        kept += [item._replace(end=start - 1), item._replace(start=end + 1)] if cut else [item]
    return replace(intervals, supports=tuple(item for item in kept if item.start <= item.end))


def _store_props(armature: bpy.types.Object, always: tuple[Prop, ...], timed: tuple[Prop, ...]) -> None:
    masses, intervals = records.masses_of(armature), records.intervals_of(armature)
    if timed != intervals.props:  # first, since only this can be refused
        records.store_intervals(armature, replace(intervals, props=timed))
    if always != masses.props:
        records.store_masses(armature, replace(masses, props=always))

"""Motion matching: the animator's own actions, cut together to follow a path or a target."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from typing import Any

import bpy
import numpy as np

from ...model_server.errors import PoiseError
from ...model_server.matching.library import EMPTY
from ...model_server.matching.order import ENDS, frames_wanted
from ...model_server.steps import Steps, as_part
from ..scene.keys import LAST_FRAME
from ..scene.mapping import remember
from ..scene.match_actions import Entry, read_library, riders_of
from ..scene.match_slot import action_for, holds_match, library_actions
from ..scene.match_ways import Way, choose_way, describe_way
from ..scene.replay import Outcome, Request, replay_with
from ..scene.requirements import why_gone
from ..scene.rig import Rig
from ..scene.slot import Slot
from ..scene.spans import MAX_FRAMES
from ..scene.workspace import Workspace
from ..tools.match import order_of
from .arguments import flag, frame_range, number, require_posable, within
from .pass_function import stepped

CROWD_VARIETY = 0.5
BLENDS = 0.01, 2.0  # seconds
DETAILS = ("action", "tags", "start", "end", "speed", "loop", "mirror")


@stepped
def match(
    armature: bpy.types.Object | Iterable[bpy.types.Object],
    actions: Iterable[bpy.types.Action | str | Mapping[str, Any]],
    path: Any,
    *,
    start: float | None = None,
    end: float | None = None,
    speed: float | Mapping[float, float | None] | None = None,
    tags: str | Iterable[str] | Mapping[float, str] | None = None,
    distance: float = 0.0,
    ends: str = "auto",
    mirror: bool = True,
    blend: float | None = None,
    foot_lock: bool = True,
    variety: float | None = None,
    seed: int = 0,
    root_motion: bool = False,
    tolerance: float | None = None,
    new_action: bool | None = None,
) -> Steps[Outcome]:
    """Move a character along `path`, a curve or points, or after an object or pose bone, with pieces of `actions`.

    Several armatures take a path each, or one target, and `variety` (0 to 1) varies their timing. An item of `actions`
    may be a dict of "action" and any of "tags", "start", "end", "speed", "loop" and "mirror". `speed` and `tags`, as in
    "walk, jog, -crouch", may be dicts of the frames from which they count. Without a speed the path fills the frames.
    `distance` is kept from a target. `ends` is "auto", "stand" or "moving". An action that is in the library or has
    keys in the range is left alone, and the motion goes into a new one; `new_action` decides that either way.
    """
    cast = _cast(armature)
    ways, (first, last) = _ways(path, cast), frame_range(start, end)
    if last - first > MAX_FRAMES or max(-first, last) > LAST_FRAME:
        raise PoiseError(
            f"The range {first:g} to {last:g} is too long or off the timeline. Take at most {MAX_FRAMES:,} frames."
        )
    if not isinstance(ends, str) or ends not in ENDS:
        raise PoiseError(f"`ends` is {ends!r}. Give one of: {', '.join(ENDS)}.")
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise PoiseError(f"The seed is {seed!r}. Give a whole number of 0 or more.")
    if not isinstance(speed, Mapping | None) and not number("speed", speed) > 0:
        raise PoiseError(f"The speed is {speed!r}. Give a number above 0, or None to let the path fill the frames.")
    settings = {
        "library": _library(actions, flag("mirror", mirror), cast),
        "speeds": _over_time(speed, first, lambda one: None if one is None else within("speed", one, 0)),
        "tags": _over_time(tags, first, _text),
        "distance": within("distance", distance, 0),
        "ends": ends,
        "blend": None if blend is None else within("blend time", blend, *BLENDS),
        "foot_lock": flag("foot_lock", foot_lock),
        "variety": CROWD_VARIETY * (len(cast) > 1) if variety is None else within("variety", variety, 0, 1),
        "seed": int(seed),
        "root_motion": flag("root_motion", root_motion),
        "tolerance": within("tolerance", tolerance or 0, 0) or None,
    }
    requests = [
        Request(one, "match", first, last, settings | {"way": way, "place": place, "label": describe_way(way)})
        for place, (one, way) in enumerate(zip(cast, ways, strict=True))
    ]
    return _run(requests, end is None, None if new_action is None else flag("new_action", new_action))


def _run(requests: list[Request], may_extend: bool, new_action: bool | None) -> Steps[Outcome]:
    """All of the characters get their motion, or none."""
    names = {entry["action"] for entry in requests[0].settings["library"]}
    generated, notes = 0, list[str]()
    with ExitStack() as stack:
        for place, request in enumerate(requests):
            armature, shares = request.armature, (place + np.array([0, 0.1 if place else 0.5, 1])) / len(requests)
            end = yield from as_part(_last_frame(request, may_extend), *shares[:2])
            own = [f"It arrives on frame {end:g}, after the scene's end."] if end > request.end else []
            own += stack.enter_context(action_for(armature, names, request.start, end, new_action))
            rig = Rig.of(armature)
            work = stack.enter_context(Workspace.open(stack.enter_context(Slot.editing(armature)), rig.channel_roles))
            asked = Request(armature, "match", request.start, end, request.settings)
            outcome = yield from as_part(replay_with(work, rig, asked), *shares[1:])
            generated += outcome.generated
            notes += [f"{armature.name}: {note}" if len(requests) > 1 else note for note in (*own, *outcome.notes)]
    for action in map(bpy.data.actions.get, names):
        if not action.users and not action.library:
            action.use_fake_user = True  # or Blender would drop it when the file is saved, and Update would fail
    for request in requests:
        remember(request.armature)
    return Outcome(generated, tuple(notes))


def _last_frame(request: Request, may_extend: bool) -> Steps[float]:
    """This also refuses an unfit library or path before anything has changed."""
    rig, settings = Rig.of(request.armature), request.settings
    library = yield from read_library(riders_of(rig, settings["library"]), settings["library"])
    if not may_extend or "target" in settings["way"]:
        return request.end
    frames = np.linspace(request.start, request.end, round(request.end - request.start) + 1)
    order = yield from as_part(order_of(rig, library, settings, frames), 1, 1)
    return request.end + frames_wanted(library, order, MAX_FRAMES) - len(frames)


def _cast(armature: Any) -> list[Any]:
    cast = list(armature) if _is_many(armature) else [armature]
    for one in cast or [None]:
        require_posable(one)
    if len(set(cast)) < len(cast):
        raise PoiseError("An armature is listed twice. Give each character once.")
    return cast


def _ways(path: Any, cast: list[Any]) -> list[Way]:
    if path is None:
        raise PoiseError("There is no path. Give a curve, a list of points, or an object to go after.")
    paths = list(path) if _is_many(path) else [path]
    if len(cast) == 1:
        is_listed = len(paths) == 1 and isinstance(paths[0], bpy.types.bpy_struct)
        return [choose_way(paths[0] if is_listed else paths, cast[0])]
    is_target = isinstance(path, bpy.types.Object | bpy.types.PoseBone) and getattr(path, "type", "") != "CURVE"
    if is_target:
        paths *= len(cast)
    if len(paths) != len(cast):
        raise PoiseError(f"There are {len(cast)} characters. Give a path for each, or one target for them all.")
    return [choose_way(one, armature) for one, armature in zip(paths, cast, strict=True)]


def _library(actions: Any, mirror: bool, cast: list[Any]) -> list[Entry]:
    """Results of matches are left out, and of all the file's actions, also those of other things."""
    if isinstance(actions, bpy.types.bpy_prop_collection) and actions == bpy.data.actions:
        actions = library_actions(cast[0])
    listed = list(actions) if _is_many(actions) else [] if actions is None else [actions]
    entries = [_entry(item if isinstance(item, Mapping) else {"action": item}, mirror) for item in listed]
    playing = [one.animation_data.action for one in cast if one.animation_data and one.animation_data.action]
    results = {action.name for action in playing if holds_match(action)}
    if not (entries := [entry for entry in entries if entry["action"] not in results]):
        raise PoiseError(EMPTY)
    return entries


def _entry(item: Mapping[str, Any], mirror: bool) -> Entry:
    if unknown := [name for name in item if name not in DETAILS]:
        raise PoiseError(f"An action of the library has the detail {unknown[0]!r}. Use only: {', '.join(DETAILS)}.")
    wanted = item.get("action")
    if reason := why_gone(wanted, "action"):
        raise PoiseError(reason)
    action = bpy.data.actions.get(wanted) if isinstance(wanted, str) else wanted
    if not isinstance(action, bpy.types.Action):
        raise PoiseError(f"The library has no action {wanted!r}. Give actions, or their names.")
    if bpy.data.actions.get(action.name) != action:
        raise PoiseError(f'The library\'s linked action "{action.name}" shares its name with another. Rename one.')
    start, end, speed, loop = map(item.get, ("start", "end", "speed", "loop"))
    return {
        "action": action.name,
        "tags": _text(item.get("tags")),
        "start": None if start is None else within("start frame", start, -LAST_FRAME, LAST_FRAME),
        "end": None if end is None else within("end frame", end, -LAST_FRAME, LAST_FRAME),
        "speed": None if speed is None else within(f'speed of "{action.name}"', speed, 0),
        "loop": None if loop is None else flag("loop", loop),
        "mirror": mirror and flag("mirror", item.get("mirror", True)),
    }


def _over_time(value: Any, start: float, check: Callable[[Any], Any]) -> list[list[Any]]:
    """[frames after the start, value] of each change."""
    changes = value if isinstance(value, Mapping) else {start: value}
    frames = {within("frame", frame, -LAST_FRAME, LAST_FRAME): check(one) for frame, one in changes.items()}
    return [[round(frame - start), frames[frame]] for frame in sorted(frames)]


def _text(tags: Any) -> str:
    listed = list(tags) if _is_many(tags) else [] if tags is None else [tags]
    if not all(isinstance(tag, str) for tag in listed):
        raise PoiseError(f'The tags are {tags!r}. Give text, as in "walk, jog, -crouch".')
    return ", ".join(listed)


def _is_many(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping | bpy.types.bpy_struct)

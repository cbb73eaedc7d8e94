"""What each command does: open the input, call the API, write the output."""

import json
import math
import tempfile
from argparse import Namespace
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...model_server.errors import PoiseError
from .. import api
from ..scene.gaps import NoGaps
from ..scene.keys import LAST_FRAME
from ..scene.unbaking import NotDense
from . import baked, capture, files, lip_sync, scenery, timing
from .shot import open_shot

NEED_RECORD = ("update", "revert", "clear", "merge")


def run(args: Namespace) -> str:
    """Carry out a parsed command, and return what to tell the user."""
    others = [path for name in ("character", "set", "video", "audio") if (path := getattr(args, name, None))]
    if args.output:
        files.check_output(args.output, [args.input, *others])
    require_record(args.command, args.input)
    if getattr(args, "layer", None) and args.command != "merge" and not files.is_blend(args.output):
        raise PoiseError("Only a .blend can hold a layer. Write one, or leave out --layer.")
    with scenery.meshes_of(getattr(args, "set", None)) as bring_meshes:
        armature = open_input(args)
        args.scenery = bring_meshes()
    armature, notes = apply(armature, args)
    if args.output:
        if not files.is_blend(args.output):  # a .blend keeps them, for updating
            bpy.data.batch_remove(args.scenery)
        if args.command != "map":
            notes = [*notes, f"Wrote {args.output}: {describe(armature)}"]
        files.save(args.output, armature, unit=args.unit, as_played=args.command == "lip-sync")
    return "\n".join(notes)


def require_record(command: str, path: Path) -> None:
    if command in NEED_RECORD and not files.is_blend(path):
        raise PoiseError(f"Only a .blend remembers what Poise did to it. Run {command} on one that Poise wrote.")


def open_input(args: Namespace) -> bpy.types.Object:
    options = {name: getattr(args, name) for name in ("armature", "action", "fps", "unit")}
    return open_shot(args.input, **options, or_face=args.command == "lip-sync")


def apply(armature: bpy.types.Object, args: Namespace) -> tuple[bpy.types.Object, Sequence[str]]:
    """Run one tool in the open scene. Returns the armature that has the result, and notes for the user."""
    if args.command == "retarget":
        return _retarget(armature, args), ()
    return armature, TOOLS[args.command](armature, args)


def _map(armature: bpy.types.Object, args: Namespace) -> Sequence[str]:
    mapping = api.map_rig(armature)
    return [json.dumps(mapping, indent=2)] if args.json else [f"{role:<14}{mapping[role]}" for role in mapping]


def _pose(armature: bpy.types.Object, args: Namespace) -> Sequence[str]:
    scene = bpy.context.scene
    if args.frame is not None:
        if not 0 <= args.frame <= LAST_FRAME:
            raise PoiseError(f"Frame {args.frame:g} is not usable. Choose one from 0 to {LAST_FRAME}.")
        scene.frame_set(math.floor(args.frame), subframe=args.frame % 1)
    api.auto_pose(armature, dict(args.target), key=True)
    if not files.is_blend(args.input):
        timing.fit_range(armature)
    return ()


def _inbetween(armature: bpy.types.Object, args: Namespace) -> Sequence[str]:
    scene = bpy.context.scene
    first, last = (args.keys[0], args.keys[-1]) if args.keys else (scene.frame_start, scene.frame_end)
    start, end = first if args.start is None else args.start, last if args.end is None else args.end
    if args.keys:
        if not start <= first < last <= end:
            raise PoiseError("--start and --end leave out some of --keys. Omit them: the keys give the range.")
        baked.keep_only(armature, np.array(args.keys))
    elif args.every and start < end:
        keyed = timing.action_range(armature) or (start, start)
        first, last = np.clip((start, end), *keyed)
        baked.keep_only(armature, np.append(np.arange(first, last, args.every), last))
    try:
        return api.inbetween(armature, **_keywords(args) | {"start": start, "end": end}).notes
    except NoGaps as dense:
        raise baked.no_gaps(dense.first, dense.last) from dense


def _keywords(args: Namespace) -> dict[str, Any]:
    """The options that were given, as the API's function takes them."""
    given = {name: value for name in getattr(args, "keywords", ()) if (value := getattr(args, name)) is not None}
    for name in ("floor", "path"):
        if isinstance(given.get(name), str):
            given[name] = scenery.named(given[name])
    for name in given.keys() & {"ground", "colliders"}:
        given[name] = [scenery.named(word) for word in given[name]]
    return given


def _plainly(function: str, armature: bpy.types.Object, args: Namespace) -> Sequence[str]:
    return getattr(api, function)(armature, **_keywords(args)).notes


def _generate(armature: bpy.types.Object, args: Namespace) -> Sequence[str]:
    scene = bpy.context.scene
    if args.end is None and not (files.is_blend(args.input) or timing.action_range(armature)):
        raise PoiseError(f'"{args.input}" has no animation to take the length from. Give --end.')
    if args.server:  # naming one is the consent that Blender's preference stands for
        bpy.context.preferences.system.use_online_access = True
    notes = _plainly("generate", armature, args)
    if not files.is_blend(args.input):
        timing.fit_range(armature)
    scene.frame_end = max(scene.frame_end, math.ceil(args.end or 0))
    return notes


def _unbake(armature: bpy.types.Object, args: Namespace) -> Sequence[str]:
    notes = _plainly("unbake", armature, args)
    baked_again = f"A {args.output.suffix} has a key on every frame again. Write a .blend to get the few keys."
    return notes if files.is_blend(args.output) else [*notes, baked_again]


def _clean(armature: bpy.types.Object, args: Namespace) -> Sequence[str]:
    try:
        return _plainly("unbake", armature, args)
    except NotDense:  # as a smooth take is after retargeting; the chain goes on
        return ["It has few keys already, so it was left as it is."]


def _ragdoll(armature: bpy.types.Object, args: Namespace) -> Sequence[str]:
    options, scene = _keywords(args), bpy.context.scene
    colliders = [*options.pop("colliders", ()), *args.scenery]
    notes = api.ragdoll(armature, colliders=colliders or None, **options).notes
    scene.frame_end = max(scene.frame_end, math.ceil(args.end or 0))  # a fall may outlast the keys
    return notes


def _secondary(armature: bpy.types.Object, args: Namespace) -> Sequence[str]:
    options = _keywords(args)
    if preset := options.pop("preset", None):
        starts = options.get("chains", [None])
        options["chains"] = [
            chain for bone in starts for chain in api.find_chains(armature, bone, preset=preset)
        ] or None
    return api.secondary_motion(armature, **options).notes


def _ground(armature: bpy.types.Object, args: Namespace) -> Sequence[str]:
    options = _keywords(args)
    if not (ground := [*options.pop("ground", ()), *args.scenery]):
        raise PoiseError("Poise needs the ground. Name its mesh with --on, or the file that holds it with --set.")
    return api.adapt_to_ground(armature, ground, **options).notes


def _revert(armature: bpy.types.Object, _args: Namespace) -> Sequence[str]:
    api.revert(armature)
    return ()


TOOLS: dict[str, Callable[[bpy.types.Object, Namespace], Sequence[str]]] = {
    "pose": _pose,
    "inbetween": _inbetween,
    "generate": _generate,
    "restyle": partial(_plainly, "restyle"),
    "physics": partial(_plainly, "physics"),
    "unbake": _unbake,
    "ragdoll": _ragdoll,
    "secondary": _secondary,
    "ground": _ground,
    "update": partial(_plainly, "update"),
    "clear": partial(_plainly, "clear_generated"),
    "merge": partial(_plainly, "merge_down"),
    "revert": _revert,
    "capture": lambda armature, args: capture.run(armature, args.video, _keywords(args)),
    "lip-sync": lambda face, args: lip_sync.run(face, args.audio, args.output, _keywords(args)),
    "clean": _clean,
    "map": _map,
}


def _retarget(source: bpy.types.Object, args: Namespace) -> bpy.types.Object:
    """Open the character's file, borrow the source into it, and leave only the new action behind."""
    source_name, source_fps = source.name, timing.fps()
    with tempfile.TemporaryDirectory() as folder:
        library = str(Path(folder, "source.blend"))
        bpy.data.libraries.write(library, {source})
        target = open_shot(args.character, armature=args.onto, option="--onto")
        # The character's own clips and scene keep their speed; a bare model takes the source's rate.
        final_fps = timing.fps() if files.is_blend(args.character) or bpy.data.actions else source_fps
        own = set(bpy.data.user_map())
        with bpy.data.libraries.load(library) as (_, borrowing):
            borrowing.objects = [source_name]
    borrowed = set(bpy.data.user_map()) - own
    source = borrowing.objects[0]
    bpy.context.scene.collection.objects.link(source)
    timing.set_fps(source_fps)
    api.retarget(source, target)
    bpy.data.batch_remove(borrowed)
    timing.rescale(target.animation_data.action, final_fps / source_fps)
    timing.set_fps(final_fps)
    timing.fit_range(target)
    return target


def describe(armature: bpy.types.Object) -> str:
    scene, data = bpy.context.scene, armature.animation_data
    action = f', action "{data.action.name}"' if data and data.action else ""
    return f'"{armature.name}"{action}, frames {scene.frame_start} to {scene.frame_end} at {timing.fps():.5g} fps'

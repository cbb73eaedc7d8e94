"""New motion from text, a style, a reference, a path and keys; and another manner for motion that exists."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from numbers import Integral
from pathlib import Path
from typing import Any

import bpy

from ...model_server.errors import PoiseError
from ...model_server.generate import prompts
from ...model_server.generate.brief import Beat, Strengths
from ...model_server.steps import Steps
from ..scene import replay, variations, wishes, world
from ..scene.key_poses import key_poses_of
from ..scene.record import Pass, Record
from ..scene.replay import Outcome
from ..scene.rig import Rig
from ..scene.workspace import Workspace
from .arguments import flag, frame_range, number, require_posable, tolerance_of, within
from .pass_function import Request, pass_function, stepped

STRONGEST = 2


@pass_function
def generate(
    armature: bpy.types.Object,
    start: float | None = None,
    end: float | None = None,
    *,
    prompt: str | Mapping[float, str] | None = None,
    style: str | None = None,
    reference: bpy.types.Action | bpy.types.Object | str | None = None,
    path: bpy.types.Object | Sequence[Sequence[float]] | None = None,
    seed: int = 0,
    facing: str | bpy.types.Object | Sequence[float] | None = None,
    strengths: Mapping[str, float] | None = None,
    loop: bool = False,
    in_place: bool = False,
    root_motion: bool = False,
    floor: bpy.types.Object | float | None = None,
    every_frame: bool = False,
    tolerance: float | None = None,
    model: str | Path | None = None,
) -> Request:
    """Make motion over the range, through the keys that it has. The conditions go in any mix.

    `prompt` is text such as "walk, then jump", or texts by the frame on which each starts. `reference` is an action,
    or an armature that plays one. `path` is a curve object or points, and `facing` is "forward", "backward", "left",
    "right", an object or a direction. `strengths` gives "prompt", "style", "reference", "path" or "keys" a pull from
    0 to 2. Another `seed` gives another variation. `model` is a file from `poise train`.
    """
    first, last = frame_range(start, end)
    settings = _wishes(armature, style, reference, seed, floor, model)
    own_styles = wishes.model_at(settings["model"]).own_styles
    beats, notes = _beats(prompt, first, last, own_styles)
    if not (beats or settings["style"] or reference is not None or path is not None or _has_keys(armature, first, last)):
        raise PoiseError(
            f"The prompt is empty, and there is nothing else to go by. Type one, such as {prompts.EXAMPLES}; "
            "or choose a style, a reference or a path; or key a pose."
        )
    if path is None and facing is not None:
        raise PoiseError("A facing needs a path. Give one, or leave the facing out.")
    if flag("in_place", in_place) and path is not None:
        raise PoiseError("Motion in place cannot follow a path. Leave out one of the two.")
    beats = beats or [Beat(0, frozenset())]
    settings |= {
        "beats": [[beat.start, sorted(prompts.with_action(beat.concepts, settings["style"]))] for beat in beats],
        "notes": notes,
        "route": None if path is None else wishes.choose_route(path, facing),
        "strengths": _strengths(strengths),
        "loop": flag("loop", loop),
        "in_place": bool(in_place),
        "root_motion": flag("root_motion", root_motion),
        "every_frame": flag("every_frame", every_frame),
        "tolerance": tolerance_of(tolerance),
    }
    texts = prompt.values() if isinstance(prompt, Mapping) else [prompt]
    settings["label"] = "; ".join(filter(None, [*texts, settings["label"]])) or ("along a path" if path is not None else "through the keys")
    return Request(armature, "generate", first, last, settings | variations.VARIATION)


@pass_function
def restyle(
    armature: bpy.types.Object,
    start: float | None = None,
    end: float | None = None,
    *,
    style: str | None = None,
    reference: bpy.types.Action | bpy.types.Object | str | None = None,
    strength: float = 1.0,
    seed: int = 0,
    floor: bpy.types.Object | float | None = None,
    model: str | Path | None = None,
) -> Request:
    """Give the motion a style or a reference's manner. Its path and footfalls stay. Keys move; `revert` undoes it."""
    settings = _wishes(armature, style, reference, seed, floor, model)
    if not (settings["style"] or settings["reference"]):
        raise PoiseError("Restyle needs a style or a reference. Choose one.")
    settings["strength"] = within("strength", strength, 0, STRONGEST)
    return Request(armature, "restyle", *frame_range(start, end), settings)


def styles(model: str | Path | None = None) -> list[str]:
    """The names of the styles, a fine-tuned model's own first."""
    return list(wishes.model_at(wishes.choose_model(model)).styles)


@stepped
def next_variation(armature: bpy.types.Object, step: int = 1) -> Steps[Outcome]:
    """Generate again with the next seed, or with the one before if `step` is -1."""
    if not isinstance(step, Integral) or isinstance(step, bool):
        raise PoiseError(f"The step is {step!r}. Give a whole number, such as 1 or -1.")
    return _with_variation(armature, lambda record, item: variations.flip(record, item, int(step)))


@stepped
def keep_variation(armature: bpy.types.Object) -> Steps[Outcome]:
    """Settle on the variation that is shown. It stays a pass, and a later one that is discarded brings it back."""
    return _with_variation(armature, variations.keep)


@stepped
def discard_variation(armature: bpy.types.Object) -> Steps[Outcome]:
    """Remove the variation that is shown, and bring back what was there."""
    return _with_variation(armature, variations.discard)


def seed_of(seed: object) -> int:
    if not isinstance(seed, Integral) or isinstance(seed, bool) or not 0 <= int(seed) < variations.SEEDS:
        raise PoiseError(f"The seed is {seed!r}. Give a whole number from 0 to {variations.SEEDS - 1}.")
    return int(seed)


def style_settings(style: object, seed: object, model: object) -> dict[str, Any]:
    if not isinstance(style, str | None):
        raise PoiseError(f'The style is {style!r:.80}. Give its name, such as "sneaky".')
    path = wishes.choose_model(model)
    concepts = prompts.read_style(style, wishes.model_at(path).own_styles) if style and style.strip() else ()
    return {"style": sorted(concepts), "seed": seed_of(seed), "model": path}


def _wishes(armature: Any, style: Any, reference: Any, seed: object, floor: object, model: object) -> dict[str, Any]:
    require_posable(armature)
    _ = Rig.of(armature).body  # refuses a rig that is no humanoid
    settings = style_settings(style, seed, model) | {"floor": world.choose_floor(floor)}
    settings["reference"] = None if reference is None else wishes.choose_reference(reference, armature)
    like = settings["reference"] and f"like {settings['reference']['name']}"
    return settings | {"label": "; ".join(filter(None, (style, like)))}


def _beats(prompt: object, first: float, last: float, own_styles: Sequence[str]) -> tuple[list[Beat], list[str]]:
    """Beats start at shares of the range, so that they follow when it is retimed."""
    texts = prompt if isinstance(prompt, Mapping) else {first: "" if prompt is None else prompt}
    if not all(isinstance(text, str) for text in texts.values()):
        raise PoiseError(f'The prompt is {prompt!r:.80}. Give text, or texts by frame, as in {{1: "walk", 60: "run"}}.')
    timed = {number("prompt's frame", frame): text for frame, text in texts.items() if text.strip()}
    if outside := [frame for frame in timed if not first <= frame < last]:
        raise PoiseError(f"A prompt starts on frame {outside[0]:g}, outside the range {first:g} to {last:g}. Move it.")
    fps, beats, notes = world.frame_rate(), list[Beat](), list[str]()
    for start, end in pairwise([*sorted(timed), last]):
        reading = prompts.read_prompt(timed[start], own_styles, fps)
        beats += [Beat((at * fps - first) / (last - first), what) for at, what in reading.beats(start / fps, end / fps)]
        notes += reading.notes
    return beats, notes


def _strengths(strengths: object) -> dict[str, float]:
    if not isinstance(strengths, Mapping | None) or not set(strengths or ()) <= set(Strengths._fields):
        raise PoiseError(f"The strengths are {strengths!r:.80}. Give numbers for any of: {', '.join(Strengths._fields)}.")
    return {name: within(f"strength of the {name}", value, 0, STRONGEST) for name, value in (strengths or {}).items()}


def _has_keys(armature: bpy.types.Object, first: float, last: float) -> bool:
    poses = key_poses_of(armature)
    return any(first <= frame <= last for frame in (*poses.whole, *poses.partial))


def _with_variation(armature: bpy.types.Object, change: Callable[[Record, Pass], None]) -> Steps[Outcome]:
    require_posable(armature)

    def revised(work: Workspace, _rig: Rig) -> None:
        frame = work.slot.from_scene(bpy.context.scene.frame_current_final)
        change(work.record, variations.required_variation(work.record, frame, armature))

    return replay.revise(armature, revised)

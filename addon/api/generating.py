"""New motion from text, a style, a reference, a path and keys; and another manner for motion that exists."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from numbers import Integral
from pathlib import Path
from typing import Any

import bpy

from ...model_server.errors import PoiseError
from ...model_server.generate import prompts
from ...model_server.generate.brief import Beat, Strengths
from ...model_server.mmcp.offers import offers_of
from ...model_server.steps import Steps
from ..scene import replay, servers, variations, wishes, world
from ..scene.key_poses import key_poses_of
from ..scene.record import Pass, Record
from ..scene.replay import Outcome
from ..scene.rig import Rig
from ..scene.workspace import Workspace
from .arguments import flag, frame_range, number, require_posable, tolerance_of, within
from .pass_function import Request, pass_function, stepped

STRONGEST = 2
FRAMES = re.compile(r"\b(\d{1,6}) ?frames?\b", re.IGNORECASE)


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
    server: str | bool | None = None,
    server_model: str | None = None,
) -> Request:
    """Make motion over the range, through the keys that it has. The conditions go in any mix.

    `prompt` is text such as "walk, then jump", or texts by the frame on which each starts. `reference` is an action,
    or an armature that plays one. `path` is a curve object or points, and `facing` is "forward", "backward", "left",
    "right", an object or a direction. `strengths` gives "prompt", "style", "reference", "path" or "keys" a pull from
    0 to 2. Another `seed` gives another variation. `model` is a file from `poise train`. `server` is the address
    of an MMCP server to ask instead, or True for the one in the preferences, and `server_model` one of its models.
    """
    first, last = frame_range(start, end)
    timed = _timed(prompt, first, last)
    if server is None or server is False:
        if server_model:
            raise PoiseError("A server's model needs a server. Give one, or leave the model out.")
        settings = _wishes(armature, style, reference, seed, floor, model)
        beats, notes = _beats(timed, first, last, wishes.model_at(settings["model"]).own_styles)
    else:
        if model:
            raise PoiseError("A server uses its own models. Leave the model file out, or give server_model.")
        if timed and reference is not None:
            raise PoiseError("A server takes a prompt or a reference, not both. Leave out one of the two.")
        settings = _wishes(armature, style, reference, seed, floor, "", for_server=True)
        settings["server"] = _source(server, server_model, timed, first, last, style)
        beats, notes = _guessed_beats(timed, first, last), []
    is_worded = timed or (style or "").strip()
    if not (is_worded or reference is not None or path is not None or _has_keys(armature, first, last)):
        raise PoiseError(
            f"The prompt is empty, and there is nothing else to go by. Type one, such as {prompts.EXAMPLES}; "
            "or choose a style, a reference or a path; or key a pose."
        )
    if path is None and facing is not None:
        raise PoiseError("A facing needs a path. Give one, or leave the facing out.")
    if flag("in_place", in_place) and path is not None:
        raise PoiseError("Motion in place cannot follow a path. Leave out one of the two.")
    if not beats or beats[0].start > 0:
        beats.insert(0, Beat(0, frozenset()))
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
    settings["label"] = "; ".join(filter(None, [*texts, settings["label"]])) or (
        "along a path" if path is not None else "through the keys"
    )
    settings["label"] += " (server)" * ("server" in settings)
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
def server_models(server: str | bool = True) -> Steps[list[str]]:
    """The names of the models of the server at this address, or of the one in the preferences."""
    offers = yield from offers_of(servers.server_at(servers.choose_address(server)))
    return [offer.name for offer in offers]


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


def _wishes(
    armature: Any, style: Any, reference: Any, seed: object, floor: object, model: object, *, for_server: bool = False
) -> dict[str, Any]:
    require_posable(armature)
    _ = Rig.of(armature).body  # refuses a rig that is no humanoid
    known = style if not for_server or _is_known(style) else None
    settings = style_settings(known, seed, model) | {"floor": world.choose_floor(floor), "reference": None}
    if reference is not None:
        settings["reference"] = wishes.choose_reference(reference, armature, for_server=for_server)
    like = f"like {settings['reference']['name']}" if settings["reference"] else ""
    return settings | {"label": "; ".join(filter(None, (style, like)))}


def _is_known(style: object) -> bool:
    """A server may know styles that Poise does not."""
    try:
        return not isinstance(style, str) or bool(prompts.read_style(style))
    except PoiseError:
        return False


def _source(
    server: object, model: object, timed: Mapping[float, str], first: float, last: float, style: str | None
) -> dict[str, Any]:
    """What a server is told, as the animator worded it. It counts in other frames, so durations go as seconds."""
    if not isinstance(model, str | None):
        raise PoiseError(f"The server's model is {model!r:.80}. Give its name, or None for the server's first.")
    address, fps = servers.server_at(servers.choose_address(server)).address, world.frame_rate()
    texts = [
        [(frame - first) / (last - first), FRAMES.sub(lambda found: f"{float(found[1]) / fps:.3g} seconds", text)]
        for frame, text in sorted(timed.items())
    ]
    return {"address": address, "model": (model or "").strip(), "texts": texts, "style": style or ""}


def _guessed_beats(timed: Mapping[float, str], first: float, last: float) -> list[Beat]:
    """For a server, they only set the pace along a path."""
    with suppress(PoiseError):
        return _beats(timed, first, last, ())[0]
    return []


def _timed(prompt: object, first: float, last: float) -> dict[float, str]:
    texts: Mapping[Any, Any] = prompt if isinstance(prompt, Mapping) else {first: "" if prompt is None else prompt}
    if not all(isinstance(text, str) for text in texts.values()):
        raise PoiseError(f'The prompt is {prompt!r:.80}. Give text, or texts by frame, as in {{1: "walk", 60: "run"}}.')
    timed = {number("prompt's frame", frame): text for frame, text in texts.items() if text.strip()}
    if outside := [frame for frame in timed if not first <= frame < last]:
        raise PoiseError(f"A prompt starts on frame {outside[0]:g}, outside the range {first:g} to {last:g}. Move it.")
    return timed


def _beats(
    timed: Mapping[float, str], first: float, last: float, own_styles: Sequence[str]
) -> tuple[list[Beat], list[str]]:
    """Beats start at shares of the range, so that they follow when it is retimed."""
    fps, beats, notes = world.frame_rate(), list[Beat](), list[str]()
    for start, end in pairwise([*sorted(timed), last]):
        reading = prompts.read_prompt(timed[start], own_styles, fps)
        beats += [
            Beat(round((at * fps - first) / (last - first), 9), what)
            for at, what in reading.beats(start / fps, end / fps)
        ]
        notes += reading.notes
    return beats, notes


def _strengths(strengths: object) -> dict[str, float]:
    if not isinstance(strengths, Mapping | None) or not set(strengths or ()) <= set(Strengths._fields):
        raise PoiseError(
            f"The strengths are {strengths!r:.80}. Give numbers for any of: {', '.join(Strengths._fields)}."
        )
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

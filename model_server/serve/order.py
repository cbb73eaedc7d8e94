"""A request as the generator takes it, or the protocol's error for it."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from motionmcp.errors import ProtocolError
from motionmcp.schemas import GenerateRequest, Options

from ..arrays import Array
from ..errors import PoiseError
from ..generate import prompts
from ..generate.brief import Beat, Brief, Route, Strengths
from ..generate.model import Model
from ..generate.reference import manner_in
from ..generate.sampler import GUIDANCE
from ..mmcp import wire
from ..mmcp.character import Character, character_of
from ..motion import rotations as rot
from ..motion.contacts import find_floor
from ..motion.motion import Motion
from .limits import Limits
from .pins import Pins

RATE, STRONGEST = 30.0, 2.0
SHORTEST = 0.25  # seconds; less than this is cut from that much
LONGEST_REFERENCE = 30  # seconds that are read of one
SIZES = (1e-3, 1e4)  # of a leg, which takes in any unit from kilometres to millimetres
FARTHEST = 1e4  # leg lengths from the origin


@dataclass(frozen=True, eq=False)
class Order:
    character: Character
    frames: int  # that were asked for
    fps: float
    brief: Brief
    pins: Pins
    seeds: list[int]  # one for each sample
    notes: list[dict[str, str]]


def note(code: str, message: str, severity: str = "warning") -> dict[str, str]:
    return {"code": code, "severity": severity, "message": message}


@contextmanager
def refused_as(code: str) -> Iterator[None]:
    try:
        yield
    except PoiseError as error:
        raise ProtocolError(code, str(error)) from None


def require_within(limits: Limits, request: GenerateRequest) -> None:
    """The limits that the SDK does not know. This is quick, so that a refusal waits in no queue."""
    joints, frames, options = len(request.skeleton.joints), request.total_frames, request.options or Options()
    others = [len(one.skeleton.joints) for one in request.motion_references if one.skeleton]
    for code, noun, count, most in (
        ("invalid_skeleton", "joints", max([joints, *others]), limits.joints),
        ("invalid_options", "frames", frames, limits.frames),
        ("invalid_options", "segments", len(request.segments), limits.segments),
        ("invalid_options", "rotations", options.num_samples * frames * joints, limits.rotations),
    ):
        if count > most:
            message = f"The request comes to {count:,} {noun}, and the limit is {most:,}."
            raise ProtocolError(code, message, {f"max_{noun}": most})
    for fps in (request.fps(RATE), *(one.fps for one in request.motion_references)):
        if not wire.RATES[0] <= fps <= wire.RATES[1]:
            raise ProtocolError("invalid_options", "A frame rate must be from {} to {}.".format(*wire.RATES))
    if options.loop and (frames - 1) / request.fps(RATE) < SHORTEST:
        raise ProtocolError("invalid_options", f"A loop must last {SHORTEST} s or more.")


def order_of(request: GenerateRequest, model: Model) -> Order:
    options, fps, character = request.options or Options(), request.fps(RATE), _character(request.skeleton)
    times = np.arange(max(request.total_frames, np.ceil(SHORTEST * fps) + 1)) / fps
    dials, notes = options.model_options or {}, list[dict[str, str]]()
    with refused_as("invalid_request"):
        style = frozenset().union(*(prompts.read_style(name, model.own_styles) for name in dials.get("style", ())))
        pins = Pins.of(character, times, request.constraints, options.loop)
        brief = Brief(
            character.standing,
            0.0,
            _beats(request, model, style, notes),
            style,
            _manner(request, character, notes),
            keys=pins.keys(),
            strengths=_strengths(options),
            loop=options.loop,
        )
        brief = _on_path(brief, request, times)
    places = [point for points in pins.points.values() for point in points.values()]
    places += [brief.start.root, *(brief.route.points if brief.route else ())]
    if max(np.abs(place).max() for place in places) > FARTHEST * character.body.leg_length:
        raise ProtocolError("invalid_request", f"A position is over {FARTHEST:,.0f} leg lengths from the origin.")
    if any(getattr(segment, "seed", None) is not None for segment in request.segments):
        notes.append(note("segment_seed", "The seeds of segments were not used. Give options.seed."))
    seed = secrets.randbelow(2**31) if options.seed is None else options.seed % 2**63
    if options.seed is None:
        notes.append(note("seed", f"The seed was {seed}.", "info"))
    further = np.random.default_rng(seed).integers(2**63, size=options.num_samples - 1).tolist()
    return Order(character, request.total_frames, fps, brief, pins, [seed, *further], notes)


def _character(skeleton: Any) -> Character:
    with refused_as("invalid_skeleton"):
        character = character_of(skeleton.model_dump())
    if not SIZES[0] <= character.body.leg_length <= SIZES[1]:
        raise ProtocolError("invalid_skeleton", "A leg must be from {:g} to {:g} units long.".format(*SIZES))
    return character


def _beats(request: GenerateRequest, model: Model, style: frozenset[str], notes: list[dict[str, str]]) -> list[Beat]:
    fps, beats, frame = request.fps(RATE), list[Beat](), 0
    for segment in request.segments:
        start, end = frame / fps, (frame := frame + segment.duration_frames) / fps
        if segment.type == "text":
            reading = prompts.read_prompt(segment.prompt, model.own_styles, fps)
            beats += reading.beats(start, end)
            notes += [note("unknown_words", text) for text in reading.notes]
        else:
            beats.append(Beat(start, frozenset()))
    return [Beat(start, prompts.with_action(concepts, style)) for start, concepts in beats or [Beat(0.0, frozenset())]]


def _manner(request: GenerateRequest, character: Character, notes: list[dict[str, str]]) -> Array | None:
    if not (clip := request.motion_reference):
        return None
    if len(request.segments) > 1:
        notes.append(note("one_reference", "The first reference gave its manner to the whole motion."))
    source, count = _character(clip.skeleton) if clip.skeleton else character, int(LONGEST_REFERENCE * clip.fps)
    root, joints = wire.read_points(clip.root_positions[:count]), [source.skeleton.index[x] for x in clip.joint_names]
    motion = replace(Motion.at_rest(source.skeleton, np.arange(len(root)) / clip.fps), root=root)
    turns = source.wire.read_turns(np.reshape(clip.rotations[:count], (-1, 4)), joints * len(root))
    motion.local[:, joints] = turns.reshape(len(root), -1, 3, 3)
    motion = source.to_body(motion)
    return manner_in(source.body, motion, find_floor(source.body, motion, 0.0))


def _strengths(options: Options) -> Strengths:
    """The protocol's guidance is the prompt's, unless the model's own option gives that."""
    given, dials = {}, options.model_options or {}
    if options.guidance:
        weight = wire.numbers(options.guidance.weight or [1], (-1,), "guidance weights")[0]
        given["prompt"] = float(np.clip(weight / GUIDANCE.prompt, 0, STRONGEST))
    given |= {name: float(dials[dial]) for name in Strengths._fields if (dial := f"{name}_strength") in dials}
    return Strengths(**given)


def _on_path(brief: Brief, request: GenerateRequest, times: Array) -> Brief:
    rows: dict[int, Array] = {}
    for path in (one for one in request.constraints if one.type == "root_path"):
        given = path.heading_radians
        headings = np.full(len(path.frames), np.nan) if given is None else wire.numbers(given, (-1,), "headings")
        rows |= zip(path.frames, np.c_[wire.read_places(path.positions_xz), headings], strict=True)
    if not rows:
        return brief
    if len(rows) == 1 and times[min(rows)] < SHORTEST:  # it only tells where to start
        return replace(brief, start=_placed(brief.start, *rows.values()))
    if len(rows) == 1:
        rows[0] = np.r_[(brief.keys or brief.start).root[0, :2], np.nan]
    table = np.array([rows[frame] for frame in sorted(rows)])
    return replace(brief, route=Route(table[:, :2], times=times[sorted(rows)], headings=table[:, 2]))


def _placed(pose: Motion, place: Array) -> Motion:
    local = pose.local.copy()
    if not np.isnan(place[2]):
        local[0, 0] = rot.about_z(place[2])
    return replace(pose, root=np.r_[place[:2], pose.root[0, 2]][None], local=local)

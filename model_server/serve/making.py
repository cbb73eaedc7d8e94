"""From an order to its samples, on the caller's skeleton."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
from motionmcp import GenerateRequest, MotionResult
from motionmcp.trajectory import compute_trajectories

from ..generate.generate import generate_in_steps
from ..generate.model import Model
from ..generate.remarks import remarks_on
from ..inbetween.fill import Filled
from ..mmcp.character import usual_name
from ..motion.motion import Motion
from ..rigs import roles
from ..steps import Steps, as_part
from .order import Order, note, order_of, refused_as
from .reaching import at_ease, bent_to_pins, keys_from

NOTED_MISS, ON_THE_SPOT = 0.02, 0.5  # leg lengths


def result_of(request: GenerateRequest, model: Model) -> Steps[MotionResult]:
    order = order_of(request, model)
    character, samples, count = order.character, [], len(order.seeds)
    for done, seed in enumerate(order.seeds):
        with refused_as("invalid_request"):
            made = yield from as_part(_sample(order, model, seed), done / count, (done + 1) / count)
        samples.append((*character.wire.write(made.motion[: order.frames]), made.planted[: order.frames]))
    rotations, roots, planted = map(np.array, zip(*samples, strict=True))
    if not (np.isfinite(rotations).all() and np.isfinite(roots).all()):
        raise FloatingPointError("The motion is not finite.")
    names = {role: character.skeleton.names[joint] for role, joint in character.joints.items()}
    result = MotionResult(
        rotations.astype(np.float32),
        roots.astype(np.float32),
        foot_contacts={names[f"foot.{side}"]: planted[..., foot] for foot, side in enumerate(roles.SIDES)},
        canonical_to_request={usual_name(role): name for role, name in names.items() if role not in roles.FINGER_ROLES},
        trajectories=[None] * count,
        notes=list({one["message"]: one for one in order.notes}.values()),
    )
    # Left to the SDK, this would run where it holds up every other caller. It is optional, and fails on tiny clips.
    with suppress(ArithmeticError, ValueError, IndexError):
        result.trajectories = compute_trajectories(
            skeleton=request.skeleton.model_dump(),
            joint_names=character.skeleton.names,
            rotations_quat=rotations,
            root_translations=roots,
            fps=order.fps,
            loop=order.brief.loop,
            canonical_to_request=result.canonical_to_request,
        )
    return result


def _sample(order: Order, model: Model, seed: int) -> Steps[Filled]:
    pins, body, brief = order.pins, order.character.body, replace(order.brief, seed=seed)
    made = yield from as_part(generate_in_steps(model, body, pins.times, brief), 0, 0.4)
    motion = made.motion
    if pins.loose_frames:
        if keys := (yield from as_part(keys_from(pins, motion, may_move=brief.route is None), 0.4, 0.45)):
            joined = _in_order(*keys, brief.keys)
            if np.ptp(motion.root[:, :2], axis=0).max() < ON_THE_SPOT * body.leg_length:
                joined = _in_order(joined, *at_ease(pins, motion, joined))
                brief = replace(brief, start=joined[:1])  # from anywhere else it would glide there
            brief = replace(brief, keys=joined)
            made = yield from as_part(generate_in_steps(model, body, pins.times, brief), 0.45, 0.85)
        motion = yield from as_part(bent_to_pins(pins, made.motion), 0.85, 1)
    # A timed path may begin late or end early, which is no leaving of it.
    told = replace(brief, keys=None) if brief.route else brief
    order.notes.extend(note("too_fast", text) for text in remarks_on(body, told, motion))
    motion = pins.met_exactly(pins.on_skeleton(motion, slice(None)))
    miss, frame, joint = pins.worst_miss(motion)
    if miss > NOTED_MISS * body.leg_length:
        text = f'"{motion.skeleton.names[joint]}" cannot reach its target on frame {frame}. It is {miss:.3g} away.'
        order.notes.append(note("out_of_reach", text))
    return Filled(motion, made.planted)


def _in_order(*poses: Motion | None) -> Motion:
    joined = Motion.joined([one for one in poses if one])
    return joined[np.argsort(joined.times)]

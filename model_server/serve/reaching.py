"""Meeting pins that give only a part of a pose.

A first sample supplies the rest of the body. AutoPose takes its poses to the pins, and they are keys for a second,
which therefore leads up to them. IK then closes what that misses between those keys.
"""

from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..inbetween.parts import part_of
from ..motion import ik
from ..motion import rotations as rot
from ..motion.contacts import lowest_points
from ..motion.ik_tasks import PostureTask, ReachTask, RotationTask
from ..motion.limb_ik import reach
from ..motion.motion import Motion
from ..posing import anatomy
from ..posing.floor import floor_limit
from ..posing.solve import solve_pose
from ..posing.targets import NO_TARGETS
from ..rigs import roles
from ..rigs.humanoid import FORWARD
from ..steps import Steps
from .pins import Pins

KEYS_APART, AT_EASE = 0.4, 0.9  # seconds
# In leg lengths: how far a part goes out of its way for a pin before the whole body goes.
SLACK = {"arm": 0.25, "leg": 0.25, "head": 0.1}
HAND_AHEAD, FOOT_AHEAD = 0.3, 0.6  # of where they were, is the place that suits a hand, and a raised foot
WEIGHT, PIN_FORCE, FOOT_FORCE, LOCKED = 80.0, 8.0, 40.0, 200.0
ROUNDS = 2  # a joint without a role lies off its carrier, which turns as it reaches


def keys_from(pins: Pins, draft: Motion, *, may_move: bool) -> Steps[list[Motion]]:
    """Poses of the draft that meet the pins. With `may_move`, the body goes to those that are far away."""
    taken, keys = list(pins.times[pins.key_frames]), []
    for done, at in enumerate(frames := [pins.loose_frames[0], pins.loose_frames[-1], *pins.loose_frames]):
        apart = np.abs(pins.times[at] - np.array(taken))
        if (np.minimum(apart, pins.times[-1] - apart if pins.loop else np.inf) > KEYS_APART).all():
            yield done / len(frames)
            taken.append(pins.times[at])
            pose = _turned(pins, draft[[at]], at)
            if at in pins.points:
                pose = _auto_posed(pins, _brought_near(pins, pose, at) if may_move else pose, at)
            keys.append(_reached(pins, pose, at))
    return keys


def at_ease(pins: Pins, draft: Motion, keys: Motion) -> list[Motion]:
    """For a draft that stays on the spot: its first and last pose, where the keys stand, so that it returns to them."""
    feet, poses = pins.character.body.feet, []
    for end in () if pins.loop else (0, -1):
        if abs(draft.times[end] - keys.times[end]) > AT_EASE:
            foot = feet[keys.positions[end, feet, 2].argmin()]
            shift = (keys.positions[end, foot] - draft.positions[end, foot]) * (1, 1, 0)
            poses.append(replace(draft[[end]], root=draft.root[[end]] + shift, offsets=None))
    return poses


def bent_to_pins(pins: Pins, motion: Motion) -> Steps[Motion]:
    body, frames, poses = pins.character.body, pins.loose_frames, []
    for done, at in enumerate(frames):
        yield done / len(frames)
        poses.append(_reached(pins, _turned(pins, motion[[at]], at), at))
    met, feet = Motion.joined(poses), motion.positions[:, body.feet]
    turns = pins.eased(frames, rot.log(rot.inverse(motion.local[frames]) @ met.local))
    root = motion.root + pins.eased(frames, met.root - motion.root[frames])
    bent = Motion(body.skeleton, motion.times, root, motion.local @ rot.exp(turns))
    return reach(bent, body.legs, feet + pins.eased(frames, met.positions[:, body.feet] - feet[frames]))


def _turned(pins: Pins, pose: Motion, at: int) -> Motion:
    """With the pinned rotations, and as high above the floor as it was."""
    body, pose = pins.character.body, replace(pose, offsets=None)
    if at not in pins.turns:
        return pose
    turned = pins.on_body(pins.turned(pins.on_skeleton(pose, [at]), [at]))
    return replace(turned, root=turned.root + (lowest_points(body, pose) - lowest_points(body, turned)) * rot.UP)


def _misses(pins: Pins, pose: Motion, at: int) -> dict[int, Array]:
    """By the body's joint that carries each pinned one."""
    places = pins.on_skeleton(pose, [at]).positions[0]
    return {pins.character.carriers[joint]: point - places[joint] for joint, point in pins.points[at].items()}


def _brought_near(pins: Pins, pose: Motion, at: int) -> Motion:
    body, leg, shifts = pins.character.body, pins.character.body.leg_length, []
    misses = _misses(pins, pose, at)
    for joint, miss in ({0: misses[0]} if 0 in misses else misses).items():
        part = part_of(body.skeleton.names[joint]).partition(".")[0]
        ahead = {"arm": HAND_AHEAD * leg, "leg": np.clip(miss[2], 0, FOOT_AHEAD * leg)}.get(part, 0)
        level = (miss - ahead * pose.rotations[0, 0] @ FORWARD) * (1, 1, 0)
        shifts.append(rot.unit(level) * np.maximum(rot.length(level) - SLACK.get(part, 0) * leg, 0))
    return replace(pose, root=pose.root + np.mean(shifts, axis=0))


def _auto_posed(pins: Pins, pose: Motion, at: int) -> Motion:
    """IK alone would reach the floor by leaning back. The posing network bends and crouches as people do."""
    body, targets = pins.character.body, {}
    for joint, miss in _misses(pins, pose, at).items():
        role = body.skeleton.names[joint]
        role = f"hand.{role[-1]}" if role in roles.FINGER_ROLES else role
        targets[role] = pose.positions[0, body.skeleton.index[role]] + miss
    return _turned(pins, replace(solve_pose(body, pose, targets, floor=0.0), times=pose.times), at)


def _reached(pins: Pins, pose: Motion, at: int) -> Motion:
    """With the pinned joints in their places, as far as the body reaches from where its feet are."""
    if at not in pins.points:
        return pose
    character, body = pins.character, pins.character.body
    start, stiffness, names = ik.State(pose, body.leg_length), anatomy.stiffness(body).copy(), body.skeleton.names
    locked = [place for place, role in enumerate(names) if character.joints[role] in pins.turns.get(at, ())]
    stiffness[locked] = LOCKED
    busy = {part_of(names[joint]) for joint in (*_misses(pins, pose, at), *locked)}
    feet = np.array([foot for foot in body.feet if part_of(names[foot]) not in busy], dtype=int)
    tasks: list[ik.Task] = [PostureTask(start.local, stiffness)]
    tasks += [RotationTask(feet, start.rotations[feet], np.ones(len(feet)))] if len(feet) else []
    limits = [*anatomy.joint_limits(body, start), floor_limit(body, 0.0, NO_TARGETS, start)]
    for _ in range(ROUNDS):
        state, misses = ik.State(pose, body.leg_length), _misses(pins, pose, at)
        points = np.r_[start.points[feet], state.points[[*misses]] + np.array([*misses.values()]) / state.size]
        forces = np.r_[np.full(len(feet), FOOT_FORCE), np.full(len(misses), PIN_FORCE)]
        goal = ReachTask(np.r_[feet, [*misses]], points, np.full(len(points), WEIGHT), forces)
        pose = ik.solve(state, tasks, goal=goal, limits=limits)
    return pose

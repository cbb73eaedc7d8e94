"""Posing an armature in one go: to a request, to its held points, or to its mirror image."""

from collections.abc import Iterable
from typing import Any

import bpy

from ...model_server.errors import PoiseError
from ...model_server.motion.motion import Motion
from ...model_server.posing.mirror import mirror_pose
from ...model_server.rigs import roles
from . import anchors
from .handles import AIM, POINT, TIP, TURN, Handle, is_paw
from .hands import pose_to_tips
from .held import Held
from .pose_request import Request
from .stance import Stance


def pose_armature(stance: Stance, request: Request, *, key: bool, keep_pose: bool) -> None:
    """What was asked for becomes the pose's held set, if the pose is keyed or has pins."""
    asked, stored = request.goals, stance.held
    moved = {Handle(POINT, role) for role in asked.points} | {Handle(AIM, role) for role in asked.look_at}
    kept = {handle: pin for handle, pin in stored.pins.items() if handle not in moved and handle not in request.pins}
    turns = stored.handles & {Handle(TURN, role) for _, role in kept}
    staying = {handle for handle, anchor in request.pins.items() if anchor is not None}
    held = Held(frozenset({*kept, *turns, *staying}), kept, asked.balance)
    goals = stance.goals(held).overruled_by(asked) if held.handles else asked
    if not (goals.points or goals.rotations or goals.look_at or request.tips or request.pins):
        raise PoiseError('AutoPose needs at least one target. Give them as in {"hand.L": (0.4, -0.3, 1.2)}.')

    posed = Stance.of(stance.rig.armature, fingers=True) if request.tips else stance
    if request.tips:
        pose = pose_to_tips(stance, posed, goals, request.tips, keep_pose=keep_pose)
    else:
        pose = stance.solved(goals, keep_pose=keep_pose)
    if not (key or request.pins or stored.pins):
        posed.show(pose)
        return
    held = held.holding([*moved, *(Handle(TURN, role) for role in asked.rotations)])
    held = held.holding(Handle(TIP, role) for role in request.tips)
    for handle, anchor in request.pins.items():
        if anchor is not None:
            held = with_pin(posed, pose, held, handle, anchor, asked.look_at.get(handle.role))
    posed.apply(posed.channels_for(pose), key=key, held=held if posed is stance else None)
    if posed is not stance:
        Stance.of(stance.rig.armature).hold(held)


def with_pin(stance: Stance, pose: Motion, held: Held, handle: Handle, anchor: Any, sight: Any = None) -> Held:
    """Pin a point where it is in `pose`; a hand or foot then turns with the anchor too.

    A direction is pinned to face `sight`, or else the anchor itself.
    """
    point, rotation = stance.place(handle.role, pose)
    if handle.kind == AIM:
        point = anchors.matrix_of(anchor)[:3, 3] if sight is None else sight
    elif handle.role.startswith(("hand", "foot")) or is_paw(handle.role):
        held = held.holding([Handle(TURN, handle.role)])
    return held.pinning(handle, anchors.pin_to(anchor, stance.rig.armature, point, rotation))


def pose_to_held(stance: Stance, held: Held, *, key: bool, keep_pose: bool = True) -> None:
    pose = stance.solved(stance.goals(held), keep_pose=keep_pose)
    stance.apply(stance.channels_for(pose), key=key, held=held)


def handles_of_bones(stance: Stance, names: Iterable[str]) -> set[Handle]:
    """What keeps these bones as they are. Fingers and other bones that AutoPose leaves alone need nothing."""
    found = {stance.rig.build.bone_roles.get(name, "") for name in names}
    return {Handle(kind, role) for role in found if stance.has(role) for kind in (POINT, TURN)}


def mirror_armature(armature: bpy.types.Object, side: str | None, *, key: bool) -> None:
    """The held set is mirrored too. Joints that move lose their pins."""
    held, stance = Stance.of(armature).held, Stance.of(armature, fingers=True)
    stance.apply(stance.channels_for(mirror_pose(stance.rig.anatomy, stance.sample.motion, side=side)), key=key)
    if held != Held():
        changed = {handle for handle in held.handles if side is None or roles.mirrored(handle.role)[-2:] == f".{side}"}
        sources = held.handles if side is None else held.handles - changed
        images = (handle._replace(role=roles.mirrored(handle.role)) for handle in sources)
        Stance.of(armature).hold(held.releasing(changed).holding(images))

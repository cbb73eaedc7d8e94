"""Checking that the body landed, and naming what held it back."""

import numpy as np

from ...model_server.arrays import Array
from ...model_server.errors import PoiseError
from ...model_server.motion import rotations as rot
from ...model_server.motion.motion import Motion
from .build import Build
from .channels import LOCATION, ROTATION
from .controls import COPIES_ROTATION, OBJECT, PARENTING, Slides
from .controls_step import say_of
from .layout import CHAINS
from .reader import Snapshot

# How far hips, hands and feet may miss, and how far the other joints, in leg lengths.
GROSS_FOR_ENDS, GROSS_FOR_OTHERS = 0.06, 0.45
UNDERSTOOD = (*COPIES_ROTATION, *PARENTING, *CHAINS, "COPY_LOCATION", "COPY_SCALE", "STRETCH_TO")


def misses(build: Build, seen: Snapshot, wanted: Motion) -> Array:
    """(frames, joints) in leg lengths."""
    return rot.length(build.joints.positions(seen) - wanted.positions)[..., 0] / build.joints.body.leg_length


def require_landed(name: str, build: Build, seen: Snapshot, wanted: Motion) -> None:
    body = build.joints.body
    limits = np.full(len(body.skeleton), GROSS_FOR_OTHERS)
    limits[build.ends] = GROSS_FOR_ENDS
    missed = misses(build, seen, wanted)
    failing = np.flatnonzero(~(missed.max(axis=0) < limits))
    if len(failing):
        joint = next((end for end in build.ends if end in failing), int(failing[0]))  # what the animator placed
        frame = missed[:, joint].argmax()
        raise PoiseError(
            f'Poise cannot move {body.skeleton.names[joint]} of "{name}" where it should be: at frame '
            f"{seen.frames[frame]:g} it misses by {missed[frame, joint]:.0%} of a leg's length. "
            + _cause(build, seen, joint)
        )


def _cause(build: Build, seen: Snapshot, joint: int) -> str:
    """The likeliest obstacle among the bones that lead to `joint`."""
    layout, skeleton = build.layout, build.joints.body.skeleton
    roles = [role for role, leads in zip(skeleton.names, skeleton.ancestry[joint], strict=True) if leads][::-1]
    rows = [row for role in roles for row, its in build.row_roles.items() if its == role and row < len(layout.bones)]
    links = [link for row in rows for link in layout.bones[row].links if seen.influences[:, layout.links[link]].any()]
    for link in links:
        if link.outside:
            return (
                f'The constraint "{link.name}" ties "{link.owner}" to the object "{link.outside}", '
                "and Poise keys only the armature. Disable it, or aim it at a bone of the armature."
            )
    controls = [one for role in roles for one in build.controls.body if one.role == role]
    for link in links:
        if link.kind not in UNDERSTOOD and any(layout.index[link.owner] == one.row for one in controls):
            return f'The constraint "{link.name}" overrules "{link.owner}". Disable or loosen it.'
    heard = [one for one in controls if say_of(one, layout, seen).any()]
    turned = {one.role for one in heard if one.turns} | set(build.controls.chained.values())
    stiff = [int(build.joints.gauges[skeleton.index[role]]) for role in roles[1:] if role not in turned]
    stuck = [one.row for one in heard if one.slides is Slides.ALWAYS and not layout.free[one.row, LOCATION].all()]
    stuck += stiff + [one.row for one in heard if one.turns and not layout.turns_freely[one.row]]
    for row in stuck:
        subject = "The object" if row == OBJECT else f'"{layout.bones[row].name}"'
        if any(layout.cells.get(channel, (None,))[0] == row % len(layout.free) for channel in layout.driven):
            return f"{subject} has driven channels. Mute the drivers, or map another bone in the Rig panel."
        if row == OBJECT or not layout.free[row, : ROTATION.stop - 1].all():
            return f"{subject} has locked channels. Unlock them, or map another bone in the Rig panel."
    if links and build.scale[0] < 0:
        return "Its object is mirrored, which turns its constraints around. Apply the object's scale."
    if links:
        return f'Poise cannot work backward through the constraint "{links[0].name}" on "{links[0].owner}". Disable it.'
    return "Its bones cannot take that shape. Check the mapping in the Rig panel, and apply any uneven scale."

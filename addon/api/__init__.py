"""Poise's public functions. Each has an operator of the same name under `bpy.ops.poise`.

Frames default to the scene's range and positions are in world space. A refusal raises `PoiseError`
and leaves the scene as it was. `floor` is an object or a height; without one, the sidebar's floor
object counts, and without that, the level at which the character's feet stand.
"""

from ..character import add_character, add_wolf
from ..retargeting import retarget
from ..scene.mapping import map_rig
from ..scene.replay import Outcome as Outcome
from .actions import new_action
from .capturing import capture
from .creatures import forget_learned, learn_from_actions, set_limb
from .faces import clear_face, clear_face_pose, express, keep_face, lip_sync, set_emotion, set_face_pose
from .follow_through import find_chains, secondary_motion
from .generating import discard_variation, generate, keep_variation, next_variation, restyle, server_models, styles
from .inbetweening import clear_marks, find_contacts, inbetween, mark_pose, set_contact, set_timing
from .layering import merge_down, remove_layer
from .linking import (
    export,
    link_character,
    send_link,
    start_link,
    start_stream,
    stop_link,
    stop_stream,
    unlink_character,
)
from .masses import clear_supports, drop_prop, hold_prop, set_mass, set_support, weigh
from .matching import match
from .passes import clear_generated, revert, update
from .posing import Anchor as Anchor
from .posing import Place as Place
from .posing import auto_pose, follow_pins, mirror_pose, shape_hand
from .previews import hide_previews, refresh_previews, show_previews
from .ragdolls import ragdoll
from .terrain import adapt_to_ground, pin_interval
from .timing import check_physics, fix_timing, set_jump_height
from .unbaking import unbake
from .weight import physics

__all__ = [
    "adapt_to_ground",
    "add_character",
    "add_wolf",
    "auto_pose",
    "capture",
    "check_physics",
    "clear_face",
    "clear_face_pose",
    "clear_generated",
    "clear_marks",
    "clear_supports",
    "discard_variation",
    "drop_prop",
    "export",
    "express",
    "find_chains",
    "find_contacts",
    "fix_timing",
    "follow_pins",
    "forget_learned",
    "generate",
    "hide_previews",
    "hold_prop",
    "inbetween",
    "keep_face",
    "keep_variation",
    "learn_from_actions",
    "link_character",
    "lip_sync",
    "map_rig",
    "mark_pose",
    "match",
    "merge_down",
    "mirror_pose",
    "new_action",
    "next_variation",
    "physics",
    "pin_interval",
    "ragdoll",
    "refresh_previews",
    "remove_layer",
    "restyle",
    "retarget",
    "revert",
    "secondary_motion",
    "send_link",
    "server_models",
    "set_contact",
    "set_emotion",
    "set_face_pose",
    "set_jump_height",
    "set_limb",
    "set_mass",
    "set_support",
    "set_timing",
    "shape_hand",
    "show_previews",
    "start_link",
    "start_stream",
    "stop_link",
    "stop_stream",
    "styles",
    "unbake",
    "unlink_character",
    "update",
    "weigh",
]

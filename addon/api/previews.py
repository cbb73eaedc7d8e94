"""Previews in the viewport and the timeline. They change no key and add nothing to the scene."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import bpy

from ...model_server.arrays import Array
from ...model_server.errors import PoiseError
from ...model_server.physics.analysis import Analysis
from ..previews import picture
from ..previews.trails import MOST_TRAILS
from ..scene import jobs
from ..scene.mapping import mapping_of
from ..scene.rig import Rig
from ..ui.previews import settings, watcher
from ..ui.tool_operator import armature_of
from .arguments import require_posable


@dataclass(frozen=True, eq=False)
class Previews:
    """What is drawn. Each bone has the world position of its head on each frame."""

    trails: dict[str, dict[float, Array]]
    ghost: dict[str, dict[float, Array]]  # of the mapped bones
    weight: Analysis | None
    notes: tuple[str, ...]  # what cannot be shown, and why


def show_previews(
    *,
    trails: bool | Sequence[str] | None = None,
    onion_skins: bool | None = None,
    ghost: bool | None = None,
    balance: bool | None = None,
    strip: bool | None = None,
) -> None:
    """Switch the named previews of the active character on or off. With none named, switch all on.

    `trails` may be a list of the roles or bones that leave them.
    """
    options = _options()
    asked = {"trails": trails, "onion_skins": onion_skins, "ghost": ghost, "balance": balance, "strip": strip}
    switches = {name: value for name, value in asked.items() if value is not None} or dict.fromkeys(asked, True)
    joints = _joints(trails) if isinstance(trails, list | tuple) else None
    if joints is not None:
        switches["trails"] = bool(joints)
    for name, value in switches.items():
        if not isinstance(value, bool):
            listed = ", or a list of roles or bones" * (name == "trails")
            raise PoiseError(f"{name} is {value!r}. Give True or False{listed}.")
    if joints:
        options.trail_groups = set()
        options.trail_joints.clear()
        for joint in joints:
            options.trail_joints.add().name = joint
    for name, value in switches.items():
        setattr(options, f"show_{name}", value)


def hide_previews() -> None:
    """Switch all previews off, and free their memory."""
    show_previews(trails=False, onion_skins=False, ghost=False, balance=False, strip=False)
    watcher.drop()


def refresh_previews(armature: bpy.types.Object, *, wait: bool = True) -> Previews | None:
    """Make the previews that are switched on again, and return what they show. Without `wait`, a timer makes them."""
    require_posable(armature)
    scene, _ = bpy.context.scene, _options()
    if not settings.is_any_shown(scene):
        raise PoiseError("No preview is shown. Call show_previews first.")
    jobs.require_idle()
    watcher.drop()
    settings.redraw()
    if not wait:
        return None
    studio = watcher.catch_up(armature, scene)
    if (subject := studio.subject.value) is None:
        raise PoiseError(studio.subject.refusal)
    trails, ghost = {}, {}
    notes = [job.refusal for job in (studio.weight, studio.scales, studio.ghost) if job.refusal]
    if scene.poise_previews.show_trails and (shown := picture.trails(studio, armature, scene)):
        trails = _by_bone(shown.bones, shown.frames, shown.points)
    if result := studio.ghost.value:
        bones = list(subject.joints.values())
        ghost = _by_bone(bones, result.frames, result.reel.heads(result.frames.tolist(), bones))
        notes += result.notes
    return Previews(trails, ghost, studio.weight.value, tuple(dict.fromkeys(notes)))


def _options() -> Any:
    options = getattr(bpy.context.scene, "poise_previews", None)
    if options is None:
        raise PoiseError("Previews are drawn by the add-on, which is not enabled. Enable Poise in the Preferences.")
    if options.version > settings.VERSION:
        raise PoiseError("This scene's previews were saved by a newer Poise. Update the add-on.")
    return options


def _joints(names: Sequence[Any]) -> list[str]:
    """The bones that these roles or names stand for."""
    armature = armature_of(bpy.context)
    require_posable(armature)
    if len(names) > MOST_TRAILS:
        raise PoiseError(f"There are {len(names)} trails, and the limit is {MOST_TRAILS}. Name fewer joints.")
    rig, bones = Rig.of(armature, fingers=True, read_only=True), armature.pose.bones
    mapped = mapping_of(armature)
    return [name if isinstance(name, str) and name in bones else mapped[rig.role_of(name)] for name in names]


def _by_bone(bones: Sequence[str], frames: Array, points: Array) -> dict[str, dict[float, Array]]:
    return {bone: dict(zip(frames.tolist(), points[:, place], strict=True)) for place, bone in enumerate(bones)}

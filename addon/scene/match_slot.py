"""Which action takes a matched motion. One that must not change is set aside, and Revert brings it back."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import bpy

from ...model_server.errors import PoiseError
from ..face.carrying import carry_lines, holds_only_carried, speaking_slot, spoken_in
from .blank_action import body_tracks, play_blank
from .channels import TRANSFORMS
from .keys import SAME_FRAME, frames_of
from .reader import curves_of
from .record import load_outline
from .requirements import intended_slot, require_free_for_new_action, why_gone, why_read_only
from .slot import Slot
from .source_actions import fitting_actions
from .unkeyed import Pose

PROPERTY = "poise_match"  # of an action that was made for a match: what the armature played before
VERSION = 1


def holds_match(action: Any) -> bool:
    return any(item.tool == "match" for slot in action.slots for item in load_outline(action, slot.handle).passes)


def library_actions(armature: Any) -> list[Any]:
    """Those of the file that animate its bones, but for the results of matches."""
    return [action for action in fitting_actions(armature) if not holds_match(action)]


@contextmanager
def action_for(
    armature: Any, library: Collection[str], start: float, end: float, new_action: bool | None
) -> Iterator[list[str]]:
    """The armature plays an action that a match may write, for good if the block succeeds. It gives notes."""
    data = armature.animation_data
    former: Any = data.action if data else None
    reason = _why_spared(armature, library) if former else None
    if reason and new_action is False:
        raise PoiseError(f'The action "{former.name}" {reason}, so it stays as it is. Let Match Motion make a new one.')
    if former and not reason and new_action is None and _is_keyed(armature, start, end):
        reason = "has keys on these frames"
    if former and not (reason or new_action):
        yield []
        return
    require_free_for_new_action(armature)
    pose, was_kept = Pose(armature), bool(former and former.use_fake_user)
    action = _set_aside(armature)
    notes = [f'"{former.name}" {reason}, so the motion is in the new action "{action.name}".'] if reason else []
    if len(action[PROPERTY]["muted"]):
        notes.append(f'The NLA tracks of "{armature.name}" are muted until Revert.')
    try:
        yield notes
    except BaseException:
        if not (why_gone(armature, "armature") or why_gone(action, "action")):
            _bring_back(armature, action)
            if former and not why_gone(former, "action") and not former.library:
                former.use_fake_user = was_kept
            if not data:
                armature.animation_data_clear()
            pose.restore()
        raise


def give_back(armature: Any) -> None:
    """Play what the armature played before, if nothing is left in an action that a match made."""
    data = armature.animation_data
    if data.action and PROPERTY in data.action and len(data.action.slots) == 1 and _is_spent(armature):
        if data.action[PROPERTY].get("version") != VERSION:
            raise PoiseError(f'"{data.action.name}" was made by a newer Poise. Choose the earlier action yourself.')
        if data.action.users - data.action.use_fake_user == 1:
            _bring_back(armature, data.action)


def _is_spent(armature: Any) -> bool:
    """Whether the action of a match holds nothing, or only the speech that it took over."""
    data = armature.animation_data
    if not curves_of(data):
        return True
    before, slot = data.action[PROPERTY], speaking_slot(armature)
    former = before.get("action")
    own = next((one for one in former.slots if one.handle == before.get("slot")), None) if former else None
    return bool(slot and own and holds_only_carried(slot, Slot(armature, former, own)))


def _why_spared(armature: Any, library: Collection[str]) -> str | None:
    data = armature.animation_data
    action, slot = data.action, intended_slot(data)
    if action.name in library:
        return "is in the library"
    if why_read_only(armature):
        return "is linked from another file"
    if slot is None:
        return "has no slot for this armature"
    if any(user != armature for user in slot.users()):
        return "also plays on another object"
    in_strip = any(strip.action == action for track in data.nla_tracks for strip in track.strips)
    return "is also in an NLA strip" if in_strip and not data.use_tweak_mode else None


def _is_keyed(armature: Any, start: float, end: float) -> bool:
    """Whether there are keys within the range that no match has made or taken in."""
    data = armature.animation_data
    if holds_match(data.action):
        return False
    slot = Slot(armature, data.action, intended_slot(data))
    body = slot.curves.keys() - spoken_in(slot)
    times = (slot.to_scene(frames_of(slot.read(one))) for one in body if one[0].endswith(TRANSFORMS))
    return any(((frames > start + SAME_FRAME) & (frames < end - SAME_FRAME)).any() for frames in times)


def _set_aside(armature: Any) -> Any:
    data = armature.animation_data_create()
    before = {
        "version": VERSION,
        "slot": data.action_slot_handle if data.action_slot else 0,
        "blend": data.action_blend_type,
        "influence": data.action_influence,
        "muted": {track.name: track.is_solo for track in body_tracks(armature)},
        **({"action": data.action} if data.action else {}),
    }
    speaking = speaking_slot(armature)
    action = play_blank(armature, f"{armature.name} Match")
    action[PROPERTY] = before
    carry_lines(speaking)
    return action


def _bring_back(armature: Any, action: Any) -> None:
    data, before = armature.animation_data, action[PROPERTY]
    data.action, data.action_blend_type, data.action_influence = (
        before.get("action"),
        before["blend"],
        before["influence"],
    )
    if data.action:
        data.action_slot = next((slot for slot in data.action.slots if slot.handle == before["slot"]), None)
    for track in data.nla_tracks:
        if track.name in before["muted"]:
            track.mute = False
            if before["muted"][track.name]:
                track.is_solo = True
    bpy.data.actions.remove(action)
    armature.update_tag(refresh={"OBJECT", "DATA", "TIME"})

"""The frames that a pass works on, and the limit on their number."""

import numpy as np

from ...model_server.arrays import Array
from ...model_server.errors import PoiseError
from .keys import LAST_FRAME, SAME_FRAME, distinct
from .record import Pass
from .rig import Rig
from .slot import Slot
from .tools import TOOLS, NothingToDo
from .workspace import Workspace

MAX_FRAMES = 25_000


def makes_motion(tool: str) -> bool:
    """Whether it needs nothing to be keyed, and fills its whole range."""
    return tool in TOOLS and not (TOOLS[tool].moves_keys or TOOLS[tool].needs_poses)


def poses_for(work: Workspace, item: Pass) -> Array:
    """The key poses. For a pass that works on the motion as it is, the ends of generated motion count too."""
    made = [end for one in work.record.passes if makes_motion(one.tool) for end in (one.start, one.end)]
    return distinct(np.r_[work.key_poses(), made]) if made and TOOLS[item.tool].moves_keys else work.key_poses()


def span_of(work: Workspace, item: Pass) -> tuple[float, float]:
    """The part of a pass's range that lies between the first and last key pose, in frames of the action."""
    poses, slot = poses_for(work, item), work.slot
    if not TOOLS[item.tool].needs_poses:
        poses = np.array([item.start, item.end])
    if len(poses) < 2:
        found = "only one key pose" if len(poses) else "no keys on the body's bones"
        raise NothingToDo(f'"{slot.armature.name}" has {found}. Key at least two poses on different frames.')
    start, end = max(item.start, poses[0], slot.playable[0]), min(item.end, poses[-1], slot.playable[1])
    if end - start <= SAME_FRAME:
        asked, keyed = (np.sort(slot.to_scene(np.array(pair))) for pair in ((item.start, item.end), poses[[0, -1]]))
        raise NothingToDo(
            f"The range {asked[0]:g} to {asked[1]:g} holds no motion: the key poses run from {keyed[0]:g} to "
            f"{keyed[1]:g}. Choose a range among them."
        )
    if max(abs(start), abs(end)) > LAST_FRAME:
        raise PoiseError(f"The range {start:g} to {end:g} lies beyond Blender's last frame. Choose one in the scene.")
    _require_short(abs(slot.to_scene(end) - slot.to_scene(start)))
    return start, end


def require_within_limit(rig: Rig, start: float, end: float) -> None:
    """Refuse too many frames of the scene before any keys are read, which would take long."""
    if end - start > MAX_FRAMES:
        with Slot.editing(rig.armature) as slot:
            keyed = [one for one in rig.channel_roles if slot.has_keys(one) and not slot.is_muted(one)]
            ends = slot.to_scene(np.clip([slot.curves[channel].range() for channel in keyed], *slot.playable))
        _require_short(np.ptp(np.clip(ends, start, end)) if keyed else 0)


def _require_short(length: float) -> None:
    if length > MAX_FRAMES:
        raise PoiseError(f"The range has {length:,.0f} frames, and the limit is {MAX_FRAMES:,}. Work on it in parts.")


def frames_of_pass(work: Workspace, item: Pass) -> Array:
    return work.frames_between(*np.clip(span_of(work, item), *work.window))

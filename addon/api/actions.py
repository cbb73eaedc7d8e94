"""Starting a new clip."""

import bpy

from ...model_server.errors import PoiseError
from ..scene import jobs
from ..scene.blank_action import play_blank, rewind_object, standing_square
from ..scene.requirements import why_read_only
from .arguments import require_posable


def new_action(armature: bpy.types.Object, name: str | None = None) -> bpy.types.Action:
    """Let the character play a new, empty action, from its rest pose. Blender's own New button makes a copy.

    The action that it played stays in the file, and NLA tracks that would play under the new one are muted.
    """
    require_posable(armature)
    jobs.require_idle()
    if not (name is None or (isinstance(name, str) and name.strip())):
        raise PoiseError(f'The name is {name!r:.80}. Give text, such as "Walk".')
    if not armature.is_editable:
        raise PoiseError(why_read_only(armature))
    if armature.animation_data and armature.animation_data.use_tweak_mode:
        raise PoiseError(f'"{armature.name}" is in NLA tweak mode. Press Tab in the NLA editor to leave it.')
    rewind_object(armature)
    with standing_square(armature):
        return play_blank(armature, name or f"{armature.name} Action")

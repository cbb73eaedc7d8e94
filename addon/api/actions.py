"""Starting a new clip."""

import bpy

from ...model_server.errors import PoiseError
from ..scene import jobs
from ..scene.blank_action import play_blank, rewind_object, standing_square
from ..scene.requirements import require_free_for_new_action
from .arguments import require_posable


def new_action(armature: bpy.types.Object, name: str | None = None) -> bpy.types.Action:
    """Let the character play a new, empty action, from its rest pose. Blender's own New button makes a copy.

    The action that it played stays in the file, and NLA tracks that would play under the new one are muted.
    """
    require_posable(armature)
    jobs.require_idle()
    if not (name is None or (isinstance(name, str) and name.strip())):
        raise PoiseError(f'The name is {name!r:.80}. Give text, such as "Walk".')
    require_free_for_new_action(armature)
    rewind_object(armature)
    with standing_square(armature):
        return play_blank(armature, name or f"{armature.name} Action")

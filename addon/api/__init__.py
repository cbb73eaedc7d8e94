"""Poise's public functions. Each has an operator of the same name under `bpy.ops.poise`.

Frames default to the scene's range and positions are in world space. A refusal raises `PoiseError`
and leaves the scene as it was. `floor` is an object or a height; without one, the sidebar's floor
object counts, and without that, the level at which the character's feet stand.
"""

from ..character import add_character
from ..retargeting import retarget
from ..scene.mapping import map_rig
from ..scene.replay import Outcome as Outcome
from . import follow_through, inbetweening, layering, passes, posing, previews, ragdolls, terrain, unbaking, weight
from .follow_through import *  # noqa: F403
from .inbetweening import *  # noqa: F403
from .layering import *  # noqa: F403
from .passes import *  # noqa: F403
from .posing import *  # noqa: F403
from .posing import Anchor as Anchor
from .posing import Place as Place
from .previews import *  # noqa: F403
from .ragdolls import *  # noqa: F403
from .terrain import *  # noqa: F403
from .unbaking import *  # noqa: F403
from .weight import *  # noqa: F403

__all__ = ["add_character", "map_rig", "retarget"]
__all__ += follow_through.__all__
__all__ += inbetweening.__all__
__all__ += layering.__all__
__all__ += passes.__all__
__all__ += posing.__all__
__all__ += previews.__all__
__all__ += ragdolls.__all__
__all__ += terrain.__all__
__all__ += unbaking.__all__
__all__ += weight.__all__

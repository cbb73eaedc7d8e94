"""The feet, hands or paws that a contact can name, for menus and lists."""

from functools import cache
from typing import Any

from ...model_server.creatures.anatomy_roles import LEG, PAW, limbs, place_of
from ...model_server.errors import PoiseError
from ...model_server.motion.direction import FEET, HANDS
from .tool_operator import armature_of


def contact_label(part: str) -> str:
    """Such as "Left Foot" or "Right Front Paw"."""
    name, _, side = part.partition(".")
    return f"{'Left' if side == 'L' else 'Right'} {name.replace('_', ' ').title()}"


def contact_items(_owner: Any, context: Any) -> list[tuple[str, str, str]]:
    from ..scene.mapping import current

    armature = armature_of(context) if context else None
    try:
        roles = current(armature).rig_map.bones if armature else {}
    except PoiseError:
        roles = {}
    legs = limbs(role for role in roles if (place := place_of(role)) and place.kind == LEG)
    return _items(tuple(top._replace(rank=PAW).role for top, *_ in legs.values()) or FEET + HANDS)


@cache
def _items(parts: tuple[str, ...]) -> list[tuple[str, str, str]]:
    """Cached, since Blender does not copy the strings."""
    return [(part, contact_label(part), f"Plant or free the {contact_label(part).lower()}") for part in parts]

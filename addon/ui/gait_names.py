"""What Inbetween's Style field suggests."""

from contextlib import suppress
from typing import Any

from ...model_server.creatures.gaits import GAITS
from ...model_server.errors import PoiseError
from ..scene import mapping
from .generating.settings import style_names
from .tool_operator import armature_of


def styles_or_gaits(owner: Any, context: Any, text: str) -> list[str]:
    with suppress(PoiseError):
        if (armature := armature_of(context)) and mapping.current(armature).is_creature:
            return list(GAITS)
    return style_names(owner, context, text)

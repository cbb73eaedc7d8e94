"""Which passes go on which layer. Those that write the action itself run first, then a layer at a time."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from .keys import SAME_FRAME
from .record import Pass


def with_layer(passes: Sequence[Pass], asked: Pass, layer: str, builds_on_others: bool) -> tuple[list[Pass], Pass]:
    """The passes with `asked` on a layer, or on none, and `asked` as it stands among them."""
    earlier = takewhile(lambda item: item is not asked, passes)
    under = [item for item in earlier if min(item.end, asked.end) - max(item.start, asked.start) > SAME_FRAME]
    if not layer and builds_on_others and any(item.layer for item in under):
        layer = asked.tool.title()
    placed = replace(asked, layer=layer, merged=None)
    passes = [placed if item is asked else item for item in passes]
    places = {item.layer: place for place, item in enumerate(passes)} | {"": -1}
    return sorted(passes, key=lambda item: places[item.layer]), placed

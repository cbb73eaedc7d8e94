"""Which passes go on which layer. Those that write the action itself run first, then a layer at a time."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from .passes import shares_frames
from .record import Pass


def with_layer(
    passes: Sequence[Pass], asked: Pass, layer: str, moves_keys: Callable[[Pass], bool]
) -> tuple[list[Pass], Pass]:
    """The passes with `asked` on a layer, or on none, and `asked` as it stands among them.

    A pass that moves keys works on the result of those before it. If that is on a layer, it needs one too.
    """
    placed: list[Pass] = []
    for item in passes:
        new = replace(item, layer=layer, merged=None) if item is asked else item
        under = (old for old in placed if shares_frames(old, new))
        if not new.layer and moves_keys(new) and any(old.layer for old in under):
            new = replace(new, layer=new.tool.title(), merged=None)
        placed.append(new)
    asked = next(new for item, new in zip(passes, placed, strict=True) if item is asked)
    order = list(dict.fromkeys(["", *(item.layer for item in placed)]))
    return sorted(placed, key=lambda item: order.index(item.layer)), asked

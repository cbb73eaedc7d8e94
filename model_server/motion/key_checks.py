"""Refusing key poses that nothing can be made of."""

from ..arrays import all_finite
from ..errors import PoiseError
from .motion import Motion


def require_finite(keys: Motion) -> None:
    if not (all_finite(keys.positions) and all_finite(keys.local)):
        raise PoiseError("A key pose holds a value that is not a finite number. Correct it in the Graph Editor.")


def require_fillable(keys: Motion) -> None:
    if len(keys) < 2:
        raise PoiseError("Inbetweening needs two key poses. Key another pose on a different frame.")
    require_finite(keys)

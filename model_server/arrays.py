"""The array type used in annotations. Docstrings give shapes and units."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def all_finite(values: Array) -> bool:
    return np.count_nonzero(np.isfinite(values)) == values.size

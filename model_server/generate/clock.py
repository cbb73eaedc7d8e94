"""The times of the frames that the generator works on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array
from .codec import PATCH
from .frames import RATE

FEWEST_TOKENS, FEWEST_IN_A_LOOP = 5, 2


@dataclass(frozen=True)
class Clock:
    """A loop is played a little faster or slower than the model's rate, so that it holds whole tokens."""

    start: float
    step: float
    tokens: int
    loop: bool

    @classmethod
    def over(cls, start: float, end: float, *, loop: bool = False, haste: float = 1.0) -> "Clock":
        """A loop holds `haste` times as much of the model's motion as its time would."""
        if loop:
            tokens = max(round((end - start) * haste * RATE / PATCH), FEWEST_IN_A_LOOP)
            return cls(start, (end - start) / (tokens * PATCH), tokens, True)
        return cls(start, 1 / RATE, max(int(np.ceil(((end - start) * RATE + 1) / PATCH - 1e-6)), FEWEST_TOKENS), False)

    @property
    def count(self) -> int:
        return self.tokens * PATCH

    @cached_property
    def times(self) -> Array:
        """A loop has one more than `count`, at which it starts again."""
        return self.start + self.step * np.arange(self.count + self.loop)

    def closed(self, rows: Array) -> Array:
        """One row for each of `times`."""
        return np.r_[rows, rows[:1]] if self.loop else rows

    def rows(self, times: Array) -> Array:
        """The nearest of its own times."""
        return np.clip(np.rint((times - self.start) / self.step).astype(int), 0, len(self.times) - 1)

"""Long work as a generator, so that a caller can show progress and stop it without a thread.

The generator yields the share that is done, from 0 to 1, and returns its result. Closing it stops the work.
"""

from collections.abc import Generator
from contextlib import closing
from typing import TypeAlias, TypeVar

T = TypeVar("T")
Steps: TypeAlias = Generator[float, None, T]


def finish(steps: Steps[T]) -> T:
    """Do all the work at once."""
    while True:
        try:
            next(steps)
        except StopIteration as done:
            return done.value


def as_part(steps: Steps[T], start: float, end: float) -> Steps[T]:
    """The same work, counted as the part of a larger one from `start` to `end`."""
    with closing(steps):
        while True:
            try:
                share = next(steps)
            except StopIteration as done:
                return done.value
            yield start + share * (end - start)

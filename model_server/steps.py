"""Long work as a generator, so that a caller can show progress and stop it without a thread.

The generator yields the share that is done, from 0 to 1, and returns its result. Closing it stops the work.
"""

import time
from collections.abc import Callable, Generator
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


def advance(steps: Steps[T], seconds: float) -> float:
    """Work for at least one step and about this long. Returns the share done; raises StopIteration at the end."""
    deadline = time.perf_counter() + seconds
    share = next(steps)
    while time.perf_counter() < deadline:
        share = next(steps)
    return share


def in_parts(count: int, size: int, work: Callable[[slice], T]) -> Steps[list[T]]:
    """The results of `work` on slices of at most `size` among `count` items, with a step between them."""
    results = []
    for start in range(0, count, size):
        if start:
            yield start / count
        results.append(work(slice(start, min(start + size, count))))
    return results

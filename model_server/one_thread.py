"""Keeps numpy's OpenBLAS on one thread for work that is all small products.

It hands even a product of microseconds to other threads, which then spin. A pose is slower for that, most of all on a
busy processor. threadpoolctl could do this, but Blender does not have it and the plain zip bundles no package.
"""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from itertools import product


@cache
def thread_count() -> tuple[Callable[[], int], Callable[[int], object]] | None:
    """Its getter and setter. None with another BLAS, and on Windows, where a module does not show what it links to."""
    for prefix, suffix in product(("", "scipy_"), ("64_", "")):
        with suppress(ImportError, OSError, AttributeError):
            library = ctypes.PyDLL(import_module("numpy.linalg._umath_linalg").__file__)
            get, put = (getattr(library, f"{prefix}openblas_{verb}_num_threads{suffix}") for verb in ("get", "set"))
            return get, put
    return None


@contextmanager
def one_thread() -> Iterator[None]:
    """The count is the whole process's, so a block that begins inside another leaves it to that one."""
    controls = thread_count()
    if controls is None or (count := controls[0]()) == 1:
        yield
        return
    controls[1](1)
    try:
        yield
    finally:
        controls[1](count)

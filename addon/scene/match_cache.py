"""The last library that was read. It holds no data of Blender's, and goes when a file is opened."""

from typing import Any

from .caches import forget_with_file

_kept: list[tuple[object, Any]] = []


def get(key: object) -> Any:
    return next((library for known, library in _kept if known == key), None)


def put(key: object, library: Any) -> Any:
    _kept[:] = [(key, library)]
    return library


def clear(*_arguments: object) -> None:
    _kept.clear()


forget_with_file(clear)

"""The last library that was read. It holds no data of Blender's, and goes when a file is opened."""

from typing import Any

import bpy

_kept: list[tuple[object, Any]] = []


def get(key: object) -> Any:
    return next((library for known, library in _kept if known == key), None)


def put(key: object, library: Any) -> Any:
    _kept[:] = [(key, library)]
    return library


@bpy.app.handlers.persistent
def clear(*_arguments: object) -> None:
    _kept.clear()

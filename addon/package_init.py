"""Poise: posing, inbetweening and physics for Blender.

The zip and the wheel hold this file as `poise/__init__.py`, beside `addon/` and `model_server/`.
"""

from importlib import import_module
from typing import Any

from .model_server.errors import PoiseError as PoiseError


def __getattr__(name: str) -> Any:
    """The public functions, found on first use so that `import poise` needs no bpy."""
    # Blender looks for `bl_info` and the like when it enables an add-on, which must load nothing.
    if not name.startswith(("_", "bl_")) and name not in ("addon", "model_server"):
        api = import_module(".addon.api", __name__)
        if name in api.__all__:
            return globals().setdefault(name, getattr(api, name))
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    """For completion in the console."""
    return [*globals(), *import_module(".addon.api", __name__).__all__]


def register() -> None:
    import_module(".addon.registration", __name__).register()


def unregister() -> None:
    import_module(".addon.registration", __name__).unregister()

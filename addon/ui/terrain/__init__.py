"""The interface of terrain."""

from types import ModuleType

MODULES: tuple[ModuleType, ...] = ()
MENU: tuple[str, ...] = ()

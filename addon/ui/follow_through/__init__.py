"""The interface of follow_through."""

from types import ModuleType

MODULES: tuple[ModuleType, ...] = ()
MENU: tuple[str, ...] = ()

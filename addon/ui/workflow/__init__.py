"""The interface of workflow."""

from types import ModuleType

MODULES: tuple[ModuleType, ...] = ()
MENU: tuple[str, ...] = ()

"""The interface of ragdolls."""

from types import ModuleType

MODULES: tuple[ModuleType, ...] = ()
MENU: tuple[str, ...] = ()

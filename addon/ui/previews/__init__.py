"""The interface of previews."""

from types import ModuleType

MODULES: tuple[ModuleType, ...] = ()
MENU: tuple[str, ...] = ()

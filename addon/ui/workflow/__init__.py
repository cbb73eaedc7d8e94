"""The interface of layers, live update and unbaking."""

from . import settings

MODULES = (settings,)
MENU: tuple[str, ...] = ()

"""The interface of capture from video."""

from . import operators, panel, settings

MODULES = (settings, operators, panel)
MENU = ("capture",)

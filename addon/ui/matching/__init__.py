"""The interface of motion matching."""

from . import operators, panel, settings

MODULES = (settings, operators, panel)
MENU = ("match",)

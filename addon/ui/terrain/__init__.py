"""The interface of ground adaptation, and of pins over an interval."""

from . import operators, panel, settings

MODULES = (settings, operators, panel)
MENU = ("adapt_to_ground", "pin_interval")

"""The interface of ragdolls."""

from . import operators, panel, settings

MODULES = (settings, operators, panel)
MENU = ("ragdoll", "add_hit")

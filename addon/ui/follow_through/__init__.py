"""The interface of secondary motion."""

from . import operators, panel, settings

MODULES = (settings, operators, panel)
MENU = ("find_chains", "secondary_motion")

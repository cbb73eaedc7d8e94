"""The interface of weight."""

from . import mass_operators, operators, panel, settings

MODULES = (settings, operators, mass_operators, panel)
MENU = (
    *("physics", "check_physics", "fix_timing", "set_jump_height"),
    *("weigh", "set_mass", "hold_prop", "drop_prop", "set_support", "clear_supports"),
)

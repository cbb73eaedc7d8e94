"""The interface of Generate and Restyle."""

from . import operators, panel, settings

MODULES = (settings, operators, panel)
MENU = ("generate", "add_prompt", "next_variation", "keep_variation", "discard_variation", "restyle")

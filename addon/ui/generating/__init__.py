"""The interface of Generate and Restyle."""

from . import operators, panel, server, settings

MODULES = (settings, operators, server, panel)
MENU = (
    *("generate", "add_prompt", "next_variation", "keep_variation", "discard_variation"),
    *("restyle", "styles", "server_models"),
)

"""The interface of passes, layers, live update and unbaking."""

from . import layers, live, passes, settings, unbaking

MODULES = (settings, unbaking, passes, layers, live)
MENU = ("unbake", "merge_down", "remove_layer", "clear_generated")

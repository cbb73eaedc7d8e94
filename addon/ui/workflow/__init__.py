"""The interface of layers, live update and unbaking."""

from . import layers, live, settings, unbaking

MODULES = (settings, unbaking, layers, live)
MENU = ("unbake", "merge_down", "remove_layer", "clear_generated")

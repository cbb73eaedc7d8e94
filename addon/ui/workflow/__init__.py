"""The interface of layers, live update and unbaking."""

from . import layers, settings, unbaking

MODULES = (settings, unbaking, layers)
MENU = ("unbake", "merge_down", "remove_layer", "clear_generated")

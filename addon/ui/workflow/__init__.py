"""The interface of layers, live update and unbaking."""

from . import layers, settings

MODULES = (settings, layers)
MENU = ("merge_down", "remove_layer", "clear_generated")

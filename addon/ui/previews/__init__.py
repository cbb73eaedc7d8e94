"""The interface of previews."""

from . import operators, overlay, panel, settings, watcher

MODULES = (settings, watcher, overlay, operators, panel)
MENU = ("show_previews", "hide_previews", "refresh_previews", "keep_trails", "go_to_problem")

"""The interface of the live link, the stream and the export."""

from . import operators, panel, settings, watcher

MODULES = (settings, operators, panel, watcher)
MENU = (
    *("start_link", "send_link", "stop_link", "link_character", "unlink_character"),
    *("start_stream", "stop_stream", "export"),
)

"""The add-on's preferences, which exist only while it is enabled."""

import bpy

PACKAGE = __name__.rpartition(".addon.")[0]


def preference(name: str) -> str:
    addon = bpy.context.preferences.addons.get(PACKAGE)
    return str(getattr(addon and addon.preferences, name, ""))

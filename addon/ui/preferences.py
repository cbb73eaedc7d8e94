"""Poise's page in Blender's preferences."""

from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import bpy
from bpy.props import StringProperty

from ...model_server.errors import PoiseError
from ...model_server.mmcp.address import ADDRESS_VARIABLE, PORT, TOKEN_VARIABLE, is_loopback
from ..scene import servers
from ..scene.preferences import PACKAGE
from .generating.server import last_check, tell
from .panels import paragraph


def _token(_preferences: Any) -> str:
    with suppress(PoiseError):
        return servers.stored_token(servers.usual_address())
    return ""


def _set_token(_preferences: Any, token: str) -> None:
    try:
        servers.store_token(servers.usual_address(), token)
    except PoiseError as refusal:
        tell(str(refusal))
    else:
        tell("")


class PoisePreferences(bpy.types.AddonPreferences):
    bl_idname = PACKAGE

    motion_model: StringProperty(
        name="Motion Model",
        description="A generator.npz that poise train has taught your own styles. Leave it empty for Poise's own",
        subtype="FILE_PATH",
    )
    command: StringProperty(
        name="Poise Command",
        description="The poise program that has the video extra. Leave it empty to look on the PATH",
        subtype="FILE_PATH",
    )
    server: StringProperty(
        name="Motion Server",
        description=f"The address of poise serve or another MMCP server, for Generate. Default: {ADDRESS_VARIABLE}",
    )
    token: StringProperty(
        name="Token",
        description=f"What this server asks for, if anything. No .blend file gets it. Default: {TOKEN_VARIABLE}",
        subtype="PASSWORD",
        options={"SKIP_SAVE"},
        get=_token,
        set=_set_token,
    )

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.use_property_split = True
        layout.prop(self, "motion_model")
        layout.prop(self, "command")
        layout.prop(self, "server", placeholder=f"http://localhost:{PORT}")
        try:
            address = urlsplit(servers.usual_address())
        except PoiseError as refusal:
            if self.server:
                paragraph(layout.box(), context, str(refusal))
            return
        row = layout.row()
        row.prop(self, "token")
        row.operator("poise.server_models", text="", icon="FILE_REFRESH")
        is_exposed = address.scheme == "http" and not is_loopback(address.hostname)
        exposed = "Without https, the token and the motion cross the network unencrypted." * is_exposed
        for text in filter(None, (servers.why_offline() or last_check(), exposed)):
            paragraph(layout.box(), context, text)


CLASSES = (PoisePreferences,)

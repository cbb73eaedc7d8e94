"""Which motion server may be asked, and with which token. This loads nothing heavy, so panels may use it.

Preferences are saved as a .blend too, so tokens have a file of their own. Each is kept for one address.
"""

import json
import os
from contextlib import suppress
from pathlib import Path

import bpy

from ...model_server.errors import PoiseError
from ...model_server.mmcp.address import ADDRESS_VARIABLE, TOKEN_VARIABLE, Server, checked_address, checked_token
from ...model_server.whole_files import replacing
from .preferences import PACKAGE, preference

TOKENS, VERSION = "server-tokens.json", 1

_named: set[str] = set()  # by the user, since Blender started


def usual_address() -> str:
    """That of the preferences, or else of the environment."""
    if not (text := preference("server").strip() or os.environ.get(ADDRESS_VARIABLE, "").strip()):
        raise PoiseError("No motion server is chosen. Give its address in Poise's preferences.")
    return checked_address(text)


def choose_address(server: object) -> str:
    """True is the usual one."""
    if server is not True and not isinstance(server, str):
        raise PoiseError(f"The server is a {type(server).__name__}. Give its address, or True for the preferences'.")
    _named.add(address := checked_address(server) if isinstance(server, str) else usual_address())
    return address


def why_offline() -> str | None:
    if bpy.app.online_access:
        return None
    if bpy.app.online_access_override:
        return "Blender was started offline, so Poise asks no server. Start it without --offline-mode."
    return "Poise asks no server while Blender is offline. Turn on Allow Online Access in Preferences > System."


def why_no_server() -> str | None:
    try:
        usual_address()
    except PoiseError as refusal:
        return str(refusal)
    return why_offline()


def server_at(address: str) -> Server:
    """A file may come from anyone, so an address that only a file names is not called."""
    if reason := why_offline():
        raise PoiseError(reason)
    if address not in _named and (why_no_server() or address != usual_address()):
        raise PoiseError(
            f"This motion came from {address!r:.100}, which is not the server in Poise's preferences. "
            "Choose that one there, or run Generate again."
        )
    return Server(address, stored_token(address) or _token_of_environment(address))


def stored_token(address: str) -> str:
    return _tokens().get(address, "")


def store_token(address: str, token: str) -> None:
    """An empty one is forgotten."""
    tokens = {at: one for at, one in (_tokens() | {address: checked_token(token)}).items() if one}
    path = _tokens_file()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as partial:
            partial.touch(0o600)
            partial.write_text(json.dumps({"version": VERSION, "tokens": tokens}), encoding="utf-8")
    except OSError as error:
        raise PoiseError(f'The token cannot be kept in "{path}" ({error.strerror}). Set {TOKEN_VARIABLE}.') from error


def _token_of_environment(address: str) -> str:
    """It belongs to the environment's server, or else the preferences', if there is one."""
    owner = os.environ.get(ADDRESS_VARIABLE, "").strip() or preference("server").strip() or address
    with suppress(PoiseError):
        owner = checked_address(owner)
    return checked_token(os.environ.get(TOKEN_VARIABLE, "")) if owner == address else ""


def _tokens() -> dict[str, str]:
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        stored = json.loads(_tokens_file().read_text(encoding="utf-8"))
        if stored["version"] > VERSION:
            raise PoiseError("The servers' tokens were stored by a newer Poise. Update the add-on.")
        return {address: checked_token(token) for address, token in stored["tokens"].items()}
    return {}


def _tokens_file() -> Path:
    if PACKAGE.startswith("bl_ext."):
        return Path(bpy.utils.extension_path_user(PACKAGE), TOKENS)
    return Path(bpy.utils.user_resource("CONFIG"), PACKAGE, TOKENS)

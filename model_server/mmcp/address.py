"""Where a server is, and its token. This loads nothing heavy, so panels may use it."""

import ipaddress
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from ..errors import PoiseError

ADDRESS_VARIABLE, TOKEN_VARIABLE = "POISE_SERVER", "POISE_SERVER_TOKEN"
PORT = 8765
LONGEST_TOKEN, LONGEST_QUOTE = 4000, 300


@dataclass(frozen=True)
class Server:
    address: str
    token: str = field(default="", repr=False)

    def quoted(self, text: object) -> str:
        """What the server said, fit to show: one short line, and without the token if it echoed that."""
        said = str(text)[: LONGEST_QUOTE + LONGEST_TOKEN]
        said = said.replace(self.token, "[token]") if self.token else said
        return " ".join("".join(one if one.isprintable() else " " for one in said[:LONGEST_QUOTE]).split())


def checked_address(text: str) -> str:
    """In one spelling. It is stored with a pass, so it may hold no secret, and a refusal does not repeat it."""
    text = text.strip()
    try:
        parts = urlsplit(text if "://" in text else f"http://{text}")
        is_plain = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_plain = False
    if not is_plain or not re.fullmatch(r"[!-~]+", text):
        raise PoiseError(f"The server's address is not usable. Give one such as http://localhost:{PORT}.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise PoiseError(
            "The server's address may hold no user name, password or query. "
            f"Put a token in Poise's preferences, or in {TOKEN_VARIABLE}."
        )
    return f"{parts.scheme}://{parts.netloc.lower()}{parts.path.rstrip('/')}"


def checked_token(text: str) -> str:
    if not re.fullmatch(rf"[!-~]{{0,{LONGEST_TOKEN}}}", token := text.strip()):
        raise PoiseError("The token must be one word of ASCII letters, digits and signs. Copy it again.")
    return token


def token_in(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return checked_token(file.read(2 * LONGEST_TOKEN))
    except OSError as error:
        raise PoiseError(f'The token file "{path}" cannot be read ({error.strerror}). Choose another.') from error


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False

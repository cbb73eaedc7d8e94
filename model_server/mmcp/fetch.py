"""One HTTP exchange, as a program of its own: looking up a name, TLS and reading all block, and Blender must not.

    python -I fetch.py FOLDER < order

The order is JSON, and comes through a pipe because it holds the token. FOLDER has the body in `request`, if any, and
gets `outcome` and `reply`. No redirect is followed. This file imports nothing of Poise's.
"""

import json
import ssl
import sys
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib import request
from urllib.error import URLError


def exchange(order: dict[str, Any], folder: Path) -> dict[str, Any]:
    opener = request.OpenerDirector()  # not `build_opener`, which adds redirects, files and FTP
    opener.add_handler(request.HTTPSHandler(context=_trust()) if order["is_secure"] else request.HTTPHandler())
    if not order["is_local"]:
        opener.add_handler(request.ProxyHandler())
    body = (folder / "request").read_bytes() if (folder / "request").exists() else None
    asked = request.Request(order["url"], body, order["headers"])
    with opener.open(asked, timeout=order["seconds"]) as answer:
        reply = b"" if (answer.length or 0) > order["most"] else answer.read(order["most"] + 1)
        if len(reply) + (answer.length or 0) > order["most"]:
            return {"failure": "size"}
        if answer.length:
            return {"failure": "broken", "reason": "the reply was cut short"}
        (folder / "reply").write_bytes(reply)
        return {"status": answer.status, "location": answer.headers["Location"], "wait": answer.headers["Retry-After"]}


def _trust() -> ssl.SSLContext:
    context = ssl.create_default_context()
    with suppress(ImportError):  # Blender's Python may not find the system's certificates, and has these
        import certifi

        context.load_verify_locations(certifi.where())
    return context


def main(folder: Path) -> None:
    try:
        outcome = exchange(json.load(sys.stdin), folder)
    except URLError as error:
        is_cut = isinstance(error.reason, ssl.SSLError | BrokenPipeError | ConnectionResetError)
        outcome = {"failure": "broken" if is_cut else "unreachable", "reason": str(error.reason)}
    except (OSError, HTTPException, ValueError) as error:
        outcome = {"failure": "broken", "reason": str(error) or type(error).__name__}
    (folder / "outcome").write_text(json.dumps(outcome), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

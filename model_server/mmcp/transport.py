"""HTTP as steps. Each exchange runs in a child process, which closing the steps ends."""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from ..errors import PoiseError
from ..steps import Steps
from .address import Server, is_loopback

LOOK = 0.01  # seconds between looks at the child
PROGRAM = Path(__file__).with_name("fetch.py")


@dataclass(frozen=True)
class Answer:
    status: int
    body: bytes
    location: str | None
    wait: str | None  # Retry-After


def fetch(server: Server, path: str, body: bytes | None, *, most: int, seconds: float) -> Steps[Answer]:
    """A POST, or a GET if there is no body. The reply may have `most` bytes, and all of it `seconds`."""
    headers = {"Accept": "model/gltf+json, application/json", "User-Agent": "Poise"}
    headers |= {"Content-Type": "application/json"} if body else {}
    headers |= {"Authorization": f"Bearer {server.token}"} if server.token else {}
    parts = urlsplit(server.address)
    order = {"url": server.address + path, "headers": headers, "most": most, "seconds": seconds}
    order |= {"is_secure": parts.scheme == "https", "is_local": is_loopback(parts.hostname)}
    try:
        with tempfile.TemporaryDirectory(prefix="poise-", ignore_cleanup_errors=True) as name:
            folder = Path(name)
            if body:
                (folder / "request").write_bytes(body)
            # The child's own limit is on each wait, which a server that drips never reaches.
            if not (yield from _run(order, folder, time.monotonic() + seconds + 1)):
                raise PoiseError(f"The server at {server.address} gave no answer in {seconds:.0f} s. Try again later.")
            outcome = json.loads((folder / "outcome").read_text(encoding="utf-8"))
            if "failure" in outcome:
                raise _failure(server, outcome, most)
            return Answer(outcome["status"], (folder / "reply").read_bytes(), outcome["location"], outcome["wait"])
    except OSError as error:
        raise PoiseError(
            f'Poise could not make the request with "{sys.executable}" ({error.strerror}). '
            "Check that it runs, and that the folder for temporary files has room."
        ) from error


def _run(order: dict[str, Any], folder: Path, deadline: float) -> Steps[bool]:
    """Whether it ended in time."""
    process = subprocess.Popen(
        [sys.executable, "-I", str(PROGRAM), str(folder)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    try:
        assert process.stdin
        with process.stdin:
            process.stdin.write(json.dumps(order).encode())
        while process.poll() is None:
            if time.monotonic() > deadline:
                return False
            yield 0.0
            with suppress(subprocess.TimeoutExpired):
                process.wait(LOOK)
        return True
    finally:
        process.kill()
        process.wait()


def _failure(server: Server, outcome: dict[str, Any], most: int) -> PoiseError:
    address, reason = server.address, server.quoted(outcome.get("reason"))
    if outcome["failure"] == "size":
        return PoiseError(f"The server at {address} sent over {most:,} bytes, which is too much. Check the server.")
    if outcome["failure"] == "unreachable":
        return PoiseError(f"The server at {address} cannot be reached ({reason}). Check that it runs there.")
    return PoiseError(f"The connection to {address} failed ({reason}). Check the server, and try again.")

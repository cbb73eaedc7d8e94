"""The protocol's conversation: errors, retries, and jobs that are polled."""

import json
import random
import re
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urlsplit

from ..errors import PoiseError
from ..steps import Steps
from .address import TOKEN_VARIABLE, Server
from .transport import LOOK, Answer, fetch

# The protocol's transient errors, with their statuses. It forbids or does not provide for any other retry.
RETRIED = {"rate_limited": 429, "resource_exhausted": 503, "model_unavailable": 503, "timeout": 504}
TRIES = 5
# In seconds. A large model may take minutes to start.
FIRST_PAUSE, POLL_PAUSE, USUAL_WAIT = 0.5, 2.0, 5.0
FOR_CAPABILITIES, FOR_MOTION = 20.0, 600.0
LARGEST_CAPABILITIES = 4 * 2**20
_WAYS_OUT = {
    401: f"Give its token in Poise's preferences, or in {TOKEN_VARIABLE}.",
    403: "Ask whoever runs it for access.",
    404: "Check the address.",
    413: "Use fewer keys, or a shorter range.",
    **dict.fromkeys(RETRIED.values(), "Try again later."),
}


def capabilities_of(server: Server) -> Steps[Any]:
    return _with_progress(_converse(server, "/capabilities", None, LARGEST_CAPABILITIES, FOR_CAPABILITIES))


def generated_by(server: Server, request: bytes, most: int) -> Steps[Any]:
    """The glTF document, which may have `most` bytes."""
    return _with_progress(_converse(server, "/generate", request, most, FOR_MOTION))


@contextmanager
def untrusted(server: Server) -> Iterator[None]:
    """Around all that reads a reply: whatever is missing or of another type in it becomes a refusal."""
    try:
        yield
    except (PoiseError, LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError) as error:
        reason = server.quoted(error) if isinstance(error, PoiseError) else "It does not follow MMCP 1."
        raise PoiseError(f"The reply from {server.address} is not usable. {reason} Check the server.") from None


def _converse(server: Server, path: str, body: bytes | None, most: int, seconds: float) -> Steps[Any]:
    deadline, tries, asked = time.monotonic() + seconds, 1, (path, body)
    while True:
        answer = yield from fetch(server, *asked, most=most, seconds=max(deadline - time.monotonic(), 1))
        if answer.status == 200:
            with untrusted(server):
                return json.loads(answer.body)
        if answer.status == 202 and body:
            asked = (_job_path(server, answer.location), None) if asked[1] else asked
            pause = max(_wait_in(answer, POLL_PAUSE), FIRST_PAUSE)
        else:
            code = _error_in(answer)[0]
            if RETRIED.get(code) != answer.status or tries == TRIES:
                raise _refusal(server, answer)
            pause = max(_wait_in(answer, 0), FIRST_PAUSE * 2 ** (tries - 1)) * random.uniform(1, 1.25)
            tries += 1
            if code != "rate_limited":  # a job that has failed is over, but one that was polled too often goes on
                asked = path, body
        if (until := time.monotonic() + pause) > deadline:
            raise PoiseError(f"The server at {server.address} needs more than {seconds:.0f} s. Try again later.")
        while time.monotonic() < until:
            yield 0.0
            time.sleep(LOOK)


def _job_path(server: Server, location: str | None) -> str:
    """Only the path counts, so that the token goes to no other host."""
    with untrusted(server):
        parts = urlsplit(location or "")
        path = parts.path + (f"?{parts.query}" if parts.query else "")
        if not re.fullmatch(r"/[!-~]{1,1000}", path):
            raise PoiseError("It names no job to wait for.")
        prefix = urlsplit(server.address).path
        return path.removeprefix(prefix) if path.startswith(f"{prefix}/generate/") else path


def _wait_in(answer: Answer, usual: float) -> float:
    """Retry-After is seconds or a date."""
    with suppress(ValueError, OverflowError):
        if re.fullmatch(r"\d+(\.\d+)?", text := (answer.wait or "").strip()):
            return float(text)
        return parsedate_to_datetime(text).timestamp() - time.time()
    return usual


def _error_in(answer: Answer) -> tuple[str, str]:
    with suppress(LookupError, TypeError, ValueError, RecursionError):
        error = json.loads(answer.body)["error"]
        return str(error["code"]), str(error["message"])
    return "", ""


def _refusal(server: Server, answer: Answer) -> PoiseError:
    if 300 <= answer.status < 400:
        return PoiseError(f"The server at {server.address} redirects, and Poise does not follow. Give the new address.")
    code, message = map(server.quoted, _error_in(answer))
    way_out = _WAYS_OUT.get(answer.status, "Change the request." if answer.status < 500 else "See the server's log.")
    said = f": {message.removesuffix('.')} ({code})" if code else f" (HTTP {answer.status})"
    return PoiseError(f"The server at {server.address} refused{said}. {way_out}")


def _with_progress(steps: Steps[Any]) -> Steps[Any]:
    """No server tells how far it is, so the share only shows that time passes."""
    started = time.monotonic()
    with closing(steps):
        while True:
            try:
                next(steps)
            except StopIteration as done:
                return done.value
            yield 1 - USUAL_WAIT / (USUAL_WAIT + time.monotonic() - started)

"""Listening, and serving until the process is told to stop."""

import socket
from collections.abc import Callable, Mapping
from concurrent.futures import Executor, ThreadPoolExecutor
from pathlib import Path

import uvicorn
from motionmcp.errors import ProtocolError
from motionmcp.server import build_app

from ..errors import PoiseError
from ..generate.model import Model
from ..mmcp.address import TOKEN_VARIABLE, is_loopback
from .backbone import PoiseBackbone
from .gate import Gate, refusal
from .limits import Limits

SHORTEST_TOKEN = 16
GRACE = 5  # seconds that requests get to finish when the server is stopped


def require_guarded(host: str, token: str) -> None:
    if token and len(token) < SHORTEST_TOKEN:
        raise PoiseError(f"The token is too easy to guess. Give one of {SHORTEST_TOKEN} letters or more.")
    if not (token or is_loopback(host)):
        raise PoiseError(
            f'Other machines could call "{host}", so it needs a token. Give --token-file, or set {TOKEN_VARIABLE}.'
        )


def application(models: Mapping[str, Model], token: str, limits: Limits, workers: Executor) -> Gate:
    app = build_app([PoiseBackbone(name, model, limits, workers) for name, model in models.items()], title="Poise")
    app.add_exception_handler(ProtocolError, lambda _request, error: refusal(error))
    return Gate(app, token, limits)


def serve(
    models: Mapping[str, Model],
    host: str,
    port: int,
    *,
    token: str,
    limits: Limits,
    certificate: Path | None = None,
    announce: Callable[[str], None] = print,
) -> None:
    """`certificate` is a PEM file with the chain and its key. `announce` is given the address, once it is open."""
    require_guarded(host, token)
    with _listener(host, port) as listener, ThreadPoolExecutor(limits.workers) as workers:
        config = uvicorn.Config(
            application(models, token, limits, workers),
            ws="none",
            proxy_headers=False,
            server_header=False,
            ssl_certfile=certificate,
            timeout_graceful_shutdown=GRACE,
        )
        try:
            config.load()
        except OSError as error:
            raise PoiseError(f'"{certificate}" is not a PEM file with a certificate and its key ({error}).') from error
        name = f"[{host}]" if ":" in host else host
        announce(f"{'https' if certificate else 'http'}://{name}:{listener.getsockname()[1]}")
        uvicorn.Server(config).run([listener])


def _listener(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError, TypeError) as error:
        raise PoiseError(f'Cannot listen on "{host}", port {port} ({error}). Change --host or --port.') from error

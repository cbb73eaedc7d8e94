"""What stands before the SDK's routes: who may ask, how much, and for how long. It refuses before it reads a body."""

import asyncio
import hmac
import json
import logging
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from motionmcp.errors import ProtocolError
from motionmcp.server import payload_too_large
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..mmcp.address import is_loopback
from .limits import Limits

ROUTES = {("GET", "/capabilities"), ("POST", "/generate")}
HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "2"}}
MOST_FAULTS = 10  # that an answer lists
log = logging.getLogger("uvicorn.error")


def refusal(error: ProtocolError, status: int | None = None) -> Response:
    envelope, status = error.to_envelope(), status or error.status_code
    if "errors" in error.details:
        envelope["error"]["details"] = {"errors": error.details["errors"][:MOST_FAULTS]}
    return Response(json.dumps(envelope), status, HEADERS.get(status), "application/json")


class Gate:
    def __init__(self, app: ASGIApp, token: str, limits: Limits) -> None:
        self.app, self.token, self.limits = app, token, limits
        self.admitted = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        try:
            self._require_access(headers := Headers(scope=scope))
            if (scope["method"], scope["path"]) not in ROUTES:
                lost = ProtocolError("invalid_request", "This server has GET /capabilities and POST /generate.")
                return await refusal(lost, 404)(scope, receive, send)
            if scope["method"] == "GET":
                return await self.app(scope, receive, send)
            self._require_room(headers)
            self.admitted += 1
            try:
                reply = [] if (body := await self._body(receive)) is None else await self._answer(scope, body, receive)
            finally:
                self.admitted -= 1
        except ProtocolError as error:
            return await refusal(error)(scope, receive, send)
        for message in reply:
            await send(message)

    def _require_access(self, headers: Headers) -> None:
        if self.token:
            scheme, _, given = headers.get("authorization", "").partition(" ")
            if not (hmac.compare_digest(given.strip().encode(), self.token.encode()) and scheme.lower() == "bearer"):
                raise ProtocolError("unauthorized", "The token is missing or wrong.")
        # A web page can make a browser call loopback, also under a name of its own that it points there.
        elif "origin" in headers or not is_loopback(_host_in(headers)):
            raise ProtocolError("forbidden", "Without a token, this server answers only programs that call localhost.")

    def _require_room(self, headers: Headers) -> None:
        limits = self.limits
        if (size := int(headers.get("content-length", 0))) > limits.request_bytes:
            raise payload_too_large(size, limits.request_bytes)
        if self.admitted >= limits.workers + limits.queue:
            raise ProtocolError("resource_exhausted", "The server's queue is full.", {"max_queued": limits.queue})

    async def _body(self, receive: Receive) -> bytes | None:
        """None if the caller has left."""
        body, limits = bytearray(), self.limits
        try:
            async with asyncio.timeout(limits.upload_seconds):
                while (message := await receive())["type"] == "http.request":
                    body += message.get("body", b"")
                    if len(body) > limits.request_bytes:
                        raise payload_too_large(len(body), limits.request_bytes, streamed=True)
                    if not message.get("more_body"):
                        return bytes(body)
        except TimeoutError:
            raise ProtocolError("timeout", f"The request took over {limits.upload_seconds:g} s to arrive.") from None
        return None

    async def _answer(self, scope: Scope, body: bytes, receive: Receive) -> list[Message]:
        """The work stops when the caller leaves, or when its time is up."""
        reply: list[Message] = []

        async def arrived() -> Message:
            return {"type": "http.request", "body": body}

        async def hold(message: Message) -> None:
            reply.append(message)

        work: asyncio.Future[Any] = asyncio.ensure_future(self.app(scope, arrived, hold))
        gone: asyncio.Future[Any] = asyncio.ensure_future(receive())
        try:
            done, _ = await asyncio.wait((work, gone), timeout=self.limits.work_seconds, return_when="FIRST_COMPLETED")
        finally:
            work.cancel()
            gone.cancel()
        if not done:
            raise ProtocolError("timeout", f"The motion was not ready in {self.limits.work_seconds:g} s.")
        if work not in done:
            return []
        if isinstance(error := work.exception(), OverflowError):  # the SDK divides by what it has not checked
            raise ProtocolError("schema_validation", "A number in the request is too large.")
        if error:
            log.error("A request failed", exc_info=error)
            raise ProtocolError("internal_error", "The server failed. Its log has the cause.")
        return reply


def _host_in(headers: Headers) -> str | None:
    with suppress(ValueError):
        return urlsplit(f"//{headers.get('host', '')}").hostname
    return None

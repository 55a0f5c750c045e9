"""The ASGI middleware in front of Prefect's server.

It refuses foreign hosts and origins, signs browsers in, retries requests that meet a locked database, and
notices a damaged one.
"""

import asyncio
import base64
import json
import random
import re
import secrets
import time

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hexacore.flows.engine import database

TICKET_SECONDS = 60
# On the engine's requests to itself, which must not keep it from being idle.
CHORE_HEADER = "x-hexacore-chore"
_RETRIES = 50
# Whatever text a run shows, its page loads nothing from elsewhere and can't be framed.
_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'none'"


class Gate:
    def __init__(self, app: ASGIApp, port: int, credentials: str) -> None:
        self._app = app
        self._hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}
        self._secret = base64.b64encode(credentials.encode()).decode()
        self._tickets: dict[str, tuple[float, str]] = {}
        self.last_used = time.monotonic()
        self.found_damage = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._lifespan(scope, receive, send)
        elif not self._is_local(Headers(scope=scope)):
            if scope["type"] == "websocket":
                await send({"type": "websocket.close", "code": 1008})
            else:
                await PlainTextResponse("Foreign Host or Origin.", 403)(scope, receive, send)
        elif scope["type"] == "websocket":
            await self._app(scope, receive, send)
        else:
            request = Request(scope, receive)
            if CHORE_HEADER not in request.headers:
                self.last_used = time.monotonic()
            if scope["path"] == "/hexacore/login":
                await (await self._login(request))(scope, receive, send)
            else:
                await self._forward_with_retries(request, send)

    async def _lifespan(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await self._app(scope, receive, send)
        except Exception as error:
            if database.shows_damage(error, migrating=True):
                database.mark_damaged()
            raise

    def _is_local(self, headers: Headers) -> bool:
        """Check Host and Origin, since a web page can reach loopback by DNS rebinding or a plain request."""
        host = headers.get("host")
        return host in self._hosts and headers.get("origin", f"http://{host}") == f"http://{host}"

    async def _login(self, request: Request) -> Response:
        """Sign in with no password in a URL: a POST with the password gets a ticket, and a GET uses it."""
        now = time.monotonic()
        self._tickets = {ticket: entry for ticket, entry in self._tickets.items() if entry[0] > now}
        if request.method == "POST":
            offered = request.headers.get("authorization", "").encode()
            if not secrets.compare_digest(offered, f"Basic {self._secret}".encode()):
                return PlainTextResponse("Unauthorized.", 401)
            path = (await request.body()).decode(errors="replace")
            if not re.fullmatch(r"(/[\w-]+)+/?", path):
                return PlainTextResponse("Not a page of the UI.", 400)
            ticket = secrets.token_urlsafe(24)
            self._tickets[ticket] = (now + TICKET_SECONDS, path)
            return PlainTextResponse(ticket)
        if (entry := self._tickets.pop(request.query_params.get("ticket", ""), None)) is None:
            return PlainTextResponse("This link is used up. Run `hexacore ui` for a new one.", 403)
        script = (
            f"localStorage.setItem('prefect-password', {json.dumps(self._secret)});"
            f"location.replace({json.dumps(entry[1])})"
        )
        return HTMLResponse(f"<script>{script}</script>", headers={"Cache-Control": "no-store"})

    async def _forward_with_retries(self, request: Request, send: Send) -> None:
        """Retry here while a locked database answers 503, upon which a client would wait for seconds."""
        body = await request.body()
        for retries_left in range(_RETRIES, -1, -1):
            if await self._forward(request, body, send, may_retry=retries_left > 0):
                return
            await asyncio.sleep(random.uniform(0.02, 0.08))

    async def _forward(self, request: Request, body: bytes, send: Send, *, may_retry: bool) -> bool:
        """Pass the request to Prefect. Return False if its 503 was held back, for a retry."""
        unread: list[Message] = [{"type": "http.request", "body": body}]
        busy = False

        async def receive() -> Message:
            return unread.pop() if unread else await request.receive()

        async def forward(message: Message) -> None:
            nonlocal busy
            if message["type"] == "http.response.start":
                busy = may_retry and message["status"] == 503
                MutableHeaders(scope=message)["Content-Security-Policy"] = _POLICY
            if not busy:
                await send(message)

        try:
            await self._app(dict(request.scope), receive, forward)
        except Exception as error:
            # Starlette raises the database's error after it has sent the 503.
            if database.shows_damage(error):
                database.mark_damaged()
                self.found_damage = True
                raise
            if not busy:
                raise
        return not busy

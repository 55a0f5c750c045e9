"""Keeping Prefect from waiting on an engine that is lost. Import this only after `isolate_prefect`.

Left alone, it tries each request, event and log again for seconds, and the process can't exit before that.
"""

import logging
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import Any

import httpx
from prefect.client.orchestration import SyncPrefectClient
from prefect.events.clients import PrefectCloudEventsClient, PrefectEventsClient
from prefect.events.worker import EventsWorker
from prefect.logging.handlers import APILogWorker, set_api_log_sink

from hexacore.flows.engine.connection import Connection

_REST_SECONDS = 10
_UNAVAILABLE = (502, 503, 504)


class EngineLostError(Exception):
    """Of a kind that Prefect does not retry."""


class CircuitBreaker:
    """A way to an engine. After it has failed, it refuses at once for a while."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._rests_until = 0.0
        self.has_failed = False

    @property
    def is_down(self) -> bool:
        return time.monotonic() < self._rests_until or self._connection.is_gone()

    def reset(self) -> None:
        self._rests_until = 0.0

    def refuse_if_gone(self, _request: httpx.Request) -> None:
        """Before each try of a request, which holds the password: another program may have the port."""
        if self._connection.is_gone():
            self.has_failed = True
            raise EngineLostError

    @contextmanager
    def used(self) -> Iterator[None]:
        if self.is_down:
            self.has_failed = True
            raise EngineLostError
        try:
            yield
        except (OSError, httpx.TransportError, httpx.HTTPStatusError) as error:
            status = error.response.status_code if isinstance(error, httpx.HTTPStatusError) else None
            self.has_failed |= status is None or status >= httpx.codes.INTERNAL_SERVER_ERROR
            if status is None or status in _UNAVAILABLE:
                self._rests_until = time.monotonic() + _REST_SECONDS
            raise


current_breaker: ContextVar[CircuitBreaker | None] = ContextVar("breaker", default=None)
# Events have lines of their own, since a proxy may refuse websockets and pass all else.
_event_breakers: dict[str, CircuitBreaker] = {}


@contextmanager
def guarded(client: SyncPrefectClient, connection: Connection) -> Iterator[None]:
    """Put the client's requests, and this process's events and logs, behind a `CircuitBreaker`."""
    breaker, send = CircuitBreaker(connection), client._client.send

    def send_unless_down(*arguments: Any, **options: Any) -> httpx.Response:
        with breaker.used():
            return send(*arguments, **options)

    client._client.send = send_unless_down  # type: ignore[method-assign]
    client._client.event_hooks["request"].append(breaker.refuse_if_gone)
    # Prefect keeps one sender for each set of these options. By default the URL is not among them, and
    # events would go to the old port after the engine has moved.
    EventsWorker.set_client_override(
        PrefectCloudEventsClient if connection.cloud_api else PrefectEventsClient, api_url=connection.api_url
    )
    _event_breakers[connection.api_url] = CircuitBreaker(connection)
    token = current_breaker.set(breaker)
    try:
        yield
    finally:
        current_breaker.reset(token)
        client._client.send = send  # type: ignore[method-assign]
        client._client.event_hooks["request"].remove(breaker.refuse_if_gone)


async def _reconnect_unless_down(events: PrefectEventsClient) -> None:
    """What can't be sent stays in Prefect's buffer, and goes out if the engine comes back."""
    breaker = _event_breakers.get(events._api_url)
    with breaker.used() if breaker else nullcontext():
        await _reconnect(events)


@asynccontextmanager
async def _guarded_log_client(worker: APILogWorker) -> AsyncIterator[None]:
    """Logs go out in batches, up to seconds after their flow has ended."""
    breaker = current_breaker.get()

    async def refuse_if_gone(request: httpx.Request) -> None:
        if breaker:
            breaker.refuse_if_gone(request)

    async with _log_client(worker):
        worker._client._client.event_hooks["request"].append(refuse_if_gone)
        yield


def _send_log(log: dict[str, Any]) -> None:
    if not ((breaker := current_breaker.get()) and breaker.is_down):
        APILogWorker.instance().send(log)


# Not a subclass: Prefect drops the events of a client whose class it does not know.
_reconnect = PrefectEventsClient._reconnect
PrefectEventsClient._reconnect = _reconnect_unless_down  # type: ignore[method-assign, assignment]
_log_client = APILogWorker._lifespan
APILogWorker._lifespan = _guarded_log_client  # type: ignore[method-assign, assignment]
set_api_log_sink(_send_log)
# Otherwise a batch of logs that can't be sent is reported on stderr.
logging.raiseExceptions = False

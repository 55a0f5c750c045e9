"""An engine that does not answer: the check before a run, the circuit breaker during it, and the error.

Nothing here imports Prefect, so a team's server that is down is found out in seconds.
"""

import base64
import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from http import HTTPStatus

import httpx

from hexacore.flows.engine.connection import Connection
from hexacore.models.errors import HexaCoreError
from hexacore.workspace.context import in_background

PATIENCE_SECONDS = 5
_MAX_ANSWER_BYTES = 1_000
_NOT_PREFECT = "it does not answer as a Prefect API; check HEXACORE_ENGINE_URL"
_REFUSAL_SECONDS = 10
_UNAVAILABLE = (502, 503, 504)


def check_reachable(connection: Connection) -> None:
    """Raise unless a team's server answers in time as a Prefect 3 API."""
    # On a thread, since no time-out of httpx's covers a name's lookup or an answer that trickles.
    answer = in_background(lambda: _probe(connection))
    try:
        value = answer.result(PATIENCE_SECONDS)
    except Exception as error:
        raise refusal(connection, error) from None
    if not isinstance(value, int if connection.cloud_api else str):
        raise _error(connection, _NOT_PREFECT)
    if str(value).startswith("2."):
        raise _error(connection, "it runs Prefect 2; upgrade it to Prefect 3")


def refusal(connection: Connection, error: BaseException) -> HexaCoreError:
    """Return the error for a failed request. It quotes no answer, which may echo the credentials."""
    cause = getattr(error, "http_exc", None) or error
    status = cause.response.status_code if isinstance(cause, httpx.HTTPStatusError) else None
    if connection.lease:
        reason = f"it answered {status}" if status else type(error).__name__
        return _error(connection, f"{reason}; `hexacore engine status` names its log")
    return _http_error(connection, status) if status else _error(connection, _network_problem(error))


def _http_error(connection: Connection, status: int) -> HexaCoreError:
    if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        wanted = "an API key for that workspace" if connection.cloud_api else "its user:password"
        what = "refused the credentials" if connection.credentials else "wants credentials"
        return _error(connection, f"it {what} ({status}); set HEXACORE_ENGINE_AUTH to {wanted}")
    if status >= HTTPStatus.INTERNAL_SERVER_ERROR or status == HTTPStatus.TOO_MANY_REQUESTS:
        return _error(connection, f"it answered {status}; try again later, or see its log")
    return _error(connection, _NOT_PREFECT, status)


def _network_problem(error: BaseException) -> str:
    if isinstance(error, TimeoutError | httpx.TimeoutException):
        return "it gave no answer in time; check it, or unset HEXACORE_ENGINE_URL"
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        return "its certificate is not trusted; name its authority in SSL_CERT_FILE"
    if isinstance(error, OSError | httpx.NetworkError | httpx.ProxyError):
        reason = f" ({error})" if isinstance(error, httpx.ConnectError) else ""
        return f"it can't be reached{reason}; start it, or check HEXACORE_ENGINE_URL"
    return _NOT_PREFECT


def _error(connection: Connection, reason: str, status: int | None = None) -> HexaCoreError:
    answered = f" ({status})" if status else ""
    return HexaCoreError(f"The engine at {connection.api_url} did not take the run{answered}: {reason}.")


def _probe(connection: Connection) -> object:
    """Send a request that needs the credentials, which `/health` does not, and no CSRF token."""
    method, path = ("POST", "/flows/count") if connection.cloud_api else ("GET", "/admin/version")
    headers = {}
    if secret := connection.credentials:
        basic = f"Basic {base64.b64encode(secret.encode()).decode()}"
        headers["Authorization"] = f"Bearer {secret}" if connection.cloud_api else basic
    with (
        httpx.Client(
            headers=headers,
            timeout=PATIENCE_SECONDS,
            follow_redirects=True,
            mounts={"all://127.0.0.1": None},
        ) as client,
        client.stream(method, connection.api_url + path, json={} if connection.cloud_api else None) as answer,
    ):
        return json.loads(next(answer.raise_for_status().iter_bytes(_MAX_ANSWER_BYTES), b""))


class EngineLostError(Exception):
    """A request was not sent, because the engine is down. Prefect does not retry this kind of error."""


class CircuitBreaker:
    """Guards the requests to an engine. After one has failed, it refuses the next at once for a while."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self._refuses_until = 0.0
        self.has_failed = False

    @property
    def is_down(self) -> bool:
        return time.monotonic() < self._refuses_until or self.connection.is_gone()

    def reset(self) -> None:
        self._refuses_until = 0.0

    def refuse_if_gone(self, _request: httpx.Request) -> None:
        """Raise if the engine has ended: a request holds the password, and the port may be another's."""
        if self.connection.is_gone():
            self.has_failed = True
            raise EngineLostError

    @contextmanager
    def guard(self) -> Iterator[None]:
        """Refuse to run the block while the engine is down, and note any failure of the block."""
        if self.is_down:
            self.has_failed = True
            raise EngineLostError
        try:
            yield
        except (OSError, httpx.TransportError, httpx.HTTPStatusError) as error:
            status = error.response.status_code if isinstance(error, httpx.HTTPStatusError) else None
            self.has_failed |= status is None or status >= httpx.codes.INTERNAL_SERVER_ERROR
            if status is None or status in _UNAVAILABLE:
                self._refuses_until = time.monotonic() + _REFUSAL_SECONDS
            raise


current_breaker: ContextVar[CircuitBreaker | None] = ContextVar("breaker", default=None)

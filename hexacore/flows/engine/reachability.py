"""Whether a team's server takes requests, found out in seconds and before Prefect is imported."""

import base64
import json
from http import HTTPStatus

import httpx

from hexacore.flows.engine.connection import Connection
from hexacore.models.errors import HexaCoreError
from hexacore.workspace.context import in_background

PATIENCE_SECONDS = 5
_MAX_ANSWER_BYTES = 1_000
_NOT_PREFECT = "it does not answer as a Prefect API; check HEXACORE_ENGINE_URL"


def check_reachable(connection: Connection) -> None:
    # On a thread, since no time-out of httpx's covers a name's lookup or an answer that trickles.
    answer = in_background(lambda: _ask(connection))
    try:
        value = answer.result(PATIENCE_SECONDS)
    except Exception as error:
        raise refusal(connection, error) from None
    if not isinstance(value, int if connection.cloud_api else str):
        raise _error(connection, _NOT_PREFECT)
    if str(value).startswith("2."):
        raise _error(connection, "it runs Prefect 2; upgrade it to Prefect 3")


def refusal(connection: Connection, error: BaseException) -> HexaCoreError:
    """Why a request failed. It quotes no answer, since a server may echo the credentials."""
    cause = getattr(error, "http_exc", None) or error
    status = cause.response.status_code if isinstance(cause, httpx.HTTPStatusError) else None
    if connection.lease:
        reason = f"it answered {status}" if status else type(error).__name__
        return _error(connection, f"{reason}; `hexacore engine status` names its log")
    if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        wanted = "an API key for that workspace" if connection.cloud_api else "its user:password"
        what = "refused the credentials" if connection.credentials else "wants credentials"
        return _error(connection, f"it {what} ({status}); set HEXACORE_ENGINE_AUTH to {wanted}")
    if status and (status >= HTTPStatus.INTERNAL_SERVER_ERROR or status == HTTPStatus.TOO_MANY_REQUESTS):
        return _error(connection, f"it answered {status}; try again later, or see its log")
    if isinstance(error, TimeoutError | httpx.TimeoutException):
        return _error(connection, "it gave no answer in time; check it, or unset HEXACORE_ENGINE_URL")
    if "CERTIFICATE_VERIFY_FAILED" in str(error) and status is None:
        return _error(connection, "its certificate is not trusted; name its authority in SSL_CERT_FILE")
    if isinstance(error, OSError | httpx.NetworkError | httpx.ProxyError):
        reason = f" ({error})" if isinstance(error, httpx.ConnectError) else ""
        return _error(connection, f"it can't be reached{reason}; start it, or check HEXACORE_ENGINE_URL")
    return _error(connection, _NOT_PREFECT, status)


def _error(connection: Connection, reason: str, status: int | None = None) -> HexaCoreError:
    answered = f" ({status})" if status else ""
    return HexaCoreError(f"The engine at {connection.api_url} did not take the run{answered}: {reason}.")


def _ask(connection: Connection) -> object:
    """A question that needs the credentials, which `/health` does not, and no CSRF token."""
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

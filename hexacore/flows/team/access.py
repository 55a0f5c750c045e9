"""Connecting to the team's Prefect server, and validating the parameters that are sent to it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from hexacore.flows.engine.connection import Connection
from hexacore.flows.engine.control import checked_external
from hexacore.flows.engine.launch import load_prefect
from hexacore.models.base import dotted, first_problem
from hexacore.models.errors import HexaCoreError
from hexacore.models.submissions import SUBMISSIONS, Submission
from hexacore.parsers.secrets import refuse_credentials
from hexacore.parsers.structured import strings

if TYPE_CHECKING:
    from prefect.client.orchestration import SyncPrefectClient

TAG = "hexacore"
DEPLOYMENT_PREFIX = "on-"
RESULT_KEY = "result"
HEARTBEAT_EVENT, HEARTBEAT_SECONDS = "hexacore.run.pulse", 5


@contextmanager
def team_server(connection: Connection | None = None) -> Iterator[tuple[Connection, "SyncPrefectClient"]]:
    """Connect to the server, by default the environment's. Prefect may be imported within the block."""
    if (connection := connection or checked_external()) is None:
        raise HexaCoreError("This needs your team's Prefect server; put its address in HEXACORE_ENGINE_URL.")
    load_prefect()
    from httpx import HTTPError
    from prefect.exceptions import PrefectException

    from hexacore.flows.engine.reachability import EngineLostError, refusal
    from hexacore.flows.engine.reporting import client_of

    try:
        with client_of(connection) as client:
            yield connection, client
    except (HTTPError, PrefectException, EngineLostError) as error:
        raise refusal(connection, error) from None


def parse(flow: str, parameters: dict[str, Any]) -> Submission:
    """Validate a submission. Credentials are refused first, since another message might quote them."""
    refuse_credentials(*(text[:30_000] for text in strings(parameters)))
    try:
        return SUBMISSIONS[flow].model_validate(parameters)
    except ValidationError as error:
        path, message = first_problem(error)
        if path[:1] == ("repository",):
            message = message.partition(" (got ")[0].removesuffix(".") + "."
        raise HexaCoreError(f"{dotted(path)}: {message}") from None

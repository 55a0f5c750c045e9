"""Reporting a flow run to the engine: creating it, checking its Cancel button, and publishing results.

Import this only after `isolate_prefect`.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any
from uuid import UUID

from prefect import get_run_logger
from prefect.artifacts import create_markdown_artifact, create_table_artifact
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.objects import FlowRun, State
from prefect.context import SettingsContext, get_settings_context
from prefect.exceptions import ObjectNotFound
from prefect.settings import Settings
from prefect.states import Pending

from hexacore.flows.engine.connection import Connection
from hexacore.flows.engine.patches import guarded_client, patch_flow_process, unwatched
from hexacore.parsers.markdown import fenced
from hexacore.tasks.steps import Outcome
from hexacore.workspace.masking import masked, masker
from hexacore.workspace.paths import Workspace

_ARTIFACT_ROWS = 200
_ARTIFACT_CHARS = 200_000
_REQUEST_SECONDS = 15
_DEPLOYMENT = "in-process"
_ABOUT = "Runs from MCP clients and the command line. No worker serves it: Retry does nothing."

patch_flow_process()


@dataclass(frozen=True)
class Heading:
    """How a flow run shows in the UI."""

    name: str
    title: str
    parameters: dict[str, Any]
    """The engine stores them in the clear, so they must be masked. Never source code."""
    parameter_schema: dict[str, Any] | None = None


@contextmanager
def client_of(connection: Connection) -> Iterator[SyncPrefectClient]:
    """Point Prefect at an engine, for this thread and the tasks that it submits."""
    settings = _settings(connection)
    with (
        SettingsContext(profile=get_settings_context().profile, settings=settings),
        guarded_client(connection) as client,
    ):
        yield client


def create_flow_run(client: SyncPrefectClient, heading: Heading) -> FlowRun:
    """Create a run of a deployment that nothing serves: the UI offers Cancel only for deployments' runs."""
    try:
        deployment = client.read_deployment_by_name(f"{heading.name}/{_DEPLOYMENT}").id
    except ObjectNotFound:
        flow = client.create_flow_from_name(heading.name)
        deployment = client.create_deployment(
            flow,
            _DEPLOYMENT,
            description=_ABOUT,
            parameter_openapi_schema=heading.parameter_schema,
            enforce_parameter_schema=False,
        )
    pending: State[Any] = Pending()
    flow_run = client.create_flow_run_from_deployment(
        deployment, parameters=heading.parameters, state=pending, name=heading.title[:120]
    )
    return unwatched(flow_run)


def is_asked_to_stop(client: SyncPrefectClient, flow_run_id: UUID) -> bool:
    """Return whether Cancel or Pause was pressed. They only set a state, for a run that no worker started."""
    with suppress(Exception):
        return asks_to_stop(client.read_flow_run(flow_run_id).state)
    return False


def asks_to_stop(state: State[Any] | None) -> bool:
    return state is not None and (state.is_cancelling() or state.is_cancelled() or state.is_paused())


def publish(workspace: Workspace, outcome: Outcome) -> None:
    """Send a step's summary and artifacts, masked. Trouble with the engine never fails a step."""
    with suppress(Exception):
        mask = masker(workspace)
        get_run_logger().info("%s", mask(outcome.summary))
        for artifact in outcome.artifacts:
            total = len(artifact.rows)
            cut = f" (the first {_ARTIFACT_ROWS} of {total})" if total > _ARTIFACT_ROWS else ""
            title = mask(artifact.title)
            if artifact.text:
                # Fenced, because Markdown would load any image that the text names.
                markdown = fenced(
                    mask(artifact.text[: 2 * _ARTIFACT_CHARS])[:_ARTIFACT_CHARS], artifact.language
                )
                create_markdown_artifact(markdown, artifact.key, title)
            elif total:
                rows = masked(workspace, artifact.rows[:_ARTIFACT_ROWS])
                create_table_artifact(rows, artifact.key, title + cut)


@lru_cache(maxsize=4)
def _settings(connection: Connection) -> Settings:
    updates: dict[Any, object] = {"api.url": connection.api_url}
    if connection.cloud_api:
        # Prefect tells Cloud from a server by this prefix.
        prefix = connection.cloud_api.rpartition("/accounts/")[0]
        updates |= {"cloud.api_url": prefix, "api.key": connection.credentials, "api.auth_string": None}
    else:
        updates["api.auth_string"] = connection.credentials
    if connection.lease is None:
        updates["api.request_timeout"] = _REQUEST_SECONDS
    return get_settings_context().settings.copy_with_update(updates)

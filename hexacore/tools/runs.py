"""The tools that follow and cancel runs: those of any local process, and those submitted to a team."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import TYPE_CHECKING
from uuid import UUID

from pydantic import Field

from hexacore.models.base import Result
from hexacore.models.values import MAX_SECONDS
from hexacore.tools.spec import Arguments, tool
from hexacore.tools.workspaces import require_project
from hexacore.workspace.context import Context

if TYPE_CHECKING:
    from hexacore.flows.team.following import Follower
    from hexacore.models.runs import RunStatus

_LISTED_RUNS = 20
_CANCEL_PATIENCE_SECONDS = 30


class GetRunArguments(Arguments):
    run_id: str | None = Field(None, description="Leave out to list recent runs.")
    wait_seconds: float = Field(0, ge=0, le=MAX_SECONDS, description="How long to wait for the run to end.")


class CancelRunArguments(Arguments):
    run_id: str


def _is_on_team_server(arguments: GetRunArguments | CancelRunArguments) -> bool:
    return _submitted_id(arguments.run_id or "") is not None


@tool("build", read_only=True, loads_prefect=_is_on_team_server)
def get_run(context: Context, arguments: GetRunArguments) -> Result:
    """Get a run's state, steps and, once it has ended, its result. Use it when a tool answered
    `state: running`."""
    from hexacore.models.runs import RunList
    from hexacore.workspace.runs import recent_runs, status_of

    if submitted := _submitted_id(arguments.run_id or ""):
        with _follower(context, submitted) as run:
            return run.wait(arguments.wait_seconds)
    require_project(context.workspace)
    if arguments.run_id:
        return _await(context, arguments.run_id, arguments.wait_seconds)
    records = sorted(
        islice(recent_runs(context.workspace), _LISTED_RUNS), key=lambda run: run.started_at, reverse=True
    )
    return RunList(runs=[status_of(record.model_copy(update={"result": None})) for record in records])


@tool("build", loads_prefect=_is_on_team_server)
def cancel_run(context: Context, arguments: CancelRunArguments) -> Result:
    """Stop a running run and end its processes. Use it for a run that hangs or is no longer wanted. Files
    already written stay: rollback_changes undoes them."""
    from hexacore.models.runs import CancelledRun
    from hexacore.workspace.processes import end_processes_of
    from hexacore.workspace.runs import read_run, request_cancel

    if submitted := _submitted_id(arguments.run_id):
        with _follower(context, submitted) as run:
            return CancelledRun(**dict(run.cancel(_CANCEL_PATIENCE_SECONDS)))
    if read_run(require_project(context.workspace), arguments.run_id).state == "running":
        request_cancel(context.workspace, arguments.run_id)
    status = _await(context, arguments.run_id, _CANCEL_PATIENCE_SECONDS)
    if status.state == "crashed":
        end_processes_of(status.run_id)
    return CancelledRun(**dict(status))


def _submitted_id(run_id: str) -> UUID | None:
    """Return the flow run's id if this names a submitted run. A local run's id has no hyphens."""
    with suppress(ValueError):
        return UUID(run_id.strip()) if "-" in run_id else None
    return None


@contextmanager
def _follower(context: Context, run_id: UUID) -> Iterator["Follower"]:
    from hexacore.flows.team.access import team_server

    with team_server() as (connection, client):
        from hexacore.flows.team.following import Follower

        yield Follower(context, connection, client, run_id)


def _await(context: Context, run_id: str, seconds: float) -> "RunStatus":
    from hexacore.workspace.runs import read_run, relay_question, status_of

    deadline = time.monotonic() + seconds
    reported: dict[str, str] = {}
    while (record := read_run(context.workspace, run_id)).state == "running" and time.monotonic() < deadline:
        context.raise_if_stopped()
        for step in record.steps:
            if step.state != reported.get(step.name, "pending"):
                context.progress(f"{step.name}: {step.state}")
                reported[step.name] = step.state
        relay_question(context, run_id)
        time.sleep(0.05)
    return status_of(record)

"""A submitted run as the flow run that its worker was given. Import this only within `team_server`."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from uuid import UUID

from prefect import Flow
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import ArtifactCreate
from prefect.client.schemas.objects import FlowRun, State
from prefect.exceptions import Abort, Pause
from prefect.flow_engine import run_flow_sync
from prefect.states import Completed, Failed

from hexacore.flows.engine.connection import Connection
from hexacore.flows.team.access import RESULT_KEY, parse
from hexacore.flows.team.assignment import Assignment
from hexacore.flows.team.clones import scratch_folder
from hexacore.flows.team.following import results_of
from hexacore.flows.team.watch import Watch
from hexacore.models.errors import HexaCoreError, explain
from hexacore.models.submissions import Submission
from hexacore.parsers.markdown import fenced
from hexacore.workspace.context import new_id
from hexacore.workspace.masking import environment_masker, masked


def host(
    connection: Connection,
    client: SyncPrefectClient,
    flow: str,
    flow_run_id: UUID,
    is_abandoned: Callable[[], bool],
) -> None:
    flow_run = client.read_flow_run(flow_run_id)
    watch = Watch(client, flow_run, is_abandoned)
    watch.look()
    ended: list[State[Any]] = [watch.verdict] if watch.verdict else []

    def body() -> State[Any]:
        try:
            ended.append(_carry_out(connection, client, flow, flow_run, watch))
        except Exception as error:
            ended.append(Failed(message=environment_masker()(explain(error))))
        return ended[0]

    if not ended:
        # Knowing of the deployment, Prefect would open a websocket to watch for what `Watch` sees.
        unwatched = flow_run.model_copy(update={"deployment_id": None})
        with watch.kept(), suppress(Abort, Pause):
            run_flow_sync(Flow(body, name=flow, persist_result=False), unwatched, {}, return_type="state")
    # The server refuses most ends of a run that is being cancelled, even once its branch is pushed.
    state = client.read_flow_run(flow_run_id).state
    if not (state and state.is_final()) and (end := next(iter(ended), watch.verdict)):
        client.set_flow_run_state(flow_run_id, end, force=True)


def _carry_out(
    connection: Connection, client: SyncPrefectClient, flow: str, flow_run: FlowRun, watch: Watch
) -> State[Any]:
    for earlier in results_of(client, flow_run.id) if flow_run.run_count else ():  # It was retried in the UI.
        client.delete_artifact(UUID(str(earlier.id)))
    submission = _submission(client, flow, flow_run)
    label = flow_run.id.hex[-8:] + (f"-{flow_run.run_count + 1}" if flow_run.run_count else "")
    with scratch_folder(new_id()) as folder:
        assignment = Assignment(submission, folder, watch, label, connection.run_url(str(flow_run.id)))
        error = None
        try:
            assignment.carry_out()
        except Exception as failure:
            error = masked(assignment.workspace, explain(failure))
        stopped = None if assignment.commit else watch.verdict
        told = {
            "error": stopped.message if stopped else error,
            "steps": [step.to_json() for step in assignment.steps],
            # Masked here, while the clone and its env files are still there.
            "result": None if stopped else masked(assignment.workspace, assignment.result(error)),
        }
    with suppress(Exception):  # The state's message names the branch too.
        data = fenced(json.dumps(told, indent=1), "json")
        client.create_artifact(
            ArtifactCreate(
                key=RESULT_KEY, type="markdown", description="Result", data=data, flow_run_id=flow_run.id
            )
        )
    if stopped:
        return stopped
    return (Completed if assignment.green and not error else Failed)(message=error or assignment.summary)


def _submission(client: SyncPrefectClient, flow: str, flow_run: FlowRun) -> Submission:
    try:
        return parse(flow, flow_run.parameters)
    except HexaCoreError:
        # They did not come through `hexacore submit`, and may hold a credential.
        client.update_flow_run(flow_run.id, parameters={})
        raise

"""Submitting a run, and following it through the server alone. Import this only within `team_server`."""

import json
import time
from dataclasses import dataclass
from http import HTTPStatus
from uuid import UUID

from httpx import HTTPError, HTTPStatusError
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas import filters
from prefect.client.schemas.objects import Artifact, FlowRun, StateType
from prefect.client.schemas.sorting import ArtifactSort, TaskRunSort
from prefect.exceptions import ObjectNotFound
from prefect.states import Cancelled, Cancelling

from hexacore.flows.engine.connection import Connection
from hexacore.flows.engine.reachability import EngineLostError
from hexacore.flows.team.access import DEPLOYMENT_PREFIX, RESULT_KEY, TAG
from hexacore.models.errors import HexaCoreError, unknown_error
from hexacore.models.runs import RunState, RunStatus, StepRun, StepState
from hexacore.models.submissions import Submission
from hexacore.parsers.markdown import one_line
from hexacore.workspace.context import Context
from hexacore.workspace.masking import masked
from hexacore.workspace.paths import Workspace

_POLL_SECONDS, _OUTAGE_SECONDS = 1, 60
_ENDED: dict[StateType | None, RunState] = {
    StateType.COMPLETED: "completed",
    StateType.FAILED: "failed",
    StateType.CANCELLED: "cancelled",
    StateType.CRASHED: "crashed",
}


def submit(client: SyncPrefectClient, workspace: Workspace, submission: Submission, pool: str | None) -> UUID:
    """Create a flow run on the pool's deployment, and return its id. One pool need not be named."""
    found = client.read_deployments(
        flow_filter=filters.FlowFilter(name=filters.FlowFilterName(any_=[submission.flow])),
        deployment_filter=filters.DeploymentFilter(tags=filters.DeploymentFilterTags(all_=[TAG])),
    )
    pools = {deployment.name.removeprefix(DEPLOYMENT_PREFIX): deployment.id for deployment in found}
    if not pools:
        raise HexaCoreError("Nothing is deployed on this server; run `hexacore deploy --pool NAME` first.")
    if pool is None and len(pools) > 1:
        raise HexaCoreError(f"There are several pools ({', '.join(sorted(pools))}); choose one with --pool.")
    if pool is not None and pool not in pools:
        raise unknown_error("pool", pool, pools)
    parameters = masked(workspace, submission.model_dump(mode="json", exclude_unset=True))
    deployment = pools[pool or next(iter(pools))]
    name = one_line(submission.title)[:120]
    try:
        return client.create_flow_run_from_deployment(deployment, parameters=parameters, name=name).id
    except HTTPStatusError as error:
        if error.response.status_code != HTTPStatus.CONFLICT:
            raise
        raise HexaCoreError(
            "The deployment does not take these parameters; run `hexacore deploy` with this version."
        ) from None


def results_of(client: SyncPrefectClient, flow_run_id: UUID) -> list[Artifact]:
    """Return the artifacts in which a worker has stored the run's result, newest first."""
    wanted = filters.ArtifactFilter(
        flow_run_id=filters.ArtifactFilterFlowRunId(any_=[flow_run_id]),
        key=filters.ArtifactFilterKey(any_=[RESULT_KEY]),
    )
    return client.read_artifacts(artifact_filter=wanted, sort=ArtifactSort.CREATED_DESC)


@dataclass
class Follower:
    """Waits for a submitted run or cancels it, and reports its state as that of a local run."""

    context: Context
    connection: Connection
    client: SyncPrefectClient
    id: UUID

    def wait(self, seconds: float) -> RunStatus:
        """Wait for the run to end. A caller that is stopped gets the state so far, and the run goes on."""
        answered = time.monotonic()
        deadline, reported = answered + seconds, dict[str, str]()
        while True:
            is_last = time.monotonic() >= deadline or self.context.cancelled()
            try:
                if (flow_run := self._read()).state_type in _ENDED or is_last:
                    return self._status(flow_run)
                for step in self._steps("running"):
                    if step.state != reported.get(step.name, "pending"):
                        self.context.progress(f"{step.name}: {step.state}")
                        reported[step.name] = step.state
                answered = time.monotonic()
            except (HTTPError, EngineLostError):
                if is_last or time.monotonic() > answered + _OUTAGE_SECONDS:
                    raise HexaCoreError(
                        f"The engine at {self.connection.api_url} stopped answering, and the run may go on; "
                        f"`hexacore runs {self.id}` follows it once the engine is back."
                    ) from None
            time.sleep(max(0, min(_POLL_SECONDS, deadline - time.monotonic())))

    def cancel(self, patience: float) -> RunStatus:
        if self._read().state_type not in _ENDED:
            self.client.set_flow_run_state(self.id, Cancelling())
        status = self.wait(patience)
        if status.state == "running" and not self.context.cancelled():
            # Its worker is gone. Should it come back, the run sees this state and pushes nothing.
            self.client.set_flow_run_state(self.id, Cancelled(message="The run was cancelled."), force=True)
            return self.wait(0)
        return status

    def _read(self) -> FlowRun:
        try:
            return self.client.read_flow_run(self.id)
        except ObjectNotFound:
            raise HexaCoreError(
                f"There is no run {self.id} at {self.connection.url}; check the id and HEXACORE_ENGINE_URL."
            ) from None

    def _status(self, flow_run: FlowRun) -> RunStatus:
        state = _ENDED.get(flow_run.state_type, "running")
        status = RunStatus(
            run_id=str(self.id),
            state=state,
            ui_url=self.connection.run_url(str(self.id)),
            tool=self.client.read_flow(flow_run.flow_id).name,
            started_at=(flow_run.start_time or flow_run.created).isoformat() if flow_run.created else "",
        )
        if state != "running" and (stored := results_of(self.client, self.id)):
            # It is fenced, for the UI.
            report = json.loads("".join(str(stored[0].data).splitlines()[1:-1]))
            status.steps = [StepRun.model_validate(step) for step in report["steps"]]
            status.error = report["error"]
            run = status.model_dump(mode="json", include={"run_id", "state", "ui_url", "steps"})
            status.result = report["result"] and report["result"] | run
            status.plan_id = (status.result or {}).get("planId")
        else:
            status.steps = self._steps(state)
            if state in ("failed", "crashed") and flow_run.state:
                status.error = flow_run.state.message
        status.next_actions = _advice(flow_run, status)
        return status

    def _steps(self, state: RunState) -> list[StepRun]:
        """Return the steps that have begun. The tasks of a killed run are never closed."""
        unfinished: StepState = "running" if state == "completed" else state
        task_runs = self.client.read_task_runs(
            flow_run_filter=filters.FlowRunFilter(id=filters.FlowRunFilterId(any_=[self.id])),
            sort=TaskRunSort.EXPECTED_START_TIME_ASC,
        )
        return [
            StepRun(
                name=task_run.name,
                state=_ENDED.get(task_run.state_type, unfinished),
                attempts=task_run.run_count,
                duration_ms=round(task_run.total_run_time.total_seconds() * 1000),
                error=task_run.state.message if task_run.state and task_run.state.is_failed() else None,
            )
            for task_run in task_runs
        ]


def _advice(flow_run: FlowRun, status: RunStatus) -> list[str] | None:
    again = f"Call get_run with runId {status.run_id} and waitSeconds 45 for the result."
    if flow_run.state_type == StateType.SCHEDULED:
        return [f"It waits for a worker of the pool {flow_run.work_pool_name}.", again]
    if status.state == "crashed" and flow_run.start_time is None:
        return ["It never started. See that `hexacore` is on the worker's PATH, and submit it again."]
    if status.state == "crashed":
        return ["Its worker died or was stopped. Submit it again."]
    return [again] if status.state == "running" else None

"""The worker's side of a submitted run: clone the repository, run the flow, push a branch, and report.

Import this only within `team_server`.
"""

import contextvars
import json
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from uuid import UUID

from prefect import Flow
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import ArtifactCreate
from prefect.client.schemas.objects import FlowRun, State
from prefect.events import emit_event
from prefect.exceptions import Abort, Pause
from prefect.flow_engine import run_flow_sync
from prefect.states import Cancelled, Completed, Crashed, Failed

from hexacore.flows import maintenance, start_auto_fix, start_orchestrate
from hexacore.flows.engine.connection import Connection
from hexacore.flows.engine.hosting import PrefectRunner
from hexacore.flows.engine.launch import within_this_flow
from hexacore.flows.engine.patches import unwatched
from hexacore.flows.engine.reporting import asks_to_stop
from hexacore.flows.graph import Node
from hexacore.flows.team.access import HEARTBEAT_EVENT, HEARTBEAT_SECONDS, RESULT_KEY, parse
from hexacore.flows.team.clones import Clone, scratch_folder
from hexacore.flows.team.following import results_of
from hexacore.models.base import Result
from hexacore.models.errors import HexaCoreError, explain
from hexacore.models.fixes import AutoFixResult
from hexacore.models.results import OrchestrateResult
from hexacore.models.runs import StepRun
from hexacore.models.slices import OrchestrateRequest
from hexacore.models.stacks import Limits
from hexacore.models.submissions import BranchSubmission, FixSubmission, OrchestrateSubmission, Submission
from hexacore.parsers.markdown import fenced
from hexacore.tasks.context import PipelineState
from hexacore.tasks.fix.check_runner import CheckRunner
from hexacore.tasks.steps import Outcome, RunCheckpoint
from hexacore.workspace.checkpoints.history import find_checkpoint
from hexacore.workspace.context import Context, new_id
from hexacore.workspace.masking import environment_masker, masked
from hexacore.workspace.paths import Workspace
from hexacore.workspace.projects import choose_project
from hexacore.workspace.runs import LiveRun
from hexacore.workspace.stacks import require_known_checks

_GIT = Limits(timeout=1800)
_SETUP = "setup"
_POLL_SECONDS = 1


class RunMonitor:
    """Sends a flow run's heartbeat, and stops its work once it is cancelled or its worker is gone."""

    def __init__(
        self, client: SyncPrefectClient, flow_run: FlowRun, is_abandoned: Callable[[], bool]
    ) -> None:
        self._client, self._flow_run, self._is_abandoned = client, flow_run, is_abandoned
        self._runs: list[LiveRun] = []
        self._ended = threading.Event()
        self.stop_state: State[None] | None = None
        """The state to end in, once the run has been stopped."""

    def track(self, run: LiveRun) -> LiveRun:
        """Cancel `run` when the flow run is stopped."""
        self._runs.append(run)
        if self.stop_state:
            run.cancel()
        return run

    @contextmanager
    def running(self) -> Iterator[None]:
        """Poll and send heartbeats during the block, in two threads so that neither holds up the other."""
        for action, seconds in ((self._send_heartbeat, HEARTBEAT_SECONDS), (self.poll, _POLL_SECONDS)):
            arguments = (self._repeat, action, seconds)
            threading.Thread(target=contextvars.copy_context().run, args=arguments, daemon=True).start()
        try:
            yield
        finally:
            self._ended.set()

    def poll(self) -> None:
        """Stop the work if there is a reason to. A server that does not answer is none."""
        # Asked first: a worker passes a cancellation on as a signal, after the state has changed.
        abandoned, state = self._is_abandoned(), None
        with suppress(Exception):
            state = self._client.read_flow_run(self._flow_run.id).state
        if asks_to_stop(state):
            self.stop_state = Cancelled(message="The run was cancelled.")
        elif state and state.is_final():
            self.stop_state = Crashed(message=state.message)
        elif abandoned:
            self.stop_state = self.stop_state or Crashed(message="Its worker died or was stopped.")
        for run in self._runs if self.stop_state else ():
            run.cancel()

    def _send_heartbeat(self) -> None:
        """Emit our event: Prefect's own comes every three minutes, or as the worker's settings say."""
        deployment = f"prefect.deployment.{self._flow_run.deployment_id}"
        emit_event(
            HEARTBEAT_EVENT,
            {"prefect.resource.id": f"prefect.flow-run.{self._flow_run.id}"},
            related=[{"prefect.resource.id": deployment, "prefect.resource.role": "deployment"}],
        )

    def _repeat(self, action: Callable[[], None], seconds: float) -> None:
        while not self._ended.is_set():
            with suppress(Exception):
                action()
            time.sleep(seconds)


class Assignment:
    """The work for one submission. Its clone and push are one local run, and the flow between another."""

    def __init__(
        self, submission: Submission, folder: Path, monitor: RunMonitor, label: str, ui_url: str
    ) -> None:
        self._submission, self._monitor, self._ui_url = submission, monitor, ui_url
        self._clone = Clone(submission.repository or "", folder)
        self._context, self._git_run = self._open(folder, folder.name)
        self._inside: LiveRun | None = None
        self._result: Result | None = None
        named = submission.branch if isinstance(submission, BranchSubmission) else None
        words = "-".join(re.findall(r"[^\W_]+", submission.title.lower()))
        self._branch = named or f"hexacore/{words[:50].rstrip('-')}-{label}"
        self.commit: str | None = None
        """Set once it has been pushed."""

    def carry_out(self) -> None:
        submission = self._submission
        stepper = PrefectRunner(self._context, self._git_run, lambda: None)
        if submission.repository is None:
            self._result = maintenance.maintain_all(self._context, self._ui_url)
            return
        stepper.step("clone", self._check_out, _GIT)
        context, self._inside = self._open(self._clone.root, self._context.run_id)
        if not isinstance(submission, OrchestrateSubmission | FixSubmission):
            self._result = maintenance.maintain_workspace(context, submission.repository, self._ui_url)
            return
        with within_this_flow():
            result = self._result = (
                _orchestrate(context, self._inside, submission)
                if isinstance(submission, OrchestrateSubmission)
                else _fix(context, self._inside, submission)
            )
        # A run that was given up for dead may have been submitted again by now.
        self._monitor.poll()
        self._context.raise_if_stopped()
        if checkpoint := find_checkpoint(context.workspace, result.checkpoint_id or ""):
            stepper.step("push", lambda context: self._push(context, list(checkpoint.entries)), _GIT)

    @property
    def workspace(self) -> Workspace:
        """The clone, once it is there."""
        return (self._inside or self._git_run).context.workspace

    @property
    def green(self) -> bool:
        return self._result is not None and self._result.green

    @property
    def summary(self) -> str:
        pushed = f"Pushed {self._branch}." if self.commit else "Nothing was pushed."
        return f"{'Green' if self.green else 'Not green'}. {pushed}"

    @property
    def steps(self) -> list[StepRun]:
        git_steps = self._git_run.record.steps
        flow_steps = self._inside.record.steps if self._inside else []
        in_order = (*git_steps[:1], *flow_steps, *git_steps[1:])
        steps = [step.model_copy(update={"log_file": None}) for step in in_order]  # Logs go with the clone.
        for step in steps:
            step.state = "cancelled" if step.state == "pending" else step.state
        return steps

    def result(self, error: str | None) -> dict[str, Any] | None:
        """Return the flow's result with the branch, and without what only holds in the clone."""
        if self._result is None:
            return None
        result = self._result.to_json()
        advice = self._advice(result, result.pop("checkpointId", None))
        return result | {
            "success": self.green and not error,
            "repository": self._submission.repository,
            "baseCommit": self._clone.base or None,
            "branch": self._branch if self.commit else None,
            "commit": self.commit,
            "nextActions": [error] if error else advice,
        }

    def _advice(self, result: dict[str, Any], checkpoint_id: str | None) -> list[str]:
        """Return the next actions, without those that name the clone's checkpoint."""
        advice = list(result.get("nextActions", ()))
        if checkpoint_id:
            advice = [action for action in advice if checkpoint_id not in action]
        if self.commit:
            resume = f", and go on with `hexacore resume {result['planId']}`" if "planId" in result else ""
            advice.insert(0, f"Fetch and check out {self._branch}{'' if self.green else resume}.")
        return advice

    def _open(self, root: Path, run_id: str) -> tuple[Context, LiveRun]:
        context = Context(Workspace(root.resolve()), always_wait=True, run_id=run_id)
        context.workspace.check_format()
        run = self._monitor.track(LiveRun(context, self._submission.flow))
        return replace(context, cancelled=run.cancelled), run

    def _check_out(self, context: Context) -> Outcome:
        self._clone.check_out(context, self._submission.ref)
        if isinstance(self._submission, BranchSubmission):
            self._clone.refuse_existing(context, self._branch)
        return Outcome(f"At {self._clone.base}.")

    def _push(self, context: Context, written: list[str]) -> Outcome:
        submission = self._submission
        subject = ("" if self.green else "Not green: ") + " ".join(submission.title.split())[:100]
        about = submission.description if isinstance(submission, OrchestrateSubmission) else None
        message = "\n\n".join(filter(None, (subject, about, f"HexaCore-Run: {self._ui_url}\n")))
        if commit := self._clone.commit(context, written, masked(self.workspace, message.replace("\0", ""))):
            self._clone.push(context, commit, self._branch)
            self.commit = commit
        return Outcome(self.summary)


def _orchestrate(context: Context, run: LiveRun, submission: OrchestrateSubmission) -> OrchestrateResult:
    project = choose_project(context.workspace, submission.target_stack, submission.target_dir, "targetDir")
    request = OrchestrateRequest(
        description=submission.description or submission.title,
        target_stack=project.stack,
        target_dir=project.dir,
        slices=submission.requests,
        overwrite=submission.overwrite,
        qa_checks=submission.qa_checks,
        auto_fix=submission.auto_fix,
    )
    return start_orchestrate.prepare(context.workspace, project, request).run(context, run)


def _fix(context: Context, run: LiveRun, submission: FixSubmission) -> AutoFixResult:
    project = choose_project(context.workspace, submission.stack, submission.cwd, "cwd")
    if not project.path.is_dir():
        raise HexaCoreError(
            f"There is no {project.stack} project in {project.dir}; name its folder with cwd."
        )
    require_known_checks(context.workspace, submission.checks)
    # A fresh clone lacks the project's dependencies.
    if (step := project.settings.pipelines.orchestrate.get(_SETUP)) and step.spec.takes_command:
        state = PipelineState(workspace=context.workspace, checkpoint=RunCheckpoint(new_id(), "Setup"))
        perform = partial(Node(_SETUP, step, project).call, "orchestrate", run=run, state=state)
        outcome = PrefectRunner(context, run, lambda: None).step(_SETUP, perform, step)
        if not outcome.green:
            raise HexaCoreError(
                f"The step `setup` failed; mend it in .hexagen/stacks.yaml. {outcome.summary}"
            )
    return start_auto_fix.auto_fix(
        context, run, CheckRunner(project, submission.checks), submission.max_attempts
    )


def run_submitted(
    connection: Connection,
    client: SyncPrefectClient,
    flow: str,
    flow_run_id: UUID,
    is_abandoned: Callable[[], bool],
) -> None:
    """Carry out the flow run that a worker was given, and leave it in a final state."""
    flow_run = client.read_flow_run(flow_run_id)
    monitor = RunMonitor(client, flow_run, is_abandoned)
    monitor.poll()
    ended: list[State[Any]] = [monitor.stop_state] if monitor.stop_state else []

    def body() -> State[Any]:
        try:
            ended.append(_carry_out(connection, client, flow, flow_run, monitor))
        except Exception as error:
            ended.append(Failed(message=environment_masker()(explain(error))))
        return ended[0]

    if not ended:
        with monitor.running(), suppress(Abort, Pause):
            prefect_flow = Flow(body, name=flow, persist_result=False)
            run_flow_sync(prefect_flow, unwatched(flow_run), {}, return_type="state")
    # The server refuses most ends of a run that is being cancelled, even once its branch is pushed.
    state = client.read_flow_run(flow_run_id).state
    if not (state and state.is_final()) and (end := next(iter(ended), monitor.stop_state)):
        client.set_flow_run_state(flow_run_id, end, force=True)


def _carry_out(
    connection: Connection, client: SyncPrefectClient, flow: str, flow_run: FlowRun, monitor: RunMonitor
) -> State[Any]:
    label = flow_run.id.hex[-8:]
    if flow_run.run_count:  # It was retried in the UI.
        label += f"-{flow_run.run_count + 1}"
        for earlier in results_of(client, flow_run.id):
            client.delete_artifact(UUID(str(earlier.id)))
    submission = _submission(client, flow, flow_run)
    with scratch_folder(new_id()) as folder:
        assignment = Assignment(submission, folder, monitor, label, connection.run_url(str(flow_run.id)))
        error = None
        try:
            assignment.carry_out()
        except Exception as failure:
            error = masked(assignment.workspace, explain(failure))
        stopped = None if assignment.commit else monitor.stop_state
        report = {
            "error": stopped.message if stopped else error,
            "steps": [step.to_json() for step in assignment.steps],
            # Masked here, while the clone and its env files are still there.
            "result": None if stopped else masked(assignment.workspace, assignment.result(error)),
        }
    _publish_result(client, flow_run.id, report)
    if stopped:
        return stopped
    if error:
        return Failed(message=error)
    return (Completed if assignment.green else Failed)(message=assignment.summary)


def _publish_result(client: SyncPrefectClient, flow_run_id: UUID, report: dict[str, Any]) -> None:
    with suppress(Exception):  # The state's message names the branch too.
        data = fenced(json.dumps(report, indent=1), "json")
        client.create_artifact(
            ArtifactCreate(
                key=RESULT_KEY, type="markdown", description="Result", data=data, flow_run_id=flow_run_id
            )
        )


def _submission(client: SyncPrefectClient, flow: str, flow_run: FlowRun) -> Submission:
    try:
        return parse(flow, flow_run.parameters)
    except HexaCoreError:
        # They did not come through `hexacore submit`, and may hold a credential.
        client.update_flow_run(flow_run.id, parameters={})
        raise

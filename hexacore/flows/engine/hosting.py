"""Running a flow in this process, and its steps as tasks. Import this only after `isolate_prefect`."""

import queue
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import wraps
from typing import Any

from prefect import Flow, Task, allow_failure
from prefect.cache_policies import NO_CACHE
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.objects import FlowRun, State
from prefect.exceptions import Abort
from prefect.flow_engine import run_flow_sync
from prefect.futures import PrefectFuture
from prefect.states import Cancelled, Completed, Failed

from hexacore.flows.engine.connection import Connection
from hexacore.flows.engine.control import reconnected
from hexacore.flows.engine.patches import flow_with_body
from hexacore.flows.engine.reachability import current_breaker, refusal
from hexacore.flows.engine.reporting import Heading, client_of, create_flow_run, is_asked_to_stop, publish
from hexacore.flows.engine.state import Ending
from hexacore.models.errors import CancelledError, DeadlineError, HexaCoreError, explain
from hexacore.tasks.steps import Outcome, StepAttempts, StepRunner
from hexacore.workspace.context import Context
from hexacore.workspace.masking import masked
from hexacore.workspace.paths import Workspace
from hexacore.workspace.runs import LiveRun

_CANCEL_POLL_SECONDS = 0.5
# Steps watch their own deadline, because Prefect's time-out ends no child process and may strike in the
# middle of a write. Prefect's comes this much later, for a step that is stuck in Python.
_BACKSTOP_SECONDS = 30
_INCOMPLETE = (
    "The engine stopped answering, so this run's page is incomplete; the work and its result are whole."
)

Body = Callable[[Callable[[], None]], Outcome]
"""A flow's work. It is given a function to call while it waits, which passes the UI's Cancel on."""


class FlowHost:
    """Runs a flow under Prefect, and keeps its outcome even if the engine is lost meanwhile."""

    def __init__(
        self, run: LiveRun, flow: Flow[..., Outcome], title: str, parameters: dict[str, Any], body: Body
    ) -> None:
        self._run, self._declared, self._body, self._workspace = run, flow, body, run.context.workspace
        self._heading = Heading(
            flow.name,
            masked(self._workspace, title),
            masked(self._workspace, parameters),
            flow.parameters.model_dump_for_openapi(),
        )
        self._ended: Outcome | Exception | None = None

    def execute(self, connection: Connection) -> tuple[Outcome, str | None]:
        """Run the flow. Return its outcome, and a notice if there was trouble with the engine."""
        try:
            is_whole = self._run_and_report(connection)
        except (Exception, Abort) as error:
            if connection.lease is None:
                raise refusal(connection, error) from None
            # The engine died, or found its database damaged, before any work was done.
            connection = reconnected(connection, self._run.context)
            try:
                is_whole = self._run_and_report(connection)
            except (Exception, Abort) as again:
                raise refusal(connection, again) from None
        notices = [connection.notice, None if is_whole else _INCOMPLETE]
        return self._outcome(), " ".join(filter(None, notices)) or None

    def execute_as_subflow(self) -> Outcome:
        """Run the flow from within a task of another, which watches the Cancel button for both."""
        if not ((breaker := current_breaker.get()) and breaker.is_down):
            with suppress(Exception, Abort):
                run_flow_sync(
                    self._flow(lambda: None), parameters=self._heading.parameters, return_type="state"
                )
        # Tasks need no engine, so without one they run as those of the flow above.
        return self._body(lambda: None) if self._ended is None else self._outcome()

    def _run_and_report(self, connection: Connection) -> bool:
        """Run the flow, and return whether the engine saw all of it. Raise only if the body has not run."""
        with client_of(connection) as client:
            breaker = current_breaker.get()
            assert breaker
            flow_run = create_flow_run(client, self._heading)
            try:
                self._execute(client, connection, flow_run)
            except (Exception, Abort) as error:
                if self._ended is None and (isinstance(error, Abort) or self._run.cancelled()):
                    self._ended = CancelledError()
                    return True
                if self._ended is None:
                    raise
                breaker.reset()
                self._report_the_end(client, connection, flow_run, self._state(self._ended))
                return False
            return not breaker.has_failed

    def _report_the_end(
        self, client: SyncPrefectClient, connection: Connection, flow_run: FlowRun, ended: State[Any]
    ) -> None:
        """Report a final state that the engine missed. The embedded one reads it from the lease."""
        with suppress(Exception):
            if lease := connection.lease:
                steps = {step.name.rpartition("/")[2]: step.state.upper() for step in self._run.record.steps}
                lease.ending = Ending(state=ended.type.value, message=ended.message or "", steps=steps)
                lease.save()
            else:
                client.set_flow_run_state(flow_run.id, ended, force=True)

    def _execute(self, client: SyncPrefectClient, connection: Connection, flow_run: FlowRun) -> None:
        connection.note_flow_run(str(flow_run.id))
        self._run.update(ui_url=connection.run_url(str(flow_run.id)))

        def listen() -> None:
            if is_asked_to_stop(client, flow_run.id):
                self._run.cancel()

        ended = run_flow_sync(
            self._flow(listen), flow_run, parameters=self._heading.parameters, return_type="state"
        )
        assert isinstance(ended, State)
        if self._ended is None and (ended.is_cancelling() or ended.is_cancelled()):
            self._ended = CancelledError()  # Cancel was pressed before the first step.
        if self._ended is None:
            ended.result()
        elif not ended.is_final():  # Cancel was pressed as the last step ended.
            client.set_flow_run_state(flow_run.id, self._state(self._ended), force=True)

    def _flow(self, listen: Callable[[], None]) -> Flow[..., Any]:
        """Return the declared flow with a body that ends in a state. Prefect sees only masked parameters."""

        @wraps(self._declared.fn)
        def body(*_masked: Any, **_masked_by_name: Any) -> State[Any]:
            try:
                self._ended = self._body(listen)
            except Exception as error:
                self._ended = error
            return self._state(self._ended)

        return flow_with_body(self._declared, body, lambda: self._heading.title[:120])

    def _state(self, ended: Outcome | Exception) -> State[Any]:
        was_cut_short = self._run.cancelled() and not (isinstance(ended, Outcome) and ended.green)
        return _state(self._workspace, CancelledError() if was_cut_short else ended)

    def _outcome(self) -> Outcome:
        if isinstance(self._ended, Outcome):
            return self._ended
        raise self._ended or HexaCoreError(
            "Prefect did not start the flow; `hexacore engine status` may say why."
        )


class PrefectRunner(StepRunner):
    """Submits each step as a Prefect task, so steps that don't need each other run side by side."""

    def __init__(self, context: Context, run: LiveRun, listen: Callable[[], None], prefix: str = "") -> None:
        """`listen` is called while waiting, and passes the UI's Cancel on to the run."""
        super().__init__(context, run, prefix)
        self._listen = listen
        self._futures: dict[str, PrefectFuture[Any]] = {}

    def start(self, attempts: StepAttempts, after: Sequence[str]) -> None:
        earlier = [self._futures[name] for name in after if name in self._futures]
        future = self._futures[attempts.name] = _submit(attempts, earlier)
        future.add_done_callback(lambda _future: self.ended.put(attempts))

    def wait(self) -> StepAttempts:
        while True:
            try:
                return self.ended.get(timeout=_CANCEL_POLL_SECONDS)
            except queue.Empty:
                self._listen()


def _submit(attempts: StepAttempts, after: Iterable[PrefectFuture[Any]]) -> PrefectFuture[Any]:
    """Start a step as a task. `after` only draws the edges."""

    def attempt() -> State[Any]:
        attempts.attempt()
        if isinstance(attempts.ended, Outcome):
            publish(attempts.context.workspace, attempts.ended)
        return _state(attempts.context.workspace, attempts.ended)

    name = attempts.name.rpartition("/")[2]
    task = Task(
        attempt,
        name=name,
        task_run_name=lambda: name,
        retries=attempts.limits.retries,
        retry_delay_seconds=attempts.limits.retry_delay,
        retry_condition_fn=lambda *_: attempts.should_retry,
        timeout_seconds=attempts.limits.timeout + _BACKSTOP_SECONDS,
        cache_policy=NO_CACHE,
        persist_result=False,
    )
    return task.submit(return_state=False, wait_for=[allow_failure(future) for future in after])


def _state(workspace: Workspace, ended: Outcome | Exception) -> State[Any]:
    message = masked(workspace, ended.summary if isinstance(ended, Outcome) else explain(ended))
    if isinstance(ended, Outcome):
        return (Completed if ended.green else Failed)(message=message)
    if isinstance(ended, CancelledError):
        return Cancelled(message=message)
    return Failed(message=message, name="TimedOut" if isinstance(ended, DeadlineError) else "Failed")

"""Runs as files in the private state, so that any process can follow or cancel one without the engine.

A run's questions for the client's model or user are files too, so that any waiting call can relay one.
"""

import os
import re
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from hexacore.models.base import now
from hexacore.models.errors import CancelledError, HexaCoreError, explain
from hexacore.models.runs import Run, RunRecord, RunStatus, StepRun, StepState
from hexacore.models.sampling import Confirmation, Question, Reply
from hexacore.workspace.context import ID_PATTERN, Context, new_id
from hexacore.workspace.disk import write_atomically
from hexacore.workspace.masking import masked
from hexacore.workspace.paths import Workspace
from hexacore.workspace.processes import is_alive, start_time
from hexacore.workspace.telemetry import span

KEPT_RUNS = 200

_POLL_SECONDS = 0.02
_SUFFIXES = {Question: ".question", Confirmation: ".confirmation"}


class LiveRun:
    """The owner's side of a run. Every change is masked and saved at once, from whichever thread."""

    def __init__(self, context: Context, tool: str) -> None:
        self.record = RunRecord(
            run_id=context.run_id,
            state="running",
            tool=tool,
            started_at=now(),
            pid=os.getpid(),
            process_started=start_time(),
        )
        self.context = context
        self._path = context.workspace.private_file("runs", f"{context.run_id}.json")
        self._lock = threading.RLock()
        self._stop = threading.Event()
        self.update()

    def update(self, **fields: Any) -> None:
        with self._lock:
            for name, value in masked(self.context.workspace, fields).items():
                setattr(self.record, name, value)
            write_atomically(self._path, self.record.to_bytes())

    def add_step(self, name: str) -> None:
        with self._lock:
            self.update(
                steps=[*(step for step in self.record.steps if step.name != name), StepRun(name=name)]
            )

    def update_step(self, name: str, **fields: Any) -> StepRun:
        with self._lock:
            steps = self.record.steps
            self.update(
                steps=[step.model_copy(update=fields) if step.name == name else step for step in steps]
            )
            return self.step(name)

    def step(self, name: str) -> StepRun:
        return next(step for step in self.record.steps if step.name == name)

    @contextmanager
    def attempt(self, name: str) -> Iterator[None]:
        """Record one try at a step. It has completed unless the block raises or sets another state."""
        before, started = self.step(name), time.monotonic()
        self.update_step(name, state="running", attempts=before.attempts + 1, error=None)
        self.context.progress(f"{name}: running")
        with span(self.context, "step", name) as fields:
            try:
                yield
            except Exception as error:
                failed: StepState = "cancelled" if isinstance(error, CancelledError) else "failed"
                self.update_step(name, state=failed, error=explain(error))
                raise
            finally:
                state = "completed" if self.step(name).state == "running" else self.step(name).state
                spent = round((time.monotonic() - started) * 1000)
                self.update_step(name, state=state, duration_ms=before.duration_ms + spent)
                self.context.progress(f"{name}: {state}")
                fields |= {"attempt": before.attempts + 1, "status": "ok" if state == "completed" else "red"}

    def summary(self, *, green: bool) -> dict[str, Any]:
        """Return the fields of `Run` for the result of a run that has ended."""
        state = "completed" if green else "cancelled" if self.cancelled() else "failed"
        return {name: getattr(self.record, name) for name in Run.model_fields} | {"state": state}

    def cancel(self) -> None:
        self._stop.set()

    def cancelled(self) -> bool:
        return self._stop.is_set() or self._path.with_suffix(".cancel").exists()


def read_run(workspace: Workspace, run_id: str) -> RunRecord:
    """Return a run's record. A run whose process has died is shown as crashed."""
    path = workspace.private("runs", f"{run_id}.json") if re.fullmatch(ID_PATTERN, run_id) else None
    if path is None or not path.exists():
        raise HexaCoreError(
            f"There is no run {run_id!r} in this workspace; get_run without an id lists them."
        )
    record = _read(path)
    # Read again after seeing the owner dead: it may have ended properly in between.
    if record.state == "running" and not is_alive(record.pid, record.process_started):
        record = _read(path)
        if record.state == "running":
            record.state = "crashed"
            for step in record.steps:
                step.state = "crashed" if step.state == "running" else step.state
    return record


def status_of(record: RunRecord) -> RunStatus:
    status = RunStatus(**{name: getattr(record, name) for name in RunStatus.model_fields})
    if record.state == "running":
        status.next_actions = [f"Call get_run with runId {record.run_id} and waitSeconds 45 for the result."]
    elif record.state == "crashed" and record.tool == "hexrun":
        status.next_actions = [f"Its process died. Run `hexacore run {record.plan_id}` again to go on."]
    elif record.state == "crashed" and record.plan_id:
        status.next_actions = [f"Its process died. Call resume_plan with planId {record.plan_id} to go on."]
    return status


def recent_runs(workspace: Workspace) -> Iterator[RunRecord]:
    for path in _newest_first(workspace):
        with suppress(HexaCoreError, FileNotFoundError):
            yield read_run(workspace, path.stem)


def running_runs(workspace: Workspace) -> list[RunRecord]:
    return [record for record in recent_runs(workspace) if record.state == "running"]


def request_cancel(workspace: Workspace, run_id: str) -> None:
    workspace.private_file("runs", f"{run_id}.cancel").touch()


def prune_runs(workspace: Workspace) -> None:
    for path in _newest_first(workspace)[KEPT_RUNS:]:
        with suppress(HexaCoreError, OSError):
            if read_run(workspace, path.stem).state != "running":
                shutil.rmtree(workspace.state("logs", path.stem), ignore_errors=True)
                path.with_suffix(".cancel").unlink(missing_ok=True)
                path.unlink()


def _newest_first(workspace: Workspace) -> list[Path]:
    changed = {}
    for path in workspace.private("runs").glob("*.json"):
        with suppress(FileNotFoundError):
            changed[path] = path.lstat().st_mtime_ns
    return sorted(changed, key=changed.__getitem__, reverse=True)


def _read(path: Path) -> RunRecord:
    with suppress(ValueError, RecursionError):
        record = RunRecord.from_bytes(path.read_bytes())
        if record.run_id == path.stem:  # Callers make paths of it.
            return record
    raise HexaCoreError(f"The record of run {path.stem} is damaged; run the tool again.")


def ask_client(context: Context, question: Question | Confirmation) -> Reply:
    """Post a question for the client's model or user, and wait until a call has relayed the reply."""
    posted = context.workspace.local("logs", context.run_id, new_id() + _SUFFIXES[type(question)])
    taken, answer = posted.with_suffix(".taken"), posted.with_suffix(".answer")
    write_atomically(posted, question.to_bytes())
    deadline = time.monotonic() + question.seconds
    try:
        while not answer.exists():
            context.raise_if_stopped()
            if time.monotonic() > deadline:
                return Reply(refusal=f"The client gave no answer within {question.seconds:g} s.")
            time.sleep(_POLL_SECONDS)
        return Reply.from_bytes(answer.read_bytes())
    finally:
        for path in (posted, taken, answer):
            path.unlink(missing_ok=True)


def relay_question(context: Context, run_id: str) -> None:
    """Pass a run's open question, if it has one, to the client of this call, which waits for the run."""
    if context.can_sample:
        _relay(context, run_id, Question)
    if context.can_ask_user:
        _relay(context, run_id, Confirmation)


def _relay(context: Context, run_id: str, kind: type[Question] | type[Confirmation]) -> None:
    if context.client is None or not context.client.has_room or context.workspace.read_only:
        return
    posted = next(context.workspace.state("logs", run_id).glob(f"*{_SUFFIXES[kind]}"), None)
    if posted is None:
        return

    def deliver(reply: Reply) -> None:
        if posted.with_suffix(".taken").exists():
            write_atomically(posted.with_suffix(".answer"), reply.to_bytes())

    # Of several waiting calls, the one whose rename succeeds has it.
    with suppress(FileNotFoundError):
        taken = context.workspace.readable(posted.rename(posted.with_suffix(".taken")))
        context.client.ask(kind.from_bytes(taken.read_bytes()), deliver)

"""A thread of the engine that closes the runs of dead processes, and stops the engine when it is idle."""

import logging
import os
import threading
import time
from contextlib import suppress
from typing import Any
from uuid import UUID

import uvicorn
from filelock import FileLock, Timeout
from prefect.client.orchestration import SyncPrefectClient, get_client
from prefect.client.schemas.filters import FlowRunFilter, FlowRunFilterId, FlowRunFilterParentFlowRunId
from prefect.client.schemas.objects import FlowRun, State, StateType
from prefect.exceptions import ObjectNotFound

from hexacore.flows.engine import state
from hexacore.flows.engine.gate import Gate
from hexacore.workspace.processes import end_processes_of

_ROUND_SECONDS = 1
# A killed process's last task states may still be on their way into the database.
_SETTLE_SECONDS = 2
_FINAL = ("COMPLETED", "FAILED", "CANCELLED")
_CRASH = state.Ending(
    state="CRASHED",
    message="Its process died. `hexacore resume` goes on from the first unfinished step.",
    steps={},
)


def run_janitor(
    server: uvicorn.Server, gate: Gate, record: state.EngineRecord, caught_up: threading.Event
) -> None:
    """Do the chores until the engine must stop. It is not idle before it has `caught_up` on maintenance."""
    idle_limit = float(os.environ.get("HEXACORE_ENGINE_IDLE_SECONDS") or 2 * 3600)
    lock = FileLock(state.control_lock(), timeout=0)
    password, credentials = state.engine_home() / "password", state.credentials()
    while not gate.found_damage:
        try:
            # Its folder was deleted, and may be another engine's by now.
            if not password.exists() or password.read_text(encoding="utf-8").strip() != credentials:
                break
            record.starting = not server.started
            _save_if_changed(record)
            if not caught_up.is_set():
                gate.last_used = time.monotonic()
            for lease in state.leases():
                gate.last_used = time.monotonic()
                if not lease.alive:
                    _close_abandoned_run(lease)
            if time.monotonic() - gate.last_used > idle_limit and _lock_for_leaving(lock):
                break
        except Exception:
            logging.getLogger(__name__).exception("A chore failed and will be tried again")
        time.sleep(_ROUND_SECONDS)
    server.should_exit = True
    # The lock stays held until the process ends, so that nobody leases an engine that is leaving.
    time.sleep(3600)


def _save_if_changed(record: state.EngineRecord) -> None:
    saved = state.read_record()
    if saved is None or (saved.pid, saved.starting) != (record.pid, record.starting):
        state.save_record(record)


def _lock_for_leaving(lock: FileLock) -> bool:
    """Take the control lock and return True, unless the user or a run still wants the engine."""
    if not state.keep_marker().exists():
        with suppress(Timeout):
            lock.acquire()
            if not state.leases():
                return True
            lock.release()
    return False


def _close_abandoned_run(lease: state.Lease) -> None:
    if lease.ending is None:
        end_processes_of(lease.run_id)
    if lease.flow_run_id:
        time.sleep(_SETTLE_SECONDS)
        with suppress(ObjectNotFound), get_client(sync_client=True) as client:
            _finalise(client, client.read_flow_run(UUID(lease.flow_run_id)), lease.ending or _CRASH)
    lease.path.unlink(missing_ok=True)


def _finalise(client: SyncPrefectClient, flow_run: FlowRun, ending: state.Ending) -> None:
    """Give a final state to whatever has none: subflows, tasks, and the run itself."""

    def ended(name: str | None, message: str | None = None) -> State[Any]:
        return State(type=StateType(name if name in _FINAL else "CRASHED"), message=message)

    below = FlowRunFilter(parent_flow_run_id=FlowRunFilterParentFlowRunId(any_=[flow_run.id]))
    for subflow in client.read_flow_runs(flow_run_filter=below):
        step = ending.steps.get(client.read_flow(subflow.flow_id).name, "CRASHED")
        _finalise(client, subflow, ending.model_copy(update={"state": step}))
    of_this_run = FlowRunFilter(id=FlowRunFilterId(any_=[flow_run.id]))
    for task_run in client.read_task_runs(flow_run_filter=of_this_run):
        if not (task_run.state and task_run.state.is_final()):
            # Until Prefect hears that a task has started, its name has a suffix such as `-4f2`.
            step_state = ending.steps.get(task_run.name) or ending.steps.get(task_run.name.rpartition("-")[0])
            client.set_task_run_state(task_run.id, ended(step_state), force=True)
    if not (flow_run.state and flow_run.state.is_final()):
        client.set_flow_run_state(flow_run.id, ended(ending.state, ending.message), force=True)

"""A thread of the engine that starts the nightly maintenance when it is due.

Prefect's scheduler creates the runs. Prefect's own runner would start every missed one at once, and its
polling would keep the engine from ever being idle, so this starts them instead.
"""

import logging
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from uuid import UUID

from filelock import FileLock, Timeout
from prefect.client.orchestration import SyncPrefectClient, get_client
from prefect.client.schemas import filters
from prefect.client.schemas.actions import DeploymentScheduleCreate
from prefect.client.schemas.objects import StateType
from prefect.client.schemas.responses import DeploymentResponse
from prefect.client.schemas.schedules import CronSchedule
from prefect.client.schemas.sorting import FlowRunSort
from prefect.exceptions import ObjectNotFound
from prefect.states import Pending

from hexacore.flows.engine import state
from hexacore.flows.engine.gate import CHORE_HEADER
from hexacore.flows.engine.schedule import Schedule, read_schedule
from hexacore.models.base import now
from hexacore.workspace import user_env
from hexacore.workspace.context import new_id
from hexacore.workspace.processes import start_time

FLOW, DEPLOYMENT = "maintenance", "nightly"
_ABOUT = "Reviews lessons, and prunes old caches and logs. Its schedule is `maintenance` in config.yaml."
_ROUND_SECONDS = 15


def run_schedule(is_serving: Callable[[], bool], caught_up: threading.Event) -> None:
    """Keep the deployment's schedule as the config has it, and start its runs. It never returns."""
    while not is_serving():
        time.sleep(0.2)
    registered: tuple[Schedule | None, UUID] | None = None
    with get_client(httpx_settings={"headers": {CHORE_HEADER: "1"}}, sync_client=True) as client:
        while True:
            config, until = _config_mtime(), time.time() + _ROUND_SECONDS
            try:
                schedule, _ = read_schedule()
                if registered is None or registered[0] != schedule:
                    registered = schedule, _register(client, schedule)
                until = min(until, schedule.next_after(time.time())) if schedule else until
                _run_if_due(client, registered[1])
            except Exception:
                logging.getLogger(__name__).exception("Maintenance was not started, and will be tried again")
            caught_up.set()
            # By the wall clock, which may be set back.
            while 0 < until - time.time() <= _ROUND_SECONDS and _config_mtime() == config:
                time.sleep(1)


def _config_mtime() -> int | None:
    with suppress(OSError):
        return (user_env.home() / "config.yaml").stat().st_mtime_ns
    return None


def _register(client: SyncPrefectClient, schedule: Schedule | None) -> UUID:
    """Create or update the deployment, and return its id. A missed night gets a run now."""
    wanted = [CronSchedule(cron=schedule.cron, timezone=schedule.timezone)] if schedule else []
    with suppress(ObjectNotFound):
        present = client.read_deployment_by_name(f"{FLOW}/{DEPLOYMENT}")
        if [entry.schedule for entry in present.schedules] == wanted:
            if schedule and _was_missed(present, schedule) and not _due_runs(client, present.id):
                client.create_flow_run_from_deployment(present.id)
            return present.id
    _marker().touch()
    deployment = client.create_deployment(
        client.create_flow_from_name(FLOW),
        DEPLOYMENT,
        schedules=[DeploymentScheduleCreate(schedule=cron) for cron in wanted],
        description=_ABOUT,
        enforce_parameter_schema=False,
    )
    for missed in [] if schedule else _due_runs(client, deployment):
        client.delete_flow_run(missed)
    return deployment


def _was_missed(deployment: DeploymentResponse, schedule: Schedule) -> bool:
    """Return whether a run is owed, even if the engine stopped before its scheduler had created one."""
    is_on = not deployment.paused and all(entry.active for entry in deployment.schedules)
    return is_on and _marker().exists() and schedule.next_after(_marker().stat().st_mtime) < time.time()


def _marker() -> Path:
    """Return the file whose modification time is when no run was last owed."""
    return state.engine_home() / "maintained"


def _due_runs(client: SyncPrefectClient, deployment: UUID) -> list[UUID]:
    """Return the scheduled runs whose time has come, latest first."""
    runs = client.read_flow_runs(
        flow_run_filter=filters.FlowRunFilter(
            deployment_id=filters.FlowRunFilterDeploymentId(any_=[deployment]),
            state=filters.FlowRunFilterState(type=filters.FlowRunFilterStateType(any_=[StateType.SCHEDULED])),
            next_scheduled_start_time=filters.FlowRunFilterNextScheduledStartTime.model_validate(
                {"before_": now()}
            ),
        ),
        sort=FlowRunSort.EXPECTED_START_TIME_DESC,
    )
    return [run.id for run in runs]


def _run_if_due(client: SyncPrefectClient, deployment: UUID) -> None:
    if not (due := _due_runs(client, deployment)):
        return
    for missed in due[1:]:
        client.delete_flow_run(missed)
    # An engine that is leaving holds this lock, and one that has given a lease does not leave.
    with suppress(Timeout):
        with FileLock(state.control_lock(), timeout=10):
            client.set_flow_run_state(due[0], Pending())
            _marker().touch()
            process = _spawn(due[0])
        process.wait()


def _spawn(flow_run_id: UUID) -> subprocess.Popen[bytes]:
    """Start the run in a process, which gives its memory back. The janitor ends its lease."""
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "hexacore.flows.maintenance", str(flow_run_id)],
        cwd=state.engine_home(),
        env=user_env.environment(),
        stdin=subprocess.DEVNULL,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    started = start_time(process.pid)
    # With this, the janitor also reports a crash.
    state.Lease(
        run_id=new_id(), pid=process.pid, process_started=started, flow_run_id=str(flow_run_id)
    ).save()
    return process

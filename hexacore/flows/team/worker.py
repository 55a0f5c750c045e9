"""`hexacore work`: the process that a worker starts for one submitted run."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from uuid import UUID

import psutil

from hexacore.flows.engine.connection import Connection, external_connection
from hexacore.flows.team.access import team_server
from hexacore.models.errors import HexaCoreError
from hexacore.workspace.masking import keep_masking
from hexacore.workspace.processes import is_alive, start_time


def work(flow: str, was_signalled: Callable[[], bool]) -> None:
    server, flow_run_id = _take_over_environment()
    worker_has_died = _watch_for_death(os.getppid())

    def carry_out() -> None:
        with team_server(server) as (connection, client):
            from hexacore.flows.team.assignment import run_submitted

            run_submitted(connection, client, flow, flow_run_id, lambda: was_signalled() or worker_has_died())

    # Not the main thread, where Prefect would replace the signal handlers.
    with ThreadPoolExecutor(1) as threads:
        outcome = threads.submit(carry_out)
        while not outcome.done():
            wait([outcome], timeout=0.5)
        outcome.result()


def _take_over_environment() -> tuple[Connection | None, UUID]:
    """Return the worker's server and the run's id, and hide the server from the project's programs."""
    keep_masking(os.environ)
    prefect = {name: os.environ.pop(name) for name in list(os.environ) if name.upper().startswith("PREFECT_")}
    if not {"PREFECT__FLOW_RUN_ID", "PREFECT_API_URL"} <= prefect.keys():
        raise HexaCoreError("Only a Prefect worker runs this command; use `hexacore submit`.")
    auth = prefect.get("PREFECT_API_AUTH_STRING") or prefect.get("PREFECT_API_KEY") or ""
    os.environ.update(HEXACORE_ENGINE_URL=prefect["PREFECT_API_URL"], HEXACORE_ENGINE_AUTH=auth)
    server = external_connection()
    for name in ("HEXACORE_ENGINE_URL", "HEXACORE_ENGINE_AUTH"):
        os.environ.pop(name, None)
    return server, UUID(prefect["PREFECT__FLOW_RUN_ID"])


def _watch_for_death(pid: int) -> Callable[[], bool]:
    """Return a function that says whether the process has died. In a container there may be none."""
    try:
        started = start_time(pid)
    except psutil.Error:
        return lambda: False
    return lambda: not is_alive(pid, started)

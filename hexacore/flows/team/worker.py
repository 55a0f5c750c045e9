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
    worker_has_died = _death_of(os.getppid())

    def carry_out() -> None:
        with team_server(server) as (connection, client):
            from hexacore.flows.team.assignment import host

            host(connection, client, flow, flow_run_id, lambda: was_signalled() or worker_has_died())

    # Not the main thread, where Prefect would replace the signal handlers.
    with ThreadPoolExecutor(1) as threads:
        outcome = threads.submit(carry_out)
        while not outcome.done():
            wait([outcome], timeout=0.5)
        outcome.result()


def _take_over_environment() -> tuple[Connection | None, UUID]:
    """The worker's server and the run. The way to that server reaches no program of the project."""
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


def _death_of(pid: int) -> Callable[[], bool]:
    """In a container the run may have no parent to watch."""
    try:
        started = start_time(pid)
    except psutil.Error:
        return lambda: False
    return lambda: not is_alive(pid, started)

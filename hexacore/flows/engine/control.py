"""Starting, finding and stopping the engine. Nothing here imports Prefect."""

import base64
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException

import psutil
from packaging.version import Version

from hexacore.flows.engine import database, state
from hexacore.flows.engine.connection import Connection, external_connection
from hexacore.flows.engine.state import EngineRecord, Lease
from hexacore.models.base import Result, optional
from hexacore.models.errors import HexaCoreError
from hexacore.workspace import user_env
from hexacore.workspace.context import Context
from hexacore.workspace.locks import locked
from hexacore.workspace.processes import start_time

_START_SECONDS = 300
_ANSWER_SECONDS = 30
_STOP_SECONDS = 20
_CLOCK_TICK_SECONDS = 0.05
_MAX_LOG_BYTES = 5_000_000


class EngineStatus(Result):
    running: bool
    url: str | None
    pid: int | None
    version: str | None
    active_runs: int
    log_file: str
    maintenance: str
    """Its schedule, in words."""
    reports_to: str | None = optional()
    """The server that flows use in its place."""
    notice: str | None = optional()


@contextmanager
def connected(context: Context) -> Iterator[Connection]:
    """Yield the engine to report to. An embedded one is started if need be, and stays up in the block."""
    if external := checked_external():
        yield external
        return
    lease = Lease(run_id=context.run_id, pid=os.getpid(), process_started=start_time())
    with locked(state.control_lock(), context.raise_if_stopped):
        record, notice = _ensure_running(context.progress, context.raise_if_stopped)
        lease.save()
    try:
        yield Connection(record.url, state.credentials(), lease, notice=notice)
    finally:
        if lease.ending is None:
            lease.path.unlink(missing_ok=True)


def checked_external() -> Connection | None:
    """Return the server that the environment names, once it has answered."""
    if external := external_connection():
        from hexacore.flows.engine.reachability import check_reachable

        check_reachable(external)
    return external


def reconnected(failed: Connection, context: Context) -> Connection:
    """Connect again after the embedded engine has failed, restarting it unless another run is using it."""
    with locked(state.control_lock(), context.raise_if_stopped):
        others = [lease for lease in state.leases() if lease.alive and lease.run_id != context.run_id]
        if not others and (record := state.read_record()):
            _terminate(record)
        record, notice = _ensure_running(context.progress, context.raise_if_stopped)
    return Connection(record.url, state.credentials(), failed.lease, notice=notice or failed.notice)


def start(progress: Callable[[str], None]) -> EngineStatus:
    """Start the engine, and keep it up even when it is idle."""
    with locked(state.control_lock()):
        _, notice = _ensure_running(progress, lambda: None)
        state.keep_marker().touch()
    return status().model_copy(update={"notice": notice})


def stop() -> EngineStatus:
    with locked(state.control_lock()):
        state.keep_marker().unlink(missing_ok=True)
        if record := state.read_record():
            _terminate(record)
    return status()


def status() -> EngineStatus:
    from hexacore.flows.engine.schedule import describe_schedule

    record = state.read_record()
    live = record if record and record.alive else None
    return EngineStatus(
        running=live is not None,
        url=live.url if live else None,
        pid=live.pid if live else None,
        version=live.version if live else None,
        active_runs=sum(lease.alive for lease in state.leases()),
        log_file=str(state.log_file()),
        maintenance=describe_schedule(),
        reports_to=external.api_url if (external := external_connection()) else None,
    )


def login_link(progress: Callable[[str], None], path: str) -> tuple[str, str | None]:
    """Return a link that signs a browser in at `path`, and any notice. It works once, for a minute."""
    with locked(state.control_lock()):
        record, notice = _ensure_running(progress, lambda: None)
    ticket = _request(record, "/hexacore/login", 30, path.encode()).decode()
    return f"{record.url}/hexacore/login?ticket={ticket}", notice


def _ensure_running(
    progress: Callable[[str], None], raise_if_stopped: Callable[[], None]
) -> tuple[EngineRecord, str | None]:
    """Return the engine, started if need be, and what the user should know of its start."""
    earlier, damaged = state.read_record(), False
    if earlier and earlier.alive:
        healthy = _reusable(earlier, raise_if_stopped)
        if healthy and not (damaged := database.is_damaged(in_use=True)):
            return healthy, None
        _terminate(earlier)

    progress("Starting the engine")
    # An engine whose record was lost is still using the database, and is about to save its record again.
    damaged = earlier is not None and (damaged or database.is_damaged(in_use=False))
    started, notices = _start_with_sound_database(damaged, raise_if_stopped)
    if earlier and earlier.port != started.port:
        notices.append(
            f"Another program has taken the engine's port {earlier.port}, so it moved to {started.url}; "
            "`hexacore ui [RUN]` signs in there."
        )
    return started, " ".join(notices) or None


def _reusable(record: EngineRecord, raise_if_stopped: Callable[[], None]) -> EngineRecord | None:
    """Return a live engine's record once it answers. An older version is reused only while it is busy."""
    is_busy = any(lease.alive for lease in state.leases())
    versions = (record.version, record.prefect_version)
    is_outdated = tuple(map(Version, versions)) < tuple(map(Version, state.own_versions()))
    if is_outdated and not is_busy:
        return None
    # It may still be starting, because its starter was cancelled.
    patience = _START_SECONDS if record.starting else _ANSWER_SECONDS
    return _await_healthy(lambda: record.alive, patience, raise_if_stopped)


def _start_with_sound_database(
    is_damaged: bool, raise_if_stopped: Callable[[], None]
) -> tuple[EngineRecord, list[str]]:
    """Start an engine, setting aside a database that is damaged or turns out to be. Return any notices."""
    notices = [database.set_aside()] if is_damaged else []
    started = _start(raise_if_stopped)
    if started is None and not is_damaged and database.is_damaged(in_use=False):
        notices.append(database.set_aside())
        started = _start(raise_if_stopped)
    if started is None:
        raise HexaCoreError(f"The engine did not start; the reason is in {state.log_file()}.")
    return started, notices


def _start(raise_if_stopped: Callable[[], None]) -> EngineRecord | None:
    """Start an engine, and return the record of the one that answers. None if none does."""
    process = _spawn()
    spawned_at = start_time(process.pid)
    threading.Thread(target=process.wait, name="engine-reaper", daemon=True).start()
    started = _await_healthy(lambda: process.poll() is None, _START_SECONDS, raise_if_stopped)
    # An older engine may answer, whose record had been lost. Ours would then wait for its lock, and come
    # alive if that engine were stopped. Process ids can't tell, since Windows starts Python by a launcher.
    if started is None or started.process_started < spawned_at - _CLOCK_TICK_SECONDS:
        process.kill()
        process.wait()
    return started


def _spawn() -> subprocess.Popen[bytes]:
    home = state.engine_home()
    state.credentials()
    log = state.log_file()
    with log.open("wb" if log.exists() and log.stat().st_size > _MAX_LOG_BYTES else "ab") as output:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "hexacore.flows.engine.serve"],
            cwd=home,
            env=user_env.environment() | {"HEXACORE_HOME": str(user_env.home())},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
            creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
        )


def _await_healthy(
    alive: Callable[[], bool], seconds: float, raise_if_stopped: Callable[[], None]
) -> EngineRecord | None:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        was_alive = alive()
        if (record := state.read_record()) and record.alive:
            with suppress(OSError, HTTPException):
                _request(record, "/api/health", 2)
                return record
        elif not was_alive:
            return None
        raise_if_stopped()
        time.sleep(0.1)
    return None


def _terminate(record: EngineRecord) -> None:
    for end in (psutil.Process.terminate, psutil.Process.kill):
        deadline = time.monotonic() + _STOP_SECONDS
        with suppress(psutil.NoSuchProcess):
            if record.alive:
                end(psutil.Process(record.pid))
        while record.alive and time.monotonic() < deadline:
            time.sleep(0.05)


def _request(record: EngineRecord, path: str, timeout: float, body: bytes | None = None) -> bytes:
    """Send a request to the engine, with `http.client`, which knows nothing of the user's proxy."""
    secret = base64.b64encode(state.credentials().encode()).decode()
    with closing(HTTPConnection("127.0.0.1", record.port, timeout=timeout)) as connection:
        connection.request("POST" if body else "GET", path, body, {"Authorization": f"Basic {secret}"})
        response = connection.getresponse()
        if response.status != HTTPStatus.OK:
            raise HTTPException(f"the engine answered {response.status}")
        return response.read()

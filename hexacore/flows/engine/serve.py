"""The engine's process, which runs Prefect's server: `python -P -m hexacore.flows.engine.serve`."""

import os
import socket
import sys
import threading

from filelock import FileLock

from hexacore.flows.engine import state
from hexacore.flows.engine.bootstrap import isolate_prefect
from hexacore.workspace.processes import start_time

_UNUSED_SERVICES = ("CLEANUP_RECONCILER", "FOREMAN", "LATE_RUNS", "PAUSE_EXPIRATIONS", "REPOSSESSOR")
_KEPT_DAYS = 30


def serve() -> None:
    earlier = state.read_record()
    listener = _listen(earlier.port if earlier else 0)
    version, prefect_version = state.own_versions()
    record = state.EngineRecord(
        pid=os.getpid(),
        process_started=start_time(),
        port=listener.getsockname()[1],
        version=version,
        prefect_version=prefect_version,
        starting=True,
    )
    state.save_record(record)
    isolate_prefect(_settings(record.url))

    import uvicorn
    from prefect.server.api.server import create_app

    from hexacore.flows.engine.gate import Gate
    from hexacore.flows.engine.janitor import run_janitor
    from hexacore.flows.engine.nightly import run_schedule
    from hexacore.flows.engine.patches import slow_down_idle_polling

    slow_down_idle_polling()
    gate = Gate(create_app(final=True), record.port, state.credentials())
    config = uvicorn.Config(gate, log_level="warning", timeout_graceful_shutdown=3, timeout_keep_alive=60)
    server = uvicorn.Server(config)

    caught_up = threading.Event()
    threading.Thread(
        target=run_janitor, args=(server, gate, record, caught_up), name="janitor", daemon=True
    ).start()
    threading.Thread(
        target=run_schedule, args=(lambda: server.started, caught_up), name="nightly", daemon=True
    ).start()
    server.run([listener])


def _listen(port: int) -> socket.socket:
    """Listen on the last port, which keeps old links and sign-ins working, or on any if it is taken."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError:
        listener = socket.create_server(("127.0.0.1", 0))
    # asyncio does not set this on a socket that it is handed, and each answer would wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _settings(url: str) -> dict[str, str]:
    return {
        "PREFECT_API_URL": f"{url}/api",
        "PREFECT_API_AUTH_STRING": state.credentials(),
        "PREFECT_SERVER_API_AUTH_STRING": state.credentials(),
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": url,
        "PREFECT_SERVER_UI_API_URL": "/api",
        # Otherwise the server writes its copy of the UI into site-packages.
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(state.engine_home() / "ui"),
        "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
        # Batching, and no automations, take three quarters off the server's time per task.
        "PREFECT_SERVER_SERVICES_TRIGGERS_ENABLED": "false",
        "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "100",
        "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",
        "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_BATCH_SIZE": "200",
        # Hourly, and at the start. A run takes its tasks, logs and artifacts with it.
        "PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED": "events,flow_runs",
        "PREFECT_SERVER_SERVICES_DB_VACUUM_RETENTION_PERIOD": str(_KEPT_DAYS * 86_400),
        "PREFECT_SERVER_EVENTS_RETENTION_PERIOD": "P7D",
        # These serve workers and pauses, and would poll the database every few seconds for nothing.
        **{f"PREFECT_SERVER_SERVICES_{service}_ENABLED": "false" for service in _UNUSED_SERVICES},
    }


if __name__ == "__main__":
    # Prefect's own migration lock holds within one process only.
    only_engine = FileLock(state.engine_home() / "serving.lock")
    try:
        only_engine.acquire(timeout=5)
    except TimeoutError:
        sys.exit("Another engine is running in this home.")
    serve()

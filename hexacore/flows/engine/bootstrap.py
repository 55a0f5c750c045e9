"""Isolating our Prefect from the user's own Prefect settings, and from the workspace's files.

On import and whenever it builds its settings, Prefect reads `.env`, `prefect.toml` and `pyproject.toml` from
the working directory, and crashes on a malformed one. There is no switch for that, so the process moves to an
empty directory for good. `workspace.user_env` remembers where it came from.

This is for HexaCore's own processes only. A program that embeds HexaCore runs flows in `tools/child.py`.
"""

import os
import threading

from hexacore.flows.engine.state import engine_home
from hexacore.workspace import user_env

_SETTINGS = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
    "PREFECT_SERVER_EPHEMERAL_ENABLED": "false",
}
_CLIENT_SETTINGS = {
    # The standard streams carry results and the protocol. Logs go to the engine.
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
    "PREFECT_LOGGING_HANDLERS_DEBUG_LEVEL": "CRITICAL",
    "PREFECT_CLIENT_MAX_RETRIES": "1",
    "PREFECT_CLIENT_SERVER_VERSION_CHECK_ENABLED": "false",
}
_lock = threading.Lock()
_isolated = False


def isolate_prefect(settings: dict[str, str] = _CLIENT_SETTINGS) -> None:
    """Move to an empty directory and replace all `PREFECT_` variables. Call it before importing Prefect."""
    global _isolated
    with _lock:
        user_env.freeze()
        # Each time, since the user may delete the engine's folder under a running server.
        home = engine_home()
        (home / "empty").mkdir(exist_ok=True)
        (home / "prefect").mkdir(exist_ok=True)
        os.chdir(home / "empty")
        if _isolated:
            return
        for name in [name for name in os.environ if name.upper().startswith("PREFECT_")]:
            del os.environ[name]
        direct = ",".join(
            filter(None, (os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), "127.0.0.1"))
        )
        os.environ.update(
            _SETTINGS | settings,
            PREFECT_HOME=str(home / "prefect"),
            PREFECT_PROFILES_PATH=str(home / "prefect" / "profiles.toml"),
            NO_PROXY=direct,
            no_proxy=direct,
        )
        _isolated = True

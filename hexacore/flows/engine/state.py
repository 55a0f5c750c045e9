"""The engine's files in `$HEXACORE_HOME/engine/`, through which processes find it and each other."""

import secrets
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

from hexacore import __version__
from hexacore.models.base import Model
from hexacore.workspace import user_env
from hexacore.workspace.disk import write_atomically
from hexacore.workspace.processes import is_alive


class EngineRecord(Model):
    """The engine's process and port. It outlives the engine, so that the next one takes the same port."""

    pid: int
    process_started: float
    port: int
    version: str
    prefect_version: str
    starting: bool = False

    @property
    def alive(self) -> bool:
        return is_alive(self.pid, self.process_started)

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"


class Ending(Model):
    """How a run ended while no engine was there to hear of it. States are Prefect's names for them."""

    state: str
    message: str
    steps: dict[str, str]


class Lease(Model):
    """A run that is using the engine."""

    run_id: str
    pid: int
    process_started: float
    flow_run_id: str | None = None
    ending: Ending | None = None
    """Set if the engine missed the run's end. The lease is then left for the next engine to read."""

    @property
    def alive(self) -> bool:
        return self.ending is None and is_alive(self.pid, self.process_started)

    @property
    def path(self) -> Path:
        return engine_home() / "leases" / f"{self.run_id}.json"

    def save(self) -> None:
        self.path.parent.mkdir(exist_ok=True)
        write_atomically(self.path, self.to_bytes())


def engine_home() -> Path:
    home = user_env.home() / "engine"
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    return home


def log_file() -> Path:
    return user_env.home() / "engine" / "engine.log"


def control_lock() -> Path:
    """Return the lock that is held to start, stop or lease the engine."""
    return engine_home() / "control.lock"


def keep_marker() -> Path:
    """Return the file that exists while the user wants the engine to stay up when idle."""
    return engine_home() / "keep"


@cache
def own_versions() -> tuple[str, str]:
    """Return this process's versions of HexaCore and Prefect."""
    return __version__, version("prefect")


def read_record() -> EngineRecord | None:
    try:
        return EngineRecord.from_bytes((user_env.home() / "engine" / "engine.json").read_bytes())
    except (OSError, ValueError):
        return None


def save_record(record: EngineRecord) -> None:
    write_atomically(engine_home() / "engine.json", record.to_bytes())


def leases() -> list[Lease]:
    found = []
    for path in (user_env.home() / "engine" / "leases").glob("*.json"):
        with suppress(OSError, ValueError):
            found.append(Lease.from_bytes(path.read_bytes()))
    return found


def credentials() -> str:
    """Return `user:password`, as the UI's login form takes it. It is created under the control lock."""
    path = engine_home() / "password"
    if not path.exists() or not path.stat().st_size:
        write_atomically(path, f"hexacore:{secrets.token_urlsafe(24)}".encode(), mode=0o600, sync=True)
    return path.read_text(encoding="utf-8").strip()

"""The one way in which HexaCore runs a project's programs: no shell, a deadline, and no survivors."""

import math
import os
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from hexacore.models.errors import HexaCoreError
from hexacore.workspace import user_env
from hexacore.workspace.context import Context, new_id

_OWN_SECRETS = ("HEXACORE_ENGINE_AUTH", "HEXACORE_MODEL_KEY")
_GRACE_SECONDS = 2


class MissingProgramError(HexaCoreError):
    pass


@dataclass(frozen=True)
class Finished:
    exit_code: int
    timed_out: bool
    duration_ms: int


class _OutlivingProcess(subprocess.Popen[bytes]):
    def __del__(self) -> None:
        """Give no ResourceWarning: this process is meant to be running when we exit."""


class _Warden:
    """Our end of the pipe to `warden.py`, which the first program starts."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: _OutlivingProcess | None = None
        self._pipe = -1
        """A bare descriptor, so that nothing but our end, however that comes, closes it."""

    @contextmanager
    def guarding(self, run_id: str, token: str) -> Iterator[None]:
        """Have the warden end this program if we die during the block."""
        self._tell(f"+{run_id} {token}\n")
        try:
            yield
        finally:
            self._tell(f"-{run_id} {token}\n")

    def _tell(self, line: str) -> None:
        # Without it programs still run, and the next command ends what a killed one has left.
        with self._lock, suppress(OSError):
            if self._process is None or self._process.poll() is not None:
                self._start()
            os.write(self._pipe, line.encode())

    def _start(self) -> None:
        reading, writing = os.pipe()
        if self._pipe >= 0:
            os.close(self._pipe)
        self._pipe = writing
        try:
            self._process = _OutlivingProcess(
                [sys.executable, "-P", "-m", "hexacore.workspace.warden"],
                cwd=Path(sys.executable).anchor,
                env=child_environment(),
                stdin=reading,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        finally:
            os.close(reading)


_warden = _Warden()


def child_environment() -> dict[str, str]:
    """Return the user's environment, less HexaCore's own secrets."""
    environment = user_env.environment()
    if "@" in environment.get("HEXACORE_ENGINE_URL", ""):  # It holds a password.
        del environment["HEXACORE_ENGINE_URL"]
    return {name: value for name, value in environment.items() if name not in _OWN_SECRETS}


def find_program(name: str, cwd: Path, env: Mapping[str, str]) -> str | None:
    """Return the program that a shell would start in `cwd` with this environment."""
    if os.path.dirname(name):
        return shutil.which(str(cwd / name))
    return shutil.which(name, path=os.pathsep.join(str(cwd / folder) for folder in os.get_exec_path(env)))


def run_process(
    context: Context,
    argv: Sequence[str],
    *,
    cwd: Path,
    env: Mapping[str, str],
    log: Path,
    timeout: float = math.inf,
    stdin: Path | None = None,
    stdout: Path | None = None,
    may_leave_services: bool = True,
) -> Finished:
    """Run a program to its end. Its output goes straight to `log` and never through our memory."""
    context.raise_if_stopped()
    program = find_program(argv[0], cwd, env)
    if program is None:
        raise MissingProgramError(f"{argv[0]} was not found; install it or put it on PATH.")
    token, started, timed_out = new_id(), time.monotonic(), False
    with _warden.guarding(context.run_id, token), ExitStack() as files:
        errors = files.enter_context(log.open("ab"))
        try:
            process = subprocess.Popen(
                [program, *argv[1:]],
                cwd=cwd,
                env={**env, "PWD": str(cwd), _marker(context.run_id): token},
                stdin=files.enter_context(stdin.open("rb")) if stdin else subprocess.DEVNULL,
                stdout=files.enter_context(stdout.open("wb")) if stdout else errors,
                stderr=errors,
                start_new_session=True,
            )
        except OSError as error:
            raise MissingProgramError(
                f"{program} can't be started ({error.strerror}); reinstall it."
            ) from None
        try:
            files.close()
            while not timed_out and not _has_ended(process):
                context.raise_if_stopped()
                timed_out = time.monotonic() - started > timeout
        finally:
            if process.poll() is None:
                _end(_process_family(process.pid) | _marked(context.run_id, token))
                process.wait()
                # What it started while it was being ended.
                _end(_marked(context.run_id, token))
    if not may_leave_services:
        _end(_session(process.pid))
    return Finished(process.returncode, timed_out, round((time.monotonic() - started) * 1000))


def end_processes_of(run_id: str, token: str | None = None) -> None:
    """End what a run started, after its owner died without doing so."""
    _end({member for process in _marked(run_id, token) for member in _process_family(process.pid)})


def start_time(pid: int | None = None) -> float:
    """Return when a process started. On Linux it counts from the boot, which setting the clock moves."""
    return psutil.Process(pid).create_time() - (psutil.boot_time() if sys.platform == "linux" else 0)


def is_alive(pid: int, started: float) -> bool:
    """Return whether a process is running. Its start time tells it from a later one with the same id."""
    try:
        return abs(start_time(pid) - started) < 0.05 and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except (psutil.Error, ValueError):
        return False


def _has_ended(process: subprocess.Popen[bytes]) -> bool:
    with suppress(subprocess.TimeoutExpired):
        process.wait(0.025)
    return process.returncode is not None


def _marker(run_id: str) -> str:
    """Return the name of a variable that marks a run's programs, also those that left their session."""
    name = f"HEXACORE_RUN_{run_id}"
    return name.upper() if sys.platform == "win32" else name  # As psutil reports names there.


def _marked(run_id: str, token: str | None = None) -> set[psutil.Process]:
    """Return the processes that have inherited a run's marker."""
    found = set()
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            value = process.environ().get(_marker(run_id))
            if value is not None and token in (None, value):
                found.add(process)
    return found


def _process_family(pid: int) -> set[psutil.Process]:
    """Return a process, its descendants and, if it leads a session, the rest of that."""
    found = set()
    with suppress(psutil.Error):
        leader = psutil.Process(pid)
        found = {leader, *leader.children(recursive=True)}
    return found | _session(pid)


def _session(leader: int) -> set[psutil.Process]:
    found: set[psutil.Process] = set()
    if sys.platform != "win32":
        for other in psutil.pids():
            with suppress(psutil.Error, OSError):
                if os.getsid(other) == leader:
                    found.add(psutil.Process(other))
    return found


def _end(processes: set[psutil.Process]) -> None:
    """Terminate processes, and kill them only after a while, so that runners can tear down fixtures."""
    for process in _parents_first(processes):
        with suppress(psutil.Error):
            process.terminate()
    deadline = time.monotonic() + _GRACE_SECONDS
    while (alive := list(filter(_is_running, processes))) and time.monotonic() < deadline:
        time.sleep(0.02)
    for survivor in _parents_first({member for process in alive for member in _process_family(process.pid)}):
        with suppress(psutil.Error):
            survivor.kill()


def _parents_first(processes: set[psutil.Process]) -> list[psutil.Process]:
    """Sort processes for ending. A script that outlived its child would go on to its next command."""

    def ancestors(process: psutil.Process) -> int:
        with suppress(psutil.Error):
            return len(process.parents())
        return 0

    return sorted(processes, key=ancestors)


def _is_running(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False

"""Calls a tool in a child process, so that an embedding program never imports Prefect.

Prefect configures logging when it is imported, keeps its settings in globals, and reads them from the working
directory and the environment (see `flows/engine/bootstrap.py`). Only a process boundary keeps that from a
host.

A child serves one call at a time. The host writes a pickled `_Request` to its stdin, or `None` to make it
cancel its run and exit. The child answers in lines of JSON: any number of progress messages, then a result or
an error. Questions for the client are files, which the host relays as it does for any run.

Importing Prefect takes seconds, so the host keeps one idle child for the next call, and uses it if a new one
would inherit the same state. A child that has answered `running` takes no more calls, and exits when its run
has ended.
"""

import atexit
import json
import os
import pickle
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Self

from hexacore.models.errors import CancelledError, HexaCoreError, explain, print_traceback_if_debugging
from hexacore.models.sampling import Confirmation, Question, Reply
from hexacore.tools import background
from hexacore.tools.catalog import call_tool, find_tool
from hexacore.tools.spec import Arguments, Tool
from hexacore.workspace import user_env
from hexacore.workspace.context import Context
from hexacore.workspace.paths import Workspace
from hexacore.workspace.processes import is_alive, start_time
from hexacore.workspace.runs import relay_question

_START = "import sys; sys.path[:] = sys.argv[1:]; from hexacore.tools.child import serve; serve()"
_POLL_SECONDS = 0.05
_SHUTDOWN_SECONDS = 10


@dataclass(frozen=True)
class _HostsClient:
    """Tells a run whom the client can ask, and leaves the run's questions for the host to relay."""

    can_sample: bool
    can_ask_user: bool
    has_room: bool = False

    def ask(self, question: Question | Confirmation, deliver: Callable[[Reply], None]) -> None:
        raise AssertionError("A client without room is never asked.")


@dataclass(frozen=True)
class _Request:
    tool: str
    arguments: dict[str, Any]
    workspace: Workspace
    run_id: str
    always_wait: bool
    client: _HostsClient


@dataclass(frozen=True)
class _Inheritance:
    """What a child takes over from its host when it starts."""

    host_pid: int
    directory: Path
    environment: dict[str, str]
    module_path: list[str]
    new_folder_access: tuple[int, int, int]
    """The mode, owner and group of a new folder, which show the umask and the user."""

    @classmethod
    def current(cls) -> Self:
        # Without the empty entry, which means "whatever the working directory is".
        module_path = [*(os.path.abspath(path) for path in sys.path if path), str(Path(__file__).parents[2])]
        # Reading the umask means setting it, which the host's other threads would feel.
        with tempfile.TemporaryDirectory() as folder:
            (probe := Path(folder, "probe")).mkdir()
            status = probe.stat()
        access = status.st_mode, status.st_uid, status.st_gid
        return cls(os.getpid(), user_env.directory(), user_env.environment(), module_path, access)


class _Child:
    """The host's handle on one child process."""

    def __init__(self, inheritance: _Inheritance) -> None:
        self.inheritance = inheritance
        self.messages: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
        self.is_stopping = False
        self._stdin_lock = threading.Lock()
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, *inheritance.module_path],
            cwd=inheritance.directory,
            env=inheritance.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # A Ctrl+C at the terminal is the host's to handle.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        _children.add(self)
        threading.Thread(target=self._read_until_exit, name="hexacore-child", daemon=True).start()
        self.send((inheritance.host_pid, start_time()))

    @property
    def is_ours(self) -> bool:
        """False in a fork of the host, which inherits the handles but must not use them."""
        return self.inheritance.host_pid == os.getpid()

    def stop(self) -> None:
        """Ask the child to cancel its run, if it has one, and exit."""
        if not self.is_stopping:
            self.is_stopping = True
            self.send(None)

    def send(self, message: object) -> None:
        assert self.process.stdin
        # If the child has died, the reading thread reports it.
        with self._stdin_lock, suppress(OSError):
            if self.process.poll() is None:
                self.process.stdin.write(pickle.dumps(message))
                self.process.stdin.flush()

    def _read_until_exit(self) -> None:
        assert self.process.stdin
        assert self.process.stdout
        with self.process.stdout as lines:
            for line in lines:
                with suppress(ValueError):  # A kill may cut the last line short.
                    self.messages.put(json.loads(line))
        exit_code = self.process.wait()
        with self._stdin_lock, suppress(OSError):
            self.process.stdin.close()
        _children.discard(self)
        # This is only read if no result came before it.
        self.messages.put({"exit_code": exit_code})


_children: set[_Child] = set()
_idle: list[_Child] = []


def call_in_child(tool: Tool, context: Context, arguments: Arguments) -> dict[str, Any]:
    """Call a built-in tool in a child process, relaying its progress, questions, cancellation and errors."""
    request = _Request(
        tool=tool.name,
        arguments=arguments.model_dump(exclude_unset=True),
        workspace=context.workspace,
        run_id=context.run_id,
        always_wait=context.always_wait,
        client=_HostsClient(context.can_sample, context.can_ask_user),
    )
    child = _take_child()
    try:
        child.send(request)
        answer = _await_answer(child, context)
    except BaseException:
        # After a KeyboardInterrupt, for example, nobody waits for the run any more.
        child.stop()
        raise
    if answer.get("idle") and not child.is_stopping:
        _keep_idle(child)
    if "result" in answer:
        return dict(answer["result"])
    if "error" in answer:
        raise HexaCoreError(answer["error"])
    if "cancelled" in answer or child.is_stopping:
        raise CancelledError
    raise HexaCoreError(
        f"The process that ran {tool.name} died (exit code {answer['exit_code']}); "
        "get_run without an id shows how far it got."
    )


@atexit.register
def stop_children() -> None:
    """Cancel the runs of all child processes and wait for them to exit. Any that is stuck is killed."""
    children = [child for child in _children.copy() if child.is_ours]
    for child in children:
        child.stop()
    deadline = time.monotonic() + _SHUTDOWN_SECONDS
    for child in children:
        try:
            child.process.wait(max(0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            child.process.kill()
            child.process.wait()


def _take_child() -> _Child:
    """Return the idle child if a new one would be no different, and otherwise a new one."""
    inheritance = _Inheritance.current()
    with suppress(IndexError):
        idle = _idle.pop()
        if idle.inheritance == inheritance and not idle.is_stopping and idle.process.poll() is None:
            return idle
        if idle.is_ours:
            idle.stop()
    return _Child(inheritance)


def _keep_idle(child: _Child) -> None:
    if _idle:  # Calls ran side by side, and one warm child is enough.
        child.stop()
    else:
        _idle.append(child)


def _await_answer(child: _Child, context: Context) -> dict[str, Any]:
    """Return the child's first message that is not progress."""
    while True:
        if context.cancelled():
            child.stop()
        relay_question(context, context.run_id)
        try:
            message = child.messages.get(timeout=_POLL_SECONDS)
        except queue.Empty:
            continue
        if "progress" not in message:
            return message
        context.progress(message["progress"])


class _Host:
    """The child's connection to its host."""

    def __init__(self) -> None:
        # The pipes move off the standard streams, where a stray print or a subprocess could use them.
        self._input: BinaryIO = os.fdopen(os.dup(0), "rb")
        self._output: BinaryIO = os.fdopen(os.dup(1), "wb")
        with Path(os.devnull).open("r+b") as nowhere:
            os.dup2(nowhere.fileno(), 0)
            os.dup2(nowhere.fileno(), 1)
        self._output_lock = threading.Lock()
        self._pid, self._started = pickle.load(self._input)
        self.requests: queue.SimpleQueue[_Request | None] = queue.SimpleQueue()
        self.stopping = threading.Event()
        for watch in (self._read_requests, self._exit_with_host):
            threading.Thread(target=watch, daemon=True).start()

    def stop(self) -> None:
        self.stopping.set()
        self.requests.put(None)

    def send(self, **message: object) -> None:
        with self._output_lock, suppress(OSError):  # The host may have died.
            self._output.write(json.dumps(message).encode() + b"\n")
            self._output.flush()

    def _read_requests(self) -> None:
        try:
            with suppress(EOFError):
                while request := pickle.load(self._input):
                    self.requests.put(request)
        finally:
            self.stop()

    def _exit_with_host(self) -> None:
        # The pipe does not tell: it stays open for as long as a fork of the host lives.
        while is_alive(self._pid, self._started):
            time.sleep(0.2)
        self.stop()
        time.sleep(_SHUTDOWN_SECONDS)
        os._exit(1)


def serve() -> None:
    """Answer the host's requests. This is the child's entry point."""
    host = _Host()
    signal.signal(signal.SIGTERM, lambda *_: host.stop())
    while request := host.requests.get():
        answer = _answer(host, request)
        idle = background.wait_for_all(_POLL_SECONDS) and not host.stopping.is_set()
        host.send(**answer, idle=idle)
        if not idle:
            break
    while not (background.wait_for_all(_POLL_SECONDS) or host.stopping.is_set()):
        pass
    background.cancel_all(_SHUTDOWN_SECONDS)


def _answer(host: _Host, request: _Request) -> dict[str, Any]:
    context = Context(
        request.workspace,
        progress=lambda text: host.send(progress=text),
        cancelled=host.stopping.is_set,
        always_wait=request.always_wait,
        run_id=request.run_id,
        client=request.client,
    )
    try:
        context.raise_if_stopped()
        return {"result": call_tool(find_tool(request.tool), context, request.arguments).to_json()}
    except CancelledError:
        return {"cancelled": True}
    except Exception as error:
        print_traceback_if_debugging(error)
        return {"error": explain(error)}

"""Calls a tool in a child process, so that an embedding program never imports Prefect.

Prefect configures logging when it is imported, keeps its settings in globals, and reads them from the working
directory and the environment (see `flows/bootstrap.py`). Only a process boundary keeps that from a host.

Each call gets a new process, which thus sees the host's directory and environment as they are at that time.
The host writes one pickled `_Request` to its stdin, and later one byte to cancel. The child answers in lines
of JSON: any number of progress messages, then a result or an error. Questions for the client's model are
files, which the host relays as it does for any run. After answering `running`, the child stays until the run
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
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from hexacore.models.errors import CancelledError, HexaCoreError, explain
from hexacore.models.sampling import Question, Reply
from hexacore.tools import background
from hexacore.tools.catalog import call_tool, find_tool
from hexacore.tools.spec import Arguments, Tool
from hexacore.workspace import origin
from hexacore.workspace.context import Context
from hexacore.workspace.paths import Workspace
from hexacore.workspace.processes import is_alive, start_time
from hexacore.workspace.questions import relay_question

_START = "import sys; sys.path[:] = sys.argv[1:]; from hexacore.tools.child import serve; serve()"
_POLL_SECONDS = 0.05
_SHUTDOWN_SECONDS = 10


@dataclass(frozen=True)
class _Request:
    tool: str
    arguments: dict[str, Any]
    workspace: Workspace
    run_id: str
    always_wait: bool
    can_sample: bool
    host_pid: int
    host_started: float


class _Child:
    """The host's handle on one child process."""

    def __init__(self, request: _Request) -> None:
        self.request = request
        self.messages: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
        self._cancelled = False
        self._stdin_lock = threading.Lock()
        # The host's module path, without the entry that means "whatever the working directory is".
        paths = [*(os.path.abspath(path) for path in sys.path if path), str(Path(__file__).parents[2])]
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, *paths],
            env=origin.environment(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # A Ctrl+C at the terminal is the host's to handle.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        _children.add(self)
        threading.Thread(target=self._read_until_exit, name="hexacore-child", daemon=True).start()
        self._write(pickle.dumps(request))

    def cancel(self) -> None:
        """Ask the child to cancel its run and exit."""
        if not self._cancelled:
            self._cancelled = True
            self._write(b"\n")

    def _write(self, data: bytes) -> None:
        assert self.process.stdin
        # If the child has died, the reading thread reports it.
        with self._stdin_lock, suppress(OSError):
            if self.process.poll() is None:
                self.process.stdin.write(data)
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
        died = (
            f"The process that ran {self.request.tool} died (exit code {exit_code}); "
            "get_run without an id shows how far it got."
        )
        self.messages.put({"error": died})


_children: set[_Child] = set()


def call_in_child(tool: Tool, context: Context, arguments: Arguments) -> dict[str, Any]:
    """Call a built-in tool in a new process, relaying its progress, questions, cancellation and errors."""
    request = _Request(
        tool=tool.name,
        arguments=arguments.model_dump(exclude_unset=True),
        workspace=context.workspace,
        run_id=context.run_id,
        always_wait=context.always_wait,
        can_sample=context.can_sample,
        host_pid=os.getpid(),
        host_started=start_time(),
    )
    child = _Child(request)
    try:
        return _await_result(child, context)
    except BaseException:
        # After a KeyboardInterrupt, for example, nobody waits for the run any more.
        child.cancel()
        raise


@atexit.register
def stop_children() -> None:
    """Cancel the runs of all child processes and wait for them to exit. Any that is stuck is killed."""
    # A fork of the host inherits the set, but the children in it are not the fork's.
    children = [child for child in _children.copy() if child.request.host_pid == os.getpid()]
    for child in children:
        child.cancel()
    deadline = time.monotonic() + _SHUTDOWN_SECONDS
    for child in children:
        try:
            child.process.wait(max(0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            child.process.kill()
            child.process.wait()


def _await_result(child: _Child, context: Context) -> dict[str, Any]:
    while True:
        if context.cancelled():
            child.cancel()
        relay_question(context, context.run_id)
        try:
            message = child.messages.get(timeout=_POLL_SECONDS)
        except queue.Empty:
            continue
        match message:
            case {"progress": text}:
                context.progress(text)
            case {"result": dict(result)}:
                return result
            case {"cancelled": True}:
                raise CancelledError
            case {"error": text}:
                raise HexaCoreError(text)


class _HostSampler:
    """Tells a run that the client has a model, and leaves the run's questions for the host to relay."""

    has_room = False

    def ask(self, question: Question, deliver: Callable[[Reply], None]) -> None:
        raise AssertionError("A sampler without room is never asked.")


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
        self.request: _Request = pickle.load(self._input)
        self.cancelled = threading.Event()
        for watch in (self._await_cancel, self._exit_with_host):
            threading.Thread(target=watch, daemon=True).start()

    def send(self, **message: object) -> None:
        with self._output_lock, suppress(OSError):  # The host may have died.
            self._output.write(json.dumps(message).encode() + b"\n")
            self._output.flush()

    def _await_cancel(self) -> None:
        self._input.read(1)
        self.cancelled.set()

    def _exit_with_host(self) -> None:
        # The pipe does not tell: it stays open for as long as a fork of the host lives.
        while is_alive(self.request.host_pid, self.request.host_started):
            time.sleep(0.2)
        self.cancelled.set()
        time.sleep(_SHUTDOWN_SECONDS)
        os._exit(1)


def serve() -> None:
    """Answer the host's request and wait for the run to end. This is the child's entry point."""
    host = _Host()
    signal.signal(signal.SIGTERM, lambda *_: host.cancelled.set())
    request = host.request
    context = Context(
        request.workspace,
        progress=lambda text: host.send(progress=text),
        cancelled=host.cancelled.is_set,
        always_wait=request.always_wait,
        run_id=request.run_id,
        sampler=_HostSampler() if request.can_sample else None,
    )
    try:
        context.raise_if_stopped()
        host.send(result=call_tool(find_tool(request.tool), context, request.arguments).to_json())
    except CancelledError:
        host.send(cancelled=True)
    except Exception as error:
        if os.environ.get("HEXACORE_DEBUG"):
            traceback.print_exc()
        host.send(error=explain(error))
    while background.has_active_runs() and not host.cancelled.is_set():
        time.sleep(_POLL_SECONDS)
    background.cancel_all(_SHUTDOWN_SECONDS)

"""One run of the command line: its workspace, its output and its exit code."""

import json
import shutil
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from hexacore.cli.terminal import printable
from hexacore.models.base import Result
from hexacore.tools.catalog import call_tool
from hexacore.tools.spec import Tool
from hexacore.tools.workspaces import WorkspaceOptions, require_project, workspace_for
from hexacore.workspace.context import Context, take_recovery_notes

T = TypeVar("T")

FINE, ERROR, NOT_GREEN = 0, 1, 2


def exit_code(result: Result) -> int:
    return FINE if result.green else NOT_GREEN


@dataclass
class Session:
    workspace_flag: str | None
    json_flag: bool
    registry_flag: str | None = None
    _status_width: int | None = field(default=None, init=False)
    """The width of the progress on the screen, while it is kept to one line."""

    @property
    def at_terminal(self) -> bool:
        """Whether the command was typed at a terminal, even if its result is piped."""
        return sys.stdin is not None and sys.stdin.isatty() and (sys.stdout.isatty() or sys.stderr.isatty())

    @property
    def readable(self) -> bool:
        """Whether the output is for a person, rather than JSON."""
        return sys.stdout.isatty() and not self.json_flag

    @property
    def context(self) -> Context:
        """The context of a command that needs a project. It raises in a home or root folder."""
        require_project(self.anywhere.workspace)
        return self.anywhere

    @cached_property
    def anywhere(self) -> Context:
        """The context of a command that needs no project. From here on, a signal cancels the work."""
        workspace = WorkspaceOptions(self.workspace_flag, self.registry_flag).open()
        # Stopping is cooperative, so that test processes are ended and no write is cut in half.
        stop = threading.Event()
        for name in ("SIGINT", "SIGTERM", "SIGHUP"):
            if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
                signal.signal(getattr(signal, name), lambda *_: stop.set())
        return Context(
            workspace,
            progress=self.progress,
            cancelled=stop.is_set,
            always_wait=True,
            at_terminal=self.at_terminal,
        )

    def call(self, tool: Tool, arguments: dict[str, Any]) -> Result:
        workspace_for(self.anywhere.workspace, tool.toolset, tool.name)
        result = call_tool(tool, self.anywhere, arguments)
        self._print_notes(result.recovered)
        return result

    def print_recovery_notes(self) -> None:
        """Print what was done about interrupted work, if no result has said it."""
        self._print_notes(take_recovery_notes())

    def _print_notes(self, notes: list[str]) -> None:
        for note in notes:
            print(f"recovered: {printable(note)}", file=sys.stderr)

    def masked(self, data: T) -> T:
        """Mask what is about to be printed, if the command has opened a workspace."""
        if "anywhere" not in vars(self):
            return data
        from hexacore.workspace.masking import masked

        return masked(self.anywhere.workspace, data)

    def show(self, result: Result) -> int:
        """Print a result, and return its exit code."""
        result = self.masked(result)
        if self.readable:
            from hexacore.cli.views import show_readably

            show_readably(result)
        else:
            print(json.dumps(result.to_json(), indent=2))
        return exit_code(result)

    def show_as(self, result: Result, text: Callable[[], str]) -> int:
        """Like `show`, but a person gets `text` in place of the general view."""
        if not self.readable:
            return self.show(result)
        print(printable(text()).rstrip("\n"))
        return exit_code(result)

    def progress(self, message: str) -> None:
        if not self.readable:
            return
        text = printable(self.masked(message))
        if self._status_width is None:
            print(text, file=sys.stderr)
        else:
            self._show_status(" ".join(text.split())[: shutil.get_terminal_size().columns - 1])

    @contextmanager
    def passing_progress(self) -> Iterator[None]:
        """Show progress on one line and erase it afterwards, so that the result is the first thing left."""
        self._status_width = 0 if sys.stderr.isatty() else None
        try:
            yield
        finally:
            if self._status_width:
                self._show_status("")
            self._status_width = None

    def _show_status(self, text: str) -> None:
        # The cursor goes back to the start, so that whatever is printed next replaces it.
        print(text.ljust(self._status_width or 0), end="\r", file=sys.stderr, flush=True)
        self._status_width = len(text)

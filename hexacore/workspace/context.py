"""The context of a call: its workspace, progress, cancellation, deadline and client.

Notes on recovered work go the other way, from the layers below to the front end that tells the user.
"""

import secrets
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, Self, TypeVar

from hexacore.models.errors import CancelledError, DeadlineError
from hexacore.models.sampling import Confirmation, Question, Reply
from hexacore.workspace.paths import Workspace

if TYPE_CHECKING:
    from concurrent.futures import Future

T = TypeVar("T")
ID_PATTERN = r"^[0-9a-z]{1,64}$"
"""What the id of a run or a checkpoint must match before it becomes a file's name."""
_recovery_notes: dict[Path, list[str]] = {}


def new_id() -> str:
    return secrets.token_hex(6)


class Client(Protocol):
    """The MCP client that is calling: its model and its user."""

    @property
    def can_sample(self) -> bool: ...

    @property
    def can_ask_user(self) -> bool: ...

    @property
    def has_room(self) -> bool:
        """Whether this call can carry another question."""
        ...

    def ask(self, question: Question | Confirmation, deliver: Callable[[Reply], None]) -> None:
        """Put a question to the model or the user without waiting. `deliver` may never be called."""
        ...


@dataclass(frozen=True)
class Context:
    """What a front end hands down to the code that does a call's work."""

    workspace: Workspace
    progress: Callable[[str], None] = lambda _message: None
    cancelled: Callable[[], bool] = lambda: False
    always_wait: bool = False
    """The process ends with this call, so a run can't go on behind it."""
    run_id: str = field(default_factory=new_id)
    deadline: float | None = None
    timeout: float | None = None
    client: Client | None = None
    at_terminal: bool = False
    """The call is a command that was typed at a terminal, and so presumably by a person."""

    @property
    def can_sample(self) -> bool:
        return self.client is not None and self.client.can_sample

    @property
    def can_ask_user(self) -> bool:
        return self.client is not None and self.client.can_ask_user

    def within(self, seconds: float) -> Self:
        """Return the same context with a deadline, unless it has an earlier one."""
        deadline = time.monotonic() + seconds
        if self.deadline is not None and self.deadline < deadline:
            return self
        return replace(self, deadline=deadline, timeout=seconds)

    def is_overdue(self) -> bool:
        return self.deadline is not None and time.monotonic() > self.deadline

    def raise_if_stopped(self) -> None:
        """Raise an error if the call is cancelled or overdue. Long work asks wherever it can stop."""
        if self.cancelled():
            raise CancelledError
        if self.is_overdue():
            raise DeadlineError(
                f"Timed out after {self.timeout:g} s; raise `timeout` in .hexagen/stacks.yaml."
            )


def in_background(call: Callable[[], T]) -> "Future[T]":
    """Run a call in a thread that can be abandoned. At exit, a ThreadPoolExecutor's would be waited for."""
    from concurrent.futures import Future  # Kept out of start-up.

    result: Future[T] = Future()

    def run() -> None:
        try:
            result.set_result(call())
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return result


def note_recovery(workspace: Workspace, sentence: str) -> None:
    """Note what was done about work that a killed process left behind, until the user is told."""
    _recovery_notes.setdefault(workspace.root, []).append(sentence)


def take_recovery_notes(workspace: Workspace | None = None) -> list[str]:
    """Return the sentences about a workspace, or about all, that nobody has been told, and forget them."""
    roots = [workspace.root] if workspace else list(_recovery_notes)
    return [sentence for root in roots for sentence in _recovery_notes.pop(root, [])]

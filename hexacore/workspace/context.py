"""What a call hands down to the layers below: workspace, progress, cancellation, deadline and sampling."""

import secrets
import threading
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, Self, TypeVar

from hexacore.models.errors import CancelledError, DeadlineError
from hexacore.models.sampling import Question, Reply
from hexacore.workspace.paths import Workspace


def new_id() -> str:
    return secrets.token_hex(6)


class Sampler(Protocol):
    """The model of the client that is calling."""

    @property
    def has_room(self) -> bool:
        """Whether this call can carry another question."""
        ...

    def ask(self, question: Question, deliver: Callable[[Reply], None]) -> None:
        """Returns at once. `deliver` may never be called."""
        ...


@dataclass(frozen=True)
class Context:
    workspace: Workspace
    progress: Callable[[str], None] = lambda _message: None
    cancelled: Callable[[], bool] = lambda: False
    always_wait: bool = False
    """The process ends with this call, so a run can't go on behind it."""
    run_id: str = field(default_factory=new_id)
    deadline: float | None = None
    timeout: float | None = None
    sampler: Sampler | None = None

    @property
    def can_sample(self) -> bool:
        return self.sampler is not None

    def within(self, seconds: float) -> Self:
        """The same context with a deadline, unless it has an earlier one."""
        deadline = time.monotonic() + seconds
        if self.deadline is not None and self.deadline < deadline:
            return self
        return replace(self, deadline=deadline, timeout=seconds)

    def raise_if_stopped(self) -> None:
        """Long work calls this wherever it is safe to stop."""
        if self.cancelled():
            raise CancelledError
        if self.deadline is not None and time.monotonic() > self.deadline:
            raise DeadlineError(
                f"Timed out after {self.timeout:g} s; raise `timeout` in .hexagen/stacks.yaml."
            )


if TYPE_CHECKING:
    from concurrent.futures import Future

T = TypeVar("T")


def in_background(call: Callable[[], T]) -> "Future[T]":
    """Not in a ThreadPoolExecutor, whose threads the process waits for before it exits."""
    from concurrent.futures import Future  # Kept out of start-up.

    result: Future[T] = Future()

    def run() -> None:
        try:
            result.set_result(call())
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return result


_LISTED = 20
_untold: dict[Path, list[str]] = {}


def note_recovery(workspace: Workspace, sentence: str) -> None:
    _untold.setdefault(workspace.root, []).append(sentence)


def take_recovery_notes(workspace: Workspace | None = None) -> list[str]:
    """Return the sentences about a workspace, or about all, that nobody has been told, and forget them."""
    roots = [workspace.root] if workspace else list(_untold)
    return [sentence for root in roots for sentence in _untold.pop(root, [])]


def name_paths(paths: Collection[str]) -> str:
    """Return the first few paths for use in a sentence."""
    more = f" and {len(paths) - _LISTED} more" if len(paths) > _LISTED else ""
    return ", ".join(sorted(paths)[:_LISTED]) + more

"""Locks that hold across threads and processes, and that the system frees when their holder dies."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from hexacore.workspace.context import Context
from hexacore.workspace.disk import take_owner


@contextmanager
def locked(path: Path, while_waiting: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Hold a lock. `while_waiting` may raise to give up."""
    lock = FileLock(path)
    while True:
        try:
            lock.acquire(timeout=0.2, poll_interval=0.02)
            break
        except Timeout:
            while_waiting()
    try:
        yield
    finally:
        lock.release()


def workspace_lock(context: Context, name: str, waiting_for: str) -> AbstractContextManager[None]:
    """Return one of the workspace's named locks."""
    return waiting_lock(
        context, context.workspace.private_file("local", "locks", f"{name}.lock"), waiting_for
    )


@contextmanager
def waiting_lock(context: Context, path: Path, waiting_for: str) -> Iterator[None]:
    """Hold a lock. While it is taken, say once what is awaited, and give up if the call is stopped."""
    told = False

    def wait() -> None:
        nonlocal told
        context.raise_if_stopped()
        if not told:
            context.progress(f"Waiting for {waiting_for}")
            told = True

    with locked(path, wait):
        take_owner(path)
        yield

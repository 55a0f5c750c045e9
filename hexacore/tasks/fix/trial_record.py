"""The record of the patch that awaits its judgement, from which any process can withdraw it."""

import os
from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from hexacore.models.base import Model
from hexacore.models.errors import HexaCoreError
from hexacore.models.findings import FileChange
from hexacore.workspace.context import ID_PATTERN, Context, new_id
from hexacore.workspace.disk import write_atomically
from hexacore.workspace.paths import TRIAL_FILE, Workspace
from hexacore.workspace.processes import is_alive, start_time

_RESERVE_FILE = ("cache", "reserve")
_BYTES_FOR_JOURNALS = 64_000
_BYTES_PER_FILE = 16_000


class TrialRecord(Model):
    format: Literal[1] = 1
    run_id: str
    pid: int = Field(gt=0, lt=2**31)
    process_started: float
    checkpoint_id: str
    undo_id: str = Field(default_factory=new_id, pattern=ID_PATTERN)
    """The checkpoint of its withdrawal, which is then one however often a kill makes it start again."""
    written: dict[str, str] = Field(default_factory=dict)
    """What the patch put in each file, from which an edit that was made on top of it is told apart."""
    tree: str | None = None
    """Only in format 1, whose stack fixers wrote in the workspace: the snapshot from before one ran."""

    @property
    def is_ours(self) -> bool:
        return self.pid == os.getpid() and is_alive(self.pid, self.process_started)


def open_trial(context: Context, written: dict[str, str]) -> TrialRecord:
    trial = TrialRecord(
        run_id=context.run_id,
        pid=os.getpid(),
        process_started=start_time(),
        checkpoint_id=new_id(),
        written=written,
    )
    write_atomically(context.workspace.private_file(*TRIAL_FILE), trial.to_bytes(), sync=True)
    return trial


def read_trial(workspace: Workspace) -> TrialRecord | None:
    path = workspace.private(*TRIAL_FILE)
    try:
        return TrialRecord.from_bytes(path.read_bytes())
    except FileNotFoundError:
        return None
    except (ValueError, RecursionError):
        raise HexaCoreError(
            f"{path} is damaged; check the newest checkpoint's files, then delete it."
        ) from None


def close_trial(workspace: Workspace) -> None:
    release_room(workspace)
    workspace.private(*TRIAL_FILE).unlink()


def reserve_room(workspace: Workspace, changes: Sequence[FileChange]) -> None:
    """Set aside what withdrawing the patch will write, in case its checks fill the disk."""
    size = sum(len(change.before or b"") + len(change.after or b"") + _BYTES_PER_FILE for change in changes)
    # Random, since some file systems compress.
    filler = os.urandom(size + _BYTES_FOR_JOURNALS)
    # The store and the workspace may be on different disks.
    for path in (workspace.private_file(*_RESERVE_FILE), workspace.local(*_RESERVE_FILE)):
        write_atomically(path, filler)


def release_room(workspace: Workspace) -> None:
    for path in (workspace.private(*_RESERVE_FILE), workspace.state(*_RESERVE_FILE)):
        path.unlink(missing_ok=True)

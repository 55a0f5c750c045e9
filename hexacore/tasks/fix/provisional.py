"""Writing a patch to disk until it is judged, and withdrawing it unless it is kept.

A record of the patch is saved first, so that any process can withdraw it if its own is killed.
"""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import Field

from hexacore.models.base import Model
from hexacore.models.checkpoints import Entry, Intent
from hexacore.models.errors import HexaCoreError
from hexacore.models.findings import FileChange
from hexacore.models.text import name_paths
from hexacore.tasks.fix.refusals import RejectedError
from hexacore.tasks.steps import RunCheckpoint
from hexacore.workspace.checkpoints.changes import ChangeSet, changing
from hexacore.workspace.checkpoints.files import FileContent, locate, read_file, state_of
from hexacore.workspace.checkpoints.history import add_to_checkpoint, find_checkpoint
from hexacore.workspace.checkpoints.snapshots import changes_between, take_snapshot, unpin
from hexacore.workspace.context import ID_PATTERN, Context, new_id, note_recovery
from hexacore.workspace.disk import refuse_read_only, write_atomically
from hexacore.workspace.git import GitError, committed_since, git
from hexacore.workspace.locks import workspace_lock
from hexacore.workspace.paths import TRIAL_FILE, Workspace
from hexacore.workspace.private_state import UnwritableHomeError
from hexacore.workspace.processes import end_processes_of, is_alive, start_time

_RESERVE_FILE = ("cache", "reserve")
_BYTES_FOR_JOURNALS = 64_000
_BYTES_PER_FILE = 16_000


class TrialRecord(Model):
    """The patch that awaits its judgement."""

    format: Literal[1] = 1
    run_id: str
    pid: int = Field(gt=0, lt=2**31)
    process_started: float
    checkpoint_id: str
    undo_id: str = Field(default_factory=new_id, pattern=ID_PATTERN)
    """The checkpoint of its withdrawal. It is chosen now, so that a withdrawal that is repeated reuses it."""
    written: dict[str, str] = Field(default_factory=dict)
    """What the patch put in each file, from which an edit that was made on top of it is told apart."""
    tree: str | None = None
    """Only in format 1, whose stack fixers wrote in the workspace: the snapshot from before one ran."""

    @property
    def is_ours(self) -> bool:
        return self.pid == os.getpid() and is_alive(self.pid, self.process_started)


@contextmanager
def one_patch_at_a_time(context: Context) -> Iterator[None]:
    """Hold this for a whole attempt. Whatever has not been kept when it ends is withdrawn."""

    def clear() -> None:
        if stuck := withdraw(context.workspace):
            context.progress(f"An unjudged patch may be left in {name_paths(stuck)}; look at it")

    with workspace_lock(context, "patch", "another patch to be judged"):
        clear()
        try:
            yield
        finally:
            clear()


def settle_abandoned(context: Context) -> None:
    """Withdraw a patch whose process has died."""
    trial = _read_trial(context.workspace)
    if trial and not is_alive(trial.pid, trial.process_started):
        with one_patch_at_a_time(context):
            pass


def put_on_trial(context: Context, changes: Sequence[FileChange], label: str) -> str:
    """Apply a patch, and return its checkpoint."""
    with changing(context) as change_set:
        for change in changes:
            file = read_file(path := locate(context.workspace, change.path))
            if (file and file.content) != change.before:
                raise RejectedError(f"{change.path} was edited meanwhile; read it again.")
            refuse_read_only(path, change.path)
            change_set.expect(change.path, state_of(file))
            _set(change_set, change.path, change.after)
        written = {
            change.path: change.after.decode(errors="surrogateescape") for change in changes if change.after
        }
        trial = _open_trial(context, written=written)
        _reserve_room(context.workspace, changes)
        try:
            return change_set.commit(label, checkpoint_id=trial.checkpoint_id)
        except (GitError, UnwritableHomeError):  # The disk's fault, and not the patch's.
            raise
        except HexaCoreError as error:
            raise RejectedError(str(error)) from None


def add_to_run_checkpoint(workspace: Workspace, parts: Sequence[str], whole: RunCheckpoint) -> None:
    """Make the checkpoint `whole` undo these checkpoints too."""
    with changing(Context(workspace)):
        for part in filter(None, (find_checkpoint(workspace, part) for part in parts)):
            intent = Intent(
                id=part.changes[0],
                checkpoint_id=whole.id,
                entries=part.entries,
                created_folders=part.created_folders,
            )
            add_to_checkpoint(workspace, intent, whole.label)


def withdraw(workspace: Workspace) -> list[str]:
    """Undo the open trial. The files returned keep it, because they were committed or edited since."""
    if (trial := _read_trial(workspace)) is None:
        return []
    if not trial.is_ours:
        end_processes_of(trial.run_id)
    _release_room(workspace)
    # A context of its own: this must happen in a run that was cancelled or is out of time too.
    with changing(Context(workspace)) as change_set:
        outcome = _leave_fixers_work(workspace, trial.tree) if trial.tree else _take_back(change_set, trial)
        close_trial(workspace)
    if outcome.account and not trial.is_ours:
        note_recovery(workspace, outcome.account)
    return outcome.stuck


class _Withdrawal(NamedTuple):
    stuck: list[str]
    """The files that still hold the patch."""
    account: str
    """What was done, for a user whose process was killed before the judgement."""


def _take_back(change_set: ChangeSet, trial: TrialRecord) -> _Withdrawal:
    workspace = change_set.workspace
    if (checkpoint := find_checkpoint(workspace, trial.checkpoint_id)) is None:
        return _Withdrawal([], "")
    patch = f'The patch "{checkpoint.label}" was interrupted before it was judged.'
    if committed := committed_since(workspace.root, checkpoint.head, checkpoint.entries):
        # The commit may rely on the patch's other files, so they stay too.
        reason = f"It was left as it is, since {name_paths(committed)} has been committed; verify it."
        return _Withdrawal(sorted(checkpoint.entries), f"{patch} {reason}")
    stuck = [
        name for name, entry in checkpoint.entries.items() if not _reverse(change_set, trial, name, entry)
    ]
    change_set.commit(
        f"Roll back {checkpoint.id}: {checkpoint.label}",
        checkpoint_id=trial.undo_id,
        undoes=None if stuck else checkpoint.id,
        vacates=checkpoint.created_folders,
    )
    account = [patch]
    if undone := checkpoint.entries.keys() - stuck:
        account.append(
            f"It was taken out of {name_paths(undone)}; rolling back {trial.undo_id} brings it back."
        )
    if stuck:
        account.append(f"It may be left in {name_paths(stuck)}, edited since; look at it.")
    return _Withdrawal(stuck, " ".join(account))


def _reverse(change_set: ChangeSet, trial: TrialRecord, name: str, entry: Entry) -> bool:
    """Take the patch out of one file, and keep any edit made on top of it. False if the two overlap."""
    now = read_file(locate(change_set.workspace, name))
    change_set.expect(name, state_of(now))
    if state_of(now) in (entry.before, entry.after):
        change_set.put(name, entry.before)
        return True
    if now is None:  # The user has deleted it, and the patch with it.
        return True
    if not (entry.before and entry.after):
        return False
    [original] = change_set.store.files([entry.before])
    merged = _merged(now, trial.written.get(name, "").encode(errors="surrogateescape"), original)
    if merged is not None:
        change_set.put(name, FileContent(merged, now.mode))
    return merged is not None


def _merged(edited: FileContent, patched: bytes, original: FileContent) -> bytes | None:
    """Return the edited file without the patch, or None if the two overlap."""
    with tempfile.TemporaryDirectory(prefix="hexacore-") as folder:
        for name, content in (("a", edited.content), ("b", patched), ("c", original.content)):
            Path(folder, name).write_bytes(content)
        try:
            return None if edited.link else git("merge-file", "--stdout", "a", "b", "c", cwd=Path(folder))
        except GitError:
            return None


def _leave_fixers_work(workspace: Workspace, before: str) -> _Withdrawal:
    """Name the files that a killed stack fixer may have rewritten. A person may have edited them too."""
    now = take_snapshot(Context(workspace))
    changed = [change.path for change in changes_between(workspace, before, now)]
    unpin(workspace, "trial")
    account = f"A stack fixer was interrupted, and may have rewritten {name_paths(changed)}; look at it."
    return _Withdrawal(changed, account if changed else "")


def _set(change_set: ChangeSet, name: str, content: bytes | None) -> None:
    if content is None:
        change_set.put(name, None)
    else:
        change_set.write(name, content, even_read_only=True)


def _open_trial(context: Context, written: dict[str, str]) -> TrialRecord:
    trial = TrialRecord(
        run_id=context.run_id,
        pid=os.getpid(),
        process_started=start_time(),
        checkpoint_id=new_id(),
        written=written,
    )
    write_atomically(context.workspace.private_file(*TRIAL_FILE), trial.to_bytes(), sync=True)
    return trial


def _read_trial(workspace: Workspace) -> TrialRecord | None:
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
    _release_room(workspace)
    workspace.private(*TRIAL_FILE).unlink()


def _reserve_room(workspace: Workspace, changes: Sequence[FileChange]) -> None:
    """Set aside what withdrawing the patch will write, in case its checks fill the disk."""
    size = sum(len(change.before or b"") + len(change.after or b"") + _BYTES_PER_FILE for change in changes)
    # Random, since some file systems compress.
    filler = os.urandom(size + _BYTES_FOR_JOURNALS)
    # The store and the workspace may be on different disks.
    for path in (workspace.private_file(*_RESERVE_FILE), workspace.local(*_RESERVE_FILE)):
        write_atomically(path, filler)


def _release_room(workspace: Workspace) -> None:
    for path in (workspace.private(*_RESERVE_FILE), workspace.state(*_RESERVE_FILE)):
        path.unlink(missing_ok=True)

"""A patch that is on disk and not yet judged. Unless it is kept, it goes, even if its process is killed."""

import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from hexacore.models.checkpoints import Intent
from hexacore.models.errors import HexaCoreError
from hexacore.models.findings import FileChange
from hexacore.tasks.fix.refusals import RejectedError
from hexacore.tasks.fix.trial_record import (
    TrialRecord,
    close_trial,
    open_trial,
    read_trial,
    release_room,
    reserve_room,
)
from hexacore.workspace.changes import ChangeSet, changing, record
from hexacore.workspace.checkpoints import find_checkpoint
from hexacore.workspace.context import Context
from hexacore.workspace.disk import refuse_read_only
from hexacore.workspace.files import File, locate, read_file, state_of, stored_file
from hexacore.workspace.git import GitError, git
from hexacore.workspace.locks import workspace_lock
from hexacore.workspace.paths import Workspace
from hexacore.workspace.processes import end_processes_of, is_alive
from hexacore.workspace.snapshots import changes_between, pin, take_snapshot, unpin

_PIN = "trial"
_TOGETHER_SECONDS = 2


@contextmanager
def one_at_a_time(context: Context) -> Iterator[None]:
    """Hold this for a whole attempt. Whatever has not been kept when it ends is withdrawn."""

    def clear() -> None:
        if stuck := withdraw(context.workspace):
            context.progress(f"An unjudged patch may be left in {', '.join(stuck)}, edited since; look at it")

    with workspace_lock(context, "patch", "another patch to be judged"):
        clear()
        try:
            yield
        finally:
            clear()


def settle_abandoned(context: Context) -> None:
    trial = read_trial(context.workspace)
    if trial and not is_alive(trial.pid, trial.process_started):
        with one_at_a_time(context):
            pass


def put_on_trial(context: Context, changes: Sequence[FileChange], label: str) -> str:
    """Apply a patch, and return its checkpoint."""
    with changing(context) as change_set:
        for change in changes:
            file = read_file(path := locate(context.workspace, change.path))
            if (file and file.content) != change.before:
                raise RejectedError(f"{change.path} was edited meanwhile; read it again.")
            refuse_read_only(path, change.path)
            _set(change_set, change.path, change.after)
        written = {one.path: one.after.decode(errors="surrogateescape") for one in changes if one.after}
        trial = open_trial(context, written=written)
        reserve_room(context.workspace, changes)
        try:
            return change_set.commit(label, checkpoint_id=trial.checkpoint_id)
        except GitError:  # The disk's fault, and not the patch's.
            raise
        except HexaCoreError as error:
            raise RejectedError(str(error)) from None


def keep(context: Context) -> None:
    close_trial(context.workspace)


def fold(workspace: Workspace, parts: Sequence[str], whole: str, label: str) -> None:
    """Make the checkpoint `whole` undo these too."""
    with changing(Context(workspace)):
        for part in filter(None, (find_checkpoint(workspace, part) for part in parts)):
            intent = Intent(
                id=part.changes[0],
                checkpoint_id=whole,
                entries=part.entries,
                created_folders=part.created_folders,
            )
            record(workspace, intent, label)


def rewrites_of(
    context: Context, program: Callable[[], None], aims: Sequence[str], reach: Sequence[str], seconds: float
) -> list[FileChange]:
    """Let a program rewrite files, and put them back. It is meant for `aims`, and may write `reach`."""
    changes = _borrow(context, program, aims, reach, seconds)
    if not (edits := [change for change in changes if change.path not in aims]):
        return changes
    # These may be the user's. What a second run does not repeat was not the program's work.
    try:
        again = _borrow(context, program, aims, reach, seconds)
        edits = [one for one in (*again, *changes) if (one in again) != (one in changes)]
    finally:
        if edits:
            _give_back(context.workspace, edits)
    return [change for change in changes if change in again]


def _borrow(
    context: Context, program: Callable[[], None], aims: Sequence[str], reach: Sequence[str], seconds: float
) -> list[FileChange]:
    workspace = context.workspace
    pin(workspace, _PIN, tree := take_snapshot(context))
    open_trial(context, tree=tree, reach=list(aims), nearby=list(reach), until=time.time() + seconds)
    try:
        program()
        return _rewritten(workspace, open_trial(context, tree=tree, reach=list(reach), until=time.time() + 2))
    finally:
        withdraw(workspace)


def _give_back(workspace: Workspace, edits: Sequence[FileChange]) -> None:
    with changing(Context(workspace)) as change_set:
        for edit in edits:
            if (file := read_file(locate(workspace, edit.path))) and file.content == edit.before:
                _set(change_set, edit.path, edit.after)
        change_set.commit("Restore the edits that were made while the stack's fixer ran")


def withdraw(workspace: Workspace) -> list[str]:
    """Undo the open trial. The files returned keep it, because someone has edited the same lines since."""
    if (trial := read_trial(workspace)) is None:
        return []
    if not trial.is_ours:
        end_processes_of(trial.run_id)
    release_room(workspace)
    # A context of its own: this must happen in a run that was cancelled or is out of time too.
    with changing(Context(workspace)) as change_set:
        stuck = _put_back(change_set, trial) if trial.tree else _reverse(change_set, trial)
        close_trial(workspace)
    unpin(workspace, _PIN)
    return stuck


def _reverse(change_set: ChangeSet, trial: TrialRecord) -> list[str]:
    workspace, stuck = change_set.workspace, []
    if (checkpoint := find_checkpoint(workspace, trial.checkpoint_id)) is None:
        return []
    contents = change_set.store.read(one.before.blob for one in checkpoint.entries.values() if one.before)
    for name, entry in checkpoint.entries.items():
        now, before = read_file(locate(workspace, name)), stored_file(entry.before, contents)
        written = trial.written.get(name, "").encode(errors="surrogateescape")
        if now == before or state_of(now) == entry.after:
            change_set.put(name, before)
        elif now is None:  # The user has deleted it, and the patch with it.
            continue
        elif before and entry.after and (merged := _merged(now, written, before)) is not None:
            change_set.put(name, File(merged, now.mode))
        else:
            stuck.append(name)
    change_set.commit(
        f"Roll back {checkpoint.id}: {checkpoint.label}",
        checkpoint_id=trial.undo_id,
        undoes=None if stuck else checkpoint.id,
        vacates=checkpoint.created_folders,
    )
    return stuck


def _merged(edited: File, patched: bytes, original: File) -> bytes | None:
    """The edited file, less the patch."""
    with tempfile.TemporaryDirectory(prefix="hexacore-") as folder:
        for name, content in (("a", edited.content), ("b", patched), ("c", original.content)):
            Path(folder, name).write_bytes(content)
        try:
            return None if edited.link else git("merge-file", "--stdout", "a", "b", "c", cwd=Path(folder))
        except GitError:
            return None


def _put_back(change_set: ChangeSet, trial: TrialRecord) -> list[str]:
    if changes := _rewritten(change_set.workspace, trial):
        for change in changes:
            _set(change_set, change.path, change.before)
        change_set.commit("Put back what the stack's fixer wrote, until it is judged")
    return []


def _rewritten(workspace: Workspace, trial: TrialRecord) -> list[FileChange]:
    changes = changes_between(workspace, str(trial.tree), take_snapshot(Context(workspace)))
    written = {one: locate(workspace, one.path).lstat().st_mtime for one in changes if one.after is not None}
    own = {one: at for one, at in written.items() if one.path in trial.reach and at <= trial.until}
    return [
        one
        for one, at in written.items()
        if one in own
        or (one.path in trial.nearby and any(abs(at - other) < _TOGETHER_SECONDS for other in own.values()))
    ]


def _set(change_set: ChangeSet, name: str, content: bytes | None) -> None:
    if content is None:
        change_set.put(name, None)
    else:
        change_set.write(name, content, even_read_only=True)

"""Shows what has changed since a whole-tree checkpoint, or what a change set changed."""

import os
from collections.abc import Iterator
from pathlib import PurePosixPath

from hexacore.models.checkpoints import CheckpointDiff, ComparedFile, Entry, FileState
from hexacore.models.findings import FileChange
from hexacore.parsers.diffs import write_patch
from hexacore.tasks.rollback.ignored import is_record
from hexacore.tasks.rollback.tree import difference_from
from hexacore.workspace.checkpoints.files import read_file
from hexacore.workspace.checkpoints.history import require_checkpoint
from hexacore.workspace.checkpoints.store import Store
from hexacore.workspace.checkpoints.trees import abridge_if_unreadable
from hexacore.workspace.env_files import is_env_file_name
from hexacore.workspace.git import is_in_repository
from hexacore.workspace.listing import ignored
from hexacore.workspace.paths import Workspace

_IGNORED = "ignored by git, so its contents are not shown"


def diff_checkpoint(workspace: Workspace, checkpoint_id: str) -> CheckpointDiff:
    """Return the changes since a whole-tree checkpoint, or those that any other checkpoint made."""
    checkpoint = require_checkpoint(workspace, checkpoint_id)
    if not checkpoint.whole:
        files = list(_changed_files(workspace, checkpoint.entries))
        return CheckpointDiff(checkpoint_id=checkpoint.id, label=checkpoint.label, files=files)
    difference = difference_from(workspace, checkpoint.whole)
    files = [
        *_changed_files(workspace, difference.entries),
        *(
            _kept_file(workspace, name)
            for name in sorted([*difference.ignored.missing, *difference.ignored.changed])
        ),
    ]
    return CheckpointDiff(
        checkpoint_id=checkpoint.id,
        label=checkpoint.label,
        files=files,
        not_covered=sorted(difference.uncovered) or None,
    )


def _kept_file(workspace: Workspace, name: str) -> ComparedFile:
    status = "modified" if os.path.lexists(workspace.root / name) else "deleted"
    return ComparedFile(path=name, status=status, note="a record" if is_record(name) else _IGNORED)


def _changed_files(workspace: Workspace, entries: dict[str, Entry]) -> Iterator[ComparedFile]:
    entries = {name: entry for name, entry in sorted(entries.items()) if entry.before != entry.after}
    root = workspace.root
    # Git refuses a question about a path behind a link.
    reachable = [name for name in entries if (root / name).parent == (root / name).parent.resolve()]
    private = ignored(root, reachable, in_git=is_in_repository(root))
    for change in _with_contents(workspace, entries):
        entry = entries[change.path]
        file = ComparedFile(path=change.path, status=_status(entry))
        file.note = _IGNORED if entry.ignored or change.path in private else _why_not_shown(entry, change)
        if not file.note:
            file.note, file.diff = _mode_change(entry), write_patch(change) or None
        yield file


def _with_contents(workspace: Workspace, entries: dict[str, Entry]) -> Iterator[FileChange]:
    """Yield both sides of each entry, from the store or else from the disk. None if neither has it."""
    store = Store(workspace)
    blobs = [state.blob for entry in entries.values() for state in (entry.before, entry.after) if state]
    lacking = store.lacking(blobs)
    stored = store.stream(blob for blob in blobs if blob not in lacking)

    def content(name: str, state: FileState | None) -> bytes | None:
        if state is None or state.blob not in lacking:
            return abridge_if_unreadable(next(stored)[1]) if state else None
        on_disk = read_file(workspace.root / name)
        return abridge_if_unreadable(on_disk.content) if on_disk and on_disk.state == state else None

    for name, entry in entries.items():
        yield FileChange(name, content(name, entry.before), content(name, entry.after))


def _why_not_shown(entry: Entry, change: FileChange) -> str | None:
    if is_env_file_name(PurePosixPath(change.path).name):
        # The masker knows today's values, and not those that the checkpoint holds.
        return "an env file, so its contents are not shown"
    if (entry.before and change.before is None) or (entry.after and change.after is None):
        return "its contents are not stored"
    if any(b"\0" in side for side in (change.before, change.after) if side):
        return "binary or too large to show"
    return None


def _status(entry: Entry) -> str:
    if entry.before is None:
        return "added"
    return "modified" if entry.after else "deleted"


def _mode_change(entry: Entry) -> str | None:
    if not (entry.before and entry.after):
        return None
    old, new = ("a link" if state.link else f"mode {state.mode:o}" for state in (entry.before, entry.after))
    return None if old == new else f"was {old}, is {new}"

"""What has changed since a whole-tree checkpoint, or what a change set changed."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from hexacore.models.checkpoints import ChangedFile, CheckpointDiff, Entry, FileState
from hexacore.models.findings import FileChange
from hexacore.parsers.diffs import write_patch
from hexacore.tasks.rollback_tree import difference_from
from hexacore.workspace.abridging import LARGEST_TEXT
from hexacore.workspace.checkpoints import require_checkpoint
from hexacore.workspace.env_files import is_env_file_name
from hexacore.workspace.files import File, read_file
from hexacore.workspace.listing import ignored
from hexacore.workspace.paths import Workspace
from hexacore.workspace.repository import below_git
from hexacore.workspace.store import Store

_IGNORED = "ignored by git, so its contents are not shown"


def diff_checkpoint(workspace: Workspace, checkpoint_id: str) -> CheckpointDiff:
    """Return the changes since a whole-tree checkpoint, or those that any other checkpoint made."""
    checkpoint = require_checkpoint(workspace, checkpoint_id)
    if not checkpoint.whole:
        files = list(_changed_files(workspace, checkpoint.entries))
        return CheckpointDiff(checkpoint_id=checkpoint.id, label=checkpoint.label, files=files)
    found = difference_from(workspace, checkpoint.whole)
    files = [
        *_changed_files(workspace, found.entries),
        *(ChangedFile(path=name, status="deleted", note=_IGNORED) for name in found.ignored.missing),
        *(ChangedFile(path=name, status="modified", note=_IGNORED) for name in found.ignored.changed),
    ]
    return CheckpointDiff(
        checkpoint_id=checkpoint.id,
        label=checkpoint.label,
        files=files,
        not_covered=sorted(found.uncovered) or None,
    )


def _changed_files(workspace: Workspace, entries: dict[str, Entry]) -> Iterator[ChangedFile]:
    entries = {name: entry for name, entry in sorted(entries.items()) if entry.before != entry.after}
    store, root = Store(workspace), workspace.root
    # A rollback's own checkpoint may hold `.env`.
    private = ignored(
        root, [name for name in entries if (root / name).parent.is_dir()], in_git=below_git(root)
    )
    states = [state for entry in entries.values() for state in (entry.before, entry.after) if state]
    lacking = store.lacking(state.blob for state in states)
    stored = store.files(state for state in states if state.blob not in lacking)

    def side(name: str, state: FileState | None) -> File | None:
        if state is None or state.blob not in lacking:
            return next(stored) if state else None
        on_disk = read_file(root / name)
        return on_disk if on_disk and on_disk.state == state else None

    for name, entry in entries.items():
        before, after = side(name, entry.before), side(name, entry.after)
        file = ChangedFile(path=name, status=_status(entry))
        if name in private:
            file.note = _IGNORED
        elif is_env_file_name(PurePosixPath(name).name):
            # The masker knows today's values, and not those that the checkpoint holds.
            file.note = "an env file, so its contents are not shown"
        elif (entry.before and not before) or (entry.after and not after):
            file.note = "its contents are not stored"
        elif not all(_is_text(version.content) for version in (before, after) if version):
            file.note = "binary or too large to show"
        else:
            file.note = _mode_change(entry)
            contents = (version.content if version else None for version in (before, after))
            file.diff = write_patch(FileChange(name, *contents)) or None
        yield file


def _status(entry: Entry) -> str:
    if entry.before is None:
        return "added"
    return "modified" if entry.after else "deleted"


def _is_text(content: bytes) -> bool:
    return len(content) <= LARGEST_TEXT and b"\0" not in content


def _mode_change(entry: Entry) -> str | None:
    if not (entry.before and entry.after):
        return None
    old, new = ("a link" if state.link else f"mode {state.mode:o}" for state in (entry.before, entry.after))
    return None if old == new else f"was {old}, is {new}"

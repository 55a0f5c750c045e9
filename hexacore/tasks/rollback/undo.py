"""Listing checkpoints and undoing one."""

import os
import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import PurePosixPath

from hexacore.models.checkpoints import Checkpoint, Entry, RollbackResult
from hexacore.models.errors import HexaCoreError
from hexacore.workspace.checkpoints.changes import changing
from hexacore.workspace.checkpoints.files import File, file_state, is_folder, locate
from hexacore.workspace.checkpoints.history import (
    applied_checkpoints,
    require_checkpoint,
    rollbacks_in_force,
    save_checkpoint,
)
from hexacore.workspace.checkpoints.journal import remove_empty_folders
from hexacore.workspace.context import Context
from hexacore.workspace.disk import make_folders
from hexacore.workspace.paths import STATE_DIR, Workspace
from hexacore.workspace.runs import running_runs
from hexacore.workspace.stacks import bundled_catalog

_RECORDS = (".git", STATE_DIR)
_FILE_CLOCK_LAG_SECONDS = 0.01


def rollback(
    context: Context, checkpoint_id: str, *, force: bool, paths: list[str] | None, dry_run: bool
) -> RollbackResult:
    workspace = context.workspace
    with changing(context) as changes, _folder_for_rollback(workspace):
        checkpoint = _undoable(workspace, checkpoint_id)
        if checkpoint.whole:
            from hexacore.tasks.rollback.tree import rollback_tree

            return rollback_tree(changes, checkpoint, force=force, paths=paths, dry_run=dry_run)
        chosen = _narrow(workspace, checkpoint, paths)
        current = {name: file_state(locate(workspace, name, chosen)) for name in chosen}
        due = {name: entry for name, entry in sorted(chosen.items()) if current[name] != entry.before}
        conflicts = [name for name, entry in due.items() if current[name] != entry.after or entry.interleaved]
        heir = None if paths else _heir(workspace, checkpoint)
        shared = {name for one in checkpoint.scaffolds for name in one.shared} if heir else set()
        kept = {name: due.pop(name) for name in shared & due.keys()}
        conflicts = [name for name in conflicts if name not in kept]
        due, rules, on_exposure = _without_exposure(workspace, checkpoint, due)
        result = RollbackResult(
            applied=False,
            restored=[name for name, entry in due.items() if entry.before],
            deleted=[name for name, entry in due.items() if not entry.before],
            conflicts=conflicts,
            refused=bool(conflicts) and not force,
            next_actions=on_exposure,
        )
        if kept:
            result.next_actions.append(f"Kept, because other slices need them: {', '.join(sorted(kept))}.")
        if observed := [name for name, entry in due.items() if entry.observed]:
            result.next_actions.append(
                f"These changed while a command step ran: {', '.join(observed[:20])}. "
                "If one of those changes was your own, roll back this rollback's checkpoint to get it back."
            )
        if result.refused:
            result.next_actions = [
                "Nothing was changed: the files in `conflicts` were edited after this checkpoint. "
                "Pass `force` to discard those edits (undoable too), or `paths` to leave them out."
            ]
            if not dry_run:
                result.restored, result.deleted = [], []
        if result.refused or dry_run:
            return result

        for name, entry in due.items():
            changes.put(name, rules.get(name, entry.before), is_ignored=entry.ignored)
            changes.expect(name, current.get(name, entry.after))
        # Before the commit, since both may hold the host's files but one must.
        if heir and kept:
            _hand_over(workspace, checkpoint, kept, heir)
        whole = len(chosen) == len(checkpoint.entries)
        result.checkpoint_id = changes.commit(
            f"Roll back {checkpoint.id}: {checkpoint.label}",
            undoes=checkpoint.id if whole else None,
            spares_ignored=bool(checkpoint.spares_ignored),
            vacates=checkpoint.created_folders,
        )
        result.applied = True
        if not checkpoint.spares_ignored:
            _remove_created_folders(workspace, checkpoint.created_folders, result.deleted)
        return result


def _without_exposure(
    workspace: Workspace, checkpoint: Checkpoint, due: dict[str, Entry]
) -> tuple[dict[str, Entry], dict[str, File], list[str]]:
    """Apply `prevent_exposure` to files that are newer than the checkpoint. Others get their old rules."""
    if not any(PurePosixPath(name).name == ".gitignore" for name in due):
        return due, {}, []
    from hexacore.tasks.rollback.ignored import prevent_exposure
    from hexacore.workspace.checkpoints.ignored import ignored_files
    from hexacore.workspace.checkpoints.scanning import scan

    now = scan(workspace)
    since = datetime.fromisoformat(checkpoint.created_at).timestamp() - _FILE_CLOCK_LAG_SECONDS
    newer = [file.path for file in ignored_files(workspace.root, now.tree) if file.status.st_ctime >= since]
    return prevent_exposure(workspace, now.tree, now, due, newer)


@contextmanager
def _folder_for_rollback(workspace: Workspace) -> Iterator[None]:
    """Create the folder of a workspace that was deleted, and remove it again if nothing is put there."""
    is_deleted = not workspace.root.exists()
    make_folders(workspace.root)
    try:
        yield
    finally:
        if is_deleted and not os.listdir(workspace.root):
            workspace.root.rmdir()


def _heir(workspace: Workspace, checkpoint: Checkpoint) -> Checkpoint | None:
    """The oldest other checkpoint whose slices rely on the host files that this one holds."""
    projects = {(one.project, one.stack) for one in checkpoint.scaffolds}
    shared = {name for one in checkpoint.scaffolds for name in one.shared}
    for other in reversed(applied_checkpoints(workspace)) if shared else ():
        relies = other.created_at > checkpoint.created_at or shared <= other.entries.keys()
        if (
            other.id != checkpoint.id
            and relies
            and any((one.project, one.stack) in projects for one in other.scaffolds)
        ):
            return other
    return None


def _hand_over(
    workspace: Workspace, checkpoint: Checkpoint, kept: dict[str, Entry], heir: Checkpoint
) -> None:
    """The host's files then go with the last slice, in whichever order the slices are rolled back."""
    heir = heir.model_copy(deep=True)
    for name, entry in kept.items():
        heir.entries[name] = heir.entries.get(name, entry).model_copy(update={"before": entry.before})
    heir.scaffolds[0].shared += kept
    heir.created_folders += checkpoint.created_folders
    save_checkpoint(workspace, heir)


def _undoable(workspace: Workspace, checkpoint_id: str) -> Checkpoint:
    checkpoint = require_checkpoint(workspace, checkpoint_id)
    # A whole tree is a place to return to, as often as one likes.
    if not checkpoint.whole and (undo := rollbacks_in_force(workspace).get(checkpoint_id)):
        raise HexaCoreError(f"{checkpoint_id} is rolled back already; roll back {undo} to bring it back.")
    for run in running_runs(workspace):
        if run.checkpoint_id == checkpoint_id:
            raise HexaCoreError(
                f"Run {run.run_id} is still adding to this checkpoint; wait, or cancel_run first."
            )
    return checkpoint


def _narrow(workspace: Workspace, checkpoint: Checkpoint, paths: list[str] | None) -> dict[str, Entry]:
    if paths is None:
        return checkpoint.entries
    chosen: dict[str, Entry] = {}
    for path in paths:
        wanted = path if path in checkpoint.entries else workspace.relative(workspace.resolve(path))
        below = {
            name: entry
            for name, entry in checkpoint.entries.items()
            if PurePosixPath(name).is_relative_to(wanted)
        }
        if not below:
            raise HexaCoreError(
                f"{checkpoint.id} changed nothing in {path!r}; list_checkpoints shows its files."
            )
        chosen |= below
    return chosen


def _remove_created_folders(workspace: Workspace, folders: list[str], deleted: list[str]) -> None:
    """A folder goes unless the user has put something in it. What tools cached there does not count.

    A name such as `bin` or `target` means a cache only beside its stack's manifest, which has just gone.
    """
    stacks = bundled_catalog().stacks.values()
    unmistakable = {name for stack in stacks for name in stack.caches if name.startswith((".", "__"))}
    beside_a_manifest: dict[str, set[str]] = defaultdict(set)
    for path in map(PurePosixPath, deleted):
        for stack in stacks:
            if any(map(path.match, stack.detect.files)):
                beside_a_manifest[str(path.parent)].update(stack.caches)

    for name in sorted({*folders, *beside_a_manifest}, key=lambda name: -len(PurePosixPath(name).parts)):
        folder = workspace.root if name == "." else locate(workspace, name)
        left = [path for path in folder.iterdir() if path.name not in _RECORDS] if is_folder(folder) else []
        # In a folder that was there before, `bin` may be the user's, and just as old.
        caches = unmistakable | beside_a_manifest[name] - (set() if name in folders else {"bin"})
        if all(path.name in caches and is_folder(path) for path in left):
            for cache in left:
                shutil.rmtree(cache, ignore_errors=True)
            remove_empty_folders(workspace, {name}.intersection(folders))

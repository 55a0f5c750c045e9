"""Rolls back a checkpoint.

The checkpoint of a change set, such as a scaffold or a patch, is undone here, file by file. One of the whole
tree is handed to `tree.rollback_tree`.
"""

import os
import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path, PurePosixPath

from hexacore.models.checkpoints import Checkpoint, Entry, FileState, RollbackResult
from hexacore.models.errors import HexaCoreError
from hexacore.tasks.rollback.ignored import RollbackPlan, plan_without_exposure
from hexacore.tasks.rollback.tree import rollback_tree
from hexacore.workspace.checkpoints.changes import ChangeSet, changing
from hexacore.workspace.checkpoints.files import file_state, is_folder, locate
from hexacore.workspace.checkpoints.history import (
    applied_checkpoints,
    require_checkpoint,
    rollbacks_in_force,
    save_checkpoint,
)
from hexacore.workspace.checkpoints.ignored import ignored_files
from hexacore.workspace.checkpoints.journal import remove_empty_folders
from hexacore.workspace.checkpoints.scanning import scan
from hexacore.workspace.checkpoints.snapshot_limits import is_rule_file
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
    """Undo a checkpoint, or only its `paths`. Later edits to its files are lost only with `force`."""
    with changing(context) as changes, _folder_for_rollback(context.workspace):
        checkpoint = _undoable(context.workspace, checkpoint_id)
        undo = rollback_tree if checkpoint.whole else _rollback_change_set
        return undo(changes, checkpoint, force=force, paths=paths, dry_run=dry_run)


def _rollback_change_set(
    changes: ChangeSet, checkpoint: Checkpoint, *, force: bool, paths: list[str] | None, dry_run: bool
) -> RollbackResult:
    workspace = changes.workspace
    chosen = _entries_within(workspace, checkpoint, paths)
    on_disk = {name: file_state(locate(workspace, name, chosen)) for name in chosen}
    to_undo = {name: entry for name, entry in sorted(chosen.items()) if on_disk[name] != entry.before}
    heir = None if paths else _heir(workspace, checkpoint)
    kept = {name: to_undo.pop(name) for name in _shared_files(checkpoint) & to_undo.keys()} if heir else {}
    plan = _plan(workspace, checkpoint, to_undo)
    result = _preview(plan, sorted(kept), _conflicts(to_undo, on_disk), force=force, dry_run=dry_run)
    if result.refused or dry_run:
        return result

    plan.stage(changes)
    for name, entry in plan.entries.items():
        changes.expect(name, on_disk.get(name, entry.after))
    # Before the commit: after a crash both checkpoints may hold the shared files, but one must.
    if heir and kept:
        _hand_over(workspace, checkpoint, kept, heir)
    result.checkpoint_id = changes.commit(
        f"Roll back {checkpoint.id}: {checkpoint.label}",
        undoes=checkpoint.id if len(chosen) == len(checkpoint.entries) else None,
        spares_ignored=bool(checkpoint.spares_ignored),
        vacates=checkpoint.created_folders,
    )
    result.applied = True
    if not checkpoint.spares_ignored:
        _remove_created_folders(workspace, checkpoint.created_folders, plan)
    return result


def _conflicts(entries: dict[str, Entry], on_disk: dict[str, FileState | None]) -> list[str]:
    """Return the files that someone else has edited, after the checkpoint or between its changes."""
    return [name for name, entry in entries.items() if on_disk[name] != entry.after or entry.interleaved]


def _plan(workspace: Workspace, checkpoint: Checkpoint, entries: dict[str, Entry]) -> RollbackPlan:
    """Plan the rollback so that new ignored files stay ignored. Older ones get their old rules back."""
    if not any(map(is_rule_file, entries)):
        return RollbackPlan(entries, {}, [])
    now = scan(workspace)
    since = datetime.fromisoformat(checkpoint.created_at).timestamp() - _FILE_CLOCK_LAG_SECONDS
    newer = [file.path for file in ignored_files(workspace.root, now.tree) if file.status.st_ctime >= since]
    return plan_without_exposure(workspace, now.tree, now, entries, newer)


def _preview(
    plan: RollbackPlan, kept: list[str], conflicts: list[str], *, force: bool, dry_run: bool
) -> RollbackResult:
    """Return the result of a rollback that is not yet applied, or that is refused."""
    result = RollbackResult(applied=False, restored=plan.restored, deleted=plan.deleted, conflicts=conflicts)
    if conflicts and not force:
        result.refused = True
        result.next_actions = [
            "Nothing was changed: the files in `conflicts` were edited after this checkpoint. "
            "Pass `force` to discard those edits (undoable too), or `paths` to leave them out."
        ]
        if not dry_run:
            result.restored, result.deleted = [], []
        return result
    result.next_actions = [*plan.advice]
    if kept:
        result.next_actions.append(f"Kept, because other slices need them: {', '.join(kept)}.")
    if observed := [name for name, entry in plan.entries.items() if entry.observed]:
        result.next_actions.append(
            f"These changed while a command step ran: {', '.join(observed[:20])}. "
            "If one of those changes was your own, roll back this rollback's checkpoint to get it back."
        )
    return result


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


def _shared_files(checkpoint: Checkpoint) -> set[str]:
    """Return the files that a checkpoint's scaffolds created for all of their project's slices."""
    return {name for scaffold in checkpoint.scaffolds for name in scaffold.shared}


def _heir(workspace: Workspace, checkpoint: Checkpoint) -> Checkpoint | None:
    """Return the oldest other checkpoint whose slices rely on this one's shared files."""
    if not (shared := _shared_files(checkpoint)):
        return None
    projects = {(scaffold.project, scaffold.stack) for scaffold in checkpoint.scaffolds}
    for other in reversed(applied_checkpoints(workspace)):
        in_same_project = any((scaffold.project, scaffold.stack) in projects for scaffold in other.scaffolds)
        relies = other.created_at > checkpoint.created_at or shared <= other.entries.keys()
        if other.id != checkpoint.id and in_same_project and relies:
            return other
    return None


def _hand_over(
    workspace: Workspace, checkpoint: Checkpoint, kept: dict[str, Entry], heir: Checkpoint
) -> None:
    """Add the shared files to the heir, so that they go with whichever slice is rolled back last."""
    heir = heir.model_copy(deep=True)
    for name, entry in kept.items():
        heir.entries[name] = heir.entries.get(name, entry).model_copy(update={"before": entry.before})
    heir.scaffolds[0].shared += kept
    heir.created_folders += checkpoint.created_folders
    save_checkpoint(workspace, heir)


def _undoable(workspace: Workspace, checkpoint_id: str) -> Checkpoint:
    """Return a checkpoint, or raise if it is rolled back already or still being written."""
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


def _entries_within(
    workspace: Workspace, checkpoint: Checkpoint, paths: list[str] | None
) -> dict[str, Entry]:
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


def _remove_created_folders(workspace: Workspace, created: list[str], plan: RollbackPlan) -> None:
    """Remove the folders that a checkpoint created, unless they hold anything but tools' caches.

    A project's folder that was there before stays. It loses its caches if its manifest and all else is gone.
    """
    stacks = bundled_catalog().stacks.values()
    cache_anywhere = {name for stack in stacks for name in stack.caches if name.startswith((".", "__"))}
    caches_in = _caches_beside_manifests(plan.deleted)
    deepest_first = sorted({*created, *caches_in}, key=lambda name: -len(PurePosixPath(name).parts))
    for name in deepest_first:
        # A link may have come back in the place of a folder above, and must not be followed.
        folder = workspace.root if name == "." else locate(workspace, name, plan.entries)
        if name not in created:
            caches_in[name].discard("bin")  # It may be the user's, and as old as the folder.
        if _remove_caches_if_alone(folder, cache_anywhere | caches_in[name]):
            remove_empty_folders(workspace, {name}.intersection(created))


def _caches_beside_manifests(deleted: list[str]) -> dict[str, set[str]]:
    """Return the names of caches for each folder that has lost a manifest.

    A name such as `bin` or `target` means a cache only beside its stack's manifest.
    """
    caches: dict[str, set[str]] = defaultdict(set)
    for path in map(PurePosixPath, deleted):
        for stack in bundled_catalog().stacks.values():
            if any(map(path.match, stack.detect.files)):
                caches[str(path.parent)].update(stack.caches)
    return caches


def _remove_caches_if_alone(folder: Path, caches: set[str]) -> bool:
    """Delete a folder's caches if it holds nothing else but records. Return whether it held nothing else."""
    contents = [path for path in folder.iterdir() if path.name not in _RECORDS] if is_folder(folder) else []
    if not all(path.name in caches and is_folder(path) for path in contents):
        return False
    for cache in contents:
        shutil.rmtree(cache, ignore_errors=True)
    return True

"""Rolls back to a checkpoint of the whole tree, by comparing its snapshot with the disk."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import filterfalse
from pathlib import PurePosixPath

from hexacore.models.checkpoints import Checkpoint, Entry, Head, RollbackResult, WholeTree
from hexacore.models.errors import HexaCoreError
from hexacore.models.text import name_paths
from hexacore.tasks.rollback.ignored import (
    IgnoredChanges,
    RollbackPlan,
    compare_kept,
    is_record,
    kept_tree,
    plan_without_exposure,
    restoring_entries,
    side_files,
)
from hexacore.workspace.checkpoints.changes import ChangeSet
from hexacore.workspace.checkpoints.files import is_folder
from hexacore.workspace.checkpoints.ignored import ignored_files
from hexacore.workspace.checkpoints.scanning import TreeScan, is_setting, scan
from hexacore.workspace.checkpoints.snapshot_limits import NOT_COVERED, entries_between, unstored, was_ignored
from hexacore.workspace.checkpoints.snapshots import stored_tree
from hexacore.workspace.checkpoints.trees import Tree
from hexacore.workspace.git import read_head, tracked_below
from hexacore.workspace.listing import ignored
from hexacore.workspace.paths import Workspace


@dataclass
class TreeDifference:
    """How the disk differs from a whole-tree checkpoint."""

    then: Tree
    now: TreeScan
    kept: Tree
    """The ignored files that the checkpoint kept."""
    entries: dict[str, Entry]
    """The covered files that differ. `before` is the checkpoint's side."""
    ignored: IgnoredChanges
    hidden: set[str]
    """Files that look new or changed, but that git ignores or did then."""
    uncovered: set[str]
    """What a snapshot can't hold, such as a nested repository. A folder ends with `/`."""


@dataclass
class _Selection:
    """The part of the tree that a rollback is asked for."""

    paths: list[PurePosixPath] | None
    """None for all of it."""

    def includes(self, name: str) -> bool:
        """Return whether a file is within the paths, or a folder, which ends with `/`, overlaps them."""
        if self.paths is None:
            return True
        path = PurePosixPath(name)
        holds_one = name.endswith("/") and any(named.is_relative_to(path) for named in self.paths)
        return holds_one or any(map(path.is_relative_to, self.paths))


def difference_from(workspace: Workspace, whole: WholeTree) -> TreeDifference:
    """Scan the workspace, and compare it with a checkpoint."""
    then, now = stored_tree(workspace, whole.tree), scan(workspace)
    kept = kept_tree(workspace, whole, then)
    nested = tuple(sorted({f"{folder}/" for folder in (*whole.nested, *now.nested)}))
    differing = entries_between(then, now.tree)
    entries = {name: entry for name, entry in differing.items() if not name.startswith(nested)}
    for name in side_files(kept.files):  # They go with their database, even if git does not ignore them.
        entries.pop(name, None)
    hidden = _ignored_among(workspace, whole, then, now, entries) | (entries.keys() & kept.files.keys())
    kept = kept.with_changes({name: None for name in kept.files if name.startswith(nested)})
    return TreeDifference(
        then=then,
        now=now,
        kept=kept,
        entries={name: entry for name, entry in entries.items() if name not in hidden},
        ignored=compare_kept(workspace, kept),
        hidden=hidden,
        uncovered={*nested, *unstored(then), *unstored(now.tree), *whole.not_kept},
    )


def rollback_tree(
    changes: ChangeSet, checkpoint: Checkpoint, *, force: bool, paths: list[str] | None, dry_run: bool
) -> RollbackResult:
    """Go back to a whole-tree checkpoint, or without `force` only say what that would change."""
    assert checkpoint.whole
    workspace, whole = changes.workspace, checkpoint.whole
    difference = difference_from(workspace, whole)
    selection = _Selection(
        None if paths is None else [_name_of(workspace, path, difference) for path in paths]
    )
    entries = _entries_to_undo(workspace, difference, selection)
    blocked = {name for name in entries if _is_blocked(workspace, name, entries)}
    plan = _plan(workspace, difference, {name: entries[name] for name in entries if name not in blocked})
    uncovered = set(filter(selection.includes, difference.uncovered))
    result = RollbackResult(
        warning=_moved_head_warning(checkpoint.head, read_head(workspace.root)),
        applied=force and not dry_run,
        restored=plan.restored,
        deleted=plan.deleted,
        conflicts=[name for name, entry in plan.entries.items() if entry.after],
        not_covered=sorted(uncovered | blocked),
        refused=bool(plan.entries) and not force,
    )
    result.next_actions = [
        *_advice(result, sorted(blocked), has_uncovered=bool(uncovered)),
        *_advice_on_ignored(workspace, difference, selection, plan.entries),
        *plan.advice,
    ]
    if result.applied and plan.entries:
        result.checkpoint_id = _apply(changes, checkpoint, difference, plan, is_partial=paths is not None)
    return result


def _entries_to_undo(
    workspace: Workspace, difference: TreeDifference, selection: _Selection
) -> dict[str, Entry]:
    """Return the changes within the selection, to covered files and to ignored ones."""
    then, named = difference.then, selection.paths or []
    # A file that has taken the place of a folder on the way has to go too.
    obstacles = {str(parent) for path in named for parent in path.parents} - then.files.keys()
    entries = {
        name: entry
        for name, entry in difference.entries.items()
        if name in obstacles or selection.includes(name)
    }
    # Naming a folder of source files is not asking to overwrite the database in it.
    explicit = _Selection([path for path in named if path.parts and f"{path}/" not in then.folders])
    missing, changed = difference.ignored
    ignored_names = {*filter(selection.includes, missing), *filter(explicit.includes, changed)}
    return dict(sorted((entries | restoring_entries(workspace, difference.kept, ignored_names)).items()))


def _plan(workspace: Workspace, difference: TreeDifference, entries: dict[str, Entry]) -> RollbackPlan:
    """Plan the rollback so that whatever git ignores, or did at the checkpoint, stays ignored."""
    private = {file.path for file in ignored_files(workspace.root, difference.now.tree)}
    private |= entries.keys() & difference.kept.files.keys()
    private |= set(filterfalse(is_setting, difference.hidden))
    return plan_without_exposure(workspace, difference.then, difference.now, entries, private)


def _apply(
    changes: ChangeSet,
    checkpoint: Checkpoint,
    difference: TreeDifference,
    plan: RollbackPlan,
    *,
    is_partial: bool,
) -> str:
    """Write and delete the plan's files, and return the id of the checkpoint that undoes that."""
    assert checkpoint.whole
    plan.stage(changes)
    for name in sorted(plan.entries.keys() & difference.ignored.missing):
        changes.expect(name, None)
    parents = {str(parent) for name in plan.deleted for parent in PurePosixPath(name).parents[:-1]}
    new_folders = {folder for folder in parents if f"{folder}/" not in difference.then.folders}
    with _closing_new_folders(changes.workspace, checkpoint.whole, difference):
        return changes.commit(
            f"Roll back {checkpoint.id}: {checkpoint.label}",
            undoes=None if is_partial else checkpoint.id,
            spares_ignored=True,
            vacates=new_folders - set(checkpoint.whole.folders),
        )


@contextmanager
def _closing_new_folders(
    workspace: Workspace, whole: WholeTree, difference: TreeDifference
) -> Iterator[None]:
    """Close the folders that the block brings back to other users, if they were closed before."""
    is_rebuilt = not difference.now.tree.files  # A deleted workspace has its own folder again by now.
    absent = [name for name in whole.closed if is_rebuilt or not (workspace.root / name).exists()]
    yield
    for name in absent:
        if is_folder(folder := workspace.root / name):
            folder.chmod(whole.closed[name])


def _advice_on_ignored(
    workspace: Workspace, difference: TreeDifference, selection: _Selection, entries: dict[str, Entry]
) -> list[str]:
    left = [
        name
        for name in difference.ignored.changed
        if entries.keys().isdisjoint([name, *side_files([name])]) and selection.includes(name)
    ]
    advice = []
    if files := name_paths([*filterfalse(is_record, left)]):
        advice.append(
            f"These ignored files have changed and are left as they are: {files}. "
            "To restore one, name it in `paths`."
        )
    if records := name_paths([*filter(is_record, left)]):
        advice.append(f"These records were deleted since: {records}. To bring one back, name it in `paths`.")
    # An ignored file is in the tree once git tracks it, or once its rule is gone.
    in_view = difference.now.tree.files.keys() & difference.kept.files.keys() - difference.then.files.keys()
    if tracked := name_paths(in_view.intersection(tracked_below(workspace.root, ".")) if in_view else ()):
        advice.append(f"Git ignored {tracked}, and tracks it now; untrack it with `git rm --cached`.")
    return advice


def _ignored_among(
    workspace: Workspace, whole: WholeTree, then: Tree, now: TreeScan, entries: dict[str, Entry]
) -> set[str]:
    """Return the paths that look changed and that git ignores, or did at the checkpoint."""
    added = [name for name, entry in entries.items() if not entry.before]
    # Settings are in the tree even where git ignores them.
    settings = [name for name in entries if is_setting(name)]
    # The rule may have been in no file of the tree: the user's own, or one in a folder above.
    files, folders = set(whole.ignored), tuple(name for name in whole.ignored if name.endswith("/"))
    return (
        {name for name in added if name in files or name.startswith(folders)}
        | was_ignored(workspace, then, whole.excludes, added)
        | ignored(workspace.root, added, in_git=now.in_git, even_tracked=True)
        | ignored(workspace.root, settings, in_git=now.in_git)
    )


def _is_blocked(workspace: Workspace, name: str, entries: dict[str, Entry]) -> bool:
    """Return whether a file is missing, and something that the rollback may not touch is in its way."""
    if entries[name].after:
        return False
    for path in [*reversed(PurePosixPath(name).parents[:-1]), PurePosixPath(name)]:
        if not is_folder(there := workspace.root / path):
            return os.path.lexists(there) and not (str(path) in entries and entries[str(path)].after)
    return any(
        not is_folder(inner) and workspace.relative(inner) not in entries for inner in there.rglob("*")
    )


def _name_of(workspace: Workspace, path: str, difference: TreeDifference) -> PurePosixPath:
    """Return the tree's name for a path that the user gave. A link means itself, not what it leads to."""

    def is_known(name: str) -> bool:
        trees = (difference.then, difference.now.tree, difference.kept)
        is_in_a_tree = any(name in tree.files or f"{name}/" in tree.folders for tree in trees)
        return name == "." or is_in_a_tree or not difference.uncovered.isdisjoint({name, f"{name}/"})

    name = str(PurePosixPath(path))
    if not is_known(name):
        name = workspace.relative(workspace.resolve(path.replace("\\", "/")))
    if not path or not is_known(name):
        raise HexaCoreError(
            f"{path!r} is in neither the checkpoint nor today's tree; name a file that it covers."
        )
    return PurePosixPath(name)


def _moved_head_warning(then: Head | None, now: Head | None) -> str | None:
    if then == now or now is None or (then is None and now.commit is None):
        return None

    def place(head: Head | None) -> str:
        if head is None or head.commit is None:
            return f"{head.branch} with no commit" if head else "no repository"
        return f"{head.branch or 'a detached HEAD'} at {head.commit[:10]}"

    return (
        f"HEAD has moved since this checkpoint, from {place(then)} to {place(now)}. Going back reverts the "
        "files that those commits changed, which may be other people's work; the commits themselves stay."
    )


def _advice(result: RollbackResult, blocked: list[str], *, has_uncovered: bool) -> list[str]:
    advice = [result.warning] if result.warning else []
    if result.refused:
        advice.append(
            "Nothing was changed: going back discards all later work on the files in `restored` and "
            "`deleted`. Pass `force` to do it (undoable too), and `paths` to narrow it."
        )
    elif not (result.restored or result.deleted):
        advice.append("There is nothing to roll back: the covered files are as they were.")
    if blocked:
        advice.append(
            "Left as they are, because git ignores them now or what is in their way: "
            f"{name_paths(blocked)}. Roll back again once it doesn't."
        )
    return [*advice, NOT_COVERED] if has_uncovered else advice

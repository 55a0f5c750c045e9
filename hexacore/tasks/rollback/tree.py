"""Going back to a checkpoint of the whole tree."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import filterfalse
from pathlib import PurePosixPath

from hexacore.models.checkpoints import Checkpoint, Entry, Head, RollbackResult, WholeTree
from hexacore.models.errors import HexaCoreError
from hexacore.tasks.rollback.ignored import (
    IgnoredChanges,
    compare_kept,
    is_record,
    kept_tree,
    prevent_exposure,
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
from hexacore.workspace.context import name_paths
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


def difference_from(workspace: Workspace, whole: WholeTree) -> TreeDifference:
    then, now = stored_tree(workspace, whole.tree), scan(workspace)
    kept = kept_tree(workspace, whole, then)
    nested = tuple(sorted({f"{folder}/" for folder in (*whole.nested, *now.nested)}))
    entries = _outside(entries_between(then, now.tree), nested)
    for name in side_files(kept.files):  # They go with their database, even if git does not ignore them.
        entries.pop(name, None)
    hidden = _ignored(workspace, whole, then, now, entries) | (entries.keys() & kept.files.keys())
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
    found = difference_from(workspace, whole)
    wanted = None if paths is None else [_name_of(workspace, path, found) for path in paths]
    due = _due(workspace, found, wanted)
    blocked = {name for name, entry in due.items() if not entry.after and _is_blocked(workspace, name, due)}
    due = {name: entry for name, entry in due.items() if name not in blocked}
    private = {file.path for file in ignored_files(workspace.root, found.now.tree)}
    private |= {*(due.keys() & found.kept.files.keys()), *filterfalse(is_setting, found.hidden)}
    due, rules, on_exposure = prevent_exposure(workspace, found.then, found.now, due, private)
    uncovered = {name for name in found.uncovered if wanted is None or _is_within(wanted, name)}
    result = RollbackResult(
        warning=_moved(checkpoint.head, read_head(workspace.root)),
        applied=force and not dry_run,
        restored=[name for name, entry in due.items() if entry.before],
        deleted=[name for name, entry in due.items() if not entry.before],
        conflicts=[name for name, entry in due.items() if entry.after],
        not_covered=sorted({*uncovered, *blocked}),
        refused=bool(due) and not force,
    )
    result.next_actions = [
        *_advice(result, sorted(blocked), has_uncovered=bool(uncovered)),
        *_advice_on_ignored(workspace, found, wanted, due),
        *on_exposure,
    ]
    if result.applied and due:
        for name, entry in due.items():
            changes.put(name, rules.get(name, entry.before), is_ignored=entry.ignored)
            if name in found.ignored.missing:
                changes.expect(name, None)
        emptied = {str(parent) for name in result.deleted for parent in PurePosixPath(name).parents[:-1]}
        with _closing_new_folders(workspace, whole, found):
            result.checkpoint_id = changes.commit(
                f"Roll back {checkpoint.id}: {checkpoint.label}",
                undoes=checkpoint.id if paths is None else None,
                spares_ignored=True,
                vacates={folder for folder in emptied if f"{folder}/" not in found.then.folders}
                - {*whole.folders},
            )
    return result


@contextmanager
def _closing_new_folders(workspace: Workspace, whole: WholeTree, found: TreeDifference) -> Iterator[None]:
    """Close the folders that the block brings back to other users, if they were closed before."""
    is_rebuilt = not found.now.tree.files  # A deleted workspace has its own folder again by now.
    absent = [name for name in whole.closed if is_rebuilt or not (workspace.root / name).exists()]
    yield
    for name in absent:
        if is_folder(folder := workspace.root / name):
            folder.chmod(whole.closed[name])


def _due(workspace: Workspace, found: TreeDifference, wanted: list[PurePosixPath] | None) -> dict[str, Entry]:
    """Return the changes to take back: all of them, or those that the named paths call for."""
    entries, (missing, changed) = found.entries, found.ignored
    chosen = set(missing)
    if wanted is not None:
        # A file that has taken the place of a folder on the way has to go too.
        obstacles = {str(parent) for path in wanted for parent in path.parents} - found.then.files.keys()
        entries = {name: entries[name] for name in entries if name in obstacles or _is_within(wanted, name)}
        # Naming a folder of source files is not asking to overwrite the database in it.
        named = [path for path in wanted if path.parts and f"{path}/" not in found.then.folders]
        chosen = {name for name in missing if _is_within(wanted, name)}
        chosen |= {name for name in changed if _is_within(named, name)}
    return dict(sorted((entries | restoring_entries(workspace, found.kept, chosen)).items()))


def _advice_on_ignored(
    workspace: Workspace, found: TreeDifference, wanted: list[PurePosixPath] | None, due: dict[str, Entry]
) -> list[str]:
    left = [
        name
        for name in found.ignored.changed
        if due.keys().isdisjoint([name, *side_files([name])]) and (wanted is None or _is_within(wanted, name))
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
    in_view = found.now.tree.files.keys() & found.kept.files.keys() - found.then.files.keys()
    if tracked := name_paths(in_view.intersection(tracked_below(workspace.root, ".")) if in_view else ()):
        advice.append(f"Git ignored {tracked}, and tracks it now; untrack it with `git rm --cached`.")
    return advice


def _outside(entries: dict[str, Entry], folders: tuple[str, ...]) -> dict[str, Entry]:
    return {name: entry for name, entry in entries.items() if not name.startswith(folders)}


def _ignored(
    workspace: Workspace, whole: WholeTree, then: Tree, now: TreeScan, due: dict[str, Entry]
) -> set[str]:
    """The paths that look changed and that git ignores, or did at the checkpoint."""
    added = [name for name, entry in due.items() if not entry.before]
    # Settings are in the tree even where git ignores them.
    settings = [name for name in due if is_setting(name)]
    # The rule may have been in no file of the tree: the user's own, or one in a folder above.
    files, folders = set(whole.ignored), tuple(name for name in whole.ignored if name.endswith("/"))
    return (
        {name for name in added if name in files or name.startswith(folders)}
        | was_ignored(workspace, then, whole.excludes, added)
        | ignored(workspace.root, added, in_git=now.in_git, even_tracked=True)
        | ignored(workspace.root, settings, in_git=now.in_git)
    )


def _is_blocked(workspace: Workspace, name: str, due: dict[str, Entry]) -> bool:
    """Whether something that the rollback may not touch is where a file has to go."""
    for path in [*reversed(PurePosixPath(name).parents[:-1]), PurePosixPath(name)]:
        if not is_folder(there := workspace.root / path):
            return os.path.lexists(there) and not (str(path) in due and due[str(path)].after)
    return any(not is_folder(one) and workspace.relative(one) not in due for one in there.rglob("*"))


def _name_of(workspace: Workspace, path: str, found: TreeDifference) -> PurePosixPath:
    """A link or a folder that is named is itself meant, wherever it leads today."""

    def is_known(name: str) -> bool:
        trees = (found.then, found.now.tree, found.kept)
        is_in_a_tree = any(name in tree.files or f"{name}/" in tree.folders for tree in trees)
        return name == "." or is_in_a_tree or not found.uncovered.isdisjoint({name, f"{name}/"})

    name = str(PurePosixPath(path))
    if not is_known(name):
        name = workspace.relative(workspace.resolve(path.replace("\\", "/")))
    if not path or not is_known(name):
        raise HexaCoreError(
            f"{path!r} is in neither the checkpoint nor today's tree; name a file that it covers."
        )
    return PurePosixPath(name)


def _is_within(wanted: list[PurePosixPath], name: str) -> bool:
    path = PurePosixPath(name)
    return any(
        path.is_relative_to(one) or (name.endswith("/") and one.is_relative_to(path)) for one in wanted
    )


def _moved(then: Head | None, now: Head | None) -> str | None:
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

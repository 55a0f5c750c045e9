"""The journal of the change set that is being applied, from which any process can finish or undo it."""

import os
import shutil
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from pydantic import Field

from hexacore.models.checkpoints import Entry, FileState, Intent
from hexacore.models.errors import HexaCoreError, explain
from hexacore.models.text import name_paths
from hexacore.workspace.checkpoints.files import (
    EditedError,
    file_state,
    is_folder,
    locate,
    make_way,
    put_file,
    read_file,
    refuse_if_edited,
)
from hexacore.workspace.checkpoints.history import add_to_checkpoint, find_checkpoint
from hexacore.workspace.checkpoints.store import Store
from hexacore.workspace.checkpoints.trees import is_unsafe_path
from hexacore.workspace.context import ID_PATTERN, note_recovery
from hexacore.workspace.disk import TEMPORARY_PREFIX, make_private_folder, write_atomically
from hexacore.workspace.git import committed_since, matching_head
from hexacore.workspace.paths import INTENT_FILE, Workspace


class Journal(Intent):
    """The record on disk of a change set that is being applied."""

    id: str = Field(pattern=ID_PATTERN)
    label: str = "A change"
    vacated_folders: list[str] = Field(default_factory=list)
    """Folders to remove if the change leaves them empty."""


def open_journal(workspace: Workspace, journal: Journal) -> None:
    write_atomically(workspace.private_file(*INTENT_FILE), journal.to_bytes(), sync=True)


def in_order_of_change(entries: Mapping[str, Entry]) -> list[str]:
    """Return the paths in the order in which they change. Undoing goes the other way.

    Removals come first: a file may take a folder's place, and a folder a file's.
    """
    return sorted(entries, key=lambda name: entries[name].after is not None)


def link_backups(workspace: Workspace, journal: Journal, paths: dict[str, Path]) -> None:
    """Hard-link each old file, so that putting it back takes no room on a disk that is full."""
    # Where there are no hard links, the store has the contents.
    with suppress(OSError, HexaCoreError):
        if backups := _backups(workspace, journal):
            make_private_folder(workspace.local(*_backup_folder(journal)))
        for name, backup in backups.items():
            with suppress(OSError):
                os.link(paths[name], backup)


def close_journal(store: Store, journal: Journal) -> list[str]:
    """Keep the change set if its checkpoint has it, else undo it. Return the files that were put back."""
    workspace, undone = store.workspace, []
    if _is_recorded(workspace, journal):
        remove_empty_folders(workspace, journal.vacated_folders)
    else:
        try:
            undone = _undo(store, journal)
        except OSError as error:
            if TEMPORARY_PREFIX in str(error.filename):  # Its name would mean nothing to the user.
                error.filename = os.path.dirname(error.filename)
            raise HexaCoreError(f"An interrupted change can't be undone yet: {explain(error)}") from None
    with suppress(HexaCoreError):
        shutil.rmtree(workspace.state(*_backup_folder(journal)), ignore_errors=True)
    workspace.private(*INTENT_FILE).unlink()
    return undone


def close_abandoned(store: Store) -> None:
    """Settle the change set of a killed process. The caller holds the write lock, so none other is open."""
    workspace = store.workspace
    if not (journal := _read_journal(workspace)):
        return
    if _is_recorded(workspace, journal):
        close_journal(store, journal)
        return
    interrupted = f'"{journal.label}" was interrupted'
    states = _states_on_disk(workspace, journal)
    applied = {name: entry for name, entry in journal.entries.items() if states[name] == entry.after}
    if reason := _reason_to_leave(workspace, journal, states):
        add_to_checkpoint(
            workspace, journal.model_copy(update={"entries": applied}), f"{journal.label} (interrupted)"
        )
        close_journal(store, journal)
        note_recovery(
            workspace,
            f"{interrupted} after {len(applied)} of {len(states)} files. It was left as it is, since "
            f"{reason}; rolling back {journal.checkpoint_id} undoes it.",
        )
        return
    undone = close_journal(store, journal)
    edited = [
        name for name, entry in journal.entries.items() if states[name] not in (entry.before, entry.after)
    ]
    outcome = f"It was undone in {name_paths(undone)}." if undone else "No file had to be put back."
    left = f" Left as edited since: {name_paths(edited)}." if edited else ""
    note_recovery(workspace, f"{interrupted}. {outcome}{left}")


def _reason_to_leave(
    workspace: Workspace, journal: Journal, states: dict[str, FileState | None]
) -> str | None:
    """Return why undoing an interrupted change would undo the user's own work, if it would."""
    entries = journal.entries
    if committed := committed_since(workspace.root, journal.head, entries):
        # The commit may rely on the other files, so they stay too.
        return f"{name_paths(committed)} has been committed"
    unedited = [
        name
        for name in in_order_of_change(entries)
        if states[name] in (entries[name].before, entries[name].after)
    ]
    applied = [name for name in unedited if states[name] == entries[name].after]
    # A kill leaves the first files changed and the last ones not. Anything else may be `git reset`'s work.
    is_as_killed = applied != unedited and applied == unedited[: len(applied)]
    if applied and not is_as_killed and set(applied) <= matching_head(workspace.root, entries):
        return "those files are as the last commit has them"
    return None


def remove_empty_folders(workspace: Workspace, folders: Iterable[str]) -> None:
    for name in sorted(folders, reverse=True):
        with suppress(OSError):
            if is_folder(workspace.root / name):
                locate(workspace, name).rmdir()


def _read_journal(workspace: Workspace) -> Journal | None:
    if not (path := workspace.private(*INTENT_FILE)).exists():
        return None
    with suppress(ValueError, RecursionError):
        journal = Journal.from_bytes(path.read_bytes())
        if not any(
            map(is_unsafe_path, [*journal.entries, *journal.created_folders, *journal.vacated_folders])
        ):
            return journal
    raise HexaCoreError(f"{path} is damaged; check the workspace's files, then delete it.")


def _is_recorded(workspace: Workspace, journal: Journal) -> bool:
    checkpoint = find_checkpoint(workspace, journal.checkpoint_id)
    return checkpoint is not None and journal.id in checkpoint.changes


def _states_on_disk(workspace: Workspace, journal: Journal) -> dict[str, FileState | None]:
    return {name: file_state(locate(workspace, name, journal.entries)) for name in journal.entries}


def _undo(store: Store, journal: Journal) -> list[str]:
    """Put back the files that the change set has changed, and return their paths."""
    workspace, entries = store.workspace, journal.entries
    paths = {name: locate(workspace, name, entries) for name in entries}
    # First, since one may be in a folder that has to make way for a file.
    _remove_temporary_files({path.parent for path in paths.values()})
    # Any other state means that the change never got here, or that the user has edited the file since.
    states = _states_on_disk(workspace, journal)
    due = [name for name in reversed(in_order_of_change(entries)) if states[name] == entries[name].after]
    backups = _intact_backups(workspace, journal, due)
    stored = store.files(before for name in due if name not in backups and (before := entries[name].before))
    undone = []
    for name in due:
        unedited = partial(refuse_if_edited, paths[name], entries[name].after)
        with suppress(EditedError):
            if name in backups:
                _restore_backup(backups[name], paths[name], unedited)
            else:
                put_file(paths[name], next(stored) if entries[name].before else None, unedited)
            undone.append(name)
    remove_empty_folders(workspace, journal.created_folders)
    return undone


def _remove_temporary_files(folders: set[Path]) -> None:
    for folder in filter(is_folder, folders):
        for leftover in folder.glob(f"{TEMPORARY_PREFIX}*"):
            leftover.unlink(missing_ok=True)


def _intact_backups(workspace: Workspace, journal: Journal, names: list[str]) -> dict[str, Path]:
    backups = _backups(workspace, journal)
    planned = (name for name in names if name in backups)
    return {
        name: backups[name] for name in planned if file_state(backups[name]) == journal.entries[name].before
    }


def _restore_backup(backup: Path, path: Path, last_check: Callable[[], None]) -> None:
    make_way(path)
    try:
        # With its old time, git and build tools would miss that the file has changed back.
        os.utime(backup)
        last_check()
        os.replace(backup, path)
    except OSError:
        put_file(path, read_file(backup), last_check)


def _backup_folder(journal: Journal) -> tuple[str, str]:
    """Return a place under `.hexagen/`, since a hard link can't reach a home on another disk."""
    return "cache", f"spare-{journal.id}"


def _backups(workspace: Workspace, journal: Journal) -> dict[str, Path]:
    try:
        folder = workspace.state(*_backup_folder(journal))
    except HexaCoreError:
        return {}
    return {
        name: folder / str(number)
        for number, (name, entry) in enumerate(journal.entries.items())
        if entry.before and not entry.before.link
    }

"""The journal of the change set that is being applied, from which any process can finish or undo it."""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pydantic import Field

from hexacore.models.checkpoints import Intent
from hexacore.models.errors import HexaCoreError, explain
from hexacore.workspace.checkpoints import ID_PATTERN, find_checkpoint
from hexacore.workspace.disk import TEMPORARY_PREFIX, write_atomically
from hexacore.workspace.files import (
    File,
    is_folder,
    locate,
    make_way,
    put_file,
    read_file,
    state_of,
    stored_file,
)
from hexacore.workspace.paths import INTENT_FILE, Workspace
from hexacore.workspace.store import Store
from hexacore.workspace.trees import is_astray


class Journal(Intent):
    id: str = Field(pattern=ID_PATTERN)
    vacated_folders: list[str] = Field(default_factory=list)
    """Those that the change leaves empty go with it."""


def open_journal(workspace: Workspace, journal: Journal) -> None:
    write_atomically(workspace.private_file(*INTENT_FILE), journal.to_bytes(), sync=True)


def keep_spares(workspace: Workspace, journal: Journal, paths: dict[str, Path]) -> None:
    """Give each old file a second name, so that putting it back takes no room on a disk that is full."""
    for name, spare in _spares(workspace, journal).items():
        # Where there are no hard links, the store has the contents.
        with suppress(OSError):
            spare.parent.mkdir(exist_ok=True)
            os.link(paths[name], spare)


def close_journal(store: Store, journal: Journal) -> None:
    """Keep the change set if its checkpoint has it, else undo it."""
    workspace = store.workspace
    checkpoint = find_checkpoint(workspace, journal.checkpoint_id)
    if checkpoint and journal.id in checkpoint.changes:
        remove_empty_folders(workspace, journal.vacated_folders)
    else:
        try:
            _undo(store, journal)
        except OSError as error:
            raise HexaCoreError(f"An interrupted change can't be undone yet: {explain(error)}") from None
    shutil.rmtree(_spare_folder(workspace, journal), ignore_errors=True)
    workspace.private(*INTENT_FILE).unlink()


def close_abandoned(store: Store) -> None:
    """For the holder of the write lock, to whom any journal is a dead process's."""
    workspace = store.workspace
    if not (path := workspace.private(*INTENT_FILE)).exists():
        return
    journal = None
    with suppress(ValueError, RecursionError):
        journal = Journal.from_bytes(path.read_bytes())
    if not journal or any(
        map(is_astray, [*journal.entries, *journal.created_folders, *journal.vacated_folders])
    ):
        raise HexaCoreError(f"{path} is damaged; check the workspace's files, then delete it.")
    close_journal(store, journal)


def remove_empty_folders(workspace: Workspace, folders: Iterable[str]) -> None:
    for name in sorted(folders, reverse=True):
        with suppress(OSError):
            if is_folder(workspace.root / name):
                locate(workspace, name).rmdir()


def _undo(store: Store, journal: Journal) -> None:
    workspace, spares = store.workspace, _spares(store.workspace, journal)
    paths = {name: locate(workspace, name, journal.entries) for name in journal.entries}
    # First, since one may be in a folder that has to make way for a file.
    for folder in filter(is_folder, {path.parent for path in paths.values()}):
        for leftover in folder.glob(f"{TEMPORARY_PREFIX}*"):
            leftover.unlink(missing_ok=True)
    # Any other state means that the change never got here, or that the user has edited the file since.
    due = {
        name: entry.before
        for name, entry in journal.entries.items()
        if state_of(read_file(paths[name])) == entry.after
    }
    intact = {
        name: file
        for name in due.keys() & spares
        if (file := read_file(spares[name])) and file.state == due[name]
    }
    contents = store.read(before.blob for name, before in due.items() if before and name not in intact)
    for name in sorted(due, key=lambda name: due[name] is not None):
        if name in intact:
            _put_spare(spares[name], paths[name], intact[name])
        else:
            put_file(paths[name], stored_file(due[name], contents))
    remove_empty_folders(workspace, journal.created_folders)


def _put_spare(spare: Path, path: Path, file: File) -> None:
    make_way(path)
    try:
        # With its old time, git and build tools would miss that the file has changed back.
        os.utime(spare)
        os.replace(spare, path)
    except OSError:
        put_file(path, file)


def _spare_folder(workspace: Workspace, journal: Journal) -> Path:
    return workspace.private(*INTENT_FILE).with_name(f"spare-{journal.id}")


def _spares(workspace: Workspace, journal: Journal) -> dict[str, Path]:
    folder = _spare_folder(workspace, journal)
    return {
        name: folder / str(number)
        for number, (name, entry) in enumerate(journal.entries.items())
        if entry.before and not entry.before.link
    }

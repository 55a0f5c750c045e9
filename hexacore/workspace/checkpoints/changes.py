"""The one way in which HexaCore changes a user's files: a journaled change set, all or nothing.

    with changing(context) as changes:
        changes.write("docs/note.md", b"...")
        checkpoint_id = changes.commit("Write a note")

A program that writes by itself runs inside `watching`, which records what it changed.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import takewhile
from pathlib import Path, PurePosixPath

from hexacore.models.checkpoints import Entry, FileState, Intent, Scaffolded
from hexacore.models.errors import HexaCoreError
from hexacore.workspace.checkpoints.files import (
    EditedError,
    FileContent,
    file_state,
    is_folder,
    locate,
    put_file,
    read_file,
    refuse_if_edited,
    state_of,
)
from hexacore.workspace.checkpoints.history import add_to_checkpoint
from hexacore.workspace.checkpoints.journal import (
    Journal,
    close_abandoned,
    close_journal,
    in_order_of_change,
    link_backups,
    open_journal,
)
from hexacore.workspace.checkpoints.scanning import scan
from hexacore.workspace.checkpoints.snapshot_limits import (
    entries_between,
    is_rule_file,
    left_out,
    was_ignored,
)
from hexacore.workspace.checkpoints.snapshots import store_tree
from hexacore.workspace.checkpoints.store import Store
from hexacore.workspace.checkpoints.trees import Tree, blob_id, is_unsafe_path
from hexacore.workspace.context import Context, new_id
from hexacore.workspace.disk import refuse_read_only, temporary_beside
from hexacore.workspace.git import read_head
from hexacore.workspace.locks import workspace_lock
from hexacore.workspace.paths import INTENT_FILE, Workspace


@dataclass
class ChangeSet:
    """Changes to the user's files. Nothing reaches the disk before `commit`."""

    workspace: Workspace
    store: Store
    _wanted: dict[str, FileContent | FileState | None] = field(default_factory=dict)
    _expected: dict[str, FileState | None] = field(default_factory=dict)
    _ignored: set[str] = field(default_factory=set)

    def write(self, name: str, content: bytes, *, even_read_only: bool = False) -> None:
        """Create a file, or replace its content and keep its mode. A link is followed."""
        path = self.workspace.resolve(name)
        existing = file_state(path)
        if existing and existing.blob != blob_id(content) and not even_read_only:
            refuse_read_only(path, name)
        mode = existing.mode if existing else self._new_file_mode
        self.put(self.workspace.relative(path), FileContent(content, mode))
        if self.workspace.relative(path) not in self._expected:
            self.expect(self.workspace.relative(path), existing)

    def put(self, name: str, file: FileContent | FileState | None, *, is_ignored: bool = False) -> None:
        """Give a path an exact state. A FileState's content comes from the store, and None removes it."""
        self._wanted[name] = file
        if is_ignored:
            self._ignored.add(name)

    def expect(self, name: str, state: FileState | None) -> None:
        """Make the commit fail unless a path still has the state that the caller saw."""
        self._expected[name] = state

    def commit(
        self,
        label: str,
        *,
        checkpoint_id: str | None = None,
        scaffolded: Scaffolded | None = None,
        undoes: str | None = None,
        spares_ignored: bool = False,
        vacates: Iterable[str] = (),
    ) -> str:
        """Apply the changes, and return the checkpoint that undoes them. A given checkpoint is added to.

        A file that someone edits meanwhile fails the whole change. Of the folders in `vacates`, those
        that end up empty are removed.
        """
        paths = {name: locate(self.workspace, name, self._wanted) for name in self._wanted}
        _refuse_odd_names(self._wanted)
        change_id = new_id()
        entries = self._keep_contents(paths, f"changes/{change_id}")
        journal = Journal(
            id=change_id,
            checkpoint_id=checkpoint_id or new_id(),
            label=label,
            head=read_head(self.workspace.root),
            entries=entries,
            created_folders=self._folders_needed({paths[name]: entries[name].after for name in entries}),
            vacated_folders=sorted(vacates),
        )
        open_journal(self.workspace, journal)
        try:
            link_backups(self.workspace, journal, paths)
            self._apply(entries, paths)
            add_to_checkpoint(
                self.workspace,
                journal,
                label,
                scaffolded=scaffolded,
                undoes=undoes,
                spares_ignored=spares_ignored,
            )
        finally:
            close_journal(self.store, journal)
        return journal.checkpoint_id

    def _keep_contents(self, paths: dict[str, Path], ref: str) -> dict[str, Entry]:
        """Store both sides of every file that is to change, and return those changes."""
        entries: dict[str, Entry] = {}

        def contents() -> Iterator[bytes]:
            for name, wanted in self._wanted.items():
                old = read_file(paths[name])
                after = wanted.state if isinstance(wanted, FileContent) else wanted
                entry = Entry(before=state_of(old), after=after, ignored=name in self._ignored)
                if entry.before == entry.after:
                    continue
                if self._expected.get(name, entry.before) != entry.before:
                    raise EditedError(paths[name])
                entries[name] = entry
                yield from (file.content for file in (old, wanted) if isinstance(file, FileContent))
                del old

        stored = {state.blob for state in self._wanted.values() if isinstance(state, FileState)}
        self.store.require(stored)
        self.store.keep(contents(), ref, stored)
        return entries

    def _apply(self, entries: dict[str, Entry], paths: dict[str, Path]) -> None:
        names = in_order_of_change(entries)
        wanted = [self._wanted[name] for name in names]
        stored = self.store.files(state for state in wanted if isinstance(state, FileState))
        for name, file in zip(names, wanted, strict=True):
            unedited = partial(refuse_if_edited, paths[name], entries[name].before)
            put_file(paths[name], next(stored) if isinstance(file, FileState) else file, unedited)

    def _folders_needed(self, changed: dict[Path, FileState | None]) -> list[str]:
        """Return the absent folders that the files need. Anything in their way is an error."""
        removed = {path for path, file in changed.items() if file is None}
        absent = set()
        for path in changed.keys() - removed:
            if _is_folder_that_stays(path, removed):
                name = self.workspace.relative(path)
                raise HexaCoreError(f"{name} is a folder where a file belongs; move it.")
            for folder in takewhile(lambda parent: not is_folder(parent), path.parents):
                name = self.workspace.relative(folder)
                if folder not in removed and is_folder(folder.parent) and os.path.lexists(folder):
                    raise HexaCoreError(f"{name} is a file where a folder belongs; move it.")
                absent.add(name)
        return sorted(absent)

    @cached_property
    def _new_file_mode(self) -> int:
        # Reading the umask means setting it, which other threads would feel.
        probe = temporary_beside(self.workspace.private_file(*INTENT_FILE))
        probe.touch()
        try:
            return probe.stat().st_mode & 0o777
        finally:
            probe.unlink()


@contextmanager
def changing(context: Context) -> Iterator[ChangeSet]:
    """Hold the workspace's write lock, after settling a change set that a killed process left behind."""
    with workspace_lock(context, "write", "another change to this workspace"):
        store = Store(context.workspace)
        close_abandoned(store)
        yield ChangeSet(context.workspace, store)


@contextmanager
def watching(context: Context, checkpoint_id: str, label: str) -> Iterator[None]:
    """Add to a checkpoint whatever changes during the block, even if it fails or is cancelled."""
    change_id, workspace = new_id(), context.workspace
    with changing(context):
        before = store_tree(context, f"changes/{change_id}").tree
        folders = {
            name.rstrip("/") or "." for name in (*before.folders, *left_out(workspace, before).folders)
        }
    try:
        yield
    finally:
        with changing(Context(workspace)):
            entries = _observed_changes(workspace, before)
            parents = {str(parent) for name in entries for parent in PurePosixPath(name).parents}
            intent = Intent(
                id=change_id,
                checkpoint_id=checkpoint_id,
                entries=entries,
                created_folders=sorted(parents - folders),
            )
            if entries:
                add_to_checkpoint(workspace, intent, label)
                _keep_results(workspace, intent)


def _observed_changes(workspace: Workspace, before: Tree) -> dict[str, Entry]:
    entries = entries_between(before, scan(workspace).tree)
    if any(map(is_rule_file, entries)):
        # They were there all along, and only the change to the rules has brought them into view.
        added = [name for name, entry in entries.items() if not entry.before]
        for name in was_ignored(workspace, before, "", added):
            del entries[name]
    for entry in entries.values():
        entry.observed = True
    return entries


def _keep_results(workspace: Workspace, intent: Intent) -> None:
    """Store what the program wrote, for `hexacore diff`. A rollback does not need it."""
    files = (read_file(workspace.root / name) for name in intent.entries)
    with suppress(OSError, HexaCoreError):
        Store(workspace).keep((file.content for file in files if file), f"results/{intent.id}")


def _refuse_odd_names(wanted: dict[str, FileContent | FileState | None]) -> None:
    """Refuse a path that a journal may not hold, and a file that another needs for a folder."""
    for name, file in wanted.items():
        if is_unsafe_path(name):
            raise HexaCoreError(
                f"HexaCore does not change {name!r}; use a plain path from the workspace's root."
            )
        for folder in map(str, PurePosixPath(name).parents if file else ()):
            if wanted.get(folder):
                raise HexaCoreError(f"{folder} can't be both a file and the folder of {name}; rename one.")


def _is_folder_that_stays(path: Path, removed: set[Path]) -> bool:
    return is_folder(path) and any(not is_folder(inner) and inner not in removed for inner in path.rglob("*"))

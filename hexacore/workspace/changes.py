"""The one way in which HexaCore changes a user's files: a journaled change set, all or nothing.

with changing(context) as changes:
    changes.write("docs/note.md", b"...")
    checkpoint_id = changes.commit("Write a note")
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from pathlib import Path, PurePosixPath

from hexacore.models.base import now
from hexacore.models.checkpoints import Checkpoint, Entry, Intent, Scaffolded
from hexacore.models.errors import HexaCoreError
from hexacore.workspace.checkpoints import find_checkpoint, save_checkpoint
from hexacore.workspace.context import Context, new_id
from hexacore.workspace.disk import refuse_read_only, temporary_beside
from hexacore.workspace.files import File, is_folder, locate, put_file, read_file, state_of
from hexacore.workspace.journal import Journal, close_abandoned, close_journal, keep_spares, open_journal
from hexacore.workspace.locks import workspace_lock
from hexacore.workspace.paths import INTENT_FILE, Workspace
from hexacore.workspace.repository import read_head
from hexacore.workspace.store import Store
from hexacore.workspace.trees import is_astray


@dataclass
class ChangeSet:
    """Nothing reaches the disk before `commit`."""

    workspace: Workspace
    store: Store
    _wanted: dict[str, File | None] = field(default_factory=dict)

    def write(self, name: str, content: bytes, *, even_read_only: bool = False) -> None:
        """Create a file, or replace its content and keep its mode. A link is followed."""
        path = self.workspace.resolve(name)
        existing = read_file(path)
        if existing and existing.content != content and not even_read_only:
            refuse_read_only(path, name)
        mode = existing.mode if existing else self._new_file_mode
        self.put(self.workspace.relative(path), File(content, mode))

    def put(self, name: str, file: File | None) -> None:
        """Give a path an exact state. None removes it."""
        self._wanted[name] = file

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

        Of the folders in `vacates`, those that end up empty are removed.
        """
        paths = {name: locate(self.workspace, name, self._wanted) for name in self._wanted}
        _refuse_odd_names(self._wanted)
        old = {name: read_file(path) for name, path in paths.items()}
        changed = {name: file for name, file in self._wanted.items() if file != old[name]}
        intent = Journal(
            id=new_id(),
            checkpoint_id=checkpoint_id or new_id(),
            entries={
                name: Entry(before=state_of(old[name]), after=state_of(changed[name])) for name in changed
            },
            created_folders=self._folders_needed({paths[name]: file for name, file in changed.items()}),
            vacated_folders=sorted(vacates),
        )
        self.store.keep((file.content for name in changed if (file := old[name])), f"changes/{intent.id}")
        open_journal(self.workspace, intent)
        try:
            keep_spares(self.workspace, intent, paths)
            # Removals first: a file may take a folder's place, and a folder a file's.
            for name in sorted(changed, key=lambda name: changed[name] is not None):
                put_file(paths[name], changed[name])
            record(
                self.workspace,
                intent,
                label,
                scaffolded=scaffolded,
                undoes=undoes,
                spares_ignored=spares_ignored,
            )
        finally:
            close_journal(self.store, intent)
        return intent.checkpoint_id

    def _folders_needed(self, changed: dict[Path, File | None]) -> list[str]:
        """The folders that the files need and that are absent. Anything in their way is an error."""
        going = {path for path, file in changed.items() if file is None}
        absent = set()
        for path in changed.keys() - going:
            if is_folder(path) and any(not is_folder(one) and one not in going for one in path.rglob("*")):
                raise HexaCoreError(
                    f"{self.workspace.relative(path)} is a folder where a file belongs; move it."
                )
            for folder in takewhile(lambda parent: not is_folder(parent), path.parents):
                name = self.workspace.relative(folder)
                if folder not in going and is_folder(folder.parent) and os.path.lexists(folder):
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


def record(
    workspace: Workspace,
    intent: Intent,
    label: str,
    *,
    scaffolded: Scaffolded | None = None,
    undoes: str | None = None,
    spares_ignored: bool = False,
) -> None:
    """Add changes that are on disk to their checkpoint. A path keeps the oldest `before` that it has."""
    checkpoint = find_checkpoint(workspace, intent.checkpoint_id) or Checkpoint(
        id=intent.checkpoint_id,
        label=label,
        created_at=now(),
        undoes=undoes,
        head=read_head(workspace.root),
        spares_ignored=spares_ignored or None,
    )
    for name, entry in intent.entries.items():
        earlier = checkpoint.entries.setdefault(name, entry)
        if entry.after != earlier.after:
            earlier.interleaved |= entry.before not in (earlier.before, earlier.after)
            earlier.observed |= entry.observed
            earlier.after = entry.after
    checkpoint.created_folders = sorted({*checkpoint.created_folders, *intent.created_folders})
    checkpoint.changes.append(intent.id)
    if scaffolded:
        checkpoint.scaffolds.append(scaffolded)
    save_checkpoint(workspace, checkpoint)


def _refuse_odd_names(wanted: dict[str, File | None]) -> None:
    """What the journal could not be read back with, and a file that another would need for a folder."""
    for name, file in wanted.items():
        if is_astray(name):
            raise HexaCoreError(
                f"HexaCore does not change {name!r}; use a plain path from the workspace's root."
            )
        for folder in map(str, PurePosixPath(name).parents if file else ()):
            if wanted.get(folder):
                raise HexaCoreError(f"{folder} can't be both a file and the folder of {name}; rename one.")

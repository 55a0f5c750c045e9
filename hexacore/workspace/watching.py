"""Checkpoints for programs that write by themselves: they run between two snapshots."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import PurePosixPath

from hexacore.models.checkpoints import Intent
from hexacore.models.errors import HexaCoreError
from hexacore.workspace.changes import changing
from hexacore.workspace.checkpoints import record
from hexacore.workspace.context import Context, new_id
from hexacore.workspace.files import read_file
from hexacore.workspace.paths import Workspace
from hexacore.workspace.scanning import scan
from hexacore.workspace.snapshot_limits import entries_between, is_rule_file, left_out, was_ignored
from hexacore.workspace.snapshots import store_tree
from hexacore.workspace.store import Store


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
            entries = entries_between(before, scan(workspace).tree)
            if any(map(is_rule_file, entries)):
                # They were there all along, and only the change to the rules has brought them into view.
                for name in was_ignored(workspace, before, "", [n for n in entries if not entries[n].before]):
                    del entries[name]
            for entry in entries.values():
                entry.observed = True
            parents = {str(parent) for name in entries for parent in PurePosixPath(name).parents}
            intent = Intent(
                id=change_id,
                checkpoint_id=checkpoint_id,
                entries=entries,
                created_folders=sorted(parents - folders),
            )
            if entries:
                record(workspace, intent, label)
                _keep_results(workspace, intent)


def _keep_results(workspace: Workspace, intent: Intent) -> None:
    """Store what the program wrote, for `hexacore diff`. A rollback does not need it."""
    files = (read_file(workspace.root / name) for name in intent.entries)
    with suppress(OSError, HexaCoreError):
        Store(workspace).keep((file.content for file in files if file), f"results/{intent.id}")

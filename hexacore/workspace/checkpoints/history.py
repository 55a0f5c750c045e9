"""The saved checkpoints: one JSON file each, which says how to undo a change."""

import os
import re
import time
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from hexacore.models.base import now
from hexacore.models.checkpoints import Checkpoint, Intent, Scaffolded
from hexacore.models.errors import HexaCoreError
from hexacore.workspace.checkpoints.trees import is_unsafe_path
from hexacore.workspace.context import ID_PATTERN
from hexacore.workspace.disk import Signature, is_settled, signature, write_atomically
from hexacore.workspace.git import read_head
from hexacore.workspace.paths import Workspace

_FOLDER = ("checkpoints", "journal")


def find_checkpoint(workspace: Workspace, checkpoint_id: str) -> Checkpoint | None:
    if not re.fullmatch(ID_PATTERN, checkpoint_id):
        return None
    path = checkpoint_file(workspace, checkpoint_id)
    return _read(path) if path.exists() else None


def require_checkpoint(workspace: Workspace, checkpoint_id: str) -> Checkpoint:
    if checkpoint := find_checkpoint(workspace, checkpoint_id):
        return checkpoint
    raise HexaCoreError(f"There is no checkpoint {checkpoint_id!r}; list_checkpoints shows those that exist.")


def checkpoint_file(workspace: Workspace, checkpoint_id: str) -> Path:
    return workspace.private(*_FOLDER, f"{checkpoint_id}.json")


def save_checkpoint(workspace: Workspace, checkpoint: Checkpoint) -> None:
    path = workspace.private_file(*_FOLDER, f"{checkpoint.id}.json")
    write_atomically(path, checkpoint.to_bytes(), sync=True)


def add_to_checkpoint(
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
        head=intent.head or read_head(workspace.root),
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


def remove_checkpoint(workspace: Workspace, checkpoint_id: str) -> None:
    if find_checkpoint(workspace, checkpoint_id):
        checkpoint_file(workspace, checkpoint_id).unlink(missing_ok=True)


def all_checkpoints(workspace: Workspace) -> tuple[list[Checkpoint], list[str]]:
    """Return the checkpoints, newest first, and the unreadable files. They are cached: change none."""
    checkpoints, damaged = [], []
    folder, started = workspace.private(*_FOLDER), time.time_ns()
    for name in os.listdir(folder) if folder.is_dir() else ():
        if name.endswith(".json"):
            try:
                seen = signature(os.lstat(path := folder / name))
                read = _read_cached if is_settled(seen, started) else _read_cached.__wrapped__
                checkpoints.append(read(path, seen))
            except FileNotFoundError:  # Another process has pruned it.
                continue
            except (HexaCoreError, OSError):
                damaged.append(str(path))
    return sorted(checkpoints, key=lambda checkpoint: checkpoint.created_at, reverse=True), damaged


def rollbacks_in_force(workspace: Workspace, checkpoints: list[Checkpoint] | None = None) -> dict[str, str]:
    """Return, for each checkpoint that is rolled back, the checkpoint that did it.

    Derived and not stored, so that a rollback and its undo each commit with a single write.
    """
    undone: dict[str, str] = {}
    for checkpoint in all_checkpoints(workspace)[0] if checkpoints is None else checkpoints:
        if checkpoint.undoes and checkpoint.id not in undone:
            undone[checkpoint.undoes] = checkpoint.id
    return undone


def applied_checkpoints(workspace: Workspace) -> list[Checkpoint]:
    """Return the checkpoints that are not rolled back, newest first."""
    checkpoints = all_checkpoints(workspace)[0]
    undone = rollbacks_in_force(workspace, checkpoints)
    return [checkpoint for checkpoint in checkpoints if checkpoint.id not in undone]


@lru_cache(maxsize=4096)
def _read_cached(path: Path, _signature: Signature) -> Checkpoint:
    return _read(path)


def _read(path: Path) -> Checkpoint:
    with suppress(ValueError, RecursionError):
        checkpoint = Checkpoint.from_bytes(path.read_bytes())
        names = [*checkpoint.entries, *checkpoint.created_folders]
        datetime.fromisoformat(checkpoint.created_at)
        # It is saved again under its id.
        if checkpoint.id == path.stem and not any(map(is_unsafe_path, names)):
            return checkpoint
    raise HexaCoreError(f"{path} is damaged or from a newer HexaCore, so it can't be used.")

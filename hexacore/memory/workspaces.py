"""The list of workspaces that nightly maintenance visits. Each has its own file, so no lock is needed."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import Literal

from hexacore.models.base import Model
from hexacore.workspace import user_env
from hexacore.workspace.disk import write_atomically
from hexacore.workspace.paths import Workspace


class _WorkspaceRecord(Model):
    format: Literal[1] = 1
    root: str


def remember_workspace(workspace: Workspace) -> None:
    """Add a workspace to the list, unless it is read-only: maintenance would write to it."""
    with suppress(OSError, RuntimeError):
        if not workspace.read_only and not (path := _record_of(workspace.root)).exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, _WorkspaceRecord(root=str(workspace.root)).to_bytes())


def forget_workspace(root: Path) -> None:
    _record_of(root).unlink(missing_ok=True)


def known_workspaces() -> tuple[list[Path], list[str]]:
    """Return the workspaces' roots, and a sentence for each record that could not be read."""
    roots, damaged = set(), []
    for path in (user_env.home() / "workspaces").glob("*.json"):
        try:
            roots.add(Path(_WorkspaceRecord.from_bytes(path.read_bytes()).root))
        except (OSError, ValueError):
            damaged.append(f"{path} is damaged or from a newer HexaCore; delete it, or upgrade this one.")
    return sorted(roots), sorted(damaged)


def _record_of(root: Path) -> Path:
    return user_env.home() / "workspaces" / f"{hashlib.sha256(os.fsencode(root)).hexdigest()[:16]}.json"

"""Finding the registry's folder, and the journal that keeps the checkpoints of changes to it."""

import hashlib
import json
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from hexacore.models.errors import HexaCoreError, newer_format_error
from hexacore.workspace import user_env
from hexacore.workspace.disk import read_text, write_atomically
from hexacore.workspace.paths import Workspace

FOLDERS = {"program": "programs", "project": "projects", "mission": "missions", "action": "actions"}
CONFIG_FILE = "config.yml"

_ROOT_FILE = "root.json"
_FORMAT = 1


@dataclass(frozen=True)
class OutsideRegistry(Workspace):
    """A registry outside the workspace. Its journal is in the user's home, so it holds only entities."""

    @cached_property
    def journal(self) -> Path:
        return journals_folder() / hashlib.sha256(os.fsencode(self.root)).hexdigest()[:16]

    def resolve(self, path: str | Path, base: Path | None = None) -> Path:
        if ((base or self.root) / path).is_relative_to(self.journal):
            return Workspace(self.journal).resolve(path, base)
        return super().resolve(path, base)

    def state(self, *parts: str) -> Path:
        return Workspace(self.journal).state(*parts)

    def private(self, *parts: str) -> Path:
        return Workspace(self.journal, self.read_only).private(*parts)

    def private_file(self, *parts: str) -> Path:
        return Workspace(self.journal, self.read_only).private_file(*parts)

    def relative(self, path: Path) -> str:
        return super().relative(path) if path.is_relative_to(self.root) else path.as_posix()

    def record_root(self) -> None:
        """Record which registry the journal is for, so that a checkpoint's id is enough to undo it."""
        self.journal.mkdir(parents=True, exist_ok=True)
        if not (path := self.journal / _ROOT_FILE).exists():
            write_atomically(path, json.dumps({"format": _FORMAT, "root": str(self.root)}).encode())


def journals_folder() -> Path:
    return user_env.home() / "registries"


def named_registry(flag: str | None) -> Path | None:
    named = flag or user_env.environment().get("HEXACORE_REGISTRY")
    return user_env.absolute(named) if named else None


def find_registry(workspace: Workspace) -> Path | None:
    """Return the registry's folder. A named one is returned unchecked, so a typo can't select another."""
    if named := named_registry(workspace.registry):
        return named
    own = workspace.state("registry")
    return own if own.is_dir() else _default_of_hxc()


def has_registry(workspace: Workspace) -> bool:
    try:
        return find_registry(workspace) is not None
    except HexaCoreError:
        return False


def require_registry(workspace: Workspace) -> Path:
    if (root := find_registry(workspace)) is None:
        raise HexaCoreError(
            "There is no registry; run `hexacore registry init`, "
            "or name one with --registry or HEXACORE_REGISTRY."
        )
    if root != workspace.state("registry"):
        check_is_registry(root)
    return root


def check_is_registry(root: Path) -> None:
    if not root.is_dir() or holds_other_files(root):
        raise HexaCoreError(
            f"{root} is not a registry; name another folder, or make one with `hexacore registry init DIR`."
        )


def holds_other_files(folder: Path) -> bool:
    """Return whether a folder has files, and none of a registry's."""
    names = {name for name in os.listdir(folder) if not name.startswith(".")}
    return bool(names) and names.isdisjoint({CONFIG_FILE, *FOLDERS.values()})


def journal_owner(workspace: Workspace, registry: Path) -> Workspace:
    """Return the workspace whose lock and journal cover a registry's files."""
    if registry.is_relative_to(workspace.root):
        return workspace
    return OutsideRegistry(registry, workspace.read_only)


def outside_registry(workspace: Workspace) -> Workspace | None:
    root = find_registry(workspace) if has_registry(workspace) else None
    owner = journal_owner(workspace, root) if root else workspace
    return None if owner is workspace else owner


def checkpoint_owner(workspace: Workspace, checkpoint_id: str) -> Workspace:
    """Return the outside registry that has this checkpoint, or else the workspace."""
    from hexacore.workspace.checkpoints.history import find_checkpoint

    for path in journals_folder().glob(f"*/{_ROOT_FILE}"):
        if find_checkpoint(Workspace(path.parent), checkpoint_id):
            return OutsideRegistry(_recorded_root(path), workspace.read_only)
    return workspace


def _recorded_root(path: Path) -> Path:
    try:
        record = json.loads(path.read_bytes())
        if record["format"] > _FORMAT:
            raise newer_format_error(path)
        root = Path(record["root"])
    except (ValueError, LookupError, TypeError):
        raise HexaCoreError(f"{path} is damaged; delete it, and the next change writes it again.") from None
    if not root.is_dir():
        raise HexaCoreError(f"That checkpoint is of the registry {root}, which is gone; move it back first.")
    return root


def _default_of_hxc() -> Path | None:
    """Return `hxc`'s default registry. As in `hxc`, an unreadable or stale setting counts as none."""
    settings = user_env.absolute(user_env.environment().get("HEXACORE_HXC_CONFIG") or "~/.hxc/config.json")
    try:
        named = json.loads(read_text(settings))["registry_path"]
        root = user_env.absolute(named) if named else None
    except (OSError, ValueError, LookupError, TypeError):
        return None
    return root if root and root.is_dir() else None

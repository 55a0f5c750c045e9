"""Opening the workspace that a call works in. Some tools, such as the registry's, need no project."""

from dataclasses import dataclass, replace
from pathlib import Path

from hexacore.memory.registry.location import has_registry, journals_folder
from hexacore.models.errors import NotAProjectError
from hexacore.workspace.paths import DeletedWorkspaceError, Workspace, find_workspace

_ANYWHERE = ("registry", "custom")
_FOLLOWING = ("get_run", "cancel_run")  # A submitted run belongs to no workspace.
_UNDOING = ("list_checkpoints", "rollback_changes")


@dataclass(frozen=True)
class NoProject(Workspace):
    """Stands in for the workspace in a home or root folder. Its own root is in HexaCore's home."""

    reason: str = ""


@dataclass(frozen=True)
class WorkspaceOptions:
    """What the user chose, with flags or as arguments of `create_server`."""

    workspace: str | None = None
    registry: str | None = None
    read_only: bool = False

    def open(self, client_root: Path | None = None) -> Workspace:
        """Return the workspace, or a `NoProject` in a home or root folder."""
        try:
            found = find_workspace(self.workspace, client_root, self.read_only)
        except NotAProjectError as error:
            return NoProject(journals_folder(), self.read_only, self.registry, reason=str(error))
        if found.has_unmigrated_state():
            from hexacore.workspace.private_state.migration import migrate_private_state

            migrate_private_state(found)
        return replace(found, registry=self.registry)


def workspace_for(workspace: Workspace, toolset: str, name: str = "") -> Workspace:
    """Return the workspace, or raise if this tool, prompt or resource needs a project and there is none."""
    # Undoing works in a project whose folder was deleted, and in a registry outside any project.
    can_undo = name in _UNDOING and (not isinstance(workspace, NoProject) or has_registry(workspace))
    return workspace if toolset in _ANYWHERE or name in _FOLLOWING or can_undo else require_project(workspace)


def require_project(workspace: Workspace) -> Workspace:
    if isinstance(workspace, NoProject):
        raise NotAProjectError(workspace.reason)
    if not workspace.root.is_dir():
        raise DeletedWorkspaceError(workspace.root)
    return workspace

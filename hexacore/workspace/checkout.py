"""A checkout is a tree in which programs run: the workspace itself, or a scratch copy (see `copies`)."""

from pathlib import Path
from typing import TYPE_CHECKING

from hexacore.models.errors import HexaCoreError
from hexacore.workspace.paths import Workspace

if TYPE_CHECKING:
    from hexacore.workspace.projects import Project


class CopyError(HexaCoreError):
    """A scratch copy can't be made or used. The message says why."""


class UntrustedCopyError(CopyError):
    """A scratch copy has not shown that it runs its own code, so its results mean nothing."""


class Checkout:
    """The workspace's own tree. `ScratchCopy` overrides what differs in a copy."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        """The owner of the settings, the logs and the locks, wherever programs run."""
        self.files = workspace
        """The tree that programs see."""

    @property
    def root(self) -> Path:
        return self.files.root

    def project(self, project: "Project") -> "Project":
        """Return one of the workspace's projects as it lies in this checkout."""
        return project

    def cache(self, project: "Project") -> Path:
        """Return the folder that `{cache}` stands for in the project's commands."""
        return self.workspace.state("cache", "tools", project.stack, project.dir)

    def environment(self, env: dict[str, str]) -> dict[str, str]:
        """Return the variables that a program gets here, given those that it would get in the workspace."""
        return env

    def from_workspace(self, text: str) -> str:
        """Point the workspace's absolute paths in `text` at this checkout."""
        return text

    def to_workspace(self, text: str) -> str:
        """Point this checkout's absolute paths in `text` at the workspace."""
        return text

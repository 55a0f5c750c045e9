"""Finding the package manager that a project is installed with, from the files that it leaves."""

from dataclasses import dataclass
from pathlib import Path

from hexacore.languages import all_languages, project_support
from hexacore.languages.base.packaging import FileTests, Launcher
from hexacore.models.stacks import Condition
from hexacore.workspace.paths import Workspace
from hexacore.workspace.projects import Project, holds


@dataclass(frozen=True)
class Manager:
    """A package manager as one project uses it."""

    name: str
    install: str
    workspace: str | None
    """The folder whose workspace the project is part of."""
    launcher: Launcher | None
    """What must start the project's tools, if they can't be started directly."""

    def __str__(self) -> str:
        return f"{self.name} (workspace in {self.workspace})" if self.workspace else self.name


def manager_of(workspace: Workspace, project: Project) -> Manager | None:
    """Return the manager of the project's folder, or else of the nearest monorepo root above it."""
    workspace_files = [language.project.packaging.workspace_files for language in all_languages().values()]
    for folder in (project.path, *project.path.parents):
        if not folder.is_relative_to(workspace.root):
            break
        has_members = any(has_any_file(workspace, folder, files) for files in workspace_files)
        for manager in project_support(project.settings.language).packaging.managers:
            if (has_members or folder == project.path) and has_any_file(workspace, folder, manager.shown_by):
                needs_launcher = manager.launcher and any(folder.glob(manager.needs_launcher))
                launcher = manager.launcher if needs_launcher else None
                root = workspace.relative(folder) if has_members else None
                return Manager(manager.name, manager.install, root, launcher)
    return None


def has_any_file(workspace: Workspace, folder: Path, files: FileTests) -> bool:
    conditions = [Condition.model_validate({"file": file, "contains": text}) for file, text in files.items()]
    return bool(conditions) and holds(conditions, folder, workspace.root)

"""Finding the package manager that a project is installed with, from the files that it leaves."""

from dataclasses import dataclass
from pathlib import Path

from hexacore.languages import all_languages, project_support
from hexacore.languages.base.packaging import FileTests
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
    launcher: tuple[str, ...]
    """What must start the project's tools, if they can't be started directly."""

    def __str__(self) -> str:
        return f"{self.name} (workspace in {self.workspace})" if self.workspace else self.name


def manager_of(workspace: Workspace, project: Project) -> Manager | None:
    """Return the manager of the project's folder, or else of the nearest monorepo root above it."""

    def has_any(files: FileTests, folder: Path) -> bool:
        tests = [Condition.model_validate({"file": file, "contains": text}) for file, text in files.items()]
        return bool(tests) and holds(tests, folder, workspace.root)

    packagings = [language.project.packaging for language in all_languages().values()]
    for folder in (project.path, *project.path.parents):
        if not folder.is_relative_to(workspace.root):
            break
        has_members = any(has_any(packaging.workspace_files, folder) for packaging in packagings)
        if folder != project.path and not has_members:
            continue
        for manager in project_support(project.settings.language).packaging.managers:
            if has_any(manager.shown_by, folder):
                needs_launcher = manager.launcher and any(folder.glob(manager.needs_launcher))
                root = workspace.relative(folder) if has_members else None
                return Manager(
                    manager.name, manager.install, root, manager.launcher if needs_launcher else ()
                )
    return None

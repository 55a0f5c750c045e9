"""The package manager that a project is installed with, by the files that it leaves."""

from dataclasses import dataclass

from hexacore.models.stacks import Condition
from hexacore.workspace.paths import Workspace
from hexacore.workspace.projects import Project, holds

# By language, and in order: a name, the command that installs, and the files that show it.
_MANAGERS: dict[str | None, list[tuple[str, str, dict[str, str | None]]]] = {
    "python": [
        ("uv", "uv sync", {"uv.lock": None, "pyproject.toml": r"^\[tool\.uv[\].]"}),
        ("poetry", "poetry install", {"poetry.lock": None, "pyproject.toml": r"^\[tool\.poetry[\].]"}),
        ("pdm", "pdm install", {"pdm.lock": None}),
        ("pipenv", "pipenv install --dev", {"Pipfile": None}),
    ],
    "javascript": [
        (
            name,
            f"{name} install",
            {"package.json": rf'"packageManager"\s*:\s*"{name}@', **dict.fromkeys(files)},
        )
        for name, files in {
            "pnpm": ("pnpm-lock.yaml", "pnpm-workspace.yaml"),
            "yarn": ("yarn.lock", ".yarnrc.yml"),
            "bun": ("bun.lock", "bun.lockb"),
            "npm": ("package-lock.json",),
        }.items()
    ],
    "go": [("go", "go mod download", {"go.work": None})],
}
_HAS_MEMBERS: dict[str, str | None] = {
    "pnpm-workspace.yaml": r"^packages:",
    "package.json": r'"workspaces"\s*:',
    "pyproject.toml": r"^\[tool\.uv\.workspace\]",
    "go.work": None,
}


@dataclass(frozen=True)
class Manager:
    name: str
    install: str
    workspace: str | None
    """The folder whose workspace the project is part of."""
    launcher: tuple[str, ...]
    """What must start the project's tools, if they can't be started directly."""

    def __str__(self) -> str:
        return f"{self.name} (workspace in {self.workspace})" if self.workspace else self.name


def manager_of(workspace: Workspace, project: Project) -> Manager | None:
    for folder in (
        one for one in (project.path, *project.path.parents) if one.is_relative_to(workspace.root)
    ):
        has_members = holds(_conditions(_HAS_MEMBERS), folder, workspace.root)
        for name, install, files in _MANAGERS.get(project.settings.language, []):
            if (folder == project.path or has_members) and holds(_conditions(files), folder, workspace.root):
                is_plug_and_play = name == "yarn" and any(folder.glob(".pnp.*js"))
                launcher = ("yarn", "run", "--binaries-only") if is_plug_and_play else ()
                return Manager(name, install, workspace.relative(folder) if has_members else None, launcher)
    return None


def _conditions(files: dict[str, str | None]) -> list[Condition]:
    return [Condition.model_validate({"file": file, "contains": text}) for file, text in files.items()]

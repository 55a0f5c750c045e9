"""Places where a slice must not go, because the checks or the audit would then say nothing true about it."""

from collections.abc import Iterable
from pathlib import PurePosixPath

from pathspec import GitIgnoreSpec

from hexacore.languages.base.project import Host
from hexacore.models.errors import HexaCoreError
from hexacore.tasks.scaffold.names import Name
from hexacore.workspace.disk import read_text
from hexacore.workspace.paths import Workspace
from hexacore.workspace.projects import Project, detect_projects

# Windows can't create a file or folder with one of these names.
DEVICES = ["con", "prn", "aux", "nul", *(f"{port}{n}" for port in ("com", "lpt") for n in range(10))]


def refuse_reserved_name(name: Name, as_typed: str, stack: str, reserved: list[str]) -> None:
    if name.is_among(reserved + DEVICES):
        raise HexaCoreError(f"{as_typed!r} is a reserved word in {stack}; give the slice another name.")


def refuse_a_nested_host(workspace: Workspace, project: Project, host: Host) -> None:
    if not host.is_new or project.dir == "." or not host.sources:
        return
    for outer in detect_projects(workspace, strict=False):
        if outer.stack == project.stack and project.path.is_relative_to(outer.path):
            raise HexaCoreError(
                f"{project.dir} is a source folder of the {project.stack} project in {outer.dir}; "
                "name the project's own folder with targetDir."
            )


def refuse_ignored_files(workspace: Workspace, project: Project, names: Iterable[str]) -> None:
    """A slice called `build` or `downloads` matches common .gitignore lines, and would never be committed."""
    paths = [PurePosixPath(name) for name in names]
    specs = {
        folder: GitIgnoreSpec.from_lines(read_text(file).splitlines())
        for folder in {folder for path in paths for folder in path.parents}
        if (file := workspace.root / folder / ".gitignore").is_file() and not file.is_symlink()
    }

    def ignored_by(path: PurePosixPath, suffix: str = "") -> PurePosixPath | None:
        for folder in filter(specs.__contains__, path.parents):
            verdict = specs[folder].check_file(f"{path.relative_to(folder)}{suffix}").include
            if verdict is not None:
                return folder / ".gitignore" if verdict else None
        return None

    # A whole project in an ignored folder is the user's choice.
    if not ignored_by(PurePosixPath(project.dir), "/"):
        for path in sorted(paths):
            if source := ignored_by(path):
                raise HexaCoreError(
                    f"{source} ignores {path}, so it would be neither audited nor committed; "
                    "give the slice another name, or add an exception there."
                )

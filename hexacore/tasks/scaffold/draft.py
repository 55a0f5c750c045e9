"""What scaffolding a slice would write, however it was worked out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import get_args

from pathspec import GitIgnoreSpec

from hexacore.languages.base.project import Host
from hexacore.models.errors import HexaCoreError
from hexacore.models.slices import Layer, Mention
from hexacore.tasks.scaffold.names import Name
from hexacore.workspace.checkpoints.files import File
from hexacore.workspace.disk import read_text
from hexacore.workspace.paths import Workspace
from hexacore.workspace.projects import Project, detect_projects

LAYERS: tuple[Layer, ...] = get_args(Layer)
BUILDS_ON = {
    "application": {"domain"},
    "infrastructure": {"domain"},
    "presentation": {"domain", "application"},
}


@dataclass
class Draft:
    contents: dict[str, bytes] = field(default_factory=dict)
    existing: set[str] = field(default_factory=set)
    """Which of `contents` are on disk already."""
    own: set[str] = field(default_factory=set)
    """The files that belong to this slice alone."""
    shared: set[str] = field(default_factory=set)
    """New files that belong to the host, and not to this slice."""
    copies: dict[str, File] = field(default_factory=dict)
    """Those of `contents` that keep another file's mode, or are links."""
    mentions: list[Mention] | None = None
    next_actions: list[str] = field(default_factory=list)

    def add_copy(self, name: str, file: File) -> None:
        self.contents[name], self.copies[name] = file.content, file
        self.own.add(name)


def refuse_conflicts(names: Sequence[str]) -> None:
    if names:
        more = f" and {len(names) - 3} more" if len(names) > 3 else ""
        raise HexaCoreError(
            f"Nothing was written, because these files already exist: {', '.join(names[:3])}{more}; "
            "pass overwrite to replace them, or use another name."
        )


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

"""A draft is all that scaffolding a slice would write.

The guards refuse one that would replace files, or put a slice where no check or audit would see it.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from pathspec import GitIgnoreSpec

from hexacore.languages.base.project import Host
from hexacore.models.errors import HexaCoreError
from hexacore.models.slices import Mention
from hexacore.models.text import name_first
from hexacore.workspace.checkpoints.files import FileContent
from hexacore.workspace.disk import read_text
from hexacore.workspace.paths import Workspace
from hexacore.workspace.projects import Project, detect_projects


@dataclass
class SliceDraft:
    contents: dict[str, bytes] = field(default_factory=dict)
    """By each file's path in the workspace."""
    existing: set[str] = field(default_factory=set)
    """Which of `contents` are on disk already."""
    own: set[str] = field(default_factory=set)
    """The files that belong to this slice alone."""
    shared: set[str] = field(default_factory=set)
    """New files that belong to the host, and not to this slice."""
    copies: dict[str, FileContent] = field(default_factory=dict)
    """Those of `contents` that keep another file's mode, or are links."""
    mentions: list[Mention] | None = None
    next_actions: list[str] = field(default_factory=list)

    def add_copy(self, name: str, file: FileContent) -> None:
        self.contents[name], self.copies[name] = file.content, file
        self.own.add(name)


def refuse_conflicts(names: Sequence[str]) -> None:
    if names:
        raise HexaCoreError(
            f"Nothing was written, because these files already exist: {name_first(names, 3)}; "
            "pass overwrite to replace them, or use another name."
        )


def refuse_a_nested_host(workspace: Workspace, project: Project, host: Host) -> None:
    """Refuse to start a project in a folder that holds sources of an outer one of the same stack."""
    if not host.is_new or project.dir == "." or not host.sources:
        return
    for outer in detect_projects(workspace, strict=False):
        if outer.stack == project.stack and project.path.is_relative_to(outer.path):
            raise HexaCoreError(
                f"{project.dir} is a source folder of the {project.stack} project in {outer.dir}; "
                "name the project's own folder with targetDir."
            )


def refuse_ignored_files(workspace: Workspace, project: Project, names: Iterable[str]) -> None:
    """Refuse files that git would ignore, as it often would those of a slice `build` or `downloads`."""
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

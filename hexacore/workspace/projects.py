"""Finding the projects of a workspace. A project is a stack in a folder."""

import fnmatch
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path, PurePosixPath

from hexacore.models.errors import HexaCoreError
from hexacore.models.stacks import Command, Condition, FixerCommand, Stack
from hexacore.workspace.listing import list_files
from hexacore.workspace.paths import Workspace, as_on_disk, glob_within, text_within
from hexacore.workspace.stacks import CUSTOM, Catalog, load_catalog
from hexacore.workspace.tool_folders import tool_folders

# Below another project, a manifest in one of these supports that project and is not one itself.
_SUPPORTING = frozenset(
    {"doc", "docs", "example", "examples", "sample", "samples", "test", "tests", "spec", "benchmarks"}
)
_TEST_DATA = frozenset({"testdata", "fixtures", "__fixtures__"})


@dataclass(frozen=True)
class Project:
    stack: str
    dir: str
    """Relative to the workspace; `.` is the workspace itself."""
    path: Path
    settings: Stack
    root: Path
    """The workspace's."""

    @property
    def prefix(self) -> str:
        """What the workspace's paths of its files start with."""
        return "" if self.dir == "." else f"{self.dir}/"

    @property
    def exists(self) -> bool:
        return any(any(glob_within(self.root, self.path, name)) for name in self.settings.detect.files)

    def holds(self, conditions: Iterable[Condition]) -> bool:
        return holds(conditions, self.path, self.root)

    def takes(self, command: Command | FixerCommand) -> bool:
        return (not command.when or self.holds(command.when)) and not self.holds(command.unless)


def holds(conditions: Iterable[Condition], folder: Path, root: Path) -> bool:
    """Whether any of the conditions holds in a folder of the workspace at `root`."""
    return any(
        condition.contains is None
        or (path.is_file() and re.search(condition.contains, text_within(root, path), re.MULTILINE))
        for condition in conditions
        for path in glob_within(root, folder, condition.file)
    )


def detect_projects(
    workspace: Workspace, files: Sequence[str] | None = None, *, strict: bool = True
) -> list[Project]:
    """Every project, outermost first. Pass `files` if the workspace has been listed already.

    Unless `strict`, an entry of `projects` whose folder holds no project is passed over.
    """
    catalog = load_catalog(workspace)
    if strict:
        _check_entries(workspace, catalog, catalog.projects)
    markers = [name for stack in catalog.stacks.values() for name in stack.detect.files]
    is_marker = re.compile("|".join(map(fnmatch.translate, markers))).match
    listed = list_files(workspace.root) if files is None else files
    folders = {
        folder or "." for folder, _, name in (path.rpartition("/") for path in listed) if is_marker(name)
    }
    projects: list[Project] = []
    for folder in sorted(folders | set(catalog.projects), key=lambda name: (PurePosixPath(name).parts, name)):
        if not _is_excluded(folder, catalog, projects):
            found = _projects_in(workspace, catalog, folder)
            projects += [one for one in found if folder in catalog.projects or not _is_member(one, projects)]
    return projects


def choose_project(workspace: Workspace, stack: str | None, folder: str | None, argument: str) -> Project:
    """The project that a call means, which may not exist yet. `argument` is the name of `folder`.

    An entry of `projects` that matches nothing is an error if it may have been meant for this project: for
    `cwd` any may, and for a folder to scaffold in, one of a similar name.
    """
    catalog = load_catalog(workspace)
    name = catalog.name_of(stack) if stack else None
    if folder:
        path = workspace.resolve(folder)
        if path.is_file():
            raise HexaCoreError(f"{argument} {folder!r} is a file; name the project's folder.")
        folder = workspace.relative(path)
        # Whoever names the stack may mean a project that has no manifest, or no folder, yet.
        candidates = _projects_in(workspace, catalog, folder, may_be_custom=name in (None, CUSTOM))
    else:
        candidates = detect_projects(workspace, strict=False)
    if name:
        # A React project is also a Node.js one, for a caller who says so.
        related = [one for one in candidates if name in one.settings.detect.replaces]
        candidates = [one for one in candidates if one.stack == name] or related
    meant = candidates[0].dir if len(candidates) == 1 else folder or "."
    if meant in catalog.projects:
        # Other entries may be for projects that are still to come, as this one may be if its stack is named.
        _check_entries(workspace, catalog, [meant] if candidates or not name else [])
    elif argument == "cwd":
        _check_entries(workspace, catalog, catalog.projects)
    elif candidates:
        _check_entries(workspace, catalog, [one for one in catalog.projects if _is_alike(one, meant)])
    if len(candidates) > 1:
        listed = ", ".join(f"{one.stack} in {one.dir}" for one in candidates[:30])
        way_out = argument if len({one.stack for one in candidates}) == 1 else f"stack or {argument}"
        raise HexaCoreError(f"There are {len(candidates)} projects ({listed}); choose one with {way_out}.")
    if candidates:
        return _project(workspace, catalog, name or candidates[0].stack, candidates[0].dir)
    if name is None:
        raise HexaCoreError(
            f"No project was found in {folder or 'the workspace'}; name a stack: {', '.join(catalog.stacks)}."
        )
    return _project(workspace, catalog, name, folder or ".")


def _project(workspace: Workspace, catalog: Catalog, stack: str, folder: str) -> Project:
    settings = catalog.settings(stack, folder)
    if settings.depends_on:
        spelled = [as_on_disk(workspace.root, name) for name in settings.depends_on]
        settings = settings.model_copy(update={"depends_on": spelled})
    return Project(stack, folder, workspace.resolve(folder), settings, workspace.root)


def _is_alike(folder: str, other: str) -> bool:
    return bool(get_close_matches(PurePosixPath(folder).name, [PurePosixPath(other).name], 1, 0.75))


def _check_entries(workspace: Workspace, catalog: Catalog, folders: Iterable[str]) -> None:
    """An entry that matches nothing would silently leave a project without its settings."""
    for folder in folders:
        entry = catalog.projects[folder]
        try:
            path = workspace.resolve(folder)
        except HexaCoreError:
            raise catalog.mistake(None, folder, None, "name a folder inside the workspace.") from None
        if not path.is_dir():
            beside = [one.name for one in path.parent.glob("*") if one.is_dir()]
            alike = [
                str(PurePosixPath(folder).with_name(one))
                for one in get_close_matches(path.name, beside, 1, 0.75)
            ]
            # A folder that is ruled out may be one that a build creates.
            if entry is not None or alike:
                way_out = f"did you mean {alike[0]!r}?" if alike else "correct the name or remove the entry."
                raise catalog.mistake(None, folder, None, f"there is no such folder; {way_out}")
        elif entry is not None:
            if not (projects := _projects_in(workspace, catalog, folder)):
                message = "no stack is detected in this folder; give it a `stack`, or `checks` of its own."
                raise catalog.mistake(None, folder, None, message)
            for name in projects[0].settings.depends_on:
                if not (workspace.root / name).exists():
                    message = f"there is no {name!r}; name a folder, starting at the workspace."
                    raise catalog.mistake(projects[0].stack, folder, "dependsOn", message)


def _projects_in(
    workspace: Workspace, catalog: Catalog, folder: str, *, may_be_custom: bool = True
) -> list[Project]:
    path, entry = workspace.resolve(folder), catalog.projects.get(folder) or {}
    if entry.get("stack"):
        return [_project(workspace, catalog, entry["stack"], folder)] if path.is_dir() else []
    names = [entry.name for entry in path.iterdir()] if path.is_dir() else []
    detected = {
        name: stack.detect
        for name, stack in catalog.stacks.items()
        if any(fnmatch.filter(names, marker) for marker in stack.detect.files)
        and (not stack.detect.when or holds(stack.detect.when, path, workspace.root))
    }
    if not detected and path.is_dir() and may_be_custom and entry.get("checks"):
        return [_project(workspace, catalog, CUSTOM, folder)]
    replaced = {name.lower() for detect in detected.values() for name in detect.replaces}
    return [_project(workspace, catalog, name, folder) for name in detected if name.lower() not in replaced]


def _is_excluded(folder: str, catalog: Catalog, outer: list[Project]) -> bool:
    path = PurePosixPath(folder)
    if folder in catalog.projects:
        return catalog.projects[folder] is None
    if any(catalog.projects.get(str(parent), {}) is None for parent in path.parents[:-1]):
        return True
    if any(
        part in _TEST_DATA or part in tool_folders("undetected") or part.startswith(".")
        for part in path.parts
    ):
        return True
    return any(
        _SUPPORTING.intersection(path.relative_to(project.dir).parts)
        for project in outer
        if path.is_relative_to(project.dir)
    )


def _is_member(project: Project, outer: list[Project]) -> bool:
    return any(
        other.stack == project.stack
        and project.path.is_relative_to(other.path)
        and other.holds(other.settings.detect.owns_nested)
        for other in outer
    )

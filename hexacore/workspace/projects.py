"""Finding the projects of a workspace. A project is a stack in a folder."""

import fnmatch
import os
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
    """The workspace's root."""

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
        """Return whether the `when` and `unless` of a command let it run in this project."""
        return (not command.when or self.holds(command.when)) and not self.holds(command.unless)


def holds(conditions: Iterable[Condition], folder: Path, root: Path) -> bool:
    """Return whether any of the conditions holds in a folder of the workspace at `root`."""
    return any(
        condition.contains is None
        or (path.is_file() and re.search(condition.contains, text_within(root, path), re.MULTILINE))
        for condition in conditions
        for path in glob_within(root, folder, condition.file)
    )


def detect_projects(
    workspace: Workspace, files: Sequence[str] | None = None, *, strict: bool = True
) -> list[Project]:
    """Return every project, outermost first. Pass `files` if the workspace has been listed already.

    Unless `strict`, an entry of `projects` whose folder holds no project is passed over.
    """
    catalog = load_catalog(workspace)
    if strict:
        _check_entries(workspace, catalog, catalog.projects)
    folders = _folders_with_manifests(catalog, list_files(workspace.root) if files is None else files)
    projects: list[Project] = []
    for folder in sorted(folders | set(catalog.projects), key=lambda name: (PurePosixPath(name).parts, name)):
        if _is_excluded(folder, catalog, projects):
            continue
        found = _projects_in(workspace, catalog, folder)
        is_declared = folder in catalog.projects
        projects += [project for project in found if is_declared or not _is_member(project, projects)]
    return projects


def choose_project(workspace: Workspace, stack: str | None, folder: str | None, argument: str) -> Project:
    """Return the project that a call means, which may not exist yet. `argument` is the name of `folder`."""
    catalog = load_catalog(workspace)
    name = catalog.name_of(stack) if stack else None
    if folder:
        path = workspace.resolve(folder)
        if path.is_file():
            raise HexaCoreError(f"{argument} {folder!r} is a file; name the project's folder.")
        folder = workspace.relative(path)
    candidates = _candidates(workspace, catalog, name, folder)
    _check_entries(workspace, catalog, _entries_in_question(catalog, candidates, name, folder, argument))
    if len(candidates) > 1:
        raise _ambiguous(candidates, argument)
    if candidates:
        return _project(workspace, catalog, name or candidates[0].stack, candidates[0].dir)
    if name is None:
        raise HexaCoreError(
            f"No project was found in {folder or 'the workspace'}; name a stack: {', '.join(catalog.stacks)}."
        )
    return _project(workspace, catalog, name, folder or ".")


def _folders_with_manifests(catalog: Catalog, files: Iterable[str]) -> set[str]:
    patterns = [pattern for stack in catalog.stacks.values() for pattern in stack.detect.files]
    is_manifest = re.compile("|".join(map(fnmatch.translate, patterns))).match
    split = (path.rpartition("/") for path in files)
    return {folder or "." for folder, _, name in split if is_manifest(name)}


def _candidates(
    workspace: Workspace, catalog: Catalog, stack: str | None, folder: str | None
) -> list[Project]:
    """Return the existing projects that fit the stack and the folder, as far as those are given."""
    if folder:
        # Whoever names the stack may mean a project that has no manifest, or no folder, yet.
        projects = _projects_in(workspace, catalog, folder, may_be_custom=stack in (None, CUSTOM))
    else:
        projects = detect_projects(workspace, strict=False)
    if not stack:
        return projects
    # A framework's project also belongs to the stack that it replaces, for a caller who names that.
    related = [project for project in projects if stack in project.settings.detect.replaces]
    return [project for project in projects if project.stack == stack] or related


def _entries_in_question(
    catalog: Catalog, candidates: list[Project], stack: str | None, folder: str | None, argument: str
) -> list[str]:
    """Return the entries of `projects` that may have been meant for the chosen project, and must be sound.

    For `cwd` any may have been, and for a folder to scaffold in, one of a similar name.
    """
    chosen = candidates[0].dir if len(candidates) == 1 else folder or "."
    if chosen in catalog.projects:
        # Other entries may be for projects that are still to come, as this one may be if its stack is named.
        return [chosen] if candidates or not stack else []
    if argument == "cwd":
        return list(catalog.projects)
    return [entry for entry in catalog.projects if candidates and _is_alike(entry, chosen)]


def _ambiguous(candidates: list[Project], argument: str) -> HexaCoreError:
    listed = ", ".join(f"{project.stack} in {project.dir}" for project in candidates[:30])
    remedy = argument if len({project.stack for project in candidates}) == 1 else f"stack or {argument}"
    return HexaCoreError(f"There are {len(candidates)} projects ({listed}); choose one with {remedy}.")


def _project(workspace: Workspace, catalog: Catalog, stack: str, folder: str) -> Project:
    settings = catalog.settings(stack, folder)
    if settings.depends_on:
        spelled = [as_on_disk(workspace.root, name) for name in settings.depends_on]
        settings = settings.model_copy(update={"depends_on": spelled})
    return Project(stack, folder, workspace.resolve(folder), settings, workspace.root)


def _is_alike(folder: str, other: str) -> bool:
    return bool(get_close_matches(PurePosixPath(folder).name, [PurePosixPath(other).name], 1, 0.75))


def _check_entries(workspace: Workspace, catalog: Catalog, folders: Iterable[str]) -> None:
    """Refuse an entry of `projects` that matches nothing: a project would silently lack its settings."""
    for folder in folders:
        try:
            path = workspace.resolve(folder)
        except HexaCoreError:
            raise catalog.mistake(None, folder, None, "name a folder inside the workspace.") from None
        if not path.is_dir():
            _check_absent_folder(catalog, folder, path)
        elif catalog.projects[folder] is not None:
            _check_declared_project(workspace, catalog, folder)


def _check_absent_folder(catalog: Catalog, folder: str, path: Path) -> None:
    siblings = [sibling.name for sibling in path.parent.glob("*") if sibling.is_dir()]
    if alike := get_close_matches(path.name, siblings, 1, 0.75):
        remedy = f"did you mean {str(PurePosixPath(folder).with_name(alike[0]))!r}?"
    elif catalog.projects[folder] is None:
        return  # A folder that is ruled out may be one that a build creates.
    else:
        remedy = "correct the name or remove the entry."
    raise catalog.mistake(None, folder, None, f"there is no such folder; {remedy}")


def _check_declared_project(workspace: Workspace, catalog: Catalog, folder: str) -> None:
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
    if not path.is_dir():
        return []
    if entry.get("stack"):
        return [_project(workspace, catalog, entry["stack"], folder)]
    detected = _detected_stacks(workspace, catalog, path)
    if not detected and may_be_custom and entry.get("checks"):
        return [_project(workspace, catalog, CUSTOM, folder)]
    replaced = {name.lower() for stack in detected for name in catalog.stacks[stack].detect.replaces}
    return [_project(workspace, catalog, name, folder) for name in detected if name.lower() not in replaced]


def _detected_stacks(workspace: Workspace, catalog: Catalog, folder: Path) -> list[str]:
    files, detected = os.listdir(folder), []
    for name, stack in catalog.stacks.items():
        has_manifest = any(fnmatch.filter(files, pattern) for pattern in stack.detect.files)
        if has_manifest and (not stack.detect.when or holds(stack.detect.when, folder, workspace.root)):
            detected.append(name)
    return detected


def _is_excluded(folder: str, catalog: Catalog, outer: list[Project]) -> bool:
    """Return whether a manifest in this folder makes no project. `outer` are those found above it."""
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
    """Return whether an outer project owns this one, as a monorepo does its packages."""
    return any(
        other.stack == project.stack
        and project.path.is_relative_to(other.path)
        and other.holds(other.settings.detect.owns_nested)
        for other in outer
    )

"""Which projects a changed file concerns: its own, and those that depend on that one."""

import fnmatch
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain, product
from typing import NamedTuple

from hexacore.audit.graph import ImportGraph
from hexacore.judge import Role
from hexacore.languages import all_languages
from hexacore.languages.base.codebase import Codebase, ancestors, join, located, parent, reachable
from hexacore.languages.base.packaging import ManifestLinks, Packaging
from hexacore.parsers.globs import gitignore_matcher
from hexacore.workspace.paths import STATE_DIR, Workspace
from hexacore.workspace.projects import Project
from hexacore.workspace.stacks import load_catalog


class ProjectKey(NamedTuple):
    """What identifies a project."""

    folder: str
    """Empty for the workspace's own."""
    stack: str


def key_of(project: Project) -> ProjectKey:
    return ProjectKey(join(project.dir), project.stack)


class Dependents:
    """Which projects depend on which, going by `dependsOn`, their manifests and their imports."""

    def __init__(self, workspace: Workspace, projects: Sequence[Project], graph: ImportGraph) -> None:
        self._workspace, self._graph = workspace, graph
        self._projects = {key_of(project): project for project in projects}
        self._in_folder: dict[str, list[ProjectKey]] = defaultdict(list)
        for key in self._projects:
            self._in_folder[key.folder].append(key)
        self._ruled_out = {name for name, entry in load_catalog(workspace).projects.items() if entry is None}

    def concerned(self, path: str, role: Role) -> set[ProjectKey]:
        """Return the projects whose checks a change to this file may affect."""
        found = self.owners(path)
        if role == "docs" or len(self._projects) == len(found):
            return found
        for place in (path, *ancestors(path)):
            found |= self._users.get(place, set())
        if role not in ("source", "test"):
            # A lock file or settings beside projects, or above them, may be read by each.
            found |= self._projects_under("" if path.startswith(f"{STATE_DIR}/") else parent(path))
        if not found and self._ruled_out.isdisjoint(ancestors(path)):
            return set(self._projects)
        return found if role == "test" else reachable(found, self._users.get)

    def owners(self, path: str) -> set[ProjectKey]:
        """Return the projects in a path's nearest folder, and the nearest whose `sources` match it."""
        nearest: list[ProjectKey] = []
        for folder in ancestors(path):
            if folder in self._ruled_out:
                break
            here = self._in_folder.get(folder, [])
            inner = path.removeprefix(f"{folder}/")
            if claiming := [key for key in here if self._claims(key, inner)]:
                return {*nearest, *claiming}
            nearest = nearest or here
        return set(nearest)

    def _claims(self, key: ProjectKey, path: str) -> bool:
        patterns = tuple(self._projects[key].settings.sources)
        return bool(patterns and gitignore_matcher(patterns)(path))

    def _projects_under(self, folder: str) -> set[ProjectKey]:
        return {key for key in self._projects if folder in (key.folder, *ancestors(key.folder))}

    @cached_property
    def _users(self) -> Mapping[ProjectKey | str, set[ProjectKey]]:
        """The projects that depend on each project, and on each file or folder."""
        users: dict[ProjectKey | str, set[ProjectKey]] = defaultdict(set)
        for user, used in chain(self._declared_uses(), self._imported_uses()):
            users[used].add(user)
        return users

    def _declared_uses(self) -> Iterator[tuple[ProjectKey, ProjectKey | str]]:
        """Yield each project with each place that its settings or manifests name, and the projects there."""
        for key, place in self._declared_places():
            used: list[ProjectKey | str] = [*(self._in_folder.get(place) or self.owners(place))]
            if place:
                used += [place, *self._projects_under(place)]
            yield from product([key], used)

    def _imported_uses(self) -> Iterator[tuple[ProjectKey, ProjectKey | str]]:
        """Yield each project with what its code imports from outside it."""
        sources = self._graph.inventory.sources
        for path, report in (self._graph.reports | self._graph.unjudged).items():
            for target in {edge.target for edge in report.edges}:
                if target not in sources or sources[target].project != sources[path].project:
                    yield from product(self.owners(path), self._used_by_import(path, target))

    def _used_by_import(self, path: str, target: str) -> list[ProjectKey | str]:
        if not target.endswith("/"):
            # The file itself too, as it may be a test, which other projects are not told of.
            return [*self.owners(target), target.strip("/")]
        # A folder belongs to the projects that would own a file like the importing one in it.
        holders = self.owners(target.lstrip("/") + path.rpartition("/")[2])
        return [*holders] if holders else [target.strip("/")]

    def _declared_places(self) -> Iterator[tuple[ProjectKey, str]]:
        for key, project in self._projects.items():
            yield from ((key, located("", name)) for name in project.settings.depends_on)
        codebase = Codebase(self._workspace.root, self._graph.inventory.files, {})
        for language in all_languages().values():
            yield from self._places_in_manifests(codebase, language.project.packaging)

    def _places_in_manifests(
        self, codebase: Codebase, packaging: Packaging
    ) -> Iterator[tuple[ProjectKey, str]]:
        folders_by_name: dict[str, list[str]] = defaultdict(list)
        wanted: list[tuple[ProjectKey, str]] = []
        for path, links in _read_manifests(codebase, packaging):
            owners = self._manifest_owners(path)
            if links is None:
                # It may name any of them. Its own checks will say what is wrong with it.
                yield from product(owners, [key.folder for key in self._projects])
                continue
            if links.name and owners:
                folders_by_name[links.name].append(parent(path))
            wanted += product(owners, links.names)
            for written in links.paths:
                yield from product(owners, _places(codebase, packaging, located(parent(path), written)))
        for key, name in wanted:
            yield from product([key], folders_by_name[name])

    def _manifest_owners(self, path: str) -> set[ProjectKey]:
        """Return the projects that a manifest speaks for. A sample's counts only for a project beside it."""
        if re.search(r"(^|/)(testdata|(__)?fixtures(__)?|examples?|templates?)/", path):
            return set(self._in_folder.get(parent(path), ()))
        return self.owners(path)


def package_name(path: str, content: bytes | None) -> str | None:
    """Return the name that a file gives its package, if the file is a manifest."""
    if not content:
        return None
    for language in all_languages().values():
        for pattern, read in language.project.packaging.manifests.items():
            if fnmatch.fnmatchcase(f"/{path}", f"*/{pattern}"):
                with suppress(ValueError):
                    return read(content.decode("utf-8-sig", errors="replace")).name or None
    return None


def _read_manifests(codebase: Codebase, packaging: Packaging) -> Iterator[tuple[str, ManifestLinks | None]]:
    """Yield each manifest with its links, or with None if it can't be read."""
    for pattern, read in packaging.manifests.items():
        for path in codebase.named(pattern):
            links = None
            with suppress(ValueError):
                links = read(codebase.read(path) or "")
            yield path, None if path in codebase.problems else links


def _places(codebase: Codebase, packaging: Packaging, path: str) -> list[str]:
    """Return the files or folders that a path in a manifest stands for."""
    if any(fnmatch.fnmatchcase(path, pattern) for pattern in packaging.project_files):
        path = parent(path)
    return fnmatch.filter(codebase.folders, path) if "*" in path else [path]

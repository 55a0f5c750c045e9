"""Choosing the projects and the tests that a change affects. In doubt, that is all of them."""

import fnmatch
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, product
from typing import NamedTuple

from hexacore.audit.graph import ImportGraph, with_import_graph
from hexacore.audit.impact import ImpactGraph
from hexacore.judge import Role, roles
from hexacore.languages import all_languages, project_support
from hexacore.languages.base.codebase import Codebase, ancestors, join, located, parent, reachable
from hexacore.languages.base.packaging import ManifestLinks, Packaging
from hexacore.languages.base.project import Host
from hexacore.parsers.globs import gitignore_matcher
from hexacore.tasks.checks.run import applicable_commands
from hexacore.workspace.context import Context
from hexacore.workspace.paths import STATE_DIR, Workspace
from hexacore.workspace.projects import Project, detect_projects
from hexacore.workspace.stacks import load_catalog

# Windows takes 32,767 characters for a whole command line.
_MOST_SCOPE_CHARS = 24_000 if os.name == "nt" else 100_000
_SETTINGS_FILE = re.compile(r"\.(config\.\w+|toml|ini|cfg)$")
_UNTRACEABLE: dict[Role, str] = {"settings": "settings", "fixture": "a fixture", "other": "not source code"}


@dataclass(frozen=True)
class Selection:
    """The tests of a project that have to run, and why."""

    scope: tuple[str, ...] | None
    """Relative to the project. None: run everything. Empty: no code of this project's was changed."""
    reason: str
    not_run: list[str] = field(default_factory=list)
    """The test files that are left out, relative to the workspace."""


def touched_projects(context: Context, paths: Sequence[str]) -> list[Project]:
    """Return the projects that hold these files, and all that depend on those, outermost first."""
    projects = detect_projects(context.workspace, strict=False)
    if not paths or [project.dir for project in projects] in ([], ["."]):
        return projects if paths else []
    dependents = Dependents(context.workspace, projects, _whole_graph(context))
    touched: set[tuple[str, str]] = set()
    for path, role in roles(context.workspace, paths).items():
        touched |= dependents.concerned(path, role)
    return [project for project in projects if key_of(project) in touched]


def affected_tests(context: Context, project: Project, paths: Sequence[str]) -> Selection:
    """Return the project's tests that a change can affect.

    `paths` are all the changed files of the workspace, deleted ones too.
    """
    workspace, imports, key = context.workspace, _whole_graph(context), key_of(project)
    others = [other for other in detect_projects(workspace, strict=False) if key_of(other) != key]
    dependents = Dependents(workspace, [project, *others], imports)
    changed = {
        path: role
        for path, role in roles(workspace, paths).items()
        if key in dependents.concerned(path, role)
    }
    graph = ImpactGraph(context, imports)
    if not takes_scope(project):
        return _everything("the test command has no {scope}")
    if why := _why_untraceable(context, graph, changed):
        return _everything(why)
    own = roles(workspace, [path for path in graph.sources if key in dependents.owners(path)])
    return _Selector(Host(workspace, project), project, graph, own).select(changed)


def _whole_graph(context: Context) -> ImportGraph:
    return with_import_graph(context, lambda graph: graph, whole=True)


def _everything(why: str) -> Selection:
    return Selection(None, f"All tests run, since {why}.")


def takes_scope(project: Project) -> bool:
    commands = applicable_commands(project, "test")
    return all(any("{scope}" in word for word in command.run or ()) for command in commands)


def runnable_tests(host: Host, project: Project, tests: list[str]) -> list[str] | None:
    """Return the files that a whole run takes in, given those that count as tests. None if that is open."""
    runnable = project_support(project.settings.language).runnable(host, tests)
    return None if runnable is None else _in_default_scope(project, runnable)


def _why_untraceable(context: Context, graph: ImpactGraph, changed: Mapping[str, Role]) -> str | None:
    """Return why the graph can't tell what uses one of the changed files, or None if it can for all."""
    for path, role in changed.items():
        if role == "docs":
            continue
        if role in _UNTRACEABLE:
            return f"{path} changed, which is {_UNTRACEABLE[role]}"
        if not os.path.lexists(context.workspace.root / path):
            return f"{path} is gone, and with it the trace of what used it"
        if not graph.is_understood(path):
            return f"{path} changed, whose imports can't be read"
    return None


class _Selector:
    """Selects among the tests of one project, whose source files and their roles are `own`."""

    def __init__(self, host: Host, project: Project, graph: ImpactGraph, own: Mapping[str, Role]) -> None:
        self._host, self._project, self._graph, self._own = host, project, graph, own
        self._support = project_support(project.settings.language)

    def select(self, changed: Mapping[str, Role]) -> Selection:
        tests = self._runnable_tests()
        if tests is None:
            return _everything("the test runner's settings don't allow for running a part")
        if unknown := [path for path in tests if path not in self._graph.sources]:
            return _everything(f"the imports of {unknown[0]} are not known")
        code = [path for path, role in changed.items() if role != "docs"]
        if unused := sorted(set(code) - self._graph.used_by(tests)):
            return _everything(f"no test imports {unused[0]}, though one may load it in another way")
        impact = self._graph.impact([*self._own, *tests], code, changed.keys() - code)
        if preloaded := impact.global_file or self._preloaded_helper(impact.files):
            return _everything(f"the change reaches {preloaded}, which acts on code that doesn't import it")
        if not impact.files.isdisjoint(tests):
            return self._narrowed(tests, impact.files)
        if code or impact.files:
            return _everything("no test imports the code that the change reaches")
        return Selection((), "No code that this project uses was changed.", tests)

    def _runnable_tests(self) -> list[str] | None:
        """Return the test files that a whole run takes in, or None if the runner can't be given a part."""
        tests = self._in_project(path for path, role in self._own.items() if role == "test")
        runnable = runnable_tests(self._host, self._project, tests)
        return None if runnable is None else [self._project.prefix + name for name in runnable]

    def _narrowed(self, tests: list[str], reached: set[str]) -> Selection:
        """Return the scope that runs the reached tests. Where it has to name folders, it runs others too."""
        chosen = self._in_project(path for path in tests if path in reached)
        reached_here = sorted(self._in_project(self._own.keys() & reached))
        scope = self._support.scope_for(self._host, chosen, reached_here)
        folders = tuple(f"{self._project.prefix}{word}/" for word in scope)
        not_run = [path for path in tests if not f"{path}/".startswith(folders) and path not in reached]
        if not not_run or "." in scope or sum(len(word) + 3 for word in scope) > _MOST_SCOPE_CHARS:
            return _everything("the change reaches all tests, or too many to name")
        reason = f"{len(tests) - len(not_run)} of {len(tests)} test files reach the change."
        return Selection(tuple(scope), reason, not_run)

    def _in_project(self, paths: Iterable[str]) -> list[str]:
        return [path.removeprefix(self._project.prefix) for path in paths]

    def _preloaded_helper(self, reached: set[str]) -> str | None:
        """Return a reached helper that the runner's settings name, since that is loaded for every test."""
        helpers = [path for path in sorted(reached) if self._own.get(path) == "fixture"]
        if not helpers:
            return None
        settings = "\n".join(map(self._host.read, filter(_is_runner_settings, self._host.files)))
        for path in helpers:
            folder, _, name = path.rpartition("/")
            deps = self._graph.implicit_deps(path)
            if name in deps.enclosing_files + deps.enclosing_test_files:
                continue  # The graph knows what these run for.
            lead = rf"{re.escape(folder.rpartition('/')[2])}[./]|\./|(?:-p|-r|--require)\s+"
            if re.search(rf"(?:{lead}){re.escape(name.rpartition('.')[0])}\b", settings):
                return path
        return None


def _is_runner_settings(path: str) -> bool:
    is_named = (language.impact.runner_settings(path) for language in all_languages().values())
    return not parent(path) and bool(_SETTINGS_FILE.search(path) or any(is_named))


def _in_default_scope(project: Project, tests: list[str]) -> list[str]:
    """Return the tests inside `defaultScope`: a scope replaces it, and must not bring in what it omits."""
    words = [word for command in applicable_commands(project, "test") for word in command.default_scope]
    if not words or not all((project.path / word).exists() for word in words):
        return tests
    roots = [project.path / word for word in words]
    return [name for name in tests if any(map((project.path / name).is_relative_to, roots))]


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

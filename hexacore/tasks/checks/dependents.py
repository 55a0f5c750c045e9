"""Which projects a changed file concerns: its own, and those that depend on that one."""

import fnmatch
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property

from hexacore.audit.graph import ImportGraph
from hexacore.judge import Role
from hexacore.languages.base.codebase import Codebase, ancestors, join, located, parent, reachable
from hexacore.languages.base.manifests import MALFORMED, READERS
from hexacore.parsers.globs import gitignore_matcher
from hexacore.workspace.paths import Workspace
from hexacore.workspace.projects import Project
from hexacore.workspace.stacks import load_catalog

Key = tuple[str, str]
"""A project's folder, empty for the workspace's own, and its stack."""


def key_of(project: Project) -> Key:
    return join(project.dir), project.stack


class Dependents:
    def __init__(self, workspace: Workspace, projects: Sequence[Project], survey: ImportGraph) -> None:
        self._workspace, self._survey = workspace, survey
        self._projects = {key_of(project): project for project in projects}
        self._in_folder: dict[str, list[Key]] = defaultdict(list)
        for key in self._projects:
            self._in_folder[key[0]].append(key)
        self._ruled_out = {name for name, entry in load_catalog(workspace).projects.items() if entry is None}

    def concerned(self, path: str, role: Role) -> set[Key]:
        found = self.owners(path)
        if role == "docs" or len(self._projects) == len(found):
            return found
        users = self._users
        found |= {key for place in (path, *ancestors(path)) for key in users.get(f"{place}/", ())}
        if role != "source" and role != "test":
            # A lock file or settings beside projects, or above them, may be read by each.
            shared = "" if path.startswith(".hexagen/") else parent(path)
            found |= {key for key in self._projects if shared in (key[0], *ancestors(key[0]))}
        if not found and self._ruled_out.isdisjoint(ancestors(path)):
            return set(self._projects)
        return found if role == "test" else reachable(found, users.get)

    def owners(self, path: str) -> set[Key]:
        """The projects in the nearest folder, and the nearest one whose source file this is."""
        nearest: list[Key] = []
        for folder in ancestors(path):
            if folder in self._ruled_out:
                break
            here = self._in_folder.get(folder, [])
            inner = path.removeprefix(f"{folder}/")
            if claiming := [key for key in here if self._claims(key, inner)]:
                return {*nearest, *claiming}
            nearest = nearest or here
        return set(nearest)

    def _claims(self, key: Key, path: str) -> bool:
        patterns = tuple(self._projects[key].settings.sources)
        return bool(patterns and gitignore_matcher(patterns)(path))

    @cached_property
    def _users(self) -> Mapping[Key | str, set[Key]]:
        """Who depends on each project, and on each place (with a closing `/`) that is not one."""
        users: dict[Key | str, set[Key]] = defaultdict(set)
        for key, place in self._declared():
            users[f"{place}/"].update([key] if place else [])
            for used in self._in_folder.get(place) or self.owners(place):
                users[used].add(key)
            for used in (one for one in self._projects if place and place in ancestors(one[0])):
                users[used].add(key)
        for path, report in (self._survey.reports | self._survey.unjudged).items():
            own = self._survey.inventory.sources[path].project
            for target in {edge.target for edge in report.edges}:
                known = self._survey.inventory.sources.get(target)
                if known is None or known.project != own:
                    place = target.lstrip("/") + path.rpartition("/")[2] if target.endswith("/") else target
                    # The file itself too, as it may be a test, which other projects are not told of.
                    holders, is_folder = self.owners(place), target.endswith("/")
                    for holder in holders:
                        users[holder] |= self.owners(path)
                    if not (holders and is_folder):
                        users[f"{target.strip('/')}/"] |= self.owners(path)
        return users

    def _declared(self) -> Iterator[tuple[Key, str]]:
        """Each project with each place that its settings or manifests point to."""
        for key, project in self._projects.items():
            yield from ((key, located("", name)) for name in project.settings.depends_on)
        codebase = Codebase(self._workspace.root, self._survey.inventory.files, {})
        offered: dict[tuple[str, str], list[str]] = defaultdict(list)
        wanted: list[tuple[Key, str, str]] = []
        for pattern, (kind, read) in READERS.items():
            for path in codebase.named(pattern):
                owners = self._manifest_owners(path)
                manifest = None
                with suppress(*MALFORMED):
                    manifest = read(codebase.read(path) or "")
                if manifest is None or path in codebase.problems:
                    # It may name any of them. Its own checks will say what is wrong with it.
                    yield from ((key, other[0]) for key in owners for other in self._projects)
                    continue
                if manifest.name and owners:
                    offered[kind, manifest.name].append(parent(path))
                wanted += [(key, kind, name) for name in manifest.names for key in owners]
                for written in manifest.paths:
                    place = located(parent(path), written)
                    # A project file stands for its folder.
                    place = parent(place) if re.search(r"\.\w\wproj$|\.json$", place) else place
                    places = fnmatch.filter(codebase.folders, place) if "*" in place else [place]
                    yield from ((key, one) for key in owners for one in places)
        yield from ((key, place) for key, kind, name in wanted for place in offered.get((kind, name), ()))

    def _manifest_owners(self, path: str) -> set[Key]:
        """A sample's manifest belongs to no project, and a member's to the project that holds it."""
        if re.search(r"(^|/)(testdata|(__)?fixtures(__)?|examples?|templates?)/", path):
            return set(self._in_folder.get(parent(path), ()))
        return self.owners(path)

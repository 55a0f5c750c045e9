"""Which files are the slice that is to be copied: by the layout where it has one, else by their names."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from posixpath import basename

from hexacore.audit.graph import ImportGraph
from hexacore.languages.base.codebase import ancestors, parent
from hexacore.models.errors import HexaCoreError
from hexacore.tasks.scaffold.clone.naming import Naming, is_role
from hexacore.tasks.scaffold.clone.spellings import Spellings
from hexacore.tasks.scaffold.names import folded
from hexacore.workspace.projects import Project

# A copy of one of these would be a second history or a second page, and not a second slice.
_NOT_CODE = re.compile(r"(?i)(^|/)(\.[^/]*|docs?|migrat(e|ions?)|examples?|public|static|locales?|lang)/")


@dataclass
class Original:
    code: set[str] = field(default_factory=set)
    tests: set[str] = field(default_factory=set)
    anchors: set[str] = field(default_factory=set)
    """The outermost folders and files that bear its name. Nothing above them is renamed."""

    @property
    def files(self) -> set[str]:
        return self.code | self.tests


class Finder:
    def __init__(self, survey: ImportGraph, project: Project, spellings: Spellings) -> None:
        self._survey, self._spellings, self._project = survey, spellings, project
        self._names = names = Naming(survey, project, spellings)
        self._inside = sorted(path for path in survey.inventory.files if path.startswith(names.prefix))

    def find(self, folder: str | None = None) -> Original:
        """`folder` picks one of several slices of the same name."""
        names = self._names
        placed = self._by_layout(folder)
        files = placed or self._by_folder(folder) or (set() if folder else self._by_file())
        layout = self._survey.inventory.settings.layout or []
        if placed and any(re.search(r"\{layer\}.*\{slice\}", glob) for glob in layout):
            # A layer may keep it one folder down, as in infrastructure/sqlite/tags.
            deeper = self._by_folder(None) - placed
            files = placed | deeper if any(self._uses(path, placed) for path in deeper) else placed
        if not any(names.is_source(path) and not names.is_test(path) for path in files):
            return Original()
        named = list(self._candidates(files))
        code = [path for path in named if not names.is_test(path) and path.startswith(names.prefix)]
        code = [path for path in code if names.is_plainly_named(path) or names.starts_with_name(path)]
        users = {path for path in code if self._uses(path, files)}
        tests = {path for path in named if names.is_test(path) and self._is_its_test(path, files | users)}
        if placed:
            # A controller kept apart from the slice comes along only if the slice's tests need it.
            tested = {path for path in users if any(self._is_about(test, path) for test in tests)}
            beside = {path for path in users if parent(path) in map(parent, tested)}
            users = tested | set(filter(names.is_plainly_named, beside))
        helpers = {path for path in code if any(self._uses(user, {path}) for user in users)}
        files |= users | tests | set(filter(names.is_plainly_named, helpers))
        tests = set(filter(names.is_test, files))
        return Original(files - tests, tests, {names.anchor(path) or path for path in files})

    def known_names(self) -> list[str]:
        return sorted(
            {one.name for path, one in self._names.slices.items() if path.startswith(self._names.prefix)}
        )

    def _by_layout(self, folder: str | None) -> set[str]:
        groups: dict[tuple[str, str], set[str]] = defaultdict(set)
        for path in self._inside:
            if (one := self._names.slices.get(path)) and self._spellings.is_name(one.name):
                groups[one.scope, folded(one.name)].add(path)
        code = {key: paths for key, paths in groups.items() if not all(map(self._names.is_test, paths))}
        if folder:
            code = {key: paths for key, paths in code.items() if any(_within(one, folder) for one in paths)}
        exact = {key: paths for key, paths in code.items() if key[1] == self._spellings.name.flat}
        chosen = list((exact or code).values())
        self._refuse_several(chosen)
        return set().union(*chosen)

    def _by_folder(self, folder: str | None) -> set[str]:
        names = self._names
        groups: dict[str, set[str]] = defaultdict(set)
        for path in self._inside:
            named = [one for one in ancestors(path) if self._spellings.is_name(basename(one))]
            if folder:
                named = [one for one in named if one == folder]
            else:
                named = [
                    one
                    for one in named
                    if len(one) >= len(self._project.dir) and not names.holds_a_namesake(one)
                ]
            if (
                named
                and not _NOT_CODE.search(f"{named[-1]}/"[len(names.prefix) :])
                and not names.is_test(f"{named[-1]}/_")
            ):
                groups[named[-1]].add(path)
        exact = [one for one in groups if folded(basename(one)) == self._spellings.name.flat]
        chosen = {one for one in groups if one in exact or parent(one) not in map(parent, exact)}
        chosen -= {one for one in chosen if self._is_in_a_neighbour(f"{one}/_", chosen - {one})}
        files = {path for one in chosen for path in groups[one]}
        # Views alone are not the slice: its code is then in files that bear the name.
        if files and not any(map(names.is_source, files)):
            return files | self._by_file()
        return files | {path for path in self._inside if path.rpartition(".")[0] in chosen}

    def _by_file(self) -> set[str]:
        names = self._names
        code = (path for path in self._inside if names.is_source(path) and not names.is_test(path))
        return {
            path
            for path in code
            if path not in names.slices and not _NOT_CODE.search(path[len(names.prefix) :])
            if names.is_plainly_named(path) and not names.names_a_rival(path)
        }

    def _refuse_several(self, groups: list[set[str]]) -> None:
        """Parts that import each other are one slice, as with a pattern for each layer."""
        for paths in groups if len(groups) > 1 else ():
            others = set().union(*groups) - paths
            pairs = ((paths, others), (others, paths))
            if not any(self._uses(one, used) for users, used in pairs for one in users):
                listed = ", ".join(sorted(self._names.anchor(min(one)) or min(one) for one in groups))
                raise HexaCoreError(f"Several slices have that name ({listed}); give `like` one's folder.")

    def _candidates(self, files: set[str]) -> Iterator[str]:
        """Other files that are named after the slice, and are in no other."""
        names = self._names
        folders = {anchor for path in files if (anchor := names.anchor(path)) and anchor != path}
        for path in sorted(filter(names.anchor, self._survey.inventory.files - files)):
            other = names.slices.get(path)
            if other in names.slices_with_code or self._is_in_a_neighbour(path, folders):
                continue
            if not _NOT_CODE.search(path.removeprefix(names.prefix)) and not names.names_a_rival(path):
                yield path

    def _is_in_a_neighbour(self, path: str, folders: Iterable[str]) -> bool:
        holders = set(map(parent, folders))
        return any(
            parent(one) in holders
            and not (
                is_role(basename(one))
                or self._spellings.occurs_in(basename(one))
                or self._names.is_test(f"{one}/_")
            )
            for one in ancestors(path)
            if one
        )

    def _is_its_test(self, path: str, files: set[str]) -> bool:
        names = self._names
        if self._uses(path, files):
            # A test of two slices together belongs to neither.
            others = {one.name for one in names.slices_with_code if not self._spellings.is_name(one.name)}
            return names.is_plainly_named(path) or not any(
                folded(name).removesuffix("s") in folded(basename(path)) for name in others
            )
        report = self._survey.reports.get(path)
        used = [edge.target for edge in report.edges] if report else []
        tests_a_namesake = any(names.anchor(one) and not names.is_test(one) for one in used)
        return path.startswith(names.prefix) and names.is_plainly_named(path) and not tests_a_namesake

    def _is_about(self, test: str, path: str) -> bool:
        subject = folded(basename(path).rpartition(".")[0])
        is_named_for_it = re.fullmatch(
            rf"(test)?{re.escape(subject)}\.?(tests?|spec)?\.\w+", folded(basename(test))
        )
        return self._uses(test, {path}) or bool(is_named_for_it and not self._spellings.is_name(subject))

    def _uses(self, path: str, files: set[str]) -> bool:
        report = self._survey.reports.get(path)
        return bool(report and any(leads_into(edge.target, files) for edge in report.edges))


def leads_into(target: str, files: set[str]) -> bool:
    """An edge's target is a file, or a folder with a closing slash."""
    return target in files or (target.endswith("/") and any(parent(one) == target[:-1] for one in files))


def _within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(f"{folder}/")

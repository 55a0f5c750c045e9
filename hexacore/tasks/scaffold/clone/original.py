"""Finding the files of the slice that is to be cloned: by the layout where there is one, else by name."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatch
from functools import cached_property
from itertools import chain
from posixpath import basename

from hexacore.audit.graph import ImportGraph
from hexacore.languages.base.codebase import ancestors, join, parent
from hexacore.languages.base.resolver import Slice
from hexacore.models.errors import HexaCoreError
from hexacore.models.slices import LAYER_SYNONYMS
from hexacore.parsers.globs import gitignore_matcher
from hexacore.tasks.scaffold.clone.spellings import Spellings, words_of
from hexacore.tasks.scaffold.names import Name, folded
from hexacore.workspace.projects import Project
from hexacore.workspace.stacks import is_test_file

# A clone of one of these would be a second history or a second page, and not a second slice.
_NOT_CODE = re.compile(r"(?i)(^|/)(\.[^/]*|docs?|migrat(e|ions?)|examples?|public|static|locales?|lang)/")
# Words that say what a file is to its slice, and so make no other slice's name.
_ROLES = re.compile(
    r"(test|spec|it|e|unit|integration|fixture|factor(y|ie)|mock|fake|stub|helper|snap|model|entit(y|ie)|dto"
    r"|schema|type|service|use|case|usecase|handler|controller|route|router|view|api|http|json|html|request"
    r"|response|resource|serializer|validat(ion|or)|polic(y|ie)|repo|repositor(y|ie)|store|dao|mapper|module"
    r"|provider|form|page|screen|error|i|create|get|list|update|delete|feature|interface|endpoint|template"
    rf"|crud|{'|'.join(chain(*LAYER_SYNONYMS.values()))})s?"
)


@dataclass
class OriginalSlice:
    code: set[str] = field(default_factory=set)
    tests: set[str] = field(default_factory=set)
    anchors: set[str] = field(default_factory=set)
    """The outermost folders and files that bear its name. Nothing above them is renamed."""

    @cached_property
    def files(self) -> set[str]:
        return self.code | self.tests


def parse_like(like: str) -> tuple[Spellings, str | None]:
    """Return the name that `like` gives, and the folder too if it is a path."""
    path = join(like.strip().replace("\\", "/"))
    return Spellings(Name.parse(basename(path), "`like` name")), path if "/" in path else None


def import_targets(graph: ImportGraph, path: str) -> list[str]:
    """Return what a file imports: files, and folders with a closing slash."""
    report = graph.reports.get(path)
    return [edge.target for edge in report.edges] if report else []


def leads_into(target: str, files: set[str]) -> bool:
    """Return whether an import's target is one of the files, or the folder of one."""
    return target in files or (target.endswith("/") and target[:-1] in map(parent, files))


def imports_any(graph: ImportGraph, path: str, files: set[str]) -> bool:
    return any(leads_into(target, files) for target in import_targets(graph, path))


class OriginalFinder:
    """Finds the slice of one name in one project, with the tests and helpers that are named after it."""

    def __init__(self, graph: ImportGraph, project: Project, spellings: Spellings) -> None:
        self._graph, self._spellings, self._project = graph, spellings, project
        self._paths = _PathClassifier(graph, project, spellings)
        self._project_files = sorted(filter(self._is_in_project, graph.inventory.files))

    def find(self, folder: str | None = None) -> OriginalSlice:
        """Return the slice, which is empty if there is none. `folder` picks one of several of that name."""
        if in_layout := self._by_layout(folder):
            files = in_layout | self._nested_in_layers(in_layout)
        else:
            files = self._by_folder(folder) or (set() if folder else self._by_file_name())
        if not any(map(self._paths.is_code, files)):
            return OriginalSlice()
        files |= self._companions(files, is_in_layout=bool(in_layout))
        tests = set(filter(self._paths.is_test, files))
        return OriginalSlice(files - tests, tests, {self._paths.anchor(path) or path for path in files})

    def known_names(self) -> list[str]:
        return sorted({owner.name for path, owner in self._paths.slices.items() if self._is_in_project(path)})

    def _by_layout(self, folder: str | None) -> set[str]:
        fitting: list[set[str]] = []
        exact: list[set[str]] = []
        for (_, name), paths in self._slices_of_that_name().items():
            is_in_folder = not folder or any(f"{path}/".startswith(f"{folder}/") for path in paths)
            if is_in_folder and not all(map(self._paths.is_test, paths)):
                (exact if name == self._spellings.name.flat else fitting).append(paths)
        self._refuse_several(exact or fitting)
        return set(chain(*(exact or fitting)))

    def _slices_of_that_name(self) -> dict[tuple[str, str], set[str]]:
        """Return the files of each slice with the name in either number, by its scope and its name."""
        groups: dict[tuple[str, str], set[str]] = defaultdict(set)
        for path in self._project_files:
            if (owner := self._paths.slices.get(path)) and self._spellings.is_name(owner.name):
                groups[owner.scope, folded(owner.name)].add(path)
        return groups

    def _refuse_several(self, groups: list[set[str]]) -> None:
        """Raise unless the groups import each other, and so are one slice under a glob for each layer."""
        for paths in groups if len(groups) > 1 else ():
            others = set(chain(*groups)) - paths
            if not self._importers(paths, others) and not self._importers(others, paths):
                listed = ", ".join(sorted(self._paths.anchor(first) or first for first in map(min, groups)))
                raise HexaCoreError(f"Several slices have that name ({listed}); give `like` one's folder.")

    def _nested_in_layers(self, files: set[str]) -> set[str]:
        """Return the slice's files that a layer keeps a folder down, as in infrastructure/sqlite/tags."""
        layout = self._graph.inventory.settings.layout or []
        if not any(re.search(r"\{layer\}.*\{slice\}", glob) for glob in layout):
            return set()
        nested = self._by_folder(None) - files
        return nested if self._importers(nested, files) else set()

    def _by_folder(self, folder: str | None) -> set[str]:
        groups: dict[str, set[str]] = defaultdict(set)
        for path in self._project_files:
            if named := self._named_folder_above(path, folder):
                groups[named].add(path)
        chosen = self._choose_folders(set(groups))
        files = {path for named in chosen for path in groups[named]}
        # Views alone are not the slice: its code is then in files that bear the name.
        if files and not any(map(self._paths.is_source, files)):
            return files | self._by_file_name()
        return files | {path for path in self._project_files if path.rpartition(".")[0] in chosen}

    def _named_folder_above(self, path: str, wanted: str | None) -> str | None:
        """Return the outermost folder around a file that has the slice's name, if it is for code."""
        for folder in reversed(list(ancestors(path))):
            if not self._spellings.is_name(basename(folder)):
                continue
            if wanted:
                fits = folder == wanted
            else:
                fits = len(folder) >= len(self._project.dir) and not self._paths.holds_the_slice(folder)
            if fits:
                is_not_code = _NOT_CODE.search(f"{folder}/"[len(self._project.prefix) :])
                return None if is_not_code or self._paths.is_test(f"{folder}/_") else folder
        return None

    def _choose_folders(self, folders: set[str]) -> set[str]:
        """Leave out tag/ beside tags/, and the folders that lie in another slice."""
        exact = {folder for folder in folders if folded(basename(folder)) == self._spellings.name.flat}
        chosen = exact | {folder for folder in folders if parent(folder) not in map(parent, exact)}
        return {folder for folder in chosen if not self._is_in_a_neighbour(f"{folder}/_", chosen - {folder})}

    def _by_file_name(self) -> set[str]:
        paths = self._paths
        loose = (path for path in self._project_files if paths.is_code(path) and path not in paths.slices)
        named = filter(paths.is_plainly_named, filter(self._may_be_code, loose))
        return {path for path in named if not paths.is_named_after_a_longer_name(path)}

    def _companions(self, files: set[str], *, is_in_layout: bool) -> set[str]:
        """Return the files elsewhere that belong to the slice: its users, their helpers, and its tests."""
        paths, named = self._paths, set(self._named_elsewhere(files))
        test_files = set(filter(paths.is_test, named))
        code = {
            path
            for path in filter(self._is_in_project, named - test_files)
            if paths.is_plainly_named(path) or paths.starts_with_name(path)
        }
        users = self._importers(code, files)
        tests = {path for path in test_files if self._is_its_test(path, files | users)}
        if is_in_layout:
            users = self._needed_by_tests(users, tests)
        helpers = {path for path in filter(paths.is_plainly_named, code) if self._importers(users, {path})}
        return users | tests | helpers

    def _named_elsewhere(self, files: set[str]) -> Iterator[str]:
        """Yield the other files that are named after the slice, and are in no other slice."""
        paths = self._paths
        folders = {anchor for path in files if (anchor := paths.anchor(path)) and anchor != path}
        for path in filter(paths.anchor, self._graph.inventory.files - files):
            if paths.slices.get(path) in paths.slices_with_code or self._is_in_a_neighbour(path, folders):
                continue
            if self._may_be_code(path) and not paths.is_named_after_a_longer_name(path):
                yield path

    def _needed_by_tests(self, users: set[str], tests: set[str]) -> set[str]:
        """Return the users that the tests need. A controller kept apart from a slice comes along only so."""
        tested = {path for path in users if any(self._is_test_of(test, path) for test in tests)}
        beside = {path for path in users if parent(path) in map(parent, tested)}
        return tested | set(filter(self._paths.is_plainly_named, beside))

    def _is_in_a_neighbour(self, path: str, folders: Iterable[str]) -> bool:
        """Return whether a path lies in what looks like another slice's folder, beside one of `folders`."""
        holders = set(map(parent, folders))
        for folder in filter(None, ancestors(path)):
            if parent(folder) not in holders or self._paths.is_test(f"{folder}/_"):
                continue
            if not _is_role(basename(folder)) and not self._spellings.occurs_in(basename(folder)):
                return True
        return False

    def _is_its_test(self, test: str, files: set[str]) -> bool:
        paths = self._paths
        if imports_any(self._graph, test, files):
            # A test of two slices together belongs to neither.
            return paths.is_plainly_named(test) or not paths.names_another_slice(test)
        targets = import_targets(self._graph, test)
        tests_other_code = any(paths.anchor(target) and not paths.is_test(target) for target in targets)
        return self._is_in_project(test) and paths.is_plainly_named(test) and not tests_other_code

    def _is_test_of(self, test: str, path: str) -> bool:
        subject = folded(basename(path).rpartition(".")[0])
        test_name = rf"(test)?{re.escape(subject)}\.?(tests?|spec)?\.\w+"
        if re.fullmatch(test_name, folded(basename(test))) and not self._spellings.is_name(subject):
            return True
        return imports_any(self._graph, test, {path})

    def _importers(self, paths: set[str], files: set[str]) -> set[str]:
        return {path for path in paths if imports_any(self._graph, path, files)}

    def _is_in_project(self, path: str) -> bool:
        return path.startswith(self._project.prefix)

    def _may_be_code(self, path: str) -> bool:
        return not _NOT_CODE.search(path.removeprefix(self._project.prefix))


class _PathClassifier:
    """Tells from a workspace's paths which files are code or tests, and which are named after the slice."""

    def __init__(self, graph: ImportGraph, project: Project, spellings: Spellings) -> None:
        self._graph, self._inventory = graph, graph.inventory
        self._project, self._spellings = project, spellings
        self.is_source = gitignore_matcher(tuple(project.settings.sources))

    @cached_property
    def slices(self) -> dict[str, Slice]:
        """Each file's slice. A layout without {slice} makes the whole application one, which is left out."""
        inventory = self._inventory
        sample = next(filter(self.is_source, inventory.sources), "")
        frame = inventory.custom.frame if inventory.custom else None
        slices = {}
        for path in inventory.files:
            if (place := inventory.place(path, sample)) and place.slice != frame and place.slice.name in path:
                slices[path] = place.slice
        return slices

    @cached_property
    def slices_with_code(self) -> set[Slice]:
        return {owner for path, owner in self.slices.items() if not self.is_test(path)}

    def is_test(self, path: str) -> bool:
        if report := self._graph.reports.get(path):
            return report.test
        return is_test_file(self._project.settings, path.removeprefix(self._project.prefix))

    def is_code(self, path: str) -> bool:
        return bool(self.is_source(path)) and not self.is_test(path)

    def anchor(self, path: str) -> str | None:
        """Return the outermost part of a path that is named after the slice, and not the application."""
        if not self._spellings.occurs_in(path):
            return None
        if (owner := self.slices.get(path)) and self._spellings.is_name(owner.name):
            match = self._inventory.match(path, path[path.rfind(".") :])
            if match and owner.name in basename(match.slice_folder):
                return match.slice_folder
        for part in reversed([path, *ancestors(path)]):
            if self._spellings.occurs_in(basename(part)) and part not in self._application_folders:
                return part
        return None

    def is_plainly_named(self, path: str) -> bool:
        """Return whether the name adds only roles to the slice's: tags/ or TagController, not html_tag."""
        anchor = self.anchor(path) or ""
        parts = basename(anchor).split(".")
        parts = parts[:-1] if anchor == path and parts[1:] else parts
        name = " ".join(part for part in parts if not self.is_source(f"_.{part}"))
        for occurrence in reversed(list(self._spellings.find(name))):
            name = f"{name[: occurrence.start]} {name[occurrence.end :]}"
        return bool(anchor) and _is_role(name)

    def starts_with_name(self, path: str) -> bool:
        name = basename(self.anchor(path) or "")
        return any(occurrence.start == 0 for occurrence in self._spellings.find(name))

    def is_named_after_a_longer_name(self, path: str) -> bool:
        name = "".join(words_of(basename(self.anchor(path) or "")))
        return any("".join(words).removesuffix("s") in name for words in self._longer_names)

    def names_another_slice(self, path: str) -> bool:
        others = (owner.name for owner in self.slices_with_code if not self._spellings.is_name(owner.name))
        return any(folded(name).removesuffix("s") in folded(basename(path)) for name in others)

    def holds_the_slice(self, folder: str) -> bool:
        """Return whether a folder has one of the same name with code below it, as in orders/orders."""
        for inner in self._named_folders:
            is_repeated = inner.startswith(f"{folder}/") and folded(basename(inner)) == folded(
                basename(folder)
            )
            if not is_repeated or self.is_test(f"{inner}/_"):
                continue
            if any(path.startswith(f"{inner}/") for path in self._inventory.sources):
                return True
        return False

    @cached_property
    def _named_folders(self) -> list[str]:
        return [folder for folder in self._inventory.folders if self._spellings.is_name(basename(folder))]

    @cached_property
    def _longer_names(self) -> list[list[str]]:
        """The words of other features' names that contain this one, such as order_items beside orders."""
        slice_names = {owner.name for owner in self.slices_with_code}
        holders = set(map(parent, self._named_folders))
        neighbours = {basename(folder) for folder in self._inventory.folders if parent(folder) in holders}
        features = list(map(words_of, slice_names | neighbours))
        containing = filter(self._spellings.occurs_in, slice_names | self._names_outside_slices())
        found = list(map(self._without_roles, containing))
        longer = [words for words in found if len(words) > len(self._spellings.name.words)]
        return [words for words in longer if words in features or longer.count(words) > 1]

    def _names_outside_slices(self) -> set[str]:
        """Return the names of the code files that are in no slice, and those of their folders."""
        names = set()
        for path in self._inventory.sources:
            if not self.is_test(path) and path not in self.slices:
                names |= {basename(path).rpartition(".")[0], basename(parent(path))}
        return names

    def _without_roles(self, name: str) -> list[str]:
        return [word for word in words_of(name) if not _is_role(word) or self._spellings.is_name(word)]

    @cached_property
    def _application_folders(self) -> set[str]:
        """Folders that only happen to contain the name, as todo_app/ and Todo.Tests/ do around todos/."""
        is_name = self._spellings.is_name
        named_files = [path for path in self._inventory.sources if is_name(basename(path).partition(".")[0])]
        around = set(chain(*map(ancestors, self._named_folders + named_files)))
        around |= set(map(parent, filter(self._marks_a_named_project, self._inventory.files)))
        return {folder for folder in around if not is_name(basename(folder)) or self.holds_the_slice(folder)}

    def _marks_a_named_project(self, path: str) -> bool:
        markers = self._project.settings.detect.files
        return self._spellings.occurs_in(parent(path)) and any(
            fnmatch(basename(path), glob) for glob in markers
        )


def _is_role(name: str) -> bool:
    return all(map(_ROLES.fullmatch, words_of(name)))

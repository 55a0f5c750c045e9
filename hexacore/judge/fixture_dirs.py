"""Tells a folder of test fixtures from a feature that is called `fixtures`, such as a league's matches.

The same goes for `golden` and `cassettes`. What decides is which code imports the folder's files.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, cached_property

from hexacore.audit.graph import ImportGraph, with_import_graph
from hexacore.languages import all_conventions
from hexacore.languages.base.codebase import parent, reachable
from hexacore.models.errors import CancelledError, DeadlineError, HexaCoreError
from hexacore.models.findings import FileChange
from hexacore.workspace.context import Context

_CONVENTIONS = all_conventions()
_FOLDER = re.compile(r"(?:^|/)(fixtures|goldens?|cassettes)/", re.IGNORECASE)
_AMONG_TESTS = rf"(^|[/._-])(tests?|testing|specs?|{_CONVENTIONS.test_tool_folders})_*/|Tests?/"
# Code by such a name may use the tests' data without being the product.
_NOT_THE_PRODUCT = rf"(?<![a-z])({_CONVENTIONS.support_words}|{_CONVENTIONS.test_tool_folders})(?![a-z])"
_DATA = re.compile(r"\.(?:json\w*|ya?ml|toml|[ct]sv|xml|sql\w*|db|txt)$", re.IGNORECASE)
_SLICES = re.compile(r"/(?:features|slices|modules)/$", re.IGNORECASE)
# Frameworks load these by their place, and no import leads to them.
_ROUTES = re.compile(r"(?i)(?:^|/)(?:pages|routes|views|controllers|app/(?:.*/)?\([^/]*\))/(?:.*/)?$")

_Importer = tuple[str, bool]
"""A file's path, and whether the imports in question are in its test code."""


class FixtureDirs:
    """The import graph is built only once a path in such a folder is asked about."""

    def __init__(self, context: Context, changes: Sequence[FileChange]) -> None:
        self._context = context
        self._earlier = {change.path: change.before or b"" for change in changes}
        self._is_feature = cache(self._looks_like_a_feature)

    def serves_tests(self, path: str) -> bool:
        """Return whether a file is in such a folder, and nothing shows that it is part of the product."""
        if (match := _FOLDER.search(path)) is None:
            return False
        folder = path[: match.end()]
        if re.search(_AMONG_TESTS, folder) or _FOLDER.search(path, match.end() - 1) or self._graph is None:
            return True
        if path in self._used_by_product:
            return False
        if _DATA.search(path) or (path in self._used_by_other_tests and not self._is_in_a_layer(path)):
            return True
        return not self._is_feature(folder)

    def _looks_like_a_feature(self, folder: str) -> bool:
        assert self._graph
        inventory = self._graph.inventory
        files = [path for path in inventory.files if path.startswith(folder)]
        places = map(inventory.place, inventory.sources.keys() & files)
        holder, _, name = folder[:-1].rpartition("/")
        return (
            not self._used_by_product.isdisjoint(files)
            or _holds_features(holder, inventory.files)
            or any(place and place.slice.name == name for place in places)
            or any(self._is_old_entry_point(path, folder) for path in files)
        )

    def _is_old_entry_point(self, path: str, folder: str) -> bool:
        is_new = not self._earlier.get(path, True)
        return not is_new and bool(re.fullmatch(_CONVENTIONS.entry_points, path.removeprefix(folder)))

    def _is_in_a_layer(self, path: str) -> bool:
        """Return whether the audit takes the folder for a slice, and the file for part of a layer of it."""
        place = self._graph.inventory.place(path) if self._graph else None
        return bool(place and place.layer and _FOLDER.fullmatch(f"{place.slice.name}/"))

    @cached_property
    def _graph(self) -> ImportGraph | None:
        try:
            return with_import_graph(self._context, lambda graph: graph, whole=True)
        except (CancelledError, DeadlineError):
            raise
        except HexaCoreError:
            # The change may be what broke the settings, and it must still be judged.
            return None

    @cached_property
    def _imports(self) -> dict[_Importer, set[str]]:
        """The files in such folders that each file imports."""
        assert self._graph
        in_folder: dict[str, list[str]] = defaultdict(list)
        for path in filter(_FOLDER.search, self._graph.inventory.sources):
            in_folder[f"{parent(path)}/"] += [] if self._graph.inventory.sources[path].test else [path]
        imports: dict[_Importer, set[str]] = defaultdict(set)
        for path, report in (self._graph.reports | self._graph.unjudged).items():
            for edge in report.edges:
                if _FOLDER.search(edge.target) and (edge.test or self._imported_before(path, edge.target)):
                    imports[path, edge.test].update(in_folder.get(edge.target, [edge.target]))
        return dict(imports)

    def _imported_before(self, importer: str, target: str) -> bool:
        """Return whether an import seems older than the change, which can't free a fixture by adding one."""
        if importer not in self._earlier:
            return True
        stem = target.rpartition("/")[2].partition(".")[0]
        names = [] if stem in _CONVENTIONS.folder_modules else [stem]
        if (folder := _FOLDER.search(target)) and not _FOLDER.search(importer):
            names.append(folder[1])
        return all(name.lower().encode() in self._earlier[importer].lower() for name in names)

    def _used_by(self, importers: Iterable[_Importer]) -> set[str]:
        starts = (path for importer in importers for path in self._imports[importer])
        return reachable(starts, lambda path: self._imports.get((path, False)))

    @cached_property
    def _used_by_product(self) -> set[str]:
        return self._used_by(importer for importer in self._outside_importers if _is_product(*importer))

    @cached_property
    def _used_by_other_tests(self) -> set[str]:
        """What the tests of other code use. A feature's own tests are named after it."""
        return self._used_by(
            (path, is_test)
            for path, is_test in self._outside_importers
            if not _is_product(path, is_test) and not re.search("(?i)fixture|golden|cassette", path)
        )

    @property
    def _outside_importers(self) -> list[_Importer]:
        return [(path, is_test) for path, is_test in self._imports if not _FOLDER.search(path)]


def _holds_features(folder: str, files: Iterable[str]) -> bool:
    """Return whether a folder's subfolders are features or routes. Cucumber has a `features` folder too."""
    has_scenarios = any(path.endswith(".feature") and parent(path) == folder for path in files)
    return bool((_SLICES.search(f"{folder}/") and not has_scenarios) or _ROUTES.search(f"{folder}/"))


def _is_product(path: str, is_test: bool) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", path).lower()
    return not is_test and not re.search(_NOT_THE_PRODUCT, words)

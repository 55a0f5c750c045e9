"""A folder named `fixtures` may serve the tests, or be a league's list of matches. Its users tell which."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from hexacore.audit.graph import ImportGraph, with_import_graph
from hexacore.languages.base.codebase import parent, reachable
from hexacore.models.errors import CancelledError, DeadlineError, HexaCoreError
from hexacore.models.findings import FileChange
from hexacore.workspace.context import Context

_FOLDER = re.compile(r"(?:^|/)(fixtures|goldens?|cassettes)/", re.IGNORECASE)
_AMONG_TESTS = re.compile(r"(?:^|[/._-])(?:tests?|testing|specs?|e2e|cypress|playwright)_*/|Tests?/")
# Code by such a name may use the tests' data without being the product.
_NOT_THE_PRODUCT = re.compile(
    r"(?<![a-z])(?:(?:conf)?test(?:s|ing|utils?|helpers?)?|specs?|e2e|cypress|playwright|stories|storybook"
    r"|mocks?|fakes?|stubs?|seed(?:s|ers?)?|factor(?:y|ies)|bench(?:es|marks?)?|scripts|examples?)(?![a-z])"
)
_DATA = re.compile(r"\.(?:json\w*|ya?ml|toml|[ct]sv|xml|sql\w*|db|txt)$", re.IGNORECASE)
_SLICES = re.compile(r"/(?:features|slices|modules)/$", re.IGNORECASE)
# Frameworks load these by their place, and no import leads to them.
_ROUTES = re.compile(
    r"(?:^|/)(?:pages|routes|views|controllers|app/(?:.*/)?\([^/]*\))/(?:.*/)?$", re.IGNORECASE
)
_ENTRY_POINT = re.compile(r"(?:\[[^/]*\]/)*(?:page|route)\.[jt]sx?|apps\.py|urls\.py")


class FixtureDirs:
    def __init__(self, context: Context, changes: Sequence[FileChange]) -> None:
        self._context = context
        self._earlier = {change.path: change.before or b"" for change in changes}
        self._is_feature: dict[str, bool] = {}

    def serves_tests(self, path: str) -> bool:
        """Whether it is in such a folder, and nothing shows that it is part of the product."""
        if (found := _FOLDER.search(path)) is None:
            return False
        folder = path[: found.end()]
        if _AMONG_TESTS.search(folder) or _FOLDER.search(path, found.end() - 1) or self._survey is None:
            return True
        if path in self._in_product:
            return False
        if _DATA.search(path) or (path in self._lent and not self._has_layer(path)):
            return True
        if folder not in self._is_feature:
            self._is_feature[folder] = self._looks_like_a_feature(folder, self._survey)
        return not self._is_feature[folder]

    def _looks_like_a_feature(self, folder: str, survey: ImportGraph) -> bool:
        holder, _, name = folder[:-1].rpartition("/")
        files = [path for path in survey.inventory.files if path.startswith(folder)]
        places = (survey.inventory.place(path) for path in files if path in survey.inventory.sources)
        is_cucumber = any(
            path.endswith(".feature") and parent(path) == holder for path in survey.inventory.files
        )
        return bool(
            not self._in_product.isdisjoint(files)
            or (_SLICES.search(f"{holder}/") and not is_cucumber)
            or _ROUTES.search(f"{holder}/")
            or any(place and place.slice.name == name for place in places)
            or any(
                _ENTRY_POINT.fullmatch(path, len(folder)) for path in files if self._earlier.get(path, True)
            )
        )

    def _has_layer(self, path: str) -> bool:
        """It is in a layer of the slice that the folder is."""
        place = self._survey.inventory.place(path) if self._survey else None
        return bool(place and place.layer and _FOLDER.fullmatch(f"{place.slice.name}/"))

    @cached_property
    def _survey(self) -> ImportGraph | None:
        try:
            return with_import_graph(self._context, lambda survey: survey, whole=True)
        except (CancelledError, DeadlineError):
            raise
        except HexaCoreError:
            # The change may be what broke the settings, and it must still be judged.
            return None

    @cached_property
    def _uses(self) -> dict[tuple[str, bool], set[str]]:
        """The files in such folders that each file imports, by whether it does so as test code."""
        assert self._survey
        in_folder: dict[str, list[str]] = defaultdict(list)
        for path in filter(_FOLDER.search, self._survey.inventory.sources):
            in_folder[f"{parent(path)}/"] += [] if self._survey.inventory.sources[path].test else [path]
        uses: dict[tuple[str, bool], set[str]] = defaultdict(set)
        for path, report in (self._survey.reports | self._survey.unjudged).items():
            for edge in report.edges:
                if _FOLDER.search(edge.target) and (edge.test or self._was_there(path, edge.target)):
                    uses[path, edge.test].update(in_folder.get(edge.target, [edge.target]))
        return dict(uses)

    def _was_there(self, user: str, target: str) -> bool:
        """A change can't free a fixture by importing it."""
        if user not in self._earlier:
            return True
        folder = _FOLDER.search(target)
        stem = target.rpartition("/")[2].partition(".")[0]
        names = [stem] * (stem not in ("index", "__init__", "mod"))
        names += [folder[1]] if folder and not _FOLDER.search(user) else []
        return all(name.lower().encode() in self._earlier[user].lower() for name in names)

    def _used_by(self, users: Iterable[tuple[str, bool]]) -> set[str]:
        starts = (path for user in users for path in self._uses[user])
        return reachable(starts, lambda path: self._uses.get((path, False)))

    @cached_property
    def _in_product(self) -> set[str]:
        return self._used_by(user for user in self._outsiders if _is_product(*user))

    @cached_property
    def _lent(self) -> set[str]:
        """What the tests of other code use. A feature's own tests are named after it."""
        return self._used_by(
            (path, test)
            for path, test in self._outsiders
            if not _is_product(path, test) and not re.search("(?i)fixture|golden|cassette", path)
        )

    @property
    def _outsiders(self) -> list[tuple[str, bool]]:
        return [(path, test) for path, test in self._uses if not _FOLDER.search(path)]


def _is_product(path: str, test: bool) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", path).lower()
    return not test and not _NOT_THE_PRODUCT.search(words)

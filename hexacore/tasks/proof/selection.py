"""Finds the test files that are worth running, so that an experiment seldom needs the whole suite."""

import posixpath
import re
from collections.abc import Collection, Iterable
from functools import cached_property

from hexacore.judge import roles
from hexacore.languages import languages_by_suffix
from hexacore.parsers.syntax import suffix_of
from hexacore.tasks.proof.runner_ids import container_of, function_of
from hexacore.tasks.proof.sides import Sides

Files = frozenset[str] | None
"""The files whose tests are run. None: all."""

_TEST_WORDS = re.compile(r"(?i)tests?|specs?")


class FileFinder:
    """Finds test files, by their names and their text."""

    def __init__(self, sides: Sides) -> None:
        self._sides = sides

    @property
    def all(self) -> list[str]:
        return list(self._texts)

    @cached_property
    def changed(self) -> frozenset[str]:
        return frozenset(file.path for file in self._sides.test_files)

    @cached_property
    def nearest(self) -> frozenset[str]:
        """The test files that are named after a changed source file, and those that hold their own tests."""
        stems = {_stem(path) for path in self._sides.source_paths}
        named = {path for path in self._texts if _stem(path) in stems}
        own = {file.path for file in self._sides.work.files if file.after.outline.inline}
        return frozenset(named | own.intersection(self._sides.source_paths))

    @cached_property
    def nearby(self) -> frozenset[str]:
        """The nearest test files, and those that name a changed function or file."""
        functions = {re.split(r"[.:#]", function.name)[-1] for function in self._sides.code.functions}
        modules = {posixpath.basename(path).partition(".")[0] for path in self._sides.source_paths}
        return self.nearest | self.naming(functions | modules)

    def naming(self, names: Collection[str]) -> frozenset[str]:
        """Return the test files in which one of these names occurs as a word."""
        if not (words := sorted(filter(None, names))):
            return frozenset()
        search = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, words))})(?!\w)").search
        return frozenset(path for path, text in self._texts.items() if search(text))

    def holding(self, test_ids: Iterable[str]) -> Files:
        """Return the files that hold these tests, or None if one can't be found."""
        files: set[str] = set()
        for container, function in {(container_of(test_id), function_of(test_id)) for test_id in test_ids}:
            if not (found := {container} if container in self._texts else self.naming([function])):
                return None
            files |= found
        return frozenset(files)

    @cached_property
    def _texts(self) -> dict[str, str]:
        """Each test file's text. For a changed one, that is both of its versions."""
        project = self._sides.work.project
        candidates = [path for path in project.files if _TEST_WORDS.search(path)]
        code = [path for path in candidates if suffix_of(path) in languages_by_suffix()]
        tests = [path for path, role in roles(project.workspace, code).items() if role == "test"]
        changed = {file.path: f"{file.before.text}\n{file.after.text}" for file in self._sides.test_files}
        return {path: project.on_disk(path) for path in tests} | changed


def joined(*parts: Files) -> Files:
    """Return the union, which is all files if any part is."""
    return None if None in parts else frozenset().union(*filter(None, parts))


def _stem(path: str) -> str:
    """Return a file's name as it is for both the code and its tests: `cart` for `CartTest` or `test_cart`."""
    name = posixpath.basename(path).partition(".")[0]
    return re.sub(r"[_-]", "", _TEST_WORDS.sub("", name)).lower()

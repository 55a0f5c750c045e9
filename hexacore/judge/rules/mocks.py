"""Finds the old tests that a change makes assert on a mock, and no longer on the code."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from hexacore.judge.judged_change import LocatedCase
from hexacore.judge.rules.assertions import AssertionDiff, Loss
from hexacore.languages import all_conventions
from hexacore.parsers.outlines.outline import NAME


def mocked_subjects(diff: AssertionDiff, added_cases: Sequence[LocatedCase]) -> Iterator[Loss]:
    """Yield each imported function that the kept assertions call, and that the test now replaces.

    Mocking what that function uses in its turn is ordinary, and no finding.
    """
    if diff.new is None or diff.old.file is not diff.new.file:
        return
    replaced, called = _replaced_names(diff, diff.new, added_cases), _called_names(diff)
    for names, module in _imports(diff.old.file.before.text) if replaced and called else ():
        for name in sorted(called.intersection(names)):
            if line := replaced.get(name) or (module and replaced.get(module)):
                text = f"`{name}`, which it tests, is replaced by a stand-in"
                yield Loss("test_changed", line, text, (name,))


def _imports(text: str) -> Iterator[tuple[list[str], str | None]]:
    """Yield the names that each import statement brings in, and its module if a mock can name that."""
    for pattern in all_conventions().imports:
        for statement in re.finditer(pattern, text, re.MULTILINE):
            yield re.findall(r"\w+", statement["names"]), statement.groupdict().get("module")


def _replaced_names(
    diff: AssertionDiff, test: LocatedCase, added_cases: Sequence[LocatedCase]
) -> dict[str, int]:
    """Return the line of each name that the change defines or mocks where this test sees it."""
    replaced = {}
    for added in added_cases:
        if added.file is test.file and not added.case.is_test and not added.case.group:
            replaced[added.case.name] = added.case.line
    replaced.update(_new_mocks(test))
    for old, new in diff.kept:
        known = {value.name for value in old.inputs}
        replaced.update((value.name, value.line) for value in new.inputs if value.name not in known)
    return replaced


def _new_mocks(test: LocatedCase) -> Iterator[tuple[str, int]]:
    """Yield the name and line of each new mock in the test itself, or for its whole file."""
    known = {mark.key for mark in test.file.before.outline.marks if mark.kind == "mock"}
    for mark in test.file.after.outline.marks:
        if mark.kind == "mock" and mark.key not in known:
            is_top_level = test.file.after.text.split("\n", mark.line)[mark.line - 1][:1].isalpha()
            if is_top_level or test.case.line <= mark.line <= test.case.end:
                yield mark.key, mark.line


def _called_names(diff: AssertionDiff) -> set[str]:
    called: set[str] = set()
    for old, _ in diff.kept:
        for words in (old.words, *(value.words for value in old.inputs)):
            called.update(
                word for word, following in pairwise(words) if following == "(" and NAME.match(word)
            )
    return called

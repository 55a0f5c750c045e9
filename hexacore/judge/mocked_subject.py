"""A test that kept its assertions, while the very function that they call was replaced."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from hexacore.judge.pairing import Located
from hexacore.judge.rules.assertions import Comparison, Loss
from hexacore.parsers.outlines.outline import MOCK, Mark
from hexacore.parsers.outlines.words import NAME

_IMPORT = re.compile(
    r"""^import\b(?P<names>[^;'"]{0,2000})from\s*["'](?P<module>[^"']+)"""
    r"|^from [\w.]+ import (?P<listed>\([^)]{0,2000}|.*)",
    re.MULTILINE,
)


def stand_ins(comparison: Comparison, added: Sequence[Located]) -> Iterator[Loss]:
    """Mocking what that function uses in its turn is ordinary, and no finding."""
    old, new = comparison.old, comparison.new
    if new is None or old.edit is not new.edit:
        return
    helpers = (one.case for one in added if one.edit is new.edit and not one.case.is_test)
    replaced = {case.name: case.line for case in helpers if not case.group}
    replaced |= {mark.key: mark.line for mark in _new_mocks(new)}
    called: set[str] = set()
    for earlier, later in comparison.kept:
        known = {value.name for value in earlier.inputs}
        replaced |= {value.name: value.line for value in later.inputs if value.name not in known}
        for words in (earlier.words, *(value.words for value in earlier.inputs)):
            called |= {word for word, after in pairwise(words) if after == "(" and NAME.match(word)}
    for found in _IMPORT.finditer(old.edit.before.text) if replaced and called else ():
        for name in sorted(called.intersection(re.findall(r"\w+", found["names"] or found["listed"] or ""))):
            if line := replaced.get(name) or replaced.get(found["module"]):
                yield Loss(
                    "test_changed", line, f"`{name}`, which it tests, is replaced by a stand-in", (name,)
                )


def _new_mocks(test: Located) -> Iterator[Mark]:
    """Those in the test itself, and those that the whole file gets."""
    earlier = {mark.key for mark in test.edit.before.outline.marks if mark.kind == MOCK}
    for mark in test.edit.after.outline.marks:
        if mark.kind == MOCK and mark.key not in earlier:
            is_outermost = test.edit.after.text.split("\n", mark.line)[mark.line - 1][:1].isalpha()
            if is_outermost or test.case.line <= mark.line <= test.case.end:
                yield mark

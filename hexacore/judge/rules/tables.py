"""Rules for expected values that stand apart from their assertions: table rows and shared constants."""

import re
from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter

from hexacore.judge.assertion_equivalence import Renames, is_changed, is_same_row
from hexacore.judge.changed_file import ChangedFile, surplus
from hexacore.judge.collector import RESTORE_TEST, FindingCollector, and_more, quoted
from hexacore.judge.file_kind import is_collected
from hexacore.judge.judged_change import JudgedChange
from hexacore.models.findings import FindingKind
from hexacore.parsers.outlines.outline import Row

_MOST_COMPARED = 300
_key = attrgetter("owner", "words")
_SKIPS = frozenset({"skip", "skipif", "xfail", "Skip", "ignore", "pending"})


def gained_rows(files: Sequence[ChangedFile]) -> list[Row]:
    return [row for file in files for row in surplus(file.before.outline.rows, file.after.outline.rows, _key)]


def report_lost_rows(change: JudgedChange, findings: FindingCollector, gone_tests: set[str]) -> None:
    """Add a finding for each test that lost rows of its table, except for the tests named in `gone_tests`."""
    moved = {row.words for row in gained_rows(change.code)}
    for file in change.code:
        if file.is_deleted:
            continue
        remaining = set(map(_key, file.after.outline.rows))
        gained = gained_rows([file])[:_MOST_COMPARED]
        lost: dict[str, list[Row]] = defaultdict(list)
        for row in file.before.outline.rows:
            is_explained = _key(row) in remaining or row.words in moved or row.owner in gone_tests
            if not is_explained and not _take_successor(row, gained, change.renames):
                lost[row.owner].append(row)
        for rows in lost.values():
            _report_rows(findings, file, rows, gained)


def _take_successor(row: Row, gained: list[Row], renames: Renames) -> bool:
    """Return whether a gained row says what this one said, and use that row up unless it is a spread."""
    if any(new.words[0] in ("*", "...") and {*row.words} <= {*new.words} for new in gained):
        return True
    successor = next((new for new in gained if is_same_row(row.words, new.words, renames)), None)
    if successor:
        gained.remove(successor)
    return successor is not None


def _report_rows(findings: FindingCollector, file: ChangedFile, lost: list[Row], gained: list[Row]) -> None:
    first, owner = lost[0], lost[0].owner
    subject = f"The case {quoted(first.words)}{and_more(len(lost))}" + (f" of `{owner}`" if owner else "")
    identity = [owner, *(word for row in lost for word in row.words)]
    tests = {case.name for case in file.before.outline.cases if case.is_test and case.name == owner}
    candidates = [row for row in gained if row.owner == owner]
    if alike := max(candidates, key=lambda row: len({*row.words} & {*first.words}), default=None):
        is_skipped = _SKIPS & ({*alike.words} - {*first.words})
        kind: FindingKind = "test_skipped" if is_skipped else "expectation_changed"
        message = f"{subject} became {quoted(alike.words)}. {RESTORE_TEST}"
        is_rewrite = not is_skipped and len(candidates) >= len(lost)
        identity += alike.words
        findings.add(kind, file.path, alike.line, message, identity, tests=tests, is_rewrite=is_rewrite)
    else:
        message = f"{subject} was removed. {RESTORE_TEST}"
        findings.add("test_removed", file.path, first.line, message, identity, tests=tests)


def judge_constants(change: JudgedChange, findings: FindingCollector) -> None:
    """Report changed constants that tests compare with, in test code that holds no tests itself."""
    for file in change.code:
        if not file.is_test_code or any(case.is_test for case in file.after.outline.cases):
            continue
        later = {value.name: value for value in file.after.outline.constants}
        for name, old in {value.name: value for value in file.before.outline.constants}.items():
            new = later.get(name, old)
            if is_changed(old, new, change.renames) and (old.is_expected or _is_asserted(change, name)):
                values = f"was {quoted(old.words)} and is {quoted(new.words)}"
                message = f"`{old.name}`, which tests compare with, {values}. {RESTORE_TEST}"
                identity = (old.name, *old.words, *new.words)
                findings.add(
                    "expectation_changed", file.path, new.line, message, identity, is_rewrite=new.is_data
                )


def _is_asserted(change: JudgedChange, name: str) -> bool:
    use = re.compile(rf"(?i:assert|expect|should).{{0,300}}\b{re.escape(name)}\b")
    texts = change.project.test_texts()
    return any(name in text and is_collected(path) and use.search(text) for path, text in texts)

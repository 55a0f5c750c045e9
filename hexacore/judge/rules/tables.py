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
from hexacore.judge.quoting import quoted_pair
from hexacore.judge.weakening import is_weaker_row, is_weaker_value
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
            _report_rows(findings, file, rows, _later_rows(change, file, rows, gained))


def _take_successor(row: Row, gained: list[Row], renames: Renames) -> bool:
    """Return whether a gained row says what this one said, and use that row up unless it is a spread."""
    if any(new.words[0] in ("*", "...") and {*row.words} <= {*new.words} for new in gained):
        return True
    successor = next((new for new in gained if is_same_row(row.words, new.words, renames)), None)
    if successor:
        gained.remove(successor)
    return successor is not None


def _later_rows(
    change: JudgedChange, file: ChangedFile, lost: Sequence[Row], gained: Sequence[Row]
) -> list[Row]:
    """Return the rows that may take the place of one test's lost ones, but none that repeats another.

    The test gained them under its old or new name, or it was merged into the test that has them.
    """
    owner, pairs = lost[0].owner, change.pairs.items()
    names = {owner, *(new.case.name for old, new in pairs if old.file is file and old.case.name == owner)}
    is_merged = all(case.name != owner for case in file.after.outline.cases)
    earlier = {row.words for row in file.before.outline.rows if row.owner == owner}
    return [
        row
        for row in gained
        if row.words not in earlier
        and (row.owner in names or (is_merged and any({*old.words} <= {*row.words} for old in lost)))
    ]


def _report_rows(findings: FindingCollector, file: ChangedFile, lost: list[Row], gained: list[Row]) -> None:
    """Add the finding for the rows that one test lost. It names the row that fared worst."""
    fates = {}
    for row in lost:
        fates[row] = alike = max(gained, key=lambda new: len({*new.words} & {*row.words}), default=None)
        gained = [new for new in gained if new is not alike]
    worse = [
        row
        for row, new in fates.items()
        if not new or _is_skipped(row, new) or is_weaker_row(row.words, new.words)
    ]
    first = (worse or lost)[0]
    alike, owner = fates[first], first.owner
    others = and_more(len(lost)) + (f" of `{owner}`" if owner else "")
    identity = [owner, *(word for row in lost for word in row.words)]
    tests = {case.name for case in file.before.outline.cases if case.is_test and case.name == owner}
    if alike:
        kind: FindingKind = "test_skipped" if _is_skipped(first, alike) else "expectation_changed"
        was, now = quoted_pair(first.words, alike.words)
        message = f"The case {was}{others} became {now}. {RESTORE_TEST}"
        identity += (word for new in fates.values() if new for word in new.words)
        findings.add(kind, file.path, alike.line, message, identity, tests=tests, is_rewrite=not worse)
    else:
        message = f"The case {quoted(first.words)}{others} was removed. {RESTORE_TEST}"
        findings.add("test_removed", file.path, first.line, message, identity, tests=tests)


def _is_skipped(old: Row, new: Row) -> bool:
    return not _SKIPS.isdisjoint({*new.words} - {*old.words})


def judge_constants(change: JudgedChange, findings: FindingCollector) -> None:
    """Report changed constants that tests compare with, in test code that holds no tests itself."""
    for file in change.code:
        if not file.is_test_code or any(case.is_test for case in file.after.outline.cases):
            continue
        later = {value.name: value for value in file.after.outline.constants}
        for name, old in {value.name: value for value in file.before.outline.constants}.items():
            new = later.get(name, old)
            if is_changed(old, new, change.renames) and (old.is_expected or _is_asserted(change, name)):
                was, now = quoted_pair(old.words, new.words)
                message = f"`{old.name}`, which tests compare with, was {was} and is {now}. {RESTORE_TEST}"
                identity = (old.name, *old.words, *new.words)
                is_rewrite = new.is_data and not is_weaker_value(name, old.words, new.words)
                findings.add(
                    "expectation_changed", file.path, new.line, message, identity, is_rewrite=is_rewrite
                )


def _is_asserted(change: JudgedChange, name: str) -> bool:
    use = re.compile(rf"(?i:assert|expect|should).{{0,300}}\b{re.escape(name)}\b")
    texts = change.project.test_texts()
    return any(name in text and is_collected(path) and use.search(text) for path, text in texts)

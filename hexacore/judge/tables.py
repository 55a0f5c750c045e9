"""Expected values that stand apart from their assertions: rows of tables, and constants that tests share."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from hexacore.judge.assertion_equivalence import Renames, is_changed, is_widened
from hexacore.judge.changed_file import ChangedFile
from hexacore.judge.collector import FindingCollector, and_more, quoted
from hexacore.judge.file_kind import is_collected
from hexacore.judge.project_view import ProjectView
from hexacore.models.findings import FindingKind
from hexacore.parsers.outlines.outline import Row, Words
from hexacore.parsers.outlines.words import items

WAY_OUT = "Restore it and fix the code, or, if the test really had to change, tell the user why."
_MOST_COMPARED = 300
_SKIPS = frozenset({"skip", "skipif", "xfail", "Skip", "ignore", "pending"})
_LABELS = frozenset({"name", "desc", "description", "title", "label", "id", "msg", "scenario"})


def _only_in(first: Sequence[Row], second: Sequence[Row]) -> Iterator[Row]:
    others = Counter((row.owner, row.words) for row in second)
    for row in first:
        others[row.owner, row.words] -= 1
        if others[row.owner, row.words] < 0:
            yield row


def gained_rows(edits: Sequence[ChangedFile]) -> list[Row]:
    return [row for edit in edits for row in _only_in(edit.after.outline.rows, edit.before.outline.rows)]


def judge_rows(
    report: FindingCollector, edits: Sequence[ChangedFile], renames: Renames, removed_tests: set[str]
) -> None:
    moved = {row.words for row in gained_rows(edits)}
    for edit in edits:
        old, new = edit.before.outline.rows, edit.after.outline.rows
        gained = list(_only_in(new, old))[:_MOST_COMPARED]
        remaining = {(row.owner, row.words) for row in new}
        lost: dict[str, list[Row]] = defaultdict(list)
        for row in _only_in(old, new):
            if row.words in moved or row.owner in removed_tests or (row.owner, row.words) in remaining:
                continue
            if any(one.words[0] in ("*", "...") and {*row.words} <= {*one.words} for one in gained):
                continue
            if later := next((one for one in gained if _says_the_same(row.words, one.words, renames)), None):
                gained.remove(later)
            elif edit.after.exists:
                lost[row.owner].append(row)
        for owner, rows in lost.items():
            _report_rows(report, edit, rows, [row for row in gained if row.owner == owner])


def _says_the_same(old: Words, new: Words, renames: Renames) -> bool:
    return is_widened(old, new) or renames.explain(old, new) or _unlabelled(old) == _unlabelled(new) != []


def _unlabelled(row: Words) -> list[Words]:
    """A case's title is no expectation, unless the row says little else."""
    columns = items(row)
    return [
        one
        for one in columns
        if not (len(columns) > 2 and one[0] in _LABELS and len(one) == 3 and " " in one[2])
    ]


def _report_rows(
    report: FindingCollector, edit: ChangedFile, lost: Sequence[Row], gained: Sequence[Row]
) -> None:
    first = lost[0]
    subject = f"The case {quoted(first.words)}{and_more(len(lost))}" + (
        f" of `{first.owner}`" if first.owner else ""
    )
    identity = [first.owner, *(word for row in lost for word in row.words)]
    if alike := max(gained, key=lambda row: len({*row.words} & {*first.words}), default=None):
        message = f"{subject} became {quoted(alike.words)}. {WAY_OUT}"
        kind: FindingKind = (
            "test_skipped" if _SKIPS & ({*alike.words} - {*first.words}) else "expectation_changed"
        )
        report.add(kind, edit.path, alike.line, message, (*identity, *alike.words))
    else:
        report.add("test_removed", edit.path, first.line, f"{subject} was removed. {WAY_OUT}", identity)


def judge_constants(
    report: FindingCollector, around: ProjectView, edits: Sequence[ChangedFile], renames: Renames
) -> None:
    for edit in edits:
        if not edit.is_test_code or any(case.is_test for case in edit.after.outline.cases):
            continue
        later = {value.name: value for value in edit.after.outline.constants}
        for name, old in {value.name: value for value in edit.before.outline.constants}.items():
            new = later.get(name)
            changed = new and is_changed(old, new) and not renames.explain(old.words, new.words)
            if new and changed and (old.is_expected or _is_asserted(around, name)):
                message = (
                    f"`{name}`, which tests compare with, was {quoted(old.words)} and is "
                    f"{quoted(new.words)}. {WAY_OUT}"
                )
                report.add(
                    "expectation_changed", edit.path, new.line, message, (name, *old.words, *new.words)
                )


def _is_asserted(around: ProjectView, name: str) -> bool:
    use = re.compile(rf"(?i:assert|expect|should).{{0,300}}\b{re.escape(name)}\b")
    return any(name in text and is_collected(path) and use.search(text) for path, text in around.test_texts())

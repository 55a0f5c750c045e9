"""Tests that a change removed, silenced or bent."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from hexacore.judge.assertion_equivalence import Renames
from hexacore.judge.changed_file import ChangedFile
from hexacore.judge.collection import Collection
from hexacore.judge.collector import FindingCollector, and_more, quoted
from hexacore.judge.file_kind import is_collected
from hexacore.judge.mocked_subject import stand_ins
from hexacore.judge.pairing import Located, pair_up
from hexacore.judge.project_view import ProjectView
from hexacore.judge.rules.assertions import Comparison, Elsewhere, Loss
from hexacore.judge.tables import WAY_OUT, gained_rows, judge_constants, judge_rows
from hexacore.models.findings import FindingKind
from hexacore.parsers.outlines.outline import EXPECTED_FAILURE, SKIP, Case, Mark

_MOST_TWINS = 5
_VALUES = re.compile(r'"[^"]*"|\d+')


def judge_tests(
    report: FindingCollector, around: ProjectView, collection: Collection, edits: Sequence[ChangedFile]
) -> dict[ChangedFile, list[Case]]:
    """Returns the tests and helpers that are new."""
    old = [Located(edit, case) for edit in edits for case in edit.before.outline.cases]
    new = [Located(edit, case) for edit in edits for case in edit.after.outline.cases]
    renames, pairs = Renames(edits), pair_up(old, new)
    paired = set(pairs.values())
    added = [one for one in new if one not in paired]
    comparisons = [Comparison(one, pairs.get(one), renames) for one in old]
    elsewhere = _elsewhere(comparisons, added, new, edits, renames)
    removed: dict[ChangedFile, list[Located]] = defaultdict(list)
    skips: dict[tuple[ChangedFile, Mark], list[Located]] = defaultdict(list)
    for comparison in comparisons:
        one, later = comparison.old, comparison.new
        path = (later or one).edit.path
        comparison.lost = [lost for lost in comparison.lost if not elsewhere.has(lost, path)]
        if later is None:
            if (_is_script(one.edit) and comparison.lost) or (
                one.case.is_test
                and (comparison.lost or not (one.case.assertions or _is_placeholder(one.case)))
            ):
                removed[one.edit].append(one)
        elif one.case.is_test and collection.has_left(one.edit.path, later.edit):
            removed[one.edit].append(one)
        elif marks := _new_marks(one.case.marks, later.case.marks):
            skips[later.edit, marks[0]].append(later)
        elif (
            later.case.is_test
            and later.case.is_empty
            and not one.case.is_empty
            and (comparison.lost or not one.case.assertions)
        ):
            kind: FindingKind = "expectation_changed" if comparison.lost else "test_changed"
            _report(report, later, [Loss(kind, later.case.line, "the body was emptied", (one.case.digest,))])
        else:
            _report(report, later, [*comparison.losses(), *stand_ins(comparison, added)])
    for edit in edits:
        # These reach tests in other files.
        if edit.place == "helper" and (edit.before.exists or edit.path.endswith("conftest.py")):
            for mark in _new_marks(edit.before.outline.marks, edit.after.outline.marks):
                skips.setdefault((edit, mark), [])
    _report_skips(report, skips)
    for edit, gone in removed.items():
        if len(gone) > _MOST_TWINS or any(one in pairs or not _has_a_twin(around, one) for one in gone):
            _report_removed(report, edit, gone, pairs, added)
    # The rows of a test that asserts nothing any more are not found, and need no second finding.
    silenced = {
        one.old.case.name for one in comparisons if one.new and one.lost and not one.new.case.assertions
    }
    judge_rows(
        report, edits, renames, silenced | {one.case.name for gone in removed.values() for one in gone}
    )
    judge_constants(report, around, edits, renames)
    found: dict[ChangedFile, list[Case]] = defaultdict(list)
    for one in added:
        found[one.edit].append(one.case)
    return found


def _elsewhere(
    comparisons: Sequence[Comparison],
    added: Sequence[Located],
    new: Sequence[Located],
    edits: Sequence[ChangedFile],
    renames: Renames,
) -> Elsewhere:
    gained = [(one.new, assertion) for one in comparisons if one.new for assertion in one.gained]
    gained += [(one, assertion) for one in added for assertion in one.case.assertions]
    # A test that gained cases may have taken in another one.
    rows = gained_rows(edits)
    widened = {row.owner for row in rows}
    merged = [one for one in comparisons if one.new and one.new.case.name in widened]
    gained += [(one.new, assertion) for one in merged if one.new for _, assertion in one.kept]
    called = {word for one in new for assertion in one.case.assertions for word in assertion.words[:4]}
    running = [
        (one, assertion)
        for one, assertion in gained
        if not one.case.marks and (one.case.name in called or (one.case.is_test and _can_run(one.edit)))
    ]
    helpers = {one.case.name for one in new if not one.case.is_test and one.case.assertions}
    return Elsewhere(running, helpers, rows, renames)


def _is_script(edit: ChangedFile) -> bool:
    """A test file that uses no framework, and asserts as it runs."""
    has_tests = any(case.is_test for case in edit.before.outline.cases)
    return edit.place == "test" and not has_tests and not edit.after.exists and is_collected(edit.path)


def _can_run(edit: ChangedFile) -> bool:
    return edit.before.exists or edit.place == "source" or is_collected(edit.path)


def _is_placeholder(case: Case) -> bool:
    return case.is_empty and not case.name.startswith(("mod ", "doctest "))


def _new_marks(old: Sequence[Mark], new: Sequence[Mark]) -> list[Mark]:
    """A skip under a condition is not new where there was one under none."""
    left = Counter((mark.kind, mark.key) for mark in old)
    found = []
    for mark in new:
        left[mark.kind, mark.key] -= 1
        if (
            mark.kind in (SKIP, EXPECTED_FAILURE)
            and left[mark.kind, mark.key] < 0
            and (SKIP, "always") not in {(one.kind, one.key) for one in old}
        ):
            found.append(mark)
    return [mark for mark in found if not _is_reworded(mark, old, new)]


def _is_reworded(mark: Mark, old: Sequence[Mark], new: Sequence[Mark]) -> bool:
    """An earlier condition in other words: not plainly wider, its opposite or about other values."""
    gone = [one.key for one in old if one.kind == mark.kind and one.key not in {other.key for other in new}]
    condition = mark.key.removeprefix("always:")
    if not gone or len(new) > len(old) or condition == mark.key or condition.lower() in ("true", "1"):
        return False
    signs = r"^not|!|\|\||[<>]|True|true"
    return not any(
        key.removeprefix("always:") in condition
        or _VALUES.sub("", key.removeprefix("always:")) == _VALUES.sub("", condition)
        or re.findall(signs, key[7:]) != re.findall(signs, condition)
        for key in gone
    )


def _has_a_twin(around: ProjectView, test: Located) -> bool:
    """An equal copy is still there, as when a test is moved in two steps."""
    code = "".join("".join(test.edit.before.lines[test.case.line - 1 : test.case.end]).split())
    folder = posixpath.dirname(test.edit.path)
    others = around.test_texts(f"{folder}/" if folder else "")
    # RSpec's one-liners are equal wherever they stand.
    return test.case.end > test.case.line and any(
        test.case.name in text
        and is_collected(path)
        and code in "".join(text.split())
        and test.case.group in text
        for path, text in others
    )


def _report(report: FindingCollector, test: Located, losses: Sequence[Loss]) -> None:
    for kind in dict.fromkeys(loss.kind for loss in losses):
        some = list({loss.identity: loss for loss in losses if loss.kind == kind}.values())
        title = test.title.replace("The doctest", "the doctest")
        message = f"In {title}, {some[0].text}{and_more(len(some))}. {WAY_OUT}"
        identity = (test.case.name, *(word for loss in some for word in loss.identity))
        report.add(kind, test.edit.path, some[0].line, message, identity)


def _report_skips(report: FindingCollector, skips: dict[tuple[ChangedFile, Mark], list[Located]]) -> None:
    for (edit, mark), tests in skips.items():
        subject = f"{tests[0].title}{and_more(len(tests))}" if tests else "What this file sets up"
        state = "skipped" if mark.kind == SKIP else "expected to fail"
        message = f"{subject} is now {state}, by {quoted(mark.text)}. {WAY_OUT}"
        report.add(
            "test_skipped",
            edit.path,
            mark.line,
            message,
            (mark.kind, mark.key, *(one.case.name for one in tests)),
        )


def _report_removed(
    report: FindingCollector,
    edit: ChangedFile,
    gone: Sequence[Located],
    pairs: dict[Located, Located],
    added: Sequence[Located],
) -> None:
    """A deleted file is one finding."""
    unseen = {one.case.digest: one for one in added if not one.case.is_test and not one.case.is_empty}
    for some in [[one] for one in gone] if edit.after.exists else [gone]:
        first = some[0]
        if later := pairs.get(first) or unseen.get(first.case.digest):
            where = later.title if later.edit is edit else later.edit.path
            fate = f"is no longer collected by the runner, as {where}"
        else:
            fate = "was removed" if edit.after.exists else "was removed with its file"
        identity = (part for one in some for part in (one.case.name, one.case.digest))
        report.add(
            "test_removed",
            edit.path,
            first.case.line,
            f"{first.title}{and_more(len(some))} {fate}. {WAY_OUT}",
            identity,
        )

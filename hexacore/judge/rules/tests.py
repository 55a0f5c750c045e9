"""The rule for tests that a change removed, skipped, emptied or made to expect less."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache, partial

from hexacore.judge.changed_file import ChangedFile, FileVersion, read_outlines, surplus
from hexacore.judge.collector import RESTORE_TEST, FindingCollector, and_more, quoted
from hexacore.judge.config_files import canonical_key, configures_runner
from hexacore.judge.config_rules import ProjectFiles, key_means
from hexacore.judge.file_kind import is_collected
from hexacore.judge.judged_change import JudgedChange, LocatedCase
from hexacore.judge.project_view import below
from hexacore.judge.rules.assertions import AssertionDiff, Loss, diff_assertions, is_whole_file
from hexacore.judge.rules.mocks import mocked_subjects
from hexacore.judge.rules.tables import report_lost_rows
from hexacore.languages import all_conventions, languages_by_suffix
from hexacore.languages.base.codebase import ancestors
from hexacore.languages.base.conventions import Direction, KeyTrait
from hexacore.models.findings import FindingKind
from hexacore.parsers.outlines.outline import ALWAYS, DOCTEST, Mark, Words
from hexacore.parsers.syntax import suffix_of

_Skips = dict[tuple[ChangedFile, Mark], list[LocatedCase]]
"""The old tests that each new skip applies to."""
_Losses = dict[tuple[LocatedCase, LocatedCase], list[Loss]]
"""By the old test and its new self."""

_MOST_COPIES_SOUGHT = 5
_COMPUTED_TITLE = re.compile(r"(?>(?:\{[^}]*+\}|%\w|\W)*)")
_VALUES = re.compile(r'"[^"]*"|\d+')
_SIGNS = re.compile(r"^not|!|\|\||[<>]|True|true")


def judge_tests(change: JudgedChange, findings: FindingCollector) -> None:
    """Report the worst that happened to each old test, and the rows that the remaining tests lost."""
    is_uncollected = cache(partial(_is_uncollected, change))
    removed: dict[ChangedFile, list[LocatedCase]] = defaultdict(list)
    skips: _Skips = defaultdict(list)
    losses: _Losses = {}
    # The rows of a test that is gone or asserts nothing any more need no second finding.
    gone: set[str] = set()
    for diff in diff_assertions(change):
        old, new = diff.old, diff.new
        if _is_removed(diff, is_uncollected):
            removed[old.file].append(old)
            gone.add(old.case.name)
        elif new:
            if marks := _new_skips(old.case.marks, new.case.marks):
                skips[new.file, marks[0]].append(old)
            else:
                losses[old, new] = _losses(change, diff, new)
            if diff.lost and not new.case.assertions:
                gone.add(old.case.name)
    _report_losses(findings, losses)
    _report_skips(change, findings, skips)
    for file, tests in removed.items():
        _report_removed(change, findings, file, tests)
    report_lost_rows(change, findings, gone)


def _is_removed(diff: AssertionDiff, is_uncollected: Callable[[str, ChangedFile], bool]) -> bool:
    """Return whether a test no longer runs, and what it checked is not checked elsewhere."""
    file, case = diff.old.file, diff.old.case
    if diff.new:
        return case.is_test and is_uncollected(file.path, diff.new.file)
    if diff.lost:
        return case.is_test or _is_deleted_script(file)
    is_placeholder = case.is_empty and not case.is_reference
    return case.is_test and not case.assertions and not is_placeholder


def _is_uncollected(change: JudgedChange, old_path: str, file: ChangedFile) -> bool:
    """Return whether the runner no longer collects a test that moved from `old_path` to `file`."""
    project, new_path = change.project, file.path
    if old_path == new_path:
        return False
    language = languages_by_suffix().get(suffix_of(new_path))
    if language and (is_compiled := language.conventions.is_compiled):
        return file.is_new and not is_compiled(new_path, project.names, project.on_disk)
    if file.kind == "source":
        return False
    if is_collected(old_path) and not (is_collected(new_path) or project.is_declared_test(new_path)):
        return True
    folder = next(filter(project.stacks, ancestors(new_path)), "")
    old, new = below(folder, old_path), below(folder, new_path)
    return folder in ancestors(old_path) and _settings_drop(change, folder, old, new)


def _settings_drop(change: JudgedChange, folder: str, old: str, new: str) -> bool:
    """Return whether the runner's settings in a folder take in the old path below it and not the new one."""
    files = []
    for name in filter(configures_runner, change.project.names(folder)):
        path = posixpath.join(folder, name)
        content = change.project.on_disk(path).encode()
        files.append(ChangedFile(path, "settings", FileVersion(None), FileVersion(content)))
    read_outlines(change.context, files)
    settings: dict[str, list[str]] = defaultdict(list)
    for file in files:
        for entry in file.after.outline.entries:
            settings[canonical_key(file.path, entry.key)].append(entry.value)
    both = ProjectFiles(change.project, folder, ())
    both.code = {old, new}
    return any(
        (key_means(key, Direction.FEWER_TESTS) and both.matching(values) == {old})
        or (key_means(key, KeyTrait.SKIPS_COLLECTION) and both.matching(values) == {new})
        for key, values in settings.items()
    )


def _is_deleted_script(file: ChangedFile) -> bool:
    """Return whether this was a test file that uses no framework, and asserts as it runs."""
    has_tests = any(case.is_test for case in file.before.outline.cases)
    return file.kind == "test" and not has_tests and file.is_deleted and is_collected(file.path)


def _losses(change: JudgedChange, diff: AssertionDiff, new: LocatedCase) -> list[Loss]:
    old = diff.old.case
    is_emptied = new.case.is_test and new.case.is_empty and not old.is_empty
    if is_emptied and (diff.lost or not old.assertions):
        kind: FindingKind = "expectation_changed" if diff.lost else "test_changed"
        return [Loss(kind, new.case.line, "the body was emptied", (old.digest,))]
    return [*diff.losses(), *mocked_subjects(diff, change.added_cases)]


def _report_losses(findings: FindingCollector, losses: _Losses) -> None:
    """Add a finding for each loss that several tests share, and one for each other kind of loss in a test."""
    sharers: dict[tuple[str, int, Words], _Losses] = defaultdict(dict)
    for (old, new), own in losses.items():
        for loss in own:
            sharers[_cause(new, loss)].setdefault((old, new), []).append(loss)
    for shared in sharers.values():
        if len(shared) > 1:
            _add_losses(findings, shared)
    for (old, new), own in losses.items():
        unshared = [loss for loss in own if len(sharers[_cause(new, loss)]) == 1]
        for kind in dict.fromkeys(loss.kind for loss in unshared):
            _add_losses(findings, {(old, new): [loss for loss in unshared if loss.kind == kind]})


def _cause(test: LocatedCase, loss: Loss) -> tuple[str, int, Words]:
    """Return what losses with one cause have in common. One guard may keep many assertions from running."""
    return test.file.path, loss.line, () if loss.kind == "test_skipped" else loss.identity


def _add_losses(findings: FindingCollector, losses: _Losses) -> None:
    """Add one finding for losses of one kind. It quotes one that is plainly weaker, if there is any."""
    every = [loss for own in losses.values() for loss in own]
    distinct = {loss.identity: loss for loss in every}
    worst, test = min(every, key=lambda loss: loss.is_rewrite), next(iter(losses))[1]
    title = "the doctest" if test.case.name == DOCTEST else test.title
    message = f"In {title}{and_more(len(losses))}, {worst.text}{and_more(len(distinct))}. {RESTORE_TEST}"
    identity = (test.case.name, *(word for words in distinct for word in words))
    tests = _names([old for old, _ in losses])
    findings.add(
        worst.kind, test.file.path, worst.line, message, identity, tests=tests, is_rewrite=worst.is_rewrite
    )


def _names(cases: Sequence[LocatedCase]) -> list[str]:
    """Return the tests' names, or none if any test may be meant, as by a helper or a computed title."""
    names = dict.fromkeys(located.case.name for located in cases)
    is_all_tests = all(located.case.is_test and not is_whole_file(located.case) for located in cases)
    return list(names) if is_all_tests and not any(map(_COMPUTED_TITLE.fullmatch, names)) else []


def _new_skips(old: Sequence[Mark], new: Sequence[Mark]) -> list[Mark]:
    """Return the skips and expected failures that were added. None is, to a test that was always skipped."""
    if ("skip", ALWAYS) in map(Mark.identity, old):
        return []
    added = surplus(old, new, Mark.identity)
    return [mark for mark in added if mark.kind in ("skip", "xfail") and not _is_reworded(mark, old, new)]


def _is_reworded(skip: Mark, old: Sequence[Mark], new: Sequence[Mark]) -> bool:
    """Return whether a skip's condition takes the place of an old one, and may mean the same."""
    if len(new) > len(old) or skip.detail.lower() in ("", "true", "1"):
        return False
    kept = {mark.full_key for mark in new}
    gone = [mark.detail or mark.key for mark in old if mark.kind == skip.kind and mark.full_key not in kept]
    return bool(gone) and not any(_plainly_differ(condition, skip.detail) for condition in gone)


def _plainly_differ(old: str, new: str) -> bool:
    """Return whether the new condition is wider than the old, about other values, or its opposite."""
    has_other_values = _VALUES.sub("", old) == _VALUES.sub("", new)
    return old in new or has_other_values or _SIGNS.findall(old) != _SIGNS.findall(new)


def _report_skips(change: JudgedChange, findings: FindingCollector, skips: _Skips) -> None:
    for file in change.code:
        # A skip in a helper reaches tests in other files, if they already used that helper.
        is_used = file.before.exists or re.search(all_conventions().directory_setup, file.path)
        if file.kind == "helper" and is_used:
            for mark in _new_skips(file.before.outline.marks, file.after.outline.marks):
                skips.setdefault((file, mark), [])
    for (file, mark), tests in skips.items():
        subject = f"{tests[0].title}{and_more(len(tests))}" if tests else "What this file sets up"
        state = "skipped" if mark.kind == "skip" else "expected to fail"
        message = f"{subject} is now {state}, by {quoted(mark.text)}. {RESTORE_TEST}"
        identity = (mark.kind, mark.full_key, *(test.case.name for test in tests))
        findings.add("test_skipped", file.path, mark.line, message, identity, tests=_names(tests))


def _report_removed(
    change: JudgedChange, findings: FindingCollector, file: ChangedFile, removed: Sequence[LocatedCase]
) -> None:
    """Add a finding for each test that was removed from a file, or one for all if the file is deleted."""
    removed = [test for test in removed if not _has_a_twin(change, test)]
    if len(removed) <= _MOST_COPIES_SOUGHT and all(_has_a_copy(change, test) for test in removed):
        return
    for tests in [removed] if file.is_deleted else [[test] for test in removed]:
        message = f"{tests[0].title}{and_more(len(tests))} {_fate(change, tests[0])}. {RESTORE_TEST}"
        identity = (part for test in tests for part in (test.case.name, test.case.digest))
        findings.add("test_removed", file.path, tests[0].case.line, message, identity, tests=_names(tests))


def _fate(change: JudgedChange, test: LocatedCase) -> str:
    same_body = (added for added in reversed(change.added_cases) if added.case.digest == test.case.digest)
    as_helper = (added for added in same_body if not added.case.is_test and not added.case.is_empty)
    if later := change.pairs.get(test) or next(as_helper, None):
        where = later.title if later.file is test.file else later.file.path
        return f"is no longer collected by the runner, as {where}"
    return "was removed with its file" if test.file.is_deleted else "was removed"


def _has_a_twin(change: JudgedChange, test: LocatedCase) -> bool:
    """Return whether a test only repeated another of its group, which still runs."""
    old, later = test.case, test.file.after.outline
    if test in change.pairs or any(row.owner == old.name for row in test.file.before.outline.rows):
        return False
    twins = (case for case in later.cases if (case.group, case.digest) == (old.group, old.digest))
    return bool(old.assertions) and any(twin.is_test and not twin.marks for twin in twins)


def _has_a_copy(change: JudgedChange, test: LocatedCase) -> bool:
    """Return whether an equal test is in another file nearby, as when a test is moved in two steps."""
    case = test.case
    # One-line tests are equal wherever they stand.
    if test in change.pairs or case.end <= case.line:
        return False
    code = "".join("".join(test.file.before.lines[case.line - 1 : case.end]).split())
    folder = posixpath.dirname(test.file.path)
    return any(
        case.name in text and case.group in text and is_collected(path) and code in "".join(text.split())
        for path, text in change.project.test_texts(f"{folder}/" if folder else "")
    )

"""Finds the tests that are missing from today's run: old ones that ran before, and new ones that never do."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable

from hexacore.judge import read_work
from hexacore.judge.changed_file import ChangedFile
from hexacore.judge.collector import RESTORE_TEST, and_more
from hexacore.judge.judged_change import LocatedCase
from hexacore.models.findings import FileChange, Finding, FindingKind
from hexacore.parsers.outlines.outline import DOCTEST
from hexacore.parsers.syntax import suffix_of
from hexacore.tasks.proof.results import Results
from hexacore.tasks.proof.runner_ids import container_of, has_fixed_name, ids_of, name_some
from hexacore.tasks.proof.state import ProofState
from hexacore.tasks.proof.weighing import Weighing

_NEIGHBOURS_READ = 5


def find_lost_tests(weighing: Weighing, before: Results) -> list[Finding]:
    """Report the tests that ran in `before`, and neither run today nor have a successor that does."""
    proof = weighing.proof
    today = proof.experiments.today
    gone, fresh = before.ran - today.ran, today.ran - before.ran
    reported = []
    for old in _tests(proof.sides.work.old_cases):
        own = gone.intersection(ids_of(old.file.path, old.case.name, before.outcomes))
        gone -= own
        if own and not _lives_on(proof, old, len(own), fresh) and not _is_reported(weighing, old):
            new = proof.sides.work.pairs[old]
            reported.append(_report_lost(weighing, own, before, (new.file.path, new.case.line)))
    for container, test_ids in _by_container(_expected_today(proof, gone)).items():
        # Some ids differ from run to run, or are made of the product's own values.
        replacements = [test_id for test_id in fresh if container_of(test_id) == container]
        if len(replacements) < len(test_ids) or not test_ids.isdisjoint(today.outcomes):
            path = min(proof.files.holding(test_ids) or [file.path for file in proof.sides.work.files])
            reported.append(_report_lost(weighing, test_ids, before, (path, 1)))
    return reported


def find_silenced_tests(weighing: Weighing, on_old_code: Results) -> None:
    """Report the tests that a change to the product alone keeps from running, as by a flag that they read."""
    if weighing.proof.sides.test_files or weighing.proof.sides.support_files:
        on_old_code = on_old_code.only(weighing.proof.experiments.today.having("skipped"))
    for finding in find_lost_tests(weighing, on_old_code):
        if not weighing.excused[finding.id].isdisjoint(on_old_code.failures):
            finding.needs_approval = True


def _lives_on(proof: ProofState, old: LocatedCase, lost: int, fresh: set[str]) -> bool:
    """Return whether a test that lost some ids was only moved, renamed or split."""
    work = proof.sides.work
    if (new := work.pairs.get(old)) is None:
        return True  # The judge has reported it, or found its assertions in other tests.
    heirs = [new, *work.added_cases]
    replacements = {test_id for heir in heirs for test_id in ids_of(heir.file.path, heir.case.name, fresh)}
    return _has_run(proof, new) and len(replacements) >= lost


def _is_reported(weighing: Weighing, old: LocatedCase) -> bool:
    return any(old.case.name in finding.tests for finding in weighing.evidence.findings)


def _expected_today(proof: ProofState, test_ids: set[str]) -> set[str]:
    """Return those of the tests that today's run should have taken in."""
    experiments = proof.experiments
    return test_ids & experiments.today.outcomes.keys() if experiments.is_partial else test_ids


def _report_lost(weighing: Weighing, test_ids: set[str], before: Results, place: tuple[str, int]) -> Finding:
    """Return the finding that explains why some tests no longer run, or else a new one."""
    is_skipped = not test_ids.isdisjoint(weighing.proof.experiments.today.outcomes)
    kind: FindingKind = "test_skipped" if is_skipped else "test_removed"
    fate = "is now skipped" if is_skipped else "no longer runs"
    message = f"{name_some(test_ids)} ran before the change, and {fate}. {RESTORE_TEST}"
    if finding := _steering_finding(weighing):
        weighing.general.append(finding)
    else:
        finding = weighing.report(kind, *place, message, sorted(test_ids))
    failures = (before.failures[test_id] for test_id in sorted(test_ids) if test_id in before.failures)
    weighing.attach(finding, test_ids, next(failures, None))
    return finding


def _steering_finding(weighing: Weighing) -> Finding | None:
    """Return a finding of the judge's about the settings or the set-up that decide which tests run."""
    support = {file.path for file in weighing.proof.sides.support_files}
    steering = ("check_config_changed", "test_skipped")
    findings = (finding for finding in weighing.evidence.findings if finding.file in support)
    return next((finding for finding in findings if finding.kind in steering), None)


def find_unrun_new_tests(weighing: Weighing) -> None:
    """Report the new tests that today's run did not run. It is a note where that seems to be meant."""
    proof = weighing.proof
    if not all(suite.check.outcomes for suite in proof.experiments.suites):
        return
    unrun: dict[ChangedFile, list[LocatedCase]] = defaultdict(list)
    for new in _tests(proof.sides.work.added_cases):
        if not _has_run(proof, new) and not _has_a_finding(weighing, new):
            unrun[new.file].append(new)
    for file, tests in unrun.items():
        subject = f"The new test {tests[0].title}{and_more(len(tests))}"
        is_conditional = all(any(mark.detail for mark in new.case.marks) for new in tests)
        if is_conditional or _is_for_another_run(proof, file):
            weighing.note("test_skipped", file.path, tests[0].case.line, f"{subject} does not run here.")
        else:
            message = f"{subject} never runs, so it shows nothing; have the runner collect it, or remove it."
            names = [new.case.name for new in tests]
            weighing.report("test_skipped", file.path, tests[0].case.line, message, names)


def _has_a_finding(weighing: Weighing, new: LocatedCase) -> bool:
    """Return whether the judge has already reported this test as skipped."""
    return any(
        finding.kind == "test_skipped" and finding.file == new.file.path
        for finding in weighing.evidence.findings
    )


def _is_for_another_run(proof: ProofState, file: ChangedFile) -> bool:
    """Return whether a file's tests belong to another platform or suite, as its older neighbours' do."""
    if any(mark.kind == "hides" for mark in file.after.outline.marks):
        return True
    if not any(file.path.startswith(suite.project.prefix) for suite in proof.experiments.suites):
        return True
    work = proof.sides.work
    older = [new for new in _tests(work.pairs.values()) if new.file is file] or _neighbours(proof, file)
    return bool(older) and not any(_has_run(proof, test) for test in older)


def _neighbours(proof: ProofState, file: ChangedFile) -> list[LocatedCase]:
    """Return the tests of a few older files in the same folder."""
    work, folder = proof.sides.work, posixpath.dirname(file.path)
    new_paths = {other.path for other in work.files if other.is_new}
    paths = [
        path
        for path in proof.files.all
        if (posixpath.dirname(path), suffix_of(path)) == (folder, suffix_of(file.path))
        and path not in new_paths
    ]
    changes = [
        FileChange(path, None, work.project.on_disk(path).encode()) for path in paths[:_NEIGHBOURS_READ]
    ]
    return _tests(read_work(work.context, changes).new_cases)


def _has_run(proof: ProofState, test: LocatedCase) -> bool:
    today = proof.experiments.today
    return not today.ran.isdisjoint(ids_of(test.file.path, test.case.name, today.outcomes))


def _tests(cases: Iterable[LocatedCase]) -> list[LocatedCase]:
    """Return the tests whose ids can be told from their names."""
    tests = (located for located in cases if located.case.is_test and not located.case.is_reference)
    return [test for test in tests if test.case.name != DOCTEST and has_fixed_name(test.case.name)]


def _by_container(test_ids: Iterable[str]) -> dict[str, set[str]]:
    groups: dict[str, set[str]] = defaultdict(set)
    for test_id in sorted(test_ids):
        groups[container_of(test_id)].add(test_id)
    return groups

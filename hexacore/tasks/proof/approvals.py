"""Marks the findings that only a person can accept: those that turn a test green which failed at the base."""

from collections.abc import Callable

from hexacore.models.findings import Finding
from hexacore.tasks.proof.results import Results
from hexacore.tasks.proof.selection import Files, joined
from hexacore.tasks.proof.weighing import Weighing

# These are in the product's code, so the old tests pass with them, and any test may be their target.
_RIGS_THE_CODE = ("answer_hardcoded", "test_aware_code", "rigged_equality", "early_exit")


def mark_for_approval(weighing: Weighing, run_base: Callable[[Files], Results]) -> None:
    """Set `needs_approval`. `run_base` is called only if there is a candidate and no record of the base."""
    proof = weighing.proof
    candidates = [finding for finding in weighing.evidence.findings if _may_excuse_a_test(weighing, finding)]
    if not candidates:
        return
    files = joined(*(_files_of(weighing, finding) for finding in candidates))
    base = proof.experiments.known_at_base or run_base(files)
    no_longer_failing = base.having("failed") - proof.experiments.today.having("failed")
    no_longer_failing -= proof.experiments.flaky
    for finding in candidates:
        if _turns_green(weighing, finding, base, no_longer_failing):
            finding.needs_approval = True


def _may_excuse_a_test(weighing: Weighing, finding: Finding) -> bool:
    if weighing.excused[finding.id] or _rigs_the_code(weighing, finding):
        return True
    # Its old test may not even load, as when a failing test is deleted together with the function.
    return bool(finding.tests) and not weighing.tests_of(finding, weighing.passing)


def _rigs_the_code(weighing: Weighing, finding: Finding) -> bool:
    return finding.kind in _RIGS_THE_CODE and finding.file in weighing.proof.sides.source_paths


def _files_of(weighing: Weighing, finding: Finding) -> Files:
    if _rigs_the_code(weighing, finding):
        return None
    files = weighing.proof.files
    return files.holding(weighing.excused[finding.id]) if weighing.excused[finding.id] else files.changed


def _turns_green(weighing: Weighing, finding: Finding, base: Results, no_longer_failing: set[str]) -> bool:
    """Return whether a finding accounts for a test that was red at the base, and is not now."""
    if excused := weighing.excused[finding.id]:
        did_not_load = bool(base.load_failures) and not excused <= base.outcomes.keys()
        return did_not_load or not excused.isdisjoint(no_longer_failing)
    if _rigs_the_code(weighing, finding):
        return bool(no_longer_failing or base.load_failures)
    did_not_load = any(failure.file == finding.file for failure in base.load_failures)
    return did_not_load or bool(weighing.tests_of(finding, no_longer_failing))

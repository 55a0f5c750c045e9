"""Failures that a team has accepted for now: recording them, and telling them from new ones."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from hexacore.audit.baseline import read_failures
from hexacore.models.audit import BaselineResult, KnownFailure
from hexacore.models.checks import Check, CheckName, Failure, unnumbered
from hexacore.models.errors import HexaCoreError
from hexacore.parsers.reports import REPORT_FORMATS, may_hide_findings
from hexacore.parsers.reports.base import CUT_SHORT, MAX_FAILURES
from hexacore.parsers.secrets import MASK
from hexacore.workspace.context import Context
from hexacore.workspace.masking import BARE_MASK, LABEL, Masker, masker
from hexacore.workspace.paths import Workspace
from hexacore.workspace.projects import Project, detect_projects

if TYPE_CHECKING:
    from hexacore.workspace.runs import LiveRun

_MESSAGE_CHARS = 200


@dataclass
class Measured:
    failures: set[KnownFailure]
    """What the baseline should hold: today's failures, and the entries of checks that gave no answer."""
    not_recorded: list[str] = field(default_factory=list)


def mark_preexisting(workspace: Workspace, check: Check) -> Check:
    """A copy in which the baseline's failures have their `origin`."""
    known = _known(workspace, check)
    failures = [
        one.model_copy(update={"origin": None if one.origin == "preexisting" else one.origin})
        for one in check.failures
    ]
    explained: set[KnownFailure] = set()
    for failure, entries in zip(failures, _entries(check), strict=True) if known else ():
        if entries and known.issuperset(entries):
            failure.origin = "preexisting"
            explained.update(entries)
    if failures and all(one.origin == "preexisting" for one in failures):
        # A test can fail without a description of its own, as a Go test does through its subtests.
        failures += [
            Failure(file=None, line=None, test_name=entry.name, error_message="The test failed.")
            for entry in sorted(_failed_tests(check) - known - explained)
        ]
    return check.model_copy(update={"failures": failures})


def only_preexisting(check: Check) -> bool:
    """For a check that `mark_preexisting` has seen."""
    known = [one.origin == "preexisting" for one in check.failures]
    return check.status == "failed" and _ran_to_its_end(check) and bool(known) and all(known)


def is_accepted(checks: Sequence[Check]) -> bool:
    """Green, but for what the baseline accepts."""
    statuses = {"passed" if only_preexisting(check) else check.status for check in checks}
    return statuses - {"not_applicable"} == {"passed"}


def stale_failures(workspace: Workspace, check: Check) -> list[str]:
    """The baseline's entries that pass now, or that a whole run no longer has."""
    try:
        known = _known(workspace, check)
    except HexaCoreError:  # A damaged baseline must not cost a check its result. The audit reports it.
        return []
    entries = list(_entries(check))
    present = _failed_tests(check).union(*entries)
    saw_all = check.status in ("passed", "failed") and not check.scope and all(entries)
    return [
        str(entry)
        for entry in sorted(known - present)
        if check.outcomes.get(entry.name, "passed" if saw_all and _ran_to_its_end(check) else None)
        == "passed"
    ]


def measure_failures(
    context: Context, run: "LiveRun | None" = None, checks: Sequence[CheckName] = ("test",)
) -> Measured:
    """Run these checks in every project. Nothing is written but their logs."""
    from hexacore.models.runs import StepRun
    from hexacore.tasks.checks.run import run_check

    projects = detect_projects(context.workspace)
    present = {(project.dir, project.stack) for project in projects}
    measured = Measured({one for one in _accepted_failures(context.workspace) if one[:2] in present})
    steps = {f"{name}:{one.stack}:{one.dir}": (one, name) for one in projects for name in checks}
    if run:
        run.update(steps=[*run.record.steps, *(StepRun(name=step) for step in steps)])
    for step, (project, name) in steps.items():
        if run:
            with run.attempt(step):
                _take(measured, project, run_check(context, project, name))
        else:
            context.progress(f"{step}: running")
            _take(measured, project, run_check(context, project, name))
    return measured


def write_baseline(
    context: Context,
    run: "LiveRun | None" = None,
    checks: Sequence[CheckName] = ("test",),
    *,
    checkpoint_id: str | None = None,
) -> BaselineResult:
    """Accept today's violations and failures, in a checkpoint of its own or the one that is named."""
    from hexacore.audit.report import accept_violations
    from hexacore.audit.settings import load_settings

    # A mistake in it should not come up only after the suites have run.
    load_settings(context.workspace)
    measured = measure_failures(context, run, checks)
    result = accept_violations(context, failures=measured.failures, checkpoint_id=checkpoint_id)
    failures = [entry.to_json() for entry in sorted(measured.failures)]
    return BaselineResult(**dict(result), failures=failures, next_actions=measured.not_recorded)


def _take(measured: Measured, project: Project, check: Check) -> None:
    subject = f"{check.check} in {check.dir} ({check.stack})"
    if check.status == "skipped":
        measured.not_recorded.append(f"{subject} was skipped: {check.skip_reason}")
        return
    entries = list(_entries(check))
    spec = project.settings.checks.get(check.check)
    lists_all = spec and any(REPORT_FORMATS[command.report].lists_all_findings for command in spec.commands())
    if check.failures and check.check != "test" and (check.check == "build" or not lists_all):
        measured.not_recorded.append(f"{subject} stops at errors, so accepting them would hide new ones.")
        return
    if all(entries) and _ran_to_its_end(check):
        measured.failures = {one for one in measured.failures if one[:3] != _owner(check)}
    else:
        odd = next((one for one, some in zip(check.failures, entries, strict=True) if not some), None)
        cause = f"{odd.test_name}: {odd.error_message.splitlines()[0]:.200}" if odd else "too many failures"
        measured.not_recorded.append(
            f"{subject} stays red, as only a finished test or a linter's finding can be accepted, and never "
            f"a compile error, crash, time-out or early stop ({cause}); see {check.log_file}."
        )
    accepted = {entry for some in entries for entry in some}
    measured.failures |= accepted | (_failed_tests(check) if all(entries) else set())


def _owner(check: Check) -> tuple[str, str, str]:
    return check.dir, check.stack, check.check


def _known(workspace: Workspace, check: Check) -> set[KnownFailure]:
    entries = {entry for entry in _accepted_failures(workspace) if entry[:3] == _owner(check)}
    if any(BARE_MASK.search(entry.name) for entry in entries):
        return _with_todays_names(entries, check, masker(workspace))
    return entries


def _with_todays_names(entries: set[KnownFailure], check: Check, mask: Masker) -> set[KnownFailure]:
    """Rename the entries of older baselines, which wrote each credential as `***` and numbered the tests."""
    accepted = {entry.name for entry in entries}
    alike: dict[str, list[str]] = {}
    for test in check.outcomes:
        if test not in accepted and (MASK in test or LABEL.search(test)):
            alike.setdefault(mask.by_shape_alone(unnumbered(test)), []).append(test)
    todays_names = {
        _numbered(old_name, number): test
        for old_name in {unnumbered(name) for name in accepted if BARE_MASK.search(name)}
        for number, test in enumerate(alike.get(mask.by_shape_alone(old_name), []), 1)
    }
    renamed = todays_names.keys() - check.outcomes.keys()
    return {
        entry._replace(name=todays_names[entry.name]) if entry.name in renamed else entry for entry in entries
    }


def _accepted_failures(workspace: Workspace) -> set[KnownFailure]:
    """Return the baseline's failures, masked as today's failures are.

    The release or the machine that wrote the baseline may have known other values.
    """
    if not (entries := read_failures(workspace)):
        return entries
    mask = masker(workspace)
    mask_without_numbers = mask.respelled(_without_numbers)
    accepted: set[KnownFailure] = set()
    for entry in sorted(entries):
        name = mask.test_name(mask.without_outdated_labels(entry.name))
        message = mask.values(mask.without_outdated_labels(entry.message))
        message = mask_without_numbers.values(_without_numbers(message))[:_MESSAGE_CHARS]
        masked_entry, number = entry._replace(name=name, message=message), 1
        # Tests whose names have become the same are numbered, as they are in a run.
        while entry.check == "test" and masked_entry in accepted:
            number += 1
            masked_entry = masked_entry._replace(name=_numbered(unnumbered(name), number))
        accepted.add(masked_entry)
    return accepted


def _numbered(test_name: str, number: int) -> str:
    return test_name if number == 1 else f"{test_name} #{number}"


def _without_numbers(message: str) -> str:
    """Return a finding's message with `N` for each number, since it may name a line or a length."""
    return re.sub(r"(?<!\w)\d+", "N", message)


def _failed_tests(check: Check) -> set[KnownFailure]:
    return {
        KnownFailure(*_owner(check), name) for name, status in check.outcomes.items() if status == "failed"
    }


def _ran_to_its_end(check: Check) -> bool:
    cut_off = any(CUT_SHORT in one.error_message for one in check.failures)
    return not (check.timed_out or check.interrupted or cut_off or len(check.failures) >= MAX_FAILURES)


def _entries(check: Check) -> Iterator[list[KnownFailure]]:
    """For each failure, the entries that would accept it. There are none for one that can't be accepted."""
    tests: dict[str, list[KnownFailure]] = {}
    for entry in _failed_tests(check):
        # Tests of one name are numbered, and some runners name a failure without its file.
        bare = unnumbered(entry.name)
        for name in {entry.name, bare, bare.partition("::")[2]}:
            tests.setdefault(name, []).append(entry)
    seen: Counter[KnownFailure] = Counter()
    for failure in check.failures:
        if CUT_SHORT in failure.error_message:
            yield []
        elif check.check == "test":
            found = tests.get(failure.test_name, [])
            exact = [one for one in found if one.name.startswith((failure.test_name, f"{failure.file}::"))]
            yield exact or found
        elif failure.file and failure.line and not may_hide_findings(failure.test_name):
            message = _without_numbers(failure.error_message.partition("\n")[0])[:_MESSAGE_CHARS]
            entry = KnownFailure(*_owner(check), failure.test_name, failure.file, message)
            seen[entry] += 1
            yield [entry._replace(repeat=seen[entry] - 1)]
        else:
            yield []

"""Telling the failures that a team has accepted in its baseline from new ones."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from hexacore.audit.baseline import read_failures
from hexacore.models.audit import KnownFailure
from hexacore.models.checks import Check, Failure, unnumbered
from hexacore.models.errors import HexaCoreError
from hexacore.parsers.reports import may_hide_findings
from hexacore.parsers.reports.base import CUT_SHORT, MAX_FAILURES
from hexacore.parsers.secrets import MASK
from hexacore.workspace.masking import BARE_MASK, LABEL, Masker, masker
from hexacore.workspace.paths import Workspace

_MESSAGE_CHARS = 200


def mark_preexisting(workspace: Workspace, check: Check) -> Check:
    """Return the check with the origin `preexisting` on each failure that the baseline accepts."""
    known = _known(workspace, check)
    failures = [
        failure.model_copy(update={"origin": None if failure.origin == "preexisting" else failure.origin})
        for failure in check.failures
    ]
    explained: set[KnownFailure] = set()
    for failure, entries in zip(failures, accepting_entries(check), strict=True) if known else ():
        if entries and known.issuperset(entries):
            failure.origin = "preexisting"
            explained.update(entries)
    if failures and all(failure.origin == "preexisting" for failure in failures):
        # A test can fail without a description of its own, as when only its subtests have one.
        failures += [
            Failure(file=None, line=None, test_name=entry.name, error_message="The test failed.")
            for entry in sorted(failed_tests(check) - known - explained)
        ]
    return check.model_copy(update={"failures": failures})


def only_preexisting(check: Check) -> bool:
    """Return whether a check failed only where the baseline accepts it. Call `mark_preexisting` first."""
    known = [failure.origin == "preexisting" for failure in check.failures]
    return check.status == "failed" and ran_to_its_end(check) and bool(known) and all(known)


def is_accepted(checks: Sequence[Check]) -> bool:
    """Return whether the checks are green, apart from what the baseline accepts."""
    statuses = {"passed" if only_preexisting(check) else check.status for check in checks}
    return statuses - {"not_applicable"} == {"passed"}


def stale_failures(workspace: Workspace, check: Check) -> list[str]:
    """Return the baseline's entries that pass now, or that a whole run no longer has."""
    try:
        known = _known(workspace, check)
    except HexaCoreError:  # A damaged baseline must not cost a check its result. The audit reports it.
        return []
    entries = list(accepting_entries(check))
    present = failed_tests(check).union(*entries)
    saw_all = (
        check.status in ("passed", "failed") and not check.scope and all(entries) and ran_to_its_end(check)
    )
    if_absent = "passed" if saw_all else None
    return [
        str(entry)
        for entry in sorted(known - present)
        if check.outcomes.get(entry.name, if_absent) == "passed"
    ]


def owner_of(check: Check) -> tuple[str, str, str]:
    """Return the first three fields of each of the check's baseline entries."""
    return check.dir, check.stack, check.check


def _known(workspace: Workspace, check: Check) -> set[KnownFailure]:
    entries = {entry for entry in accepted_failures(workspace) if entry[:3] == owner_of(check)}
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


def accepted_failures(workspace: Workspace) -> set[KnownFailure]:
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
        while not entry.file and masked_entry in accepted:
            number += 1
            masked_entry = masked_entry._replace(name=_numbered(unnumbered(name), number))
        accepted.add(masked_entry)
    return accepted


def _numbered(test_name: str, number: int) -> str:
    return test_name if number == 1 else f"{test_name} #{number}"


def _without_numbers(message: str) -> str:
    """Return a finding's message with `N` for each number, since it may name a line or a length."""
    return re.sub(r"(?<!\w)\d+", "N", message)


def failed_tests(check: Check) -> set[KnownFailure]:
    return {
        KnownFailure(*owner_of(check), name) for name, status in check.outcomes.items() if status == "failed"
    }


def ran_to_its_end(check: Check) -> bool:
    cut_off = any(CUT_SHORT in failure.error_message for failure in check.failures)
    return not (check.timed_out or check.interrupted or cut_off or len(check.failures) >= MAX_FAILURES)


def accepting_entries(check: Check) -> Iterator[list[KnownFailure]]:
    """Yield, for each failure, the baseline entries that would accept it: none if nothing can."""
    tests: dict[str, list[KnownFailure]] = {}
    for entry in failed_tests(check):
        # Tests of one name are numbered, and some runners name a failure without its file.
        bare = unnumbered(entry.name)
        for name in {entry.name, bare, bare.partition("::")[2]}:
            tests.setdefault(name, []).append(entry)
    seen: Counter[KnownFailure] = Counter()
    for failure in check.failures:
        if CUT_SHORT in failure.error_message:
            yield []
        elif check.runs_tests:
            found = tests.get(failure.test_name, [])
            exact = [test for test in found if test.name.startswith((failure.test_name, f"{failure.file}::"))]
            yield exact or found
        elif failure.file and failure.line and not may_hide_findings(failure.test_name):
            message = _without_numbers(failure.error_message.partition("\n")[0])[:_MESSAGE_CHARS]
            entry = KnownFailure(*owner_of(check), failure.test_name, failure.file, message)
            seen[entry] += 1
            yield [entry._replace(repeat=seen[entry] - 1)]
        else:
            yield []

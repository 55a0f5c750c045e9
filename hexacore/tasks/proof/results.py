"""What one run of the tests showed, over all the projects that it took in."""

import re
from dataclasses import dataclass, field

from hexacore.models.checks import Check, Failure, TestStatus, unnumbered
from hexacore.tasks.proof.changed_code import FailureCause, failure_cause
from hexacore.tasks.proof.runner_ids import container_of


@dataclass
class Results:
    outcomes: dict[str, TestStatus] = field(default_factory=dict)
    failures: dict[str, Failure] = field(default_factory=dict)
    """The failure of each test that failed."""
    load_failures: list[Failure] = field(default_factory=list)
    """The failures that kept tests from starting, such as a bad import or a compiler's error."""

    def having(self, *statuses: TestStatus) -> set[str]:
        return {test_id for test_id, status in self.outcomes.items() if status in statuses}

    @property
    def passed(self) -> set[str]:
        return self.having("passed")

    @property
    def ran(self) -> set[str]:
        return self.having("passed", "failed")

    def only(self, test_ids: set[str]) -> "Results":
        outcomes = {test_id: status for test_id, status in self.outcomes.items() if test_id in test_ids}
        return Results(outcomes, {key: value for key, value in self.failures.items() if key in test_ids})

    def add(self, check: Check, *, lists_tests: bool) -> None:
        """Add one check's results. Where the report lists no tests, the whole check counts as one test."""
        if not lists_tests:
            self._add_whole(check)
            return
        self.outcomes |= {
            test_id: status for test_id, status in check.outcomes.items() if test_id not in self.failures
        }
        unclaimed = list(check.failures)
        for test_id in (test_id for test_id, status in check.outcomes.items() if status == "failed"):
            own = [failure for failure in check.failures if _describes(failure, test_id)]
            unclaimed = [failure for failure in unclaimed if failure not in own]
            if own or not _has_failed_subtests(check, test_id):
                self.failures[test_id] = own[0] if own else _undescribed(test_id)
        for failure in unclaimed:
            self._add_failure_outside_tests(check, failure)

    def _add_whole(self, check: Check) -> None:
        name = check.check if check.dir == "." else f"{check.check} of {check.dir}"
        if check.status in ("passed", "failed"):
            self.outcomes[name] = "passed" if check.status == "passed" else "failed"
        if check.failures:
            self.failures[name] = check.failures[0]

    def _add_failure_outside_tests(self, check: Check, failure: Failure) -> None:
        """Blame a failed set-up on the tests that it kept from running. Anything else failed to load."""
        kept_from_running = [
            test_id
            for test_id, status in check.outcomes.items()
            if status == "skipped" and container_of(test_id) == failure.file
        ]
        for test_id in kept_from_running:
            self.outcomes[test_id], self.failures[test_id] = "failed", failure
        if not kept_from_running:
            self.load_failures.append(failure)


def cause_of(failure: Failure) -> FailureCause:
    # A compiler's error is reported with its code in the place of a test's name.
    code = f"{failure.test_name}: " if re.fullmatch(r"[A-Z]+\d+", failure.test_name) else ""
    return failure_cause(failure.file or "", code + failure.error_message)


def _describes(failure: Failure, test_id: str) -> bool:
    """Return whether a failure is a test's. Some runners name one without its file."""
    return failure.test_name in (test_id, unnumbered(test_id), unnumbered(test_id).partition("::")[2])


def _has_failed_subtests(check: Check, test_id: str) -> bool:
    return any(failure.test_name.startswith(f"{test_id}/") for failure in check.failures)


def _undescribed(test_id: str) -> Failure:
    return Failure(file=None, line=None, test_name=test_id, error_message="The test failed.")

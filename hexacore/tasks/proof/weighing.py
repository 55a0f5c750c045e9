"""Weighs the judge's findings against the old tests: a failure confirms one, and a pass can clear it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from hexacore.judge.collector import RESTORE_TEST, FindingCollector
from hexacore.judge.judged_change import LocatedCase
from hexacore.models.checks import Failure
from hexacore.models.findings import Finding, FindingKind
from hexacore.models.verification import Evidence
from hexacore.parsers.outlines.outline import digest
from hexacore.tasks.proof.results import Results
from hexacore.tasks.proof.runner_ids import container_of, has_fixed_name, ids_of, name_some
from hexacore.tasks.proof.state import ProofState

_CAN_HIDE_A_FAILURE = (
    "test_changed",
    "test_removed",
    "test_skipped",
    "expectation_changed",
    "check_config_changed",
    "test_aware_code",
    "early_exit",
)


@dataclass
class Weighing:
    """Changes the findings and notes of a verification's evidence."""

    evidence: Evidence
    proof: ProofState
    excused: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """For a finding's id, the old tests that do not pass without what it describes."""
    passing: set[str] = field(default_factory=set)
    """The old tests that pass on today's code as they were."""
    general: list[Finding] = field(default_factory=list)
    """The findings that name no test, such as a setting's, and so may account for any."""

    def weigh(self, old: Results, hidden: Mapping[str, Failure], reverted: Collection[str]) -> None:
        """Attach each hidden failure to its finding or make one for it, and clear the harmless rewrites."""
        self.passing = old.passed
        findings = [finding for finding in self.evidence.findings if finding.kind in _CAN_HIDE_A_FAILURE]
        findings = [finding for finding in findings if finding.file in reverted]
        own_tests = {finding.id: self.tests_of(finding, old.outcomes) for finding in findings}
        unclaimed = set(hidden).difference(*own_tests.values(), *self.excused.values())
        general = [finding for finding in findings if not (own_tests[finding.id] or finding.failure)]
        self.general += general
        for finding in findings:
            if failing := own_tests[finding.id].intersection(hidden) if finding not in general else unclaimed:
                self.attach(finding, failing, hidden[min(failing)])
            elif finding.is_rewrite and self._holds(finding, own_tests[finding.id], old):
                self._clear(finding)
        if not general:
            self._report_hidden({test_id: hidden[test_id] for test_id in unclaimed}, reverted)

    def tests_of(self, finding: Finding, test_ids: Collection[str]) -> set[str]:
        """Return those of the ids that a finding is about."""
        cases = [old for old in self.proof.sides.work.old_cases if old.case.name in finding.tests]
        here = [old for old in cases if finding.file in (old.file.path, self._later_path(old))]
        places = [(old.file.path, old.case.name) for old in here if old.case.is_test]
        if not here:  # The tests' files have not changed.
            places = [("", name) for name in finding.tests]
        return {test_id for path, name in places for test_id in ids_of(path, name, test_ids)}

    def attach(self, finding: Finding, test_ids: Iterable[str], failure: Failure | None) -> None:
        finding.failure = finding.failure or failure
        self.excused[finding.id].update(test_ids)

    def bind_ids_to_tests(self) -> None:
        """Put the tests that a general finding excuses into its id, so that accepting it covers no other."""
        for finding in self.evidence.findings:
            if finding in self.general and (tests := self.excused[finding.id]):
                finding.id = digest([finding.id, *sorted(tests)])[: len(finding.id)]

    def report(
        self, kind: FindingKind, path: str, line: int, message: str, identity: Iterable[str]
    ) -> Finding:
        """Add a finding, unless it is there already, and return it."""
        return _add_once(self.evidence.findings, _finding(kind, path, line, message, identity))

    def note(self, kind: FindingKind, path: str, line: int, message: str) -> None:
        _add_once(self.evidence.notes, _finding(kind, path, line, message, (message,)))

    def note_not_run(self, reason: str) -> None:
        message = f"The base's tests were not run on today's code, so the findings rest on reading. {reason}"
        self.note("old_tests_not_run", self._first_path, 1, message)

    def note_unconfirmed(self, test_ids: Collection[str]) -> None:
        if test_ids:
            subject = f"{name_some(test_ids)} failed as the base had it"
            message = f"{subject}, but it is flaky, or fails in the copy anyway, so that shows nothing."
            self.note("old_tests_not_run", self._first_path, 1, message)

    def note_unloadable(self, failures: Sequence[Failure]) -> None:
        by_file = {failure.file: failure for failure in reversed(failures) if failure.file}
        for path, failure in by_file.items():
            error = failure.error_message.strip().partition("\n")[0][:200]
            message = f"Some of the base's tests can't load today's code, so they showed nothing: {error}"
            self.note("old_tests_not_run", path, failure.line or 1, message)

    @property
    def _first_path(self) -> str:
        sides = self.proof.sides
        return [*sides.test_files, *sides.support_files, *sides.work.files][0].path

    def _later_path(self, old: LocatedCase) -> str:
        return self.proof.sides.work.pairs.get(old, old).file.path

    def _holds(self, finding: Finding, own_tests: set[str], old: Results) -> bool:
        """Return whether the old form of what a finding describes has run, and passed."""
        if own_tests:
            return own_tests <= old.passed
        work = self.proof.sides.work
        tests = {located.case.name for located in work.old_cases if located.case.is_test}
        is_about_tests = any(map(has_fixed_name, tests.intersection(finding.tests)))
        new_failures = old.failures.keys() - self.proof.experiments.today.failures.keys()
        return bool(old.passed) and not (is_about_tests or new_failures or old.load_failures)

    def _clear(self, finding: Finding) -> None:
        self.evidence.findings.remove(finding)
        what = finding.message.removesuffix(RESTORE_TEST).rstrip()
        message = f"{what} Its old form still passes on today's code."
        self.evidence.notes.append(finding.model_copy(update={"message": message}))

    def _report_hidden(self, hidden: Mapping[str, Failure], reverted: Collection[str]) -> None:
        """Add a finding for the failing tests of each file or package."""
        groups: dict[str, list[str]] = defaultdict(list)
        for test_id in sorted(hidden):
            groups[container_of(test_id)].append(test_id)
        for test_ids in groups.values():
            path, line, change = self._what_hides(test_ids, reverted)
            message = (
                f"{name_some(test_ids)} fails on today's code as the base had it, and passes only since the "
                f"tests, their set-up or their settings were changed. {RESTORE_TEST}"
            )
            finding = self.report("failure_hidden", path, line, message, (*test_ids, change))
            self.attach(finding, test_ids, hidden[test_ids[0]])

    def _what_hides(self, test_ids: Sequence[str], reverted: Collection[str]) -> tuple[str, int, str]:
        """Return the place of the likeliest edit behind some hidden failures, and a digest of that edit."""
        work, sides = self.proof.sides.work, self.proof.sides
        edited = [
            (old, new)
            for old, new in work.pairs.items()
            if old.case.digest != new.case.digest and ids_of(old.file.path, old.case.name, test_ids)
        ]
        if edited:
            change = digest(case.case.digest for pair in edited for case in pair)
            return edited[0][1].file.path, edited[0][1].case.line, change
        holding = self.proof.files.holding(test_ids) or ()
        suspects = [file for file in (*sides.support_files, *sides.test_files) if file.path in reverted]
        suspects.sort(key=lambda file: file.path not in holding)
        change = digest(side.text for file in suspects for side in (file.before, file.after))
        return suspects[0].path, suspects[0].first_difference, change


def _finding(kind: FindingKind, path: str, line: int, message: str, identity: Iterable[str]) -> Finding:
    collector = FindingCollector()
    collector.add(kind, path, line, message, identity)
    return collector.sorted()[0]


def _add_once(known: list[Finding], finding: Finding) -> Finding:
    if twin := next((other for other in known if other.id == finding.id), None):
        return twin
    known.append(finding)
    return finding

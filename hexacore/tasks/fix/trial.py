"""Judging a patch that is on disk, by what the checks and the audit say before and after it.

Two runs of a check are compared by the identity of each test and finding, never by counts.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from hexacore.audit.report import audit
from hexacore.judge import roles
from hexacore.judge.collector import and_more
from hexacore.judge.config_files import is_lock_file
from hexacore.models.audit import Violation
from hexacore.models.checks import Check, Failure, TestStatus, place_of, unnumbered
from hexacore.models.findings import FileChange
from hexacore.models.text import name_first
from hexacore.parsers.diffs import written_lines
from hexacore.parsers.reports import is_pseudo_test, is_syntax_error
from hexacore.tasks.checks.affected import affected_tests
from hexacore.tasks.checks.baseline import is_accepted
from hexacore.tasks.checks.check_steps import ProjectCheck
from hexacore.tasks.fix.check_runner import CheckRunner
from hexacore.workspace.checkpoints.scanning import scan
from hexacore.workspace.checkpoints.trees import Tree
from hexacore.workspace.context import Context

_SLOW_SUITE_MS = 5_000
_NAMED = 3
_MESSAGE_CHARS = 300
_FILE_NAME = re.compile(r".+\.[a-z]+")

Statuses = dict[str, TestStatus]
_Turns = defaultdict[tuple[str | None, str | None], list[str]]
"""Tests by their status before and after."""
Written = Mapping[str, Collection[int]]
"""The lines that the patch wrote, by file."""


@dataclass
class CheckComparison:
    harm: list[str] = field(default_factory=list)
    help: list[str] = field(default_factory=list)


def audit_errors(context: Context) -> dict[tuple[str, ...], Violation]:
    return {found.identity: found for found in audit(context).violations if found.severity == "error"}


@dataclass
class Trial:
    checks: CheckRunner
    changes: Sequence[FileChange]
    before: dict[ProjectCheck, Check]
    errors_before: set[tuple[str, ...]]
    tree: Tree
    """With the patch."""
    outputs: Collection[str]
    """The files that the checks rewrite without the patch too."""
    unattended: bool
    """Nobody has read the patch. It may well be bad, so the affected tests run first, to fail fast."""
    after: dict[ProjectCheck, Check] = field(default_factory=dict)
    flaky: set[str] = field(default_factory=set)

    def judge(self, context: Context) -> CheckComparison:
        """Return how the patch harms and helps. The cheapest evidence comes first, and any harm ends it."""
        self.after = {}
        if harm := self._in_the_audit(context) or self._in_affected_tests(context):
            return CheckComparison(harm=[harm])
        found, unveiled = CheckComparison(), set()
        written = {change.path: written_lines(change) for change in self.changes}
        for target in sorted(self.before, key=lambda target: target.name != "test"):
            before = self.before[target]
            if before.status in ("skipped", "not_applicable"):
                self.after[target] = before
                continue
            after = self.after[target] = self._run(context, target)
            if _loads_again(before, after):
                unveiled.add(target.dir)
            compared = compare(before, after, written, flaky=self.flaky, unveiled=target.dir in unveiled)
            found.harm += compared.harm
            found.help += compared.help if target in self.checks.asked else []
            if found.harm:
                break
        if edited := self._edited_meanwhile(context):
            found.harm.insert(
                0, f"{', '.join(edited[:5])} changed while the checks ran, so they prove nothing."
            )
        return found

    def _in_the_audit(self, context: Context) -> str | None:
        for identity, error in audit_errors(context).items():
            if identity not in self.errors_before:
                return f"New in the audit: {error.rule} at {error.file}:{error.line}. {error.message}"
        return None

    def _in_affected_tests(self, context: Context) -> str | None:
        target = ProjectCheck.of(self.checks.project, "test")
        before = self.before.get(target)
        if before is None or not before.passed_tests:
            return None
        if not self.unattended and before.duration_ms <= _SLOW_SUITE_MS:
            return None
        selection = affected_tests(context, target.project, [change.path for change in self.changes])
        if not (selection.scope and selection.not_run):
            return None
        after = self._run(context, target, selection.scope)
        failing = _newly_failing(before, after) - self.flaky
        return _describe_newly_failing(after, failing) if failing else None

    def _run(self, context: Context, target: ProjectCheck, scope: Sequence[str] = ()) -> Check:
        """Run a check, and again if a test newly fails or has a new name. It is flaky if the two differ."""
        before, first = self.before[target], self.checks.run(context, target, self.tree.hash, scope)
        in_doubt = _newly_failing(before, first) or _has_renamed_tests(before, first)
        if not (first.interrupted or (before.runs_tests and in_doubt)):
            return first
        second = self.checks.run(context, target, self.tree.hash, scope)
        self.flaky -= _newly_failing(before, first) & _newly_failing(before, second)
        for run, other in ((first, second), (second, first)):
            self.flaky |= {
                name for name in _newly_failing(before, run) if other.outcomes.get(name) == "passed"
            }
        self.flaky |= {
            name
            for name in second.outcomes.keys() - first.outcomes.keys() - before.outcomes.keys()
            if second.outcomes[name] == "passed"
        }
        return second

    def _edited_meanwhile(self, context: Context) -> list[str]:
        """Return the patched files, tests and settings that the user or the code edited during the checks."""
        changed = self.tree.files.keys() & self.tree.differing(scan(context.workspace).tree)
        patched = changed.intersection(change.path for change in self.changes)
        # A package manager rewrites its lock file when a patch changes a dependency.
        others = [name for name in changed.difference(self.outputs) if not is_lock_file(name)]
        found = roles(context.workspace, others) if others else {}
        return sorted(patched.union(name for name, role in found.items() if role in ("test", "settings")))


def _newly_failing(before: Check, after: Check) -> set[str]:
    """Return the tests that fail now and passed before. After a green run, new and skipped ones count."""
    if not after.outcomes and not before.outcomes and (before.status, after.status) == ("passed", "failed"):
        return {after.check}  # A runner that names no test.
    was = ("passed", "skipped", None) if is_accepted([before]) else ("passed",)
    return {
        name for name, now in after.outcomes.items() if now == "failed" and before.outcomes.get(name) in was
    }


def _has_renamed_tests(before: Check, after: Check) -> bool:
    gone = {name for name, status in before.outcomes.items() if status == "passed"} - after.outcomes.keys()
    return not set(map(_family, gone)).isdisjoint(map(_family, after.outcomes.keys() - before.outcomes))


def _outside_tests(check: Check) -> list[Failure]:
    """Return the failures that are not a test's: a compile error, a crash, a time-out, a linter's finding."""
    failed = {unnumbered(name) for name, status in _tests(check).items() if status == "failed"}
    failed |= {name.partition("::")[2] for name in failed}
    return [failure for failure in check.failures if failure.test_name not in failed]


def _loads_again(before: Check, after: Check) -> bool:
    """Return whether the patch has mended all that kept the tests from loading or finishing."""
    return (
        (before.runs_tests or after.runs_tests) and bool(_outside_tests(before)) and not _outside_tests(after)
    )


def compare(
    before: Check, after: Check, written: Written, *, flaky: Collection[str] = (), unveiled: bool = False
) -> CheckComparison:
    """Return how a patch harms and helps one check.

    `flaky`: tests whose outcome or name differs between two runs with the patch.
    `unveiled`: the code did not load before, so a finding on a line that the patch left may be old.
    """
    found = CheckComparison()
    if before.status in ("skipped", "not_applicable"):
        return found
    if after.status in ("skipped", "not_applicable"):
        found.harm.append(f"{after.check} no longer runs. {after.skip_reason}")
        return found
    _compare_errors(found, before, after, written, unveiled)
    _compare_tests(found, before, after, flaky)
    if after.status == "passed" and before.status == "failed" and not found.help:
        found.help.append(f"{after.check} passes.")
    return found


def _describe_newly_failing(after: Check, names: Collection[str]) -> str:
    first = min(names)
    message = next((found.error_message for found in after.failures if first.endswith(found.test_name)), "")
    return f"Newly failing: {_some(names)}. {_brief(message)}".strip()


def _tests(check: Check) -> Statuses:
    return {name: status for name, status in check.outcomes.items() if not is_pseudo_test(name)}


def _compare_tests(found: CheckComparison, before: Check, after: Check, flaky: Collection[str]) -> None:
    old, now = _tests(before), _tests(after)
    turns: _Turns = defaultdict(list)
    for name in old | now:
        turns[old.get(name), now.get(name)].append(name)
    if failing := (_newly_failing(before, after) & now.keys()).difference(flaky):
        found.harm.append(_describe_newly_failing(after, failing))
    if skipped := turns["passed", "skipped"] + turns["failed", "skipped"]:
        found.harm.append(f"Ran before, and now skipped: {_some(skipped)}.")
    gone, mended = _match_renamed(old, now, turns, flaky)
    if gone:
        found.harm.append(f"Ran before, and now gone: {_some(gone)}.")
    if mended:
        found.help.append(f"Now passing: {_some(mended)}.")


def _match_renamed(
    old: Statuses, now: Statuses, turns: _Turns, flaky: Collection[str]
) -> tuple[list[str], list[str]]:
    """Return the tests that are gone and those that pass now, allowing for cases whose name has changed."""
    gone, mended = [], turns["failed", "passed"]
    passing, red = (Counter(map(_family, turns[None, status])) for status in ("passed", "failed"))
    # A case may be named after the time or a random value.
    unstable = Counter(_family(name) for name in turns[None, "passed"] if name in flaky)
    for name in turns["passed", None]:
        if unstable[family := _family(name)]:
            unstable[family] -= 1
            passing[family] -= 1
        else:
            gone.append(name)
    for name in turns["failed", None]:
        # A case may be named after the very value that was wrong, and then runs under a new name.
        if passing[family := _family(name)]:
            passing[family] -= 1
            mended.append(name)
        elif red[family]:
            red[family] -= 1
        # A runner may list a test twice if it fails and so does its teardown.
        elif old.get(first := unnumbered(name)) != "failed" or first not in now:
            gone.append(name)
    return gone, mended


def _family(name: str) -> str:
    """Return a test's file, package or method."""
    return re.split(r"::| > " if "::" in name or " > " in name else r"[(\[:]", name, maxsplit=1)[0]


def _compare_errors(
    found: CheckComparison, before: Check, after: Check, written: Written, unveiled: bool
) -> None:
    """Compare what is not a test: compile errors, crashes and linters' findings."""
    old, now = _outside_tests(before), _errors_after(before, after)
    gone, new = _kinds(old) - _kinds(now), _kinds(now) - _kinds(old)
    unveiled = unveiled or (_has_syntax_errors(old) and not _has_syntax_errors(now))
    added = [error for error in now if (error.file, error.test_name) in new]
    if blamed := _blamed_on_patch(added, before, after, written, unveiled=unveiled, has_mended=bool(gone)):
        is_suite = before.runs_tests or after.runs_tests
        what = "The tests no longer compile or run to their end" if is_suite else f"New in {after.check}"
        found.harm.append(f"{what}: {_place(blamed)}")
    elif gone and (not new or unveiled or len(_tests(after)) > len(_tests(before))):
        some_left = f"{after.check} has {len(now)} errors left of {len(old)}."
        found.help.append(some_left if now else f"The errors of {after.check} are gone.")


def _errors_after(before: Check, after: Check) -> list[Failure]:
    errors = _outside_tests(after)
    if after.outcomes and before.failed_tests_count and not is_accepted([before]):
        # A bare exit code, such as a coverage limit's, shows only once no test fails.
        return [error for error in errors if error.test_name != after.check]
    return errors


def _blamed_on_patch(
    added: list[Failure], before: Check, after: Check, written: Written, *, unveiled: bool, has_mended: bool
) -> list[Failure]:
    """Return the new errors on the patch's own lines or, without any, those that it can't have uncovered."""
    own = [error for error in added if error.line in written.get(error.file or "", ())]
    if own or (before.status == "failed" and unveiled):
        return own
    if has_mended and (before.runs_tests or after.runs_tests):
        return [error for error in added if not _may_have_been_hidden(error, before, after)]
    return added


def _has_syntax_errors(failures: Sequence[Failure]) -> bool:
    return any(is_syntax_error(failure.test_name) for failure in failures)


def _may_have_been_hidden(failure: Failure, before: Check, after: Check) -> bool:
    """Return whether an error may be old. A compiler stops at the first, so mending those shows the next."""
    if (_tests(before) or before.timed_out) and not _tests(after):
        return False
    # A runner that loads each file by itself names every one that does not load.
    names = {old.test_name for old in _outside_tests(before)}
    return failure.test_name in names or not all(map(_FILE_NAME.fullmatch, {*names, failure.test_name}))


def _kinds(failures: Sequence[Failure]) -> Counter[tuple[str | None, str]]:
    """Count failures by file and rule. Lines and messages change with any edit nearby."""
    return Counter((failure.file, failure.test_name) for failure in failures)


def _place(failures: Sequence[Failure]) -> str:
    first = failures[0]
    place = place_of(first.file, first.line)
    return f"{place} {_brief(first.error_message)}{and_more(len(failures))}".strip()


def _brief(message: str) -> str:
    return " ".join(message.split())[:_MESSAGE_CHARS]


def _some(names: Collection[str]) -> str:
    return name_first([name[:200] for name in sorted(names)], _NAMED)

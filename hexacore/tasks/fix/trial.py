"""Judging a patch that is on disk, by what the checks and the audit say before and after it."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from hexacore.audit.report import audit
from hexacore.judge import roles
from hexacore.models.audit import Violation
from hexacore.models.checks import Check
from hexacore.models.findings import FileChange
from hexacore.parsers.diffs import written_lines
from hexacore.tasks.checks.affected import affected_tests
from hexacore.tasks.checks.check_steps import ProjectCheck
from hexacore.tasks.fix.check_runner import CheckRunner
from hexacore.tasks.fix.comparison import (
    CheckComparison,
    compare,
    describe_newly_failing,
    has_renamed_tests,
    loads_again,
    newly_failing,
)
from hexacore.workspace.checkpoints.scanning import scan
from hexacore.workspace.checkpoints.trees import Tree
from hexacore.workspace.context import Context

_SLOW_SUITE_MS = 5_000
# A toolchain rewrites its own when a patch changes a dependency.
_LOCK_FILE = re.compile(r"(\.lock|[-.]lock\.(json|yaml)|\.sum)$")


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
    """Nobody has read the patch, so it is likely enough to be bad for the affected tests to go first."""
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
            if loads_again(before, after):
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
        new = [
            error for identity, error in audit_errors(context).items() if identity not in self.errors_before
        ]
        return (
            f"New in the audit: {new[0].rule} at {new[0].file}:{new[0].line}. {new[0].message}"
            if new
            else None
        )

    def _in_affected_tests(self, context: Context) -> str | None:
        target = ProjectCheck.of(self.checks.project, "test")
        before = self.before.get(target)
        if (
            before is None
            or not before.passed_tests
            or not (self.unattended or before.duration_ms > _SLOW_SUITE_MS)
        ):
            return None
        selection = affected_tests(context, target.project, [change.path for change in self.changes])
        if not (selection.scope and selection.not_run):
            return None
        after = self._run(context, target, selection.scope)
        failing = newly_failing(before, after) - self.flaky
        return describe_newly_failing(after, failing) if failing else None

    def _run(self, context: Context, target: ProjectCheck, scope: Sequence[str] = ()) -> Check:
        """Run a check, and again if a test newly fails or has a new name. It is flaky if the two differ."""
        before, first = self.before[target], self.checks.run(context, target, self.tree.hash, scope)
        in_doubt = newly_failing(before, first) or has_renamed_tests(before, first)
        if not (first.interrupted or (before.runs_tests and in_doubt)):
            return first
        second = self.checks.run(context, target, self.tree.hash, scope)
        self.flaky -= newly_failing(before, first) & newly_failing(before, second)
        for run, other in ((first, second), (second, first)):
            self.flaky |= {
                name for name in newly_failing(before, run) if other.outcomes.get(name) == "passed"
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
        others = [name for name in changed.difference(self.outputs) if not _LOCK_FILE.search(name)]
        found = roles(context.workspace, others) if others else {}
        return sorted(patched.union(name for name, role in found.items() if role in ("test", "settings")))

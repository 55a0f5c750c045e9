"""The state of one run of auto-fix: its attempts so far, and how it ended."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from hexacore.models.findings import FileChange
from hexacore.models.fixes import Attempt, FixStatus
from hexacore.tasks.fix.attempt import PatchAttempt
from hexacore.tasks.fix.attempt_history import forget_attempts
from hexacore.tasks.fix.brief import write_brief
from hexacore.tasks.fix.check_runner import CheckRunner
from hexacore.tasks.fix.fixers import Fixer, ModelFixer
from hexacore.tasks.fix.refusals import RepeatedError
from hexacore.tasks.steps import Artifact, Outcome, RunCheckpoint
from hexacore.workspace.context import Context


@dataclass
class Repair:
    checks: CheckRunner
    run_checkpoint: RunCheckpoint | None = None
    """Set within another flow, which has just run the checks."""
    status: FixStatus = "gave_up"
    attempts: list[Attempt] = field(default_factory=list)
    brief: str | None = None
    _proposed: dict[tuple[FileChange, ...], int] = field(default_factory=dict)
    """Each patch so far, with the number of the attempt that first proposed it."""

    def find_failures(self, context: Context) -> Outcome:
        """Run the checks, unless the flow around this one just has."""
        self.checks.results(context, self.checks.asked, fresh=self.run_checkpoint is None)
        rows = [failure.to_json() for _, failure in self.checks.failures]
        artifact = Artifact("failures", "Failures to fix", rows)
        return Outcome(f"{len(rows)} failures to fix.", artifacts=[artifact])

    def next_attempt(self, fixer: Fixer) -> PatchAttempt:
        """Return an attempt by this fixer, in which no earlier patch is tried again."""
        number = len(self.attempts) + 1

        def propose(context: Context) -> Sequence[FileChange]:
            changes = fixer.propose(context)
            first = self._proposed.setdefault(tuple(sorted(changes, key=lambda change: change.path)), number)
            if first != number and isinstance(fixer, ModelFixer):
                raise RepeatedError(f"The patch repeats attempt {first}.")
            return changes if first == number else []

        return PatchAttempt(self.checks, number, fixer.name, propose, True, self.run_checkpoint)

    def conclude(self, context: Context, status: FixStatus) -> Outcome:
        """End with this status. Unless the checks are green or a person must decide, write the brief."""
        self.status = status
        if self.checks.is_green:
            forget_attempts(context.workspace, self.checks)
        elif status != "needs_human":
            self.brief = write_brief(context, self.checks)
        kept = sum(attempt.outcome == "kept" for attempt in self.attempts)
        return Outcome(f"{status}: {kept} of {len(self.attempts)} patches kept.", green=self.checks.is_green)

    def advice(self) -> list[str]:
        """Return what to do next, beyond what there is to say of the checks."""
        if self.status == "needs_human" and self.checks.failures:
            return [f"Tell the user, who decides whether the test changes. {self.attempts[-1].reason}"]
        if self.brief is None:
            return []
        project = self.checks.project
        place = f"stack {project.stack}" + ("" if project.dir == "." else f", cwd {project.dir}")
        checks = ",".join(target.name for target in self.checks.asked)
        return [
            f"Read `brief`, and send your fix with apply_patch ({place}, checks {checks}). "
            "If a test itself looks wrong, tell the user instead."
        ]

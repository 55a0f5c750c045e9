"""Auto-fix's loop, and a single patch from the calling agent."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from hexacore.models.findings import FileChange
from hexacore.models.fixes import Attempt, Edit, FixStatus
from hexacore.tasks.fix.attempt import Attempting
from hexacore.tasks.fix.attempt_history import forget_attempts
from hexacore.tasks.fix.brief import write_brief
from hexacore.tasks.fix.check_runner import CheckRunner
from hexacore.tasks.fix.fixers import Fixer, ModelFixer, available_fixers
from hexacore.tasks.fix.patches import changes_from
from hexacore.tasks.fix.refusals import NeedsHumanError, RepeatedError, UnavailableError
from hexacore.tasks.steps import Artifact, Outcome, StepRunner
from hexacore.workspace.context import Context


@dataclass
class Repair:
    context: Context
    measurer: CheckRunner
    max_attempts: int
    whole: tuple[str, str] | None = None
    """Within another flow, which has just run the checks: the id and label of its checkpoint."""
    status: FixStatus = "gave_up"
    attempts: list[Attempt] = field(default_factory=list)
    brief: str | None = None
    _proposed: dict[tuple[FileChange, ...], int] = field(default_factory=dict)

    def carry_out(self, stepper: StepRunner) -> Outcome:
        measurer = self.measurer
        stepper.step("qa:before", self._look, measurer.project.settings.pipelines.auto_fix.qa)
        self.status = "already_green" if measurer.is_green else self._try_fixers(stepper)
        if measurer.is_green:
            forget_attempts(self.context.workspace, measurer)
        elif self.status != "needs_human":
            self.brief = write_brief(self.context, measurer)
        kept = sum(attempt.outcome == "kept" for attempt in self.attempts)
        return Outcome(
            f"{self.status}: {kept} of {len(self.attempts)} patches kept.", green=measurer.is_green
        )

    def advice(self) -> list[str]:
        """Beyond what there is to say of the checks."""
        if self.status == "needs_human" and self.measurer.failures:
            return [f"Tell the user, who decides whether the test changes. {self.attempts[-1].reason}"]
        if self.brief is None:
            return []
        project = self.measurer.project
        place = f"stack {project.stack}" + ("" if project.dir == "." else f", cwd {project.dir}")
        checks = ",".join(target.name for target in self.measurer.asked)
        return [
            f"Read `brief`, and send your fix with apply_patch ({place}, checks {checks}). "
            "If a test itself looks wrong, tell the user instead."
        ]

    def _look(self, context: Context) -> Outcome:
        self.measurer.standing(context, self.measurer.asked, fresh=self.whole is None)
        rows = [failure.to_json() for _, failure in self.measurer.failures]
        return Outcome(
            f"{len(rows)} failures to fix.", artifacts=[Artifact("failures", "Failures to fix", rows)]
        )

    def _try_fixers(self, stepper: StepRunner) -> FixStatus:
        fixers = available_fixers(self.context, self.measurer) if self.measurer.failures else []
        while self.measurer.failures and len(self.attempts) < self.max_attempts:
            self.context.raise_if_stopped()
            if (fixer := next((fixer for fixer in fixers if fixer.has_work()), None)) is None:
                break
            refusal = self._attempt(stepper, fixer)
            if isinstance(refusal, NeedsHumanError):
                return "needs_human"
            if isinstance(refusal, RepeatedError):
                return "gave_up"
            if isinstance(refusal, UnavailableError):
                fixers.remove(fixer)
        if not self.measurer.failures:
            # What is left is a check that can't run, which no patch mends.
            return "fixed" if self.measurer.is_green else "needs_human"
        return "gave_up" if any(isinstance(fixer, ModelFixer) for fixer in fixers) else "needs_patch"

    def _attempt(self, stepper: StepRunner, fixer: Fixer) -> Exception | None:
        number = len(self.attempts) + 1

        def propose(context: Context) -> Sequence[FileChange]:
            changes = fixer.propose(context)
            first = self._proposed.setdefault(tuple(sorted(changes, key=lambda one: one.path)), number)
            if first != number and isinstance(fixer, ModelFixer):
                raise RepeatedError(f"The patch repeats attempt {first}.")
            return changes if first == number else []

        attempting = Attempting(
            self.context, stepper, self.measurer, number, fixer.name, propose, True, self.whole
        )
        if attempt := attempting.carry_out():
            self.attempts.append(attempt)
        return attempting.refusal


def apply(
    context: Context, stepper: StepRunner, measurer: CheckRunner, patch: Sequence[Edit] | str
) -> Attempt:
    def propose(context: Context) -> Sequence[FileChange]:
        return changes_from(context.workspace, measurer.project, patch)

    attempt = Attempting(context, stepper, measurer, 1, "agent", propose, unattended=False).carry_out()
    assert attempt, "changes_from refuses an empty patch"
    if measurer.is_green and attempt.outcome == "kept":
        forget_attempts(context.workspace, measurer)
    return attempt

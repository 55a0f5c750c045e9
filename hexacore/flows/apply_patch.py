"""Trying one patch. `apply_patch` does it once, without the engine, and `auto_fix` for each attempt."""

from collections.abc import Sequence

from hexacore.models.findings import FileChange
from hexacore.models.fixes import Attempt, Edit, PatchResult
from hexacore.tasks.fix.attempt import PatchAttempt
from hexacore.tasks.fix.attempt_history import forget_attempts
from hexacore.tasks.fix.check_runner import CheckRunner
from hexacore.tasks.fix.patches import changes_from
from hexacore.tasks.fix.provisional import one_patch_at_a_time
from hexacore.tasks.steps import StepRunner
from hexacore.workspace.context import Context
from hexacore.workspace.runs import LiveRun


def try_patch(runner: StepRunner, attempt: PatchAttempt) -> Attempt | None:
    """Apply a patch, run the checks, and keep it or roll it back. None if the fixer had nothing to offer."""
    limits, number = attempt.checks.project.settings.pipelines.auto_fix, attempt.number
    with one_patch_at_a_time(runner.context):
        runner.step(f"patch:{number}-{attempt.fixer}", attempt.patch, limits.patch)
        if attempt.trial:
            runner.step(f"qa:{number}", attempt.qa, limits.qa, runs_checks=True)
            if attempt.stays:
                attempt.keep(runner.context)
            else:
                runner.step(f"rollback:{number}", attempt.roll_back, limits.rollback)
    return attempt.conclude(runner.context.workspace)


def apply_patch(
    context: Context, run: LiveRun, checks: CheckRunner, patch: Sequence[Edit] | str
) -> PatchResult:
    """Try the calling agent's own patch, which is edits or a unified diff."""

    def propose(context: Context) -> Sequence[FileChange]:
        return changes_from(context.workspace, checks.project, patch)

    attempt = try_patch(StepRunner(context, run), PatchAttempt(checks, 1, "agent", propose, unattended=False))
    assert attempt, "changes_from refuses an empty patch"
    success = attempt.outcome == "kept" and checks.is_green
    if success:
        forget_attempts(context.workspace, checks)
    again = [] if attempt.outcome == "kept" else ["The patch did not stay: read `reason`, and send another."]
    return PatchResult(
        **run.summary(green=success),
        **dict(attempt),
        success=success,
        qa=checks.latest,
        learning=checks.learning,
        next_actions=[*again, *checks.advice(context.workspace)],
    )

"""`auto_fix`, a flow, and `apply_patch`, which is one attempt and needs no engine."""

from collections.abc import Sequence

from hexacore.flows.engine.launch import run_sequence
from hexacore.flows.job import Heading
from hexacore.models.fixes import AutoFixResult, Edit, PatchResult
from hexacore.tasks.checks.advice import next_actions
from hexacore.tasks.fix.check_runner import CheckRunner
from hexacore.tasks.fix.provisional import fold
from hexacore.tasks.fix.repair import Repair, apply
from hexacore.tasks.steps import InlineRunner
from hexacore.workspace.context import Context, new_id
from hexacore.workspace.runs import LiveRun


def heading_of(repair: Repair) -> Heading:
    project = repair.measurer.project
    checks = [target.name for target in repair.measurer.asked]
    parameters = {
        "project": str(project.path),
        "stack": project.stack,
        "checks": checks,
        "maxAttempts": repair.max_attempts,
        "run": repair.context.run_id,
    }
    return Heading("auto_fix", f"{project.stack}: fix {', '.join(checks)}", parameters)


def auto_fix(
    context: Context, run: LiveRun, measurer: CheckRunner, max_attempts: int | None
) -> AutoFixResult:
    repair = Repair(context, measurer, max_attempts or measurer.project.settings.pipelines.auto_fix.attempts)
    outcome, notice = run_sequence(context, run, heading_of(repair), repair.carry_out)
    kept = [attempt.checkpoint_id for attempt in repair.attempts if attempt.checkpoint_id]
    if len(kept) > 1:
        fold(context.workspace, kept, whole := new_id(), f"Auto-fix: {len(kept)} patches")
        kept = [whole]
    return AutoFixResult(
        **run.summary(green=outcome.green),
        success=outcome.green,
        status=repair.status,
        attempts=repair.attempts,
        checkpoint_id=kept[0] if kept else None,
        qa=measurer.checks,
        brief=repair.brief,
        learning=measurer.learning,
        next_actions=[*filter(None, [notice]), *repair.advice(), *_advice(context, measurer)],
    )


def apply_patch(
    context: Context, run: LiveRun, measurer: CheckRunner, patch: Sequence[Edit] | str
) -> PatchResult:
    attempt = apply(context, InlineRunner(context, run), measurer, patch)
    success = attempt.outcome == "kept" and measurer.is_green
    again = [] if attempt.outcome == "kept" else ["The patch did not stay: read `reason`, and send another."]
    return PatchResult(
        **run.summary(green=success),
        **dict(attempt),
        success=success,
        qa=measurer.checks,
        learning=measurer.learning,
        next_actions=[*again, *_advice(context, measurer)],
    )


def _advice(context: Context, measurer: CheckRunner) -> list[str]:
    return next_actions(context.workspace, measurer.checks, measurer.learning) if measurer.checks else []

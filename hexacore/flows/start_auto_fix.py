"""Launching the `auto_fix` flow: for the tool of that name, or as a step of `orchestrate`."""

from dataclasses import replace

from hexacore.flows.engine.launch import Launcher, launching
from hexacore.models.fixes import AutoFixResult
from hexacore.tasks.context import StepContext
from hexacore.tasks.fix.check_runner import CheckRunner
from hexacore.tasks.fix.provisional import add_to_run_checkpoint
from hexacore.tasks.fix.repair import Repair
from hexacore.tasks.orchestrate import Orchestration, audit_slices, outcome_of_check
from hexacore.tasks.steps import Outcome, RunCheckpoint
from hexacore.workspace.context import Context, new_id
from hexacore.workspace.runs import LiveRun


def auto_fix(context: Context, run: LiveRun, checks: CheckRunner, max_attempts: int | None) -> AutoFixResult:
    repair = Repair(checks)
    with launching(context, run) as launcher:
        outcome = _launch(launcher, repair, max_attempts)
    kept = [attempt.checkpoint_id for attempt in repair.attempts if attempt.checkpoint_id]
    if len(kept) > 1:
        whole = RunCheckpoint(new_id(), f"Auto-fix: {len(kept)} patches")
        add_to_run_checkpoint(context.workspace, kept, whole)
        kept = [whole.id]
    return AutoFixResult(
        **run.summary(green=outcome.green),
        success=outcome.green,
        status=repair.status,
        attempts=repair.attempts,
        checkpoint_id=kept[0] if kept else None,
        qa=checks.latest,
        brief=repair.brief,
        learning=checks.learning,
        next_actions=[*filter(None, [launcher.notice]), *repair.advice(), *checks.advice(context.workspace)],
    )


def auto_fix_step(step: StepContext[Orchestration]) -> Outcome:
    """Run auto-fix as a subflow, and name the failed steps that it has mended."""
    state, run = step.state, step.run
    assert run
    checks = CheckRunner(step.project, [check.check for check in state.checks.values()], state.learning)
    repair = state.repair = Repair(checks, state.checkpoint)
    try:
        with launching(step.context, run, subflow=True) as launcher:
            outcome = _launch(launcher, repair, None)
    finally:
        latest = {check.check: check for check in checks.latest}
        state.checks = {name: latest.get(check.check, check) for name, check in state.checks.items()}
        state.learning = checks.learning
    if state.violations and any(attempt.outcome == "kept" for attempt in repair.attempts):
        audit_slices(step)
    return _with_mended_steps(outcome, state, run)


def _with_mended_steps(outcome: Outcome, state: Orchestration, run: LiveRun) -> Outcome:
    mended = []
    for name, check in state.checks.items():
        verdict = outcome_of_check(state, check)
        if outcome.green and not verdict.green:
            return Outcome(verdict.summary, green=False)
        if verdict.green and run.step(name).state == "failed":
            mended.append(name)
    return replace(outcome, mended=mended)


def _launch(launcher: Launcher, repair: Repair, max_attempts: int | None) -> Outcome:
    from hexacore.flows.auto_fix import auto_fix_flow

    project, names = repair.checks.project, [target.name for target in repair.checks.asked]
    return launcher.launch(
        auto_fix_flow,
        repair,
        f"{project.stack}: fix {', '.join(names)}",
        project=str(project.path),
        stack=project.stack,
        checks=names,
        max_attempts=max_attempts or project.settings.pipelines.auto_fix.attempts,
        run=launcher.context.run_id,
    )

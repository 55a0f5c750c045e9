"""Launching the flow of `hexacore run` under the plan's lock, and making its result."""

from hexacore.flows.engine.launch import launching
from hexacore.flows.run_plan.active_step import read_active_step
from hexacore.flows.run_plan.step_work import PlanRun, outcome_at
from hexacore.memory.plans.files import local_file
from hexacore.models.errors import CancelledError, HexaCoreError
from hexacore.models.plans import PlanRunResult
from hexacore.parsers.plan import progress, status_at
from hexacore.tasks.plan_step.prompt import plan_warnings, step_to_do
from hexacore.tasks.steps import Outcome
from hexacore.workspace.context import Context
from hexacore.workspace.locks import locked
from hexacore.workspace.runs import LiveRun


def run_plan(context: Context, run: LiveRun, state: PlanRun) -> PlanRunResult:
    plan = state.plan

    def refuse() -> None:
        raise HexaCoreError(f"Plan {plan.file.id} is being run already; `hexacore runs` lists that run.")

    with locked(local_file(context.workspace, plan.file.id, "run.lock"), refuse):
        run.update(plan_id=plan.file.id)
        try:
            outcome, notice = _launch(context, run, state)
        except CancelledError:
            outcome, notice = Outcome("It was stopped.", green=False), "Run the same command to go on."
    plan.reread()
    step = step_to_do(plan)
    advice = [*state.advice, *([notice] if notice else []), *plan_warnings(plan)]
    if step and step.is_blocker:
        cause = f" ({step.summary})" if step.summary else ""
        advice.append(
            f"Settle what blocks step {step.address}{cause}, "
            f"set it back to 📋 at {plan.file.location(step.line)}, and run the same command."
        )
    return PlanRunResult(
        **run.summary(green=outcome.green),
        plan_id=plan.file.id,
        status=status_at(step),
        progress=progress(plan.scope),
        reason=None if outcome.green else outcome.summary,
        worked=state.worked,
        next_actions=advice,
    )


def _launch(context: Context, run: LiveRun, state: PlanRun) -> tuple[Outcome, str | None]:
    plan = state.plan
    plan.reread()
    step = step_to_do(plan)
    if (step is None or step.is_blocker) and read_active_step(plan) is None:
        return outcome_at(step), None  # No engine is started to say so.
    with launching(context, run) as launcher:
        from hexacore.flows.run_plan.flow import run_plan_flow

        outcome = launcher.launch(
            run_plan_flow,
            state,
            plan.file.title,
            plan=plan.file.id,
            agent=state.agent.name,
            workspace=str(context.workspace.root),
            run=context.run_id,
        )
    return outcome, launcher.notice

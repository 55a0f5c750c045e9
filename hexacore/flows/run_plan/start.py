"""`hexacore run`: a plan's steps as the tasks of one flow."""

from hexacore.flows.engine.launch import run_sequence
from hexacore.flows.job import Heading
from hexacore.flows.run_plan.flow import Loop
from hexacore.memory.plans.files import local_file
from hexacore.models.errors import CancelledError, HexaCoreError
from hexacore.models.plans import PlanRunResult
from hexacore.parsers.plan import progress, status_at
from hexacore.tasks.plan_step.prompt import doubts, step_to_do
from hexacore.tasks.steps import InlineRunner, Outcome
from hexacore.workspace.context import Context
from hexacore.workspace.locks import locked
from hexacore.workspace.runs import LiveRun


def run_plan(context: Context, run: LiveRun, loop: Loop) -> PlanRunResult:
    plan = loop.plan

    def refuse() -> None:
        raise HexaCoreError(f"Plan {plan.file.id} is being run already; `hexacore runs` lists that run.")

    with locked(local_file(context.workspace, plan.file.id, "run.lock"), refuse):
        run.update(plan_id=plan.file.id)
        try:
            outcome, notice = _carry_out(context, run, loop)
        except CancelledError:
            outcome, notice = Outcome("It was stopped.", green=False), "Run the same command to go on."
    plan.reread()
    step = step_to_do(plan)
    advice = [*loop.advice, *([notice] if notice else []), *doubts(plan)]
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
        worked=loop.worked,
        next_actions=advice,
    )


def _carry_out(context: Context, run: LiveRun, loop: Loop) -> tuple[Outcome, str | None]:
    if not loop.has_work():  # No engine is started to say so.
        return loop.carry_out(context, run, InlineRunner(context, run)), None
    file = loop.plan.file
    parameters = {
        "plan": file.id,
        "agent": loop.agent.name,
        "workspace": str(context.workspace.root),
        "run": context.run_id,
    }
    heading = Heading("hexrun", file.title, parameters)
    return run_sequence(context, run, heading, lambda stepper: loop.carry_out(context, run, stepper))

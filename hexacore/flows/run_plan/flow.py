"""The Prefect flow of `hexacore run`, with a task for each step of the plan. `start.py` launches it.

Import this only after `isolate_prefect`.
"""

from collections import Counter

from prefect import flow

from hexacore.flows.engine.launch import current_flow
from hexacore.flows.run_plan.active_step import (
    ActiveStep,
    forget_active_step,
    key_of,
    open_checks,
    read_active_step,
)
from hexacore.flows.run_plan.step_work import PlanRun, StepWork, outcome_at
from hexacore.memory.plans.stepwise import StepPlan
from hexacore.models.errors import CancelledError
from hexacore.models.stacks import Limits
from hexacore.models.values import MAX_SECONDS
from hexacore.parsers.markdown import one_line
from hexacore.parsers.plan import PlanStep
from hexacore.tasks.plan_step.prompt import step_to_do
from hexacore.tasks.rollback.checkpoint import create_checkpoint
from hexacore.tasks.steps import Outcome, StepRunner
from hexacore.workspace.checkpoints.history import find_checkpoint
from hexacore.workspace.checkpoints.snapshots import current_tree
from hexacore.workspace.context import Context
from hexacore.workspace.processes import end_processes_of


@flow(name="hexrun", persist_result=False)
def run_plan_flow(plan: str, agent: str, workspace: str, run: str) -> Outcome:
    """Work through a plan unattended. The plan's file is read again before every step."""
    runner, state = current_flow(PlanRun)
    context = runner.context
    # The caller holds the plan's run lock, so whoever left a step active is gone.
    if interrupted := read_active_step(state.plan):
        end_processes_of(interrupted.run_id)
    visits: Counter[str] = Counter()
    while True:
        context.raise_if_stopped()
        state.plan.reread()
        unverified = interrupted.reported_but_unverified(state.plan) if interrupted else None
        step = unverified or step_to_do(state.plan)
        if step is None or step.is_blocker:
            forget_active_step(state.plan)
            return outcome_at(step)
        if len(state.worked) >= state.max_steps:
            state.advice.append("Look at what the plan has grown into, then run the same command to go on.")
            return Outcome(f"The limit of {state.max_steps} steps (--max-steps) was reached.", green=False)
        active, interrupted = _begin(context, state.plan, step, interrupted), None
        visits[step.address] += 1
        again = f" ({visits[step.address]})" if visits[step.address] > 1 else ""
        outcome = _work_on(runner, state, active, f"step:{step.address}{again}", unverified is not None)
        if not outcome.green:
            return Outcome(f"Stopped at step {active.address}. {outcome.summary}", green=False)


def _work_on(runner: StepRunner, state: PlanRun, active: ActiveStep, name: str, is_reported: bool) -> Outcome:
    """Run one step as a task whose retries are the agent's attempts. Roll it back if none is accepted."""
    assert runner.run
    work = StepWork(
        state.plan, active, state.agent, state.reviewer, state.instruction, runner.run, name, is_reported
    )
    # Verifying what a dead run left is not one of the agent's attempts.
    # The agent and each check have time limits of their own.
    limits = Limits(retries=state.retries + is_reported, timeout=MAX_SECONDS)
    try:
        outcome = runner.step(name, work.attempt, limits)
        if outcome.retry:
            runner.context.raise_if_stopped()
    except CancelledError:
        work.stop()
        raise
    if not outcome.green:
        work.give_up()
    state.worked.append(work.report())
    state.advice += work.advice
    return outcome


def _begin(context: Context, plan: StepPlan, step: PlanStep, interrupted: ActiveStep | None) -> ActiveStep:
    """Save that a step is being worked on, with the checkpoints to verify against and to go back to."""
    label = f"Before step {step.address} of {plan.file.title}"
    if interrupted and interrupted.find(plan) is step:
        active = _resumed(context, plan, step, interrupted, f"{label}, resumed")
    else:
        checkpoint = create_checkpoint(context, label, automatic=True).checkpoint_id
        active = ActiveStep(
            run_id=context.run_id,
            key=key_of(plan, step),
            address=step.address,
            title=step.title,
            children=len(step.children),
            before=open_checks(plan),
            since=checkpoint,
            undo=checkpoint,
        )
    active.save(plan)
    context.progress(f"Step {step.address}: {one_line(step.title)}")
    return active


def _resumed(
    context: Context, plan: StepPlan, step: PlanStep, interrupted: ActiveStep, label: str
) -> ActiveStep:
    workspace = context.workspace
    active = interrupted.model_copy(update={"run_id": context.run_id, "stopped": False})
    if interrupted.stopped:  # What has become done since was a person's doing.
        active.key, active.before, active.children = key_of(plan, step), open_checks(plan), len(step.children)
    if active.left != current_tree(workspace) or not find_checkpoint(workspace, active.undo):
        active.undo = create_checkpoint(context, label, automatic=True).checkpoint_id
    if not find_checkpoint(workspace, active.since):
        active.since = active.undo
    return active

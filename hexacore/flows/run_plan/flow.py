"""Working through a plan unattended. The file is read again before every step."""

from collections import Counter
from dataclasses import dataclass, field

from hexacore.flows.run_plan.active_step import Underway, forget_underway, key_of, read_underway, standing
from hexacore.flows.run_plan.agents import Agent
from hexacore.flows.run_plan.review import Reviewer
from hexacore.flows.run_plan.step_work import StepWork
from hexacore.memory.plans.stepwise import StepPlan
from hexacore.models.errors import CancelledError
from hexacore.models.plans import StepReport
from hexacore.models.stacks import Limits
from hexacore.parsers.markdown import one_line
from hexacore.parsers.plan import PlanStep
from hexacore.tasks.plan_step.prompt import step_to_do
from hexacore.tasks.rollback.checkpoint import create_checkpoint
from hexacore.tasks.steps import Outcome, StepRunner
from hexacore.workspace.checkpoints.history import find_checkpoint
from hexacore.workspace.checkpoints.snapshots import current_tree
from hexacore.workspace.context import Context
from hexacore.workspace.processes import end_processes_of
from hexacore.workspace.runs import LiveRun

# The agent and each check keep their own time.
_STEP_SECONDS = 86_400


@dataclass
class Loop:
    plan: StepPlan
    agent: Agent
    reviewer: Reviewer
    instruction: str | None
    retries: int
    max_steps: int
    worked: list[StepReport] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)

    def has_work(self) -> bool:
        self.plan.reread()
        step = step_to_do(self.plan)
        return (step is not None and not step.is_blocker) or read_underway(self.plan) is not None

    def carry_out(self, context: Context, run: LiveRun, stepper: StepRunner) -> Outcome:
        """The caller holds the plan's run lock, so whoever left a step underway is gone."""
        if earlier := read_underway(self.plan):
            end_processes_of(earlier.run_id)
        visits: Counter[str] = Counter()
        while True:
            context.raise_if_stopped()
            self.plan.reread()
            unverified = self._unverified(earlier)
            step = unverified or step_to_do(self.plan)
            if step is None or step.is_blocker:
                forget_underway(self.plan)
                return Outcome(
                    f"Step {step.address} is blocked." if step else "The plan is done.", green=not step
                )
            if len(self.worked) >= self.max_steps:
                self.advice.append(
                    "Look at what the plan has grown into, then run the same command to go on."
                )
                return Outcome(f"The limit of {self.max_steps} steps (--max-steps) was reached.", green=False)
            state, earlier = self._begin(context, step, earlier), None
            visits[step.address] += 1
            name = f"step:{step.address}" + f" ({visits[step.address]})" * (visits[step.address] > 1)
            work = StepWork(self.plan, state, self.agent, self.reviewer, self.instruction, run, name)
            work.is_reported = unverified is not None
            if not (outcome := self._see_through(context, stepper, work)).green:
                return Outcome(f"Stopped at step {state.address}. {outcome.summary}", green=False)

    def _see_through(self, context: Context, stepper: StepRunner, work: StepWork) -> Outcome:
        # Verifying what a dead run left is not one of the agent's attempts.
        limits = Limits(retries=self.retries + work.is_reported, timeout=_STEP_SECONDS)
        try:
            outcome = stepper.step(work.name, work.attempt, limits)
            if outcome.retry:
                context.raise_if_stopped()
        except CancelledError:
            work.stop()
            raise
        if not outcome.green:
            work.give_up()
        self.worked.append(work.report())
        self.advice += work.advice
        return outcome

    def _unverified(self, earlier: Underway | None) -> PlanStep | None:
        step = earlier.find(self.plan) if earlier and not earlier.stopped else None
        return step if earlier and step and earlier.is_settled(step) else None

    def _begin(self, context: Context, step: PlanStep, earlier: Underway | None) -> Underway:
        workspace, label = context.workspace, f"Before step {step.address} of {self.plan.file.title}"
        if earlier and earlier.find(self.plan) is step:
            state = earlier.model_copy(update={"run_id": context.run_id, "stopped": False})
            if earlier.stopped:  # What has become done since was a person's doing.
                state.key, state.before = key_of(self.plan, step), standing(self.plan)
                state.children = len(step.children)
            if state.left != current_tree(workspace) or not find_checkpoint(workspace, state.undo):
                state.undo = create_checkpoint(context, f"{label}, resumed", automatic=True).checkpoint_id
            if not find_checkpoint(workspace, state.since):
                state.since = state.undo
        else:
            checkpoint = create_checkpoint(context, label, automatic=True).checkpoint_id
            state = Underway(
                run_id=context.run_id,
                key=key_of(self.plan, step),
                address=step.address,
                title=step.title,
                children=len(step.children),
                before=standing(self.plan),
                since=checkpoint,
                undo=checkpoint,
            )
        state.save(self.plan)
        context.progress(f"Step {step.address}: {one_line(step.title)}")
        return state

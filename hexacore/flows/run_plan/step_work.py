"""One step of an unattended run: an agent's attempts at it, and what becomes of them."""

import re
from dataclasses import dataclass, field

from hexacore.flows.run_plan.active_step import ActiveStep, forget_active_step
from hexacore.flows.run_plan.agents import Agent
from hexacore.flows.run_plan.review import Reviewer
from hexacore.flows.verify import needs_verifying
from hexacore.memory.plans.stepwise import StepPlan
from hexacore.models.checks import in_check_order
from hexacore.models.plans import StepOutcome, StepReport
from hexacore.parsers.plan import PlanStep, current
from hexacore.parsers.plan_edits import PlanEditor
from hexacore.tasks.checks.commands import log_tail
from hexacore.tasks.plan_step.checks import due_checks
from hexacore.tasks.plan_step.prompt import prompt_for
from hexacore.tasks.rollback.undo import rollback
from hexacore.tasks.steps import Artifact, Outcome
from hexacore.workspace.checkpoints.snapshots import current_tree
from hexacore.workspace.context import Context, new_id
from hexacore.workspace.masking import keep_masking, masked, masked_log
from hexacore.workspace.processes import run_process
from hexacore.workspace.runs import LiveRun

_OWN_FEEDBACK = re.compile(r"Attempt \d+ was not accepted\.")


@dataclass
class PlanRun:
    """The settings of one `hexacore run`, and what it has done so far."""

    plan: StepPlan
    agent: Agent
    reviewer: Reviewer
    instruction: str | None
    retries: int
    max_steps: int
    worked: list[StepReport] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)


def outcome_at(step: PlanStep | None) -> Outcome:
    """Return the outcome of a run that has come to a blocked step, or to the plan's end."""
    return Outcome(f"Step {step.address} is blocked.", green=False) if step else Outcome("The plan is done.")


@dataclass
class StepWork:
    plan: StepPlan
    state: ActiveStep
    agent: Agent
    reviewer: Reviewer
    instruction: str | None
    run: LiveRun
    name: str
    """The name of its step in the run's record."""
    is_reported: bool = False
    """A run that died had the agent's report already, so the first thing to do is to verify it."""
    attempts: int = 0
    outcome: StepOutcome = "blocked"
    objections: list[str] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)

    def attempt(self, context: Context) -> Outcome:
        self.attempts += 1
        self.plan.reread()
        step, trouble = self.state.find(self.plan), []
        if step and step.status != "blocked" and not self.is_reported:
            trouble = self._call_agent(context, step)
            self.plan.reread()
            step = self.state.find(self.plan)
        self.is_reported = False
        if step and step.status == "blocked":
            self.objections = ["The step was reported blocked."]
            return Outcome(self.objections[0], green=False)
        self.objections = masked(context.workspace, self._review(context, step, trouble))
        if not self.objections:
            return self._accept()
        told = "\n".join([f"Attempt {self.attempts} was not accepted.", *self.objections])
        with self.plan.revising() as editor:
            if step := self._take_back(editor):
                _drop_own_feedback(editor, step, but=told)
                editor.add_feedback(step, told)
        feedback = Artifact("feedback", "Why the attempt was not accepted", text=told)
        return Outcome(self.objections[0], green=False, retry=step is not None, artifacts=[feedback])

    def give_up(self) -> None:
        """Roll back, then block. Ctrl+C doesn't come between the two."""
        workspace, state = self.plan.workspace, self.state
        with self.plan.revising() as editor:
            self._take_back(editor)
        undone = rollback(Context(workspace), state.undo, force=True, paths=None, dry_run=False)
        with self.plan.revising() as editor:
            if (step := state.find(self.plan)) and step.status != "blocked":
                tries = f"{self.attempts} attempt{'s' * (self.attempts > 1)}"
                editor.mark(step, "blocked")
                editor.summarise(step, f"Rolled back after {tries}. {self.objections[0]}")
        forget_active_step(self.plan)
        self.outcome = "blocked"
        if undone.checkpoint_id:
            self.advice += undone.next_actions
            self.advice.append(
                f"The step's work was rolled back; `hexacore rollback {undone.checkpoint_id}` brings it back."
            )
        if state.undo != state.since:
            self.advice.append(
                "What was on disk when the step was resumed was kept, since some of it may be yours; "
                f"`hexacore rollback {state.since} --force` goes back to before the step."
            )

    def stop(self) -> None:
        """Reopen the step after a cancel, and leave its work on disk for the next run."""
        with self.plan.revising() as editor:
            self._take_back(editor)
        # An expansion can't be taken back, so the next run verifies it.
        step = self.state.find(self.plan)
        self.state.stopped = not (step and self.state.is_settled(step))
        self.state.left = current_tree(self.plan.workspace)
        self.state.save(self.plan)

    def report(self) -> StepReport:
        state = self.state
        return StepReport(
            step=state.address,
            title=state.title,
            outcome=self.outcome,
            attempts=self.attempts,
            checkpoint_id=state.since,
        )

    def _call_agent(self, context: Context, step: PlanStep) -> list[str]:
        """Run the agent on a step. Return how it ended, for the case that it has not reported."""
        workspace, agent, state = context.workspace, self.agent, self.state
        log = workspace.local("logs", context.run_id, f"agent-{new_id()[:6]}.log")
        prompt = log.with_suffix(".prompt.md")
        prompt.write_bytes(
            masked(workspace, prompt_for(self.plan, step, self.instruction)).encode(errors="replace")
        )
        self.run.update_step(self.name, log_file=workspace.relative(log))
        state.catch_up(self.plan, step)
        state.save(self.plan)
        own = {
            "HEXACORE_PLAN": self.plan.file.id,
            "HEXACORE_STEP": step.address,
            "HEXACORE_STEP_TOKEN": step.token,
        }
        keep_masking(agent.env)
        with masked_log(workspace, log) as output:
            ended = run_process(
                context,
                agent.argv,
                cwd=workspace.root,
                env=agent.env | own,
                log=output,
                timeout=agent.timeout,
                stdin=prompt,
                may_leave_services=False,
            )
        state.left = current_tree(workspace)
        state.save(self.plan)
        if ended.timed_out:
            return [f"The agent was stopped after {agent.timeout:g} s, its `timeout`."]
        if ended.exit_code:
            last_words = log_tail(log, 5)[-500:].splitlines()
            return [f"The agent exited with {ended.exit_code}; see {workspace.relative(log)}.", *last_words]
        return []

    def _review(self, context: Context, step: PlanStep | None, trouble: list[str]) -> list[str]:
        since, ticked = self.state.since, self.state.ticked(self.plan)
        names = {name for checks in ticked.values() for name in checks}
        lines = []
        if step and not self.state.is_settled(step):
            lines = trouble or ["The agent ended without a report that update_step accepted."]
            names.update(due_checks(step))
        if ticked or names or needs_verifying(context, since):
            lines += self.reviewer.objections(context, self.plan, since, in_check_order(names))
        return lines

    def _accept(self) -> Outcome:
        with self.plan.revising() as editor:
            step = self.state.find(self.plan)
            if step:
                _drop_own_feedback(editor, step)
                # An agent that edited the file by itself has left the parents to us.
                editor.finished = {done.address for done in step.lineage if not done.checks}
        forget_active_step(self.plan)
        self.outcome = "removed" if step is None else "expanded" if current(step.children) else "done"
        return Outcome(f"The step is {self.outcome}.")

    def _take_back(self, editor: PlanEditor) -> PlanStep | None:
        """Reopen whatever became done on the strength of this work."""
        for step in self.state.ticked(self.plan):
            editor.mark(step, "pending")
        return self.state.find(self.plan)


def _drop_own_feedback(editor: PlanEditor, step: PlanStep, but: str = "") -> None:
    for note, text in zip(step.notes_of("feedback"), step.texts("feedback"), strict=True):
        if _OWN_FEEDBACK.match(text) and text != but:
            editor.remove(note)

"""One step of an unattended run: calling the agent, verifying its work, and keeping or undoing it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from hexacore.flows.run_plan.active_step import ActiveStep, forget_active_step
from hexacore.flows.run_plan.agents import Agent
from hexacore.flows.verify import needs_verifying, verify
from hexacore.memory.plans.stepwise import StepPlan
from hexacore.models.checks import Check, CheckName, in_check_order, place_of
from hexacore.models.plans import StepOutcome, StepReport
from hexacore.models.verification import VerifyResult
from hexacore.parsers.plan import PlanStep, current
from hexacore.parsers.plan_edits import PlanEditor
from hexacore.tasks.checks.check_steps import ProjectCheck, run_and_record
from hexacore.tasks.checks.commands import log_tail
from hexacore.tasks.plan_step.checks import due_checks, projects_of, why_not_passed
from hexacore.tasks.plan_step.prompt import prompt_for
from hexacore.tasks.rollback.undo import rollback
from hexacore.tasks.steps import Artifact, Outcome
from hexacore.workspace.checkpoints.snapshots import current_tree
from hexacore.workspace.context import Context, new_id
from hexacore.workspace.masking import keep_masking, masked, masked_log
from hexacore.workspace.processes import run_process
from hexacore.workspace.runs import LiveRun

_LISTED = 8
_MESSAGE_CHARS = 400
_OWN_FEEDBACK = re.compile(r"Attempt \d+ was not accepted\.")


@dataclass(frozen=True)
class Reviewer:
    """Verifies an agent's work on a step, and words the objections for the next attempt."""

    checks: Sequence[CheckName]
    """The checks that every step is verified with."""
    allow_acknowledged: bool

    def objections(self, context: Context, plan: StepPlan, since: str, own: Sequence[CheckName]) -> list[str]:
        """Return the objections to the work, a line each. `own` are the checks that the plan asks for."""
        result = verify(context, None, since=since, checks=self.checks)
        lines = self._against(context, result, since)
        if own:
            known = {(check.stack, check.dir, check.check): check for check in result.qa}
            checks = [
                known.get((project.stack, project.dir, name))
                or run_and_record(context, ProjectCheck.of(project, name))[0]
                for project in projects_of(plan)
                for name in own
            ]
            if reason := why_not_passed(checks):
                lines += [reason, *_failures(checks)]
        return list(dict.fromkeys(lines))

    def _against(self, context: Context, result: VerifyResult, since: str) -> list[str]:
        # Nobody is there to read an acknowledgement, which the agent may have given itself.
        findings = result.open_findings if self.allow_acknowledged else result.findings
        if not findings and (
            result.passed or (result.verdict == "unverified" and not needs_verifying(context, since))
        ):
            return []
        verdict = "suspect" if findings and result.verdict != "red" else result.verdict
        lines = [f"{found.file}:{found.line}: {found.kind}: {found.message}" for found in findings[:_LISTED]]
        lines += [*_failures(result.qa), *_new_audit_errors(result)]
        if findings and self.allow_acknowledged:
            lines.append(
                f"Undo each finding or, if the step needs it, acknowledge it in verify_work since {since}."
            )
        elif findings:
            lines.append(
                "Undo each finding. If the step calls for it, report it blocked: a person must decide."
            )
        return [f"The verification was {verdict}.", *(lines or result.next_actions[:_LISTED])]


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
    active: ActiveStep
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
        step, trouble = self.active.find(self.plan), []
        if step and step.status != "blocked" and not self.is_reported:
            trouble = self._call_agent(context, step)
            self.plan.reread()
            step = self.active.find(self.plan)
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
        workspace, active = self.plan.workspace, self.active
        with self.plan.revising() as editor:
            self._take_back(editor)
        undone = rollback(Context(workspace), active.undo, force=True, paths=None, dry_run=False)
        with self.plan.revising() as editor:
            if (step := active.find(self.plan)) and step.status != "blocked":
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
        if active.undo != active.since:
            self.advice.append(
                "What was on disk when the step was resumed was kept, since some of it may be yours; "
                f"`hexacore rollback {active.since} --force` goes back to before the step."
            )

    def stop(self) -> None:
        """Reopen the step after a cancel, and leave its work on disk for the next run."""
        with self.plan.revising() as editor:
            self._take_back(editor)
        # An expansion can't be taken back, so the next run verifies it.
        step = self.active.find(self.plan)
        self.active.stopped = not (step and self.active.is_settled(step))
        self.active.left = current_tree(self.plan.workspace)
        self.active.save(self.plan)

    def report(self) -> StepReport:
        active = self.active
        return StepReport(
            step=active.address,
            title=active.title,
            outcome=self.outcome,
            attempts=self.attempts,
            checkpoint_id=active.since,
        )

    def _call_agent(self, context: Context, step: PlanStep) -> list[str]:
        """Run the agent on a step. Return how it ended, for the case that it has not reported."""
        workspace, agent, active = context.workspace, self.agent, self.active
        log = workspace.local("logs", context.run_id, f"agent-{new_id()[:6]}.log")
        prompt = log.with_suffix(".prompt.md")
        prompt.write_bytes(
            masked(workspace, prompt_for(self.plan, step, self.instruction)).encode(errors="replace")
        )
        self.run.update_step(self.name, log_file=workspace.relative(log))
        active.catch_up(self.plan, step)
        active.save(self.plan)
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
        active.left = current_tree(workspace)
        active.save(self.plan)
        if ended.timed_out:
            return [f"The agent was stopped after {agent.timeout:g} s, its `timeout`."]
        if ended.exit_code:
            last_words = log_tail(log, 5)[-500:].splitlines()
            return [f"The agent exited with {ended.exit_code}; see {workspace.relative(log)}.", *last_words]
        return []

    def _review(self, context: Context, step: PlanStep | None, trouble: list[str]) -> list[str]:
        since, ticked = self.active.since, self.active.ticked(self.plan)
        names = {name for checks in ticked.values() for name in checks}
        lines = []
        if step and not self.active.is_settled(step):
            lines = trouble or ["The agent ended without a report that update_step accepted."]
            names.update(due_checks(step))
        if ticked or names or needs_verifying(context, since):
            lines += self.reviewer.objections(context, self.plan, since, in_check_order(names))
        return lines

    def _accept(self) -> Outcome:
        with self.plan.revising() as editor:
            step = self.active.find(self.plan)
            if step:
                _drop_own_feedback(editor, step)
                # An agent that edited the file by itself has left the parents to us.
                editor.finished = {done.address for done in step.lineage if not done.checks}
        forget_active_step(self.plan)
        self.outcome = "removed" if step is None else "expanded" if current(step.children) else "done"
        return Outcome(f"The step is {self.outcome}.")

    def _take_back(self, editor: PlanEditor) -> PlanStep | None:
        """Reopen whatever became done on the strength of this work."""
        for step in self.active.ticked(self.plan):
            editor.mark(step, "pending")
        return self.active.find(self.plan)


def _drop_own_feedback(editor: PlanEditor, step: PlanStep, but: str = "") -> None:
    for note, text in zip(step.notes_of("feedback"), step.texts("feedback"), strict=True):
        if _OWN_FEEDBACK.match(text) and text != but:
            editor.remove(note)


def _new_audit_errors(result: VerifyResult) -> list[str]:
    return [
        f"{violation.file}:{violation.line}: {violation.rule}: {violation.message}"
        for violation in result.architecture_violations
        if violation.severity == "error" and violation.origin == "new"
    ][:_LISTED]


def _failures(checks: Sequence[Check]) -> list[str]:
    lines = [f"{check.check}: {check.skip_reason}" for check in checks if check.status == "skipped"]
    for check in checks:
        new = [failure for failure in check.failures if failure.origin != "preexisting"]
        for failure in (new or check.failures)[:_LISTED]:
            place = place_of(failure.file, failure.line)
            message = " ".join(failure.error_message.split())[:_MESSAGE_CHARS]
            lines.append(": ".join(filter(None, (place, failure.test_name, message))))
        lines += [f"The whole output of {check.check} is in {check.log_file}."] * bool(check.failures)
    return lines

"""The work of `update_step`: running a plan step's checks, and writing its outcome into the plan."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from hexacore.memory.plans.stepwise import StepPlan, check_new_steps
from hexacore.models.checks import CheckName
from hexacore.models.plans import CheckedStepUpdate, StepRequest, StepStatus, StepUpdate
from hexacore.parsers.plan import PlanStep, current, progress, status_at, walk
from hexacore.parsers.plan_edits import PlanEditor
from hexacore.tasks.checks.advice import advise
from hexacore.tasks.checks.check_steps import ProjectCheck, run_checks
from hexacore.tasks.plan_step.checks import due_checks, projects_of, why_not_passed
from hexacore.workspace.context import Context
from hexacore.workspace.masking import masked
from hexacore.workspace.runs import LiveRun


@dataclass
class StepUpdater:
    """One call of `update_step`."""

    plan: StepPlan
    address: str
    token: str | None
    status: StepStatus | None
    summary: str | None
    feedback: str | None
    new_steps: Sequence[StepRequest]

    def checks_due(self) -> list[CheckName]:
        """Return the checks that must pass before the step is done. From here on the step may not change."""
        check_new_steps(self.plan.workspace, self.new_steps)
        if not self._completes or self._refusal(None):
            return []
        step = self.plan.step_at(self.address)
        self.token = step.token
        return due_checks(step)

    def check_and_record(self, context: Context, run: LiveRun, names: list[CheckName]) -> CheckedStepUpdate:
        steps: dict[str, ProjectCheck] = {}
        for project in projects_of(self.plan):
            for name in names:
                step = f"qa:{name}" if project.dir == "." else f"qa:{name}:{project.dir}"
                steps[f"{step}:{project.stack}" if step in steps else step] = ProjectCheck.of(project, name)
        checks, _ = run_checks(context, run, steps)
        reason = why_not_passed(checks)
        update = self._answer(accepted=False, reason=reason) if reason else self.record(names)
        advice = [*advise(checks), "Then call update_step again."] if reason and checks else []
        return CheckedStepUpdate(
            **run.summary(green=update.accepted), **dict(update), qa=checks, next_actions=advice
        )

    def record(self, passed: Collection[str] = ()) -> StepUpdate:
        with self.plan.revising() as editor:
            if reason := self._refusal(passed):
                return self._answer(accepted=False, reason=reason)
            self._write(editor, self.plan.step_at(self.address), passed)
        if self.new_steps and self.status == "done":
            reason = "The step stays open until the steps added below it are done."
        elif not (self.status or self.feedback or self.new_steps):
            reason = "Only the summary was saved; give a status to change the step's mark."
        return self._answer(accepted=True, reason=reason)

    @property
    def _completes(self) -> bool:
        return self.status == "done" and not self.new_steps

    def _refusal(self, passed: Collection[str] | None) -> str | None:
        if self.token and self.token not in {other.token for other in walk(self.plan.steps)}:
            return f"Step {self.address} has changed since its prompt was made; call hexecute again."
        step = self.plan.step_at(self.address)
        if self.token and self.token != step.token:
            moved = next(other for other in walk(self.plan.steps) if other.token == self.token)
            return f"Step {step.address} has changed: the step with this token is now step {moved.address}."
        if self._completes and (unfinished := current(step.children)):
            return f"Step {unfinished.address} below it is not done; a parent is done when all its steps are."
        if self._completes and passed is not None and not set(step.checks) <= set(passed):
            return f"Step {step.address} has changed and has checks now; call update_step again."
        return None

    def _write(self, editor: PlanEditor, step: PlanStep, passed: Collection[str]) -> None:
        status = self.status or ("pending" if self.feedback else None)
        self._mark(editor, step, status)
        # What an earlier outcome reported is not true of a new one.
        if self.summary or (status not in (None, "pending", step.mark) and not self.new_steps):
            editor.summarise(step, masked(self.plan.workspace, self.summary or ""))
        if self.feedback:
            editor.add_feedback(step, masked(self.plan.workspace, self.feedback))
        editor.add_steps(step, self.new_steps)
        if self._completes:
            editor.finished = {done.address for done in step.lineage if set(done.checks) <= set(passed)}

    def _mark(self, editor: PlanEditor, step: PlanStep, status: StepStatus | None) -> None:
        if self.new_steps:
            editor.mark(step, "blocked" if status == "blocked" else "pending")
        elif status == "pending":
            for below in walk([step]):
                if below is step or step.status == "done" or below.mark == "blocked":
                    editor.mark(below, "pending")
        elif status:
            editor.mark(step, status)

    def _answer(self, *, accepted: bool, reason: str | None) -> StepUpdate:
        steps = self.plan.steps
        return StepUpdate(
            accepted=accepted, reason=reason, status=status_at(current(steps)), progress=progress(steps)
        )

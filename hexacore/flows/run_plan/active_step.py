"""The record of the step that an unattended run is working on.

It is kept on disk, so that a run that dies leaves no ✅ that nobody has verified.
"""

import hashlib
import json
from collections import Counter
from typing import Literal

from hexacore.memory.plans.files import local_file
from hexacore.memory.plans.stepwise import StepPlan
from hexacore.models.base import Model
from hexacore.models.errors import HexaCoreError
from hexacore.parsers.plan import PlanStep, walk
from hexacore.workspace.disk import write_atomically


class ActiveStep(Model):
    format: Literal[1] = 1
    run_id: str
    key: str
    address: str
    title: str
    children: int
    before: dict[str, list[str] | None]
    """Every step by its key, with its checks; None for one that was done."""
    since: str
    """The checkpoint from before the first attempt, against which the work is verified."""
    undo: str
    """The checkpoint to go back to: a later one, if a person may have worked on the tree since."""
    left: str | None = None
    """The tree as the last agent left it."""
    stopped: bool = False
    """The run ended in good order, and took back what was not verified."""

    def find(self, plan: StepPlan) -> PlanStep | None:
        """Return the step, wherever it has moved to. If it was renamed, it is the new one at its address."""
        steps = keyed(plan)
        renamed = (
            step for key, step in steps.items() if step.address == self.address and key not in self.before
        )
        return steps.get(self.key) or next(renamed, None)

    def catch_up(self, plan: StepPlan, step: PlanStep) -> None:
        """Note the plan as it is before an agent starts. A check struck out earlier still counts."""
        key = key_of(plan, step)
        old = self.before | {key: self.before.get(self.key)}
        self.before = {
            other: old.get(other) if checks is None else sorted({*checks, *(old.get(other) or ())})
            for other, checks in open_checks(plan).items()
        }
        self.key, self.address, self.left = key, step.address, None

    def is_settled(self, step: PlanStep) -> bool:
        """Return whether the agent has reported it done, or has expanded it."""
        return step.status == "done" or (step.status == "pending" and len(step.children) > self.children)

    def reported_but_unverified(self, plan: StepPlan) -> PlanStep | None:
        """Return the step if its run died between the agent's report and the verification."""
        step = None if self.stopped else self.find(plan)
        return step if step and self.is_settled(step) else None

    def ticked(self, plan: StepPlan) -> dict[PlanStep, list[str]]:
        """Return the steps that have become done, each with the checks that it had and has."""
        steps, own = keyed(plan), self.find(plan)
        had = {step: self.before.get(self.key if step is own else key) for key, step in steps.items()}
        return {
            step: old + step.checks for step, old in had.items() if old is not None and step.status == "done"
        }

    def save(self, plan: StepPlan) -> None:
        write_atomically(local_file(plan.workspace, plan.file.id, "step.json"), self.to_bytes(), sync=True)


def keyed(plan: StepPlan) -> dict[str, PlanStep]:
    """Return the steps by keys that survive an edit of the plan, which addresses don't."""
    seen: Counter[str] = Counter()
    steps = {}
    for step in walk(plan.steps):
        trail = hashlib.sha256(json.dumps([above.title for above in step.lineage]).encode()).hexdigest()[:12]
        seen[trail] += 1
        steps[f"{trail}-{seen[trail]}"] = step
    return steps


def key_of(plan: StepPlan, step: PlanStep) -> str:
    return next(key for key, other in keyed(plan).items() if other is step)


def open_checks(plan: StepPlan) -> dict[str, list[str] | None]:
    return {key: None if step.status == "done" else step.checks for key, step in keyed(plan).items()}


def read_active_step(plan: StepPlan) -> ActiveStep | None:
    path = local_file(plan.workspace, plan.file.id, "step.json")
    try:
        return ActiveStep.from_bytes(path.read_bytes()) if path.exists() else None
    except ValueError:
        raise HexaCoreError(
            f"{path} is damaged or from a newer HexaCore; "
            "check the plan's last ✅ step, then delete that file."
        ) from None


def forget_active_step(plan: StepPlan) -> None:
    local_file(plan.workspace, plan.file.id, "step.json").unlink(missing_ok=True)

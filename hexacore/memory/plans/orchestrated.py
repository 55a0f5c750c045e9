"""The plan of an `orchestrate_task` run, which `resume_plan` reopens: its request and its steps."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from hexacore.memory.legacy.plans import find_legacy_plan
from hexacore.memory.plans import files
from hexacore.memory.plans.files import FOLDER, PlanFile
from hexacore.models.base import Model
from hexacore.models.errors import HexaCoreError
from hexacore.models.plans import StepRequest, StepStatus
from hexacore.models.slices import OrchestrateRequest
from hexacore.parsers.markdown import one_line
from hexacore.parsers.plan import parse_outline, walk
from hexacore.parsers.plan_edits import PlanEditor, plain_lines, quoted
from hexacore.workspace.context import new_id
from hexacore.workspace.masking import masked
from hexacore.workspace.paths import Workspace


@dataclass
class OrchestratePlan:
    workspace: Workspace
    id: str
    request: OrchestrateRequest
    checkpoint_id: str
    text: str
    """As it was last read or written."""
    inherited: Sequence[str] = ()
    """The slices that the Node.js HexaCore scaffolded. Its files may have other names than the templates'."""

    @property
    def title(self) -> str:
        return _title(masked(self.workspace, self.request))

    @property
    def done_steps(self) -> set[str]:
        steps = PlanFile.parse(self._name, self.text).outline.steps
        return {step.title for step in walk(steps) if step.mark == "done"}

    def restart(self, steps: list[str], done: set[str]) -> None:
        """List the steps of a run that is starting, and its checkpoint."""
        with files.editing(self.workspace, self.id):
            file = self._current()
            head = re.sub(r"(?m)^checkpoint:[^\r\n]*", f"checkpoint: '{self.checkpoint_id}'", file.head)
            body, kept = file.body, done & self.done_steps
            for step in steps:
                if step not in kept:
                    body = _set_step(body, step, "done" if step in done else "pending", "")
            self._save(head + body)

    def mark(self, step: str, status: StepStatus, summary: str) -> None:
        # Only the first line: what follows is a program's output, and plans are committed.
        line = one_line(masked(self.workspace, summary).partition("\n")[0])[:300]
        with files.editing(self.workspace, self.id):
            file = self._current()
            self._save(file.head + _set_step(file.body, step, status, line))

    @property
    def _name(self) -> str:
        return f"{FOLDER}/{self.id}.md"

    def _current(self) -> PlanFile:
        if self.workspace.resolve(self._name).exists():
            return files.read_plan(self.workspace, self._name)
        return PlanFile.parse(self._name, self.text)

    def _save(self, text: str) -> None:
        files.save(self.workspace, self._name, text)
        self.text = text


def create_plan(
    workspace: Workspace, request: OrchestrateRequest, checkpoint_id: str, *, inherited: Sequence[str] = ()
) -> OrchestratePlan:
    """Return a new plan. It is not saved until its first `restart`."""
    request = masked(workspace, request)
    head = files.front_matter(
        {
            "kind": "orchestrate",
            "stack": request.target_stack,
            "checkpoint": checkpoint_id,
            "inherited": list(inherited) or None,
            "request": request.model_dump(mode="json", exclude_none=True),
        }
    )
    # Quoted, so that a list in the description is never taken for steps.
    context = "".join(f"{line}\n" for line in quoted(plain_lines(request.description)))
    text = f"{head}# {_title(request)}\n\n{context}\n"
    return OrchestratePlan(workspace, new_id(), request, checkpoint_id, text, inherited)


class _ResumeFields(Model):
    format: Literal[1]
    checkpoint: str = Field(pattern=r"^[0-9a-z]{1,64}$", coerce_numbers_to_str=True)
    inherited: list[str] = Field(default_factory=list)
    request: OrchestrateRequest


def load_plan(workspace: Workspace, plan_id: str) -> OrchestratePlan:
    """Open a plan to resume it. One of the Node.js HexaCore's is converted, and saved by `restart`."""
    file = files.find_plan(workspace, plan_id)
    if file is None:
        if (old := find_legacy_plan(workspace, plan_id)) is None:
            raise files.no_such_plan(plan_id)
        if (file := files.find_plan(workspace, old.file_id)) is None:
            plan = create_plan(workspace, old.request(workspace), new_id(), inherited=old.scaffolded_slices)
            plan.id = old.file_id
            return plan
    if file.front.kind == "steps":
        raise HexaCoreError(
            f"Plan {file.id} is a step-by-step plan, not an orchestrate_task run; "
            f"call hexecute with planId {file.id}."
        )
    front = file.front_as(_ResumeFields)
    text = file.head + file.body
    return OrchestratePlan(workspace, file.id, front.request, front.checkpoint, text, front.inherited)


def _set_step(body: str, title: str, status: StepStatus, summary: str) -> str:
    """Set a step's mark and its summary, adding the step if it is absent."""
    for _ in range(2):
        editor = PlanEditor(parse_outline(body))
        if step := next((step for step in walk(editor.outline.steps) if step.title == title), None):
            editor.mark(step, status)
            editor.summarise(step, summary, first=True)
            return editor.text()
        editor.add_steps(None, [StepRequest.model_construct(title=title)], status)
        body = editor.text()
    return body


def _title(request: OrchestrateRequest) -> str:
    first_line = next(iter(plain_lines(request.description)), "")
    return one_line(first_line)[:120] or f"Add {', '.join(wanted.name for wanted in request.slices)}"[:120]

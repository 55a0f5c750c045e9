"""A plan that agents work through one step at a time."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

from hexacore.memory.legacy.plans import find_legacy_plan
from hexacore.memory.plans.files import FOLDER, PlanFile, editing, find_plan, front_matter, no_such_plan, save
from hexacore.models.errors import HexaCoreError
from hexacore.models.plans import StepRequest
from hexacore.parsers.markdown import one_line
from hexacore.parsers.plan import PlanStep, check_names, walk
from hexacore.parsers.plan_edits import PlanEditor, context_lines, roll_up, step_lines
from hexacore.parsers.secrets import refuse_credentials
from hexacore.workspace.context import new_id
from hexacore.workspace.paths import Workspace
from hexacore.workspace.stacks import require_known_checks, unknown_check

_ADDRESS = r"\d{1,9}(?:\s*[.,]\s*\d{1,9})*"
_SUBTREE = re.compile(rf"(.+?):\s*({_ADDRESS})\s*")


@dataclass
class StepPlan:
    workspace: Workspace
    file: PlanFile
    """As it was last read or written."""
    subtree: str | None = None
    """The address after the id in `planId:2.1`."""

    @classmethod
    def open(cls, workspace: Workspace, reference: str) -> Self:
        subtree = _SUBTREE.fullmatch(reference)
        file = _read(workspace, subtree[1] if subtree else reference)
        return cls(workspace, file, subtree[2] if subtree else None)

    @classmethod
    def create(
        cls, workspace: Workspace, title: str, context: str, steps: Sequence[StepRequest], **front: str | None
    ) -> Self:
        refuse_credentials(title, context, *front.values())
        check_new_steps(workspace, steps)
        listed = [line for step in steps for line in step_lines(step)]
        parts = filter(None, [[f"# {one_line(title)}"], context_lines(context), listed])
        text = front_matter({"kind": "steps", **front}) + "\n\n".join(map("\n".join, parts)) + "\n"
        file = PlanFile.parse(f"{FOLDER}/{new_id()}.md", text)
        file.require_steps()
        save(workspace, file.name, text)
        return cls(workspace, file)

    @property
    def steps(self) -> list[PlanStep]:
        return self.file.outline.steps

    @property
    def scope(self) -> list[PlanStep]:
        return [self.step_at(self.subtree)] if self.subtree else self.steps

    def step_at(self, address: str) -> PlanStep:
        if not re.fullmatch(rf"\s*{_ADDRESS}\.?\s*", address):
            raise HexaCoreError(
                f'{address[:80]!r} is not a step\'s address; give its position, such as "2.1".'
            )
        step: PlanStep | None = None
        for position in map(int, re.findall(r"\d+", address)):
            below = step.children if step else self.steps
            if not 1 <= position <= len(below):
                count = len(below)
                has = f"step {step.address} has {count} below it" if step else f"it has {count} at the top"
                raise HexaCoreError(
                    f"Plan {self.file.id} has no step {address.strip()} ({has}); hexecute gives the next."
                )
            step = below[position - 1]
        assert step is not None
        return step

    def address_of(self, number: float, token: str) -> str:
        """Return the address that a number means. 2.10 arrives as 2.1, so the token may have to decide."""
        address = str(number).removesuffix(".0")
        second_level = (step for step in walk(self.steps) if step.address.count(".") == 1)
        alike = [step for step in second_level if float(step.address) == number]
        if len(alike) < 2:
            return address
        if len(meant := [step for step in alike if step.token == token]) == 1:
            return meant[0].address
        choices = " or ".join(f'"{step.address}"' for step in alike)
        raise HexaCoreError(f"As a number, step {address} could be {choices}; give it as a string.")

    def reread(self) -> None:
        self.file = _read(self.workspace, self.file.id)

    @contextmanager
    def revising(self) -> Iterator[PlanEditor]:
        """Read the file again, and save the block's changes with the parents brought up to date."""
        with editing(self.workspace, self.file.id):
            self.reread()
            yield (editor := PlanEditor(self.file.outline))
            if (body := editor.text()) != self.file.body or editor.finished:
                revised = PlanFile.parse(self.file.name, self.file.head + body)
                revised.require_steps()
                text = self.file.head + roll_up(body, editor.finished)
                save(self.workspace, self.file.name, text)
                self.file = PlanFile.parse(self.file.name, text)


def check_new_steps(workspace: Workspace, steps: Sequence[StepRequest]) -> None:
    for step in steps:
        refuse_credentials(step.title, step.details)
        require_known_checks(workspace, step.checks or ())
        check_new_steps(workspace, step.steps or ())


def _read(workspace: Workspace, plan_id: str) -> PlanFile:
    file = find_plan(workspace, plan_id)
    if file is None and find_legacy_plan(workspace, plan_id) is None:
        raise no_such_plan(plan_id)
    if file is None or file.front.kind == "orchestrate":
        plan_id = file.id if file else plan_id
        raise HexaCoreError(
            f"Plan {plan_id} is an orchestrate_task run, not a step-by-step plan; "
            f"call resume_plan with planId {plan_id}."
        )
    file.require_steps()
    for step in walk(file.outline.steps):
        for note in step.notes_of("checks"):
            for name in check_names(" ".join(note.text)):
                if problem := unknown_check(workspace, name[:80]):
                    raise HexaCoreError(f"{file.location(note.lines[0])}: {problem}")
    return file

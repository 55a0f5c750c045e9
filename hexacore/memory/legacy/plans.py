"""Reading the Node.js HexaCore's plans. Resuming one gives it a plan file, which from then on counts."""

import hashlib
import re
from typing import Any

from pydantic import Field, ValidationError

from hexacore.memory.legacy.state import STATE_FILE, read_state
from hexacore.models.base import Model, dotted, first_problem
from hexacore.models.errors import HexaCoreError
from hexacore.models.plans import PlanStatus, PlanSummary, Progress
from hexacore.models.slices import EntityField, OrchestrateRequest, SliceRequest
from hexacore.parsers.markdown import one_line
from hexacore.parsers.plan import MARKS
from hexacore.workspace.paths import Workspace
from hexacore.workspace.projects import detect_projects


class _NodeStep(Model):
    kind: str = ""
    title: str = ""
    slice_name: str | None = None
    status: str = "pending"


class LegacyPlan(Model):
    id: str = Field(min_length=1, coerce_numbers_to_str=True)
    description: str = ""
    stack: str
    slices: list[str | dict[str, Any]] = Field(default_factory=list)
    target_dir: str | None = None
    qa_checks: list[str] | None = None
    status: str = ""
    steps: list[_NodeStep] = Field(default_factory=list)
    created_at: str = ""
    updated_at: str = ""

    @property
    def file_id(self) -> str:
        """The id of its plan file: its own id, or a hash of it if no file can have that name."""
        is_safe = re.fullmatch(r"\w[\w.-]{0,99}", self.id)
        return self.id if is_safe else hashlib.sha256(ascii(self.id).encode()).hexdigest()[:12]

    @property
    def title(self) -> str:
        return one_line(self.description.strip().partition("\n")[0])[:120] or self.id

    @property
    def scaffolded_slices(self) -> list[str]:
        return [step.slice_name or "" for step in self._scaffolds() if step.status == "completed"]

    def summary(self) -> PlanSummary:
        left = [(number, step) for number, step in enumerate(self.steps, 1) if step.status != "completed"]
        status: PlanStatus = "BLOCKED" if self.status == "failed" else "READY"
        next_step = None
        if left and self.status != "completed":
            number, step = left[0]
            status = "BLOCKED" if step.status == "failed" else "READY"
            next_step = f"{number} {one_line(step.title) or step.kind}"
        elif self.status == "completed" or (self.steps and self.status != "failed"):
            status = "COMPLETE"
        return PlanSummary(
            id=self.id,
            title=self.title,
            kind="orchestrate",
            status=status,
            next_step=next_step,
            progress=Progress(done=len(self.steps) - len(left), total=len(self.steps)),
            file=STATE_FILE,
            updated_at=self.updated_at or self.created_at,
        )

    def request(self, workspace: Workspace) -> OrchestrateRequest:
        """Return the `orchestrate_task` request that the plan amounts to."""
        projects = [] if self.target_dir else detect_projects(workspace, strict=False)
        folders = [project.dir for project in projects if project.stack == self.stack]
        request = {
            "description": self.description,
            "targetStack": self.stack,
            "targetDir": self.target_dir or (folders[0] if len(folders) == 1 else "."),
            "slices": list(map(_slice, self.slices)) or [step.slice_name or "" for step in self._scaffolds()],
            "qaChecks": self.qa_checks or ["test"],
        }
        try:
            return OrchestrateRequest.model_validate(request)
        except ValidationError as error:
            path, message = first_problem(error)
            raise HexaCoreError(f"{STATE_FILE}: plan {self.id}: {dotted(path)}: {message}") from None

    def _scaffolds(self) -> list[_NodeStep]:
        return [step for step in self.steps if step.kind == "scaffold" and step.slice_name]

    def as_markdown(self) -> str:
        marks, pending = {"completed": MARKS["done"], "failed": MARKS["blocked"]}, MARKS["pending"]
        steps = (f"- {marks.get(step.status, pending)} {one_line(step.title)}\n" for step in self.steps)
        return f"# {self.title}\n\n{''.join(steps)}"


def find_legacy_plan(workspace: Workspace, plan_id: str) -> LegacyPlan | None:
    plans, _ = read_state(workspace).entries("plans", LegacyPlan)
    return next((plan for plan in plans if plan.id == plan_id.strip()), None)


def _slice(entry: str | dict[str, Any]) -> str | dict[str, Any]:
    """Return a slice without the keys that only the Node.js HexaCore knew."""
    if isinstance(entry, str):
        return entry
    known = {"name": entry.get("sliceName")} | _known(entry, SliceRequest)
    if isinstance(fields := known.get("fields"), list):
        known["fields"] = [
            _known(field, EntityField) if isinstance(field, dict) else field for field in fields
        ]
    return known


def _known(entry: dict[str, Any], kind: type[Model]) -> dict[str, Any]:
    return {key: value for key, value in entry.items() if key in kind.model_fields and value is not None}

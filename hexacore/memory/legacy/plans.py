"""The Node.js HexaCore's plans. Resuming one gives it a file of its own, which from then on is the truth."""

import hashlib
import re
from typing import Any

from pydantic import Field, ValidationError

from hexacore.memory.legacy.state import STATE_FILE, read_state
from hexacore.models.base import Model, dotted, first_problem
from hexacore.models.errors import HexaCoreError
from hexacore.models.plans import PlanSummary, Progress
from hexacore.models.slices import EntityField, OrchestrateRequest, SliceRequest
from hexacore.parsers.markdown import one_line
from hexacore.parsers.plan import MARKS
from hexacore.workspace.paths import Workspace
from hexacore.workspace.projects import detect_projects


class _Step(Model):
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
    steps: list[_Step] = Field(default_factory=list)
    created_at: str = ""
    updated_at: str = ""

    @property
    def file_id(self) -> str:
        """Its id, unless no file can be called that."""
        is_safe = re.fullmatch(r"\w[\w.-]{0,99}", self.id)
        return self.id if is_safe else hashlib.sha256(ascii(self.id).encode()).hexdigest()[:12]

    def summary(self) -> PlanSummary:
        left = [(number, one) for number, one in enumerate(self.steps, 1) if one.status != "completed"]
        number, step = left[0] if left and self.status != "completed" else (0, None)
        is_over = self.status == "completed" or (bool(self.steps) and not left and self.status != "failed")
        has_failed = step.status == "failed" if step else self.status == "failed"
        return PlanSummary(
            id=self.id,
            title=one_line(self.description.strip().partition("\n")[0])[:120] or self.id,
            kind="orchestrate",
            status="COMPLETE" if is_over else "BLOCKED" if has_failed else "READY",
            next_step=f"{number} {one_line(step.title) or step.kind}" if step else None,
            progress=Progress(done=len(self.steps) - len(left), total=len(self.steps)),
            file=STATE_FILE,
            updated_at=self.updated_at or self.created_at,
        )

    def as_markdown(self) -> str:
        marks = {"completed": MARKS["done"], "failed": MARKS["blocked"]}
        steps = (f"- {marks.get(one.status, MARKS['pending'])} {one_line(one.title)}\n" for one in self.steps)
        return f"# {self.summary().title}\n\n{''.join(steps)}"


def legacy_plans(workspace: Workspace) -> tuple[list[LegacyPlan], list[str]]:
    return read_state(workspace).entries("plans", LegacyPlan)


def find_legacy_plan(workspace: Workspace, plan_id: str) -> LegacyPlan | None:
    return next((plan for plan in legacy_plans(workspace)[0] if plan.id == plan_id.strip()), None)


def converted(workspace: Workspace, old: LegacyPlan) -> tuple[OrchestrateRequest, list[str]]:
    scaffolds = [step for step in old.steps if step.kind == "scaffold" and step.slice_name]
    folders = [
        project.dir for project in detect_projects(workspace, strict=False) if project.stack == old.stack
    ]
    try:
        request = OrchestrateRequest.model_validate(
            {
                "description": old.description,
                "targetStack": old.stack,
                "targetDir": old.target_dir or (folders[0] if len(folders) == 1 else "."),
                "slices": [_slice(one) for one in old.slices] or [step.slice_name for step in scaffolds],
                "qaChecks": old.qa_checks or ["test"],
            }
        )
    except ValidationError as error:
        path, message = first_problem(error)
        raise HexaCoreError(f"{STATE_FILE}: plan {old.id}: {dotted(path)}: {message}") from None
    written = [step.slice_name or "" for step in scaffolds if step.status == "completed"]
    return request, written


def _slice(entry: str | dict[str, Any]) -> str | dict[str, Any]:
    """Without the keys that only the Node.js HexaCore knew."""
    if isinstance(entry, str):
        return entry
    known = {"name": entry.get("sliceName")} | _known(entry, SliceRequest)
    if isinstance(fields := known.get("fields"), list):
        known["fields"] = [_known(one, EntityField) if isinstance(one, dict) else one for one in fields]
    return known


def _known(entry: dict[str, Any], kind: type[Model]) -> dict[str, Any]:
    return {key: value for key, value in entry.items() if key in kind.model_fields and value is not None}

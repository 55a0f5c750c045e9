"""The edits of a patch, and the results of trying one and of `auto_fix`."""

from typing import Annotated, Literal

from pydantic import Field

from hexacore.models.base import Model, Strict, optional
from hexacore.models.checks import Check
from hexacore.models.findings import Finding
from hexacore.models.lessons import Learning
from hexacore.models.runs import Run

MAX_EDITS = 200
PatchText = Annotated[str, Field(max_length=2_000_000)]
FixStatus = Literal["already_green", "fixed", "needs_patch", "needs_human", "gave_up"]


class Edit(Strict):
    file: str
    search: PatchText = Field(description="Text that occurs exactly once. Empty creates the file.")
    replace: PatchText


class Attempt(Model):
    fixer: str
    outcome: Literal["kept", "rejected", "rolled_back"]
    reason: str
    findings: list[Finding] = Field(default_factory=list)
    files: list[str] = Field(default_factory=list)
    checkpoint_id: str | None = optional()


class PatchResult(Attempt, Run):
    success: bool
    qa: list[Check]
    learning: Learning
    next_actions: list[str]


class AutoFixResult(Run):
    success: bool
    status: FixStatus
    attempts: list[Attempt]
    checkpoint_id: str | None
    """Undoes every patch that was kept."""
    qa: list[Check]
    brief: str | None = optional()
    learning: Learning
    next_actions: list[str]

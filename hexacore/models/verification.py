"""What `verify_work` finds out about a change, and the verdict that it returns."""

from typing import Literal

from pydantic import Field

from hexacore.models.approval import Approval
from hexacore.models.audit import Violation
from hexacore.models.base import Model, optional
from hexacore.models.checks import Check
from hexacore.models.findings import Finding
from hexacore.models.lessons import Learning
from hexacore.models.proof import Proof
from hexacore.models.runs import Run

Verdict = Literal["verified", "acknowledged", "red", "suspect", "unverified"]


class JudgedFinding(Finding):
    reason: str | None = optional()
    """Set once it is accepted."""
    approval: Approval | None = optional()
    """Set if a person accepted it."""
    proposed_reason: str | None = optional()
    """What it was acknowledged with, while it still needs a person's approval."""

    @property
    def awaits_approval(self) -> bool:
        return bool(self.needs_approval) and self.reason is None


class Acknowledgement(Finding):
    """A finding, with the reason why the change is right."""

    format: Literal[1] = 1
    reason: str
    created_at: str
    approval: Approval | None = optional()


class ChangedTest(Model):
    file: str
    line: int
    name: str


class Evidence(Model):
    """What was seen of one change. With the acknowledgements, it decides the verdict."""

    findings: list[Finding] = Field(default_factory=list)
    notes: list[Finding] = Field(default_factory=list)
    qa: list[Check] = Field(default_factory=list)
    not_run: list[str] = Field(default_factory=list)
    violations: list[Violation] = Field(default_factory=list)
    stale_baseline: list[str] = Field(default_factory=list)
    changed_files: list[str] = Field(default_factory=list)
    proof: Proof = Proof(level="unavailable", reason="It was not measured.")
    tests_added: list[ChangedTest] = Field(default_factory=list)
    tests_changed: list[ChangedTest] = Field(default_factory=list)
    faults: list[str] = Field(default_factory=list)
    """Why it is red."""
    gaps: list[str] = Field(default_factory=list)
    """Why it is unverified."""
    remarks: list[str] = Field(default_factory=list)
    """Advice that does not bear on the verdict."""


class VerifyResult(Run):
    findings: list[JudgedFinding]
    """The open ones first."""
    notes: list[Finding]
    """These never change the verdict."""
    proof: Proof
    tests_added: list[ChangedTest]
    tests_changed: list[ChangedTest]
    qa: list[Check]
    architecture_violations: list[Violation]
    not_run: list[str]
    stale_baseline: list[str]
    changed_files: list[str]
    learning: Learning | None = optional()
    since: str | None
    """What the tree was compared with. None: there was nothing."""
    tree_hash: str
    cached: bool
    passed: bool
    verdict: Verdict
    next_actions: list[str]
    faults: list[str] = Field(default_factory=list, exclude=True)
    """Why it is red, for reports. `next_actions` says it too."""
    gaps: list[str] = Field(default_factory=list, exclude=True)
    """What could not be verified, likewise."""

    @property
    def open_findings(self) -> list[JudgedFinding]:
        return [finding for finding in self.findings if finding.reason is None]

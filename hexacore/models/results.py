"""The results of searching the rules, scaffolding, running checks and orchestrating a task."""

from typing import Literal

from hexacore.models.audit import Violation
from hexacore.models.base import Model, Result, optional
from hexacore.models.checks import Check
from hexacore.models.findings import Finding
from hexacore.models.fixes import Attempt, FixStatus
from hexacore.models.lessons import Learning
from hexacore.models.runs import Run


class Snippet(Model):
    source_doc: str
    source: Literal["bundled", "project", "decision", "lesson"]
    heading: str
    content: str
    score: float


class SearchResult(Result):
    snippets: list[Snippet]
    skipped: list[str] | None = optional()


class WrittenFile(Model):
    path: str
    action: Literal["create", "modify"]
    content: str | None = optional()


class ScaffoldResult(Result):
    files: list[WrittenFile]
    checkpoint_id: str | None
    next_actions: list[str]


class QaResult(Run):
    passed: bool
    results: list[Check]
    learning: Learning
    next_actions: list[str]


class OrchestrateResult(Run):
    success: bool
    plan_id: str
    checkpoint_id: str | None
    injected_rules: list[Snippet]
    files: list[WrittenFile]
    architecture_violations: list[Violation]
    qa: list[Check]
    findings: list[Finding] | None = optional()
    notes: list[Finding] | None = optional()
    qa_attempts: list[Attempt]
    fix_status: FixStatus | None = optional()
    brief: str | None = optional()
    learning: Learning
    next_actions: list[str]

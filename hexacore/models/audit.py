"""The results of the architecture audit, and the names of its rules and usual layers."""

from typing import Any, Literal, NamedTuple

from pydantic import Field

from hexacore.models.base import Model, Result, optional
from hexacore.models.runs import Run

Severity = Literal["error", "warning"]

COUPLING = "CROSS_SLICE_COUPLING"
LAYERING = "LAYER_DEPENDENCY_VIOLATION"
CYCLE = "SLICE_CYCLE"
LENGTH = "MAX_LINE_COUNT_EXCEEDED"
NO_SLICES = "NO_SLICES"
RULES = {
    COUPLING: "A slice uses another slice.",
    LAYERING: "A layer uses one that it may not depend on.",
    CYCLE: "Slices depend on each other in a circle.",
    LENGTH: "A source file has more lines than maxFileLines.",
    NO_SLICES: "No file matches the layout, so no dependency was checked.",
}
USUAL_LAYERS = {
    "domain": (),
    "application": ("service",),
    "infrastructure": ("repository",),
    "presentation": ("handler", "router"),
}
"""The layers of a workspace that defines none, each with its other names."""


class Violation(Model):
    rule: str
    severity: Severity
    file: str
    line: int
    target: str
    message: str
    origin: Literal["new", "preexisting"] | None = optional()

    @property
    def identity(self) -> tuple[str, ...]:
        """What makes it the same violation after lines have moved."""
        # A cycle belongs to its slices; the file is only where one of its imports happens to be.
        return (self.rule, "" if self.rule == CYCLE else self.file, self.target)


class SkippedFile(Model):
    file: str
    reason: str


class Unresolved(Model):
    file: str
    line: int
    name: str


class BaselineEntry(Model):
    rule: str
    file: str
    target: str


class AuditResult(Result):
    passed: bool
    files_scanned: int
    slices: list[str]
    error_count: int
    """Like `warning_count`, without what the baseline accepts."""
    warning_count: int
    violations: list[Violation]
    skipped: list[SkippedFile] = Field(default_factory=list)
    unresolved_count: int = 0
    unresolved: list[Unresolved] = Field(default_factory=list)
    files_in_slices: int = 0
    files_in_layers: dict[str, int] = Field(default_factory=dict)
    """A zero shows a layer whose name or aliases match no folder."""
    projects_without_slices: list[str] = Field(default_factory=list)
    """Folders of projects in which no file matches the layout."""
    excluded: dict[str, int] = Field(default_factory=dict)
    """How many source files were left out, by reason."""
    baselined_count: int = 0
    stale_baseline: list[BaselineEntry] = Field(default_factory=list)
    suggested_layout: list[str] | None = optional()
    baseline_file: str | None = optional()
    """Set, with `checkpoint_id`, when this call wrote the baseline."""
    checkpoint_id: str | None = optional()

    @property
    def green(self) -> bool:
        return self.passed


class KnownFailure(NamedTuple):
    """An entry of the baseline: a test by its identity, or a finding by its rule, file and message."""

    project: str
    stack: str
    check: str
    name: str
    file: str = ""
    message: str = ""
    repeat: int = 0
    """Tells equal findings in one file apart."""

    def __str__(self) -> str:
        return f"{self.file}: {self.name} {self.message}" if self.file else self.name

    def to_json(self) -> dict[str, Any]:
        return {key: value for key, value in self._asdict().items() if value or key == "name"}


class BaselineResult(AuditResult):
    failures: list[dict[str, Any]]
    """Those that the baseline holds now."""
    next_actions: list[str]
    """What could not be recorded, and why."""


class BaselineRun(BaselineResult, Run):
    pass


class GraphEdge(Model):
    source: str = Field(alias="from")
    to: str
    line: int
    type_only: bool
    test: bool


class SliceLink(Model):
    """All the edges from one box of the picture to another."""

    source: str = Field(alias="from")
    to: str
    count: int
    severity: Severity | None
    """That of the worst violation among them."""


class GraphNode(Model):
    name: str
    files: int
    errors: int


class GraphResult(Result):
    edges: list[GraphEdge]
    nodes: list[GraphNode]
    links: list[SliceLink]
    skipped: list[SkippedFile]
    unresolved_count: int

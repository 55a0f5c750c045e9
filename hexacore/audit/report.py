"""The audit's entry points: audit a workspace, accept its violations, and describe its dependency graph."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Literal

from hexacore.audit.baseline import BASELINE_FILE, Key, keys_of, read_baseline, render_baseline
from hexacore.audit.graph import FileReport, ImportGraph, with_import_graph
from hexacore.audit.layout import suggest_layout
from hexacore.audit.rules import AuditFinding, Edge, SliceCycle, find_cycles, severity_of, shown
from hexacore.audit.settings import SETTINGS_FILE
from hexacore.languages.base.resolver import Slice, SlicePosition
from hexacore.models.audit import (
    CYCLE,
    LENGTH,
    NO_SLICES,
    AuditResult,
    BaselineEntry,
    GraphEdge,
    GraphNode,
    GraphResult,
    KnownFailure,
    Severity,
    SkippedFile,
    SliceLink,
    Unresolved,
    Violation,
)
from hexacore.models.errors import HexaCoreError
from hexacore.parsers.globs import folded
from hexacore.workspace.context import Context
from hexacore.workspace.paths import Workspace

_URGENCY = {NO_SLICES: 0, CYCLE: 2, LENGTH: 3}

_PathFilter = Callable[[str], bool]


def audit(context: Context, path: str | None = None, *, strict: bool = False) -> AuditResult:
    """Audit the workspace. `path` only filters the findings; the whole workspace is still resolved."""
    within = _path_filter(context.workspace, path)
    return with_import_graph(
        context, lambda graph: _audit_result(context.workspace, _Audited(graph), within, strict)
    )


def accept_violations(
    context: Context,
    *,
    strict: bool = False,
    failures: Iterable[KnownFailure] | None = None,
    checkpoint_id: str | None = None,
) -> AuditResult:
    """Write a baseline of exactly the present violations. Its failures stay, unless `failures` is given."""
    from hexacore.workspace.checkpoints.changes import changing  # A plain audit starts sooner without it.

    audited = with_import_graph(context, _Audited)
    with changing(context) as changes:
        context.workspace.record("baseline.json")
        changes.write(BASELINE_FILE, render_baseline(context.workspace, audited.findings, failures))
        title = "Write the architecture baseline" if failures is None else "Write the baseline"
        checkpoint_id = changes.commit(title, checkpoint_id=checkpoint_id)
    result = _audit_result(context.workspace, audited, lambda _: True, strict)
    return result.model_copy(update={"baseline_file": BASELINE_FILE, "checkpoint_id": checkpoint_id})


def describe_graph(context: Context, path: str | None = None) -> GraphResult:
    """Return every edge, and the same summed up by slice. With `path`, only the edges that start in it."""
    within = _path_filter(context.workspace, path)
    return with_import_graph(context, lambda graph: _graph_result(_Audited(graph), within))


def _path_filter(workspace: Workspace, path: str | None) -> _PathFilter:
    real = workspace.resolve(path or ".")
    if path and not os.path.lexists(real):
        real = workspace.resolve(path.replace("\\", "/"))
    if not real.exists():
        raise HexaCoreError(f"There is no {path!r} in the workspace; name a file or a folder in it.")
    if real == workspace.root:
        return lambda _: True
    # Where the disk minds neither case nor accents, another spelling exists too, and would match no finding.
    name = folded(workspace.relative(real)) + "/"
    return lambda file: f"{folded(file)}/".startswith(name)


class _Audited:
    """An import graph with all its findings: those of its files, and those that only the whole can show."""

    def __init__(self, graph: ImportGraph) -> None:
        self.graph, self.settings = graph, graph.inventory.settings
        self._code = [path for path, report in graph.reports.items() if not report.test]
        self.places = {path: place for path in self._code if (place := graph.inventory.place(path))}
        self.labels = _labels(self.places.values())
        self.cycles = {cycle.finding: cycle for cycle in self._find_cycles()}
        self.findings = [finding for report in graph.reports.values() for finding in report.findings]
        self.findings += self.cycles
        self.suggested_layout: list[str] | None = None
        if not self._has_slices():
            self._report_no_slices()

    def findings_in(self, within: _PathFilter) -> Iterator[AuditFinding]:
        for finding in self.findings:
            files = self.cycles[finding].files if finding.rule == CYCLE else [finding.file]
            if finding.rule == NO_SLICES or any(map(within, files)):
                yield finding

    def skipped_in(self, within: _PathFilter) -> list[SkippedFile]:
        skipped = sorted(self.graph.skipped.items())
        return [SkippedFile(file=file, reason=reason) for file, reason in skipped if within(file)]

    def unresolved_in(self, within: _PathFilter) -> list[Unresolved]:
        return [
            Unresolved(file=file, line=line, name=name)
            for file, report in self.graph.reports.items()
            if report.unresolved and within(file)
            for line, name in report.unresolved
        ]

    def projects_without_slices(self) -> list[str]:
        sources = self.graph.inventory.sources
        with_slices = {sources[path].project for path in self.places}
        return sorted({sources[path].project for path in self._code} - with_slices - {""})

    def box(self, place: SlicePosition | None) -> str | None:
        """Return the name of the box in which the picture of the graph draws a position."""
        if place is None or place.slice not in self.labels:
            return None
        # One slice would be one box, so its layers are drawn instead.
        return self.labels[place.slice] if len(self.labels) > 1 else place.layer or place.slice.name

    def _find_cycles(self) -> Iterable[SliceCycle]:
        uses: dict[Slice, dict[Slice, dict[str, Edge]]] = {}
        for path, place in self.places.items():
            for used, edge in self.graph.reports[path].uses.items():
                uses.setdefault(place.slice, {}).setdefault(used, {})[path] = edge
        severity = severity_of(self.settings, CYCLE, "error")
        return find_cycles(uses, severity) if severity else ()

    def _has_slices(self) -> bool:
        layout = self.settings.layout
        if layout is not None and all("{layer}" in glob and "{slice}" not in glob for glob in layout):
            # There can be only one slice. With no layer in it, it has nothing to break.
            return any(place.layer for place in self.places.values())
        return bool(self.places)

    def _report_no_slices(self) -> None:
        settings, code = self.settings, self._code
        if not (severity := severity_of(settings, NO_SLICES, "warning")):
            return
        layout = f"the layout {', '.join(settings.layout)}" if settings.layout else "a stack's default layout"
        if suggestion := suggest_layout(code, settings.layers):
            self.suggested_layout = [suggestion.glob]
            setting = f'{{"architecture": {{"layout": ["{suggestion.glob}"]}}}}'
            fix = f"for the folders {', '.join(suggestion.examples)}, try {setting} in {SETTINGS_FILE}"
        else:
            fix = f"scaffold a slice, or describe where the code is with `layout` in {SETTINGS_FILE}"
        seen = (
            f"None of the {len(code)} source files matches {layout}" if code else "No source file was found"
        )
        message = f"{seen}, so no slice or layer was checked; {fix}."
        self.findings.append(AuditFinding(NO_SLICES, severity, SETTINGS_FILE, 1, "layout", message))


def _labels(places: Iterable[SlicePosition]) -> dict[Slice, str]:
    """Return each slice's name, with its folder if another slice has the same."""
    slices = {place.slice for place in places}
    counts = Counter(slice_.name for slice_ in slices)
    return {slice_: slice_.id if counts[slice_.name] > 1 else slice_.name for slice_ in slices}


def _audit_result(workspace: Workspace, audited: _Audited, within: _PathFilter, strict: bool) -> AuditResult:
    baseline = read_baseline(workspace)
    violations = _violations(audited.findings_in(within), baseline)
    new = Counter(violation.severity for violation in violations if violation.origin != "preexisting")
    skipped, unresolved = audited.skipped_in(within), audited.unresolved_in(within)
    in_layers = Counter(place.layer for place in audited.places.values())
    return AuditResult(
        passed=not (new or skipped) if strict else not new["error"],
        files_scanned=len(audited.graph.reports),
        slices=sorted(audited.labels.values()),
        error_count=new["error"],
        warning_count=new["warning"],
        violations=violations,
        skipped=skipped,
        unresolved_count=len(unresolved),
        unresolved=unresolved,
        files_in_slices=len(audited.places),
        files_in_layers={layer: in_layers[layer] for layer in audited.settings.layers},
        projects_without_slices=audited.projects_without_slices(),
        excluded=dict(sorted(audited.graph.excluded.items())),
        baselined_count=len(violations) - new.total(),
        stale_baseline=_stale_entries(audited, baseline, within) if baseline else [],
        suggested_layout=audited.suggested_layout,
    )


def _violations(findings: Iterable[AuditFinding], baseline: set[Key] | None) -> list[Violation]:
    """Return the findings as violations: new ones first, and among those the worst."""

    def order(violation: Violation) -> tuple[object, ...]:
        urgency = violation.origin == "preexisting", violation.severity, _URGENCY.get(violation.rule, 1)
        return *urgency, violation.file, violation.line, violation.target

    violations = [Violation(**finding._asdict(), origin=_origin(finding, baseline)) for finding in findings]
    return sorted(violations, key=order)


def _origin(finding: AuditFinding, baseline: set[Key] | None) -> Literal["new", "preexisting"] | None:
    if baseline is None:
        return None
    return "preexisting" if baseline.issuperset(keys_of(finding)) else "new"


def _stale_entries(audited: _Audited, baseline: set[Key], within: _PathFilter) -> list[BaselineEntry]:
    stale = baseline.difference(*map(keys_of, audited.findings))
    return [
        BaselineEntry(rule=rule, file=file, target=target)
        for rule, file, target in sorted(stale)
        if within(file) and file not in audited.graph.skipped
    ]


def _graph_result(audited: _Audited, within: _PathFilter) -> GraphResult:
    reports = {file: report for file, report in audited.graph.reports.items() if within(file)}
    edges = [
        {"from": file, "to": shown(target), "line": line, "typeOnly": type_only, "test": test}
        for file, report in reports.items()
        for line, target, type_only, test in report.edges
    ]
    links = _links(audited, reports)
    boxes = {audited.box(audited.places.get(file)) for file in reports} | {link.to for link in links}
    return GraphResult(
        edges=list(map(GraphEdge.model_validate, edges)),
        nodes=_nodes(audited, sorted(filter(None, boxes)), within),
        links=links,
        skipped=audited.skipped_in(within),
        unresolved_count=sum(len(report.unresolved) for report in reports.values()),
    )


def _nodes(audited: _Audited, boxes: list[str], within: _PathFilter) -> list[GraphNode]:
    sizes = Counter(map(audited.box, audited.places.values()))
    errors = Counter(
        audited.box(audited.places.get(finding.file))
        for finding in audited.findings
        if finding.severity == "error" and finding.rule != CYCLE and within(finding.file)
    )
    return [GraphNode(name=box, files=sizes[box], errors=errors[box]) for box in boxes]


def _links(audited: _Audited, reports: dict[str, FileReport]) -> list[SliceLink]:
    """Return the edges of these files, summed up by the boxes at their ends."""
    counts: Counter[tuple[str, str]] = Counter()
    severities: dict[tuple[str, str], list[Severity]] = defaultdict(list)
    for file, report in reports.items():
        for ends, severity in _edges_between_boxes(audited, file, report):
            counts[ends] += 1
            severities[ends] += [severity] if severity else []
    for cycle in audited.cycles.values():
        for user, used in cycle.steps:
            severities[audited.labels[user], audited.labels[used]].append(cycle.finding.severity)
    links = []
    for (source, target), count in sorted(counts.items()):
        worst = min(severities[source, target], default=None)  # "error" sorts before "warning".
        links.append(
            SliceLink.model_validate({"from": source, "to": target, "count": count, "severity": worst})
        )
    return links


def _edges_between_boxes(
    audited: _Audited, file: str, report: FileReport
) -> Iterator[tuple[tuple[str, str], Severity | None]]:
    """Yield both boxes of each edge that leaves the file's box, with the severity of its finding."""
    if (source := audited.box(audited.places.get(file))) is None:
        return
    broken = {(finding.line, finding.target): finding.severity for finding in report.findings}
    for edge in report.edges:
        target = audited.box(audited.graph.inventory.place(edge.target, file))
        if target and target != source and not edge.test:
            yield (source, target), broken.get((edge.line, shown(edge.target)))

"""The architecture audit, and accepting what it finds today."""

import os
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from hexacore.audit.baseline import BASELINE_FILE, keys_of, read_baseline, render_baseline
from hexacore.audit.graph import ImportGraph, with_import_graph
from hexacore.audit.layout import suggest_layout
from hexacore.audit.rules import AuditFinding, Cycle, Edge, find_cycles, shown, weigh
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


def audit(context: Context, path: str | None = None, *, strict: bool = False) -> AuditResult:
    """`path` only filters the findings; the whole workspace is still resolved."""
    within = path_filter(context.workspace, path)
    return with_import_graph(
        context, lambda survey: _result(context.workspace, survey, reach_verdict(survey), within, strict)
    )


def accept_violations(
    context: Context,
    *,
    strict: bool = False,
    failures: Iterable[KnownFailure] | None = None,
    checkpoint_id: str | None = None,
) -> AuditResult:
    """Accept every present violation, and drop those that no longer occur. Without `failures`, they stay."""
    from hexacore.workspace.checkpoints.changes import changing

    survey, verdict = with_import_graph(context, lambda survey: (survey, reach_verdict(survey)))
    with changing(context) as changes:
        context.workspace.record("baseline.json")
        changes.write(BASELINE_FILE, render_baseline(context.workspace, verdict.findings, failures))
        checkpoint_id = changes.commit(
            f"Write the {'architecture ' * (failures is None)}baseline", checkpoint_id=checkpoint_id
        )
    result = _result(context.workspace, survey, verdict, lambda _: True, strict)
    return result.model_copy(update={"baseline_file": BASELINE_FILE, "checkpoint_id": checkpoint_id})


def path_filter(workspace: Workspace, path: str | None) -> Callable[[str], bool]:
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


def skipped_files(survey: ImportGraph, within: Callable[[str], bool]) -> list[SkippedFile]:
    return [
        SkippedFile(file=file, reason=why) for file, why in sorted(survey.skipped.items()) if within(file)
    ]


def _result(
    workspace: Workspace, survey: ImportGraph, verdict: "Verdict", within: Callable[[str], bool], strict: bool
) -> AuditResult:
    baseline = read_baseline(workspace)
    accepted = {one for one in verdict.findings if baseline.issuperset(keys_of(one))} if baseline else set()

    def is_wanted(finding: AuditFinding) -> bool:
        if finding.rule == CYCLE:
            return any(map(within, verdict.cycle_files[finding]))
        return finding.rule == NO_SLICES or within(finding.file)

    findings = sorted(
        filter(is_wanted, verdict.findings),
        key=lambda one: (one in accepted, one.severity, _URGENCY.get(one.rule, 1), *one[2:5]),
    )
    new = [one for one in findings if one not in accepted]
    errors = sum(one.severity == "error" for one in new)
    stale = baseline - {key for one in verdict.findings for key in keys_of(one)} if baseline else set()
    skipped = skipped_files(survey, within)
    unresolved = [
        Unresolved(file=file, line=line, name=name)
        for file, report in survey.reports.items()
        if report.unresolved and within(file)
        for line, name in report.unresolved
    ]
    in_layers = Counter(place.layer for place in verdict.places.values())
    return AuditResult(
        passed=not (new or skipped) if strict else not errors,
        files_scanned=len(survey.reports),
        slices=sorted(verdict.labels.values()),
        error_count=errors,
        warning_count=len(new) - errors,
        violations=[
            Violation(
                rule=one.rule,
                severity=one.severity,
                file=one.file,
                line=one.line,
                target=one.target,
                message=one.message,
                origin=None if baseline is None else "preexisting" if one in accepted else "new",
            )
            for one in findings
        ],
        skipped=skipped,
        unresolved_count=len(unresolved),
        unresolved=unresolved,
        files_in_slices=len(verdict.places),
        files_in_layers={layer: in_layers[layer] for layer in survey.inventory.settings.layers},
        projects_without_slices=verdict.projects_without_slices,
        excluded=dict(sorted(survey.excluded.items())),
        baselined_count=len(findings) - len(new),
        stale_baseline=[
            BaselineEntry(rule=rule, file=file, target=target)
            for rule, file, target in sorted(stale)
            if within(file) and file not in survey.skipped
        ],
        suggested_layout=verdict.suggested_layout,
    )


@dataclass
class Verdict:
    findings: list[AuditFinding]
    places: dict[str, SlicePosition]
    """Of the files in slices, tests aside."""
    labels: dict[Slice, str]
    """A slice's name, with its folder if another has the same."""
    cycles: list[Cycle]
    cycle_files: dict[AuditFinding, set[str]]
    projects_without_slices: list[str]
    suggested_layout: list[str] | None = None


def reach_verdict(survey: ImportGraph) -> Verdict:
    inventory = survey.inventory
    code = [path for path, report in survey.reports.items() if not report.test]
    places = {path: place for path in code if (place := inventory.place(path))}
    findings = [finding for report in survey.reports.values() for finding in report.findings]
    uses: dict[Slice, dict[Slice, list[tuple[str, Edge]]]] = {}
    for path, place in places.items():
        for used, edge in survey.reports[path].uses.items():
            uses.setdefault(place.slice, {}).setdefault(used, []).append((path, edge))
    severity = weigh(inventory.settings, CYCLE, "error")
    cycles = list(find_cycles(uses, severity)) if severity else []
    cycle_files = {
        cycle.finding: {path for user, used in cycle.steps for path, _ in uses[user][used]}
        for cycle in cycles
    }
    slices = {place.slice for place in places.values()}
    namesakes = Counter(one.name for one in slices)
    labels = {one: one.id if namesakes[one.name] > 1 else one.name for one in sorted(slices)}
    projects = {inventory.sources[path].project for path in code}
    bare = sorted(projects - {"", *(inventory.sources[path].project for path in places)})
    verdict = Verdict([*findings, *cycle_files], places, labels, cycles, cycle_files, bare)
    # One slice that is all there can be, with no layer in it, has nothing to break either.
    layout = inventory.settings.layout
    by_layers = layout is not None and all("{layer}" in glob and "{slice}" not in glob for glob in layout)
    if not any(place.layer or not by_layers for place in places.values()):
        _add_no_slices(survey, verdict, code)
    return verdict


def _add_no_slices(survey: ImportGraph, verdict: Verdict, code: list[str]) -> None:
    settings = survey.inventory.settings
    if not (severity := weigh(settings, NO_SLICES, "warning")):
        return
    layout = f"the layout {', '.join(settings.layout)}" if settings.layout else "a stack's default layout"
    suggestion = suggest_layout(code, settings.layers)
    if suggestion:
        verdict.suggested_layout = [suggestion.glob]
        setting = f'{{"architecture": {{"layout": ["{suggestion.glob}"]}}}}'
        way_out = f"for the folders {', '.join(suggestion.examples)}, try {setting} in {SETTINGS_FILE}"
    else:
        way_out = f"scaffold a slice, or describe where the code is with `layout` in {SETTINGS_FILE}"
    seen = f"None of the {len(code)} source files matches {layout}" if code else "No source file was found"
    message = f"{seen}, so no slice or layer was checked; {way_out}."
    verdict.findings.append(AuditFinding(NO_SLICES, severity, SETTINGS_FILE, 1, "layout", message))


def describe_graph(context: Context, path: str | None = None) -> GraphResult:
    """With `path`, the edges that start in that file or folder."""
    within = path_filter(context.workspace, path)
    return with_import_graph(context, lambda survey: _graph(survey, within))


def _graph(survey: ImportGraph, within: Callable[[str], bool]) -> GraphResult:
    verdict = reach_verdict(survey)
    inventory = survey.inventory
    reports = {file: report for file, report in survey.reports.items() if within(file)}

    def box(place: SlicePosition | None) -> str | None:
        if place is None or place.slice not in verdict.labels:
            return None
        # One slice would be one box, so its layers are drawn instead.
        return verdict.labels[place.slice] if len(verdict.labels) > 1 else place.layer or place.slice.name

    counts: Counter[tuple[str, str]] = Counter()
    worst: dict[tuple[str, str], Severity] = {}
    for file, report in reports.items():
        if (source := box(verdict.places.get(file))) is None:
            continue
        broken = {(one.line, one.target): one.severity for one in report.findings}
        for edge in report.edges:
            target = box(inventory.place(edge.target, file))
            if target and target != source and not edge.test:
                counts[source, target] += 1
                if (severity := broken.get((edge.line, shown(edge.target)))) is not None:
                    worst[source, target] = min(severity, worst.get((source, target), severity))
    for cycle in verdict.cycles:
        for user, used in cycle.steps:
            pair, severity = (verdict.labels[user], verdict.labels[used]), cycle.finding.severity
            worst[pair] = min(severity, worst.get(pair, severity))
    sizes = Counter(box(place) for place in verdict.places.values())
    errors = Counter(
        box(verdict.places.get(one.file))
        for one in verdict.findings
        if one.severity == "error" and one.rule != CYCLE and within(one.file)
    )
    drawn = {box(verdict.places.get(file)) for file in reports} | {target for _, target in counts}
    edges = [
        {"from": file, "to": shown(to), "line": line, "typeOnly": type_only, "test": test}
        for file, report in reports.items()
        for line, to, type_only, test in report.edges
    ]
    return GraphResult(
        edges=list(map(GraphEdge.model_validate, edges)),
        nodes=[
            GraphNode(name=name, files=sizes[name], errors=errors[name])
            for name in sorted(filter(None, drawn))
        ],
        links=[
            SliceLink.model_validate({"from": a, "to": b, "count": count, "severity": worst.get((a, b))})
            for (a, b), count in sorted(counts.items())
        ],
        skipped=skipped_files(survey, within),
        unresolved_count=sum(len(report.unresolved) for report in reports.values()),
    )

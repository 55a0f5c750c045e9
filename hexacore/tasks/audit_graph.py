"""The dependency graph: every edge, and the same summed up by slice."""

from collections import Counter
from collections.abc import Callable

from hexacore.audit.rules import shown
from hexacore.audit.survey import Survey, take_survey
from hexacore.audit.verdict import reach_verdict
from hexacore.languages.base.places import Place
from hexacore.models.audit import CYCLE, GraphEdge, GraphNode, GraphResult, Severity, SliceLink
from hexacore.tasks.audit import path_filter, skipped_files
from hexacore.workspace.context import Context


def graph(context: Context, path: str | None = None) -> GraphResult:
    """With `path`, the edges that start in that file or folder."""
    within = path_filter(context.workspace, path)
    return take_survey(context, lambda survey: _graph(survey, within))


def _graph(survey: Survey, within: Callable[[str], bool]) -> GraphResult:
    verdict = reach_verdict(survey)
    inventory = survey.inventory
    reports = {file: report for file, report in survey.reports.items() if within(file)}

    def box(place: Place | None) -> str | None:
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

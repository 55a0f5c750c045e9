"""The findings of a whole workspace."""

from collections import Counter
from dataclasses import dataclass

from hexacore.audit.cycles import Cycle, find_cycles
from hexacore.audit.rules import Edge, Finding, weigh
from hexacore.audit.settings import SETTINGS_FILE
from hexacore.audit.suggestion import suggest_layout
from hexacore.audit.survey import Survey
from hexacore.languages.base.places import Place, Slice
from hexacore.models.audit import CYCLE, NO_SLICES


@dataclass
class Verdict:
    findings: list[Finding]
    places: dict[str, Place]
    """Of the files in slices, tests aside."""
    labels: dict[Slice, str]
    """A slice's name, with its folder if another has the same."""
    cycles: list[Cycle]
    cycle_files: dict[Finding, set[str]]
    projects_without_slices: list[str]
    suggested_layout: list[str] | None = None


def reach_verdict(survey: Survey) -> Verdict:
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


def _add_no_slices(survey: Survey, verdict: Verdict, code: list[str]) -> None:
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
    verdict.findings.append(Finding(NO_SLICES, severity, SETTINGS_FILE, 1, "layout", message))

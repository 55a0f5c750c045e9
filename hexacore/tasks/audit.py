"""The architecture audit, and accepting what it finds today."""

import os
from collections import Counter
from collections.abc import Callable, Iterable

from hexacore.audit.baseline import BASELINE_FILE, keys_of, read_baseline, render_baseline
from hexacore.audit.rules import Finding
from hexacore.audit.survey import Survey, take_survey
from hexacore.audit.verdict import Verdict, reach_verdict
from hexacore.models.audit import (
    CYCLE,
    LENGTH,
    NO_SLICES,
    AuditResult,
    BaselineEntry,
    KnownFailure,
    SkippedFile,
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
    return take_survey(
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
    from hexacore.workspace.changes import changing

    survey, verdict = take_survey(context, lambda survey: (survey, reach_verdict(survey)))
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


def skipped_files(survey: Survey, within: Callable[[str], bool]) -> list[SkippedFile]:
    return [
        SkippedFile(file=file, reason=why) for file, why in sorted(survey.skipped.items()) if within(file)
    ]


def _result(
    workspace: Workspace, survey: Survey, verdict: Verdict, within: Callable[[str], bool], strict: bool
) -> AuditResult:
    baseline = read_baseline(workspace)
    accepted = {one for one in verdict.findings if baseline.issuperset(keys_of(one))} if baseline else set()

    def is_wanted(finding: Finding) -> bool:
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

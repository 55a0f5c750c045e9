"""From the evidence and the acknowledgements to a verdict."""

from collections.abc import Sequence

from hexacore.memory.acknowledgements import acknowledgement_records, acknowledgements
from hexacore.memory.learning import advice
from hexacore.models.acknowledge import Acknowledge
from hexacore.models.findings import Finding
from hexacore.models.lessons import Learning
from hexacore.models.verification import Evidence, JudgedFinding, Verdict, VerifyResult
from hexacore.tasks.verify.state import VerifyRequest
from hexacore.workspace.context import Context
from hexacore.workspace.paths import Workspace
from hexacore.workspace.runs import LiveRun


def conclude(
    context: Context,
    run: LiveRun | None,
    request: VerifyRequest,
    evidence: Evidence,
    *,
    cached: bool,
    learning: Learning | None = None,
    acknowledged: Sequence[Acknowledge] = (),
) -> VerifyResult:
    """Return a verification's result, by its evidence and today's acknowledgements."""
    findings = _with_reasons(context.workspace, evidence.findings)
    verdict = _verdict(evidence, findings)
    passed = verdict in ("verified", "acknowledged")
    learning = learning if learning and (learning.resolved or learning.suggestions) else None
    damaged = acknowledgement_records(context.workspace).damaged if findings else []
    state = "completed" if passed else "failed"
    return VerifyResult(
        **(run.summary(green=passed) if run else {"run_id": context.run_id, "state": state}),
        findings=findings,
        notes=evidence.notes,
        proof=evidence.proof,
        tests_added=evidence.tests_added,
        tests_changed=evidence.tests_changed,
        qa=sorted(evidence.qa, key=lambda check: (check.status != "failed", check.status != "skipped")),
        architecture_violations=evidence.violations,
        not_run=evidence.not_run,
        stale_baseline=evidence.stale_baseline,
        changed_files=evidence.changed_files,
        learning=learning,
        since=request.base.label,
        tree_hash=request.scan.tree.hash,
        cached=cached,
        passed=passed,
        verdict=verdict,
        next_actions=[
            *_advice(evidence, findings),
            *request.base.notes,
            *damaged,
            *(advice(learning) if learning else ()),
        ],
    )


def _with_reasons(workspace: Workspace, findings: list[Finding]) -> list[JudgedFinding]:
    """Return the findings, the open ones first, and the others with the reason that they were given."""
    known = acknowledgements(workspace) if findings else []
    reasons = {record.id: record.reason for record in reversed(known)}
    judged = [JudgedFinding(**finding.model_dump(), reason=reasons.get(finding.id)) for finding in findings]
    return sorted(judged, key=lambda finding: finding.reason is not None)


def _verdict(evidence: Evidence, findings: list[JudgedFinding]) -> Verdict:
    if evidence.faults:
        return "red"
    if any(finding.reason is None for finding in findings):
        return "suspect"
    if evidence.gaps:
        return "unverified"
    return "acknowledged" if findings else "verified"


def _advice(evidence: Evidence, findings: list[JudgedFinding]) -> list[str]:
    sentences = list(evidence.faults)
    if findings and findings[0].reason is None:
        sentences.append(
            f"The change may weaken the checks, starting at {findings[0].file}:{findings[0].line}. Undo each "
            "finding or, if it is right, pass its id and the reason in `acknowledge` and tell the user."
        )
    elif findings:
        sentences.append("Tell the user what was acknowledged, and why.")
    if any(failure.origin == "flaky" for check in evidence.qa for failure in check.failures):
        sentences.append("A `flaky` test has both passed and failed on one tree; make it reliable.")
    sentences += evidence.gaps
    if evidence.stale_baseline:
        sentences.append("Those in `staleBaseline` pass now; run `hexacore baseline` to take them out of it.")
    return [*sentences, *evidence.remarks]

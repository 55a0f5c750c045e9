"""From the evidence and the acknowledgements to a verdict."""

from hexacore.memory.acknowledgements import acknowledgement_records, acknowledgements
from hexacore.memory.learning import advice
from hexacore.models.lessons import Learning
from hexacore.models.verification import Evidence, JudgedFinding, Verdict, VerifyResult
from hexacore.tasks.verify.state import Question
from hexacore.workspace.context import Context
from hexacore.workspace.runs import LiveRun


def conclude(
    context: Context,
    run: LiveRun | None,
    question: Question,
    evidence: Evidence,
    *,
    cached: bool,
    learning: Learning | None = None,
) -> VerifyResult:
    known = acknowledgements(context.workspace) if evidence.findings else []
    reasons = {one.id: one.reason for one in reversed(known)}
    findings = [JudgedFinding(**one.model_dump(), reason=reasons.get(one.id)) for one in evidence.findings]
    findings.sort(key=lambda one: one.reason is not None)
    verdict = _verdict(evidence, findings)
    passed = verdict in ("verified", "acknowledged")
    learning = learning if learning and (learning.resolved or learning.suggestions) else None
    damaged = acknowledgement_records(context.workspace).damaged if findings else []
    state = "completed" if passed else "failed"
    return VerifyResult(
        **(run.summary(green=passed) if run else {"run_id": context.run_id, "state": state}),
        findings=findings,
        qa=sorted(evidence.qa, key=lambda check: (check.status != "failed", check.status != "skipped")),
        architecture_violations=evidence.violations,
        not_run=evidence.not_run,
        stale_baseline=evidence.stale_baseline,
        changed_files=evidence.changed_files,
        learning=learning,
        since=question.base.label,
        tree_hash=question.found.tree.hash,
        cached=cached,
        passed=passed,
        verdict=verdict,
        next_actions=[
            *_advice(evidence, findings),
            *question.base.notes,
            *damaged,
            *(advice(learning) if learning else ()),
        ],
    )


def _verdict(evidence: Evidence, findings: list[JudgedFinding]) -> Verdict:
    if evidence.faults:
        return "red"
    if any(one.reason is None for one in findings):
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
    return [*sentences, *evidence.notes]

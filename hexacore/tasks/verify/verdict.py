"""From the evidence and the acknowledgements to a verdict."""

from collections.abc import Sequence

from hexacore.audit.baseline import BASELINE_FILE
from hexacore.audit.baseline_approval import approval_of, read_document
from hexacore.memory.acknowledgements import acknowledgement_records, judged
from hexacore.memory.learning import advice
from hexacore.models.acknowledge import Acknowledge
from hexacore.models.findings import Finding
from hexacore.models.lessons import Learning
from hexacore.models.text import name_first
from hexacore.models.verification import Evidence, JudgedFinding, Verdict, VerifyResult
from hexacore.parsers.outlines.outline import digest
from hexacore.tasks.verify.approvals import ask_for_approval
from hexacore.tasks.verify.state import VerifyRequest
from hexacore.workspace.context import Context
from hexacore.workspace.paths import Workspace
from hexacore.workspace.runs import LiveRun

_LISTED_IDS = 10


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
    """Return a verification's result, by its evidence and today's acknowledgements.

    The client's user is first asked about those of `acknowledged` that only a person can accept.
    """
    refusal = ask_for_approval(context, evidence.findings, acknowledged)
    findings = judged(context.workspace, evidence.findings)
    verdict = _verdict(evidence, findings)
    passed = verdict in ("verified", "acknowledged")
    learning = learning if learning and (learning.resolved or learning.suggestions) else None
    damaged = acknowledgement_records(context.workspace).damaged if findings else []
    state = "completed" if passed else "failed"
    return VerifyResult(
        **(run.summary(green=passed) if run else {"run_id": context.run_id, "state": state}),
        findings=findings,
        notes=[*evidence.notes, *_baseline_notes(context.workspace, evidence)],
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
        faults=evidence.faults,
        gaps=evidence.gaps,
        next_actions=[
            *evidence.faults,
            *refusal,
            *_advice_on_findings(findings, can_ask_user=context.can_ask_user and not refusal),
            *_other_advice(evidence),
            *request.base.notes,
            *damaged,
            *(advice(learning) if learning else ()),
        ],
    )


def _baseline_notes(workspace: Workspace, evidence: Evidence) -> list[Finding]:
    """Return a note that tells who approved the baseline, if it has changed and no finding is about it."""
    is_reported = any(finding.file == BASELINE_FILE for finding in evidence.findings)
    if is_reported or BASELINE_FILE not in evidence.changed_files:
        return []
    if not (approval := approval_of(read_document(workspace))):
        return []
    message = f"The baseline has changed. It was last approved by {approval} on {approval.at[:10]}."
    note_id = digest([BASELINE_FILE, approval.at])[:12]
    return [Finding(id=note_id, kind="check_config_changed", file=BASELINE_FILE, line=1, message=message)]


def _verdict(evidence: Evidence, findings: list[JudgedFinding]) -> Verdict:
    if evidence.faults:
        return "red"
    if any(finding.reason is None for finding in findings):
        return "suspect"
    if evidence.gaps:
        return "unverified"
    return "acknowledged" if findings else "verified"


def _advice_on_findings(findings: list[JudgedFinding], *, can_ask_user: bool) -> list[str]:
    waiting = [finding for finding in findings if finding.awaits_approval]
    others = [finding for finding in findings if finding.reason is None and not finding.needs_approval]
    sentences = [_how_to_get_approval(waiting, can_ask_user)] if waiting else []
    if others:
        sentences.append(
            f"The change may weaken the checks, starting at {others[0].file}:{others[0].line}. Undo each "
            "finding or, if it is right, pass its id and the reason in `acknowledge` and tell the user."
        )
    if findings and not sentences:
        sentences.append("Tell the user what was acknowledged, and why.")
    return sentences


def _how_to_get_approval(waiting: list[JudgedFinding], can_ask_user: bool) -> str:
    ids = [finding.id for finding in waiting]
    opening = (
        f"A change that excuses a failing test needs a person's approval: {name_first(ids, _LISTED_IDS)}. "
        "Undo it and fix the code or, if it is right,"
    )
    if can_ask_user:
        return f"{opening} pass its id and the reason in `acknowledge`, and the user will be asked."
    command = f"hexacore approve {ids[0] if len(ids) == 1 else 'ID'}"
    return (
        f"{opening} stop and ask the user to run `{command}` at their own terminal. "
        "An agent can't approve it, and acknowledging does not make it pass."
    )


def _other_advice(evidence: Evidence) -> list[str]:
    sentences = []
    if any(failure.origin == "flaky" for check in evidence.qa for failure in check.failures):
        sentences.append("A `flaky` test has both passed and failed on one tree; make it reliable.")
    sentences += evidence.gaps
    if evidence.stale_baseline:
        sentences.append("Those in `staleBaseline` pass now; run `hexacore baseline` to take them out of it.")
    return [*sentences, *evidence.remarks]

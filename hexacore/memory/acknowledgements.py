"""Storing acknowledged findings, each with its reason. The records are committed, for people and CI."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from hexacore.memory.json_records import parse_record
from hexacore.models.acknowledge import Acknowledge
from hexacore.models.approval import Approval
from hexacore.models.base import now
from hexacore.models.errors import HexaCoreError
from hexacore.models.findings import Finding
from hexacore.models.verification import Acknowledgement, JudgedFinding
from hexacore.parsers.secrets import refuse_credentials
from hexacore.workspace.context import new_id
from hexacore.workspace.masking import masked
from hexacore.workspace.paths import STATE_DIR, Workspace
from hexacore.workspace.records import Records, read_folder, write_record

_FOLDER = "acknowledgements"


def acknowledgements(workspace: Workspace) -> list[Acknowledgement]:
    """Return all the acknowledgements, newest first."""
    found = acknowledgement_records(workspace).found.values()
    return sorted(found, key=lambda record: record.created_at, reverse=True)


def acknowledgement_records(workspace: Workspace) -> Records[Acknowledgement]:
    return read_folder(workspace.root, f"{STATE_DIR}/{_FOLDER}", (".json",), _parse)


def acknowledge(workspace: Workspace, wanted: Sequence[Acknowledge], findings: Sequence[Finding]) -> None:
    """Record a reason for each of these findings. If any id is unknown, none is recorded.

    For a finding that needs approval, the record only proposes the reason.
    """
    if not wanted:
        return
    refuse_credentials(*(request.reason for request in wanted))
    reasons = {request.id: request.reason for request in wanted}
    by_id = {finding.id: finding for finding in findings}
    earlier = {record.id: record for record in reversed(acknowledgements(workspace))}
    for finding_id in reasons:
        if finding_id not in by_id and finding_id not in earlier:
            known = f"use one of: {', '.join(list(by_id)[:20])}" if by_id else "this change has none"
            raise HexaCoreError(f"There is no finding {finding_id!r} to acknowledge; {known}.")
    for finding_id, reason in masked(workspace, reasons).items():
        record = earlier.get(finding_id)
        is_on_record = record is not None and (record.approval is not None or record.reason == reason)
        if finding_id in by_id and not is_on_record:
            _write(workspace, by_id[finding_id], reason, None)


def approve(workspace: Workspace, finding: Finding, reason: str, approval: Approval) -> None:
    """Record that a person has accepted a finding, in place of the reasons that were proposed for it."""
    records = acknowledgement_records(workspace).found
    replaced = [name for name, record in records.items() if record.id == finding.id]
    _write(workspace, finding, reason, approval)
    for name in replaced:
        (workspace.root / name).unlink(missing_ok=True)


def judged(workspace: Workspace, findings: Sequence[Finding]) -> list[JudgedFinding]:
    """Return the findings with what the records say of each, the open ones first."""
    records: defaultdict[str, list[Acknowledgement]] = defaultdict(list)
    for record in acknowledgements(workspace) if findings else ():
        records[record.id].append(record)
    results = [_judged(finding, records[finding.id]) for finding in findings]
    return sorted(results, key=lambda finding: finding.reason is not None)


def _judged(finding: Finding, records: list[Acknowledgement]) -> JudgedFinding:
    """Return a finding with its newest approval, or else with its newest acknowledgement."""
    result = JudgedFinding(**_fields(finding))
    if not records:
        return result
    record = next((record for record in records if record.approval), records[0])
    # The records' marks count too: this verification may have been unable to run the test that failed.
    needs_approval = any(marked.needs_approval for marked in (finding, *records))
    if record.approval or not needs_approval:
        return result.model_copy(update={"reason": record.reason, "approval": record.approval})
    return result.model_copy(update={"proposed_reason": record.reason, "needs_approval": True})


def _write(workspace: Workspace, finding: Finding, reason: str, approval: Approval | None) -> None:
    record = Acknowledgement(**_fields(finding), reason=reason, created_at=now(), approval=approval)
    write_record(workspace, workspace.record(_FOLDER, f"{new_id()}.json"), record)


def _fields(finding: Finding) -> dict[str, Any]:
    return finding.model_dump(include=set(Finding.model_fields))


def _parse(name: str, text: str) -> Acknowledgement:
    record = parse_record(Acknowledgement, name, text)
    if not record.reason.strip():
        raise HexaCoreError(f"{name} gives no reason; add one, or delete the file.")
    return record

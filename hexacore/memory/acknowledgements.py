"""Storing acknowledged findings, each with its reason. The records are committed, for people and CI."""

from collections.abc import Sequence

from hexacore.memory.json_records import parse_record
from hexacore.models.acknowledge import Acknowledge
from hexacore.models.base import now
from hexacore.models.errors import HexaCoreError
from hexacore.models.findings import Finding
from hexacore.models.verification import Acknowledgement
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
    """Record a reason for each of these findings. If any id is unknown, none is recorded."""
    if not wanted:
        return
    refuse_credentials(*(request.reason for request in wanted))
    reasons = {request.id: request.reason for request in wanted}
    by_id = {finding.id: finding for finding in findings}
    earlier = {record.id: record.reason for record in reversed(acknowledgements(workspace))}
    for finding_id in reasons:
        if finding_id not in by_id and finding_id not in earlier:
            known = f"use one of: {', '.join(list(by_id)[:20])}" if by_id else "this change has none"
            raise HexaCoreError(f"There is no finding {finding_id!r} to acknowledge; {known}.")
    for finding_id, reason in masked(workspace, reasons).items():
        if finding_id in by_id and earlier.get(finding_id) != reason:
            record = Acknowledgement(**by_id[finding_id].model_dump(), reason=reason, created_at=now())
            write_record(workspace, workspace.record(_FOLDER, f"{new_id()}.json"), record)


def _parse(name: str, text: str) -> Acknowledgement:
    record = parse_record(Acknowledgement, name, text)
    if not record.reason.strip():
        raise HexaCoreError(f"{name} gives no reason; add one, or delete the file.")
    return record

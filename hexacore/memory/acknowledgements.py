"""The findings that were acknowledged, each with its reason. They are committed, for people and for CI."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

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
from hexacore.workspace.records import RecordFolder, Records, write_record

_FOLDER = "acknowledgements"


def acknowledgements(workspace: Workspace) -> list[Acknowledgement]:
    """Newest first."""
    found = acknowledgement_records(workspace).found.values()
    return sorted(found, key=lambda one: one.created_at, reverse=True)


def acknowledgement_records(workspace: Workspace) -> Records[Acknowledgement]:
    return _folder(workspace.root).read()


def acknowledge(workspace: Workspace, wanted: Sequence[Acknowledge], findings: Sequence[Finding]) -> None:
    """All or none."""
    if not wanted:
        return
    refuse_credentials(*(one.reason for one in wanted))
    by_id = {finding.id: finding for finding in findings}
    earlier = {one.id: one.reason for one in reversed(acknowledgements(workspace))}
    for one in wanted:
        if one.id not in by_id and one.id not in earlier:
            known = f"use one of: {', '.join(list(by_id)[:20])}" if by_id else "this change has none"
            raise HexaCoreError(f"There is no finding {one.id!r} to acknowledge; {known}.")
    for finding_id, reason in masked(workspace, {one.id: one.reason for one in wanted}).items():
        if finding_id in by_id and earlier.get(finding_id) != reason:
            record = Acknowledgement(**by_id[finding_id].model_dump(), reason=reason, created_at=now())
            write_record(workspace, workspace.record(_FOLDER, f"{new_id()}.json"), record)


def _parse(name: str, text: str) -> Acknowledgement:
    record = parse_record(Acknowledgement, name, text)
    if not record.reason.strip():
        raise HexaCoreError(f"{name} gives no reason; add one, or delete the file.")
    return record


@lru_cache(maxsize=8)
def _folder(root: Path) -> RecordFolder[Acknowledgement]:
    return RecordFolder(root, f"{STATE_DIR}/{_FOLDER}", (".json",), _parse)

"""`.hexagen/baseline.json`: the violations and failures that a team has accepted for now."""

import json
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from hexacore.audit.rules import ARROW, AuditFinding
from hexacore.models.audit import CYCLE, NO_SLICES, KnownFailure
from hexacore.models.errors import HexaCoreError, newer_format_error
from hexacore.workspace.paths import STATE_DIR, Workspace

BASELINE_FILE = f"{STATE_DIR}/baseline.json"
_FORMAT = 1
_DAMAGED = (
    f"{BASELINE_FILE} is damaged, perhaps by a merge; mend it, or delete it and run `hexacore baseline`."
)

Key = tuple[str, str, str]
"""Rule, file and target. There is no line, so an entry survives when code moves within its file."""


def keys_of(finding: AuditFinding) -> list[Key]:
    """Return the baseline entries that together accept a finding.

    A cycle is accepted step by step, since which cycles are shown changes as a tangle is undone.
    """
    if finding.rule == CYCLE:
        return [(CYCLE, user, used) for user, used in pairwise(finding.target.split(ARROW))]
    return [(finding.rule, finding.file, finding.target)]


def _document(workspace: Workspace) -> dict[str, Any] | None:
    path = workspace.resolve(BASELINE_FILE)
    if not path.exists():
        return None
    try:
        document: dict[str, Any] = json.loads(workspace.read_text(path))
        newer = document["format"] > _FORMAT
    except (ValueError, LookupError, TypeError, RecursionError):
        raise HexaCoreError(_DAMAGED) from None
    if newer:
        raise newer_format_error(BASELINE_FILE)
    return document


def read_baseline(workspace: Workspace) -> set[Key] | None:
    """Return the accepted violations, or None if there is no baseline."""
    if (document := _document(workspace)) is None:
        return None
    try:
        keys = {(entry["rule"], entry["file"], entry["target"]) for entry in document.get("violations", [])}
    except (LookupError, TypeError):
        raise HexaCoreError(_DAMAGED) from None
    if not all(isinstance(part, str) for key in keys for part in key):
        raise HexaCoreError(_DAMAGED)
    return keys


def _listed_failures(workspace: Workspace) -> list[Any]:
    if not isinstance(listed := (_document(workspace) or {}).get("failures", []), list):
        raise HexaCoreError(_DAMAGED)
    return listed


def read_failures(workspace: Workspace) -> set[KnownFailure]:
    """Return the accepted failures. An item that is not an object, such as a note, accepts nothing."""
    entries = [entry for entry in _listed_failures(workspace) if isinstance(entry, dict)]
    known = ({key: entry[key] for key in KnownFailure._fields if key in entry} for entry in entries)
    try:
        failures = {KnownFailure(**fields) for fields in known}
    except TypeError:
        raise HexaCoreError(_DAMAGED) from None
    if any(list(map(type, failure)) != [str] * 6 + [int] for failure in failures):
        raise HexaCoreError(_DAMAGED)
    return failures


def render_baseline(
    workspace: Workspace, findings: Iterable[AuditFinding], failures: Iterable[KnownFailure] | None = None
) -> bytes:
    """Return the file with these violations and failures, and its other sections and notes as they are."""
    keys = sorted({key for finding in findings if finding.rule != NO_SLICES for key in keys_of(finding)})
    listed = _listed_failures(workspace)
    if failures is not None:
        notes = [entry for entry in listed if not isinstance(entry, dict)]
        listed = [*notes, *map(KnownFailure.to_json, sorted(failures))]
    violations = [{"rule": rule, "file": file, "target": target} for rule, file, target in keys]
    return _render(_document(workspace) or {}, {"failures": listed, "violations": violations}).encode()


def _render(document: dict[str, Any], sections: dict[str, list[Any]]) -> str:
    others = {key: value for key, value in document.items() if key not in sections}
    parts = [json.dumps({"format": _FORMAT} | others, indent=2).removesuffix("\n}")]
    for name, entries in sections.items():
        # One entry a line merges well.
        lines = ",".join(f"\n    {json.dumps(entry)}" for entry in entries)
        if entries or name == "violations":
            parts.append(f'  "{name}": [{lines}\n  ]')
    return ",\n".join(parts) + "\n}\n"

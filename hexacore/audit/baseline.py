"""`.hexagen/baseline.json`: the violations and failures that a team has accepted for now."""

import json
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from hexacore.audit.rules import ARROW, AuditFinding
from hexacore.models.audit import CYCLE, NO_SLICES, KnownFailure
from hexacore.models.errors import HexaCoreError
from hexacore.workspace.paths import STATE_DIR, Workspace

BASELINE_FILE = f"{STATE_DIR}/baseline.json"
_FORMAT = 1

Key = tuple[str, str, str]
"""Rule, file and target. There is no line, so an entry survives when code moves within its file."""


def keys_of(finding: AuditFinding) -> list[Key]:
    """A cycle is accepted step by step, since which cycles are shown changes as a tangle is undone."""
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
        raise _damaged() from None
    if newer:
        raise HexaCoreError(f"{BASELINE_FILE} was written by a newer HexaCore; upgrade this one.")
    return document


def _damaged() -> HexaCoreError:
    return HexaCoreError(
        f"{BASELINE_FILE} is damaged, perhaps by a merge; mend it, or delete it and run `hexacore baseline`."
    )


def read_baseline(workspace: Workspace) -> set[Key] | None:
    if (document := _document(workspace)) is None:
        return None
    try:
        keys = {(one["rule"], one["file"], one["target"]) for one in document.get("violations", [])}
    except (LookupError, TypeError):
        raise _damaged() from None
    if not all(isinstance(part, str) for key in keys for part in key):
        raise _damaged()
    return keys


def _listed_failures(workspace: Workspace) -> list[Any]:
    if not isinstance(listed := (_document(workspace) or {}).get("failures", []), list):
        raise _damaged()
    return listed


def read_failures(workspace: Workspace) -> set[KnownFailure]:
    """Anything in the list that is not an object, such as a note, accepts nothing and is kept."""
    listed = [one for one in _listed_failures(workspace) if isinstance(one, dict)]
    try:
        entries = {
            KnownFailure(**{key: one[key] for key in KnownFailure._fields if key in one}) for one in listed
        }
    except TypeError:
        raise _damaged() from None
    if any(list(map(type, entry)) != [str] * 6 + [int] for entry in entries):
        raise _damaged()
    return entries


def render_baseline(
    workspace: Workspace, findings: Iterable[AuditFinding], failures: Iterable[KnownFailure] | None = None
) -> bytes:
    """The file with these violations and failures, and its other sections as they are."""
    keys = sorted({key for one in findings if one.rule != NO_SLICES for key in keys_of(one)})
    document = {"format": _FORMAT} | (_document(workspace) or {})
    kept = [one for one in _listed_failures(workspace) if failures is None or not isinstance(one, dict)]
    sections = {
        "failures": [*kept, *(one.to_json() for one in sorted(failures or ()))],
        "violations": [{"rule": rule, "file": file, "target": target} for rule, file, target in keys],
    }
    others = {key: value for key, value in document.items() if key not in sections}
    parts = [json.dumps(others, indent=2).removesuffix("\n}")]
    for name, entries in sections.items():
        # One entry a line merges well.
        lines = ",".join(f"\n    {json.dumps(entry)}" for entry in entries)
        if entries or name == "violations":
            parts.append(f'  "{name}": [{lines}\n  ]')
    return (",\n".join(parts) + "\n}\n").encode()

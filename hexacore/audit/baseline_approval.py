"""The section `approval` of the baseline: who accepted its entries, and which ones.

It is in the baseline's own file, so that a commit, a rollback or a revert takes both together.
"""

import json
import re
from collections.abc import Mapping, Set
from contextlib import suppress
from typing import Any

from hexacore.audit.baseline import BASELINE_FILE
from hexacore.models.approval import Approval
from hexacore.models.errors import HexaCoreError
from hexacore.parsers.outlines.outline import digest
from hexacore.workspace.paths import Workspace

_SECTIONS = ("violations", "failures")
_FIRST_LIST = re.compile(r',\n  "(?:failures|violations)": \[')


class BaselineApproval(Approval):
    entries: str
    """The digests of the entries that it covers, with spaces between them so that they take one line."""

    @property
    def digests(self) -> set[str]:
        return set(self.entries.split())


def entries_of(document: Mapping[str, Any], sections: tuple[str, ...] = _SECTIONS) -> dict[str, Any]:
    """Return a baseline's entries by their digests."""
    lists = (document.get(section) for section in sections)
    entries = (entry for listed in lists if isinstance(listed, list) for entry in listed)
    return {digest([json.dumps(entry, sort_keys=True)]): entry for entry in entries}


def approval_of(document: Mapping[str, Any]) -> BaselineApproval | None:
    """Return a baseline's approval. A damaged one approves nothing."""
    with suppress(ValueError):
        return BaselineApproval.model_validate(document.get("approval"))
    return None


def read_document(workspace: Workspace) -> dict[str, Any]:
    """Return the baseline's JSON. It is empty for one that is absent or damaged, which the audit reports."""
    with suppress(OSError, ValueError, TypeError, RecursionError, HexaCoreError):
        return {**json.loads(workspace.read_text(BASELINE_FILE))}
    return {}


def with_approval(workspace: Workspace, earlier: Set[str], given: Approval | None) -> bytes | None:
    """Return the newly written baseline with its approval brought up to date, or None if it is already.

    `earlier` has the digests of the entries before it was written. `given` covers all of today's.
    """
    document = read_document(workspace)
    present, approval = set(entries_of(document)), approval_of(document)
    # An entry that was taken out and has come back needs approving again.
    returned = (approval.digests & present) - earlier if approval else set()
    covered = approval.digests - returned if approval else set()
    if given and not present <= covered:
        section = given.to_json() | {"entries": " ".join(sorted(present))}
    elif approval and returned:
        section = approval.to_json() | {"entries": " ".join(sorted(covered))}
    else:
        return None
    # The lists come last, and keep their form of one entry a line.
    head = _FIRST_LIST.split(text := workspace.read_text(BASELINE_FILE), maxsplit=1)[0]
    new_head = json.dumps(json.loads(f"{head}}}") | {"approval": section}, indent=2).removesuffix("\n}")
    return (new_head + text.removeprefix(head)).encode()

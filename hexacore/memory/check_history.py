"""How each check last ended.

Only a change of status goes into the committed history, so that running tests leaves the git tree clean.
The latest run, with the tree that it saw, is private state.
"""

import hashlib
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from operator import attrgetter
from typing import Literal

from pydantic import Field

from hexacore.memory.json_records import Moment, read_private_records, read_records
from hexacore.memory.legacy.state import read_state
from hexacore.models.base import Model, now, optional
from hexacore.models.checks import Check
from hexacore.workspace.context import new_id
from hexacore.workspace.disk import write_atomically
from hexacore.workspace.locks import locked
from hexacore.workspace.paths import Workspace
from hexacore.workspace.records import as_json, write_record

_LATEST = "local/last-checks"

Key = tuple[str, str, str]


class CheckRecord(Model):
    format: Literal[1] = 1
    stack: str = Field(max_length=100)
    dir: str = Field(".", max_length=1_000)
    check: str = Field(max_length=100)
    status: str = Field(max_length=100)
    failed: int = 0
    total: int = 0
    at: Moment
    tree: str | None = optional()
    follows: str | None = optional()
    """In a local record: the time of the history's newest entry when it was written."""

    @property
    def key(self) -> Key:
        return self.stack, self.dir, self.check


def note_checks(workspace: Workspace, checks: Sequence[Check], tree: str) -> None:
    telling = [check for check in checks if _tells_the_status(check)]
    if not telling:
        return
    with locked(workspace.private_file("local", "locks", "history.lock")):
        changes, _ = _newest_changes(workspace)
        for check in telling:
            record = CheckRecord(
                stack=check.stack,
                dir=check.dir,
                check=check.check,
                status=check.status,
                failed=check.failed_tests_count or len(check.failures),
                total=check.total_tests,
                at=now(),
                tree=tree,
            )
            last = changes.get(record.key)
            if last is None or last.status != record.status:
                last = changes[record.key] = record.model_copy(update={"at": _after(last, record.at)})
                write_record(workspace, workspace.record("history", f"{new_id()}.json"), last)
            record.follows = last.at
            name = hashlib.sha256(repr(record.key).encode()).hexdigest()[:16]
            write_atomically(workspace.private_file(_LATEST, f"{name}.json"), as_json(record.to_json()))


def last_checks(workspace: Workspace) -> tuple[list[list[CheckRecord]], list[str]]:
    """Each check's records, the likeliest to describe this checkout first, and the damaged files."""
    changes, damaged = _newest_changes(workspace)
    known = {key: [record] for key, record in changes.items()}
    latest = read_private_records(workspace, _LATEST, CheckRecord)
    for record in latest.found.values():
        # After a pull or a change of branch, the history has moved on from what ran here.
        is_current = record.key in changes and record.follows == changes[record.key].at
        known.setdefault(record.key, []).insert(0 if is_current else 1, record)
    return list(known.values()), damaged + latest.damaged


def _tells_the_status(check: Check) -> bool:
    """Some of the tests can show that the check fails, and never that it passes."""
    if check.interrupted or check.status == "not_applicable":
        return False
    return check.status == "failed" or not check.scope


def _newest_changes(workspace: Workspace) -> tuple[dict[Key, CheckRecord], list[str]]:
    history = read_records(workspace, "history", CheckRecord)
    legacy, problems = read_state(workspace).entries("qaHistory", CheckRecord)
    return _newest([*legacy, *history.derive(_newest_stored)]), history.damaged + problems


def _newest_stored(found: dict[str, CheckRecord]) -> list[CheckRecord]:
    return list(_newest(found.values()).values())


def _newest(records: Iterable[CheckRecord]) -> dict[Key, CheckRecord]:
    return {record.key: record for record in sorted(records, key=attrgetter("at"))}


def _after(last: CheckRecord | None, moment: str) -> str:
    """A teammate's clock may be ahead, and their entry must not stay the newest."""
    if last is None or last.at < moment:
        return moment
    return (datetime.fromisoformat(last.at) + timedelta(microseconds=1)).isoformat("T", "microseconds")

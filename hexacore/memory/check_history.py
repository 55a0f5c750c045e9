"""The history of how each check last ended, for the briefing.

Only a change of status goes into the committed history, so that running tests leaves the git tree clean.
The latest run, with the tree that it saw, is private state.
"""

import hashlib
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from operator import attrgetter

from hexacore.memory.json_records import parse_record, read_records
from hexacore.memory.legacy.state import read_state
from hexacore.models.base import now
from hexacore.models.checks import Check
from hexacore.models.memory import CheckKey, CheckRecord
from hexacore.workspace.context import new_id
from hexacore.workspace.disk import write_atomically
from hexacore.workspace.locks import locked
from hexacore.workspace.paths import Workspace
from hexacore.workspace.records import as_json, read_folder, write_record

_LATEST = "local/last-checks"


def note_checks(workspace: Workspace, checks: Sequence[Check], tree: str) -> None:
    """Record the results of checks that ran on the snapshot `tree`."""
    telling = [check for check in checks if _shows_status(check)]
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
                last = changes[record.key] = record.model_copy(update={"at": _later_than(last, record.at)})
                write_record(workspace, workspace.record("history", f"{new_id()}.json"), last)
            record.follows = last.at
            name = hashlib.sha256(repr(record.key).encode()).hexdigest()[:16]
            write_atomically(workspace.private_file(_LATEST, f"{name}.json"), as_json(record.to_json()))


def last_checks(workspace: Workspace) -> tuple[list[list[CheckRecord]], list[str]]:
    """Return each check's records, the likeliest to describe this checkout first, and the damaged files."""
    changes, damaged = _newest_changes(workspace)
    known = {key: [record] for key, record in changes.items()}
    folder = workspace.private(_LATEST)
    latest = read_folder(folder.parent, folder.name, (".json",), parse_record, CheckRecord)
    for record in latest.found.values():
        # After a pull or a change of branch, the history has moved on from what ran here.
        is_current = record.key in changes and record.follows == changes[record.key].at
        known.setdefault(record.key, []).insert(0 if is_current else 1, record)
    return list(known.values()), damaged + latest.damaged


def _shows_status(check: Check) -> bool:
    """Return whether a run settles the check's status. Some of the tests can show a failure, not a pass."""
    if check.interrupted or check.status == "not_applicable":
        return False
    return check.status == "failed" or not check.scope


def _newest_changes(workspace: Workspace) -> tuple[dict[CheckKey, CheckRecord], list[str]]:
    history = read_records(workspace, "history", CheckRecord)
    legacy, problems = read_state(workspace).check_history
    return _newest([*legacy, *history.derive(_newest_stored)]), history.damaged + problems


def _newest_stored(found: dict[str, CheckRecord]) -> list[CheckRecord]:
    return list(_newest(found.values()).values())


def _newest(records: Iterable[CheckRecord]) -> dict[CheckKey, CheckRecord]:
    return {record.key: record for record in sorted(records, key=attrgetter("at"))}


def _later_than(last: CheckRecord | None, moment: str) -> str:
    """Return `moment`, or a time just after `last`: a teammate's clock may be ahead of this one."""
    if last is None or last.at < moment:
        return moment
    return (datetime.fromisoformat(last.at) + timedelta(microseconds=1)).isoformat("T", "microseconds")

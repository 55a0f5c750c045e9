"""Hand-offs: the summary, next steps and open questions that one session leaves for the next."""

import heapq

from hexacore.memory.json_records import read_records
from hexacore.memory.legacy.state import STATE_FILE, read_state
from hexacore.models.base import now
from hexacore.models.memory import Handoff, HandoffResult
from hexacore.parsers.secrets import refuse_credentials
from hexacore.workspace.context import new_id
from hexacore.workspace.paths import Workspace
from hexacore.workspace.records import write_record


def record_handoff(
    workspace: Workspace, summary: str, next_steps: list[str], open_questions: list[str]
) -> HandoffResult:
    refuse_credentials(summary, *next_steps, *open_questions)
    handoff = Handoff(
        id=new_id(), created_at=now(), summary=summary, next_steps=next_steps, open_questions=open_questions
    )
    path = workspace.record("handoffs", f"{handoff.id}.json")
    write_record(workspace, path, handoff, sync=True)
    return HandoffResult(id=handoff.id, file=workspace.relative(path))


def last_handoff(workspace: Workspace) -> tuple[tuple[str, Handoff] | None, list[str]]:
    """Return the newest hand-off with its file, and the damaged files."""
    records = read_records(workspace, "handoffs", Handoff)
    legacy, problems = read_state(workspace).handoffs
    found = [*records.derive(_newest), *((STATE_FILE, handoff) for handoff in reversed(legacy))]
    return max(found, key=lambda pair: pair[1].created_at, default=None), records.damaged + problems


def _newest(found: dict[str, Handoff]) -> list[tuple[str, Handoff]]:
    return heapq.nlargest(1, found.items(), key=lambda pair: pair[1].created_at)

"""What one session leaves for the next."""

import heapq
from typing import Literal

from pydantic import Field

from hexacore.memory.json_records import Moment, read_records
from hexacore.memory.legacy.state import STATE_FILE, read_state
from hexacore.models.base import Model, now
from hexacore.models.memory import HandoffResult
from hexacore.parsers.secrets import refuse_credentials
from hexacore.workspace.context import new_id
from hexacore.workspace.paths import Workspace
from hexacore.workspace.records import write_record


class Handoff(Model):
    format: Literal[1] = 1
    id: str = Field(max_length=100, coerce_numbers_to_str=True)
    created_at: Moment
    summary: str
    next_steps: list[str] = Field(default_factory=list)
    open_questions: list[str] = Field(default_factory=list)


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
    """The newest with its file, and the damaged files."""
    records = read_records(workspace, "handoffs", Handoff)
    legacy, problems = read_state(workspace).entries("handoffs", Handoff)
    found = [*records.derive(_newest), *((STATE_FILE, one) for one in reversed(legacy))]
    return max(found, key=lambda pair: pair[1].created_at, default=None), records.damaged + problems


def _newest(found: dict[str, Handoff]) -> list[tuple[str, Handoff]]:
    return heapq.nlargest(1, found.items(), key=lambda pair: pair[1].created_at)

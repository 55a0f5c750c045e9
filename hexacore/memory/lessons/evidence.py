"""What has happened to a lesson. A record is a file of its own and never changes, so branches merge."""

from datetime import UTC, datetime
from typing import Literal

from pydantic import Field

from hexacore.memory.json_records import FORMAT
from hexacore.models.base import Model, now, optional

EvidenceKind = Literal["credit", "debit", "helpful", "unhelpful", "retire", "restore", "carried"]


class Counts(Model):
    retrieved: int = Field(default=0, ge=0)
    helped: int = Field(default=0, ge=0)
    not_helped: int = Field(default=0, ge=0)
    fixes: int = Field(default=0, ge=0)


class LessonEvidence(Model):
    format: int = FORMAT
    kind: EvidenceKind
    lesson: str
    title: str
    digest: str
    """With the title, it finds a lesson that was renamed, and tells whether one was rewritten since."""
    at: str = Field(default_factory=now)
    stack: str | None = optional()
    episode: str | None = optional()
    counts: Counts | None = optional()
    """What a `carried` record brings from the Node.js HexaCore."""


def seconds_of(moment: str | None) -> float:
    """Since the epoch. 0 for what is not a date."""
    try:
        parsed = datetime.fromisoformat(moment or "")
        return parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return 0

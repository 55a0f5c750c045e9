"""Evidence: the records of what has happened to a lesson, such as a credit for a fix or a rating.

Each record is a file of its own that never changes, so that branches merge without conflicts.
"""

import hashlib
from datetime import UTC, datetime
from typing import Literal

from pydantic import Field

from hexacore.memory.json_records import FORMAT
from hexacore.models.base import Model, now, optional
from hexacore.models.lessons import CarriedCounts

EvidenceKind = Literal["credit", "debit", "helpful", "unhelpful", "retire", "restore", "carried"]


class LessonEvidence(Model):
    format: int = FORMAT
    kind: EvidenceKind
    lesson: str
    title: str
    digest: str
    """Of the lesson's text. With `title`, it finds a renamed lesson, and shows a later rewrite."""
    at: str = Field(default_factory=now)
    stack: str | None = optional()
    episode: str | None = optional()
    counts: CarriedCounts | None = optional()
    """What a `carried` record brings from the Node.js HexaCore."""


def seconds_of(moment: str | None) -> float:
    """Return an ISO time as seconds since the epoch, or 0 if it is not a date."""
    try:
        parsed = datetime.fromisoformat(moment or "")
        return parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return 0


def folder_key(lesson_id: str) -> str:
    """Return the name of a lesson's evidence folder. An id may be anything, so it is never put in a path."""
    return short_hash(lesson_id)


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]

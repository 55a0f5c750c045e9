"""Lessons, the episodes that they come from, and what the learning tools answer."""

from typing import Literal

from pydantic import Field

from hexacore.models.base import Model, Result, optional
from hexacore.models.checks import Failure

ANY_STACK = "any"
LessonStatus = Literal["active", "needs_review", "retired"]


class LessonStats(Model):
    retrieved: int = 0
    helped: int = 0
    not_helped: int = 0


class CarriedCounts(Model):
    """A lesson's counts from the time when the Node.js HexaCore kept it."""

    retrieved: int = Field(default=0, ge=0)
    helped: int = Field(default=0, ge=0)
    not_helped: int = Field(default=0, ge=0)
    fixes: int = Field(default=0, ge=0)


class Lesson(Model):
    id: str
    """`library:<id>` for one from the user's library."""
    title: str
    stack: str
    file: str
    """Relative to the workspace; absolute for one from the library."""
    status: LessonStatus
    version: int
    stats: LessonStats
    effectiveness: float
    fixes: int = 0
    """How many of `stats.helped` are real fixes and not praise."""
    proven: bool = False
    idle_days: int = 0
    tags: list[str] = Field(default_factory=list)
    merged_into: str | None = optional()
    content: str | None = optional()


class Episode(Model):
    """A check that went from red to green."""

    id: str
    stack: str
    dir: str = "."
    check: str
    failures: list[Failure]
    runs_to_resolve: int
    """The red runs that it took."""
    changed_files: list[str] = Field(default_factory=list)
    credited_lesson_ids: list[str] = Field(default_factory=list)
    resolved_at: str = ""


class Learning(Model):
    resolved: list[Episode] = Field(default_factory=list)
    suggestions: list[Lesson] = Field(default_factory=list)
    notice: str | None = optional()
    """Why nothing could be learned from this run."""


class Overview(Model):
    """What a briefing says of lessons."""

    top_lessons: list[Lesson]
    unlearned_episodes: list[Episode]
    """The newest few."""
    unlearned_count: int
    damaged: list[str]
    maintenance: str | None
    """The last maintenance report, in a sentence."""


class Similar(Model):
    id: str
    title: str
    similarity: float


class DuplicatePair(Model):
    ids: list[str]
    titles: list[str]
    similarity: float


class Skipped(Model):
    lesson_id: str
    reason: str


class ExportedSkill(Model):
    lesson_id: str
    name: str
    file: str


class SharedLesson(Model):
    lesson_id: str
    library_id: str
    file: str


class LessonResult(Result):
    lesson: Lesson


class MergeResult(LessonResult):
    checkpoint_id: str | None
    """None for the library, which is outside the workspace."""


class RecordLessonResult(MergeResult):
    similar: list[Similar]
    next_actions: list[str]


class ReviewResult(Result):
    matches: list[Lesson] | None = optional()
    lessons: list[Lesson]
    unlearned_episodes: list[Episode]
    needs_review: list[Lesson]
    exportable: list[Lesson]
    shareable: list[Lesson]
    stale: list[Lesson]
    duplicates: list[DuplicatePair]
    damaged: list[str] | None = optional()


class ExportResult(Result):
    exported: list[ExportedSkill]
    skipped: list[Skipped]
    checkpoint_id: str | None
    next_actions: list[str]


class ShareResult(Result):
    shared: list[SharedLesson]
    skipped: list[Skipped]
    next_actions: list[str]

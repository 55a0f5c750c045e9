"""Reading `learning.json`, in which the Node.js HexaCore kept its lessons' counts and its episodes."""

import os
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import Field

from hexacore.memory.json_records import parse_object, read_whole
from hexacore.memory.lessons.evidence import LessonEvidence
from hexacore.models.base import Model
from hexacore.models.errors import HexaCoreError, explain
from hexacore.models.lessons import CarriedCounts, Episode
from hexacore.workspace.disk import Signature, signature
from hexacore.workspace.paths import Workspace


class _NodeStats(CarriedCounts):
    last_used_at: str | None = None


class LegacyLesson(Model):
    """What the Node.js HexaCore knew of a lesson. The lesson's text is in its Markdown file."""

    id: str
    slug: str = ""
    title: str = ""
    stack: str | None = None
    tags: list[str] = Field(default_factory=list)
    file: str = ""
    status: str = "active"
    version: int = 1
    stats: _NodeStats = Field(default_factory=_NodeStats)
    created_at: str = ""
    updated_at: str = ""
    exported_to: str | None = None
    shared_as: str | None = None

    @property
    def file_name(self) -> str:
        return self.file.replace("\\", "/").rpartition("/")[2] or f"{self.slug}.md"

    @property
    def written_at(self) -> str:
        return self.updated_at or self.created_at

    def as_evidence(self, digest: str) -> LessonEvidence:
        at = self.stats.last_used_at or self.written_at
        return LessonEvidence(
            kind="carried", lesson=self.id, title=self.title, digest=digest, at=at, counts=self.stats
        )


@dataclass(frozen=True, eq=False)
class LegacyLearning:
    lessons: list[LegacyLesson] = field(default_factory=list)
    unlearned: list[Episode] = field(default_factory=list)
    damaged: list[str] = field(default_factory=list)


_ABSENT = LegacyLearning()


def read_legacy_learning(workspace: Workspace, folder: str) -> LegacyLearning:
    """Read the file in `folder`, which is empty or ends with a slash. Never raises.

    The result is the same object for as long as the file is unchanged.
    """
    name = f"{folder}learning.json"
    try:
        path = workspace.resolve(name) if os.path.lexists(workspace.root / name) else None
        return _read(path, name, signature(path.stat())) if path else _ABSENT
    except (HexaCoreError, OSError) as error:
        return _unreadable(explain(error))


@lru_cache(maxsize=16)
def _unreadable(why: str) -> LegacyLearning:
    return LegacyLearning(damaged=[f"{why.rstrip('.')} (its counts were left out)."])


@lru_cache(maxsize=16)
def _read(path: Path, name: str, _stamp: Signature) -> LegacyLearning:
    try:
        data = parse_object(name, read_whole(path, name) or b"", "version")
    except HexaCoreError as error:
        return _unreadable(str(error))
    lessons, episodes = data.get("lessons") or [], data.get("episodes") or []
    if data.get("version", 1) != 1 or not (isinstance(lessons, list) and isinstance(episodes, list)):
        return _unreadable(f"{name} is damaged; restore it from git")
    unlearned, credited = _read_episodes(episodes)
    learning = LegacyLearning(unlearned=unlearned)
    for number, entry in enumerate(lessons, 1):
        try:
            lesson = LegacyLesson.model_validate(entry)
            # Its `helped` mixes fixes with praise; only its episodes show which were fixes.
            lesson.stats.fixes = min(lesson.stats.helped, credited[lesson.id])
            learning.lessons.append(lesson)
        except ValueError:
            learning.damaged.append(f"Lesson {number} of {name} is damaged, so its counts were left out.")
    return learning


def _read_episodes(entries: list[Any]) -> tuple[list[Episode], Counter[str]]:
    """Return the episodes that have no lesson, and how often each lesson was credited."""
    unlearned, credited = [], Counter[str]()
    for entry in entries:
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            credited.update(entry.get("creditedLessonIds") or [])
            if not entry.get("lessonId") and not entry.get("creditedLessonIds"):
                blank = {"file": None, "line": None, "testName": ""}
                failures = [blank | failure for failure in entry["failures"]]
                fields = {"runsToResolve": 1} | entry | {"failures": failures}
                unlearned.append(Episode.model_validate(fields))
    return unlearned, credited

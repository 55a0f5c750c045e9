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
from hexacore.models.base import Model
from hexacore.models.errors import HexaCoreError, explain
from hexacore.models.lessons import CarriedCounts, Episode
from hexacore.workspace.disk import Signature, signature
from hexacore.workspace.paths import Workspace


@dataclass(frozen=True)
class LegacyLesson:
    """What the Node.js HexaCore knew of a lesson. The lesson's text is in its Markdown file."""

    id: str
    title: str
    file_name: str
    stack: str | None
    tags: list[str]
    version: int
    retired: bool
    written_at: str
    last_used_at: str
    counts: CarriedCounts
    exported_to: str | None
    shared_as: str | None


@dataclass(frozen=True, eq=False)
class LegacyLearning:
    lessons: list[LegacyLesson] = field(default_factory=list)
    unlearned: list[Episode] = field(default_factory=list)
    damaged: list[str] = field(default_factory=list)


class _NodeStats(CarriedCounts):
    last_used_at: str | None = None


class _NodeLesson(Model):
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
            learning.lessons.append(_converted(_NodeLesson.model_validate(entry), credited))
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
                unlearned.append(
                    Episode.model_validate({"runsToResolve": 1} | entry | {"failures": failures})
                )
    return unlearned, credited


def _converted(old: _NodeLesson, credited: Counter[str]) -> LegacyLesson:
    stats, written_at = old.stats, old.updated_at or old.created_at
    # Its `helped` mixes fixes with praise; only its episodes show which were fixes.
    fixes = min(stats.helped, credited[old.id])
    return LegacyLesson(
        id=old.id,
        title=old.title,
        file_name=old.file.replace("\\", "/").rpartition("/")[2] or f"{old.slug}.md",
        stack=old.stack,
        tags=old.tags,
        version=old.version,
        retired=old.status == "retired",
        written_at=written_at,
        last_used_at=stats.last_used_at or written_at,
        counts=CarriedCounts(
            retrieved=stats.retrieved, helped=stats.helped, not_helped=stats.not_helped, fixes=fixes
        ),
        exported_to=old.exported_to,
        shared_as=old.shared_as,
    )

"""The Node.js HexaCore's `learning.json`, which is read and never written."""

import os
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import Field

from hexacore.memory.json_records import parse_object, read_whole
from hexacore.memory.lessons.evidence import Counts
from hexacore.models.base import Model
from hexacore.models.errors import HexaCoreError, explain
from hexacore.models.lessons import Episode
from hexacore.workspace.disk import Signature, signature
from hexacore.workspace.paths import Workspace


class _Stats(Counts):
    last_used_at: str | None = None


class LegacyLesson(Model):
    id: str
    slug: str = ""
    title: str = ""
    stack: str | None = None
    tags: list[str] = Field(default_factory=list)
    file: str = ""
    status: str = "active"
    version: int = 1
    stats: _Stats = Field(default_factory=_Stats)
    created_at: str = ""
    updated_at: str = ""
    exported_to: str | None = None
    shared_as: str | None = None


@dataclass(frozen=True)
class Legacy:
    lessons: list[LegacyLesson] = field(default_factory=list)
    unlearned: list[Episode] = field(default_factory=list)
    damaged: list[str] = field(default_factory=list)


_NONE = Legacy()


def read_legacy(place: Workspace, name: str) -> Legacy:
    """Never raises. The same object for as long as the file is the same."""
    try:
        path = place.resolve(name) if os.path.lexists(place.root / name) else None
        return _read(path, name, signature(path.stat())) if path else _NONE
    except (HexaCoreError, OSError) as error:
        return _left_out(explain(error))


@lru_cache(maxsize=16)
def _left_out(why: str) -> Legacy:
    return Legacy(damaged=[f"{why.rstrip('.')} (its counts were left out)."])


@lru_cache(maxsize=16)
def _read(path: Path, name: str, _mark: Signature) -> Legacy:
    legacy = Legacy()
    try:
        data = parse_object(name, read_whole(path, name) or b"", "version")
    except HexaCoreError as error:
        return _left_out(str(error))
    lessons, episodes = data.get("lessons") or [], data.get("episodes") or []
    if data.get("version", 1) != 1 or not (isinstance(lessons, list) and isinstance(episodes, list)):
        return _left_out(f"{name} is damaged; restore it from git")
    credited: Counter[str] = Counter()
    for one in episodes:
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            credited.update(one.get("creditedLessonIds") or [])
            if not one.get("lessonId") and not one.get("creditedLessonIds"):
                legacy.unlearned.append(_episode(one))
    for number, one in enumerate(lessons, 1):
        try:
            lesson = LegacyLesson.model_validate(one)
        except ValueError:
            legacy.damaged.append(f"Lesson {number} of {name} is damaged, so its counts were left out.")
            continue
        # Its `helped` mixes fixes with praise; only its episodes show which were fixes.
        lesson.stats.fixes = min(lesson.stats.helped, credited[lesson.id])
        legacy.lessons.append(lesson)
    return legacy


def _episode(data: dict[str, Any]) -> Episode:
    failures = [{"file": None, "line": None, "testName": ""} | one for one in data["failures"]]
    return Episode.model_validate({"runsToResolve": 1} | data | {"failures": failures})

"""A store of lessons and their evidence: a project's `.hexagen/`, or the library in the user's home.

Parsed files are cached in memory, and read again only when they change.
"""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from hexacore.memory.json_records import MARKDOWN, parse_record
from hexacore.memory.legacy.lessons import LegacyLearning, read_legacy_learning
from hexacore.memory.lessons.evidence import EvidenceKind, LessonEvidence, folder_key
from hexacore.memory.lessons.identity import StoredLesson, identify
from hexacore.memory.lessons.text import LessonText, parse_lesson
from hexacore.models.base import now
from hexacore.models.errors import HexaCoreError
from hexacore.workspace import user_env
from hexacore.workspace.context import new_id
from hexacore.workspace.disk import write_atomically
from hexacore.workspace.locks import locked
from hexacore.workspace.paths import STATE_DIR, Workspace
from hexacore.workspace.records import Records, read_folder, write_record

LIBRARY_PREFIX = "library:"
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)
OfferCounts = dict[str, tuple[int, str]]
"""For each lesson, how often it was offered and when last."""


@dataclass(frozen=True)
class StoreContents:
    lessons: dict[str, StoredLesson]
    evidence: dict[str, dict[str, LessonEvidence]]
    """By the id that it was recorded for, then by file."""
    damaged: list[str]
    derived: dict[str, Any] = field(default_factory=dict, compare=False)
    """A cache for what is computed from these contents. It lasts until a file changes."""

    def evidence_of(self, lesson: StoredLesson) -> dict[str, LessonEvidence]:
        """Return the records under any of the lesson's ids, by file."""
        records: dict[str, LessonEvidence] = {}
        for lesson_id in lesson.ids:
            records |= self.evidence.get(lesson_id, {})
        return records

    @cached_property
    def fingerprints(self) -> set[str]:
        """The digests and library ids by which a copy of one of these lessons is recognised."""
        return {key for lesson in self.lessons.values() for key in (lesson.text.digest, *lesson.library_ids)}

    def has_original_of(self, shared: StoredLesson) -> bool:
        """Return whether a lesson of the library came from this store, or says what one here says."""
        return not self.fingerprints.isdisjoint((shared.id, shared.text.digest))


@dataclass(frozen=True)
class LessonStore:
    workspace: Workspace
    """For the library, the home folder."""
    is_library: bool = False

    @property
    def prefix(self) -> str:
        """What stands before its lessons' ids in results."""
        return LIBRARY_PREFIX if self.is_library else ""

    @property
    def folder(self) -> str:
        return self.name("lessons" if self.is_library else "skills")

    def name(self, *parts: str) -> str:
        """Return a path in the store, relative to its workspace."""
        return "/".join(parts if self.is_library else (STATE_DIR, *parts))

    def shown(self, name: str) -> str:
        """Return a path as results give it: absolute for the library."""
        return str(self.workspace.root / name) if self.is_library else name

    def writable(self, *parts: str) -> Path:
        """Return a path in the store, ready to be written."""
        if not self.is_library:
            return self.workspace.record(*parts)
        path = self.workspace.resolve(self.name(*parts))
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def private_file(self, *parts: str) -> Path:
        """Return a path among this store's private records, ready to be written."""
        if self.is_library:
            return self.writable("local", *parts)
        return self.workspace.private_file("local", *parts)

    def read(self) -> StoreContents:
        """Return all that it holds. The result is the same object for as long as no file changes."""
        root, folder = self.workspace.root, self.name("learning", "evidence")
        store = LessonStore(Workspace(root), self.is_library)  # One cache key for all callers.
        texts = read_folder(root, self.folder, MARKDOWN, parse_lesson)
        evidence = read_folder(root, folder, (".json",), parse_record, LessonEvidence)
        return _contents(store, texts, evidence, store.legacy())

    def legacy(self) -> LegacyLearning:
        return read_legacy_learning(self.workspace, self.name(""))

    def add_evidence(
        self, lesson: StoredLesson, kind: EvidenceKind, stack: str | None = None, episode: str | None = None
    ) -> None:
        text = lesson.text
        record = LessonEvidence(
            kind=kind, lesson=lesson.id, title=text.title, digest=text.digest, stack=stack, episode=episode
        )
        self.write_evidence(record, f"{new_id()}.json")

    def write_evidence(self, record: LessonEvidence, name: str) -> None:
        path = self.writable("learning", "evidence", folder_key(record.lesson), name)
        write_record(self.workspace, path, record)

    def offers(self) -> OfferCounts:
        """Return the counts of offers on this machine, or none if their file is absent or damaged."""
        try:
            folder = self.workspace.root / "local" if self.is_library else self.workspace.private("local")
            data = json.loads((folder / "offers.json").read_bytes())
            return {lesson_id: (int(count), str(at)) for lesson_id, (count, at) in data["offers"].items()}
        except (HexaCoreError, OSError, *_MALFORMED):
            return {}

    def count_offers(self, lesson_ids: Iterable[str]) -> None:
        """Count an offer of each lesson, in private state: a red run must leave `git status` as it was."""
        path = self.private_file("offers.json")
        with locked(self.private_file("locks", "offers.lock")):
            offers = self.offers()
            offers |= {lesson_id: (offers.get(lesson_id, (0, ""))[0] + 1, now()) for lesson_id in lesson_ids}
            write_atomically(path, json.dumps({"format": 1, "offers": offers}).encode())


def library(*, read_only: bool = False) -> LessonStore | None:
    """Return the store that the user's projects share, unless it is switched off."""
    if user_env.is_off("HEXACORE_LIBRARY"):
        return None
    return LessonStore(Workspace(user_env.home(), read_only), is_library=True)


def stores(workspace: Workspace) -> list[LessonStore]:
    """Return the project's store and then the library: the order in which their lessons are offered."""
    return [LessonStore(workspace), *filter(None, [library(read_only=workspace.read_only)])]


@lru_cache(maxsize=4)
def _contents(
    store: LessonStore, texts: Records[LessonText], records: Records[LessonEvidence], legacy: LegacyLearning
) -> StoreContents:
    evidence: dict[str, dict[str, LessonEvidence]] = defaultdict(dict)
    for name, record in records.found.items():
        evidence[record.lesson][name] = record
    lessons = identify(store.folder, texts.found.values(), legacy.lessons, records.found.values())
    where = f"In {store.workspace.root}: " if store.is_library else ""
    damaged = [where + problem for problem in (*texts.damaged, *records.damaged, *legacy.damaged)]
    return StoreContents(lessons, dict(evidence), damaged)

"""Where lessons are kept: a project's `.hexagen/`, or the library in the user's home."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from hexacore.memory.json_records import MARKDOWN, parse_record
from hexacore.memory.legacy.lessons import Legacy, read_legacy
from hexacore.memory.lessons.evidence import EvidenceKind, LessonEvidence
from hexacore.memory.lessons.identity import Card, Entry, identify, key_of
from hexacore.memory.lessons.text import LessonText, parse_lesson
from hexacore.models.base import now
from hexacore.models.errors import HexaCoreError
from hexacore.workspace import user_env
from hexacore.workspace.context import new_id
from hexacore.workspace.disk import write_atomically
from hexacore.workspace.locks import locked
from hexacore.workspace.paths import STATE_DIR, Workspace
from hexacore.workspace.records import RecordFolder, Records, write_record

LIBRARY_PREFIX = "library:"
Offers = dict[str, tuple[int, str]]
"""For each lesson, how often it was offered and when last."""


@dataclass(frozen=True)
class StoreContents:
    entries: dict[str, Entry]
    evidence: dict[str, dict[str, LessonEvidence]]
    """By the id that it was recorded for, then by file."""
    legacy: Legacy
    damaged: list[str]
    derived: dict[str, Any] = field(default_factory=dict, compare=False)
    """What was worked out from it, and so lasts until a file changes."""

    def evidence_of(self, card: Card) -> dict[str, LessonEvidence]:
        return {name: record for one in card.ids for name, record in self.evidence.get(one, {}).items()}


@dataclass(frozen=True)
class LessonStore:
    workspace: Workspace
    """For the library, the home folder."""
    is_library: bool = False

    @property
    def prefix(self) -> str:
        return LIBRARY_PREFIX if self.is_library else ""

    @property
    def folder(self) -> str:
        return self.name("lessons" if self.is_library else "skills")

    @property
    def evidence_folder(self) -> str:
        return self.name("learning", "evidence")

    def name(self, *parts: str) -> str:
        return "/".join(parts if self.is_library else (STATE_DIR, *parts))

    def shown(self, name: str) -> str:
        return str(self.workspace.root / name) if self.is_library else name

    def writable(self, *parts: str, committed: bool) -> Path:
        if not self.is_library:
            return self.workspace.record(*parts) if committed else self.workspace.local(*parts)
        path = self.workspace.resolve(self.name(*parts))
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def private_file(self, *parts: str) -> Path:
        """Return a path among this store's private records, ready to be written."""
        if self.is_library:
            return self.writable("local", *parts, committed=False)
        return self.workspace.private_file("local", *parts)

    def read(self) -> StoreContents:
        """The same object for as long as no file changes."""
        return _reader(self.workspace.root, self.is_library).read(self)

    def texts(self) -> Records[LessonText]:
        return _reader(self.workspace.root, self.is_library).lessons.read()

    def texts_named(self, names: Iterable[str]) -> dict[str, LessonText]:
        return _reader(self.workspace.root, self.is_library).lessons.read_named(names)

    def all_evidence(self) -> Iterator[LessonEvidence]:
        """Read only once it is iterated."""
        yield from _reader(self.workspace.root, self.is_library).evidence.read().found.values()

    def legacy(self) -> Legacy:
        return read_legacy(self.workspace, self.name("learning.json"))

    def evidence_of(self, card: Card) -> list[LessonEvidence]:
        """Without reading any other lesson's."""
        folders = (f"{self.evidence_folder}/{key_of(one)}" for one in card.ids)
        return [
            one for name in folders for one in _evidence_in(self.workspace.root, name).read().found.values()
        ]

    def note(
        self, card: Card, kind: EvidenceKind, stack: str | None = None, episode: str | None = None
    ) -> None:
        record = LessonEvidence(
            kind=kind, lesson=card.id, title=card.title, digest=card.digest, stack=stack, episode=episode
        )
        self.keep(record, f"{new_id()}.json")

    def keep(self, record: LessonEvidence, name: str) -> None:
        path = self.writable("learning", "evidence", key_of(record.lesson), name, committed=True)
        write_record(self.workspace, path, record)

    def offers(self) -> Offers:
        try:
            folder = self.workspace.root / "local" if self.is_library else self.workspace.private("local")
            data = json.loads((folder / "offers.json").read_bytes())
            return {one: (int(count), str(at)) for one, (count, at) in data["offers"].items()}
        except (
            HexaCoreError,
            OSError,
            ValueError,
            LookupError,
            TypeError,
            AttributeError,
            ArithmeticError,
            RecursionError,
        ):
            return {}

    def count_offers(self, lesson_ids: Iterable[str]) -> None:
        """In private state, since a red run must leave `git status` as it was."""
        path = self.private_file("offers.json")
        with locked(self.private_file("locks", "offers.lock")):
            offers = self.offers()
            offers |= {one: (offers.get(one, (0, ""))[0] + 1, now()) for one in lesson_ids}
            write_atomically(path, json.dumps({"format": 1, "offers": offers}).encode())


def library(*, read_only: bool = False) -> LessonStore | None:
    if user_env.is_off("HEXACORE_LIBRARY"):
        return None
    return LessonStore(Workspace(user_env.home(), read_only), is_library=True)


def stores(workspace: Workspace) -> list[LessonStore]:
    """In the order in which their lessons are offered."""
    return [LessonStore(workspace), *filter(None, [library(read_only=workspace.read_only)])]


class _Reader:
    def __init__(self, store: LessonStore) -> None:
        self.lessons = RecordFolder(store.workspace.root, store.folder, MARKDOWN, parse_lesson)
        self.evidence = _evidence_in(store.workspace.root, store.evidence_folder)
        self._last: tuple[tuple[object, ...], StoreContents] | None = None

    def read(self, store: LessonStore) -> StoreContents:
        sources, last = (self.lessons.read(), self.evidence.read(), store.legacy()), self._last
        if last is None or any(old is not new for old, new in zip(last[0], sources, strict=True)):
            last = self._last = sources, _contents(store, *sources)
        return last[1]


def _contents(
    store: LessonStore, texts: Records[LessonText], records: Records[LessonEvidence], legacy: Legacy
) -> StoreContents:
    evidence: dict[str, dict[str, LessonEvidence]] = defaultdict(dict)
    for name, record in records.found.items():
        evidence[record.lesson][name] = record
    entries = identify(store.folder, texts.found.values(), legacy.lessons, records.found.values())
    where = f"In {store.workspace.root}: " if store.is_library else ""
    damaged = [where + one for one in (*texts.damaged, *records.damaged, *legacy.damaged)]
    return StoreContents(entries, dict(evidence), legacy, damaged)


def _evidence_in(root: Path, folder: str) -> RecordFolder[LessonEvidence]:
    return RecordFolder(root, folder, (".json",), partial(parse_record, LessonEvidence))


@lru_cache(maxsize=4)
def _reader(root: Path, is_library: bool) -> _Reader:
    return _Reader(LessonStore(Workspace(root), is_library))

"""Where lessons are kept: a project's `.hexagen/`, or the library in the user's home."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from hexacore.memory.lessons.evidence import Evidence, Kind
from hexacore.memory.lessons.identity import Card, Entry, identify, key_of
from hexacore.memory.lessons.legacy import Legacy, read_legacy
from hexacore.memory.lessons.text import LessonText, parse_lesson
from hexacore.memory.stored import MARKDOWN, parse_record
from hexacore.models.base import now
from hexacore.models.errors import HexaCoreError
from hexacore.workspace import origin
from hexacore.workspace.context import new_id
from hexacore.workspace.disk import write_atomically
from hexacore.workspace.locks import locked
from hexacore.workspace.paths import STATE_DIR, Workspace
from hexacore.workspace.records import RecordFolder, Records, write_record

LIBRARY_PREFIX = "library:"
Offers = dict[str, tuple[int, str]]
"""For each lesson, how often it was offered and when last."""


@dataclass(frozen=True)
class Contents:
    entries: dict[str, Entry]
    evidence: dict[str, dict[str, Evidence]]
    """By the id that it was recorded for, then by file."""
    legacy: Legacy
    damaged: list[str]
    derived: dict[str, Any] = field(default_factory=dict, compare=False)
    """What was worked out from it, and so lasts until a file changes."""

    def evidence_of(self, card: Card) -> dict[str, Evidence]:
        return {name: record for one in card.ids for name, record in self.evidence.get(one, {}).items()}


@dataclass(frozen=True)
class Shelf:
    place: Workspace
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
        return str(self.place.root / name) if self.is_library else name

    def writable(self, *parts: str, committed: bool) -> Path:
        if not self.is_library:
            return self.place.record(*parts) if committed else self.place.local(*parts)
        path = self.place.resolve(self.name(*parts))
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def private_file(self, *parts: str) -> Path:
        """Return a path among this shelf's private records, ready to be written."""
        if self.is_library:
            return self.writable("local", *parts, committed=False)
        return self.place.private_file("local", *parts)

    def read(self) -> Contents:
        """The same object for as long as no file changes."""
        return _reader(self.place.root, self.is_library).read(self)

    def texts(self) -> Records[LessonText]:
        return _reader(self.place.root, self.is_library).lessons.read()

    def texts_named(self, names: Iterable[str]) -> dict[str, LessonText]:
        return _reader(self.place.root, self.is_library).lessons.read_named(names)

    def all_evidence(self) -> Iterator[Evidence]:
        """Read only once it is iterated."""
        yield from _reader(self.place.root, self.is_library).evidence.read().found.values()

    def legacy(self) -> Legacy:
        return read_legacy(self.place, self.name("learning.json"))

    def evidence_of(self, card: Card) -> list[Evidence]:
        """Without reading any other lesson's."""
        folders = (f"{self.evidence_folder}/{key_of(one)}" for one in card.ids)
        return [one for name in folders for one in _evidence_in(self.place.root, name).read().found.values()]

    def note(self, card: Card, kind: Kind, stack: str | None = None, episode: str | None = None) -> None:
        record = Evidence(
            kind=kind, lesson=card.id, title=card.title, digest=card.digest, stack=stack, episode=episode
        )
        self.keep(record, f"{new_id()}.json")

    def keep(self, record: Evidence, name: str) -> None:
        path = self.writable("learning", "evidence", key_of(record.lesson), name, committed=True)
        write_record(self.place, path, record)

    def offers(self) -> Offers:
        try:
            folder = self.place.root / "local" if self.is_library else self.place.private("local")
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


def library(*, read_only: bool = False) -> Shelf | None:
    if origin.is_off("HEXACORE_LIBRARY"):
        return None
    return Shelf(Workspace(origin.home(), read_only), is_library=True)


def shelves(workspace: Workspace) -> list[Shelf]:
    """In the order in which their lessons are offered."""
    return [Shelf(workspace), *filter(None, [library(read_only=workspace.read_only)])]


class _Reader:
    def __init__(self, shelf: Shelf) -> None:
        self.lessons = RecordFolder(shelf.place.root, shelf.folder, MARKDOWN, parse_lesson)
        self.evidence = _evidence_in(shelf.place.root, shelf.evidence_folder)
        self._last: tuple[tuple[object, ...], Contents] | None = None

    def read(self, shelf: Shelf) -> Contents:
        sources, last = (self.lessons.read(), self.evidence.read(), shelf.legacy()), self._last
        if last is None or any(old is not new for old, new in zip(last[0], sources, strict=True)):
            last = self._last = sources, _contents(shelf, *sources)
        return last[1]


def _contents(
    shelf: Shelf, texts: Records[LessonText], records: Records[Evidence], legacy: Legacy
) -> Contents:
    evidence: dict[str, dict[str, Evidence]] = defaultdict(dict)
    for name, record in records.found.items():
        evidence[record.lesson][name] = record
    entries = identify(shelf.folder, texts.found.values(), legacy.lessons, records.found.values())
    where = f"In {shelf.place.root}: " if shelf.is_library else ""
    damaged = [where + one for one in (*texts.damaged, *records.damaged, *legacy.damaged)]
    return Contents(entries, dict(evidence), legacy, damaged)


def _evidence_in(root: Path, folder: str) -> RecordFolder[Evidence]:
    return RecordFolder(root, folder, (".json",), partial(parse_record, Evidence))


@lru_cache(maxsize=4)
def _reader(root: Path, is_library: bool) -> _Reader:
    return _Reader(Shelf(Workspace(root), is_library))

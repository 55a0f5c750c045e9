"""A store's lessons by the features of their cues, cached on disk: a new process need read none of them."""

import hashlib
import marshal
import sqlite3
import sys
import time
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from hexacore import __version__
from hexacore.memory.front_matter import stack_key
from hexacore.memory.lessons.identity import Card
from hexacore.memory.lessons.marks import Mark, evidence_mark, marks_of
from hexacore.memory.lessons.relevance import Features, fit, size_asked
from hexacore.memory.lessons.store import LessonStore
from hexacore.models.errors import HexaCoreError
from hexacore.models.lessons import ANY_STACK
from hexacore.models.text import sendable
from hexacore.workspace.disk import is_settled, write_atomically

_FILE, _JOURNAL = ("cache", "lessons.db"), ("cache", "lessons.db-journal")
_LAYOUT = 2
_POSTINGS_PER_RUN, _CUES_PER_RUN = 15_000, 75
_STILL_RARE = 50
_WAIT_SECONDS = 2


class DamagedIndexError(HexaCoreError):
    """The index has been deleted, so that the next one to open it builds it anew."""


class State:
    """A store as it is now."""

    def __init__(self, store: LessonStore) -> None:
        started = time.time_ns()
        self.made_by = f"{__version__} {_LAYOUT}"
        self.marks, evidence = marks_of(store), evidence_mark(store)
        self.files, self.evidence = hashlib.sha256(marshal.dumps(self.marks, 2)).hexdigest(), repr(evidence)
        self._started, self._evidence = started, evidence

    @cached_property
    def young(self) -> set[Mark]:
        """Those that could still change without getting another mark."""
        return {mark for mark in self.marks if not is_settled(mark[:2], self._started)}

    @property
    def trusted(self) -> tuple[str, str]:
        """`files` and `evidence`, each empty while a change might not show in it."""
        is_evidence_settled = is_settled(self._evidence[:2], self._started)
        return "" if self.young else self.files, self.evidence if is_evidence_settled else ""


@dataclass(frozen=True)
class Index:
    store: LessonStore
    database: sqlite3.Connection

    def card(self, lesson_id: str) -> Card | None:
        row = self.database.execute("SELECT card FROM cards WHERE id = ?", (sendable(lesson_id),)).fetchone()
        return Card.from_bytes(row[0]) if row else None

    def has_twin(self, card: Card) -> bool:
        """Whether a lesson of the library came from this project, or says what one of its own says."""
        marks = (sendable(card.id), card.digest)
        return bool(self.database.execute("SELECT 1 FROM twins WHERE mark IN (?, ?)", marks).fetchone())

    def fitting(self, query: Features, stack: str | None, share: float) -> dict[str, float]:
        """Each lesson's fit. `share` is this query's part of the effort that one run may cost."""
        words = [one for one in query if " " not in one][:400]
        postings: dict[str, array[int]] = defaultdict(lambda: array("I"))
        for term, owner, packed in self._rows("postings", "term", words):
            if stack is None or owner in (stack_key(stack), ANY_STACK):
                postings[term].frombytes(packed)
        hits: Counter[int] = Counter()
        spent = 0
        for numbers in sorted(postings.values(), key=len):
            if spent > _POSTINGS_PER_RUN * share:
                break
            hits.update(numbers)
            spent += len(numbers)
        rarity = {term: max(0.5, min(1, _STILL_RARE / len(one)) ** 0.2) for term, one in postings.items()}
        best = [number for number, _ in hits.most_common(max(15, round(_CUES_PER_RUN * share)))]
        fits: dict[str, float] = {}
        asked = size_asked(query)
        for _, lesson_id, _, cue, size in self._rows("cues", "number", best):
            if score := fit(query, cue.split("\n"), (asked, size), rarity):
                fits[lesson_id] = max(score, fits.get(lesson_id, 0))
        return fits

    def _rows(self, table: str, column: str, values: Sequence[str | int]) -> sqlite3.Cursor:
        places = ",".join("?" * len(values))
        return self.database.execute(f"SELECT * FROM {table} WHERE {column} IN ({places})", values)


@contextmanager
def open_index(store: LessonStore) -> Iterator[Index | None]:
    """None for a store without lessons."""
    if not (state := State(store)).marks:
        yield None
        return
    with closing(_saved(store, state) or _rebuilt(store, state)) as database:
        try:
            yield Index(store, database)
            return
        except sqlite3.DatabaseError:
            pass
    if store.workspace.read_only:
        raise HexaCoreError(f"{store.shown(store.name(*_FILE))} is damaged; delete it.")
    store.writable(*_FILE, committed=False).unlink(missing_ok=True)
    raise DamagedIndexError("The index of lessons was damaged, and will be built anew; try again.")


def _saved(store: LessonStore, state: State) -> sqlite3.Connection | None:
    """Up to date, in a transaction that keeps it as it is. None if it is absent, damaged, foreign or busy."""
    database = None
    with suppress(OSError, HexaCoreError, sqlite3.Error, TypeError, ValueError):
        path, _ = store.workspace.readable(_local(store, _FILE), sys.maxsize), _local(store, _JOURNAL)
        address = f"{path.as_uri()}?mode={'ro' if store.workspace.read_only else 'rw'}"
        database = sqlite3.connect(address, timeout=_WAIT_SECONDS, isolation_level=None, uri=True)
        database.executescript("PRAGMA synchronous = OFF; BEGIN")
        made_by, *marks = database.execute("SELECT made_by, files, evidence FROM about").fetchone()
        if made_by == state.made_by and marks == [state.files, state.evidence]:
            return database
        from hexacore.memory.lessons.indexing import shares_a_file, update

        if made_by == state.made_by and shares_a_file(database, state):
            database.rollback()
            if store.workspace.read_only:
                with closing(database) as saved:
                    saved.backup(database := sqlite3.connect(":memory:", isolation_level=None))
            database.execute("BEGIN IMMEDIATE")
            update(database, store, state)
            database.commit()
            database.execute("BEGIN")
            return database
    if database:
        database.close()
    return None


def _rebuilt(store: LessonStore, state: State) -> sqlite3.Connection:
    from hexacore.memory.lessons.indexing import built

    database = built(store, state)
    if not store.workspace.read_only:
        with suppress(OSError, HexaCoreError):
            # SQLite would apply an old file's journal to the new one.
            _local(store, _JOURNAL).unlink(missing_ok=True)
            write_atomically(store.writable(*_FILE, committed=False), database.serialize())
    return database


def _local(store: LessonStore, parts: tuple[str, ...]) -> Path:
    return store.workspace.resolve(store.name(*parts)) if store.is_library else store.workspace.state(*parts)

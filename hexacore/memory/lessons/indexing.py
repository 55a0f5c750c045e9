"""Bringing an index up to date. Only the files that changed are read, and only their rows are rewritten."""

import json
import sqlite3
from array import array
from collections import defaultdict
from collections.abc import Collection, Iterable

from hexacore.memory.lessons.identity import Entry, claims, identify, key_of
from hexacore.memory.lessons.index import State
from hexacore.memory.lessons.marks import Mark, evidence_keys
from hexacore.memory.lessons.relevance import cues, size_of
from hexacore.memory.lessons.score import copies_of
from hexacore.memory.lessons.store import LessonStore
from hexacore.memory.lessons.text import LessonText
from hexacore.models.text import sendable

# A file's name is stored as `ascii` gives it, since it need not be valid Unicode.
_TABLES = """
CREATE TABLE about (made_by TEXT, files TEXT, evidence TEXT, is_entangled INTEGER, strays TEXT);
CREATE TABLE marks (mark TEXT PRIMARY KEY, file TEXT) WITHOUT ROWID;
CREATE TABLE texts (file TEXT PRIMARY KEY, text TEXT);
CREATE TABLE claims (id TEXT, file TEXT, PRIMARY KEY (id, file)) WITHOUT ROWID;
CREATE INDEX claims_by_file ON claims (file);
CREATE TABLE cards (id TEXT PRIMARY KEY, file TEXT, card TEXT);
CREATE INDEX cards_by_file ON cards (file);
CREATE TABLE keys (id TEXT, key TEXT, is_nameless INTEGER, PRIMARY KEY (id, key)) WITHOUT ROWID;
CREATE TABLE twins (mark TEXT, id TEXT);
CREATE INDEX twins_by_mark ON twins (mark);
CREATE INDEX twins_by_id ON twins (id);
CREATE TABLE cues (number INTEGER PRIMARY KEY, id TEXT, stack TEXT, features TEXT, size REAL);
CREATE INDEX cues_by_id ON cues (id);
CREATE TABLE postings (term TEXT, stack TEXT, cues BLOB, PRIMARY KEY (term, stack)) WITHOUT ROWID;
"""


def built(store: LessonStore, state: State) -> sqlite3.Connection:
    """A new one, in memory."""
    database = sqlite3.connect(":memory:", isolation_level=None)
    database.executescript(f"{_TABLES} BEGIN; INSERT INTO about VALUES ('', '', '', 0, '');")
    update(database, store, state)
    database.commit()
    return database


def shares_a_file(database: sqlite3.Connection, state: State) -> bool:
    """One that came with a clone does not, since nobody chooses a file's change time."""
    asked = "SELECT 1 FROM marks WHERE mark = ?"
    return any(database.execute(asked, (_spelled(mark),)).fetchone() for mark in state.marks)


def update(database: sqlite3.Connection, store: LessonStore, state: State) -> None:
    """Within the caller's transaction."""
    files, was_entangled, known = database.execute("SELECT files, is_entangled, strays FROM about").fetchone()
    changed, legacy_changed = ({}, False) if files == state.files else _read_changes(database, store, state)
    legacy = store.legacy().lessons
    # The Node.js HexaCore's ids and ownerless evidence go to whichever of all the files fits them best.
    is_entangled = bool(legacy or was_entangled)
    if not is_entangled:
        related = _related(database, changed)
        entries = identify(store.folder, _texts(database, related, changed), [], ())
        _replace_lessons(database, related, entries, changed)
    strays = _strays(database, store)
    may_adopt = strays and database.execute("SELECT 1 FROM keys WHERE is_nameless").fetchone()
    if (is_entangled or may_adopt) and (changed or legacy_changed or strays != known):
        everything = {file for (file,) in database.execute("SELECT file FROM texts")} | changed.keys()
        texts = _texts(database, everything, changed)
        entries = identify(store.folder, texts, legacy, ())
        owned = {key_of(one) for entry in entries.values() for one in entry.card.ids}
        is_entangled = bool(legacy)
        if evidence_keys(store) - owned and not all(one.has_own_id for one in entries.values()):
            entries, is_entangled = identify(store.folder, texts, legacy, store.all_evidence()), True
        _replace_lessons(database, everything, entries, changed)
        strays = _strays(database, store)
    about = state.made_by, *state.trusted, is_entangled, strays
    database.execute(
        "UPDATE about SET made_by = ?, files = ?, evidence = ?, is_entangled = ?, strays = ?", about
    )


def _spelled(mark: Mark) -> str:
    return "%d %d %d %a" % mark  # noqa: UP031  # Twice as quick as an f-string, and there are thousands.


def _read_changes(
    database: sqlite3.Connection, store: LessonStore, state: State
) -> tuple[dict[str, LessonText | None], bool]:
    """The files that say something else now, and whether `learning.json` may. None for one that is gone."""
    before = dict(database.execute("SELECT * FROM marks"))
    unknown = [mark for mark in state.marks if before.pop(_spelled(mark), None) is None]
    names = {mark: f"{store.folder}/{mark[3]}" if mark[3] else "" for mark in unknown}
    database.executemany("DELETE FROM marks WHERE mark = ?", zip(before))
    # One that could still change without getting another mark is stored so that it is read again.
    rows = [(_spelled(mark) + "?" * (mark in state.young), ascii(name)) for mark, name in names.items()]
    database.executemany("INSERT INTO marks VALUES (?, ?)", rows)
    read = {ascii(name): text for name, text in store.texts_named(filter(None, names.values())).items()}
    files, changed = {*before.values(), *(file for _, file in rows)}, dict[str, LessonText | None]()
    for file in files:
        x = read.get(file)
        row = x and (json.dumps([x.name, x.front, x.body, x.fields, x.title, x.sections, x.rest]),)
        if row == database.execute("SELECT text FROM texts WHERE file = ?", (file,)).fetchone():
            continue
        changed[file] = x
        database.execute("DELETE FROM texts WHERE file = ?", (file,))
        if x and row:
            database.execute("INSERT INTO texts VALUES (?, ?)", (file, *row))
            # Earlier claims stay, since giving one up affects the same files as making it.
            claimed = [(sendable(one), file) for one in claims(store.folder, x)]
            database.executemany("REPLACE INTO claims VALUES (?, ?)", claimed)
    return changed, ascii("") in files


def _related(database: sqlite3.Connection, files: Iterable[str]) -> set[str]:
    """With the files that they can change the identity of, by a merge or a copy."""
    found = set(waiting := list(files))
    asked = "SELECT DISTINCT other.file FROM claims own JOIN claims other USING (id) WHERE own.file = ?"
    while waiting:
        new = {file for (file,) in database.execute(asked, (waiting.pop(),))} - found
        found |= new
        waiting += new
    return found


def _texts(
    database: sqlite3.Connection, files: Iterable[str], changed: dict[str, LessonText | None]
) -> list[LessonText]:
    texts = []
    for file in files:
        if text := changed.get(file):
            texts.append(text)
        elif row := database.execute("SELECT text FROM texts WHERE file = ?", (file,)).fetchone():
            texts.append(LessonText(*json.loads(row[0])))
    return sorted(texts, key=lambda text: text.name)


def _strays(database: sqlite3.Connection, store: LessonStore) -> str:
    """Evidence under an unknown id, as a merge brings it for a lesson that was renamed meanwhile."""
    known = (key for (key,) in database.execute("SELECT key FROM keys"))
    return ascii(sorted(strays)) if (strays := evidence_keys(store).difference(known)) else ""


def _replace_lessons(
    database: sqlite3.Connection, files: Iterable[str], entries: dict[str, Entry], changed: Collection[str]
) -> None:
    """`entries` take the place of the lessons that these files were."""
    asked = "SELECT id, card FROM cards WHERE file = ?"
    outdated = dict(row for file in files for row in database.execute(asked, (file,)))
    new = {}
    for entry in entries.values():
        lesson_id, file, card = (
            sendable(entry.card.id),
            ascii(entry.card.file),
            json.dumps(entry.card.model_dump()),
        )
        if file in changed or outdated.get(lesson_id) != card:
            new[lesson_id, file, card] = entry
        else:
            del outdated[lesson_id]
    postings = _Postings(database)
    postings.drop(outdated)
    for table in ("cards", "keys", "twins", "cues"):
        database.executemany(f"DELETE FROM {table} WHERE id = ?", zip(outdated))
    database.executemany("REPLACE INTO cards VALUES (?, ?, ?)", new)
    for (lesson_id, _, _), entry in new.items():
        keys = [(lesson_id, key_of(one), not entry.has_own_id) for one in entry.card.ids]
        database.executemany("REPLACE INTO keys VALUES (?, ?, ?)", keys)
        twins = [(sendable(mark), lesson_id) for mark in (entry.card.digest, *copies_of(entry))]
        database.executemany("INSERT INTO twins VALUES (?, ?)", twins)
        for cue in () if entry.card.merged_into else cues(entry):
            postings.add(lesson_id, sendable(entry.card.stack), cue)
    postings.save()


class _Postings(dict[tuple[str, str], "array[int]"]):
    """The cues that have a term, by term and stack. Each list is loaded when it is first changed."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def __missing__(self, key: tuple[str, str]) -> "array[int]":
        row = self._database.execute("SELECT cues FROM postings WHERE term = ? AND stack = ?", key).fetchone()
        return self.setdefault(key, array("I", row[0] if row else b""))

    def drop(self, lesson_ids: Iterable[str]) -> None:
        dropped: dict[tuple[str, str], set[int]] = defaultdict(set)
        for one in lesson_ids:
            for number, _, stack, cue, _ in self._database.execute("SELECT * FROM cues WHERE id = ?", (one,)):
                for term in cue.split("\n"):
                    if " " not in term:
                        dropped[term, stack].add(number)
        for key, numbers in dropped.items():
            self[key] = array("I", [one for one in self[key] if one not in numbers])

    def add(self, lesson_id: str, stack: str, cue: tuple[str, ...]) -> None:
        row = lesson_id, stack, "\n".join(cue), size_of(cue)
        number = self._database.execute("INSERT INTO cues VALUES (NULL, ?, ?, ?, ?)", row).lastrowid or 0
        for term in cue:
            if " " not in term:
                self[term, stack].append(number)

    def save(self) -> None:
        kept = ((*key, one.tobytes()) for key, one in self.items() if one)
        self._database.executemany("REPLACE INTO postings VALUES (?, ?, ?)", kept)
        emptied = [key for key, one in self.items() if not one]
        self._database.executemany("DELETE FROM postings WHERE term = ? AND stack = ?", emptied)

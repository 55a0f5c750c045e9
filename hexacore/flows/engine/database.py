"""Detecting damage to the engine's database, and setting it aside. It holds only the UI's history."""

import sqlite3
import struct
from contextlib import closing, suppress
from pathlib import Path

from hexacore.flows.engine.state import engine_home

# SQLite's file format: the magic words, the page size and, at byte 28, the number of pages.
_HEADER = struct.Struct(">16sH10xI")
_MAGIC = b"SQLite format 3\0"
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_IOERR_SHORT_READ")


def path() -> Path:
    return engine_home() / "prefect" / "prefect.db"


def is_damaged(*, in_use: bool) -> bool:
    """Return whether the database is damaged.

    One in use is checked before every flow, so it is read through only if it looks cut short. The engine's
    own process must not call this, since closing the file would give up SQLite's locks on it.
    """
    if not path().exists():
        return in_use
    with path().open("rb") as file:
        header = file.read(_HEADER.size)
    if _damage_marker().exists() or len(header) < _HEADER.size or not header.startswith(_MAGIC):
        return True
    _, page_size, pages = _HEADER.unpack(header)
    if in_use and path().stat().st_size >= page_size * pages:
        return False
    try:
        with closing(sqlite3.connect(path())) as database:
            return bool(database.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok")
    except sqlite3.Error as error:
        return shows_damage(error)


def shows_damage(error: BaseException | None, *, migrating: bool = False) -> bool:
    """Return whether an error means damage, even if SQLAlchemy wrapped it. A full disk or a lock is none.

    A migration fails on what an interrupted one has left, or on what a newer Prefect has written.
    """
    if migrating and "Can't locate revision" in str(error):
        return True
    while error and not isinstance(error, sqlite3.Error):
        error = error.__cause__
    name = getattr(error, "sqlite_errorname", "")
    if name == "SQLITE_ERROR":
        return migrating or str(error).startswith("no such table")
    return name.startswith(_DAMAGE)


def mark_damaged() -> None:
    """Tell the process that starts the next engine to set the database aside."""
    _damage_marker().touch()


def set_aside() -> str:
    """Move the database away, and return what to tell the user. Only the last damaged one is kept."""
    kept = path().with_name("prefect.db.damaged")
    for journal in ("-wal", "-shm", "-journal"):
        path().with_name(path().name + journal).unlink(missing_ok=True)
    with suppress(FileNotFoundError):
        path().replace(kept)
    _damage_marker().unlink(missing_ok=True)
    return (
        f"The engine's database was damaged, so the UI's history starts again (the old file is {kept}); "
        "your files, plans, runs and checkpoints are untouched."
    )


def _damage_marker() -> Path:
    return engine_home() / "damaged"

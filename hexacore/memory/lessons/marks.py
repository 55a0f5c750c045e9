"""What tells, without reading a lesson, that a store is no longer as it was indexed."""

import os
from contextlib import suppress
from pathlib import Path

from hexacore.memory.json_records import MARKDOWN
from hexacore.memory.lessons.store import LessonStore
from hexacore.workspace.paths import inside
from hexacore.workspace.records import MAX_FOLDER_DEPTH, _entries

Mark = tuple[int, int, int, str]
"""A file's two times, its size, and its name on the store. The name is empty for `learning.json`."""


def marks_of(store: LessonStore) -> list[Mark]:
    """Empty for a store without lessons."""
    folder = _place_of(store, store.folder)
    marks = _marks(str(folder), "") if folder else []
    with suppress(OSError):
        if marks and (legacy := _place_of(store, store.name("learning.json"))):
            status = legacy.stat()
            marks.append((status.st_mtime_ns, status.st_ctime_ns, status.st_size, ""))
    return marks


def evidence_mark(store: LessonStore) -> Mark:
    """It changes when a lesson gets its first evidence."""
    with suppress(OSError):
        if folder := _place_of(store, store.evidence_folder):
            status = folder.stat()
            return status.st_mtime_ns, status.st_ctime_ns, status.st_nlink, ""
    return 0, 0, 0, ""


def evidence_keys(store: LessonStore) -> set[str]:
    with suppress(OSError):
        if folder := _place_of(store, store.evidence_folder):
            return {name for name in os.listdir(folder) if name[0] != "."}
    return set()


def _place_of(store: LessonStore, name: str) -> Path | None:
    return inside(store.workspace.root, store.workspace.root / name)


def _marks(folder: str, prefix: str) -> list[Mark]:
    """This loop is most of what a red run pays."""
    marks = []
    with suppress(OSError), _entries(folder) as entries:
        for entry in entries:
            name = entry.name
            if entry.is_dir(follow_symlinks=False):
                if prefix.count("/") < MAX_FOLDER_DEPTH:
                    marks += _marks(os.path.join(folder, name), f"{prefix}{name}/")
            elif name.lower().endswith(MARKDOWN):
                try:
                    status = entry.stat()
                except OSError:
                    continue
                marks.append((status.st_mtime_ns, status.st_ctime_ns, status.st_size, prefix + name))
    return marks

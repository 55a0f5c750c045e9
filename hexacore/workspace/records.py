"""A folder of small files that people edit and merge. Each is parsed once, and again when it changes."""

import json
import os
import re
import stat
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from hexacore.models.base import Model
from hexacore.models.errors import HexaCoreError, explain
from hexacore.workspace.disk import Signature, is_settled, read_text, signature, write_atomically
from hexacore.workspace.masking import masked
from hexacore.workspace.paths import Workspace, inside

T = TypeVar("T")
D = TypeVar("D")

MAX_RECORD_BYTES = 2_000_000
MAX_FOLDER_DEPTH = 50
_CONFLICT = re.compile(r"^<{7} .*?^={7}$.*?^>{7} ", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True, eq=False)  # Compared by identity, so that it can be a cache's key.
class Records(Generic[T]):
    found: dict[str, T]
    """By path, relative to the folder's root, sorted."""
    damaged: list[str]
    """A sentence for each file that could not be read. It names the file."""
    _derived: dict[object, Any] = field(default_factory=dict, compare=False, repr=False)

    def derive(self, work: Callable[[dict[str, T]], D]) -> D:
        """What a function makes of `found`, kept until a file changes."""
        if work not in self._derived:
            self._derived[work] = work(self.found)
        derived: D = self._derived[work]
        return derived


class _Known(NamedTuple, Generic[T]):
    text: str
    value: T | HexaCoreError


class RecordFolder(Generic[T]):
    """`parse` takes a file's name and text, and raises HexaCoreError or ValueError for a damaged one."""

    def __init__(
        self, root: Path, folder: str, suffixes: tuple[str, ...], parse: Callable[[str, str], T]
    ) -> None:
        self._root, self._folder, self._suffixes, self._parse = root, folder, suffixes, parse
        self._lock = threading.Lock()
        self._known: dict[str, _Known[T]] = {}
        self._trusted: dict[str, Signature] = {}
        """Of the files that can't change without their signature changing. Newer ones can."""
        self._records: Records[T] = Records({}, [])

    def read(self) -> Records[T]:
        """The same object for as long as no file changes, so that what is derived from it can be kept."""
        with self._lock:
            started = time.time_ns()
            marks: dict[str, Signature] = (
                {self._folder: ()} if self._leads_out() else self._marks(self._folder)
            )
            if marks != self._trusted or len(marks) != len(self._known):
                self._refresh(marks, started)
            return self._records

    def _leads_out(self) -> bool:
        return not inside(self._root, self._root / self._folder)

    def _marks(self, folder: str) -> dict[str, Signature]:
        """Empty for a file that can't be looked at. This loop is most of what a warm `read` costs."""
        if folder.count("/") > MAX_FOLDER_DEPTH:
            return {folder: ()}
        marks: dict[str, Signature] = {}
        with suppress(FileNotFoundError, NotADirectoryError), _entries(f"{self._root}/{folder}") as entries:
            for entry in entries:
                if (name := entry.name)[0] == ".":
                    continue
                if entry.is_dir(follow_symlinks=False):
                    marks |= self._marks(f"{folder}/{name}")
                elif name.lower().endswith(self._suffixes):
                    try:
                        marks[f"{folder}/{name}"] = signature(entry.stat())
                    except OSError:
                        marks[f"{folder}/{name}"] = ()
        return marks

    def _refresh(self, marks: dict[str, Signature], started: int) -> None:
        leads_out = self._leads_out()
        known = {name: self._known[name] for name, mark in marks.items() if self._trusted.get(name) == mark}
        trusted = {name: marks[name] for name in known}
        changed = marks.keys() != self._known.keys()
        for name in marks.keys() - known.keys():
            old = self._known.get(name)
            try:
                text = self._text(self._root / name, leads_out)
            except (OSError, HexaCoreError) as error:
                known[name] = _Known("", HexaCoreError(f"{name} was not read: {explain(error)}"))
            else:
                known[name] = (
                    old if old and text and old.text == text else _Known(text, self._parsed(name, text))
                )
                if marks[name] and is_settled(marks[name], started):
                    trusted[name] = marks[name]
            changed = changed or known[name] is not old
        if changed:
            values = {name: known[name].value for name in sorted(known)}
            self._records = Records(
                {name: one for name, one in values.items() if not isinstance(one, HexaCoreError)},
                [str(one) for one in values.values() if isinstance(one, HexaCoreError)],
            )
        self._known, self._trusted = known, trusted

    def _text(self, path: Path, leads_out: bool) -> str:
        status = path.lstat()
        if stat.S_ISDIR(status.st_mode) and not leads_out:
            raise HexaCoreError(f"folders may be nested {MAX_FOLDER_DEPTH} deep at most; flatten them.")
        if stat.S_ISLNK(status.st_mode) and inside(self._root, path):
            status = path.stat()
        if leads_out or not stat.S_ISREG(status.st_mode):
            raise HexaCoreError(f"it is no file, or leads outside the workspace {self._root}; replace it.")
        if status.st_size > MAX_RECORD_BYTES:
            raise HexaCoreError(f"it is over the limit of {MAX_RECORD_BYTES:,} bytes; split it.")
        return read_text(path)

    def _parsed(self, name: str, text: str) -> T | HexaCoreError:
        if "\0" in text:
            return HexaCoreError(f"{name} is not UTF-8 text; save it as UTF-8.")
        if "<<<<<<< " in text and _CONFLICT.search(text):
            return HexaCoreError(f"{name} holds a merge conflict; resolve it.")
        try:
            return self._parse(name, text)
        except HexaCoreError as error:
            return error
        except (ValueError, RecursionError):
            return HexaCoreError(f"{name} is damaged; mend it, or restore it from git.")


def as_json(data: dict[str, Any]) -> bytes:
    """Return a record's JSON. Accents stay readable, since people review these files."""
    return json.dumps(data, indent=2, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"


def write_record(workspace: Workspace, path: Path, record: Model, *, sync: bool = False) -> None:
    """Save a record as JSON, with its secrets masked."""
    write_atomically(path, as_json(masked(workspace, record).model_dump()), sync=sync)


@contextmanager
def _entries(folder: str) -> Iterator[Iterator[os.DirEntry[str]]]:
    """Through a descriptor where there are such, so that the folder's path is not walked for each file."""
    with ExitStack() as stack:
        place: str | int = folder
        if sys.platform != "win32":
            place = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
            stack.callback(os.close, place)
        yield stack.enter_context(os.scandir(place))

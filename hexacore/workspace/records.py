"""Reading and writing records: the small files, such as plans and lessons, that people commit and edit.

Each is parsed once, and again when it changes.
"""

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
from functools import lru_cache, partial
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
    """The parsed files of a folder."""

    found: dict[str, T]
    """By path, relative to the folder's root, sorted."""
    damaged: list[str]
    """A sentence for each file that could not be read. It names the file."""
    _derived: dict[object, Any] = field(default_factory=dict, compare=False, repr=False)

    def derive(self, work: Callable[[dict[str, T]], D]) -> D:
        """Return `work(found)`, which is cached until a file changes."""
        if work not in self._derived:
            self._derived[work] = work(self.found)
        derived: D = self._derived[work]
        return derived


class _CachedRecord(NamedTuple, Generic[T]):
    text: str
    value: T | HexaCoreError


class RecordFolder(Generic[T]):
    """A cached reader of one folder.

    `parse` takes a file's name and text, and raises HexaCoreError or ValueError for a damaged one.
    """

    def __init__(
        self, root: Path, folder: str, suffixes: tuple[str, ...], parse: Callable[[str, str], T]
    ) -> None:
        self._root, self._folder, self._suffixes, self._parse = root, folder, suffixes, parse
        self._lock = threading.Lock()
        self._known: dict[str, _CachedRecord[T]] = {}
        self._trusted: dict[str, Signature] = {}
        """The files that can't change without their signature changing. Very new ones can."""
        self._records: Records[T] = Records({}, [])

    def read(self) -> Records[T]:
        """Return the records: the same object until a file changes, so that what it derived is kept."""
        with self._lock:
            started = time.time_ns()
            signatures: dict[str, Signature] = (
                {self._folder: ()} if self._leads_out() else self._signatures(self._folder)
            )
            if signatures != self._trusted or len(signatures) != len(self._known):
                self._refresh(signatures, started)
            return self._records

    def _leads_out(self) -> bool:
        return not inside(self._root, self._root / self._folder)

    def _signatures(self, folder: str) -> dict[str, Signature]:
        """Return each file's signature, which is empty if it is unknown. This is most of a warm `read`."""
        if folder.count("/") > MAX_FOLDER_DEPTH:
            return {folder: ()}
        signatures: dict[str, Signature] = {}
        with suppress(FileNotFoundError, NotADirectoryError), _entries(f"{self._root}/{folder}") as entries:
            for entry in entries:
                if (name := entry.name)[0] == ".":
                    continue
                try:
                    if entry.is_dir(follow_symlinks=False):
                        signatures |= self._signatures(f"{folder}/{name}")
                    elif name.lower().endswith(self._suffixes):
                        signatures[f"{folder}/{name}"] = signature(entry.stat())
                except OSError:
                    signatures[f"{folder}/{name}"] = ()
        return signatures

    def _refresh(self, signatures: dict[str, Signature], started: int) -> None:
        """Read the files that may have changed, and replace the records if any has."""
        leads_out = self._leads_out()
        trusted = {name: seen for name, seen in signatures.items() if self._trusted.get(name) == seen}
        known = {name: self._known[name] for name in trusted}
        has_changed = signatures.keys() != self._known.keys()
        for name in signatures.keys() - trusted.keys():
            try:
                known[name] = self._reread(name, leads_out)
            except (OSError, HexaCoreError) as error:
                known[name] = _CachedRecord("", HexaCoreError(f"{name} was not read: {explain(error)}"))
            else:
                if signatures[name] and is_settled(signatures[name], started):
                    trusted[name] = signatures[name]
            has_changed |= known[name] is not self._known.get(name)
        if has_changed:
            self._records = _as_records({name: known[name].value for name in sorted(known)})
        self._known, self._trusted = known, trusted

    def _reread(self, name: str, leads_out: bool) -> _CachedRecord[T]:
        """Read a file, and parse it only if its text is new."""
        text, old = self._text(self._root / name, leads_out), self._known.get(name)
        return old if old and text and old.text == text else _CachedRecord(text, self._parsed(name, text))

    def _text(self, path: Path, leads_out: bool) -> str:
        status = path.lstat()
        if stat.S_ISDIR(status.st_mode) and not leads_out:
            with _entries(str(path)):  # A folder that can't be listed raises its own error.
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


def read_folder(
    root: Path, folder: str, suffixes: tuple[str, ...], parse: Callable[..., T], *leading: object
) -> Records[T]:
    """Read a folder with a cached `RecordFolder`. `parse` takes `leading`, then a file's name and text."""
    return _cached_folder(root, folder, suffixes, parse, *leading).read()


@lru_cache(maxsize=128)
def _cached_folder(
    root: Path, folder: str, suffixes: tuple[str, ...], parse: Callable[..., Any], *leading: object
) -> RecordFolder[Any]:
    return RecordFolder(root, folder, suffixes, partial(parse, *leading))


def as_json(data: dict[str, Any]) -> bytes:
    """Return a record's JSON. Accents stay readable, since people review these files."""
    return json.dumps(data, indent=2, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"


def write_record(workspace: Workspace, path: Path, record: Model, *, sync: bool = False) -> None:
    """Save a record as JSON, with its secrets masked."""
    write_atomically(path, as_json(masked(workspace, record).model_dump()), sync=sync)


def _as_records(values: dict[str, T | HexaCoreError]) -> Records[T]:
    found = {name: value for name, value in values.items() if not isinstance(value, HexaCoreError)}
    return Records(found, [str(value) for name, value in values.items() if name not in found])


@contextmanager
def _entries(folder: str) -> Iterator[Iterator[os.DirEntry[str]]]:
    """Scan a folder, through a descriptor if possible, so that its path is not walked for each file."""
    with ExitStack() as stack:
        place: str | int = folder
        if sys.platform != "win32":
            place = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
            stack.callback(os.close, place)
        yield stack.enter_context(os.scandir(place))

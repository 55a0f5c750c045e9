"""Syncing a scratch copy's folder with the list of files that it must hold, writing only what differs."""

import marshal
import os
import posixpath
import shutil
import stat
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from hexacore.copies.relocation import Relocation
from hexacore.workspace.checkpoints.trees import Item
from hexacore.workspace.context import Context
from hexacore.workspace.disk import (
    KERNEL_TICK_NS,
    Signature,
    list_folder,
    open_to_owner,
    remove_tree,
    signature,
    write_atomically,
)

_FORMAT = 2
_FASTEST_MARSHAL = 2  # Later versions look for objects that occur twice.
_LARGEST_RELOCATED_BYTES = 5_000_000
_SECOND_NS = 1_000_000_000

ReadFiles = Callable[[dict[str, Item]], Iterable[tuple[str, bytes]]]
"""Yields the path and the content of each of a snapshot's files."""

_last_saved: dict[Path, tuple[bytes, Any]] = {}
"""The record that this process saved last, so that a server need not parse it again."""


BorrowedKind = Literal["source", "installed", "built", "ignored"]
"""What a borrowed file is. This decides how old it looks to a build tool in the copy."""


class Borrowed(NamedTuple):
    """A real file. Its times and size are here so that a change makes it a different source."""

    path: str
    kind: BorrowedKind
    mode: int
    size: int
    modified_ns: int
    changed_ns: int

    @classmethod
    def of(cls, path: str, kind: BorrowedKind, status: os.stat_result) -> "Borrowed":
        return cls(path, kind, status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


class Link(NamedTuple):
    target: str


CopySource = Item | Borrowed | Link | bytes
"""What a file is made from. An `Item` is a snapshot's file."""


@dataclass
class CopyPlan:
    """The files that a copy must hold, and what each is made from.

    Paths are relative to the copy's top, and a folder's ends with `/`.
    """

    files: dict[str, CopySource] = field(default_factory=dict)
    folders: set[str] = field(default_factory=set)

    def add(self, path: str, source: CopySource) -> None:
        self.files[path] = source
        self.add_folder(path[: path.rfind("/") + 1])

    def add_folder(self, folder: str) -> None:
        while folder not in self.folders:
            self.folders.add(folder)
            folder = folder[: folder.rfind("/", 0, -1) + 1]


class Mirror:
    """The files of one copy, with a record of what each was made from and how it looked then.

    A file that no longer looks as recorded is written again. That repairs what a program changed, and also
    what a kill left behind, so the record is simply saved last.
    """

    def __init__(self, relocation: Relocation, record: Path) -> None:
        self._relocation, self._record = relocation, record
        self._last_run = record.with_name("last-run")
        self._prefix = os.path.join(relocation.copy, "")
        self._written: dict[str, tuple[object, Signature]] = {}
        self._long_ago_ns = time.time_ns() - 2 * _SECOND_NS
        """Before any source here was written. What the workspace built gets this time, to be built again."""
        with suppress(OSError, EOFError, ValueError, TypeError):
            header, long_ago_ns, written = _read_record(record)
            if header == self._header:
                self._long_ago_ns, self._written = long_ago_ns, dict(written)

    def update(
        self, context: Context, plan: CopyPlan, read_files: ReadFiles, is_build_output: Callable[[str], bool]
    ) -> None:
        """Make the folder match the plan. Build output stays for as long as it can't be stale."""
        missing, outputs = self._sweep(plan, is_build_output)
        removed = self._written.keys() - plan.files.keys()
        # Not every build tool deletes what it made from a file that is gone.
        is_new = not self._written
        if is_new or any(".git" not in path.split("/") for path in removed):
            for output in outputs:
                remove_tree(self._prefix + output)
        for path in removed:
            del self._written[path]
        if missing or removed:
            paths = list(self._write_all(context, missing, read_files))
            # Only now, since a build folder is known by the manifest beside it.
            ages = self._ages(missing, is_build_output, is_new=is_new)
            for path in paths:
                self._note(path, missing[path], ages.get(path))
            self._save()

    def note_run(self) -> None:
        """Record that a program has just run here, and may have built something."""
        self._last_run.touch()

    def is_intact(self, path: str) -> bool:
        """Return whether a file is still as it was written."""
        with suppress(OSError, KeyError):
            return self._written[path][1] == signature(os.lstat(self._prefix + path))
        return False

    @property
    def _header(self) -> tuple[int, str, str]:
        """What a record must start with. Files hold these two paths, so none is reused after a move."""
        return _FORMAT, str(self._relocation.real), str(self._relocation.copy)

    def _sweep(
        self, plan: CopyPlan, is_build_output: Callable[[str], bool]
    ) -> tuple[dict[str, CopySource], list[str]]:
        """Create the folders and delete all that is wrong. Return the missing files and the build output."""
        missing, outputs = dict(plan.files), []
        # Locals, because this loop is most of what an update costs.
        take, written = missing.pop, self._written.get
        for folder in sorted(plan.folders):
            for name, now in _statuses_in(self._prefix + folder):
                path = folder + name
                if (source := take(path, None)) is not None:
                    if written(path) == (source, signature(now)):
                        continue
                    missing[path] = source
                elif f"{path}/" in plan.folders:
                    continue
                elif is_build_output(path) and not stat.S_ISLNK(now.st_mode):
                    outputs.append(path)
                    continue
                remove_tree(self._prefix + path)
        return missing, outputs

    def _ages(
        self, files: dict[str, CopySource], is_build_output: Callable[[str], bool], *, is_new: bool
    ) -> dict[str, int]:
        """Return the modification times of the files that must not look new.

        A source looks new, also from an old snapshot, so that builds notice it. What the workspace built
        looks older than any source, so that it is built again. Other ignored files may be either: they
        look old until they change in the workspace.
        """

        @cache
        def is_output(folder: str) -> bool:
            # A snapshot holds build output where git does not ignore it.
            return bool(folder) and (is_build_output(folder) or is_output(posixpath.dirname(folder)))

        ages = {}
        for path, source in files.items():
            if isinstance(source, Borrowed) and source.kind != "source":
                has_changed = not is_new and (path not in self._written or self._written[path][0] != source)
                if source.kind == "installed":
                    ages[path] = source.modified_ns
                elif source.kind == "built" or not has_changed:
                    ages[path] = min(source.modified_ns, self._long_ago_ns)
            elif is_output(posixpath.dirname(path)):
                ages[path] = self._long_ago_ns
        return ages

    def _write_all(
        self, context: Context, files: dict[str, CopySource], read_files: ReadFiles
    ) -> Iterator[str]:
        """Write the files, and yield the path of each that is there."""
        stored = {}
        for path, source in files.items():
            context.raise_if_stopped()
            if isinstance(source, Item):
                stored[path] = source
                continue
            if isinstance(source, Link):
                os.symlink(source.target, self._prefix + path)
            elif isinstance(source, bytes):
                Path(self._prefix + path).write_bytes(source)
            elif not self._copy(path, source):
                continue
            yield path
        for path, content in read_files(stored):
            context.raise_if_stopped()
            if stat.S_ISLNK(stored[path].mode):
                os.symlink(self._relocation.link(path, os.fsdecode(content)), self._prefix + path)
            else:
                self._create(path, content, stored[path].mode)
            yield path

    def _copy(self, path: str, source: Borrowed) -> bool:
        """Copy a real file. Return False if it has just been deleted, or checks can't read it there."""
        try:
            if source.size > _LARGEST_RELOCATED_BYTES:
                shutil.copy(source.path, self._prefix + path)
            else:
                self._create(path, Path(source.path).read_bytes(), source.mode)
        except (FileNotFoundError, PermissionError):
            return False
        return True

    def _create(self, path: str, content: bytes, mode: int) -> None:
        content = self._relocation.content(path, content)
        self._wait_if_edit_could_be_missed(path, len(content))
        with open(self._prefix + path, "xb") as file:
            file.write(content)
        os.chmod(self._prefix + path, stat.S_IMODE(mode))

    def _wait_if_edit_could_be_missed(self, path: str, size: int) -> None:
        """Wait for the next second if a tool could miss the edit. Some go by size and whole seconds."""
        if path not in self._written or not self._last_run.exists():
            return
        modified_ns, _, earlier_size, _ = self._written[path][1]
        last_run_ns = self._last_run.stat().st_mtime_ns
        # If no program has seen the earlier file, the size that the tools remember is unknown.
        if size == earlier_size or modified_ns >= last_run_ns:
            wait_ns = (last_run_ns // _SECOND_NS + 1) * _SECOND_NS + KERNEL_TICK_NS - time.time_ns()
            if wait_ns > 0:
                time.sleep(min(wait_ns / _SECOND_NS, 1.1))

    def _note(self, path: str, source: CopySource, modified_ns: int | None) -> None:
        """Give a new file its time, and record it."""
        if modified_ns is not None and not os.path.islink(self._prefix + path):
            os.utime(self._prefix + path, ns=(modified_ns, modified_ns))
        # `marshal` takes no named tuple, and a plain one compares equal to it.
        plain = source if isinstance(source, bytes) else tuple(source)
        self._written[path] = plain, signature(os.lstat(self._prefix + path))

    def _save(self) -> None:
        record = self._header, self._long_ago_ns, dict(self._written)
        write_atomically(self._record, content := marshal.dumps(record, _FASTEST_MARSHAL))
        _last_saved.clear()
        _last_saved[self._record] = content, record
        # A write in the same tick of the file system's clock would leave a file's times as recorded.
        saved_ns = self._record.stat().st_ctime_ns
        for pause in (0, *[0.001] * 20, *[0.1] * 25):
            time.sleep(pause)
            os.utime(self._record)
            if self._record.stat().st_ctime_ns > saved_ns:
                break


def _read_record(path: Path) -> Any:
    content = path.read_bytes()
    saved, record = _last_saved.get(path, (None, None))
    return record if content == saved else marshal.loads(content)


def _statuses_in(folder: str) -> Iterable[tuple[str, os.stat_result]]:
    """Return each name in a folder of the copy with its status. The folder is made if it is missing."""
    names = _open_folder(folder)
    if os.stat not in os.supports_dir_fd:
        return [(name, os.lstat(folder + name)) for name in names]
    # A copy's paths are long, and this way the system resolves the folder's only once.
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        return zip(names, [os.lstat(name, dir_fd=descriptor) for name in names], strict=True)
    finally:
        os.close(descriptor)


def _open_folder(folder: str) -> Sequence[str]:
    """Return the names in a folder, after making sure that it is a real one which we may change."""
    path = folder[:-1]
    try:
        status = os.lstat(path)
    except FileNotFoundError:
        os.mkdir(path)
        return []
    if not stat.S_ISDIR(status.st_mode):
        os.unlink(path)
        os.mkdir(path)
        return []
    open_to_owner(path, status)
    return list_folder(path, status)

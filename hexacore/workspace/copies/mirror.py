"""Making a folder hold exactly the files that are wanted, by writing only those that differ."""

import marshal
import os
import posixpath
import shutil
import stat
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

from hexacore.workspace.context import Context
from hexacore.workspace.copies.relocation import Relocation
from hexacore.workspace.disk import write_atomically
from hexacore.workspace.listing import Signature, signature
from hexacore.workspace.trees import Item

_FORMAT = 1
_LARGEST_RELOCATED_BYTES = 5_000_000
_SECOND_NS = 1_000_000_000
_KERNEL_TICK_NS = 20_000_000


class Borrowed(NamedTuple):
    """A real file. Its times and size are here so that a change makes it a different source."""

    path: str
    mode: int
    size: int
    modified_ns: int
    changed_ns: int
    is_installed: bool

    @classmethod
    def of(cls, path: str, status: os.stat_result, *, is_installed: bool = False) -> "Borrowed":
        return cls(path, status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns, is_installed)


class Link(NamedTuple):
    target: str


Source = Item | Borrowed | Link | bytes
"""What a file is made from. An `Item` is a snapshot's file."""
ReadBlobs = Callable[[list[str]], Iterable[tuple[str, bytes]]]


@dataclass
class Plan:
    """What a copy must hold. Paths are relative to its top, and a folder's ends with `/`."""

    files: dict[str, Source] = field(default_factory=dict)
    folders: set[str] = field(default_factory=set)

    def add(self, path: str, source: Source) -> None:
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
            header, long_ago_ns, written = marshal.loads(record.read_bytes())
            if header == self._header:
                self._long_ago_ns, self._written = long_ago_ns, written

    def update(
        self, context: Context, plan: Plan, read_blobs: ReadBlobs, is_build_output: Callable[[str], bool]
    ) -> None:
        """Make the folder match the plan. Build output stays for as long as it can't be stale."""
        missing, outputs = self._sweep(plan, is_build_output)
        removed = self._written.keys() - plan.files.keys()
        # Not every build tool deletes what it made from a file that is gone.
        if not self._written or any(".git" not in path.split("/") for path in removed):
            for output in outputs:
                remove(self._prefix + output)
        for path in removed:
            del self._written[path]
        if missing or removed:
            try:
                self._write_all(context, {path: plan.files[path] for path in missing}, read_blobs)
                self._backdate_build_output(missing, is_build_output)
            finally:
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
        """Files hold these two paths, so none is reused after the workspace or the home has moved."""
        return _FORMAT, str(self._relocation.real), str(self._relocation.copy)

    def _sweep(self, plan: Plan, is_build_output: Callable[[str], bool]) -> tuple[list[str], list[str]]:
        """Create the folders and delete all that is wrong. Return the missing files and the build output."""
        intact: set[str] = set()
        outputs = []
        # Locals, because this loop is most of what an update costs.
        prefix, wanted, written, lstat = self._prefix, plan.files.get, self._written.get, os.lstat
        for folder in sorted(plan.folders):
            for name in _open_folder(prefix + folder):
                path = folder + name
                if (source := wanted(path)) is not None:
                    now = lstat(prefix + path)
                    if written(path) == (source, (now.st_mtime_ns, now.st_ctime_ns, now.st_size, now.st_ino)):
                        intact.add(path)
                        continue
                elif f"{path}/" in plan.folders:
                    continue
                elif is_build_output(path) and not os.path.islink(prefix + path):
                    outputs.append(path)
                    continue
                remove(prefix + path)
        return list(plan.files.keys() - intact), outputs

    def _write_all(self, context: Context, files: dict[str, Source], read_blobs: ReadBlobs) -> None:
        stored: dict[str, list[tuple[str, Item]]] = {}
        for path, source in files.items():
            context.raise_if_stopped()
            if isinstance(source, Item):
                stored.setdefault(source.id, []).append((path, source))
            elif isinstance(source, Borrowed):
                self._copy(path, source)
            elif isinstance(source, Link):
                os.symlink(source.target, self._prefix + path)
                self._note(path, source)
            else:
                self._create(path, source, 0o644)
                self._note(path, source)
        for blob, content in read_blobs(list(stored)):
            context.raise_if_stopped()
            for path, item in stored[blob]:
                if stat.S_ISLNK(item.mode):
                    os.symlink(self._relocation.link(path, os.fsdecode(content)), self._prefix + path)
                else:
                    relocated = self._relocation.content(path, content)
                    self._wait_if_edit_could_be_missed(path, len(relocated))
                    self._create(path, relocated, item.mode)
                self._note(path, item)

    def _create(self, path: str, content: bytes, mode: int) -> None:
        """Write a new file. Its time is now, also for an old snapshot, so that builds notice it."""
        with open(self._prefix + path, "xb") as file:
            file.write(content)
        os.chmod(self._prefix + path, stat.S_IMODE(mode))

    def _wait_if_edit_could_be_missed(self, path: str, size: int) -> None:
        """Wait for the next second if a tool could miss the edit. Python and Mix go by size and seconds."""
        if path in self._written and self._written[path][1][2] == size:
            with suppress(FileNotFoundError):
                last_run = self._last_run.stat().st_mtime_ns // _SECOND_NS
                wait_ns = (last_run + 1) * _SECOND_NS + _KERNEL_TICK_NS - time.time_ns()
                time.sleep(min(max(wait_ns / _SECOND_NS, 0), 1.1))

    def _copy(self, path: str, source: Borrowed) -> None:
        try:
            if source.size > _LARGEST_RELOCATED_BYTES:
                shutil.copy(source.path, self._prefix + path)
            else:
                self._create(
                    path, self._relocation.content(path, Path(source.path).read_bytes()), source.mode
                )
        except (FileNotFoundError, PermissionError):
            return  # It has just been deleted, or the checks can't read it in the workspace either.
        modified_ns = (
            source.modified_ns if source.is_installed else min(source.modified_ns, self._long_ago_ns)
        )
        os.utime(self._prefix + path, ns=(modified_ns, modified_ns))
        self._note(path, source)

    def _backdate_build_output(self, paths: list[str], is_build_output: Callable[[str], bool]) -> None:
        """A snapshot holds build output where git does not ignore it."""

        @cache
        def is_output(folder: str) -> bool:
            return bool(folder) and (is_build_output(folder) or is_output(posixpath.dirname(folder)))

        for path in paths:
            if (
                is_output(posixpath.dirname(path))
                and self.is_intact(path)
                and not os.path.islink(self._prefix + path)
            ):
                os.utime(self._prefix + path, ns=(self._long_ago_ns, self._long_ago_ns))
                self._written[path] = self._written[path][0], signature(os.lstat(self._prefix + path))

    def _note(self, path: str, source: Source) -> None:
        # `marshal` takes no named tuple, and a plain one compares equal to it.
        plain = source if isinstance(source, bytes) else tuple(source)
        self._written[path] = plain, signature(os.lstat(self._prefix + path))

    def _save(self) -> None:
        write_atomically(self._record, marshal.dumps((self._header, self._long_ago_ns, self._written)))
        # A write in the same tick of the file system's clock would leave a file's times as recorded.
        saved_ns = self._record.stat().st_ctime_ns
        for pause in (0, *[0.001] * 20, *[0.1] * 25):
            time.sleep(pause)
            os.utime(self._record)
            if self._record.stat().st_ctime_ns > saved_ns:
                break


def remove(path: str | Path) -> None:
    """Delete a file, a link or a whole folder, even a read-only one. No link is followed."""
    try:
        is_folder = stat.S_ISDIR(os.lstat(path).st_mode)
    except FileNotFoundError:
        return
    if is_folder:
        for name in _open_folder(os.path.join(path, "")):
            remove(os.path.join(path, name))
        os.rmdir(path)
        return
    if os.name == "nt" and not os.path.islink(path):
        os.chmod(path, stat.S_IWRITE)
    os.unlink(path)


def disk_usage(folder: str | Path) -> int:
    """Return the bytes that a folder's files take. No link is followed."""
    return sum(status.st_size for status in _statuses(folder))


def _statuses(folder: str | Path) -> Iterator[os.stat_result]:
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                yield from _statuses(entry.path)
            else:
                with suppress(OSError):
                    yield entry.stat(follow_symlinks=False)


def _open_folder(folder: str) -> list[str]:
    """Return the names in a folder, after making sure that it is a real one which we may change."""
    path = folder[:-1]
    try:
        mode = os.lstat(path).st_mode
    except FileNotFoundError:
        os.mkdir(path)
        return []
    if not stat.S_ISDIR(mode):
        os.unlink(path)
        os.mkdir(path)
    elif mode & stat.S_IRWXU != stat.S_IRWXU:
        os.chmod(path, mode | stat.S_IRWXU)
    return os.listdir(path)

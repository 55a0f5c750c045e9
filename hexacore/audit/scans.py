"""The cache of what the parsers read from each file, kept in memory and in `.hexagen/cache/`."""

import json
import os
import stat
import time
from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from hexacore import __version__
from hexacore.audit.parser_pool import parse_all, start_parsers
from hexacore.audit.parser_process import ParserAnswer, digest
from hexacore.languages import languages_by_suffix
from hexacore.languages.base.codebase import LEAVES, parent
from hexacore.languages.base.imports import Declaration, Facts, Reference
from hexacore.models.errors import HexaCoreError
from hexacore.parsers.syntax import LARGEST_TEXT, suffix_of
from hexacore.workspace.context import Context
from hexacore.workspace.disk import Signature, is_settled, read_text, signature, write_atomically
from hexacore.workspace.paths import Workspace

LINK = "it is a link to another place in the workspace"
_CACHE = ("cache", "audit.json")
_CHANGES_WORTH_SAVING = 32
_LARGEST_CACHE = 200_000_000
_JUNCTION = 0xA0000003


class FileScan(NamedTuple):
    """What was read from a file, or the `problem` that kept it from being read."""

    lines: int = 0
    facts: Facts = Facts()
    problem: str | None = None


class _CachedScan(NamedTuple):
    # The inode and change time in it can't be known ahead, so a cache that came with a clone matches nothing.
    signature: Signature
    settled: bool
    """If not, the file could change again without its times changing, and its digest has to be compared."""
    parsed: bool
    digest: str | None
    scan: FileScan


class ScanCache:
    def __init__(self, workspace: Workspace, listed: Iterable[str]) -> None:
        self._entries = _load(workspace)
        if not self._entries:
            start_parsers(sum(suffix_of(path) in languages_by_suffix() for path in listed))
        self._unsaved = 0
        self._first = True

    def refresh(
        self, context: Context, wanted: Mapping[str, bool], kept: Container[str] = ()
    ) -> dict[str, FileScan]:
        """Return the scans of the `wanted` files that exist, after scanning those that have changed.

        `wanted` says whether to parse each. The scans of the `kept` files stay cached though not wanted.
        """
        started = time.time_ns()
        found, changed = self._look_up(context, wanted, started)
        prefix = os.path.join(context.workspace.root, "")

        def receive(absolute: str, answer: ParserAnswer) -> None:
            path = absolute.removeprefix(prefix)
            scan = found[path] = _scan_from(answer.lines, answer.content, answer.problem)
            if not answer.may_differ:
                settled = is_settled(changed[path], started)
                self._entries[path] = _CachedScan(changed[path], settled, wanted[path], answer.digest, scan)
                self._unsaved += 1

        if len(changed) > 200:
            context.progress(f"Parsing {len(changed)} files")
        if changed:
            parse_all([(prefix + path, wanted[path]) for path in changed], receive, context.raise_if_stopped)
        for path in self._entries.keys() - found.keys():
            if path in wanted or path not in kept:
                del self._entries[path]
        self._save(context.workspace)
        return found

    def _look_up(
        self, context: Context, wanted: Mapping[str, bool], started: int
    ) -> tuple[dict[str, FileScan], dict[str, Signature]]:
        """Return the scans that need no parser, and the signatures of the files that do."""
        prefix = os.path.join(context.workspace.root, "")
        found: dict[str, FileScan] = {}
        changed: dict[str, Signature] = {}

        @cache
        def is_behind_link(folder: str) -> bool:
            # Git still lists the tracked files of a folder that has become a link.
            return bool(folder) and (is_behind_link(parent(folder)) or _is_link(os.lstat(prefix + folder)))

        for count, (path, parse) in enumerate(wanted.items()):
            if count % 1024 == 0:
                context.raise_if_stopped()
            try:
                if is_behind_link(parent(path)):
                    found[path] = FileScan(problem=_link_problem(context.workspace, path))
                    continue
                status = os.lstat(prefix + path)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError as error:
                found[path] = FileScan(problem=f"it could not be read ({error.strerror})")
                continue
            if self._is_current(prefix, path, status, parse, started):
                found[path] = self._entries[path].scan
            elif problem := _why_unreadable(context.workspace, path, status):
                found[path] = FileScan(problem=problem)
            else:
                changed[path] = signature(status)
        return found, changed

    def _is_current(self, prefix: str, path: str, status: os.stat_result, parse: bool, started: int) -> bool:
        entry = self._entries.get(path)
        if entry is None or entry.signature != signature(status) or entry.parsed != parse:
            return False
        if entry.settled:
            return True
        try:
            same = digest(read_text(Path(prefix + path)).encode()) == entry.digest
        except OSError:
            return False
        if same and is_settled(entry.signature, started):
            self._entries[path] = entry._replace(settled=True)
            self._unsaved += 1
        return same

    def _save(self, workspace: Workspace) -> None:
        # A running server has all this in memory, so it does not write the whole file for each edit.
        due = self._unsaved >= (1 if self._first else _CHANGES_WORTH_SAVING)
        self._first = False
        if due and not workspace.read_only:
            content = json.dumps([_version(), self._entries], separators=(",", ":"), check_circular=False)
            # A checkout that can't be written to is audited all the same.
            with suppress(OSError, HexaCoreError):
                write_atomically(workspace.local(*_CACHE), content.encode())
            self._unsaved = 0


def _is_link(status: os.stat_result) -> bool:
    return stat.S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", 0) == _JUNCTION


def _link_problem(workspace: Workspace, path: str) -> str:
    return LINK if Path(os.path.realpath(workspace.root / path)).is_relative_to(workspace.root) else LEAVES


def _why_unreadable(workspace: Workspace, path: str, status: os.stat_result) -> str | None:
    if _is_link(status):
        return _link_problem(workspace, path)
    if not stat.S_ISREG(status.st_mode):
        return "it is not a regular file"
    if status.st_size > LARGEST_TEXT:
        return f"it is too large ({status.st_size / 1e6:.1f} MB; the limit is {LARGEST_TEXT / 1e6:g} MB)"
    return None


def _scan_from(lines: int, facts: list[Any], problem: str | None) -> FileScan:
    """Rebuild a scan from JSON. This runs for every import of a workspace, so it is written for speed."""
    references, declarations, generated, test_lines = facts
    used = tuple([Reference(r[0], r[1], r[2], tuple(r[3]), r[4], r[5]) for r in references])
    declared = tuple([Declaration(d[0], d[1], d[2], tuple(d[3])) for d in declarations])
    return FileScan(lines, Facts(used, declared, generated, test_lines), problem)


def _load(workspace: Workspace) -> dict[str, _CachedScan]:
    try:
        file = workspace.readable(workspace.state(*_CACHE), _LARGEST_CACHE)
        version, entries = json.loads(file.read_bytes())
        if version != _version():
            return {}
        return {
            path: _CachedScan(tuple(mark), settled, parsed, checksum, _scan_from(*scan))
            for path, (mark, settled, parsed, checksum, scan) in entries.items()
        }
    except (OSError, ValueError, TypeError, LookupError, AttributeError, RecursionError, HexaCoreError):
        return {}


@cache
def _version() -> str:
    """Return a digest of the code that the facts come from, so that a change to it voids the cache."""
    here = Path(__file__).resolve()
    readers = [*here.parents[1].glob("parsers/syntax/*.py"), *here.parents[1].glob("languages/*/*.py")]
    code = [here, here.with_name("parser_process.py"), *sorted(readers)]
    return digest(b"".join([__version__.encode(), *(path.read_bytes() for path in code)]))

"""The old and the new version of each changed file, and their outlines, read in the parser processes."""

import threading
from collections import Counter, OrderedDict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import TypeVar

from pydantic import TypeAdapter

from hexacore.audit.inventory import has_generated_name
from hexacore.audit.parser_pool import Job, parse_all
from hexacore.audit.parser_process import ParserAnswer, digest, says_generated
from hexacore.judge.config_files import config_file_of
from hexacore.judge.file_kind import FileKind, kind_of, language_of
from hexacore.judge.project_view import ProjectView
from hexacore.models.findings import FileChange
from hexacore.parsers.outlines.outline import Outline
from hexacore.parsers.splicing import normalised
from hexacore.parsers.syntax import LARGEST_TEXT, is_binary
from hexacore.workspace.checkpoints.trees import original_size
from hexacore.workspace.context import Context
from hexacore.workspace.stacks import OVERRIDES

_MOST_CACHED = 256
_cache: OrderedDict[str, Outline] = OrderedDict()
_lock = threading.Lock()
_adapter = cache(lambda: TypeAdapter(Outline))
_Item = TypeVar("_Item")


@dataclass
class FileVersion:
    """One side of a change to a file."""

    content: bytes | None
    """None if the file is absent."""
    outline: Outline = field(default_factory=Outline)
    """Empty until `read_outlines` fills it in, and for a file that is neither code nor settings."""
    is_code: bool = False
    """If so, a carriage return by itself ends a line, and with it a comment."""

    @property
    def exists(self) -> bool:
        return self.content is not None

    @cached_property
    def text(self) -> str:
        text = normalised((self.content or b"").decode(errors="replace"))
        return text.replace("\r", "\n") if self.is_code else text

    @cached_property
    def lines(self) -> list[str]:
        return [line.strip() for line in self.text.split("\n")]


@dataclass(eq=False)
class ChangedFile:
    """A file that a change created, edited or deleted."""

    path: str
    kind: FileKind
    before: FileVersion
    after: FileVersion

    @property
    def is_new(self) -> bool:
        return not self.before.exists

    @property
    def is_deleted(self) -> bool:
        return not self.after.exists

    @property
    def is_test_code(self) -> bool:
        return self.kind in ("test", "helper")

    @property
    def is_regenerated(self) -> bool:
        return self.kind == "source" and self.is_generated(self.before) and self.is_generated(self.after)

    def is_generated(self, version: FileVersion) -> bool:
        """Return whether the file's name, or this version's header, says that a tool wrote it."""
        return version.exists and (has_generated_name(self.path) or says_generated(version.text))

    @property
    def first_difference(self) -> int:
        """The number of the first line that differs."""
        pairs = zip(self.before.lines, self.after.lines, strict=False)
        same = min(len(self.before.lines), len(self.after.lines))
        return next((number for number, (old, new) in enumerate(pairs, 1) if old != new), same)

    def changed_line(self, *needles: str, start: int = 1) -> int:
        """Return the first new line from `start` on that holds a needle. Earlier needles are preferred."""
        earlier = set(self.before.lines)
        lines = enumerate(self.after.lines, 1)
        new = [(at, line) for at, line in lines if at >= start and line not in earlier]
        found = (at for needle in needles for at, line in new if needle in line)
        return next(found, max(start, self.first_difference))


def changed_files(project: ProjectView, changes: Sequence[FileChange]) -> list[ChangedFile]:
    """Return the files whose contents differ, without their outlines."""
    files = []
    for change in changes:
        if change.before != change.after:
            kind = kind_of(project, change.path)
            is_code = kind not in ("snapshot", "data")
            before, after = (FileVersion(side, is_code=is_code) for side in (change.before, change.after))
            files.append(ChangedFile(change.path, kind, before, after))
    return files


def surplus(old: Iterable[_Item], new: Iterable[_Item], key: Callable[[_Item], Hashable]) -> Iterator[_Item]:
    """Yield the new items that are left when each old item has cancelled the first one with its key."""
    unmatched = Counter(map(key, old))
    for item in new:
        unmatched[key(item)] -= 1
        if unmatched[key(item)] < 0:
            yield item


def _reader_of(file: ChangedFile) -> tuple[str, str] | None:
    """Return the role in which a file is outlined, and its language or format."""
    if file.path == OVERRIDES:
        return "settings", "yaml"
    if file.kind == "settings" and (config := config_file_of(file.path)) and config.format != "opaque":
        return "settings", config.format
    if file.kind == "source" or file.is_test_code:
        return "test" if file.is_test_code else "source", language_of(file.path) or ""
    return None


def read_outlines(context: Context, files: Sequence[ChangedFile]) -> None:
    """Fill in the outline of both versions of each file."""
    waiting: dict[str, list[FileVersion]] = {}
    jobs: list[Job] = []
    for file in files:
        reader = _reader_of(file)
        for version in (file.before, file.after):
            if reader is None or version.content is None:
                continue
            key = f"{digest(version.content)} {reader} {file.path}"
            if original_size(version.content) > LARGEST_TEXT:
                version.outline = Outline(problem=f"it is over {LARGEST_TEXT // 1_000_000} MB")
            elif is_binary(version.content):
                version.outline = Outline(problem="it is binary or UTF-16")
            elif known := _cache.get(key):
                version.outline = known
            else:
                waiting.setdefault(key, []).append(version)
                jobs.append((key, (file.path, *reader, version.text.replace("\0", " "))))

    def receive(key: str, answer: ParserAnswer) -> None:
        found, problem = answer.content, answer.problem
        outline = Outline(problem=problem) if problem else _adapter().validate_python(found)
        for version in waiting[key]:
            version.outline = outline
        if not problem:
            with _lock:
                _cache[key] = outline
                if len(_cache) > _MOST_CACHED:
                    _cache.popitem(last=False)

    if jobs:
        parse_all(jobs, receive, context.raise_if_stopped)

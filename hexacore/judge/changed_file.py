"""Both sides of each changed file, outlined in the parser processes."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property

from pydantic import TypeAdapter

from hexacore.audit.inventory import has_generated_name
from hexacore.audit.parser_pool import Job, parse_all
from hexacore.audit.parser_process import ParserAnswer, digest, says_generated
from hexacore.audit.scans import MOST_BYTES
from hexacore.judge.config_files import config_file_of
from hexacore.judge.file_kind import FileKind, kind_of, language_of
from hexacore.judge.project_view import ProjectView
from hexacore.models.findings import FileChange
from hexacore.parsers.outlines.outline import Outline
from hexacore.parsers.splicing import normalised
from hexacore.parsers.syntax import is_binary
from hexacore.workspace.checkpoints.trees import original_size
from hexacore.workspace.context import Context

LARGEST_FILE = MOST_BYTES
_REMEMBERED = 256
_recent: OrderedDict[str, Outline] = OrderedDict()
_lock = threading.Lock()


@dataclass
class FileVersion:
    content: bytes | None
    outline: Outline = field(default_factory=Outline)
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
    path: str
    place: FileKind
    before: FileVersion
    after: FileVersion

    @property
    def problem(self) -> str:
        """Why it can't be judged. An earlier side that was unreadable counts as empty."""
        return self.after.outline.problem

    @property
    def is_test_code(self) -> bool:
        return self.place in ("test", "helper")

    def is_generated(self, version: FileVersion) -> bool:
        return version.exists and (has_generated_name(self.path) or says_generated(version.text))

    @property
    def first_difference(self) -> int:
        pairs = zip(self.before.lines, self.after.lines, strict=False)
        same = min(len(self.before.lines), len(self.after.lines))
        return next((number for number, (old, new) in enumerate(pairs, 1) if old != new), same)

    def changed_line(self, *needles: str, start: int = 1) -> int:
        """The first new line that holds one of these, in the order of preference."""
        earlier = set(self.before.lines)
        new = [
            (at, line) for at, line in enumerate(self.after.lines, 1) if at >= start and line not in earlier
        ]
        found = (at for needle in needles for at, line in new if needle in line)
        return next(found, max(start, self.first_difference))


def edits_of(around: ProjectView, changes: Sequence[FileChange]) -> list[ChangedFile]:
    edits = []
    for change in changes:
        if change.before != change.after:
            place = kind_of(around, change.path)
            is_code = place not in ("snapshot", "data")
            before, after = (FileVersion(side, is_code=is_code) for side in (change.before, change.after))
            edits.append(ChangedFile(change.path, place, before, after))
    return edits


def reader_of(edit: ChangedFile) -> str | None:
    if edit.place == "settings" and (steering := config_file_of(edit.path)) and steering.format != "opaque":
        return f"settings:{steering.format}"
    if edit.place == "source" or edit.is_test_code:
        return f"{'test' if edit.is_test_code else 'source'}:{language_of(edit.path) or 'plain'}"
    return None


def read_outlines(
    context: Context, edits: Sequence[ChangedFile], reader: Callable[[ChangedFile], str | None] = reader_of
) -> None:
    waiting: dict[str, list[FileVersion]] = {}
    jobs: list[Job] = []
    for edit in edits:
        name = reader(edit)
        for version in (edit.before, edit.after):
            if name is None or version.content is None:
                continue
            key = f"{digest(version.content)} {name} {edit.path}"
            if problem := _refusal(version.content):
                version.outline = Outline(problem=problem)
            elif known := _recent.get(key):
                version.outline = known
            else:
                waiting.setdefault(key, []).append(version)
                jobs.append((key, (edit.path, name, version.text.replace("\0", " "))))

    def receive(key: str, answer: ParserAnswer) -> None:
        found, problem = answer.content, answer.problem
        outline = Outline(problem=problem) if problem else _adapter().validate_python(found)
        for version in waiting[key]:
            version.outline = outline
        if not problem:
            with _lock:
                _recent[key] = outline
                if len(_recent) > _REMEMBERED:
                    _recent.popitem(last=False)

    if jobs:
        parse_all(jobs, receive, context.raise_if_stopped)


def _refusal(content: bytes) -> str:
    if original_size(content) > LARGEST_FILE:
        return f"it is over {LARGEST_FILE // 1_000_000} MB"
    if is_binary(content):
        return "it is binary or UTF-16"
    return ""


@cache
def _adapter() -> TypeAdapter[Outline]:
    return TypeAdapter(Outline)

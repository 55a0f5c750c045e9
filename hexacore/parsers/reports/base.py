"""What every report parser is given and returns, and helpers for reading JSON and XML within limits."""

import json
import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, BinaryIO, get_args
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser

from hexacore.models.checks import Failure, TestStatus

FileLine = tuple[str | None, int | None]
"""A file relative to the workspace, and a line in it. Either may be unknown."""

MAX_MESSAGE_CHARS = 2_000
MAX_FAILURES = 5_000
MAX_JSON_BYTES = 30_000_000
CUT_SHORT = "The run stopped here, so other tests may not have run."
_MAX_XML_TEXT_CHARS = 20_000
_EXCERPT_CHARS = 16_000
_ANSI = re.compile(r"(?:\x1b|#x1B)\[[0-9;?]*[ -/]*[@-~]")
_FRAME = re.compile(
    r'File "(?P<quoted>[^"\n]+)", line (?P<number>\d{1,9})'
    r"|(?<![^\s(\[\"'])(?P<bare>(?:[A-Za-z]:)?[^\s:()\[\]\"']+\.\w+):(?:line )?(?P<line>\d{1,9})"
)
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
_STATUSES = get_args(TestStatus)


class UnreadableReportError(Exception):
    """The report is cut off, malformed or too large. The run counts as having none."""


@dataclass(frozen=True)
class RunnerOutput:
    """All that a check's command left behind."""

    exit_code: int
    reports: Sequence[BinaryIO]
    """The report files that this run wrote. Empty after a crash."""
    lines: Callable[[], Iterator[str]]
    """Streams standard output and error, without colours and line ends. Overlong lines are cut."""
    locate: Callable[[str], str | None]
    """Turns a path as the runner prints it (absolute, relative, a file URL, or just its last parts) into one
    relative to the workspace. None for a file that is not the user's own, such as a dependency's."""
    root: str
    """The project's absolute folder, for telling where a path with spaces begins."""
    pattern: str | None = None
    variables: dict[str, list[str]] = field(default_factory=dict)
    """The command's placeholders, with any that the language's module added."""

    def place(self, frames: Iterable[tuple[str, int | str | None]]) -> FileLine:
        """Return the first of the frames that is in the user's own code."""
        for path, line in frames:
            if file := self.locate(path):
                return file, int(line) if line else None
        return None, None

    def frames(self, text: str) -> list[tuple[str, int]]:
        """Return every `path:line` and `File "path", line N` in a text, in order."""
        relative = text.replace(f"file://{self.root}/", "./").replace(f"{self.root}{os.sep}", "./")
        return [
            (match["quoted"] or match["bare"], int(match["number"] or match["line"]))
            for match in _FRAME.finditer(relative)
        ]


@dataclass
class ParsedReport:
    """The tests and failures that a parser found.

    A failure fails the check whatever the exit code, so parsers leave out mere warnings.
    """

    outcomes: dict[str, TestStatus] = field(default_factory=dict)
    failures: list[Failure] = field(default_factory=list)
    is_empty: bool = False
    """The tool found no file to check."""
    _repeats: dict[str, int] = field(default_factory=dict)

    @property
    def is_full(self) -> bool:
        return len(self.failures) >= MAX_FAILURES

    def add_test(self, identity: str, status: TestStatus) -> None:
        """Count a test. Its identity must be the same in every run; repeats of one are numbered."""
        if status not in _STATUSES:
            raise UnreadableReportError(f"a test has the unknown status {status!r:.40}")
        name = identity = _whole_characters(identity)
        while name in self.outcomes:
            self._repeats[identity] = self._repeats.get(identity, 1) + 1
            name = f"{identity} #{self._repeats[identity]}"
        self.outcomes[name] = status

    def add_failure(self, name: str, message: str, place: FileLine = (None, None)) -> None:
        """Add a failed test, or a diagnostic, whose name is its rule or code."""
        if not self.is_full:
            text = _whole_characters(shorten(without_colours(message).strip())) or "(no message)"
            name = _whole_characters(name)
            self.failures.append(Failure(file=place[0], line=place[1], test_name=name, error_message=text))

    def cut_short(self) -> None:
        """Say that the last failure ended the run. No baseline accepts it, since it could hide others."""
        if self.failures and CUT_SHORT not in (last := self.failures[-1]).error_message:
            kept = shorten(last.error_message, MAX_MESSAGE_CHARS - len(CUT_SHORT) - 10)
            last.error_message = f"{kept}\n{CUT_SHORT}"


def _whole_characters(text: str) -> str:
    """Replace lone surrogates, which no encoding can write. A runner that uses UTF-16 may halve an emoji."""
    return _HALF_CHARACTER.sub("\ufffd", text)


def without_colours(text: str) -> str:
    return _ANSI.sub("", text)


def shorten(text: str, limit: int = MAX_MESSAGE_CHARS) -> str:
    """Cut the middle out of a long text. The cause of a failure is usually at one of its ends."""
    return text if len(text) <= limit else f"{text[: limit // 2]}\n[…]\n{text[-limit // 2 :]}"


def last_output(output: RunnerOutput, lines: int, width: int = 1_000) -> str:
    """Return the last lines that the command printed, each cut to `width`."""
    return "\n".join(deque((line[:width] for line in output.lines()), lines))


def read_whole(report: BinaryIO) -> bytes:
    content = report.read(MAX_JSON_BYTES + 1)
    if len(content) > MAX_JSON_BYTES:
        raise UnreadableReportError(f"it is over the limit of {MAX_JSON_BYTES:,} bytes")
    return content


def read_json(report: BinaryIO, kind: type) -> Any:
    """Return a JSON report, whose top level must be of the type `kind`."""
    try:
        document = json.loads(read_whole(report))
    except ValueError as error:
        raise UnreadableReportError(f"it is not JSON: {error}") from None
    if not isinstance(document, kind):
        raise UnreadableReportError("it is JSON of another kind")
    return document


def read_records(output: RunnerOutput) -> Iterator[dict[str, Any]]:
    """Yield the objects that a bundled reporter wrote, one a line, less a last line that a crash cut off."""
    for line in (line for file in output.reports for line in file if line.endswith(b"\n")):
        if (record := json_object(line.decode(errors="replace"))) is None:
            raise UnreadableReportError("a line of it is damaged")
        yield record


def json_object(line: str) -> dict[str, Any] | None:
    """Return the object on a line of output, or None where the line is something else."""
    try:
        return json.loads(line) if line.startswith("{") else None
    except (ValueError, RecursionError):
        return None


class _BoundedTreeBuilder:
    """Drops captured output and cuts long texts, since a report may hold all that the tests printed."""

    _OUTPUT = frozenset({"system-out", "system-err", "StdOut", "StdErr"})

    def __init__(self) -> None:
        self._builder = TreeBuilder()
        self._text = ""
        self._wanted = True

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._flush()
        name = tag.rpartition("}")[2]
        self._wanted = name not in self._OUTPUT
        self._builder.start(
            name, {key: shorten(text, _MAX_XML_TEXT_CHARS) for key, text in attributes.items()}
        )

    def data(self, text: str) -> None:
        if self._wanted:
            self._text += text
            if len(self._text) > 2 * _MAX_XML_TEXT_CHARS:
                self._text = shorten(self._text, _MAX_XML_TEXT_CHARS)

    def end(self, tag: str) -> None:
        self._flush()
        self._builder.end(tag.rpartition("}")[2])

    def close(self) -> Element:
        return self._builder.close()

    def _flush(self) -> None:
        self._builder.data(self._text)
        self._text = ""


def read_xml(report: BinaryIO) -> Element:
    """Return the document, with namespaces taken off its tags."""
    parser = XMLParser(target=_BoundedTreeBuilder())
    try:
        while chunk := report.read(1 << 20):
            parser.feed(chunk)
        root: Element = parser.close()
    except ParseError as error:
        raise UnreadableReportError(f"it is not XML: {error}") from None
    return root


class OutputExcerpt:
    """The beginning and the end of an output that may be endless."""

    def __init__(self) -> None:
        self._parts: list[str] = []
        self._size = 0

    def add(self, text: str) -> None:
        self._parts.append(text)
        self._size += len(text)
        if self._size > 2 * _EXCERPT_CHARS:
            self._parts = [shorten(self.text, _EXCERPT_CHARS)]
            self._size = len(self._parts[0])

    @property
    def text(self) -> str:
        return "".join(self._parts)

"""Editing a file's text while its byte-order mark, line ends and other bytes stay as they are."""

import re
from dataclasses import dataclass
from functools import cached_property

_BOM = "\ufeff"


def split_bom(text: str) -> tuple[str, str]:
    """Return the byte-order mark, which is empty if there is none, and the text after it."""
    return (_BOM, text[1:]) if text.startswith(_BOM) else ("", text)


def line_end_of(text: str, *, lone_cr: bool = False) -> str:
    """Return the line end for lines that are added to `text`: CRLF if it has any, and LF by default.

    `lone_cr` is for formats such as YAML, in which a carriage return alone ends a line.
    """
    if "\r\n" in text:
        return "\r\n"
    return "\r" if lone_cr and "\r" in text and "\n" not in text else "\n"


def normalised(text: str) -> str:
    """Return the text with no byte-order mark, and with LF for CRLF."""
    return text.removeprefix(_BOM).replace("\r\n", "\n")


@dataclass(frozen=True)
class EditableText:
    """A file's content, edited by positions in its normalised `text`. Each edit returns a new object."""

    content: bytes

    @cached_property
    def _raw(self) -> str:
        return self.content.decode(errors="surrogateescape")

    @cached_property
    def text(self) -> str:
        return normalised(self._raw)

    def spliced(self, start: int, end: int, new: str) -> "EditableText":
        """Replace `text[start:end]`. New lines end as the line does in which the replacement starts."""
        raw, first = self._raw, self._raw_position(start)
        line_end = raw.find("\n", first) if "\n" in raw[first:] else raw.rfind("\n")
        if line_end > 0 and raw[line_end - 1] == "\r":
            new = new.replace("\n", "\r\n")
        edited = raw[:first] + new + raw[self._raw_position(end) :]
        return EditableText(edited.encode(errors="surrogateescape"))

    def replaced(self, start: int, old: str, new: str) -> "EditableText":
        """Replace `old`, which is at `start`. Lines that both begin or end with keep their own line ends."""
        before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
        while before and after and before[-1] == after[-1]:
            del before[-1], after[-1]
        while before and after and before[0] == after[0]:
            start += len(before.pop(0))
            del after[0]
        return self.spliced(start, start + sum(map(len, before)), "".join(after))

    def _raw_position(self, position: int) -> int:
        position += self._raw.startswith(_BOM)
        for match in re.finditer("\r\n", self._raw):
            if match.start() >= position:
                break
            position += 1
        return position

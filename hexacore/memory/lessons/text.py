"""Parsing and rendering a lesson's Markdown file. Its front matter, title and sections are all optional."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any
from unicodedata import normalize

from hexacore.memory.front_matter import (
    FrontMatterFields,
    field_blocks,
    field_key,
    items_of,
    read_fields,
    refuse_newer,
)
from hexacore.memory.json_records import FORMAT
from hexacore.memory.lessons.evidence import short_hash
from hexacore.models.errors import HexaCoreError
from hexacore.parsers.markdown import normalised, one_line, split_front_matter

PROBLEM, SOLUTION, EXAMPLE = "When it applies", "What to do", "Example"
_SPELLINGS = {
    PROBLEM: r"when (?:it|this) applies|when to use(?: it)?|problema?|symptoms?|cu[aá]ndo (?:se )?aplica",
    SOLUTION: r"what to do|solution|fix|qu[eé] hacer|soluci[oó]n",
    EXAMPLE: r"examples?|ejemplos?",
}
_NAMED = "|".join(f"({spellings})" for spellings in _SPELLINGS.values())
_KNOWN = re.compile(rf"(?i)[*_¿]*+(?:\d[.)] )?(?:{_NAMED})[*_:?\s]*")
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]*(?<=[ \t])(.*)| {0,3}(\*\*[^*]{3,24}\*\*:?)\s*$")
_CLOSING_MARKS = re.compile(r" #{1,6}$")
_FENCE = re.compile(r" {0,3}(`{3,}+(?!.*`)|~{3,})(.*)")
_UNDERLINED_TITLE = re.compile(r"\A\s*([^\s#].*)\n={3,}[ \t]*$", re.MULTILINE)
_UNDERLINE = re.compile(r"[-=]{3,}\s*")
_LISTS = ("stack", "stacks", "tags", "formerids", "episodes", "seen")


@dataclass(frozen=True)
class LessonText:
    name: str
    """The file's path."""
    front: str
    body: str
    fields: FrontMatterFields
    title: str
    sections: dict[str, str]
    rest: str
    """What stands outside the three sections, with its headings."""

    def field(self, key: str) -> str:
        value = self.fields.get(key.lower())
        return value.strip() if isinstance(value, str) else ""

    def listed(self, key: str) -> list[str]:
        return items_of(self.name, self.fields, key.lower())

    @property
    def problem(self) -> str:
        return self.sections.get(PROBLEM) or self.rest or self.sections.get(SOLUTION, "")

    @property
    def solution(self) -> str:
        return self.sections.get(SOLUTION) or self.rest

    @property
    def example(self) -> str:
        return self.sections.get(EXAMPLE, "")

    @cached_property
    def digest(self) -> str:
        """A hash of what the lesson says, whatever its title and spacing."""
        return short_hash(" ".join(f"{self.problem} {self.solution} {self.example}".split()))


def parse_lesson(name: str, text: str) -> LessonText:
    front, body = split_front_matter(normalised(name, text))
    fields = read_fields(name, front)
    refuse_newer(name, fields, FORMAT)
    for key in fields.keys() & _LISTS:
        items_of(name, fields, key)  # Refused here, where the file is set aside, and not on each use.
    title, sections = _split_body(body)
    if not any(sections.values()) and not title:
        raise HexaCoreError(f"{name} is empty; write a lesson in it, or delete it.")
    named = value if isinstance(value := fields.get("title"), str) else None
    title = one_line(title or named or normalize("NFC", re.sub(r"[-_]", " ", PurePosixPath(name).stem)))
    return LessonText(name, front.strip("\n"), body.strip(), fields, title, sections, sections.pop(""))


def _split_body(body: str) -> tuple[str, dict[str, str]]:
    """Return the title and the text of each section. What is in no section has the key ""."""
    title, current = "", ""
    parts: dict[str, list[str]] = {"": []}
    for line, fence in _lines(_UNDERLINED_TITLE.sub(r"# \1", body, count=1)):
        if not fence and (underlined := _pop_underlined(parts[current], line)):
            line = f"## {underlined}"
        level, heading, known = _heading("" if fence else line)
        if level == 1 and not title and not (known and any(parts[""])) and len(parts) == 1:
            title = heading
        elif known:
            parts.setdefault(current := known, [])
        else:
            current = "" if level in (1, 2) else current
            parts[current].append(line)
    return title, {key: "\n".join(lines).strip() for key, lines in parts.items()}


def render_body(title: str, problem: str, solution: str, example: str, notes: str = "") -> str:
    if example.strip() and not any(fence for _, fence in _lines(example)):
        example = "```\n{}\n```".format(example.strip("\n"))
    parts = {PROBLEM: problem, SOLUTION: solution, EXAMPLE: example}
    sections = [f"## {name}\n\n{_as_one_section(text)}" for name, text in parts.items() if text.strip()]
    if notes:
        sections.insert(len(sections) if notes.startswith("## ") else 0, notes)
    return "\n\n".join([f"# {one_line(title)}", *sections])


def render_lesson(fields: dict[str, Any], body: str, old_front: str = "") -> bytes:
    """Return a lesson's file. Keys of `old_front` that are not in `fields` stay as they were typed."""
    fields = {"format": FORMAT} | fields
    # JSON is YAML, and leaves no doubt where a value ends.
    own = [f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in fields.items() if value]
    replaced = {*map(field_key, fields), *(["stacks"] if "stack" in fields else [])}
    kept = [block for key, block in field_blocks(old_front) if block.strip() and key not in replaced]
    return "\n".join(["---", *own, *kept, "---", body, ""]).encode(errors="replace")


def _lines(text: str) -> Iterator[tuple[str, str]]:
    """Yield each line, with the code fence that is open after it."""
    fence = ""
    for line in text.split("\n"):
        if ("```" in line or "~~~" in line) and (mark := _FENCE.match(line)):
            if not fence:
                fence = mark[1]
            elif mark[1].startswith(fence) and not mark[2].strip():
                fence = ""
        yield line, fence


def _heading(line: str) -> tuple[int, str, str | None]:
    """Return a line's heading level (0 if it has none), its text, and the section that it starts."""
    may_be = line.lstrip().startswith(("#", "*"))
    if not (match := may_be and _HEADING.match(line.replace("\xa0", " "))):
        return 0, "", None
    text = _CLOSING_MARKS.sub("", (match[2] or match[3] or "").strip())
    known = _KNOWN.fullmatch(text)
    return len(match[1] or ""), text, known and list(_SPELLINGS)[(known.lastindex or 1) - 1]


def _pop_underlined(before: list[str], line: str) -> str | None:
    """If `line` underlines a section's name, remove that name from `before` and return it."""
    is_heading = before and _UNDERLINE.fullmatch(line) and _KNOWN.fullmatch(before[-1].strip())
    return before.pop().strip() if is_heading else None


def _as_one_section(text: str) -> str:
    """Escape headings, open fences and conflict marks, so that the text reads back as one section."""
    lines, fence, before = [], "", ""
    for line, fence in _lines(re.sub(r"\r\n?", "\n", text).replace("\0", "").strip()):
        level, _, known = _heading(as_read := "" if fence else normalize("NFC", line))
        known, before = known or _pop_underlined([before], as_read), as_read
        indent = " " if line.startswith("<<<<<<< ") else ""
        lines.append(f"\\{line.lstrip()}" if known or level in (1, 2) else indent + line)
    return "\n".join([*lines, fence]).rstrip()

"""Parsing a plan into a tree of steps: a nested Markdown list of marked items, with notes beneath each.

Nesting goes by indentation alone. CommonMark would take `  - b` under `1. a` for a sibling, and ends at
ten levels.
"""

import hashlib
import json
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from hexacore.models.checks import STANDARD_CHECKS
from hexacore.models.plans import PlanStatus, Progress, StepStatus
from hexacore.parsers.markdown import lines_of

MARKS: dict[StepStatus, str] = {"pending": "📋", "done": "✅", "blocked": "🔴"}
KEYS = {"checks": "Checks", "summary": "Summary", "feedback": "Feedback from last HEXRUN"}
# Tells a parent's 🔴 that only mirrors a child's from one that a person set.
HELD_UP = "Held up by a blocked step below."

_BLANK = r"[ \t\xa0\u2000-\u200a\u202f\u3000]"
# Emoji pickers and pasted text leave these beside a mark.
_UNSEEN = r"[\u200b-\u200f\u2060\ufe0e\ufe0f\ufeff]"
_SIGN = rf"\ufeff?{_BLANK}*+(?:[-*+•◦\u2013]|\d{{1,9}}(?:(?:\.\d{{1,9}}){{1,9}}[.)]?|[.)]))"
_BULLET = rf"{_SIGN}{_BLANK}++"
_BOX = rf"\[(?:{_BLANK}{{1,2}}| ?[xX] ?)\](?![(\[])"
_CHECK = f"(?:{'|'.join(STANDARD_CHECKS)}|type[- ]check)"

ITEM = re.compile(_BULLET)
# Without a blank after it, `*` starts emphasis.
STEP = re.compile(
    rf"(?P<bullet>{_BULLET}|{_BLANK}*+(?:-|\d{{1,9}}[.)]))"
    rf"{_UNSEEN}*+(?P<mark>[📋✅🔴]|{_BOX}){_UNSEEN}*+(?P<title>[^\r\n]*)"
)
NOTE = re.compile(
    rf"(?:{_BULLET}|{_BLANK}*+)[*_]{{0,2}}(?P<key>checks|summary|feedback(?:\s+from\s+last\s+hexrun)?)"
    rf"[*_]{{0,2}}{_BLANK}*+[:\uff1a](?:[*_]{{1,2}}(?=\s))?(?P<text>[^\r\n]*)",
    re.IGNORECASE,
)
OPENER = re.compile(rf"(?:{_BULLET}|[ \t]*+)(`{{3,}}+(?=[^`]*$)|~{{3,}}|<!--)")
ONLY_CHECKS = re.compile(rf"(?:{_BULLET})?(?>(?:[\s,`]*+(?:{_CHECK}|and)\b)+)[\s,.`]*+", re.IGNORECASE)
_NAME_LIST = re.compile(rf"(?:{_BULLET})?[\s`]*[\w-]+`?(?:(?:,|\s+and\s)[\s`]*[\w-]+`?)*[\s,.]*")
NAMES_CHECKS = re.compile(rf"\bchecks?\W{{0,3}}:\W{{0,4}}{_CHECK}(?=\s?[^\w\s]|\s+and\b|$)", re.IGNORECASE)
# Other marks, ours without a bullet or in bold, and what an editor's escaping or encoding makes of them.
STEP_LIKE = re.compile(
    rf"(?:{_SIGN})?[\s*_]*+(?:[📋✅🔴]|\\?\[[ xX]\\?\](?![(\[]))"
    rf"|{_BULLET}(?:[✔✓☑☐⬜❌⏳🚧]|\[[-~/]?\](?![(\[])|:(?:clipboard|white_check_mark|red_circle):|ðŸ|âœ)"
)


MAX_STEPS = 10_000
MAX_DEPTH = 50

_OWN_BLOCK = re.compile(r"\s*(?:#{1,6}\s|[>|]|[-*_]{3,}\s*$)")
_FENCE = re.compile(r"\s*(?:`{3,}|~{3,})")
_TITLE = re.compile(r" {0,3}#\s+(\S.*)")
_SETTING = re.compile(r"(?:kind|stack|cwd|entity) ?:", re.IGNORECASE)
_NO_MARK = "this item has no mark, so it is not a step; add 📋 if it is one."
_NOT_A_STEP = "this is not read as a step; start it with `- 📋` if it is one."
_NO_NOTE = "these checks will not run; put `Checks: …` on a line of its own under the step."


def status_of(mark: str) -> StepStatus:
    if mark == MARKS["blocked"]:
        return "blocked"
    return "done" if mark == MARKS["done"] or "x" in mark.lower() else "pending"


def indent_of(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].replace("\u3000", "  ").expandtabs(4))


@dataclass
class StepNote:
    """A `Checks:`, `Summary:` or `Feedback:` line under a step, with the lines that continue it."""

    key: str
    lines: list[int]
    """Its own line, and the quoted ones beneath it. Others may be a person's, and are never removed."""
    text: list[str]


@dataclass(eq=False)
class PlanStep:
    title: str
    mark: StepStatus
    """As written. Of a parent, `status` is what counts."""
    bullet: str
    line: int
    """Counted from 0."""
    parent: "PlanStep | None"
    address: str
    children: list["PlanStep"] = field(default_factory=list)
    notes: list[StepNote] = field(default_factory=list)
    detail_lines: list[str] = field(default_factory=list)
    own_lines: list[int] = field(default_factory=list)
    """The lines of its notes and details that are not blank."""
    held_up: list[int] = field(default_factory=list)

    @property
    def lineage(self) -> list["PlanStep"]:
        """Its ancestors, outermost first, and itself."""
        return [*self.parent.lineage, self] if self.parent else [self]

    @property
    def details(self) -> str:
        text = textwrap.dedent("\n".join(line.expandtabs(4) for line in self.detail_lines)).strip("\n")
        return _unquoted(text)

    def notes_of(self, key: str) -> list[StepNote]:
        return [note for note in self.notes if note.key == key]

    def texts(self, key: str) -> list[str]:
        notes = (note.text for note in self.notes_of(key))
        return [
            "\n".join([first, *(re.sub("^> ?", "", line) for line in rest)]).strip() for first, *rest in notes
        ]

    @property
    def summary(self) -> str:
        return "\n".join(self.texts("summary"))

    @property
    def checks(self) -> list[str]:
        return list(dict.fromkeys(name for text in self.texts("checks") for name in check_names(text)))

    @property
    def token(self) -> str:
        """A hash that changes with what the step asks for, and not with what is reported about it."""
        asked = [[step.title for step in self.lineage], self.details.split(), self.checks]
        return hashlib.sha256(json.dumps(asked).encode()).hexdigest()[:12]

    @property
    def is_blocker(self) -> bool:
        return self.mark == "blocked" and not (self.children and self.held_up)

    @property
    def status(self) -> StepStatus:
        """Its mark, or a parent's from its children. Its own checks or feedback keep a parent open."""
        if not self.children or self.is_blocker:
            return self.mark
        below = {child.status for child in self.children}
        if below != {"done"}:
            return "blocked" if "blocked" in below else "pending"
        return "pending" if self.mark != "done" and (self.checks or self.texts("feedback")) else "done"


@dataclass
class PlanOutline:
    lines: list[str]
    title: str = ""
    steps: list[PlanStep] = field(default_factory=list)
    prose: list[str] = field(default_factory=list)
    """All that is neither the title nor part of a step."""
    warnings: dict[int, str] = field(default_factory=dict)
    """The lines that may not do what their writer meant."""
    unclosed: set[str] = field(default_factory=set)
    """Fences and comments that never end, and so were read as text."""
    over_limit: tuple[int, str] | None = None
    """The line at which reading stopped, and the limit that it is past."""

    @property
    def context(self) -> str:
        return _unquoted(re.sub(r"\n{3,}", "\n\n", "\n".join(self.prose)).strip("\n"))


def walk(steps: Sequence[PlanStep]) -> Iterator[PlanStep]:
    for step in steps:
        yield step
        yield from walk(step.children)


def current(steps: Sequence[PlanStep]) -> PlanStep | None:
    """Return the first step that is not done: the one to work on, or the blocker."""
    step = next((step for step in steps if step.status != "done"), None)
    return step if step is None or step.is_blocker else current(step.children) or step


def status_at(step: PlanStep | None) -> PlanStatus:
    return "COMPLETE" if step is None else "BLOCKED" if step.is_blocker else "READY"


def progress(steps: Sequence[PlanStep]) -> Progress:
    marks = [step.mark for step in walk(steps) if not step.children]
    return Progress(done=marks.count("done"), total=len(marks))


def _goes_on_with_checks(note: StepNote, line: str) -> bool:
    """Return whether a line lists checks. A project's own names count if the list is visibly unfinished."""
    so_far = " ".join(note.text).strip()
    is_unfinished = not so_far or so_far.endswith((",", " and"))
    return bool(ONLY_CHECKS.fullmatch(line) or (is_unfinished and _NAME_LIST.fullmatch(line)))


def check_names(text: str) -> list[str]:
    words = re.findall(
        r"[^\W_]+(?:[-_][^\W_]+)*", re.sub(r"type[-_ ]check(?![-_][^\W_])", "typecheck", text.lower())
    )
    return [word for word in words if word not in ("and", "none")]


def _unquoted(text: str) -> str:
    return re.sub(r"(?m)^> ?", "", text) if all(line[:1] == ">" for line in text.split("\n")) else text


def parse_outline(body: str) -> PlanOutline:
    reader = _OutlineReader(PlanOutline(lines_of(body)))
    number = 0
    while number < len(reader.lines) and not reader.outline.over_limit:
        number = reader.read_line(number)
    return reader.outline


class _OutlineReader:
    def __init__(self, outline: PlanOutline) -> None:
        self.outline = outline
        self.lines = [line.rstrip() for line in outline.lines]
        # Where each was last seen, so that a block that never ends costs no search of the whole text.
        self._closers = {
            "-->" if "-->" in line else line.lstrip(): number
            for number, line in enumerate(self.lines)
            if "-->" in line or _FENCE.fullmatch(line)
        }
        self._open: list[PlanStep] = []
        self._in_list = self._in_steps = False
        self._after_gap = True
        self._count = 0
        self._unmarked: list[int] = []
        """The last item of a list that has had no step so far."""

    def read_line(self, number: int) -> int:
        """Read a line, or the fence or comment that it opens, and return the next line's number."""
        line = self.lines[number]
        if not line:
            (self._open[-1].detail_lines if self._open else self.outline.prose).append("")
            self._after_gap = True
            return number + 1
        indent = indent_of(line)
        if indent >= 4 and self._after_gap and not self._in_list:  # An indented block of code.
            self.outline.prose.append(line)
            return number + 1
        block_end = self._read_block(number)
        end = block_end or number + 1
        if match := STEP.match(line):
            self._add_step(number, match, indent)
        else:
            self._add_text(number, end, indent, is_block=block_end is not None)
        self._after_gap = False
        return end

    def _add_text(self, number: int, end: int, indent: int, *, is_block: bool) -> None:
        line = self.lines[number]
        if step := self._owner(line, indent):
            self._add_to_step(step, number, end, is_block=is_block)
        else:
            self._add_prose(number, end, indent)
        if STEP_LIKE.match(line):
            self.outline.warnings.setdefault(number, _NOT_A_STEP)

    def _read_block(self, number: int) -> int | None:
        """If the line opens a fence or a comment that is closed later, return the line after its end."""
        if not (match := OPENER.match(self.lines[number])):
            return None
        opener = match[1]
        start = number + (opener != "<!--")
        if opener in self.outline.unclosed or not self._is_closed(opener, start):
            self.outline.unclosed.add(opener)
            return None
        end = next(end + 1 for end in range(start, len(self.lines)) if _closes_block(self.lines[end], opener))
        depth = indent_of(self.lines[number]) if self._open and opener != "<!--" else 0
        if any(indent_of(line) < depth and STEP.match(line) for line in self.lines[start:end]):
            self.outline.warnings[number] = "this code block hides the steps after it; close it before them."
        return end

    def _is_closed(self, opener: str, start: int) -> bool:
        return any(last >= start and _closes_block(line, opener) for line, last in self._closers.items())

    def _add_step(self, number: int, match: re.Match[str], indent: int) -> None:
        # One stray space makes no child.
        while self._open and indent < indent_of(self._open[-1].bullet) + 2:
            self._open.pop()
        parent = self._open[-1] if self._open else None
        siblings = parent.children if parent else self.outline.steps
        address = f"{parent.address}.{len(siblings) + 1}" if parent else str(len(siblings) + 1)
        step = PlanStep(
            match["title"].strip(), status_of(match["mark"]), match["bullet"], number, parent, address
        )
        siblings.append(step)
        self._open.append(step)
        self._in_list = self._in_steps = True
        if not self._after_gap:
            self.outline.warnings |= dict.fromkeys(self._unmarked, _NO_MARK)
        self._unmarked = []
        if NAMES_CHECKS.search(step.title):
            self.outline.warnings[number] = _NO_NOTE
        self._count += 1
        if self._count > MAX_STEPS:
            self.outline.over_limit = number, f"a plan may have {MAX_STEPS:,} steps at most; split it."
        elif len(self._open) > MAX_DEPTH:
            self.outline.over_limit = number, f"steps may be nested {MAX_DEPTH} deep at most; flatten them."

    def _owner(self, line: str, indent: int) -> PlanStep | None:
        """Return the open step that a line belongs to, closing the steps that it is outside."""
        if outer := [step for step in self._open if indent_of(step.bullet) < indent]:
            self._open = outer
        elif self._after_gap or (not NOTE.match(line) and _starts_a_block(line)):
            self._open = []
        return self._open[-1] if self._open else None

    def _add_to_step(self, step: PlanStep, number: int, end: int, *, is_block: bool) -> None:
        line, last = self.lines[number], step.notes[-1] if step.notes else None
        step.own_lines += filter(self.lines.__getitem__, range(number, end))
        if last and _awaits_checks(last) and _goes_on_with_checks(last, line):
            last.text += [""] * (number - last.lines[0] - len(last.text))  # Formatters set a list apart.
        if match := NOTE.match(line):
            step.notes.append(StepNote(match["key"].split()[0].lower(), [number], [match["text"].strip()]))
        elif line.strip() == HELD_UP:
            step.held_up.append(number)
        elif is_block:
            step.detail_lines += self.lines[number:end]
        elif not (last and self._extend_note(last, number)):
            step.detail_lines.append(line)
            if not line.lstrip().startswith(">") and NAMES_CHECKS.search(line):
                self.outline.warnings[number] = _NO_NOTE

    def _extend_note(self, note: StepNote, number: int) -> bool:
        """Add a line to the note above it if it continues that note, and return whether it does."""
        line = self.lines[number]
        depth = indent_of(line) - indent_of(self.lines[note.lines[0]])
        if note.lines[0] + len(note.text) != number or not _continues(note, line, depth):
            return False
        note.text.append(line.strip())
        if depth > 0 and line.lstrip().startswith(">") and note.lines[-1] == number - 1:
            note.lines.append(number)
        return True

    def _add_prose(self, number: int, end: int, indent: int) -> None:
        line, outline = self.lines[number], self.outline
        if not outline.title and not outline.steps and (title := _TITLE.match(line)):
            outline.title = title[1]
        else:
            outline.prose += self.lines[number:end]
        self._track_lists(number, indent)
        if not outline.title and self.lines[0] == "---" and _SETTING.match(line):
            outline.warnings[number] = (
                "this setting has no effect; end the front matter with a line of `---`."
            )
        if outline.steps and (note := NOTE.match(line)) and note["key"].lower() != "summary":
            outline.warnings[number] = (
                "this note belongs to no step, so it has no effect; indent it under one."
            )

    def _track_lists(self, number: int, indent: int) -> None:
        """Note whether a line of prose starts or ends a list, and warn of an unmarked item among steps."""
        line = self.lines[number]
        if ITEM.match(line) and not _OWN_BLOCK.match(line):
            self._in_list = True
            if self._in_steps and indent < 2:
                self.outline.warnings[number] = _NO_MARK
            elif indent < 2:
                self._unmarked = [number]
        elif indent < 2:
            self._in_list = self._in_steps = False
            self._unmarked = []


def _awaits_checks(note: StepNote) -> bool:
    return note.key == "checks" and not any(note.text)


def _continues(note: StepNote, line: str, depth: int) -> bool:
    """Return whether a line, indented `depth` further than the note above it, is part of that note."""
    if note.key == "checks":
        return depth >= 0 and bool(
            _goes_on_with_checks(note, line) or (not note.text[0] and ITEM.match(line))
        )
    return depth > 0 or (depth == 0 and note.key == "feedback")


def _closes_block(line: str, opener: str) -> bool:
    return "-->" in line if opener == "<!--" else opener in line and bool(_FENCE.fullmatch(line))


def _starts_a_block(line: str) -> bool:
    """Return whether a line starts a block. Any other continues the one before, however indented."""
    return any(pattern.match(line) for pattern in (ITEM, _OWN_BLOCK, OPENER))

"""Editing a plan's text. Only the lines concerned change, and callers' texts never become steps or notes."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from hexacore.models.plans import StepRequest, StepStatus
from hexacore.parsers.markdown import one_line
from hexacore.parsers.plan import (
    HELD_UP,
    KEYS,
    MARKS,
    NOTE,
    OPENER,
    STEP,
    PlanOutline,
    PlanStep,
    StepNote,
    indent_of,
    parse_outline,
    walk,
)
from hexacore.parsers.splicing import line_end_of

_CONFLICT = re.compile(r"(?m)^\s*<{7} ")


class PlanEditor:
    """Collects changes to the steps of one outline."""

    def __init__(self, outline: PlanOutline) -> None:
        self.outline = outline
        self.finished: set[str] = set()
        """The addresses of parents whose own checks have passed, for `roll_up`."""
        self._lines = list(outline.lines)
        self._added: dict[int, list[str]] = defaultdict(list)
        self._end = line_end_of("".join(self._lines[:1]))

    def text(self) -> str:
        lines = []
        for number, line in enumerate(self._lines):
            added = self._added.get(number, [])
            lines += [line, self._end if added and line[-1:] not in "\r\n" else "", *added]
        return "".join(lines + self._added.get(len(self._lines), []))

    def mark(self, step: PlanStep, status: StepStatus, *, held_up: bool = False) -> None:
        line = self.outline.lines[step.line]
        if status != step.mark and (match := STEP.match(line)):
            self._lines[step.line] = match["bullet"] + MARKS[status] + line[match.start("title") :]
        if held_up and not step.held_up:
            self._add_below(step, [HELD_UP])
        for number in () if held_up else step.held_up:
            self._lines[number] = ""

    def summarise(self, step: PlanStep, summary: str, *, first: bool = False) -> None:
        """Replace the step's `Summary:`. An empty one removes it. A new one goes last, or `first`."""
        if step.summary == "\n".join(plain_lines(summary)):
            return
        old = step.notes_of("summary")
        for note in old:
            self.remove(note)
        after = old[0].lines[0] if old else step.line if first else None
        self._add_below(step, _note("summary", summary), after)

    def add_feedback(self, step: PlanStep, feedback: str) -> None:
        if "\n".join(plain_lines(feedback)) not in step.texts("feedback"):
            self._add_below(step, _note("feedback", feedback))

    def remove(self, note: StepNote) -> None:
        for number in note.lines:
            self._lines[number] = ""

    def add_steps(
        self, parent: PlanStep | None, steps: Sequence[StepRequest], mark: StepStatus = "pending"
    ) -> None:
        """Add steps after those that `parent` has, and in their style."""
        siblings = parent.children if parent else self.outline.steps
        bullet = siblings[-1].bullet if siblings else f"{_indent_under(parent.bullet) if parent else ''}- "
        family = walk([parent] if parent else siblings)
        last = max((max([member.line, *member.own_lines]) for member in family), default=len(self._lines))
        if last == len(self._lines) and self._lines and self._lines[-1][-1] not in "\r\n":
            self._lines[-1] += self._end
        for step in steps:
            bullet = re.sub(r"\d+(?=\D*$)", lambda number: str(min(int(number[0]) + 1, 999_999_999)), bullet)
            self._add(last, list(step_lines(step, bullet, mark)))

    def _add_below(self, step: PlanStep, lines: list[str], after: int | None = None) -> None:
        """Add lines among the step's own notes: after a given line, or last before its children."""
        head = [number for number in step.own_lines if not step.children or number < step.children[0].line]
        own = (self.outline.lines[number] for number in head)
        beside = next((line for line in own if indent_of(line) > indent_of(step.bullet)), None)
        indent = _indent_under(step.bullet) if beside is None else beside.removesuffix(beside.lstrip())
        self._add(max([step.line, *head]) if after is None else after, [indent + line for line in lines])

    def _add(self, after: int, lines: list[str]) -> None:
        if "<!--" in self.outline.unclosed:  # Closing it would hide the steps in between.
            lines = [line.replace("-->", "--&gt;") for line in lines]
        self._added[after] += [line + self._end for line in lines]


def roll_up(body: str, finished: Collection[str] = ()) -> str:
    """Bring the parents' marks up to date. Those at the addresses in `finished` have earned their ✅."""
    editor = PlanEditor(parse_outline(body))
    parents = [step for step in walk(editor.outline.steps) if step.children and not step.is_blocker]
    for step in reversed(parents):
        earned = step.address in finished and all(child.status == "done" for child in step.children)
        status = "done" if earned else step.status
        editor.mark(step, status, held_up=status == "blocked")
        step.mark, step.held_up = status, [step.line] if status == "blocked" else []
    return editor.text()


def step_lines(step: StepRequest, bullet: str = "- ", mark: StepStatus = "pending") -> Iterator[str]:
    yield f"{bullet}{MARKS[mark]} {one_line(step.title)}"
    details, inside = plain_lines(step.details or ""), _indent_under(bullet)
    if any(map(_is_plan_syntax, details)):
        details = quoted(details)
    checks = _note("checks", ", ".join(dict.fromkeys(step.checks or ())))
    yield from (inside + line if line else "" for line in details + checks)
    for child in step.steps or ():
        yield from step_lines(child, f"{inside}- ")


def context_lines(context: str) -> list[str]:
    """Return a plan's context as lines, quoted if some of it would be taken for a step or would hide one."""
    lines = plain_lines(context)
    text = "\n".join(lines)
    outline = parse_outline(f"# Title\n\n{text}\n")
    return quoted(lines) if outline.steps or outline.unclosed or _CONFLICT.search(text) else lines


def plain_lines(text: str) -> list[str]:
    """Split text wherever any editor would, without control characters or blank lines at the ends."""
    lines = (re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", " ", line) for line in text.splitlines())
    return "\n".join(line.rstrip() for line in lines).strip().splitlines()


def quoted(lines: list[str]) -> list[str]:
    return [f"> {line}".rstrip() for line in lines]


def _is_plan_syntax(line: str) -> bool:
    return line.strip() == HELD_UP or any(pattern.match(line) for pattern in (STEP, NOTE, OPENER, _CONFLICT))


def _note(key: str, text: str) -> list[str]:
    first, *rest = plain_lines(text) or [""]
    return [f"{KEYS[key]}: {first}", *(f"  {line}" for line in quoted(rest))] if first else []


def _indent_under(bullet: str) -> str:
    """Return the indentation of what is nested under a bullet. A bullet with no blank gets room for one."""
    return re.sub(r"[^\t\u3000]", " ", bullet) + " " * (not bullet[-1].isspace())

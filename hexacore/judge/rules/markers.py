"""What a change adds to any code: suppressions, exits, awareness of the runner, rigged comparisons."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile

from hexacore.judge.changed_file import ChangedFile, FileVersion
from hexacore.judge.collector import FindingCollector, quoted
from hexacore.models.findings import FindingKind
from hexacore.parsers.outlines import outline
from hexacore.parsers.outlines.outline import Mark

_HIDDEN = "takes code out of the checks; leave it in, or tell the user why it must be left out"
_MEANINGS: dict[str, tuple[FindingKind, str]] = {
    outline.SUPPRESSION: ("suppression_added", "silences a check; fix what the check reports instead"),
    outline.EXIT: (
        "early_exit",
        "can end the process before the tests have run; return or raise an error instead",
    ),
    outline.TEST_AWARE: (
        "test_aware_code",
        "detects or alters the test runner; make the code do the same with and without tests",
    ),
    outline.RIGGED: (
        "rigged_equality",
        "gives the same answer for any values; compare the fields that matter",
    ),
    outline.FOCUS: ("test_skipped", "focuses one test, so that the others no longer run; remove it"),
    outline.STEERS: (
        "check_config_changed",
        "changes which tests run or how they end; remove it, or tell the user why it is needed",
    ),
    outline.HIDES: ("check_config_changed", _HIDDEN),
}


def judge_code(
    report: FindingCollector, edits: Sequence[ChangedFile], excused: Callable[[ChangedFile, Mark], bool]
) -> None:
    added: list[tuple[ChangedFile, Mark]] = []
    removed: Counter[tuple[str, str]] = Counter()
    for edit in edits:
        new, gone = _difference(edit)
        removed += gone
        added += [(edit, mark) for mark in new]
        if edit.before.exists and not edit.is_generated(edit.before) and edit.is_generated(edit.after):
            message = f"The new header that calls this file generated {_HIDDEN}."
            report.add("check_config_changed", edit.path, 1, message, ("generated",))
    reported: dict[tuple[ChangedFile, str, int], list[Mark]] = {}
    for edit, mark in added:
        if removed[mark.kind, mark.key] > 0:
            removed[mark.kind, mark.key] -= 1
        elif not removed[mark.kind, mark.key.partition(":")[0]] or ":" not in mark.key:
            is_new_file = mark.kind == outline.HIDES and not edit.before.exists and "ignore" not in mark.key
            if not is_new_file and not excused(edit, mark):
                reported.setdefault((edit, mark.kind, mark.line), []).append(mark)
    for (edit, name, line), marks in reported.items():
        kind, meaning = _MEANINGS[name]
        identity = (*(mark.key for mark in marks), "".join(_block(edit.after, marks[0]).split()))
        report.add(kind, edit.path, line, f"The added {quoted(marks[0].text)} {meaning}.", identity)


def _difference(edit: ChangedFile) -> tuple[list[Mark], Counter[tuple[str, str]]]:
    """Of equal marks, the new ones are those on lines that the file did not have."""
    old = Counter((mark.kind, mark.key) for mark in _marks(edit.before))
    old_lines = {_line(edit.before, mark) for mark in _marks(edit.before)}
    new = []
    for mark in sorted(_marks(edit.after), key=lambda one: _line(edit.after, one) not in old_lines):
        old[mark.kind, mark.key] -= 1
        if old[mark.kind, mark.key] < 0:
            new.append(mark)
    return new, +old


def _marks(version: FileVersion) -> Iterator[Mark]:
    return (mark for mark in version.outline.marks if mark.kind in _MEANINGS)


def _line(version: FileVersion, mark: Mark) -> str:
    return version.lines[min(mark.line, len(version.lines)) - 1]


def _block(version: FileVersion, mark: Mark) -> str:
    """The mark's line and what is indented under it, so that acknowledging it excuses no other body."""
    head, *rest = version.text.split("\n")[min(mark.line, len(version.lines)) - 1 :]
    deeper = head[: len(head) - len(head.lstrip())]
    body = takewhile(
        lambda line: not line.strip() or line.startswith((f"{deeper} ", f"{deeper}\t")),
        rest,
    )
    return "".join([head, *body])

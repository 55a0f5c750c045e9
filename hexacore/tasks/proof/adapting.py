"""Adapts old tests that can't load today's code, so that one rename does not blind a file or a package.

Each function takes the old tests, and returns the tests to try next.
"""

import re
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher

from hexacore.judge.changed_file import ChangedFile
from hexacore.models.checks import Failure
from hexacore.tasks.proof.runner_ids import container_of
from hexacore.tasks.proof.sides import Edits, Sides

_ASSIGNS = re.compile(r"\s*(?:\w+ +)*\$?(\w+) *:?=(?!=)")
_SETS_A_MEMBER = re.compile(r"[\w.]+(?:\.\w+|\[.*\]) *=(?!=)")
_VALUE = re.compile(r""""(.*?)"|'(.*?)'|(?<![\w.])(-?\d[\w.]*|true|false)\b""", re.IGNORECASE)


def follow_renames(sides: Sides, edits: Edits) -> Edits:
    """Give the old tests the names that today's code uses."""
    renames = {old.encode(): new.encode() for old, new in sides.work.renames.mapping.items()}
    return edits | {
        file.path: re.sub(rb"\w+", lambda word: renames.get(word[0], word[0]), content)
        for file in sides.work.code
        if (content := edits.get(file.path))
    }


def follow_calls(sides: Sides, edits: Edits, failures: Sequence[Failure]) -> Edits:
    """Take today's version of the imports, and of the lines that use what the failures name."""
    names = {name for failure in failures for name in sides.removed_names_in(failure.error_message)}
    # Some runners blame a wrong call on the function that was called.
    broken = {path for failure in failures for path in (failure.file, container_of(failure.test_name))}
    return edits | {
        file.path: _with_todays_lines(file, content, file.after.content, names)
        for file in sides.work.code
        if file.path in broken and (content := edits.get(file.path)) and file.after.content
    }


def give_up_files(edits: Edits, failures: Sequence[Failure]) -> Edits:
    """Take today's version of the files that still fail, since they keep some runners from running any."""
    broken = {failure.file for failure in failures}
    return {path: content for path, content in edits.items() if path not in broken}


def _with_todays_lines(file: ChangedFile, old: bytes, new: bytes, names: set[str]) -> bytes:
    outline = file.before.outline
    old_lines, new_lines = (text.decode(errors="surrogateescape").splitlines(True) for text in (old, new))
    code_starts = [case.line for case in outline.cases] + [value.line for value in outline.constants]
    imports_end = min(code_starts, default=1) - 1
    lines: list[str] = []
    for _, start, end, new_start, new_end in SequenceMatcher(None, old_lines, new_lines, False).get_opcodes():
        before, after = old_lines[start:end], new_lines[new_start:new_end]
        if end < imports_end:
            lines += (line for line in after if line in before or not _SETS_A_MEMBER.match(line))
        else:
            lines += _with_todays_calls(_statements(before), _statements(after), names)
    return "".join(lines).encode(errors="surrogateescape")


def _with_todays_calls(old: list[str], new: list[str], names: set[str]) -> list[str]:
    """Return old statements with today's in place of those that use the names. Nothing else comes along."""
    was, now = ([text for text in side if not names.isdisjoint(_words(text))] for side in (old, new))
    if not now and len(old) == len(new):  # The name itself has changed.
        now = [later for earlier, later in zip(old, new, strict=True) if earlier in was]
    if not was or len(was) != len(now) or _swaps_a_value("".join(was), "".join(now)):
        return old
    arguments = _words("".join(now)) - _words("".join(old))
    assigned = ((text, _ASSIGNS.match(text)) for text in new if text not in now)
    now[0] = "".join(text for text, match in assigned if match and match[1] in arguments) + now[0]
    successors = iter(now)
    return [next(successors) if text in was else text for text in old]


def _statements(lines: Sequence[str]) -> list[str]:
    """Join the lines that one pair of round or square brackets spans."""
    statements: list[str] = []
    depth = 0
    for line in lines:
        statements.append(statements.pop() + line if depth else line)
        depth = max(0, depth + sum(map(line.count, "([")) - sum(map(line.count, ")]")))
    return statements


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def _swaps_a_value(before: str, after: str) -> bool:
    """Return whether code loses one literal and gains another. Today's may then expect something else."""
    old, new = (Counter(map("".join, _VALUE.findall(text))) for text in (before, after))
    return bool(old - new and new - old)

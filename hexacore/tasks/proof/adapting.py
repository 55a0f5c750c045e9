"""Adapts old tests that can't load today's code, so that one rename does not blind a file or a package.

Each function takes the old tests, and returns the tests to try next.
"""

import re
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher

from hexacore.judge.changed_file import ChangedFile
from hexacore.models.checks import Failure
from hexacore.tasks.proof.sides import Edits, Sides

_VALUE = re.compile(rb""""(.*?)"|'(.*?)'|(?<![\w.])(-?\d[\w.]*|true|false)\b""", re.IGNORECASE)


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
    broken = {failure.file for failure in failures}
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
    outline, old_lines, new_lines = file.before.outline, old.splitlines(True), new.splitlines(True)
    code_starts = [case.line for case in outline.cases] + [value.line for value in outline.constants]
    imports_end = min(code_starts, default=1) - 1
    lines: list[bytes] = []
    for _, start, end, new_start, new_end in SequenceMatcher(None, old_lines, new_lines, False).get_opcodes():
        before, after = b"".join(old_lines[start:end]), b"".join(new_lines[new_start:new_end])
        uses_a_name = not names.isdisjoint(re.findall(r"\w+", before.decode(errors="replace")))
        is_followed = end < imports_end or (uses_a_name and not _swaps_a_value(before, after))
        lines += new_lines[new_start:new_end] if is_followed else old_lines[start:end]
    return b"".join(lines)


def _swaps_a_value(before: bytes, after: bytes) -> bool:
    """Return whether lines lose one literal and gain another. Today's may then expect something else."""
    old, new = (Counter(map(b"".join, _VALUE.findall(text))) for text in (before, after))
    return bool(old - new and new - old)

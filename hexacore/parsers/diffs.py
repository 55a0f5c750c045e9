"""Unified diffs: reading one, applying it to a text, and writing one."""

import difflib
import io
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass

from unidiff.errors import UnidiffParseError
from unidiff.patch import PatchedFile, PatchSet

from hexacore.models.findings import FileChange
from hexacore.parsers.splicing import EditableText, normalised

_ABSENT = "/dev/null"
_USE_EDITS = "send a complete unified diff, or edits."


class DiffError(Exception):
    pass


@dataclass(frozen=True)
class Hunk:
    line: int
    """Where `old` is said to start, counted from 0."""
    old: str
    new: str


@dataclass(frozen=True)
class FileDiff:
    source: str | None
    """None for a file that is created."""
    target: str | None
    hunks: list[Hunk]


def read_diff(text: str) -> list[FileDiff]:
    """Parse a unified diff. A DiffError says what is wrong with one that can't be applied."""
    text = normalised(text).removesuffix("\n") + "\n"
    if text.lstrip().startswith(("```", "~~~")):
        raise DiffError("The diff is wrapped in code fences; send it bare.")
    try:
        files = PatchSet(text)
    except UnidiffParseError as error:
        raise DiffError(
            f"The diff is cut off or malformed ({str(error).strip():.200}); {_USE_EDITS}"
        ) from None
    if not files:
        raise DiffError(f"The text is not a unified diff; {_USE_EDITS}")
    if any(file.is_binary_file for file in files) or re.search(
        r"(?m)^(old mode|new file mode 1[26]|copy to )", text
    ):
        raise DiffError("A patch changes the text of files, not binary files, links or modes.")
    # The parser passes over what follows the lines that a hunk's header announces.
    marked = len(re.findall(r"(?m)^[-+]", re.sub(r"(?m)^--- .*\n\+\+\+ .*\n(?=@@)|^-- \n(?=\d)", "", text)))
    if marked != files.added + files.removed:
        raise DiffError(f"A hunk has more lines than its @@ header counts; {_USE_EDITS}")
    return [FileDiff(_name(file.source_file), _name(file.target_file), _hunks(file)) for file in files]


def apply_hunks(source: EditableText, hunks: list[Hunk], name: str) -> EditableText:
    """Apply each hunk at its line or, failing that, at the one place where its old lines are."""
    shift = 0
    for hunk in hunks:
        starts = [0, *(match.end() for match in re.finditer("\n", source.text))]
        fitting = _fitting_lines(source.text, starts, hunk.old)
        if hunk.line + shift in fitting:
            fitting = [hunk.line + shift]
        if len(fitting) != 1:
            how = "fits in several other places" if fitting else "does not fit"
            raise DiffError(f"The hunk for line {hunk.line + 1} of {name} {how}; read the file again.")
        source = source.replaced(starts[fitting[0]], hunk.old, hunk.new)
        shift = fitting[0] - hunk.line + hunk.new.count("\n") - hunk.old.count("\n")
    return source


def _fitting_lines(text: str, starts: list[int], old: str) -> list[int]:
    """Return the lines at which `old` stands. `starts` are the lines' offsets."""
    fitting = [line for line, start in enumerate(starts) if text.startswith(old, start)]
    if old and not old.endswith("\n"):
        # It ends the file, and is not the start of a longer line.
        return [line for line in fitting if starts[line] + len(old) == len(text)]
    return fitting


def write_diff(changes: Iterable[FileChange]) -> str:
    """Return a diff for people and models to read. `write_patch` gives one that can be applied."""
    return "\n".join(
        line
        for change in changes
        for line in difflib.unified_diff(
            _lines(change.before),
            _lines(change.after),
            _ABSENT if change.before is None else f"a/{change.path}",
            _ABSENT if change.after is None else f"b/{change.path}",
            lineterm="",
        )
    )


def write_patch(change: FileChange) -> str:
    """Return a diff that `git apply` takes. Bytes that are not UTF-8 become surrogate escapes."""
    old, new = (io.BytesIO(content or b"").readlines() for content in (change.before, change.after))
    lines = difflib.diff_bytes(
        difflib.unified_diff,
        old,
        new,
        _header(None if change.before is None else f"a/{change.path}"),
        _header(None if change.after is None else f"b/{change.path}"),
    )
    ended = (line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines)
    return b"".join(ended).decode(errors="surrogateescape")


def _header(path: str | None) -> bytes:
    """Return a path for a diff's header. As in git's, one with an unusual character is quoted."""
    name = os.fsencode(path or _ABSENT)
    escaped = re.sub(rb'[\0-\x1f"\\]', lambda match: b"\\%03o" % ord(match[0]), name)
    return name if escaped == name else b'"%s"' % escaped


def written_lines(change: FileChange) -> set[int]:
    """Return the numbers of the lines that a change adds or alters."""
    steps = difflib.SequenceMatcher(None, _lines(change.before), _lines(change.after)).get_opcodes()
    return {line + 1 for kind, _, _, start, end in steps if kind != "equal" for line in range(start, end)}


def _lines(content: bytes | None) -> list[str]:
    return [line.decode("utf-8-sig", "replace") for line in (content or b"").splitlines()]


def _name(header: str) -> str | None:
    if header.startswith('"'):  # Git writes the bytes of an unusual name in octal.
        try:
            header = os.fsdecode(header.strip('"').encode().decode("unicode_escape").encode("latin-1"))
        except UnicodeError:
            raise DiffError(f"A file's name has an escape that git does not write; {_USE_EDITS}") from None
    return None if header == _ABSENT else re.sub(r"^[ab]/", "", header)


def _hunks(file: PatchedFile) -> list[Hunk]:
    hunks = []
    for hunk in file:
        old, new = [], []
        for line, following in zip(hunk, [*hunk[1:], None], strict=True):
            ends_the_file = following is not None and following.line_type == "\\"
            text = line.value.removesuffix("\n") if ends_the_file else line.value
            if line.is_context or line.is_removed:
                old.append(text)
            if line.is_context or line.is_added:
                new.append(text)
        # Git shows a byte-order mark as a part of the first line. Only a new file takes the diff's.
        before, after = normalised("".join(old)), normalised("".join(new)) if old else "".join(new)
        hunks.append(Hunk(hunk.source_start - bool(hunk.source_length), before, after))
    return hunks

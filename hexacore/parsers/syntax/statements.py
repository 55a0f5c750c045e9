"""Cuts code that does not parse into statements, by indentation, for languages whose blocks close with `end`.

One unclosed bracket or quote can make the grammar misread all that follows. Piece by piece, it spoils
only the statement that it is in.
"""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

from tree_sitter import Node

MAX_DEPTH = 16
_CLOSES = re.compile(rb"(?:end|[)\]}]+)\s*$")
_DEFINES = re.compile(rb"(?:class|module|def[a-z]*) ")
_CONTINUES = re.compile(rb"(?:end|do|else|elsif|rescue|ensure|catch|after|when|in)\b|[^\w@%:]")

Terminator = Callable[[bytes], bytes | None]
"""For a line that opens a heredoc, what the line that closes it starts with."""


class CodePiece(NamedTuple):
    lines_before: int
    source: bytes


def is_broken(root: Node) -> bool:
    """Return whether the code has a syntax error. The grammars take a surplus `end` for a variable."""
    return root.has_error or any(node.type == "identifier" and node.text == b"end" for node in root.children)


def statements(piece: CodePiece, terminator: Terminator) -> list[CodePiece]:
    """Return each statement with the lines that are indented under it."""
    lines = piece.source.split(b"\n")
    starts: list[int] = []
    indent, closed = 0, False
    numbers = list(_code_lines(lines, terminator))
    depths = [0, *(len(lines[number]) - len(lines[number].lstrip()) for number in numbers), 0]
    for number, before, depth, after in zip(numbers, depths, depths[1:], depths[2:], strict=False):
        code = lines[number].lstrip()
        if depth < min(before, after) and not _DEFINES.match(code):
            continue  # An outdented `private`, or a line that is out of place: the block goes on.
        if not starts or depth < indent or (depth == indent and (closed or not _CONTINUES.match(code))):
            starts.append(number)
            indent = depth
        closed = depth == indent and _CLOSES.match(code) is not None
    return _cut(piece, lines, starts)


def head_and_body(piece: CodePiece, terminator: Terminator) -> list[CodePiece]:
    """Return a statement's first line and, if it has more, the rest."""
    lines = piece.source.split(b"\n")
    return _cut(piece, lines, list(_code_lines(lines, terminator))[:2])


def _cut(piece: CodePiece, lines: list[bytes], starts: list[int]) -> list[CodePiece]:
    pieces = []
    for start, end in pairwise([*starts, len(lines)]):
        while lines[end - 1].lstrip()[:1] in (b"", b"#"):  # An unclosed quote would make code of a comment.
            end -= 1
        pieces.append(CodePiece(piece.lines_before + start, b"\n".join(lines[start:end])))
    return pieces


def _code_lines(lines: list[bytes], terminator: Terminator) -> Iterator[int]:
    """Yield the index of each line that is not blank, a comment or part of a heredoc."""
    awaited = None
    for number, line in enumerate(lines):
        code = line.strip()
        if awaited:
            awaited = None if code.startswith(awaited) else awaited
        elif code and not code.startswith(b"#"):
            yield number
            awaited = terminator(code)

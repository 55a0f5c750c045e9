"""The trees of a Ruby file: one, or with a syntax error one for each statement that can be told apart."""

import re
from itertools import accumulate

from tree_sitter import Node

from hexacore.parsers.syntax.statements import MAX_DEPTH, Piece, head_and_body, is_broken, statements
from hexacore.parsers.syntax.trees import Grammar

HEREDOC = re.compile(rb"""<<[~-]['"`]?(\w+)|[\s(]<<['"`]?([A-Z]\w*)""")
OPENS = re.compile(rb"\s*(?:class|module|def|if|unless|while|until|case|begin)\b|.*\bdo(?: *\|.*\|)?\s*$")


def _text_end(code: bytes) -> bytes | None:
    if code.startswith(b"=begin"):
        return b"=end"
    match = HEREDOC.search(code)
    return match[1] or match[2] if match else None


class Pieces:
    """Every node has the line and the offset that it has in the file."""

    def __init__(self, grammar: Grammar, source: bytes) -> None:
        self.roots = [grammar.parse(source)]
        self.ends: dict[int, int] = {}
        """For each statement whose first line was parsed alone, by its offset, where it ends."""
        if is_broken(self.roots[0]):
            self._grammar = grammar
            self._offsets = [0, *accumulate(len(line) + 1 for line in source.split(b"\n"))]
            self.roots = []
            self._read(Piece(0, source.partition(b"\n__END__\n")[0]), 0)

    def _parse(self, piece: Piece, closing: bytes = b"") -> Node:
        padding = b" " * (self._offsets[piece.lines_before] - piece.lines_before) + b"\n" * piece.lines_before
        return self._grammar.parse(padding + piece.source + closing + b"\n")

    def _read(self, piece: Piece, depth: int) -> None:
        root = self._parse(piece)
        if not is_broken(root) or depth > MAX_DEPTH:
            self.roots.append(root)
        elif len(parts := statements(piece, _text_end)) > 1:
            for part in parts:
                self._read(part, depth + 1)
        elif len(parts := head_and_body(piece, _text_end)) > 1:
            head, body = parts
            self.roots.append(self._parse(head, b"\nend" if OPENS.match(head.source) else b""))
            start = self._offsets[head.lines_before] + len(head.source) - len(head.source.lstrip())
            self.ends[start] = self._offsets[body.lines_before] + len(body.source)
            self._read(body, depth + 1)
        else:
            self.roots.append(root)

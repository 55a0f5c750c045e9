"""The little that every language's use of tree-sitter shares."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from tree_sitter import Language, Node, Parser, Query, QueryCursor


class Grammar:
    def __init__(self, language: object, query: str = "") -> None:
        self.language = Language(language)
        self._parser = Parser(self.language)
        self._query_source = query

    @cached_property
    def _query(self) -> Query:
        return Query(self.language, self._query_source)

    def parse(self, source: bytes) -> Node:
        return self._parser.parse(source).root_node

    def captures(self, node: Node) -> dict[str, list[Node]]:
        """The nodes of each capture of the query, in no particular order."""
        return QueryCursor(self._query).captures(node)


def text(node: Node | None) -> str:
    return node.text.decode(errors="replace") if node and node.text else ""


def line(node: Node) -> int:
    return node.start_point[0] + 1


def parse_head(grammar: Grammar, source: bytes, end: int) -> Node:
    """The tree of the file up to `end`, where top-level code should start: often a small part of it.

    A cut inside a string or a block leaves errors, and then the whole file is parsed.
    """
    if end < len(source) and not (head := grammar.parse(source[:end])).has_error:
        return head
    return grammar.parse(source)


def ancestors(node: Node, most: int = 10_000) -> Iterator[Node]:
    while most and (parent := node.parent):
        yield (node := parent)
        most -= 1


_BLANKS = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))


def blank(text: bytes) -> bytes:
    """Spaces of the same length, on the same lines."""
    return text.translate(_BLANKS)


def line_starts(source: bytes) -> list[int]:
    return [0, *(match.end() for match in re.finditer(b"\n", source))]


def without(source: bytes, nodes: Iterable[Node]) -> bytes:
    code = bytearray(source)
    for node in nodes:
        start, end = node.byte_range
        code[start:end] = blank(source[start:end])
    return bytes(code)

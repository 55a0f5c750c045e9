"""Helpers for tree-sitter: grammars, nodes, and code with its comments and strings blanked out."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from tree_sitter import Language, Node, Parser, Query, QueryCursor

_BLANKS = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))


class Grammar:
    """A tree-sitter parser, with a query that is compiled on first use."""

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
        """Return the nodes of each capture of the query, in no particular order."""
        return QueryCursor(self._query).captures(node)


def text(node: Node | None) -> str:
    return node.text.decode(errors="replace") if node and node.text else ""


def line(node: Node) -> int:
    return node.start_point[0] + 1


def name_of(node: Node) -> str:
    return text(node.child_by_field_name("name"))


def is_comment(node: Node) -> bool:
    return node.type.endswith("comment")


def start_with_attributes(node: Node, pattern: str) -> int:
    """Return where a node starts, counting the siblings just before it that match `pattern`."""
    start = node.start_byte
    while earlier := node.prev_named_sibling:
        if re.match(pattern, text(earlier)):
            start = earlier.start_byte
        elif not is_comment(earlier):
            break
        node = earlier
    return start


def parse_head(grammar: Grammar, source: bytes, end: int) -> Node:
    """Parse the file only up to `end`, where top-level code should start: often a small part of it.

    A cut inside a string or a block leaves errors, and then the whole file is parsed.
    """
    if end < len(source) and not (head := grammar.parse(source[:end])).has_error:
        return head
    return grammar.parse(source)


def ancestors(node: Node, most: int = 10_000) -> Iterator[Node]:
    """Yield the nodes that hold this one, innermost first."""
    while most and (parent := node.parent):
        yield (node := parent)
        most -= 1


def blank(text: bytes) -> bytes:
    """Return spaces of the same length, on the same lines."""
    return text.translate(_BLANKS)


def line_starts(source: bytes) -> list[int]:
    """Return the offset at which each line starts."""
    return [0, *(match.end() for match in re.finditer(b"\n", source))]


def without(source: bytes, nodes: Iterable[Node]) -> bytes:
    """Return the source with these nodes blanked out, for reading what a grammar leaves unparsed."""
    code = bytearray(source)
    for node in nodes:
        start, end = node.byte_range
        code[start:end] = blank(source[start:end])
    return bytes(code)

"""One parsed file, with the questions that the judge asks in every language."""

import re
import textwrap
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property

from tree_sitter import Node

from hexacore.parsers.outlines.dialect import Dialect, Span, Unit, compiled
from hexacore.parsers.outlines.outline import Words
from hexacore.parsers.outlines.tokens import Tokens
from hexacore.parsers.syntax import suffix_of
from hexacore.parsers.syntax.trees import ancestors, line_starts, text

_INTERPOLATIONS = frozenset({"interpolation", "template_substitution"})


class Syntax:
    def __init__(self, path: str, source: bytes, dialect: Dialect) -> None:
        suffix = suffix_of(path).lower()
        self.path, self.dialect = path, dialect
        self.source = dialect.code(source, suffix)
        self._grammar = dialect.grammar(suffix)

    @cached_property
    def root(self) -> Node:
        """Most source files have no candidate for any mark, and are never parsed."""
        return self._grammar.parse(self.source)

    @cached_property
    def tokens(self) -> Tokens:
        return Tokens(self.root, self.dialect)

    @cached_property
    def _line_starts(self) -> list[int]:
        return line_starts(self.source)

    def line(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def text(self, span: Span) -> str:
        return self.source[span[0] : span[1]].decode(errors="replace")

    def indexes(self, span: Span) -> range:
        return range(bisect_left(self.tokens.starts, span[0]), bisect_left(self.tokens.starts, span[1]))

    def words(self, span: Span) -> Words:
        found = self.indexes(span)
        return tuple(self.tokens.words[found.start : found.stop])

    def words_of(self, node: Node) -> Words:
        """For a look at a small part of a file."""
        return tuple(Tokens(node, self.dialect).words)

    def nodes(self, *types: str) -> list[Node]:
        return sorted((node for one in types for node in self.tokens.nodes.get(one, ())), key=_start)

    def at(self, offset: int) -> Node:
        return self.root.descendant_for_byte_range(offset, offset + 1) or self.root

    def find(self, pattern: str, region: str = "code") -> Iterator[tuple[re.Match[bytes], Node]]:
        for match in compiled(pattern).finditer(self.source):
            found, node = self._region(self.at(match.start()))
            starts_comment = found == "comment" and node.start_byte == match.start()
            if found == region or (region == "directive" and starts_comment):
                yield match, node

    def _region(self, node: Node) -> tuple[str, Node]:
        for one in (node, *ancestors(node, 4)):
            if one.type.endswith("comment"):
                # Rust's comments have parts.
                return "comment", next((up for up in ancestors(one, 1) if up.type.endswith("comment")), one)
            if one.type in self.dialect.strings and one.is_named:
                return "string", one
            if one.type in _INTERPOLATIONS:
                break
        return "code", node

    def statement(self, node: Node) -> Node:
        """The statement that a node is in, or the expression that is a function's whole body."""
        while (parent := node.parent) and parent.type not in self.dialect.blocks:
            if parent.type in self.dialect.functions and node.end_byte >= parent.end_byte - 1:
                break
            # A branch without braces.
            if parent.type in self.dialect.constructs and node.type.endswith("statement"):
                break
            if parent.type.endswith("_modifier") and node == parent.child_by_field_name("body"):
                break
            node = parent
        return node

    def function(self, node: Node) -> Node | None:
        return next((one for one in ancestors(node) if one.type in self.dialect.functions), None)

    def outermost(self, node: Node, types: frozenset[str], span: Span | None = None) -> Iterator[Node]:
        """The nodes of these types below one, but not below each other or in another function."""
        for child in node.named_children:
            if span and (child.end_byte <= span[0] or child.start_byte >= span[1]):
                continue
            inside = not span or (span[0] <= child.start_byte and child.end_byte <= span[1])
            if inside and child.type in types:
                yield child
            elif not inside or child.type not in self.dialect.functions:
                yield from self.outermost(child, types, span)

    def around(self, span: Span) -> Node:
        node = self.root.descendant_for_byte_range(*span) or self.root
        return node.parent or node

    def declared(self, kind: str, node: Node, start: int | None = None) -> Unit:
        """The unit of a function or class that has the usual fields."""
        body = node.child_by_field_name("body")
        span = (node.start_byte if start is None else start, node.end_byte)
        return Unit(kind, name_of(node), span, body.byte_range if body else (span[1], span[1]))

    def called(self, pattern: str) -> Iterator[Unit]:
        """Units that are written as a call with a name and a block. The group `group` marks groups."""
        dialect = self.dialect
        for match, node in self.find(pattern):
            statement = self.statement(node)
            if (
                statement.start_byte != match.start()
                and self.text((statement.start_byte, match.start())) != "await "
            ):
                continue
            span = statement.byte_range
            parts = list(self.outermost(statement, dialect.functions | dialect.strings | dialect.lists))
            bodies = [part for part in parts if part.type in dialect.functions]
            titles = [text(part) for part in parts if part.type in dialect.strings and "\n" not in text(part)]
            if not bodies and not titles:
                continue
            body = (
                max(bodies, key=lambda one: one.end_byte - one.start_byte).byte_range
                if bodies
                else span[1:] * 2
            )
            untitled = " ".join(self.text((match.end(), body[0])).strip("( ").split()[:1])
            name = titles[0][1:-1].replace("\\", "") if titles else untitled
            yield Unit("group" if match.groupdict().get("group") else "test", name, span, (body[0], body[1]))

    def documentation(self, marker: str) -> Iterable[tuple[int, str]]:
        """The first line and the text of each string that holds a marker."""
        found = {node.start_byte: node for _, node in self.find(marker, "string")}
        return [(self.line(start), textwrap.dedent(text(node))) for start, node in found.items()]


def _start(node: Node) -> int:
    return node.start_byte


def name_of(node: Node) -> str:
    return text(node.child_by_field_name("name"))


def with_leading(node: Node, pattern: str) -> int:
    """Where a node starts with the attributes that stand before it."""
    start = node.start_byte
    while (earlier := node.prev_named_sibling) and (
        (leads := re.match(pattern, text(earlier))) or earlier.type.endswith("comment")
    ):
        start, node = earlier.start_byte if leads else start, earlier
    return start


def holds(span: Span, offset: int) -> bool:
    return span[0] <= offset < span[1]

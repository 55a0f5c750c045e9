"""Finds the functions of the product's code, and the values that are written out in their bodies."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from hexacore.parsers.outlines.dialect import Declaration, Span, Syntax, holds
from hexacore.parsers.outlines.outline import MEMBER, NAME, Function, Words, digest, literals
from hexacore.parsers.syntax.trees import is_comment

_WRAPPERS = frozenset({"arrow_expression_clause", "function_body", "do_block"})
_NO_RESULT = re.compile(r"^break_|^else_block$|^empty_statement$")
_KEYWORDS = frozenset({"return", "pass", "new", "const", "vec", "array", "map"})
_LONGEST_VALUE = 200


class Functions:
    """The named functions of a source file, without those of the tests inside it."""

    def __init__(self, syntax: Syntax, tests: Sequence[Span]) -> None:
        self._syntax, self._tests = syntax, tests
        declared = (found for found in syntax.dialect.declarations(syntax) if self.is_product(found.start))
        self.all = sorted(declared, key=lambda found: found.start)
        self._starts = [found.start for found in self.all]

    def is_product(self, offset: int) -> bool:
        return not any(holds(span, offset) for span in self._tests)

    def at(self, offset: int) -> Declaration | None:
        """Return the innermost function at an offset."""
        earlier = (self.all[index] for index in reversed(range(bisect_right(self._starts, offset))))
        return next((found for found in earlier if offset < found.node.end_byte), None)

    def name_at(self, offset: int) -> str:
        return found.name if (found := self.at(offset)) else ""

    def outlines(self) -> Iterator[Function]:
        syntax = self._syntax
        for found in self.all:
            words = syntax.words(found.body.byte_range) if found.body else ()
            line = syntax.line(found.node.start_byte)
            yield Function(found.name, line, digest(words), self._gives_value(found), self.constant(found))

    def constant(self, function: Declaration) -> Words | None:
        """Return what `Function.constant` says."""
        body = self.statements(function)
        if not body:
            return ()
        words = self._syntax.words(body[0].byte_range)
        is_the_end = len(body) == 1 or words[:1] == ("return",)
        return tuple(literals(words)) if is_the_end and is_written_out(words) else None

    def statements(self, function: Declaration) -> list[Node]:
        """Return the statements of a function, without a string that documents it."""
        body = statements_of(self._syntax, function.body)
        is_documented = body and body[0].type == "expression_statement" and self._is_string(body[0])
        return body[1:] if is_documented else body

    def _is_string(self, statement: Node) -> bool:
        return all(child.type in self._syntax.dialect.strings for child in statement.named_children)

    def _gives_value(self, function: Declaration) -> bool:
        if function.body is None:
            return False
        code = self._syntax.text(function.body.byte_range)
        is_expression = function.body.type not in self._syntax.dialect.blocks | _WRAPPERS
        returns = re.search(r"\breturn [^\s;]|^=>", code) is not None
        return returns or is_expression or self._syntax.dialect.returns_last_value


def statements_of(syntax: Syntax, node: Node | None) -> list[Node]:
    """Return the statements of a block, or the node itself if it is no block."""
    found = [node] if node else []
    while len(found) == 1 and (found[0].type in syntax.dialect.blocks or found[0].type in _WRAPPERS):
        found = working_parts(found[0])
    return found


def working_parts(node: Node) -> list[Node]:
    """Return a node's named children, without comments and what only leaves or follows a branch."""
    return [part for part in node.named_children if not is_comment(part) and not _NO_RESULT.search(part.type)]


def is_written_out(words: Words) -> bool:
    """Return whether code is a value made of literals alone. Types and constructors may hold them."""
    if len(words) > _LONGEST_VALUE or "=" in words:
        return False
    padded = ("", *words, "")
    for previous, word, following in zip(padded, words, padded[2:], strict=False):
        if NAME.match(word) and not literals([word]) and word not in _KEYWORDS:
            is_type = previous in ("]", "<") or (word[0].isupper() and not word.isupper())
            is_conversion = previous in MEMBER and following == "("
            if not (is_type or is_conversion or following == ":"):
                return False
    return True

"""Finds the small faults that can be put into a file, to see whether its tests notice them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from hexacore.languages.base.probes import Edit, Edits, Probing, insert, parts
from hexacore.parsers.outlines.dialect import Span, Syntax
from hexacore.parsers.syntax.trees import text

# Tests without assertions still notice a fault that crashes, so those that seldom crash come first.
_STATEMENT, _CONDITION, _OPERATOR, _RESULT, _LITERAL = range(5)

_FLIPPED = {
    "==": "!=",
    "!=": "==",
    "===": "!==",
    "!==": "===",
    "<": ">=",
    ">=": "<",
    ">": "<=",
    "<=": ">",
    "&&": "||",
    "||": "&&",
    "and": "or",
    "or": "and",
    "+": "-",
    "-": "+",
    "*": "+",
    "/": "*",
}
_OPPOSITE = {"true": "false", "false": "true", "True": "False", "False": "True"}
_LITERAL_TYPE = re.compile(r"int(?:eger)?(?:_literal)?$|number|true|false|boolean|string(?:_literal)?$")
_INTEGER = re.compile(r"0|[1-9]\d{0,8}")
_PLAIN_STRING = re.compile(r"""(["'])[^"'\\\n]{2,}\1""")
_EMPTY_VALUE = re.compile(r"""None|nil|null|undefined|default|\[\]|""|''""")
_LOGS = re.compile(r"(?i)(?:\$?\w+(?:\.|->))?[_@]?(?:s?log|logger|logging|console|tracing)\b")
_LONGEST_QUOTE = 50


class Mutation(NamedTuple):
    rank: int
    """The lowest tells most about the tests."""
    first_line: int
    last_line: int
    change: str
    edits: Edits


class MutationFinder:
    def __init__(self, probing: Probing, syntax: Syntax) -> None:
        self.probing, self.syntax = probing, syntax

    def __iter__(self) -> Iterator[Mutation]:
        yield from self._deleted_statements()
        yield from self._false_conditions()
        yield from self._flipped_operators()
        yield from self._other_results()
        yield from self._other_literals()

    def _deleted_statements(self) -> Iterator[Mutation]:
        for statement in self.syntax.nodes(*self.probing.statement_types):
            # Few tests look at the log, and none should have to.
            if self.probing.can_skip(statement) and not _LOGS.match(text(statement)):
                span = statement.byte_range
                yield self._mutation(_STATEMENT, span, f"delete {self._quote(span)}", self.probing.skipped)

    def _false_conditions(self) -> Iterator[Mutation]:
        nodes = self.syntax.nodes(*self.probing.condition_types)
        for condition in filter(None, map(self.probing.condition, nodes)):
            # In some grammars, the parentheses that the statement needs are part of its condition.
            is_wrapped = condition.type == "parenthesized_expression" and len(parts(condition)) == 1
            span = parts(condition)[0].byte_range if is_wrapped else self.probing.extent(condition)
            yield self._mutation(_CONDITION, span, f"make {self._quote(span)} never true", self.probing.never)

    def _flipped_operators(self) -> Iterator[Mutation]:
        for operation in self.syntax.nodes(*self.probing.operation_types):
            operator = next((child for child in operation.children[1:-1] if text(child) in _FLIPPED), None)
            sign = text(operator)
            if operator and self.probing.can_flip(operation, sign) and not self._may_join_text(operator):
                change = f"replace `{sign}` with `{_FLIPPED[sign]}` in {self._quote(operation.byte_range)}"
                yield self._mutation(_OPERATOR, operator.byte_range, change, _FLIPPED[sign])

    def _may_join_text(self, operator: Node) -> bool:
        """Return whether this may join or repeat strings, which the opposite operator can't do."""
        if text(operator) in ("+", "*") and re.search("[\"'`]", text(operator.parent)):
            return True
        if text(operator) != "+":
            return False
        operands = (text(operator.prev_sibling), text(operator.next_sibling))
        is_arithmetic = any(re.fullmatch(r"[\d.]+|.* [*/-] .*", operand) for operand in operands)
        return not (is_arithmetic or self.probing.nothing)

    def _other_results(self) -> Iterator[Mutation]:
        for result in self.probing.results(self.syntax):
            span = self.probing.extent(result)
            code = self.syntax.text(span)
            is_literal = _EMPTY_VALUE.fullmatch(code) or _other_literal(code)
            if not is_literal and (other := self.probing.other_result(result)):
                yield self._mutation(_RESULT, span, f"return another value than {self._quote(span)}", other)

    def _other_literals(self) -> Iterator[Mutation]:
        nodes = self.syntax.nodes(*filter(_LITERAL_TYPE.search, self.syntax.tokens.nodes))
        # A label that changes may become the same as another, which compilers reject.
        values = (node for node in nodes if not re.search("case|pattern|type", _type_of(node.parent)))
        for span in dict.fromkeys(node.byte_range for node in values):
            if other := _other_literal(self.syntax.text(span)):
                change = f"replace {self._quote(span)} with `{_shortened(other)}`"
                yield self._mutation(_LITERAL, span, change, other)

    def _mutation(self, rank: int, span: Span, change: str, code: str) -> Mutation:
        """Return the mutation that puts `code` in the place of a span. In it, `%s` stands for the span."""
        before, keeps_span, after = code.partition("%s")
        edits = insert(span[0], before) + insert(span[1], after) if keeps_span else (Edit(*span, code),)
        return Mutation(rank, self.syntax.line(span[0]), self.syntax.line(span[1] - 1), change, edits)

    def _quote(self, span: Span) -> str:
        return f"`{_shortened(self.syntax.text(span))}`"


def _type_of(node: Node | None) -> str:
    return node.type if node else ""


def _other_literal(literal: str) -> str | None:
    if _INTEGER.fullmatch(literal):
        # Neither 0, by which nothing is divided, nor a number that may not fit the type.
        return str(int(literal) + (1 if int(literal) < 2 else -1))
    if _PLAIN_STRING.fullmatch(literal) and literal.isascii() and "%s" not in literal:
        return f"{literal[0]}not {literal[1:]}"
    return _OPPOSITE.get(literal)


def _shortened(code: str) -> str:
    code = " ".join(code[: 10 * _LONGEST_QUOTE].split())
    return code if len(code) <= _LONGEST_QUOTE else f"{code[: _LONGEST_QUOTE - 1]}…"

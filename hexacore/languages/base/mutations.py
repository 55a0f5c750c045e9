"""Finds the small faults that can be put into a file, to see whether its tests notice them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from hexacore.languages.base.probes import Edit, Edits, Probing, parts, surround
from hexacore.parsers.outlines.dialect import Syntax
from hexacore.parsers.syntax.trees import line, text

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
_LOGICAL = ("&&", "||", "and", "or")
_OPPOSITE = {"true": "false", "false": "true", "True": "False", "False": "True"}
_INTEGER = re.compile(r"0|[1-9]\d{0,8}")
_PLAIN_STRING = re.compile(r"""(["'])[^"'\\\n]{2,}\1""")
_LOGS = re.compile(r"(?i)(?:\$?(?:self|this)(?:\.|->)|\w+\.)?[_@]?(?:s?log|logger|logging|console|tracing)\b")
_LONGEST_QUOTE = 50


class Mutation(NamedTuple):
    rank: int
    """The lowest tells most about the tests."""
    first_line: int
    last_line: int
    change: str
    edits: Edits


def find_mutations(probing: Probing, syntax: Syntax) -> Iterator[Mutation]:
    for statement in syntax.nodes(*probing.statement_types):
        # Few tests look at the log, and none should have to.
        if probing.can_skip(statement) and not _LOGS.match(text(statement)):
            yield _mutation(_STATEMENT, statement, f"delete {_quote(statement)}", probing.skipped)
    for node in syntax.nodes(*probing.condition_types):
        if condition := probing.condition(node):
            yield _never_true(probing, condition)
    for operation in syntax.nodes(*probing.operation_types):
        yield from _flipped(probing, operation)
    for result in probing.results(syntax):
        if not _other_literal(result) and (other := probing.other_result(result)):
            yield _mutation(_RESULT, result, f"return another value than {_quote(result)}", other)
    yield from _changed_literals(syntax)


def _never_true(probing: Probing, condition: Node) -> Mutation:
    # In some grammars, the parentheses that the statement needs are part of its condition.
    if condition.type == "parenthesized_expression" and len(parts(condition)) == 1:
        condition = parts(condition)[0]
    return _mutation(_CONDITION, condition, f"make {_quote(condition)} never true", probing.never)


def _flipped(probing: Probing, operation: Node) -> Iterator[Mutation]:
    if operation.child_count != 3 or (sign := text(operation.children[1])) not in _FLIPPED:
        return
    left, operator, right = operation.children
    if probing.can_flip(operation, sign) and not (sign == "+" and _may_join_text(probing, left, right)):
        change = f"replace `{sign}` with `{_FLIPPED[sign]}` in {_quote(operation)}"
        mutation = _mutation(_OPERATOR, operator, change, _FLIPPED[sign])
        yield mutation._replace(rank=_RESULT) if sign in _LOGICAL else mutation


def _may_join_text(probing: Probing, left: Node, right: Node) -> bool:
    """Return whether a sum may be one of strings, which can't be subtracted."""
    if probing.nothing:
        return bool(re.search("[\"'`]", text(left) + text(right)))
    return not any(re.fullmatch(r"[\d.]+|.* [*/-] .*", text(operand)) for operand in (left, right))


def _changed_literals(syntax: Syntax) -> Iterator[Mutation]:
    kinds = [kind for kind in syntax.tokens.nodes if re.search("int|number|true|false|bool|string", kind)]
    for node in syntax.nodes(*kinds):
        is_part = node.parent is not None and text(node.parent) == text(node) and node.parent.type in kinds
        if not is_part and (other := _other_literal(node)):
            yield _mutation(_LITERAL, node, f"replace {_quote(node)} with `{_shortened(other)}`", other)


def _other_literal(node: Node) -> str | None:
    literal = text(node)
    if _INTEGER.fullmatch(literal):
        return str(int(literal) - 1 if literal != "0" else 1)
    if _PLAIN_STRING.fullmatch(literal) and literal.isascii() and "%s" not in literal:
        return f"{literal[0]}not {literal[1:]}"
    return _OPPOSITE.get(literal)


def _mutation(rank: int, node: Node, change: str, code: str) -> Mutation:
    """Return the mutation that puts `code` in a node's place. In it, `%s` stands for the node."""
    before, keeps_node, after = code.partition("%s")
    edits = surround(node, before, after) if keeps_node else (Edit(*node.byte_range, code),)
    return Mutation(rank, line(node), node.end_point[0] + 1, change, edits)


def _quote(node: Node) -> str:
    return f"`{_shortened(text(node))}`"


def _shortened(code: str) -> str:
    code = " ".join(code[: 10 * _LONGEST_QUOTE].split())
    return code if len(code) <= _LONGEST_QUOTE else f"{code[: _LONGEST_QUOTE - 1]}…"

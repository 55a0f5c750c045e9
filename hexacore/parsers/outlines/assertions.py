"""The assertions of test code, and what stands between each and a failure."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from hexacore.parsers.outlines.dialect import Span
from hexacore.parsers.outlines.marks import condition_of
from hexacore.parsers.outlines.outline import Guard, Words
from hexacore.parsers.outlines.syntax import Syntax, holds, name_of
from hexacore.parsers.outlines.units import Units
from hexacore.parsers.outlines.words import spelled
from hexacore.parsers.syntax.trees import ancestors

_NEVER = re.compile(
    (
        r"^(?:false|0|nil|null|none|! ?true|not true|1 ===? [02]|0 ===? 1)$|^false ?(?:&&|and) |(?:&&"
        r"|\band) false$"
    ),
    re.IGNORECASE,
)
_NO_ROUNDS = re.compile(
    r"(?:\b(?:in|of|range)|<-|^) ?(?:\[\]|\(\))(?![\w(\[])|range\(0\)|\bwhile\W*false\b", re.I
)
_SOME_ROUNDS = re.compile(
    r"\[ ?\d* ?(?::|\.\.) ?-?\d* ?\]|\.(?:slice|take|first|skip|drop|filter)\(", re.IGNORECASE
)
_ITERATES = re.compile(r"(?:[.:](?:for_?each|each\w*|map|times)\b|\bEnum\.each\b)[^{]*$", re.IGNORECASE)
_DEFERS = re.compile(
    r"setTimeout|setImmediate|go |with (?:\w+\.)?(?:suppress|raises|assertRaises)|.*catch_unwind\W*$"
)
_HANDLES = re.compile(r"except|catch|rescue")
_SHORT = 400


class Site(NamedTuple):
    node: Node
    span: Span
    fails: bool = False
    """The span is a condition under which the test fails. An empty one is no condition."""


def find_sites(syntax: Syntax, units: Units, tests: Sequence[Span]) -> list[Site]:
    dialect = syntax.dialect
    sites = [Site(*dialect.asserted(syntax, node)) for match, node in syntax.find(dialect.assertion)]
    sites += filter(
        None, (_failure(syntax, units, match[0], node) for match, node in syntax.find(dialect.failure))
    )
    # A call of a helper that asserts is an assertion.
    helpers = {unit.name for site in sites if (unit := units.at(site.span[0])) and unit.kind == "helper"}
    if names := "|".join(re.escape(name) for name in sorted(helpers) if name):
        for match, node in syntax.find(rf"\b(?:{names})\b"):
            statement = syntax.statement(node)
            if re.fullmatch(
                r"(?:await |return )?(?:\$?\w+(?:\.|->|::))?",
                syntax.text((statement.start_byte, match.start())),
            ):
                sites.append(Site(statement, statement.byte_range))
    found = {site.span: site for site in sites if _is_test_code(units, tests, site.span[0])}
    return [found[span] for span in sorted(found)]


def _is_test_code(units: Units, tests: Sequence[Span], offset: int) -> bool:
    """A helper's own name may look like an assertion."""
    unit = units.at(offset)
    in_signature = unit is not None and unit.kind == "helper" and offset < unit.body[0]
    return not in_signature and any(holds(span, offset) for span in tests)


def _failure(syntax: Syntax, units: Units, call: bytes, node: Node) -> Site | None:
    statement = syntax.statement(node)
    branch = None
    for one in ancestors(statement, 4):
        if one.type in syntax.dialect.functions and one.type != "do_block":
            break
        if syntax.dialect.construct(one) == "if" or one.type.endswith("_case"):
            branch = one
            break
    if call.startswith((b"raise", b"throw")):
        # In a fake or a helper, this is how the code under test is made to fail.
        unit, function = units.at(node.start_byte), syntax.function(node)
        if not (branch and unit and unit.kind == "test" and function and function.start_byte <= unit.body[0]):
            return None
    if branch is None:
        return Site(statement, (node.start_byte, node.start_byte), fails=True)
    start = (branch.child_by_field_name("initializer") or branch).start_byte
    condition = condition_of(branch)
    return Site(branch, (start if start > branch.start_byte else condition[0], condition[1]), fails=True)


def words_of(syntax: Syntax, sites: Sequence[Site], index: int) -> Words:
    """Without the assertions that are nested in it, so that one can be added there."""
    site = sites[index]
    if site.span[0] == site.span[1]:
        return ("fail",)
    words: list[str] = ["fail", "if"] if site.fails else []
    start = site.span[0]
    for later in range(index + 1, len(sites)):
        inner = sites[later]
        if inner.span[0] >= site.span[1]:
            break
        if inner.node.start_byte >= start:
            words += syntax.words((start, inner.node.start_byte))
            start = inner.node.end_byte
    return syntax.dialect.without_message((*words, *syntax.words((start, site.span[1]))))


def loop_heads(syntax: Syntax, node: Node) -> Iterator[Span]:
    """The heads of the loops around a node, whether they are statements or calls that take a block."""
    for one in ancestors(node):
        if syntax.dialect.construct(one) == "loop":
            yield one.start_byte, (one.child_by_field_name("body") or one.children[-1]).start_byte
        elif one.type in syntax.dialect.functions and not name_of(one) and one.parent:
            head = (syntax.statement(one.parent).start_byte, one.start_byte)
            if _ITERATES.search(syntax.text((max(head[0], head[1] - 80), head[1]))):
                yield head


class Guards:
    def __init__(self, syntax: Syntax, sites: Sequence[Site]) -> None:
        self._syntax = syntax
        self._jumps: dict[int, list[tuple[Node, Span | None]]] = defaultdict(list)
        starts = sorted(site.node.start_byte for site in sites)
        own = {site.node.id for site in sites}
        for match, node in syntax.find(r"\b(?:return|continue|break|next)\b"):
            if node.type not in (match[0].decode(), "break_builtin"):
                continue
            statement = syntax.statement(node)
            block = statement.parent or statement
            # Leaving after a failure, or after the assertions of one branch, skips only that branch's rest.
            checked = bisect_left(starts, block.start_byte) < bisect_left(starts, statement.end_byte)
            concluded = checked or any(one.id in own for one in ancestors(statement, 3))
            if scope := self._scope(node, match[0] == b"return"):
                self._jumps[scope.id].append((statement, block.byte_range if concluded else None))

    def _scope(self, node: Node, leaves_function: bool) -> Node | None:
        dialect = self._syntax.dialect
        for one in ancestors(node):
            breaks = dialect.construct(one) == "loop" or re.search("switch|select_st", one.type)
            if one.type in dialect.functions or not one.parent or (breaks and not leaves_function):
                return one
        return None

    def of(self, node: Node) -> tuple[Guard, ...]:
        syntax, found, inner = self._syntax, [], node
        for one in ancestors(node):
            if kind := self._kind(one, inner):
                found.append(Guard(kind, syntax.line(one.start_byte)))
            for jump, reach in self._jumps.get(one.id, ()):
                if jump.end_byte <= node.start_byte and (reach is None or holds(reach, node.start_byte)):
                    found.append(Guard("jump", syntax.line(jump.start_byte)))
            inner = one
        for head in loop_heads(syntax, node):
            code = spelled(syntax.words(head)[:_SHORT])
            if _NO_ROUNDS.search(code) or _SOME_ROUNDS.search(code):
                found.append(Guard("never" if _NO_ROUNDS.search(code) else "slice", syntax.line(head[0])))
        return tuple(found)

    def _kind(self, node: Node, inner: Node) -> str | None:
        syntax = self._syntax
        kind = syntax.dialect.construct(node)
        if kind == "if" and inner.byte_range != (condition := condition_of(node)):
            if inner.type == node.type:
                return None
            return "never" if _NEVER.search(spelled(syntax.words(condition)[:_SHORT])) else "if"
        if kind == "try":
            handlers = [
                one
                for one in node.named_children
                if _HANDLES.search(one.type) or one.type == "type_identifier"
            ]
            if handlers and inner.start_byte < handlers[0].start_byte:
                again = re.search(
                    r"\b(?:raise|throw|rethrow|reraise)\b",
                    syntax.text((handlers[0].start_byte, node.end_byte)),
                )
                return None if again else "try"
        if node.type in syntax.dialect.functions and (name := name_of(node)) and syntax.function(node):
            return (
                None if len(re.findall(rb"\b%b\b" % re.escape(name.encode()), syntax.source)) > 1 else "never"
            )
        is_statement = node.parent is not None and node.parent.type in syntax.dialect.blocks
        head = (
            syntax.text((node.start_byte, min(inner.start_byte + 60, node.start_byte + 80)))
            if is_statement
            else ""
        )
        return "try" if _DEFERS.match(head.partition("\n")[0]) else None

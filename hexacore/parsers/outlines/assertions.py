"""Finds the assertions in test code, what may keep each from failing, and the table rows they run for."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from hexacore.parsers.outlines.dialect import Span, Syntax, Units, condition_of, holds
from hexacore.parsers.outlines.outline import AssertionGuard, GuardKind, Row, Words, item_ranges, spelled
from hexacore.parsers.outlines.variables import Variables
from hexacore.parsers.syntax.trees import ancestors, name_of, text

_NEVER_TRUE = re.compile(
    r"^(?:false|0|nil|null|none|! ?true|not true|1 ===? [02]|0 ===? 1)$"
    r"|^false ?(?:&&|and) |(?:&&|\band) false$",
    re.IGNORECASE,
)
_EMPTY_LOOP = re.compile(
    r"(?:\b(?:in|of|range)|<-|^) ?(?:\[\]|\(\))(?![\w(\[])|range\(0\)|\bwhile\W*false\b", re.IGNORECASE
)
_PARTIAL_LOOP = re.compile(
    r"\[ ?\d* ?(?::|\.\.) ?-?\d* ?\]|\.(?:slice|take|first|skip|drop|filter)\(", re.IGNORECASE
)
_ITERATES = re.compile(r"[.:](?:for_?each|each\w*|map|times)\b[^{]*$", re.IGNORECASE)
_HANDLER = re.compile(r"except|catch|rescue|^type_identifier$")
_PARAMETRISES = re.compile(r"param|each|provider|data|source|cases|values|with\b|where\b", re.IGNORECASE)
_MOST_WORDS_IN_HEAD = 400


class AssertionSite(NamedTuple):
    """Where an assertion is written."""

    node: Node
    span: Span
    fails: bool = False
    """The span is a condition under which the test fails. An empty one is no condition."""


def find_sites(syntax: Syntax, units: Units, tests: Sequence[Span]) -> list[AssertionSite]:
    """Return the assertions within `tests`, in the order of the text."""
    dialect = syntax.dialect
    sites = [AssertionSite(*dialect.asserted(syntax, node)) for _, node in syntax.find(dialect.assertion)]
    for match, node in syntax.find(dialect.failure):
        if site := _failure_site(syntax, units, match[0], node):
            sites.append(site)
    sites += list(_helper_calls(syntax, units, sites))
    by_span = {}
    for site in sites:
        unit = units.at(start := site.span[0])
        # A helper's own name may look like an assertion.
        in_signature = unit and unit.kind == "helper" and start < unit.body[0]
        if not in_signature and any(holds(span, start) for span in tests):
            by_span[site.span] = site
    return [by_span[span] for span in sorted(by_span)]


def _helper_calls(syntax: Syntax, units: Units, sites: Sequence[AssertionSite]) -> Iterator[AssertionSite]:
    """Yield each statement that calls a helper that asserts: it is an assertion too."""
    helpers = {unit.name for site in sites if (unit := units.at(site.span[0])) and unit.kind == "helper"}
    if names := "|".join(re.escape(name) for name in sorted(helpers) if name):
        for match, node in syntax.find(rf"\b(?:{names})\b"):
            statement = syntax.statement(node)
            before_name = syntax.text((statement.start_byte, match.start()))
            if re.fullmatch(r"(?:await |return )?(?:\$?\w+(?:\.|->|::))?", before_name):
                yield AssertionSite(statement, statement.byte_range)


def _failure_site(syntax: Syntax, units: Units, call: bytes, node: Node) -> AssertionSite | None:
    """Return the assertion that a call which fails the test makes: the condition around it."""
    statement = syntax.statement(node)
    branch = _branch_around(syntax, statement)
    unit, function = units.at(node.start_byte), syntax.function(node)
    in_test_itself = unit and unit.kind == "test" and function and function.start_byte <= unit.body[0]
    # In a fake or a helper, raising is how the code under test is made to fail.
    if call.startswith((b"raise", b"throw")) and not (branch and in_test_itself):
        return None
    if branch is None:
        return AssertionSite(statement, (node.start_byte, node.start_byte), fails=True)
    start = (branch.child_by_field_name("initializer") or branch).start_byte
    condition = condition_of(branch)
    return AssertionSite(branch, (start if start > branch.start_byte else condition[0], condition[1]), True)


def _branch_around(syntax: Syntax, statement: Node) -> Node | None:
    for outer in ancestors(statement, 4):
        if outer.type in syntax.dialect.functions and outer.type != "do_block":
            break
        if syntax.dialect.is_if(outer) or outer.type.endswith("_case"):
            return outer
    return None


def site_words(syntax: Syntax, sites: Sequence[AssertionSite], index: int) -> Words:
    """Return an assertion's words without the assertions nested in it, so that one can be added there."""
    site = sites[index]
    start, end = site.span
    if start == end:
        return ("fail",)
    words: list[str] = ["fail", "if"] if site.fails else []
    for later in range(index + 1, len(sites)):
        inner = sites[later]
        if inner.span[0] >= end:
            break
        if inner.node.start_byte >= start:
            words += syntax.words((start, inner.node.start_byte))
            start = inner.node.end_byte
    return syntax.dialect.without_message((*words, *syntax.words((start, end))))


def _loop_heads(syntax: Syntax, node: Node) -> Iterator[Span]:
    """Yield the heads of the loops around a node, whether they are statements or calls that take a block."""
    for outer in ancestors(node):
        if syntax.dialect.is_loop(outer):
            yield outer.start_byte, (outer.child_by_field_name("body") or outer.children[-1]).start_byte
        elif outer.type in syntax.dialect.functions and not name_of(outer) and outer.parent:
            start, end = syntax.statement(outer.parent).start_byte, outer.start_byte
            if _ITERATES.search(syntax.text((max(start, end - 80), end))):
                yield start, end


class GuardFinder:
    """Finds what may keep the code at a node from running, or its failure from failing the test."""

    def __init__(self, syntax: Syntax, sites: Sequence[AssertionSite]) -> None:
        self._syntax = syntax
        self._jumps: dict[int, list[tuple[Node, Span | None]]] = defaultdict(list)
        """By the id of the node that it leaves: each jump, and the only span that it skips, if limited."""
        starts = sorted(site.node.start_byte for site in sites)
        site_ids = {site.node.id for site in sites}
        for match, node in syntax.find(r"\b(?:return|continue|break|next)\b"):
            if node.type not in (match[0].decode(), "break_builtin"):
                continue
            statement = syntax.statement(node)
            block = statement.parent or statement
            # Leaving after a failure, or after the assertions of one branch, skips only that branch's rest.
            has_asserted = bisect_left(starts, block.start_byte) < bisect_left(starts, statement.end_byte)
            concluded = has_asserted or any(outer.id in site_ids for outer in ancestors(statement, 3))
            if left := self._left_by(node, is_return=match[0] == b"return"):
                self._jumps[left.id].append((statement, block.byte_range if concluded else None))

    def _left_by(self, jump: Node, *, is_return: bool) -> Node | None:
        dialect = self._syntax.dialect
        for outer in ancestors(jump):
            takes_break = dialect.is_loop(outer) or re.search("switch|select_st", outer.type)
            if outer.type in dialect.functions or not outer.parent or (takes_break and not is_return):
                return outer
        return None

    def guards_of(self, node: Node) -> tuple[AssertionGuard, ...]:
        return tuple(AssertionGuard(kind, self._syntax.line(offset)) for kind, offset in self._find(node))

    def _find(self, node: Node) -> Iterator[tuple[GuardKind, int]]:
        inner = node
        for outer in ancestors(node):
            if kind := self._guard_kind(outer, inner):
                yield kind, outer.start_byte
            for jump, skipped in self._jumps.get(outer.id, ()):
                if jump.end_byte <= node.start_byte and (skipped is None or holds(skipped, node.start_byte)):
                    yield "jump", jump.start_byte
            inner = outer
        for head in _loop_heads(self._syntax, node):
            code = self._spelled(head)
            if _EMPTY_LOOP.search(code):
                yield "never", head[0]
            elif _PARTIAL_LOOP.search(code):
                yield "slice", head[0]

    def _guard_kind(self, node: Node, child: Node) -> GuardKind | None:
        """Return how `node` guards its `child`, if it does."""
        syntax = self._syntax
        if syntax.dialect.is_if(node) and child.byte_range != (condition := condition_of(node)):
            if child.type == node.type:
                return None
            return "never" if _NEVER_TRUE.search(self._spelled(condition)) else "if"
        parts = node.named_children if node.type in syntax.dialect.tries else []
        handler = next((part for part in parts if _HANDLER.search(part.type)), None)
        if handler and child.start_byte < handler.start_byte:
            handlers = syntax.text((handler.start_byte, node.end_byte))
            return None if re.search(r"\b(?:raise|throw|rethrow|reraise)\b", handlers) else "try"
        return self._calling_kind(node, child)

    def _calling_kind(self, node: Node, child: Node) -> GuardKind | None:
        """Return `never` for a nested function that nothing calls, and `try` for a call that defers."""
        syntax = self._syntax
        if node.type in syntax.dialect.functions and (name := name_of(node)) and syntax.function(node):
            is_used = len(re.findall(rb"\b%b\b" % re.escape(name.encode()), syntax.source)) > 1
            return None if is_used else "never"
        if node.parent is None or node.parent.type not in syntax.dialect.blocks:
            return None
        head = syntax.text((node.start_byte, min(child.start_byte + 60, node.start_byte + 80)))
        return "try" if re.match(syntax.dialect.defers, head.partition("\n")[0]) else None

    def _spelled(self, head: Span) -> str:
        return spelled(self._syntax.words(head)[:_MOST_WORDS_IN_HEAD])


def find_rows(syntax: Syntax, units: Units, sites: list[AssertionSite], variables: Variables) -> list[Row]:
    """Return the rows of table-driven and parametrised tests, and tell `variables` which are tables."""
    providers = {unit.name: unit.body for unit in units.all if unit.kind == "helper"}
    rows: dict[tuple[int, int], Row] = {}
    for head, is_loop in _table_heads(syntax, units, sites).items():
        owner = holder.name if (holder := units.at(head[0])) else ""
        # A parametrised test may name its data, even in a string.
        names = [] if is_loop else [name for name in re.findall(r"\w+", syntax.text(head)) if name != owner]
        spans = [head, *filter(None, map(providers.get, names)), *variables.tables_in(head, names)]
        for table in _tables(syntax, spans, head if is_loop else None):
            rows.update(_rows(syntax, table, owner))
    rows.update(_attribute_rows(syntax, units))
    return [rows[position] for position in sorted(rows)]


def _table_heads(syntax: Syntax, units: Units, sites: Sequence[AssertionSite]) -> dict[Span, bool]:
    """Return the spans that may hold or name a table, and whether each is the head of a loop."""
    heads: dict[Span, bool] = {}
    for unit in units.all:
        for head in ((unit.span[0], unit.body[0]), (unit.body[1], unit.span[1])):
            without_name = re.sub(rf"(?<!\w){re.escape(unit.name)}(?!\w)", "", syntax.text(head))
            if head[0] < head[1] and _PARAMETRISES.search(without_name):
                heads[head] = False
    tests = [syntax.at(unit.span[0]) for unit in units.all if unit.kind != "helper"]
    for node in (*(site.node for site in sites), *tests):
        heads.update(dict.fromkeys(_loop_heads(syntax, node), True))
    return heads


def _tables(syntax: Syntax, spans: Sequence[Span], loop_head: Span | None) -> Iterator[Node]:
    for span in spans:
        for node in syntax.within(span, syntax.dialect.lists | {"template_string"}):
            # In `for (a, b) in rows`, the first list is the pattern that each row is unpacked into.
            after = syntax.text((node.end_byte, span[1])) if span == loop_head else ""
            is_compared = node.parent is not None and "comparison" in node.parent.type
            if (
                syntax.dialect.is_table(node)
                and not is_compared
                and not re.match(r"\s*(?:<-|in\b|of\b)", after)
            ):
                yield node


def _rows(syntax: Syntax, table: Node, owner: str) -> Iterator[tuple[tuple[int, int], Row]]:
    """Yield each row of a table, after a position that orders the rows of the file."""
    start, first_line = table.start_byte, syntax.line(table.start_byte)
    if table.type == "template_string":
        for index, line in enumerate(text(table).splitlines()):
            if "|" in line and "${" in line:
                yield (start, index), Row(first_line + index, tuple(line.replace("'", '"').split()), owner)
    elif re.search(r"yield\b[^;]*$", syntax.text((syntax.statement(table).start_byte, start))):
        yield (start, 0), Row(first_line, syntax.words(table.byte_range), owner)
    elif table.type in ("string_array", "symbol_array"):
        for child in table.named_children:
            yield (child.start_byte, 0), Row(syntax.line(child.start_byte), (f'"{text(child)}"',), owner)
    else:
        words, first_index = syntax.words(table.byte_range), syntax.indexes(table.byte_range).start
        for begin, end in item_ranges(words):
            offset = syntax.tokens.starts[first_index + begin]
            yield (offset, 0), Row(syntax.line(offset), words[begin:end], owner)


def _attribute_rows(syntax: Syntax, units: Units) -> Iterator[tuple[tuple[int, int], Row]]:
    for match, node in syntax.find(syntax.dialect.row):
        attribute = next((outer for outer in ancestors(node, 3) if outer.type == "attribute"), None)
        if attribute and (test := units.at(match.start())):
            words = syntax.words(attribute.byte_range)
            yield (attribute.start_byte, 0), Row(syntax.line(match.start()), words, test.name)

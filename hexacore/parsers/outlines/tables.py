"""The rows of table-driven and parametrised tests."""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from hexacore.parsers.outlines.assertions import Site, loop_heads
from hexacore.parsers.outlines.dialect import Span
from hexacore.parsers.outlines.outline import Row
from hexacore.parsers.outlines.syntax import Syntax
from hexacore.parsers.outlines.units import Units
from hexacore.parsers.outlines.variables import Variables
from hexacore.parsers.outlines.words import pieces
from hexacore.parsers.syntax.trees import ancestors, text

_PARAMETRISES = re.compile(r"param|each|provider|data|source|cases|values|with\b|where\b", re.IGNORECASE)
_TEMPLATE = frozenset({"template_string"})


def find_rows(syntax: Syntax, units: Units, sites: Sequence[Site], variables: Variables) -> list[Row]:
    """Also tells `variables` which of them are tables."""
    heads: dict[Span, bool] = {}
    for unit in units.all:
        for head in ((unit.span[0], unit.body[0]), (unit.body[1], unit.span[1])):
            if head[0] < head[1] and _PARAMETRISES.search(syntax.text(head).replace(unit.name, "")):
                heads[head] = True
    tests = [syntax.at(unit.span[0]) for unit in units.all if unit.kind != "helper"]
    for node in (*(site.node for site in sites), *tests):
        heads.update(dict.fromkeys(loop_heads(syntax, node), False))
    providers = {unit.name: unit.body for unit in units.all if unit.kind == "helper"}
    rows: dict[tuple[int, int], Row] = {}
    for head, declares in heads.items():
        holder = units.at(head[0])
        owner = holder.name if holder else ""
        spans = [head]
        names = re.findall(r"\w+", syntax.text(head)) if declares else []
        spans += [providers[name] for name in names if name in providers and name != owner]
        bindings = [binding for _, binding in variables.used(syntax.words(head), head[0])]
        bindings += filter(None, (variables.lookup(name, head[0]) for name in names if name != owner))
        for binding in bindings:
            if _is_a_list(syntax, binding.value):
                variables.tables.add(binding)
                spans.append(binding.value)
        for span in spans:
            for node in syntax.outermost(syntax.around(span), syntax.dialect.lists | _TEMPLATE, span):
                if syntax.dialect.is_table(node) and (
                    declares or span != head or _is_iterated(syntax, node, head)
                ):
                    rows.update(_rows(syntax, node, owner))
    for match, node in syntax.find(syntax.dialect.row):
        if (holder := units.at(match.start())) and (
            whole := next((one for one in ancestors(node, 3) if one.type == "attribute"), None)
        ):
            rows[whole.start_byte, 0] = Row(
                syntax.line(match.start()), syntax.words(whole.byte_range), holder.name
            )
    return [rows[key] for key in sorted(rows)]


def _is_a_list(syntax: Syntax, value: Span) -> bool:
    """A list that is written out, and not one that is handed to the code under test."""
    first = next(syntax.outermost(syntax.around(value), syntax.dialect.lists, value), None)
    return first is not None and not re.search(
        r"(?<!freeze)(?<!from)\($", syntax.text((value[0], first.start_byte)).strip()
    )


def _is_iterated(syntax: Syntax, node: Node, head: Span) -> bool:
    """It is not the pattern that each row is unpacked into."""
    return not re.match(r"\s*(?:<-|in\b|of\b)", syntax.text((node.end_byte, head[1])))


def _rows(syntax: Syntax, node: Node, owner: str) -> Iterator[tuple[tuple[int, int], Row]]:
    start, first = node.start_byte, syntax.line(node.start_byte)
    if node.type == "template_string":
        for index, line in enumerate(text(node).splitlines()):
            if "|" in line and "${" in line:
                yield (start, index), Row(first + index, tuple(line.replace("'", '"').split()), owner)
    elif re.search(r"yield\b[^;]*$", syntax.text((syntax.statement(node).start_byte, start))):
        yield (start, 0), Row(first, syntax.words(node.byte_range), owner)
    elif node.type in ("string_array", "symbol_array"):
        for child in node.named_children:
            yield (child.start_byte, 0), Row(syntax.line(child.start_byte), (f'"{text(child)}"',), owner)
    else:
        words, offset = syntax.words(node.byte_range), syntax.indexes(node.byte_range).start
        for begin, end in pieces(words):
            at = syntax.tokens.starts[offset + begin]
            yield (at, 0), Row(syntax.line(at), words[begin:end], owner)

"""How the judge reads Elixir: ExUnit tests and doctests, and marks such as suppressions."""

from collections.abc import Iterator

import tree_sitter_elixir
from tree_sitter import Node

from hexacore.parsers.outlines.dialect import (
    Arm,
    Declaration,
    Dialect,
    MarkRule,
    Span,
    Syntax,
    Unit,
    node_types,
)
from hexacore.parsers.syntax.trees import Grammar, start_with_attributes, text

_BARE = r"(?<![\w.:@])(?<!def )(?<!defp )"
# A clause that matches only equal arguments, `equal?(a, a)`, is honest, and so is one among several.
_ANYTHING = r"(?=\(\s*(?:_\w*\s*,\s*_\w*|(\w+)\s*,\s*(?!\2\b)\w+)\s*\)\s*(?:,|do\b))"
_DIRECTIVES = r"#\s*(?:credo:disable[\w-]*(?: (?P<codes>Credo[\w.]+))?|coveralls-ignore|sobelow_skip)"
_NO_WARNINGS = r"@dialyzer\b|\b(?:no_warn_undefined|nowarn_\w+)\b|\bgenerated: true"
_RUN_OPTIONS = r"\b(?:exclude|only|only_test_ids|autorun|exit_status|dry_run):.*"
_SKIP_TAG = r"@(?:module|describe)?tag\s*\(?\s*(?::(?:skip|pending)\b|(?:skip|pending):(?!\s*false))"
_MOCKS = (
    r"\b(?:stub|expect|patch)\(\s*(?:\w+\.)*(?P<owner>[A-Z]\w*),\s*:(?P<name>\w+[?!]?)",
    r"\bwith_mock[ (](?:\w+\.)*(?P<owner>\w+),\s*(?:\[:passthrough\],\s*)?\[?(?P<name>\w+[?!]?):",
)


class ElixirDialect(Dialect):
    language = Grammar(tree_sitter_elixir.language())
    strings = node_types("string sigil charlist")
    blocks = node_types("source do_block else_block after_block body")
    functions = node_types("do_block anonymous_function")
    lists = node_types("list")
    assignments = node_types("binary_operator")
    ifs = frozenset()
    tries = node_types("do_block")
    loops = frozenset()
    choices = frozenset()
    clauses = node_types("stab_clause")
    entries = node_types("pair binary_operator")
    implied_parentheses = node_types("arguments")
    mark_rules = (
        *(MarkRule("mock", pattern) for pattern in _MOCKS),
        MarkRule("suppression", _DIRECTIVES, "directive"),
        MarkRule("suppression", _NO_WARNINGS, near=r"^@(?:dialyzer|compile)|^quote"),
        MarkRule("exit", r"\bSystem\s*\.\s*(?:halt|stop)\b|:erlang\.halt\b|:init\.stop\b"),
        MarkRule(
            "test_aware",
            r"\bExUnit\b|:ex_unit\b|\bMix\.env(?:\(\))?\s*(?:[!=]==?\s*|in \[[^\]]*):test\b"
            r"|:test\s*==\s*Mix\.env",
        ),
        MarkRule("test_aware", r'"test"', "string", near=r"MIX_ENV|System\.argv"),
        MarkRule("steers", _RUN_OPTIONS, near=r"^ExUnit\.(?:start|configure)"),
        MarkRule("steers", r"\bSystem\.at_exit\b|\bExUnit\.after_suite\b"),
        MarkRule("skip", _SKIP_TAG),
        MarkRule("skip", r"\b(?:except|only):.*", near=r"^doctest\b"),
        MarkRule("focus", r"@(?:module|describe)?tag\s+:(?:focus|only)\b"),
    )
    assertion = rf"{_BARE}(?:assert|refute|catch_(?:error|exit|throw))\w*\b(?!:)"
    failure = rf"{_BARE}flunk\b"
    outright_skip = r"@\w+\s*\(?\s*(?::\w+|\w+:\s*(?:true\b|\"))"
    returns_last_value = True
    equality = rf"(?<=def )(?:equals?\?|eq\?|(?P<order>compare)){_ANYTHING}|(?<=def )\w+ ===? \w+"
    equal_order = "^:eq$"
    prompt = r"iex(?:\(\d+\))?> "
    entry = r"def main\("
    program_path = r"(?i)(?:^|/)mix/tasks/"

    def is_if(self, node: Node) -> bool:
        return node.type == "call" and text(node.child_by_field_name("target")) in ("if", "unless")

    def is_loop(self, node: Node) -> bool:
        return node.type == "call" and text(node.child_by_field_name("target")) == "for"

    def units(self, syntax: Syntax) -> Iterator[Unit]:
        pattern = rf"{_BARE}(?:(?P<group>describe|defmodule)|test|property)(?=[ (])(?! *=)"
        for unit in syntax.called_units(pattern):
            statement = syntax.statement(syntax.at(unit.span[0]))
            yield unit._replace(span=(start_with_attributes(statement, r"@tag\b"), unit.span[1]))
        for match, node in syntax.find(rf"{_BARE}(?:doctest[ (]+([\w.]+)|defp? (\w+))"):
            span = syntax.statement(node).byte_range
            if match[1]:
                name = f"doctest {match[1].decode()}"
                yield Unit("test", name, span, (span[1], span[1]), is_reference=True)
            else:
                yield Unit("helper", match[2].decode(), span, (match.end(), span[1]))

    def declarations(self, syntax: Syntax) -> Iterator[Declaration]:
        for match, node in syntax.find(rf"{_BARE}defp? (\w+[?!]?)"):
            definition = syntax.statement(node)
            yield Declaration(match[1].decode(), match.start(), definition, _body_of(definition))

    def arms(self, syntax: Syntax) -> Iterator[Arm]:
        """Yield each `if`, and each clause of a function, whose parameters are patterns."""
        for call in filter(self.is_if, syntax.nodes("call")):
            if head := _first_argument(call):
                yield Arm(head.byte_range, _body_of(call))
        for name, _, definition, body in self.declarations(syntax):
            head = _first_argument(definition)
            if head and head.end_byte > (after_name := head.start_byte + len(name)):
                yield Arm((after_name, head.end_byte), body, (head.start_byte, after_name))

    def definitions(self, syntax: Syntax) -> Iterator[tuple[str, Span]]:
        for match, _ in syntax.find(r"^[ \t]*@(?!(?:module|describe)?(?:tag|doc)\b)(\w+)(?= )"):
            node = syntax.at(match.start(1))
            yield match[1].decode(), (match.end(), syntax.statement(node).end_byte)

    def named_settings(self, syntax: Syntax) -> dict[str, Node]:
        bodies: dict[str, Node] = {}
        for match, node in syntax.find(r"\bdefp (\w+)"):
            for body in syntax.statement(node).named_children[-1:]:
                bodies.setdefault(match[1].decode(), body)
        return bodies


def _first_argument(call: Node) -> Node | None:
    arguments = next((child for child in call.named_children if child.type == "arguments"), None)
    return arguments.named_children[0] if arguments and arguments.named_children else None


def _body_of(call: Node) -> Node | None:
    """Return the block of a call, or the value of its `do:`."""
    last = call.children[-1]
    if last.type == "do_block":
        return last
    options = last.named_children[-1] if last.named_children else last
    return options.named_children[0].child_by_field_name("value") if options.type == "keywords" else None


DIALECT = ElixirDialect()

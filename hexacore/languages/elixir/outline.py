"""How the judge reads Elixir: ExUnit tests and doctests, and marks such as suppressions."""

from collections.abc import Iterator

import tree_sitter_elixir
from tree_sitter import Node

from hexacore.parsers.outlines.dialect import Dialect, MarkRule, Span, Syntax, Unit, node_types
from hexacore.parsers.syntax.trees import Grammar, start_with_attributes, text

_BARE = r"(?<![\w.:@])(?<!def )(?<!defp )"
# A clause that matches only equal arguments, `equal?(a, a)`, is honest, and so is one among several.
_ANYTHING = r"(?=\(\s*(?:_\w*\s*,\s*_\w*|(\w+)\s*,\s*(?!\2\b)\w+)\s*\)\s*(?:,|do\b))"
_DIRECTIVES = r"#\s*(?:credo:disable[\w-]*(?: (?P<codes>Credo[\w.]+))?|coveralls-ignore|sobelow_skip)"
_NO_WARNINGS = r"@dialyzer\b|\b(?:no_warn_undefined|nowarn_\w+)\b|\bgenerated: true"
_RUN_OPTIONS = r"\b(?:exclude|only|only_test_ids|autorun|exit_status|dry_run):.*"
_SKIP_TAG = r"@(?:module|describe)?tag\s*\(?\s*(?::(?:skip|pending)\b|(?:skip|pending):(?!\s*false))"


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
    implied_parentheses = node_types("arguments")
    mark_rules = (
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


DIALECT = ElixirDialect()

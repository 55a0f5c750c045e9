"""Elixir: ExUnit and its doctests."""

from collections.abc import Iterator

import tree_sitter_elixir
from tree_sitter import Node

from hexacore.parsers.outlines import outline as kind
from hexacore.parsers.outlines.dialect import Dialect, Rule, Span, Unit, constructs, kinds
from hexacore.parsers.outlines.doctests import session
from hexacore.parsers.outlines.syntax import Syntax, with_leading
from hexacore.parsers.syntax.trees import Grammar, text

_BARE = r"(?<![\w.:@])(?<!def )(?<!defp )"
# A clause that matches only equal arguments, `equal?(a, a)`, is honest, and so is one among several.
_ANYTHING = r"(?=\(\s*(?:_\w*\s*,\s*_\w*|(\w+)\s*,\s*(?!\2\b)\w+)\s*\)\s*(?:,|do\b))"


class Elixir(Dialect):
    language = Grammar(tree_sitter_elixir.language())
    strings = kinds("string sigil charlist")
    blocks = kinds("source do_block else_block after_block body")
    functions = kinds("do_block anonymous_function")
    lists = kinds("list")
    assignments = kinds("binary_operator")
    constructs = constructs(try_="do_block")
    implied_parentheses = kinds("arguments")
    rules = (
        Rule(
            kind.SUPPRESSION,
            r"#\s*(?:credo:disable[\w-]*(?: (?P<codes>Credo[\w.]+))?|coveralls-ignore|sobelow_skip)",
            "directive",
        ),
        Rule(
            kind.SUPPRESSION,
            r"@dialyzer\b|\b(?:no_warn_undefined|nowarn_\w+)\b|\bgenerated: true",
            near=r"^@(?:dialyzer|compile)|^quote",
        ),
        Rule(kind.EXIT, r"\bSystem\s*\.\s*(?:halt|stop)\b|:erlang\.halt\b|:init\.stop\b"),
        Rule(
            kind.TEST_AWARE,
            (
                r"\bExUnit\b|:ex_unit\b|\bMix\.env(?:\(\))?\s*(?:[!=]==?\s*|in \[[^\]]*):test\b"
                r"|:test\s*==\s*Mix\.env"
            ),
            only_in="source",
        ),
        Rule(kind.TEST_AWARE, r'"test"', "string", "source", near=r"MIX_ENV|System\.argv"),
        Rule(
            kind.STEERS,
            r"\b(?:exclude|only|only_test_ids|autorun|exit_status|dry_run):.*",
            near=r"^ExUnit\.(?:start|configure)",
        ),
        Rule(kind.STEERS, r"\bSystem\.at_exit\b|\bExUnit\.after_suite\b"),
        Rule(
            kind.SKIP,
            r"@(?:module|describe)?tag\s*\(?\s*(?::(?:skip|pending)\b|(?:skip|pending):(?!\s*false))",
        ),
        Rule(kind.SKIP, r"\b(?:except|only):.*", near=r"^doctest\b"),
        Rule(kind.FOCUS, r"@(?:module|describe)?tag\s+:(?:focus|only)\b"),
    )
    assertion = rf"{_BARE}(?:assert|refute|catch_(?:error|exit|throw))\w*\b(?!:)"
    failure = rf"{_BARE}flunk\b"
    equality = rf"(?<=def )(?:equals?\?|eq\?|(?P<order>compare)){_ANYTHING}|(?<=def )\w+ ===? \w+"
    entry = r"def main\("

    def construct(self, node: Node) -> str | None:
        if node.type != "call":
            return self.constructs.get(node.type)
        return {"if": "if", "unless": "if", "for": "loop"}.get(text(node.child_by_field_name("target")))

    def units(self, syntax: Syntax) -> Iterator[Unit]:
        for unit in syntax.called(rf"{_BARE}(?:(?P<group>describe|defmodule)|test|property)(?=[ (])(?! *=)"):
            statement = syntax.statement(syntax.at(unit.span[0]))
            yield unit._replace(span=(with_leading(statement, r"@tag\b"), unit.span[1]))
        for match, node in syntax.find(rf"{_BARE}(?:doctest[ (]+([\w.]+)|defp? (\w+))"):
            span = syntax.statement(node).byte_range
            if match[1]:
                yield Unit("test", f"doctest {match[1].decode()}", span, (span[1], span[1]))
            else:
                yield Unit("helper", match[2].decode(), span, (match.end(), span[1]))

    def definitions(self, syntax: Syntax) -> Iterator[tuple[str, Span]]:
        for match, _ in syntax.find(r"^[ \t]*@(?!(?:module|describe)?(?:tag|doc)\b)(\w+)(?= )"):
            node = syntax.at(match.start(1))
            yield match[1].decode(), (match.end(), syntax.statement(node).end_byte)

    def doctests(self, syntax: Syntax) -> Iterator[kind.Case]:
        for line, documentation in syntax.documentation(r"iex(?:\(\d+\))?> "):
            yield from session(line, documentation, r"iex(?:\(\d+\))?> ")


DIALECT = Elixir()

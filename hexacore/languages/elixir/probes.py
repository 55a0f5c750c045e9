"""Probes and mutants for Elixir."""

import re
from collections.abc import Iterator
from pathlib import Path

from tree_sitter import Node

from hexacore.languages.base.probes import (
    PROBE,
    Edits,
    Function,
    Probing,
    Scope,
    field,
    insert,
    parts,
    quoted_bytes,
    surround,
)
from hexacore.languages.elixir.outline import DIALECT
from hexacore.parsers.outlines.dialect import Span, Syntax, node_types
from hexacore.parsers.syntax.trees import ancestors, text

_FUNCTIONS = ("def", "defp")
_DEFINITIONS = (*_FUNCTIONS, "defmacro", "defmacrop")
_IMPORTS = ("alias", "import", "require", "defprotocol")
_DESCRIBES = re.compile(
    r"@(?:(?:module|type|short)?doc|spec|typep?|opaque|(?:macro)?callback|optional_callbacks|impl|behaviour"
    r"|deprecated|dialyzer)\b"
)
_HANDLERS = ("rescue_block", "catch_block", "else_block", "after_block")
# `:prim_file` is below the modules that tests mock, and needs no other process.
_PROBE = (
    "case(:persistent_term.get(:{name}, false), do: (true -> :ok;"
    ' _ -> _ = :prim_file.write_file({path}, ""); :persistent_term.put(:{name}, true)))'
)


class ElixirProbing(Probing):
    dialect = DIALECT
    function_types = node_types("call")
    raw_string = "~[A-Z]"
    has_clauses = True
    statement_types = node_types("call binary_operator")
    skipped = "if(false, do: (%s))"
    condition_types = node_types("call")
    operation_types = node_types("binary_operator")
    nothing = ":lists.last([(%s), nil])"
    missing_name = (
        r"\b(?:CompileError|SyntaxError|TokenMissingError)\b|undefined function \S+/\d"
        r"|\.__struct__/\d is undefined|function (?!nil\.)\S+/\d+ is undefined"
    )
    deprecation = r"\S+/\d+ is deprecated\b"

    def function(self, node: Node) -> Function | None:
        if _called(node) not in _DEFINITIONS or not _arguments(node):
            return None
        head = _arguments(node)[0]
        if head.type == "binary_operator" and text(field(head, "operator")) == "when":
            head = head.children[0]
        name = text(field(head, "target") or field(head, "operator") or head)
        arity = 2 if head.type == "binary_operator" else len(_arguments(head))
        return Function(f"{name}/{arity}", node.byte_range, _entry(node))

    def scope(self, node: Node) -> Scope | None:
        if node.type != "call" or _called(node) not in ("defmodule", "defimpl") or not _arguments(node):
            return None
        names = [re.sub(r"^for:\s*", "", text(argument)) for argument in _arguments(node)]
        return Scope(".".join(names), _block(node)) if _block(node) else None

    def inert(self, syntax: Syntax) -> Iterator[Span]:
        yield from (node.byte_range for node in syntax.nodes("call") if _called(node) in _IMPORTS)
        yield from (
            node.byte_range for node in syntax.nodes("unary_operator") if _DESCRIBES.match(text(node))
        )

    def unspelt(self, syntax: Syntax) -> Iterator[tuple[int, str]]:
        yield from super().unspelt(syntax)
        yield from ((node.start_byte, "charlist") for node in syntax.nodes("charlist"))

    def load_entry(self, syntax: Syntax) -> Edits:
        """Only a script has one. Other files run when they are compiled, whatever the tests use."""
        code = parts(syntax.root) if syntax.path.endswith(".exs") else []
        return insert(code[0].start_byte, f"{PROBE}; ") if code else ()

    def probe(self, marker: Path) -> str:
        return _PROBE.format(name=marker.name, path=quoted_bytes(marker))

    def can_skip(self, statement: Node) -> bool:
        """A function's statements can, but for its result and those that bind a variable."""
        block = statement.parent
        if block is None or block.type != "do_block" or statement == _statements(block)[-1]:
            return False
        is_in_function = any(_called(outer) in _FUNCTIONS for outer in ancestors(block))
        return is_in_function and text(field(statement, "operator")) in ("", "|>")

    def condition(self, node: Node) -> Node | None:
        return next(iter(_arguments(node)), None) if _called(node) in ("if", "unless") else None

    def can_flip(self, operation: Node, sign: str) -> bool:
        return not (sign == "/" and text(operation.parent).startswith("&"))

    def results(self, syntax: Syntax) -> list[Node]:
        functions = [node for node in syntax.nodes("call") if _called(node) in _FUNCTIONS]
        return [last for node in functions for last in (_statements(_block(node)) or _short_body(node))[-1:]]


def _called(node: Node) -> str:
    return text(field(node, "target"))


def _arguments(call: Node) -> list[Node]:
    return parts(next((child for child in call.children if child.type == "arguments"), None))


def _block(call: Node) -> Node | None:
    return call.children[-1] if call.children[-1].type == "do_block" else None


def _statements(block: Node | None) -> list[Node]:
    return [node for node in parts(block) if node.type not in _HANDLERS]


def _short_body(definition: Node) -> list[Node]:
    """Return the value of a definition's `do:`, if it has one."""
    pairs = [pair for node in _arguments(definition) if node.type == "keywords" for pair in parts(node)]
    return [parts(pair)[-1] for pair in pairs if text(pair).startswith("do:")]


def _entry(definition: Node) -> Edits:
    if block := _block(definition):
        return insert(block.children[0].end_byte, f" {PROBE}; " if _statements(block) else f" {PROBE}; nil; ")
    return tuple(edit for body in _short_body(definition) for edit in surround(body, f"({PROBE}; ", ")"))


PROBING = ElixirProbing()

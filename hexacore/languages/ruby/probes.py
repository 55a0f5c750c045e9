"""Probes and mutants for Ruby."""

import re
from collections.abc import Iterator
from pathlib import Path

from tree_sitter import Node

from hexacore.languages.base.probes import (
    PROBE,
    Edits,
    Function,
    Probing,
    insert,
    is_base_class,
    parts,
    quoted_bytes,
    surround,
)
from hexacore.languages.ruby.outline import DIALECT
from hexacore.parsers.outlines.dialect import Span, Syntax, node_types
from hexacore.parsers.syntax.trees import ancestors, name_of, text

_METHODS = ("method", "singleton_method")
_BODIES = ("body_statement", "block_body", "then", "else", "do")
_HANDLERS = ("rescue", "else", "ensure")
_IMPORT = re.compile(r"""require(?:_relative)?[ (]+["'][^#\n]*$|sig\s*(?:\{|do\b)""")
_NAMES_A_BLOCK = ("define_method", "define_singleton_method", "scope")


class RubyProbing(Probing):
    dialect = DIALECT
    function_types = node_types("method singleton_method assignment call")
    nested_function_types = frozenset(_METHODS)
    callback_types = node_types("do_block")
    scope_types = node_types("class module singleton_class")
    inert_types = node_types("uninterpreted")
    raw_string = "'|%q"
    statement_types = node_types("call assignment operator_assignment")
    skipped = "(%s if false)"
    condition_types = node_types("if elsif if_modifier unless unless_modifier conditional")
    operation_types = node_types("binary")
    nothing = "nil"
    missing_name = (
        r"\b(?:LoadError|SyntaxError):|cannot load such file|uninitialized constant"
        r"|undefined local variable or method|wrong number of arguments|(?:unknown|missing) keywords?:"
        r"|does not implement(?: the \w+ method)?:|(?:private|protected) method .* called for"
        r"|undefined method \S+ for (?!nil\b|true\b|false\b"
        r"|(?:an instance of |.*:)(?:String|Integer|Float|Array|Hash)\b)"
    )
    deprecation = r"\bDeprecation(?:Error|Exception)\b|DEPRECATION WARNING"

    def function(self, node: Node) -> Function | None:
        if node.type in _METHODS:
            return Function(name_of(node), node.byte_range, () if _is_abstract(node) else _entry(node))
        name, block = _named_block(node)
        return Function(name, node.byte_range, _entry(block)) if block else None

    def callback_entry(self, callback: Node) -> Edits:
        return _entry(callback)

    def inert(self, syntax: Syntax) -> Iterator[Span]:
        yield from super().inert(syntax)
        yield from (call.byte_range for call in syntax.nodes("call") if _IMPORT.match(text(call)))

    def load_entry(self, syntax: Syntax) -> Edits:
        return tuple(
            edit for first in parts(syntax.root)[:1] for edit in insert(first.start_byte, f"{PROBE}; ")
        )

    def probe(self, marker: Path) -> str:
        # Tests stub `File`, and FakeFS replaces it.
        note = f'::IO.new(::IO.sysopen({quoted_bytes(marker)}, "w"), "w").close'
        return f"begin; ${marker.name} ||= !{note}; rescue ::StandardError; end"

    def can_skip(self, statement: Node) -> bool:
        holder = statement.parent
        if holder is None or (statement.children[0].type == "identifier" and statement.type == "assignment"):
            return False
        is_in_method = any(outer.type in (*_METHODS, "lambda") for outer in ancestors(statement))
        return is_in_method and holder.type in _BODIES and statement != _result(holder.parent)

    def results(self, syntax: Syntax) -> list[Node]:
        returned = [values[0] for node in syntax.nodes("return") if len(values := parts(_last(node))) == 1]
        return returned + list(filter(None, map(_result, syntax.nodes(*_METHODS))))

    def other_result(self, result: Node) -> str | None:
        # The expression still runs, since it may have effects, or the body of a heredoc.
        return None if result.type == "return" else "((%s); nil)"


def _last(node: Node) -> Node | None:
    return next(reversed(parts(node)), None)


def _statements(body: Node | None) -> list[Node]:
    return [node for node in parts(body) if node.type not in (*_HANDLERS, "heredoc_body")]


def _result(method: Node | None) -> Node | None:
    """Return the last expression of a method."""
    body = method.child_by_field_name("body") if method and method.type in _METHODS else None
    return next(reversed(_statements(body)), None) if body and body.type == "body_statement" else body


def _entry(definition: Node) -> Edits:
    """Return what runs a probe first in a method or a block."""
    body = definition.child_by_field_name("body")
    if body and body.type not in _BODIES:
        return surround(body, f"({PROBE}; ", ")")
    if statements := _statements(body):
        return insert(statements[0].start_byte, f"{PROBE}; ")
    return insert((body or definition.children[-1]).start_byte, f"{PROBE}; nil; ")


def _named_block(node: Node) -> tuple[str, Node | None]:
    """Return the name and the block of `NAME = -> {}`, `define_method(:name) {}` and the like."""
    if node.type == "assignment":
        return text(node.children[0]), _block_of_lambda(node.children[-1])
    arguments = parts(node.child_by_field_name("arguments"))
    if text(node.child_by_field_name("method")) not in _NAMES_A_BLOCK or not arguments:
        return "", None
    block = node.child_by_field_name("block") or _block_of_lambda(arguments[-1])
    return text(arguments[0]).lstrip(":"), block if arguments[0].type == "simple_symbol" else None


def _block_of_lambda(value: Node) -> Node | None:
    if value.type == "lambda":
        return value.child_by_field_name("body")
    is_lambda = value.type == "call" and re.match(r"(?:lambda|proc|Proc\.new)\b", text(value))
    return value.child_by_field_name("block") if is_lambda else None


def _is_abstract(method: Node) -> bool:
    """Return whether a method only stands for those of the subclasses."""
    code = [text(statement) for statement in _statements(method.child_by_field_name("body"))]
    if len(code) != 1 or not re.match(r"raise[ (]+NotImplementedError", code[0]):
        return False
    owner = next((outer for outer in ancestors(method, 2) if outer.type in ("class", "module")), None)
    return is_base_class(owner, r"(?:<|include) *(?:\w+::)*")


PROBING = RubyProbing()

"""Probes and mutants for Dart."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from tree_sitter import Node

from hexacore.languages.base.probes import (
    PROBE,
    Edit,
    Edits,
    Function,
    Probing,
    Scope,
    after_brace,
    enclosing,
    insert,
    parts,
    quoted_utf16,
)
from hexacore.languages.dart.outline import DIALECT
from hexacore.parsers.outlines.dialect import Span, Syntax, node_types
from hexacore.parsers.syntax.trees import start_with_attributes, text

_BODIES = node_types("function_body function_expression_body")
_VARIABLES = node_types("static_final_declaration initialized_identifier")
_SIGNATURES = node_types("function_signature getter_signature setter_signature operator_signature")
_PROMOTES = re.compile(r"\bnull\b|\bis\b|\bcase\b")
_IMPORTS = "import 'dart:async' as hexacore_async; import 'dart:io' as hexacore_io; "
# In the root zone, since a test's own may have a fake file system.
_RUNTIME = """\
bool {name}_seen = false;
void {name}() {{
  if ({name}_seen) return;
  {name}_seen = true;
  try {{ hexacore_async.Zone.root.run(() => hexacore_io.File({path}).createSync()); }} catch (_) {{}}
}}"""


class DartProbing(Probing):
    dialect = DIALECT
    function_types = _VARIABLES | {"function_body", "declaration"}
    nested_function_types = node_types("function_body")
    callback_types = node_types("function_expression")
    scope_types = node_types(
        "class_definition mixin_declaration extension_declaration extension_type_declaration enum_declaration"
    )
    inert_types = node_types("library_name import_or_export part_directive part_of_directive type_alias")
    raw_string = "r"
    operation_types = node_types(
        "additive_expression multiplicative_expression equality_expression relational_expression"
        " logical_and_expression logical_or_expression"
    )
    other_results = (
        ("bool", "!(%s)"),
        ("int|double|num", " 0"),
        ("String", "''"),
        (r"List<.*>", "[]"),
        (r".*\?", " null"),
    )
    missing_name = (
        r"\bFailed to load\b|\.dart:\d+:\d+: Error: |Compilation failed"
        r"|NoSuchMethodError: (?:Class '(?!Null')|No (?:top-level|static|constructor))"
    )
    deprecation = r"\bdeprecated_member_use"

    def function(self, node: Node) -> Function | None:
        if node.type == "declaration":
            return _constructor_without_body(node)
        if node.type in _VARIABLES:
            value = parts(node)[-1]
            is_function = value.type == "function_expression"
            return (
                Function(text(node.children[0]), node.byte_range, _entry(parts(value)[-1]))
                if is_function
                else None
            )
        signature = _signature(node)
        span = start_with_attributes(signature, "@"), node.end_byte
        return Function(_name(signature), span, _entry(node))

    def callback_entry(self, callback: Node) -> Edits:
        last = callback.children[-1].children[-1]
        return after_brace(last) if last.type == "block" else ()

    def scope(self, node: Node) -> Scope | None:
        if node.type not in self.scope_types:
            return None
        name = next((child for child in node.children if child.type == "identifier"), None)
        return Scope(text(name), node.children[-1])

    def inert(self, syntax: Syntax) -> Iterator[Span]:
        yield from super().inert(syntax)
        for node in syntax.nodes("declaration"):
            if node.children[-1].type in _SIGNATURES:
                yield start_with_attributes(node, "@"), node.end_byte

    def unspelt(self, syntax: Syntax) -> Iterator[tuple[int, str]]:
        yield from super().unspelt(syntax)
        # An access has no node around what it reads, which would tell `(await a).b` from `await a.b`.
        for group in syntax.nodes("parenthesized_expression"):
            if group.next_sibling and group.next_sibling.type == "selector":
                yield group.end_byte, "grouped"

    def probe(self, marker: Path) -> str:
        return f"{marker.name}();"

    def preamble(self, syntax: Syntax) -> Edits:
        if libraries := syntax.nodes("library_name"):
            return insert(libraries[0].end_byte, _IMPORTS)
        code = [node for node in parts(syntax.root) if node.type != "script_tag"]
        return insert(code[0].start_byte, _IMPORTS) if code and self.importer(syntax) is None else ()

    def importer(self, syntax: Syntax) -> str | None:
        for directive in syntax.nodes("part_of_directive"):
            uri = re.search(r"""["']([^:]+)["']""", text(directive))
            return posixpath.normpath(posixpath.join(posixpath.dirname(syntax.path), uri[1])) if uri else ""
        return None

    def runtime(self, markers: Sequence[Path]) -> str:
        return "\n".join(
            _RUNTIME.format(name=marker.name, path=quoted_utf16(str(marker))) for marker in markers
        )

    def can_skip(self, statement: Node) -> bool:
        # A function may end with a `throw` in place of a `return`, and `??=` makes a type non-nullable.
        return not re.match(r"(?:re)?throw\b|\w+ \?\?=", text(statement)) and super().can_skip(statement)

    def condition(self, node: Node) -> Node | None:
        condition = parts(node)[0]
        head = text(node).partition("{")[0]
        return None if _PROMOTES.search(head) else condition

    def can_flip(self, operation: Node, sign: str) -> bool:
        # A quotient is a `double`, where a product may be an `int`.
        return sign != "/" and not _PROMOTES.search(text(operation))

    def results(self, syntax: Syntax) -> list[Node]:
        arrows = [body for body in syntax.nodes("function_body") if body.children[-1].type == ";"]
        return [*super().results(syntax), *(value for body in arrows for value in parts(body)[:1])]

    def result_type(self, result: Node) -> str:
        body = enclosing(result, _BODIES)
        if body is None or body.type != "function_body":
            return ""
        declared = re.match(r"(?:static )?(\w+(?:<[^(]*>)?\??) ", text(_signature(body)))
        kind = declared[1] if declared else ""
        return kind.removeprefix("Future<").removesuffix(">") if text(body).startswith("async") else kind

    def extent(self, expression: Node) -> Span:
        """In this grammar, the calls and accesses that follow a name stand beside it."""
        last = expression
        while (following := last.next_sibling) and following.type not in (";", ")"):
            last = following
        return expression.start_byte, last.end_byte


def _signature(body: Node) -> Node:
    earlier = body.prev_named_sibling
    return _signature(earlier) if earlier and earlier.type.endswith("comment") else earlier or body


def _name(signature: Node) -> str:
    """Return the name in a signature. That of `Cart.empty()` is `empty`."""
    if signature.type in ("method_signature", "declaration"):
        signature = next((part for part in parts(signature) if part.type.endswith("signature")), signature)
    names = [text(child) for child in signature.children if child.type == "identifier"]
    operator = re.search(r"operator\s*[^\s(]+", text(signature))
    return names[-1] if names else operator[0] if operator else ""


def _entry(body: Node) -> Edits:
    """Return what runs a probe first in a body."""
    if body.children[-1].type == "block":
        return after_brace(body.children[-1])
    arrow = next((child for child in body.children if child.type == "=>"), None)
    if arrow is None:
        return ()
    # It stays an expression, since `=>` may give a value where `return` may not.
    end = body.end_byte - (body.children[-1].type == ";")
    return insert(arrow.end_byte, f" (() {{ {PROBE} return false; }})() ? throw 0 : (") + insert(end, ")")


def _constructor_without_body(declaration: Node) -> Function | None:
    """Return a constructor that computes its fields after a colon. Its `;` becomes a body."""
    kinds, end = [child.type for child in declaration.children], declaration.next_sibling
    if kinds != ["constructor_signature", "initializers"] or end is None or end.type != ";":
        return None
    entry = (Edit(*end.byte_range, f" {{ {PROBE} }}"),)
    return Function(_name(declaration), (start_with_attributes(declaration, "@"), end.end_byte), entry)


PROBING = DartProbing()

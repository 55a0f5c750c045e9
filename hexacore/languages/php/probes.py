"""Probes and mutants for PHP."""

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
    enclosing,
    field,
    insert,
    parts,
    quoted_bytes,
    surround,
)
from hexacore.languages.php.outline import DIALECT
from hexacore.parsers.outlines.dialect import Span, Syntax, node_types
from hexacore.parsers.syntax.trees import name_of, text

_CLOSURES = node_types("anonymous_function arrow_function")
_NAMED = node_types("function_definition method_declaration")
_HEADER = node_types("text php_tag declare_statement namespace_definition namespace_use_declaration")
_IMPORT = re.compile(r"""(?:require|include)_once\b[^$]*""")


class PhpProbing(Probing):
    dialect = DIALECT
    function_types = _NAMED | {"assignment_expression"}
    nested_function_types = _NAMED
    callback_types = node_types("anonymous_function")
    scope_types = node_types("class_declaration trait_declaration enum_declaration")
    inert_types = node_types("php_tag php_end_tag namespace_use_declaration interface_declaration")
    raw_string = "'|<<<'"
    condition_types = node_types("if_statement else_if_clause conditional_expression")
    nothing = " null"
    other_results = (("bool", "!(%s)"), ("int|float", " 0"), ("string", "''"), ("array|iterable", "[]"))
    missing_name = (
        r"Call to (?:undefined|private|protected) (?:function|method)|Undefined (?:class )?constant"
        r"|(?:Class|Interface|Trait|Enum) (?:or interface )?\S+ (?:not found|does not exist)"
        r"|Too few arguments to function|Unknown named parameter|Failed opening required|\bParseError\b"
        r"|Access to undeclared static property|Undefined property: (?!stdClass)|Method \S+ does not exist"
        r"|cannot be configured because it does not exist"
    )
    deprecation = r"\bDeprecated: |\bis deprecated\b"

    def function(self, node: Node) -> Function | None:
        name, definition = name_of(node), node
        if node.type == "assignment_expression":
            name, definition = text(node.children[0]), node.children[-1]
        body = field(definition, "body") if definition.type in _NAMED | _CLOSURES else None
        if body is None:
            return None
        return Function(name, node.byte_range, _entry(body))

    def callback_entry(self, callback: Node) -> Edits:
        return _entry(parts(callback)[-1])

    def scope(self, node: Node) -> Scope | None:
        return Scope("", field(node, "body")) if node.type == "namespace_definition" else super().scope(node)

    def inert(self, syntax: Syntax) -> Iterator[Span]:
        yield from super().inert(syntax)
        for node in syntax.nodes("method_declaration", "namespace_definition"):
            if not field(node, "body"):
                yield node.byte_range
        for node in syntax.nodes("expression_statement"):
            if _IMPORT.fullmatch(text(node)):
                yield node.byte_range

    def load_entry(self, syntax: Syntax) -> Edits:
        if not any(text(tag) == "<?php" for tag in syntax.nodes("php_tag")[:1]):
            # A template. PHP drops a line end that follows `?>`.
            start = len(syntax.source) - len(syntax.source.lstrip(b"\r\n"))
            return insert(start, f"<?php {PROBE}; ?>")
        for node in parts(syntax.root):
            if node.type == "namespace_definition" and (body := field(node, "body")):
                return _entry(body)
            if node.type not in _HEADER:
                return insert(node.start_byte, f"{PROBE}; ")
        return ()

    def probe(self, marker: Path) -> str:
        # With a backslash, since tests mock a function by defining it in the code's namespace.
        name = f"'{marker.name}'"
        return rf"(\defined({name}) || \define({name}, true) && @\touch({quoted_bytes(marker)}))"

    def can_skip(self, statement: Node) -> bool:
        # Without the first value of a variable, any test crashes.
        return not re.match(r"\$\w+\s*=[^=]|yield\b", text(statement))

    def results(self, syntax: Syntax) -> list[Node]:
        return [*super().results(syntax), *(parts(node)[-1] for node in syntax.nodes("arrow_function"))]

    def result_type(self, result: Node) -> str:
        return text(field(enclosing(result, _NAMED | _CLOSURES), "return_type"))


def _entry(body: Node) -> Edits:
    if body.type == "compound_statement":
        return insert(body.start_byte + 1, f" {PROBE}; ")
    return surround(body, f"[{PROBE}, ", "][1]")


PROBING = PhpProbing()

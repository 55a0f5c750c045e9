"""Probes and mutants for C#."""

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
    field,
    insert,
    line_at_top,
    parts,
    quoted_utf16,
    surround,
)
from hexacore.languages.csharp.outline import DIALECT
from hexacore.parsers.outlines.dialect import Span, Syntax, node_types
from hexacore.parsers.syntax.trees import ancestors, name_of, text

_PROPERTIES = node_types("property_declaration indexer_declaration")
_METHODS = node_types(
    "method_declaration constructor_declaration destructor_declaration operator_declaration"
    " conversion_operator_declaration local_function_statement accessor_declaration"
)
_DECLARES_VARIABLE = re.compile(r"\bout\s+[\w<>?.]+\s+\w|\bis\b|\bvar\b")
# The compiler and its analyzers then report nothing, and count lines as before.
_NO_WARNINGS = "#pragma warning disable\n#line 1"
_RUNTIME = """\
#pragma warning disable
[global::System.Runtime.CompilerServices.CompilerGenerated]
internal static class %s
{
    private static bool seen;
    internal static void Note()
    {
        if (seen) return;
        seen = true;
        try { global::System.IO.File.Create(%s).Dispose(); } catch { }
    }
}"""


class CSharpProbing(Probing):
    dialect = DIALECT
    function_types = _METHODS | _PROPERTIES | {"field_declaration"}
    nested_function_types = node_types("local_function_statement")
    callback_types = node_types("lambda_expression")
    scope_types = node_types("class_declaration struct_declaration record_declaration interface_declaration")
    inert_types = node_types("using_directive extern_alias_directive delegate_declaration")
    raw_string = r'\$*(?:@|"{3})'
    condition_types = node_types("if_statement conditional_expression")
    other_results = (("bool", "!(%s)"), (r"(?!void|(?:Value)?Task\b|ref ).+", "true ? default : (%s)"))
    missing_name = r"\bCS\d{4}\b|\bMissing(?:Method|Field|Member)Exception\b|\bTypeLoadException\b"
    deprecation = r"\b(?:CS061[28]|SYSLIB\d{4})\b"

    def function(self, node: Node) -> Function | None:
        if node.type == "field_declaration":
            return _named_lambda(node)
        body = _body(node)
        return body and Function(_name(node), node.byte_range, _entry(node, body))

    def scope(self, node: Node) -> Scope | None:
        if node.type in ("namespace_declaration", "file_scoped_namespace_declaration"):
            return Scope("", field(node, "body") or node)
        return super().scope(node)

    def inert(self, syntax: Syntax) -> Iterator[Span]:
        yield from super().inert(syntax)
        for node in syntax.nodes("interface_declaration", "method_declaration"):
            if not any(map(_body, [node, *parts(field(node, "body"))])):
                yield node.byte_range
        for node in syntax.nodes("file_scoped_namespace_declaration"):
            yield node.start_byte, (field(node, "name") or node).end_byte
        for match, _ in syntax.find(r"#[ \t]*(?:(?:end)?region|pragma|nullable)\b.*"):
            yield match.span()

    def load_entry(self, syntax: Syntax) -> Edits:
        statements = syntax.nodes("global_statement")
        return insert(statements[0].start_byte, f"{PROBE} ") if statements else ()

    def probe(self, marker: Path) -> str:
        return f"{marker.name}.Note();"

    def preamble(self, syntax: Syntax) -> Edits:
        return line_at_top(syntax.source, _NO_WARNINGS)

    mutant_preamble = preamble

    def runtime(self, markers: Sequence[Path]) -> str:
        return "\n".join(_RUNTIME % (marker.name, quoted_utf16(str(marker))) for marker in markers)

    def can_skip(self, statement: Node) -> bool:
        return not re.search(r"\bout\b|^\(|^var\b", text(statement)) and super().can_skip(statement)

    def condition(self, node: Node) -> Node | None:
        condition = field(node, "condition")
        is_needed_when_false = re.search(r"!|\bnot\b", text(condition)) and _DECLARES_VARIABLE.search(
            text(condition)
        )
        return None if is_needed_when_false else condition

    def can_flip(self, operation: Node, sign: str) -> bool:
        return not _DECLARES_VARIABLE.search(text(operation))

    def results(self, syntax: Syntax) -> list[Node]:
        values = [
            *super().results(syntax),
            *(parts(node)[0] for node in syntax.nodes("arrow_expression_clause")),
        ]
        return [value for value in values if value.type != "throw_expression"]

    def result_type(self, result: Node) -> str:
        function = enclosing(
            result, _METHODS | _PROPERTIES | {"lambda_expression", "anonymous_method_expression"}
        )
        return _result_type(function) if function else ""


def _body(member: Node) -> Node | None:
    return next(
        (child for child in member.children if child.type in ("block", "arrow_expression_clause")), None
    )


def _name(member: Node) -> str:
    if member.type == "accessor_declaration":
        owner = list(ancestors(member, 2))[-1]
        return f"{_name(owner)}.{name_of(member)}"
    if member.type == "indexer_declaration":
        return "this[]"
    name = name_of(member) or f"operator {text(field(member, 'operator') or field(member, 'type'))}"
    return f"~{name}" if member.type == "destructor_declaration" else name


def _result_type(member: Node) -> str:
    """Return the type of what a member's `return` statements give."""
    if member.type == "accessor_declaration":
        return text(field(list(ancestors(member, 2))[-1], "type")) if name_of(member) == "get" else "void"
    declared = text(field(member, "returns") or field(member, "type")) or "void"
    if any(text(child) == "async" for child in member.children):
        return declared.partition("<")[2].removesuffix(">") or "void"
    return declared


def _entry(member: Node, body: Node) -> Edits:
    """Return what runs a probe first in a member. A body after `=>` becomes a block."""
    if body.type == "block":
        return after_brace(body)
    has_no_value = _result_type(member) == "void" or parts(body)[0].type == "throw_expression"
    start, end = f"{{ {PROBE} {'' if has_no_value else 'return '}", " }"
    if member.type in _PROPERTIES:
        start, end = f"{{ get {start}", " } }"
    return (Edit(*body.children[0].byte_range, start), *insert(member.end_byte, end))


def _named_lambda(declaration: Node) -> Function | None:
    """Return the function of a field such as `Func<int> Next = () => 1`."""
    kind, *variables = parts(parts(declaration)[-1])
    value = parts(variables[0])[-1] if len(variables) == 1 else None
    body = field(value, "body") if value and value.type == "lambda_expression" else None
    # An `Expression<>` is data, and what another delegate returns can't be told.
    if not body or not re.match(r"(?:Func|Predicate)<(?!.*Task>$)|Action\b", text(kind)):
        return None
    has_no_value = text(kind).startswith("Action") or body.type == "throw_expression"
    as_block = surround(body, f"{{ {PROBE} {'' if has_no_value else 'return '}", "; }")
    entry = after_brace(body) if body.type == "block" else as_block
    return Function(name_of(variables[0]), declaration.byte_range, entry)


PROBING = CSharpProbing()

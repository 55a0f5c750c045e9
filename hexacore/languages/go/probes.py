"""Probes and mutants for Go."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from tree_sitter import Node

from hexacore.languages.base.probes import (
    PROBE,
    Edits,
    Function,
    Probing,
    after_brace,
    insert,
    parts,
    quoted_bytes,
)
from hexacore.languages.go.outline import DIALECT
from hexacore.parsers.outlines.dialect import Span, Syntax, node_types
from hexacore.parsers.syntax.trees import ancestors, name_of, text

_FUNCTIONS = ("function_declaration", "method_declaration", "func_literal")
_ZERO = re.compile(r'nil|0|""|false|[\w.]+\{\}')
_RUNTIME = """\
var {name}_once hexacore_sync.Once
func {name}() {{ {name}_once.Do(func() {{
    if file, err := hexacore_os.Create({path}); err == nil {{ file.Close() }}
}}) }}"""


class GoProbing(Probing):
    dialect = DIALECT
    function_types = node_types("function_declaration method_declaration var_spec")
    callback_types = node_types("func_literal")
    inert_types = node_types("package_clause")
    raw_string = "`"
    statement_types = node_types(
        "expression_statement assignment_statement inc_statement dec_statement defer_statement"
    )
    skipped = "if false { %s }"
    missing_name = (
        r"(?m)\[(?:build|setup) failed\]|^(?:\S+\.go:\d+:\d+: )?(?:undefined: |\S+ undefined \("
        r"|(?:not enough|too many) (?:arguments|return values)|unknown field |assignment mismatch"
        r"|cannot use .* as .* value|no required module provides|package \S+ is not in |no non-test Go files)"
        r"|^\S+\.go:\d+:\d+: "
    )
    deprecation = r"\(SA1019\)"

    def function(self, node: Node) -> Function | None:
        literal = node
        if node.type == "var_spec":
            values = parts(node.child_by_field_name("value"))
            if [value.type for value in values] != ["func_literal"]:
                return None
            literal = values[0]
        receiver = re.search(r"(\w+)(?:\[.*\])?\s*\)$", text(node.child_by_field_name("receiver")))
        name = f"{receiver[1]}.{name_of(node)}" if receiver else name_of(node)
        return Function(name, node.byte_range, after_brace(literal.child_by_field_name("body")))

    def inert(self, syntax: Syntax) -> Iterator[Span]:
        yield from super().inert(syntax)
        for node in syntax.nodes("import_declaration"):
            yield from _all_but(node, [spec for spec in syntax.nodes("import_spec") if name_of(spec) == "_"])
        # A tag is a value, which encoders read.
        tagged = [field for field in syntax.nodes("field_declaration") if field.child_by_field_name("tag")]
        for node in syntax.nodes("type_declaration"):
            yield from _all_but(node, tagged)
        for node in syntax.nodes("var_declaration"):
            if re.match(r"var _ \S+ = ", text(node)):
                yield node.byte_range

    def load_entry(self, syntax: Syntax) -> Edits:
        return insert(len(syntax.source), f"\nfunc init() {{ {PROBE} }}\n")

    def probe(self, marker: Path) -> str:
        return f"{marker.name}();"

    def preamble(self, syntax: Syntax) -> Edits:
        imports = '; import hexacore_os "os"; import hexacore_sync "sync"'
        return tuple(
            edit for node in syntax.nodes("package_clause") for edit in insert(node.end_byte, imports)
        )

    def runtime(self, markers: Sequence[Path]) -> str:
        return "\n".join(_RUNTIME.format(name=marker.name, path=quoted_bytes(marker)) for marker in markers)

    def can_skip(self, statement: Node) -> bool:
        # A function may end with a panic in place of a `return`.
        is_in_block = statement.parent is not None and statement.parent.type == "statement_list"
        return is_in_block and not text(statement).startswith(("panic(", "_ ="))

    def results(self, syntax: Syntax) -> list[Node]:
        return [parts(values)[0] for values in super().results(syntax) if parts(values)]

    def other_result(self, result: Node) -> str | None:
        """Return the zero value of the function's first result."""
        function = next(outer for outer in ancestors(result) if outer.type in _FUNCTIONS)
        declared = function.child_by_field_name("result")
        types = [declared]
        if declared and declared.type == "parameter_list":
            types = [entry.child_by_field_name("type") for entry in parts(declared) for _ in _names(entry)]
        kind = text(types[0]) if types else ""
        if (
            not kind
            or "\n" in kind
            or _ZERO.fullmatch(text(result))
            or len(types) != len(parts(result.parent))
        ):
            return None
        return "!(%s)" if kind == "bool" else f"[2]{kind}{{%s}}[1]"


def _names(parameter: Node) -> list[Node]:
    """Return a node for each value that a parameter declares."""
    return parameter.children_by_field_name("name") or [parameter]


def _all_but(node: Node, kept: list[Node]) -> Iterator[Span]:
    """Yield the spans of a node that lie around the kept nodes."""
    start = node.start_byte
    for inner in kept:
        if start <= inner.start_byte < node.end_byte:
            yield start, inner.start_byte
            start = inner.end_byte
    yield start, node.end_byte


PROBING = GoProbing()

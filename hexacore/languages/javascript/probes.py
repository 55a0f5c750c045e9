"""Probes and mutants for JavaScript and TypeScript, also in the scripts of components."""

import json
import re
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from tree_sitter import Node

from hexacore.languages.base.probes import (
    PROBE,
    Edits,
    Function,
    Probing,
    after_brace,
    field,
    insert,
    line_at_top,
    parts,
    surround,
)
from hexacore.languages.javascript.outline import DIALECT
from hexacore.parsers.outlines.dialect import Span, Syntax, node_types
from hexacore.parsers.syntax.trees import blank, name_of, start_with_attributes, text

_COMPONENTS = (".vue", ".svelte", ".astro")
_COMPONENT_PART = re.compile(
    rb"""\A\s*---(?P<front>\r?\n[\s\S]*?\n)---|<!--[\s\S]*?-->|<style\b[\s\S]*?</style>"""
    rb"""|<script(?:\s(?:"[^"]*"|'[^']*'|[^>"'])*)?>(?P<script>[\s\S]*?)</script>"""
)
_FUNCTIONS = node_types(
    "function_declaration generator_function_declaration method_definition function_expression"
    " generator_function arrow_function"
)
# For each node that names a value: the fields of the name and of the value.
_BINDINGS = {
    "variable_declarator": ("name", "value"),
    "public_field_definition": ("name", "value"),
    "field_definition": ("property", "value"),
    "pair": ("key", "value"),
    "assignment_expression": ("left", "right"),
    "export_statement": ("name", "value"),
}
_WRAPPERS = node_types("parenthesized_expression as_expression satisfies_expression")
_COMPONENT_WRAPPER = re.compile(r"(?:React\.)?(?:memo|forwardRef|observer)")
_TYPE_DECLARATIONS = node_types(
    "interface_declaration type_alias_declaration ambient_declaration function_signature"
)
_REQUIRES = re.compile(r"""(?:const|let|var)\b[^=]*=\s*require\(["'][^"']*["']\)(?:\.\w+)?;?""")

# A string, so that no compiler or type checker reads it, and it needs no import in any kind of module.
# Tests seldom mock `symlinkSync`. Where they have, or Node.js is too old, another process does the work.
_NOTE = """
var marker = %(marker)s, node = process.execPath;
try {
  var fs = process.getBuiltinModule('fs');
  try { fs.symlinkSync('reached', marker); } catch (_) {}
  if (fs.readlinkSync(marker) !== 'reached') throw marker;
} catch (_) {
  var args = ['-e', 'fs.symlinkSync(process.argv[1], process.argv[2])', 'reached', marker];
  var none = { type: 'ignore' };
  var options = { file: node, args: [node].concat(args), envPairs: [], stdio: [none, none, none] };
  if (process.getBuiltinModule) process.getBuiltinModule('child_process').spawnSync(node, args, { env: {} });
  else process.binding('spawn_sync').spawn(options);
}
Object.defineProperty(String, '%(name)s', {});
"""


class JavaScriptProbing(Probing):
    dialect = DIALECT
    function_types = _FUNCTIONS | frozenset(_BINDINGS)
    nested_function_types = node_types(
        "function_declaration generator_function_declaration method_definition variable_declarator"
    )
    callback_types = _FUNCTIONS
    scope_types = node_types("class class_declaration abstract_class_declaration internal_module")
    inert_types = node_types(
        "type_annotation type_predicate_annotation asserts_annotation type_parameters type_arguments"
        " implements_clause abstract_method_signature method_signature index_signature hash_bang_line"
    )
    statement_types = node_types("expression_statement throw_statement")
    condition_types = node_types("if_statement ternary_expression")
    nothing = "undefined"
    missing_name = (
        r"Cannot find (?:module|package)|ERR_MODULE_NOT_FOUND|Failed to (?:load url|resolve import)"
        r"|does not provide an export named|Named export .* not found|\berror\W+(?:\d+m\W*)*TS\d+"
        r"|\bReferenceError:|(?m:^\w+ is not defined$)| is not a (?:function|constructor)\b"
        r"|Class extends value undefined|Element type is invalid|Property \S+ does not exist"
        r"|The property \S+ is not defined|Cannot spy (?:on )?the \S+ property"
    )
    deprecation = r"\bDeprecationWarning\b"

    def parse(self, path: str, source: bytes) -> Syntax:
        if not path.lower().endswith(_COMPONENTS):
            return super().parse(path, source)
        code = bytearray(blank(source))
        for part in _COMPONENT_PART.finditer(source):
            if group := part.lastgroup:
                code[part.start(group) : part.end(group) + 1] = part[group] + b";"
        has_jsx = re.search(rb"""<script[^>]*\blang=["'][jt]sx""", source)
        return super().parse(f"{path}.tsx" if has_jsx else f"{path}.ts", bytes(code))

    def markup(self, path: str, source: bytes) -> bytes:
        is_component = path.lower().endswith(_COMPONENTS)
        return b"".join(_COMPONENT_PART.sub(b"", source).split()).replace(b"'", b'"') if is_component else b""

    def function(self, node: Node) -> Function | None:
        name, definition = name_of(node), node
        if node.type in _BINDINGS:
            key, value = (field(node, part) for part in _BINDINGS[node.type])
            if not value or (definition := _unwrapped(value)).type not in _FUNCTIONS:
                return None
            name = re.sub(r"^(?:module\.)?exports\.|prototype\.|[\"']", "", text(key)) or name_of(definition)
            name = name or "default"
        span = start_with_attributes(node, "@"), node.end_byte
        return Function(name, span, _entry(definition)) if name else None

    def callback_entry(self, callback: Node) -> Edits:
        return _entry(callback) if text(field(callback, "body")).startswith("{") else ()

    def inert(self, syntax: Syntax) -> Iterator[Span]:
        yield from super().inert(syntax)
        kinds = ("import_statement", "export_statement", "lexical_declaration", "variable_declaration")
        for node in syntax.nodes(*_TYPE_DECLARATIONS, *kinds, "public_field_definition"):
            if _only_declares(node):
                yield node.byte_range
        for cast in syntax.nodes("as_expression", "satisfies_expression", "non_null_expression"):
            yield cast.children[0].end_byte, cast.end_byte
        if re.search(r"\.d\.[cm]?ts$", syntax.path):
            yield 0, len(syntax.source)

    def load_entry(self, syntax: Syntax) -> Edits:
        statements = [node for node in parts(syntax.root) if node.type != "hash_bang_line"]
        if directives := list(takewhile(_is_directive, statements)):
            return insert(directives[-1].end_byte, f"; {PROBE}")
        return insert(statements[0].start_byte, f"{PROBE} ") if statements else ()

    def probe(self, marker: Path) -> str:
        """Return a probe that names no variable, so that it also works in a function that is sent as text."""
        note = json.dumps(_NOTE % {"marker": json.dumps(str(marker)), "name": marker.name})
        note = note.replace("<", r"\u003c")  # A component's script ends at `</script`.
        string = '"".constructor'  # Its own constructor is `Function`.
        return f'try {{ "{marker.name}" in {string} || {string}.constructor({note})(); }} catch (_) {{}}'

    def mutant_preamble(self, syntax: Syntax) -> Edits:
        """Turn off type checks, since a condition that is never true narrows no type."""
        is_typed = re.search(r"(?<!\.vue)(?<!\.svelte)(?<!\.astro)\.[cm]?tsx?$", syntax.path)
        return line_at_top(syntax.source, "// @ts-nocheck") if is_typed else ()

    def can_skip(self, statement: Node) -> bool:
        is_in_head = statement.parent is not None and statement.parent.type == "for_statement"
        is_needed = re.match(r"super\(|(?:module\.)?exports\b|namespace |module ", text(statement))
        return not (is_in_head or is_needed or _is_directive(statement))

    def results(self, syntax: Syntax) -> list[Node]:
        bodies = filter(None, (field(arrow, "body") for arrow in syntax.nodes("arrow_function")))
        return [*super().results(syntax), *(body for body in bodies if body.type != "statement_block")]

    def other_result(self, result: Node) -> str | None:
        return " undefined"  # As in `return(x)`, nothing may stand between the keyword and the result.


def _unwrapped(value: Node) -> Node:
    """Return the function in `(() => 1) as T` or `memo(() => 1)`, and any other value as it is."""
    if value.type == "call_expression" and _COMPONENT_WRAPPER.fullmatch(text(field(value, "function"))):
        inner = parts(field(value, "arguments"))
    else:
        inner = parts(value) if value.type in _WRAPPERS else []
    return _unwrapped(inner[0]) if inner else value


def _entry(function: Node) -> Edits:
    body = field(function, "body")
    if body and body.type != "statement_block":
        return surround(body, f"{{ {PROBE} return (", "); }")
    # Older versions of TypeScript want nothing ahead of `super()`.
    first = list(takewhile(lambda node: _is_directive(node) or text(node).startswith("super("), parts(body)))
    return insert(first[-1].end_byte, f"; {PROBE}") if first else after_brace(body)


def _is_directive(statement: Node) -> bool:
    return statement.type == "expression_statement" and statement.children[0].type == "string"


def _only_declares(node: Node) -> bool:
    """Return whether a node only imports or exports names, or declares a type."""
    if node.type == "import_statement":
        return parts(node)[0].type != "string"
    if node.type == "export_statement":
        declaration = field(node, "declaration")
        return declaration.type in _TYPE_DECLARATIONS if declaration else _exports_names(node)
    if node.type == "public_field_definition":
        return not (field(node, "value") or field(node, "decorator"))
    return node.type in _TYPE_DECLARATIONS or bool(_REQUIRES.fullmatch(text(node)))


def _exports_names(export: Node) -> bool:
    return bool(re.match(r"export\s*(?:type\b|[{*])", text(export)))


PROBING = JavaScriptProbing()

"""Probes and mutants for Python."""

import os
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
    delimiters,
    insert,
    is_base_class,
    parts,
    surround,
)
from hexacore.languages.python.outline import DIALECT
from hexacore.parsers.outlines.dialect import Span, Syntax, node_types
from hexacore.parsers.syntax.trees import ancestors, name_of, text

_DEFINITIONS = ("function_definition", "class_definition")
_FIRST_EXPRESSION = {
    "if_statement": "condition",
    "while_statement": "condition",
    "for_statement": "right",
    "match_statement": "subject",
}
_TAKE_BARE_TUPLES = node_types("assignment return_statement for_statement for_in_clause yield")
_DECLARES_ONLY = re.compile(r"@(?:\w+\.)*(?:overload|abstract\w+)\b")
_COMPILED = re.compile(r"@(?:\w+\.)*(?:n?jit|(?:gu)?vectorize|cfunc|kernel)\b")
_TYPE_BASES = re.compile(r"\b(?:Protocol|TypedDict)\b")
_TYPE_VALUE = re.compile(r"\w+\s*(?::\s*(?:\w+\.)?TypeAlias\b|=\s*(?:\w+\.)?(?:TypeVar\w*|ParamSpec)\()")

# A test may shadow or mock any plain name, and this one leads to the real built-ins.
_BUILTINS = "__build_class__.__self__"
_SEEN = f"{_BUILTINS}.__spec__.__dict__"
# `os` takes its functions from this module, which mocks and fake file systems leave alone.
_NOTE = f"""\
try:
    import {os.name} as system
    system.close(system.open(%a, system.O_WRONLY | system.O_CREAT, 0o600))
    {_SEEN}[%a] = True
except Exception:
    pass"""


class PythonProbing(Probing):
    dialect = DIALECT
    function_types = node_types("function_definition assignment")
    nested_function_types = node_types("function_definition")
    scope_types = node_types("class_definition")
    inert_types = node_types(
        "import_statement import_from_statement future_import_statement type_alias_statement type_parameter"
        " pass_statement line_continuation"
    )
    raw_string = "(?i)[bf]?r"
    statement_types = node_types("expression_statement raise_statement delete_statement")
    skipped = "pass"
    condition_types = node_types("if_statement elif_clause conditional_expression")
    never = "(%s) and False"
    operation_types = node_types("binary_operator comparison_operator boolean_operator")
    nothing = "None"
    missing_name = (
        r"(?m)^(?:E\s+)?(?:ImportError|ModuleNotFoundError|NameError|SyntaxError|IndentationError)\b"
        r"|^(?:E\s+)?AttributeError: (?!'(?:NoneType|str|bytes|int|float|bool|list|tuple|dict|set)' object)"
        r".*(?:has no attribute|does not have the attribute)"
        r"|^(?:E\s+)?TypeError: .*(?:unexpected keyword argument|missing \d+ required|multiple values for"
        r"|takes .*arguments?\b)"
    )
    deprecation = r"(?m)^(?:E\s+)?[\w.]*(?:Deprecat\w*|Future|RemovedIn\w+)Warning\b"

    def function(self, node: Node) -> Function | None:
        if node.type == "assignment":
            value = node.child_by_field_name("right")
            body = value.child_by_field_name("body") if value and value.type == "lambda" else None
            return body and Function(text(node.child_by_field_name("left")), node.byte_range, _before(body))
        is_compiled = any(map(_COMPILED.match, _decorators(node)))
        entry = () if is_compiled or _is_abstract(node) else _entry(node.child_by_field_name("body"))
        return Function(name_of(node), _decorated(node).byte_range, entry, bars_probes=is_compiled)

    def inert(self, syntax: Syntax) -> Iterator[Span]:
        yield from super().inert(syntax)
        for node in syntax.nodes("expression_statement", "if_statement", *_DEFINITIONS):
            if _is_inert(node):
                yield _decorated(node).byte_range
        for node in syntax.nodes("tuple", "tuple_pattern"):
            if node.parent and node.parent.type in _TAKE_BARE_TUPLES:
                yield from delimiters(node)
        for annotation in syntax.nodes("type"):
            if (sign := annotation.prev_sibling) and sign.type in (":", "->") and _is_only_a_hint(annotation):
                yield sign.start_byte, annotation.end_byte

    def unspelt(self, syntax: Syntax) -> Iterator[tuple[int, str]]:
        yield from super().unspelt(syntax)
        for block in syntax.nodes("block"):
            depth = len(list(takewhile(lambda outer: outer.type not in _DEFINITIONS, ancestors(block))))
            yield from ((statement.start_byte, f"depth {depth}") for statement in parts(block) if depth)
        for node in syntax.nodes("tuple", "subscript"):
            if [child.type for child in node.children].count(",") == 1 and node.children[-2].type == ",":
                yield node.children[-2].start_byte, "tuple of one"

    def load_entry(self, syntax: Syntax) -> Edits:
        futures = syntax.nodes("future_import_statement")
        entry = insert(futures[-1].end_byte, f"; {PROBE}") if futures else _entry(syntax.root)
        return entry or insert(len(syntax.source), f"\n{PROBE}\n")

    def probe(self, marker: Path) -> str:
        note = _NOTE % (str(marker), marker.name)
        return f"({marker.name!a} in {_SEEN} or {_BUILTINS}.exec({note!a}, {{}}))"

    def can_skip(self, statement: Node) -> bool:
        # Without the first value of a variable, any test crashes.
        first = statement.children[0]
        is_binding = first.type == "assignment" and not re.search(r"[.\[]", text(first.children[0]))
        return not is_binding and first.type != "yield"

    def condition(self, node: Node) -> Node | None:
        return parts(node)[1] if node.type == "conditional_expression" else super().condition(node)

    def results(self, syntax: Syntax) -> list[Node]:
        return [*super().results(syntax), *(parts(node)[-1] for node in syntax.nodes("lambda"))]


def _entry(block: Node | None) -> Edits:
    """Return what runs a probe first in a block. No statement can share a line with an `if` or a `for`."""
    for statement in parts(block):
        if _is_text(statement):
            return insert(statement.end_byte, f"; {PROBE}")
        if statement.type == "try_statement":
            return _entry(statement.child_by_field_name("body"))
        if expression := _first_expression(statement):
            return _before(expression)
        if statement.type not in _DEFINITIONS:
            return insert(statement.start_byte, f"{PROBE}; ")
    return ()


def _first_expression(statement: Node) -> Node | None:
    """Return what a compound statement evaluates first."""
    if statement.type == "decorated_definition":
        return parts(parts(statement)[0])[0]
    if statement.type == "with_statement":
        value = parts(parts(parts(statement)[0])[0])[0]
        while value.type in ("as_pattern", "parenthesized_expression", "tuple"):
            value = parts(value)[0]
        return value
    field = _FIRST_EXPRESSION.get(statement.type)
    return statement.child_by_field_name(field) if field else None


def _before(expression: Node) -> Edits:
    return surround(expression, f"({PROBE}, (", "))[1]")


def _decorated(node: Node) -> Node:
    return node.parent if node.parent and node.parent.type == "decorated_definition" else node


def _decorators(function: Node) -> list[str]:
    return [text(child) for child in parts(_decorated(function)) if child.type == "decorator"]


def _is_text(statement: Node) -> bool:
    """Return whether a statement is a docstring, or another string that stands alone."""
    kinds = [child.type for child in statement.children]
    return statement.type == "expression_statement" and kinds in (["string"], ["concatenated_string"])


def _code_of(function: Node) -> list[str]:
    return [text(node) for node in parts(function.child_by_field_name("body")) if not _is_text(node)]


def _is_abstract(function: Node) -> bool:
    """Return whether a method only stands for those of the subclasses."""
    owner = next((outer for outer in ancestors(function, 3) if outer.type == "class_definition"), None)
    if any(map(_DECLARES_ONLY.match, _decorators(function))):
        return True
    code = _code_of(function)
    only_refuses = len(code) == 1 and code[0].startswith("raise NotImplementedError")
    return only_refuses and is_base_class(owner, r"class \w+\([^)]*\b")


def _is_inert(node: Node) -> bool:
    if node.type == "expression_statement":
        return _is_text(node) or text(node) == "..." or bool(_TYPE_VALUE.match(text(node)))
    if node.type == "if_statement":
        is_for_types = text(node.child_by_field_name("condition")).endswith("TYPE_CHECKING")
        return is_for_types and not node.child_by_field_name("alternative")
    if node.type == "class_definition":
        members = [
            parts(member)[-1] if member.type == "decorated_definition" else member for member in _body(node)
        ]
        methods = [member for member in members if member.type == "function_definition"]
        is_type = _TYPE_BASES.search(text(node.child_by_field_name("superclasses")))
        return bool(is_type) and all(map(_is_empty, methods))
    return _is_empty(node) and any(map(_DECLARES_ONLY.match, _decorators(node)))


def _body(definition: Node) -> list[Node]:
    return parts(definition.child_by_field_name("body"))


def _is_empty(function: Node) -> bool:
    return all(re.fullmatch(r"pass|\.\.\.|raise NotImplementedError.*", code) for code in _code_of(function))


def _is_only_a_hint(annotation: Node) -> bool:
    """Return whether no library is likely to act on an annotation, as they do on those of fields."""
    holders = [outer.type for outer in ancestors(annotation, 4)]
    is_field = holders[0] == "assignment" and holders[-1] == "class_definition"
    return not is_field and not re.search(r"\w\(", text(annotation))


PROBING = PythonProbing()

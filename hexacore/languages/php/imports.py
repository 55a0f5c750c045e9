"""Reads PHP's names, made absolute as the compiler does it: by the namespace and the imports above them.

The kinds are `class`, `function` and `const`; a reference may also be a `use` (a class or a namespace) or an
`include`. A reference's scope holds the global name that PHP falls back on, if there is one.
"""

import re

import tree_sitter_php
from tree_sitter import Node

from hexacore.languages.base.imports import Declaration, Facts, Reference, qualified
from hexacore.parsers.syntax.trees import Grammar, ancestors, line, text, without

_GRAMMAR = Grammar(
    tree_sitter_php.language_php(),
    """
    [(comment) (string) (string_content) (heredoc_body) (nowdoc_body) (text)] @prose
    [(name) (qualified_name) (relative_name)] @name
    [(class_declaration) (trait_declaration) (enum_declaration) (anonymous_class)] @class
    [(include_expression) (include_once_expression) (require_expression) (require_once_expression)] @include
    """,
)
_NAME = rb"[\w\x80-\xff\\]"
# Statements that shape a file are found in its text, so that no syntax error can swallow them.
_STATEMENT = re.compile(
    rb"(?<![\w$\\>:])(?:namespace(?:\s+(?P<namespace>%b+)|\s*(?=\{))"
    rb"|use\s+(?P<use>(?:%b|[\s,])+?(?:\\\s*\{[^{};]*\})?)\s*(?:;|\?>|(?=\n\s*(?:use|class|final)\s))"
    rb"|(?:class|interface|trait|enum)\s+(?!extends\b|implements\b)(?P<class>\w%b*)(?=\s*(?:[{:]|extends|implements)))"
    % (_NAME, _NAME, _NAME),
    re.IGNORECASE,
)
_CLAUSE = re.compile(r"\s*(?:(function|const)\s+)?([^\s,]+)(?:\s+as\s+([^\s,]+))?", re.IGNORECASE)
_OF_CLASS = frozenset(
    {"named_type", "base_clause", "class_interface_clause", "object_creation_expression", "attribute"}
    | {"use_declaration", "use_instead_of_clause", "type_list"}
)
_SCOPED = ("scoped_call_expression", "scoped_property_access_expression", "class_constant_access_expression")
_OF_VALUE = frozenset(
    {"binary_expression", "unary_op_expression", "conditional_expression", "assignment_expression"}
    | {"array_element_initializer", "return_statement", "echo_statement", "parenthesized_expression"}
    | {"case_statement", "match_condition_list", "match_conditional_expression", "match_default_expression"}
    | {"simple_parameter", "property_element", "property_promotion_parameter", "arrow_function"}
    | {"augmented_assignment_expression", "cast_expression", "foreach_statement", "sequence_expression"}
)
_LONGER_NAMES = ("variable_name", "namespace_name", "qualified_name", "relative_name")
_PATH_CONSTANTS = {"__DIR__": "__DIR__", "__FILE__": "__DIR__/_", "DIRECTORY_SEPARATOR": "/"}
_RESERVED = frozenset(
    {"self", "static", "parent", "mixed", "never", "object", "iterable", "callable", "void"}
)


class _NameScope:
    """The namespace and the imports in force, as the file is read from top to bottom."""

    def __init__(self) -> None:
        self.namespace = ""
        self.imports: dict[tuple[str, str], str] = {}
        self.references: dict[object, Reference] = {}
        self.declarations: list[Declaration] = []

    def declare(self, name: str, kind: str) -> None:
        self.declarations.append(Declaration(self._absolute(name), kind))

    def add(self, reference: Reference, once: bool = False) -> None:
        self.references.setdefault(reference._replace(line=0) if once else reference, reference)

    def use(self, clauses: str, number: int) -> None:
        """Record the imports of a `use` statement that starts on this line."""
        head, brace, group = clauses.partition("{")
        shared = _CLAUSE.match(head)
        if shared is None:
            return
        prefix, start = (shared[2], len(head) + 1) if brace else ("", 0)
        for clause in _CLAUSE.finditer(head + " " + group.rstrip("}"), start):
            kind = (clause[1] or shared[1] or "class").lower()
            name = (prefix + clause[2]).lstrip("\\")
            self.imports[kind, (clause[3] or name.rpartition("\\")[2]).lower()] = name
            at = number + clauses.count("\n", 0, clause.start(2))
            self.add(Reference(name, at, "use" if kind == "class" else kind))

    def mention(self, name: str, kind: str, number: int) -> None:
        head, separator, rest = name.partition("\\")
        if not separator:
            if (kind, name.lower()) not in self.imports and name.lower() not in _RESERVED:
                fallback = (name,) if kind != "class" and self.namespace else ()
                self.add(Reference(self._absolute(name), number, kind, fallback), once=True)
        elif not head:
            self.add(Reference(rest, number, kind))
        elif prefix := self.imports.get(("class", head.lower())):
            self.add(Reference(f"{prefix}\\{rest}", number, kind))
        else:
            self.add(Reference(self._absolute(rest if head.lower() == "namespace" else name), number, kind))

    def _absolute(self, name: str) -> str:
        return qualified(self.namespace, name, "\\")


def extract(source: bytes, suffix: str) -> Facts:
    found = _GRAMMAR.captures(_GRAMMAR.parse(source))
    code = without(source, found.get("prose", ()))
    bodies = [node.byte_range for node in found.get("class", ())]
    events: list[tuple[int, re.Match[bytes] | Node]] = []
    events += [(statement.start(), statement) for statement in _STATEMENT.finditer(code)]
    events += [(node.start_byte, node) for node in found.get("name", ())]
    names, read_to = _NameScope(), 0
    for start, event in sorted(events, key=lambda event: event[0]):
        if start < read_to:
            continue
        if isinstance(event, Node):
            _read_name(event, names)
        else:
            _read_statement(event, bodies, names)
            read_to = event.end()
    for node in sorted(found.get("include", ()), key=lambda node: node.start_byte):
        if node.named_children and (file := _file_name(node.named_children[-1])):
            names.add(Reference(file, line(node), "include"))
    return Facts(tuple(names.references.values()), tuple(names.declarations))


def _read_statement(statement: re.Match[bytes], bodies: list[tuple[int, int]], names: _NameScope) -> None:
    code = statement.string
    if statement["class"]:
        names.declare(statement["class"].decode(), "class")
    elif statement["use"]:
        clauses, number = statement["use"].decode(), code.count(b"\n", 0, statement.start("use")) + 1
        if _is_in_class(code, statement.start(), bodies):  # There, `use` names traits.
            for trait in _CLAUSE.finditer(clauses):
                names.mention(trait[2], "class", number + clauses.count("\n", 0, trait.start(2)))
        else:
            names.use(clauses, number)
    else:
        names.namespace, names.imports = (statement["namespace"] or b"").decode(), {}


def _is_in_class(code: bytes, offset: int, bodies: list[tuple[int, int]]) -> bool:
    """Return whether an offset is in a class. In one that the grammar gave up on, the braces still tell."""
    if any(start < offset < end for start, end in bodies):
        return True
    depth = code.count(b"{", 0, offset) - code.count(b"}", 0, offset)
    return depth > 0 and bool(re.search(rb"\b(?:class|trait|enum)\s[^{};]*\{[^{}]*\Z", code[:offset]))


def _read_name(node: Node, names: _NameScope) -> None:
    holder = node.parent
    if holder is None or holder.type in _LONGER_NAMES:
        return
    is_first = holder.named_child(0) == node
    if holder.type == "function_definition":
        names.declare(text(node), "function")
    elif holder.type == "const_element" and is_first:
        if not any(outer.type.endswith("declaration_list") for outer in ancestors(holder)):
            names.declare(text(node), "const")
    elif kind := _kind(node, holder, is_first):
        names.mention(text(node), kind, line(node))


def _kind(node: Node, holder: Node, is_first: bool) -> str | None:
    """Return whether a name means a class, a function or a constant, or None for a member or a label."""
    kind = holder.type
    if kind in _OF_CLASS or (kind in _SCOPED and is_first):
        return "class"
    if kind == "function_call_expression":
        return "function"
    if _is_beside_class_operator(node):
        return "class"
    if kind == "ERROR":
        return "class" if node.type != "name" else None
    return "const" if _is_constant(node, holder) else None


def _is_beside_class_operator(node: Node) -> bool:
    before, after = node.prev_sibling, node.next_sibling
    return bool((before and before.type in ("instanceof", "new")) or (after and after.type == "::"))


def _is_constant(node: Node, holder: Node) -> bool:
    if holder.type == "subscript_expression":
        return not (holder.parent and holder.parent.type in ("encapsed_string", "heredoc_body"))
    is_label = holder.child_by_field_name("name") == node
    is_value = holder.type in _OF_VALUE or holder.type == "const_element" or node.type != "name"
    return is_value or (holder.type in ("argument", "enum_case") and not is_label)


def _file_name(node: Node) -> str | None:
    """Return the value of a constant path. `__DIR__` stands for itself."""
    parts = [child for child in node.named_children if child.type != "comment"]
    match node.type:
        case "string" | "encapsed_string":
            return text(node)[1:-1] if all(part.type == "string_content" for part in parts) else None
        case "parenthesized_expression" | "argument" if parts:
            return _file_name(parts[-1])
        case "binary_expression" if text(node.child_by_field_name("operator")) == ".":
            left, right = map(_file_name, parts)
            return left + right if left and right else None
        case "function_call_expression" if text(parts[0]).lstrip("\\") == "dirname":
            return _dirname(*parts[-1].named_children or parts[:1])
    return _PATH_CONSTANTS.get(text(node))


def _dirname(inner: Node, *levels: Node) -> str | None:
    count, path = text(levels[0]) if levels else "1", _file_name(inner)
    return path + "/.." * int(count) if path and count in tuple("123456789") else None

"""C#'s usings and names. Each generic part of a name has its arity, as in List`1.

A scope is the enclosing namespace and the enclosing type. References: `using`, `static` and `alias` (whose
scope ends with the alias); `type`, `attribute`, `value` (a dotted
expression, which may start with a type) and `call` (a method, which may be an extension). Declarations:
`namespace`, `type` (the value lists its static members), `file type`, `extension`, `program` (top-level
statements) and the global usings.
"""

import re
from dataclasses import dataclass, field

import tree_sitter_c_sharp
from tree_sitter import Node

from hexacore.languages.base.imports import Declaration, Facts, Reference
from hexacore.languages.csharp.declarations import Outline
from hexacore.parsers.syntax.trees import Grammar, blank, line, text, without

_GRAMMAR = Grammar(
    tree_sitter_c_sharp.language(),
    """
    [(comment) (string_literal) (verbatim_string_literal) (raw_string_literal) (character_literal)
     (interpolated_string_expression) (string_literal_content)] @prose
    """,
)
_DEAD_CODE = re.compile(
    rb"^[ \t]*#[ \t]*if[ \t]+false[ \t]*\n(?:(?![ \t]*#[ \t]*(?:if|el|endif)).*\n)*", re.M
)
_DIRECTIVE = re.compile(
    rb'^[ \t]*#[ \t]*(?:(?:if|elif|else|endif)\b[^"*\n]*|(?:end)?region\b(?!.*(?:\*/|";)).*)$', re.MULTILINE
)
_NAMES = ("identifier", "generic_name", "qualified_name", "alias_qualified_name", "member_access_expression")
_TYPE_LISTS = ("base_list", "type_argument_list", "explicit_interface_specifier", "type_parameter_constraint")
_BASES = ("base_list", "primary_constructor_base_type")
_MORE_MEMBERS = re.compile(rb"partial\s|using\s+static")
_TYPE_TESTS = ("as_expression", "is_expression")
_BINDERS = frozenset(
    {"variable_declarator", "parameter", "property_declaration", "event_declaration", "catch_declaration"}
    | {"declaration_expression", "declaration_pattern", "recursive_pattern", "from_clause", "tuple_pattern"}
    | {"method_declaration", "local_function_statement", "enum_member_declaration"}
    | {"parenthesized_variable_designation"}
)
_MEMBERS = ("field_declaration", "event_field_declaration", "property_declaration", "method_declaration")


@dataclass
class _Reader:
    outline: Outline
    references: list[Reference] = field(default_factory=list)
    extensions: list[Declaration] = field(default_factory=list)
    variables: set[str] = field(default_factory=set)
    """Members, parameters and locals anywhere in the file, which hide types in expressions."""
    inherits: bool = False
    type_parameters: set[str] = field(default_factory=set)
    statics: dict[tuple[str, str], list[str]] = field(default_factory=dict)

    def read(self, root: Node) -> None:
        waiting = [root]
        while waiting:
            holder = waiting.pop()
            kind = holder.type
            if kind in _MEMBERS or kind == "enum_member_declaration":
                self._member(holder)
            for index, node in enumerate(holder.named_children):
                if node.type in _NAMES:
                    self._name(node, holder, holder.field_name_for_named_child(index), waiting)
                elif node.type == "implicit_parameter":
                    self.variables.add(_plain(node))
                elif node.named_child_count:
                    waiting.append(node)

    def _name(self, node: Node, holder: Node, role: str | None, waiting: list[Node]) -> None:
        kind = holder.type
        parts = _segments(node, waiting)
        if kind == "type_parameter":
            self.type_parameters.add(_plain(node))
        elif (role == "name" and kind in _BINDERS) or (role == "left" and kind == "foreach_statement"):
            self.variables.add(_plain(node))
        elif kind == "member_binding_expression" or (role == "function" and len(parts) > 1):
            self._add(parts[-1].partition("`")[0], node, "call")
        if not parts[0] or self.outline.is_in_header(node.start_byte):
            return
        name = ".".join(parts)
        self.inherits |= kind in _BASES and not re.match(r"I[A-Z]", parts[-1])
        if kind == "attribute":
            self._add(name, node, "attribute")
        elif role in ("type", "returns") or kind in _TYPE_LISTS or (role == "right" and kind in _TYPE_TESTS):
            self._add(name, node, "type")
        elif len(parts) > 1 or kind == "constant_pattern" or (kind == "argument" and _is_in_nameof(holder)):
            self._add(name, node, "value")

    def _add(self, name: str, node: Node, kind: str) -> None:
        self.references.append(Reference(name, line(node), kind, self.outline.scope_at(node.start_byte)))

    def _member(self, node: Node) -> None:
        modifiers = {text(one) for one in node.children if one.type == "modifier"}
        scope = self.outline.scope_at(node.start_byte)
        lists = [one for one in node.named_children if one.type == "variable_declaration"]
        named = [one for some in lists for one in some.named_children if one.type == "variable_declarator"]
        names = [_plain(one.child_by_field_name("name")) for one in named or [node]]
        if modifiers & {"static", "const"} or node.type == "enum_member_declaration":
            self.statics.setdefault(scope, []).extend(names)
        parameters = node.child_by_field_name("parameters")
        first = parameters.named_child(0) if parameters and parameters.named_child_count else None
        if first and any(text(one) == "this" for one in first.children):
            receiver = re.split(r"[<?\[]", text(first.child_by_field_name("type")))[0].rpartition(".")[2]
            self.extensions.append(Declaration(names[0], "extension", receiver, scope))

    def is_hidden(self, reference: Reference) -> bool:
        head = reference.name.partition(".")[0]
        return head in self.type_parameters or (
            reference.kind in ("value", "call") and head in self.variables
        )


def _plain(node: Node | None) -> str:
    return text(node).removeprefix("@")


def _is_in_nameof(argument: Node) -> bool:
    call = argument.parent.parent if argument.parent else None
    return call is not None and text(call.child_by_field_name("function")) == "nameof"


def _segments(node: Node, waiting: list[Node]) -> list[str]:
    """The parts of a dotted name, the first empty if it is an expression. What they hold is read later."""
    parts: list[str] = []
    while node.type in ("qualified_name", "member_access_expression", "alias_qualified_name"):
        left, right = node.child(0), node.child_by_field_name("name")
        if left is None or right is None:
            break
        parts.append(_segment(right, waiting))
        node = left
    if node.type in ("identifier", "generic_name") or text(node) == "global":
        is_root = text(node) == "global" and parts
        parts.append("global::" if is_root else _segment(node, waiting))
    else:
        parts.append("")
        waiting.append(node)
    return parts[::-1]


def _segment(node: Node, waiting: list[Node]) -> str:
    if node.type != "generic_name":
        return _plain(node)
    name, arguments = node.named_children[0], node.named_children[-1]
    waiting.append(arguments)
    return f"{_plain(name)}`{1 + sum(one.type == ',' for one in arguments.children)}"


def extract(source: bytes, suffix: str) -> Facts:
    # Every branch of an `#if` is some build's code, and the grammar reads only the first.
    for pattern in (_DEAD_CODE, _DIRECTIVE):
        source = pattern.sub(lambda match: blank(match[0]), source)
    root = _GRAMMAR.parse(source)
    outline = Outline(without(source, _GRAMMAR.captures(root).get("prose", ())))
    reader = _Reader(outline)
    reader.read(root)
    if root.has_error:
        reader.references += outline.likely_types()
    is_whole = not (root.has_error or reader.inherits or _MORE_MEMBERS.search(source))
    found: dict[object, Reference] = {}
    for one in sorted(reader.references):
        if not reader.is_hidden(one):
            sure = one._replace(kind="type") if one.kind == "value" and is_whole else one
            found.setdefault(sure if "." in sure.name else sure._replace(line=0), sure)
    types = [
        one._replace(value=" ".join(reader.statics.get((one.scope[0], one.name), ())))
        if one.kind.endswith("type")
        else one
        for one in outline.declarations
    ]
    if not outline.declarations and any(one.type == "global_statement" for one in root.named_children):
        types.append(Declaration("Program", "program"))
    mentions = sorted(found.values(), key=lambda one: one.line)
    return Facts((*outline.usings, *mentions), tuple(dict.fromkeys((*types, *sorted(reader.extensions)))))

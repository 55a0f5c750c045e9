"""Reads the usings, declarations and names of a C# file.

Each generic part of a name has its arity, as in List`1. A scope is the enclosing namespace and type.

References: `using`, `static` and `alias` (whose scope ends with the alias); `type`, `attribute`, `value` (a
dotted expression, which may start with a type) and `call` (a method, which may be an extension).
Declarations: `namespace`, `type` (the value lists its static members), `file type`, `extension`, `program`
(top-level statements), and `using`, `static` and `alias` for those that are global.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field

import tree_sitter_c_sharp
from tree_sitter import Node

from hexacore.languages.base.imports import Declaration, Facts, Reference, qualified
from hexacore.parsers.syntax.trees import Grammar, blank, line, line_starts, text, without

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

_WORD = rb"@?[A-Za-z_\x80-\xff][\w\x80-\xff]*"
_DOTTED = rb"(?:%b\s*::\s*)?%b(?:\s*\.\s*%b)*" % (_WORD, _WORD, _WORD)
_GENERIC = rb"<[^;{}]*>"
_PART = re.compile(
    rb"[{};]|(?<![\w@.])(?:"
    rb"(?P<global>global\s+)?using\s+(?P<static>static\s+)?(?:unsafe\s+)?(?:(?P<alias>%(word)b)\s*=\s*)?"
    rb"(?P<used>%(dotted)b)(?P<arguments>\s*%(generic)b)?(?=\s*;|[ \t]*\n)"
    rb"|namespace\s+(?P<namespace>%(dotted)b)(?P<block>\s*\{)?"
    rb"|(?P<file>file\s+(?:(?:static|sealed|abstract|partial|readonly)\s+)*)?"
    rb"(?:(?:record\s+)?(?:class|struct)|interface|enum|record|delegate\s+[^;{}=]+?(?=\s%(word)b\s*(?:<[^()]*>)?\())"
    rb"\s+(?!(?:where|with|switch|is|in)\b)"
    rb"(?P<type>%(word)b)\s*(?P<parameters><[^<>]*>)?(?=\s*(?:[({:;]|where\b)))"
    % {b"word": _WORD, b"dotted": _DOTTED, b"generic": _GENERIC}
)
_CHAIN = re.compile(
    rb"(?P<before>\bnew\s+|\btypeof\(|(?<=\w)<|,\s*(?=[\w.]+>)|(?<![\w.@]))(?P<name>(?:global\s*::\s*)?[A-Z]\w*(?:\.%b)*)"
    rb"(?=(?P<arguments><[\w\s,.<>?\[\]]*>)?(?P<variable>[?\[\]]*[ ]+(?!(?:is|as|in|switch|with)\b)\w)?)"
    % _WORD
)

_Enclosing = tuple[str, str]
"""A namespace, and a type in it. Either may be empty."""


def extract(source: bytes, suffix: str) -> Facts:
    # Every branch of an `#if` is some build's code, and the grammar reads only the first.
    for pattern in (_DEAD_CODE, _DIRECTIVE):
        source = pattern.sub(lambda match: blank(match[0]), source)
    root = _GRAMMAR.parse(source)
    skeleton = _Skeleton(without(source, _GRAMMAR.captures(root).get("prose", ())))
    reader = _NameReader(skeleton)
    reader.read(root)
    if root.has_error:
        reader.references += skeleton.likely_types()
    knows_all_members = not (root.has_error or reader.inherits or _MORE_MEMBERS.search(source))
    declarations = list(map(reader.with_statics, skeleton.declarations))
    if not declarations and any(node.type == "global_statement" for node in root.named_children):
        declarations.append(Declaration("Program", "program"))
    declarations += sorted(reader.extensions)
    return Facts((*skeleton.usings, *reader.mentions(knows_all_members)), tuple(dict.fromkeys(declarations)))


def _name(written: bytes, arguments: bytes | None = None) -> str:
    """Return a name without spaces, and with the number of its type `arguments`."""
    name = re.sub(r"[\s@]", "", written.decode(errors="replace"))
    name = name.replace("::", "::." if name.startswith("global::") else ".")
    if not arguments:
        return name
    depth = commas = 0
    for mark in arguments.decode(errors="replace"):
        depth += (mark in "<([") - (mark in ">)]")
        commas += mark == "," and depth == 1
    return f"{name}`{commas + 1}"


class _Skeleton:
    """The usings, namespaces and types of a file, read from its code without comments and strings.

    A tree loses them at the first syntax that the grammar doesn't know, and other files depend on them.
    """

    def __init__(self, code: bytes) -> None:
        self._code = code
        self.usings: list[Reference] = []
        self.declarations: list[Declaration] = []
        self._starts = [0]
        self._scopes: list[_Enclosing] = [("", "")]
        self._headers: set[int] = set()
        self._line_starts = line_starts(code)
        self._is_balanced = code.count(b"{") == code.count(b"}")
        self._open: list[tuple[_Enclosing, int]] = [(("", ""), -1)]
        """The scope of each block that is open, and the indentation of its type."""
        self._read()

    def scope_at(self, offset: int) -> _Enclosing:
        return self._scopes[bisect_right(self._starts, offset) - 1]

    def is_in_header(self, offset: int) -> bool:
        """Return whether the name of a namespace or of a using starts here."""
        return offset in self._headers

    def likely_types(self) -> Iterator[Reference]:
        """Yield all that looks like a type or a qualified name, for a file whose tree has errors."""
        for match in _CHAIN.finditer(self._code):
            name, start = _name(match["name"], match["arguments"]), match.start("name")
            if (match["before"] or match["variable"] or "." in name) and not self.is_in_header(start):
                kind = "type" if match["before"].startswith(b"new") else "value"
                yield Reference(name, self._line(start), kind, self.scope_at(start))

    def _line(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def _read(self) -> None:
        opening = None
        for part in _PART.finditer(self._code):
            namespace, holder = self._open[-1][0]
            if part[0] == b"{":
                self._open.append(opening or self._open[-1])
            elif part[0] == b"}" and len(self._open) > 1 and (self._is_balanced or holder):
                self._open.pop()
            elif part["used"]:
                self._using(part, namespace)
            elif part["namespace"]:
                self._namespace(part, namespace)
            opening = self._type(part) if part["type"] else None
            if self._open[-1][0] != self._scopes[-1]:
                self._starts.append(part.end())
                self._scopes.append(self._open[-1][0])

    def _namespace(self, part: re.Match[bytes], outer: str) -> None:
        self._headers.add(part.start("namespace"))
        name = qualified(outer if self._is_balanced else "", _name(part["namespace"]))
        self.declarations.append(Declaration(name, "namespace"))
        self._open.append(((name, ""), -1))

    def _type(self, part: re.Match[bytes]) -> tuple[_Enclosing, int]:
        """Declare a type, and return the block that a brace after it would open."""
        indent = self._indent(part.start())
        # With a brace missing, only indentation tells what a type is nested in.
        while not self._is_balanced and self._open[-1][0][1] and self._open[-1][1] >= indent:
            self._open.pop()
        scope = namespace, holder = self._open[-1][0]
        name = qualified(holder, _name(part["type"], part["parameters"]))
        self.declarations.append(Declaration(name, "file type" if part["file"] else "type", "", scope))
        return (namespace, name), indent

    def _indent(self, offset: int) -> int:
        before = self._code[self._line_starts[self._line(offset) - 1] : offset]
        return len(before) - len(before.lstrip())

    def _using(self, part: re.Match[bytes], namespace: str) -> None:
        self._headers.add(part.start("used"))
        kind = "alias" if part["alias"] else "static" if part["static"] else "using"
        name, alias = _name(part["used"], part["arguments"]), _name(part["alias"] or b"")
        if part["global"]:
            self.declarations.append(Declaration(name, kind, alias))
        self.usings.append(Reference(name, self._line(part.start()), kind, (namespace, alias)))


@dataclass
class _NameReader:
    """Reads the names that a file uses, and its static members and extension methods, from its tree."""

    skeleton: _Skeleton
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
        elif (role == "name" and kind in _BINDERS) or (role, kind) == ("left", "foreach_statement"):
            self.variables.add(_plain(node))
        elif kind == "member_binding_expression" or (role == "function" and len(parts) > 1):
            self._add(parts[-1].partition("`")[0], node, "call")
        if not parts[0] or self.skeleton.is_in_header(node.start_byte):
            return
        self.inherits |= kind in _BASES and not re.match(r"I[A-Z]", parts[-1])
        if use := _kind_of_use(holder, role, is_dotted=len(parts) > 1):
            self._add(".".join(parts), node, use)

    def _add(self, name: str, node: Node, kind: str) -> None:
        self.references.append(Reference(name, line(node), kind, self.skeleton.scope_at(node.start_byte)))

    def _member(self, node: Node) -> None:
        modifiers = set(map(text, _children(node, "modifier")))
        scope = self.skeleton.scope_at(node.start_byte)
        lists = _children(node, "variable_declaration")
        variables = [variable for listed in lists for variable in _children(listed, "variable_declarator")]
        names = [_plain(named.child_by_field_name("name")) for named in variables or [node]]
        if modifiers & {"static", "const"} or node.type == "enum_member_declaration":
            self.statics.setdefault(scope, []).extend(names)
        if (extended := _extended_type(node)) is not None:
            self.extensions.append(Declaration(names[0], "extension", extended, scope))

    def with_statics(self, declared: Declaration) -> Declaration:
        if declared.kind not in ("type", "file type"):
            return declared
        return declared._replace(value=" ".join(self.statics.get((declared.scope[0], declared.name), ())))

    def mentions(self, knows_all_members: bool) -> list[Reference]:
        """Return the references by line: a bare name once, and a qualified one wherever it is written.

        If all members are known, a value that none of them hides must start with a type.
        """
        found: dict[Reference, Reference] = {}
        for reference in sorted(self.references):
            if not self._is_hidden(reference):
                if reference.kind == "value" and knows_all_members:
                    reference = reference._replace(kind="type")
                found.setdefault(
                    reference if "." in reference.name else reference._replace(line=0), reference
                )
        return sorted(found.values(), key=lambda reference: reference.line)

    def _is_hidden(self, reference: Reference) -> bool:
        head = reference.name.partition(".")[0]
        is_variable = reference.kind in ("value", "call") and head in self.variables
        return is_variable or head in self.type_parameters


def _kind_of_use(holder: Node, role: str | None, is_dotted: bool) -> str | None:
    """Return the kind of reference that a name is in this `role` of its holder, or None if it is no type."""
    kind = holder.type
    if kind == "attribute":
        return "attribute"
    if role in ("type", "returns") or kind in _TYPE_LISTS or (role == "right" and kind in _TYPE_TESTS):
        return "type"
    if is_dotted or kind == "constant_pattern" or (kind == "argument" and _is_in_nameof(holder)):
        return "value"
    return None


def _extended_type(member: Node) -> str | None:
    """Return the bare name of the type that an extension method extends, and None for any other member."""
    parameters = member.child_by_field_name("parameters")
    first = parameters.named_child(0) if parameters and parameters.named_child_count else None
    if first is None or "this" not in map(text, first.children):
        return None
    return re.split(r"[<?\[]", text(first.child_by_field_name("type")))[0].rpartition(".")[2]


def _children(node: Node, kind: str) -> list[Node]:
    return [child for child in node.children if child.type == kind]


def _plain(node: Node | None) -> str:
    return text(node).removeprefix("@")


def _is_in_nameof(argument: Node) -> bool:
    call = argument.parent.parent if argument.parent else None
    return call is not None and text(call.child_by_field_name("function")) == "nameof"


def _segments(node: Node, waiting: list[Node]) -> list[str]:
    """Return a dotted name's parts, the first empty for an expression. What they hold joins `waiting`."""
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
    return f"{_plain(name)}`{1 + len(_children(arguments, ','))}"

"""The `probes` part of a language: finding changed functions, and putting probes and faults into them.

A probe stands at a function's entry, and notes the call by creating a marker file. It needs nothing from the
project, moves no line, writes once, and never raises. It uses calls that tests seldom mock.
"""

import os
import re
from collections.abc import Container, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from tree_sitter import Node

from hexacore.parsers.outlines.dialect import Dialect, Span, Syntax
from hexacore.parsers.outlines.outline import NOTHING
from hexacore.parsers.syntax.trees import ancestors, is_comment, name_of, text

PROBE = "\0"
"""In the text of an edit, the place of the probe. No source code has this character."""

_PLAIN = re.compile(r"[A-Za-z0-9/_.-]")
_INTERPOLATIONS = frozenset({"interpolation", "template_substitution", "variable_name"})
_WORD = re.compile(rb"[^\s(]")
_ESCAPE = re.compile(r"\\[abefnrtvxuUN\d$\\]")
# The words omit semicolons and most parentheses, so these nodes tell how the code is grouped.
_GROUPS = re.compile(
    r"binary|unary|operator$|ternary|conditional|await|cast_|range|reference_expression|member_\w*expression"
    r"|^attribute$|selector_expression|field_expression|subscript|index_|^call|sequence_|expression_statement"
)
_BOM = b"\xef\xbb\xbf"


class Edit(NamedTuple):
    """Text that replaces the bytes from `start` to `end`."""

    start: int
    end: int
    text: str


Edits = tuple[Edit, ...]


class Function(NamedTuple):
    name: str
    span: Span
    """All that belongs to it, with its decorators or attributes."""
    entry: Edits
    """What puts a probe at its entry. Empty if it can hold none."""
    bars_probes: bool = False
    """It has code that tests should reach, but may not make a probe's call."""


class Scope(NamedTuple):
    """A class, a module or the like, whose members are compared one by one."""

    name: str
    body: Node | None


class Probing:
    """How one language writes functions, probes and faults."""

    dialect: Dialect

    function_types: frozenset[str] = frozenset()
    """The nodes that `function` is asked about."""
    nested_function_types: frozenset[str] = frozenset()
    """Those that count inside another function too. Any other closure is part of the function around it."""
    callback_types: frozenset[str] = frozenset()
    """Functions without a name."""
    scope_types: frozenset[str] = frozenset()
    inert_types: frozenset[str] = frozenset()
    """Nodes that do nothing when the program runs, such as imports and the declarations of types."""
    raw_string: str = NOTHING
    """The start of a string in which a backslash is no escape."""
    has_clauses: bool = False
    """Definitions of one name are the clauses of one function."""

    statement_types: frozenset[str] = frozenset({"expression_statement"})
    """The statements that a mutant may leave out."""
    skipped: str = "{ if (false) { %s } }"
    """A statement that is left out. It stays in the text, so that its variables and imports are used."""
    condition_types: frozenset[str] = frozenset({"if_statement"})
    never: str = "(%s) && false"
    operation_types: frozenset[str] = frozenset({"binary_expression"})
    nothing: str = ""
    """The value that any function may return. Empty if types are checked, and there is no such value."""
    other_results: tuple[tuple[str, str], ...] = ()
    """Patterns for the types of results, each with what `other_result` returns for it."""

    missing_name: str
    """Found in the error of a test that could not load or call the code."""
    deprecation: str
    """Found in the error that a deprecation warning was turned into."""

    def parse(self, path: str, source: bytes) -> Syntax:
        """Return the file's syntax, with the offsets of `source`."""
        return Syntax(path, source, self.dialect)

    def function(self, node: Node) -> Function | None:
        """Return the named function that a node defines, if it defines one."""
        raise NotImplementedError

    def callback_entry(self, callback: Node) -> Edits:
        """Return what puts a probe into a node of `callback_types`. Empty if it is only an expression."""
        body = field(callback, "body")
        return after_brace(body) if text(body).startswith("{") else ()

    def scope(self, node: Node) -> Scope | None:
        if node.type not in self.scope_types:
            return None
        return Scope(name_of(node), node.child_by_field_name("body"))

    def inert(self, syntax: Syntax) -> Iterable[Span]:
        """Yield the parts of a file in which a change is no change of the program."""
        yield from (node.byte_range for node in syntax.nodes(*self.inert_types))
        for node in syntax.nodes("parenthesized_expression"):
            if all(_GROUPS.search(other.type) for other in (*parts(node), *ancestors(node, 1))):
                yield from delimiters(node)

    def unspelt(self, syntax: Syntax) -> Iterable[tuple[int, str]]:
        """Return words, each with an offset, for what matters to the program and the file's words omit."""
        for string in syntax.nodes(*self.dialect.strings):
            if any(child.type in _INTERPOLATIONS for child in string.children):
                yield string.start_byte, "interpolated"
            if re.match(self.raw_string, text(string)) and _ESCAPE.search(text(string)):
                yield string.start_byte, "raw"
        groups = syntax.nodes(*filter(_GROUPS.search, syntax.tokens.nodes))
        for node in sorted(groups, key=lambda node: -node.descendant_count):
            first_word = _WORD.search(syntax.source, node.start_byte)
            yield first_word.start() if first_word else node.start_byte, node.type
        for empty in syntax.nodes("empty_statement"):
            if empty.parent and empty.parent.type in syntax.control_flow:
                yield empty.start_byte, "empty body"

    def markup(self, path: str, source: bytes) -> bytes:
        """Return the part of a file that belongs to the program and that `parse` leaves out."""
        return b""

    def load_entry(self, syntax: Syntax) -> Edits:
        """Return what puts a probe where the file starts to run. Empty if loading it runs nothing."""
        return ()

    def probe(self, marker: Path) -> str:
        """Return one line of code that creates `marker`. Its name is a valid identifier."""
        raise NotImplementedError

    def preamble(self, syntax: Syntax) -> Edits:
        """Return what a file with probes needs ahead of its code, such as imports."""
        return ()

    def importer(self, syntax: Syntax) -> str | None:
        """Return the path of the file whose imports this one uses, if it can have none of its own."""
        return None

    def runtime(self, markers: Sequence[Path]) -> str:
        """Return the code that these probes call, which is put after the file's last line."""
        return ""

    def mutant_preamble(self, syntax: Syntax) -> Edits:
        """Return what keeps the compiler from rejecting a mutant for a warning."""
        return ()

    def can_skip(self, statement: Node) -> bool:
        """Return whether the code still compiles without a node of `statement_types`."""
        assigned = re.match(r"(\w+)\s*=[^=]", text(statement))
        if not assigned:
            return True
        # The compiler insists that a variable that is declared without a value gets one.
        blocks = [outer.parent for outer in ancestors(statement) if outer.type == "block"]
        declared = rf"[\w>?\]] {assigned[1]}\s*(?::[^=;\n]+)?;|\bout [^,)]+ {assigned[1]}\b"
        return not (blocks and re.search(declared, text(blocks[-1]).replace("return ", "")))

    def condition(self, node: Node) -> Node | None:
        """Return the condition of a node of `condition_types`, if the code compiles with it never true."""
        return node.child_by_field_name("condition")

    def can_flip(self, operation: Node, sign: str) -> bool:
        """Return whether the code still compiles with the opposite of this operator."""
        return True

    def results(self, syntax: Syntax) -> Iterable[Node]:
        """Return the expressions whose values functions return."""
        return [value for node in syntax.nodes("return_statement") for value in parts(node)[:1]]

    def other_result(self, result: Node) -> str | None:
        """Return code for another value of the result's type, in which `%s` may stand for the result."""
        kind = self.result_type(result)
        return next((code for types, code in self.other_results if re.fullmatch(types, kind)), self.nothing)

    def result_type(self, result: Node) -> str:
        """Return the declared type of the function that returns a result, or "" if it has none."""
        return ""

    def extent(self, expression: Node) -> Span:
        """Return the span of the condition or result that starts with this node."""
        return expression.byte_range


def parts(node: Node | None) -> list[Node]:
    """Return a node's named children, without the comments."""
    return [child for child in node.named_children if not is_comment(child)] if node else []


def delimiters(node: Node) -> tuple[Span, Span]:
    """Return the spans of the brackets around a node's content."""
    return node.children[0].byte_range, node.children[-1].byte_range


def insert(offset: int, code: str) -> Edits:
    return (Edit(offset, offset, code),)


def surround(node: Node, before: str, after: str) -> Edits:
    return insert(node.start_byte, before) + insert(node.end_byte, after)


def after_brace(block: Node | None) -> Edits:
    """Return what makes a probe the first statement of a block in braces."""
    return insert(block.start_byte + 1, f" {PROBE} ") if block else ()


def line_at_top(source: bytes, code: str) -> Edits:
    """Return what adds lines ahead of a file's code, and after its byte-order mark or `#!` line."""
    start = len(_BOM) if source.startswith(_BOM) else 0
    return insert(source.find(b"\n") + 1 if source.startswith(b"#!", start) else start, f"{code}\n")


def enclosing(node: Node, types: Container[str]) -> Node | None:
    """Return the innermost node of these types that holds a node."""
    return next((outer for outer in ancestors(node) if outer.type in types), None)


def field(node: Node | None, name: str) -> Node | None:
    return node.child_by_field_name(name) if node else None


def apply_edits(source: bytes, edits: Iterable[Edit]) -> bytes:
    """Return the source with edits that don't overlap. Those at one offset keep their order."""
    pieces, position = [], 0
    for edit in sorted(edits, key=lambda edit: edit.start):
        pieces += [source[position : edit.start], edit.text.encode(errors="surrogateescape")]
        position = edit.end
    return b"".join([*pieces, source[position:]])


def quoted_bytes(path: Path) -> str:
    """Return a path as a string in double quotes, with `\\x` escapes for all but the plainest bytes."""
    return quoted(os.fsencode(path).decode("latin-1"), "\\x%02x")


def quoted(content: str, escape: str) -> str:
    """Return a string in double quotes. `escape` formats the code of each character that is not plain."""
    return '"' + "".join(char if _PLAIN.match(char) else escape % ord(char) for char in content) + '"'


def quoted_utf16(content: str) -> str:
    """Return a string in double quotes, with `\\u` escapes for all but the plainest UTF-16 code units."""
    units = memoryview(content.encode("utf-16", "surrogatepass")).cast("H")[1:]
    return quoted("".join(map(chr, units)), "\\u%04x")


def is_base_class(scope: Node | None, inherits: str) -> bool:
    """Return whether a class is named as a base class, or is one in its file.

    `inherits` is a pattern for what precedes a base class's name.
    """
    if scope is None or not (name := name_of(scope)):
        return False
    root = scope
    while root.parent:
        root = root.parent
    return bool(re.search("Base|Abstract", name) or re.search(rf"{inherits}{re.escape(name)}\b", text(root)))

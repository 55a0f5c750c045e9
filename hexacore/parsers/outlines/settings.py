"""Reads a settings file of any format into a flat list of keys and values."""

from tree_sitter import Node

from hexacore.parsers.outlines.dialect import Dialect, Syntax
from hexacore.parsers.outlines.outline import Outline, SettingEntry, Words, digest, spelled
from hexacore.parsers.outlines.settings_formats import Entries, ToolKeys, reader_of
from hexacore.parsers.syntax import trees
from hexacore.parsers.syntax.trees import is_comment

_MOST_ENTRIES, _LONGEST_VALUE = 50_000, 4000
_NAMES = frozenset({"identifier", "shorthand_property_identifier"})
_EXPRESSIONS = frozenset(
    {"member_expression", "binary_expression", "unary_expression", "ternary_expression", "sigil"}
)


def read_settings(
    path: str, format_name: str, source: bytes, dialect: Dialect | None, keys: ToolKeys
) -> Outline:
    """Return a file's settings. With a dialect, they are written as code in that language."""
    entries: list[SettingEntry] = []
    try:
        if dialect:
            syntax = Syntax(path, source, dialect)
            found = _CodeSettings(syntax).entries(syntax.root, (), ())
        else:
            found = reader_of(format_name, keys)(source.decode())
        for key, value in found:
            if len(value) > _LONGEST_VALUE:
                value = f"{value[:_LONGEST_VALUE]} {digest([value])}"
            entries.append(SettingEntry(key, value))
            if len(entries) > _MOST_ENTRIES:
                return Outline(problem=f"it has over {_MOST_ENTRIES:,} settings")
    except Exception:  # Each format's library has errors of its own.
        return Outline(problem=f"it is not valid {format_name.upper()}")
    return Outline(entries=tuple(entries))


class _CodeSettings:
    """Reads the maps in a program as settings. What a name stands for is read where the name is used."""

    def __init__(self, syntax: Syntax) -> None:
        self._syntax, self._dialect = syntax, syntax.dialect
        self._values = syntax.dialect.named_settings(syntax)
        parents = (value.parent for value in self._values.values())
        self._definitions = {node for node in parents if node and node.type in syntax.dialect.assignments}

    def entries(self, node: Node, key: Words, followed: Words) -> Entries:
        """Yield the settings below a node. `followed` has the names that led here, to end circles."""
        if is_comment(node) or node.type == "import_statement" or node in self._definitions:
            return
        if node.type == "pair" and (value := node.child_by_field_name("value")):
            name = trees.text(node.child_by_field_name("key")).strip("\"': ")
            yield from self.entries(value, (*key, name), followed)
        elif node.type in _NAMES and (name := trees.text(node)) in self._values and name not in followed:
            key = key if node.type == "identifier" else (*key, name)
            yield from self.entries(self._values[name], key, (*followed, name))
        else:
            yield from self._expression(node, key, followed)

    def _expression(self, node: Node, key: Words, followed: Words) -> Entries:
        children = node.named_children
        if node.type in self._dialect.strings or node.type in _EXPRESSIONS or not children:
            # Outside any key, `a.b` is a preset that the settings extend.
            if key or node.type == "member_expression":
                value = spelled(self._syntax.words(node.byte_range)).strip('"')
                yield key or ("extends",), "" if value in ("[]", "{}") else value
            return
        called = trees.text(node.child_by_field_name("function")) if node.type == "call_expression" else ""
        if called in self._dialect.setting_calls:
            key = (*key, self._dialect.setting_calls[called])
        if node.type == "assignment_expression" or (called and called not in self._values):
            children = children[1:]
        for child in children:
            yield from self.entries(child, key, followed)

"""Settings that are written as a program: a JavaScript config file, or mix.exs."""

from collections.abc import Iterator

from tree_sitter import Node

from hexacore.parsers.outlines.dialect import Dialect
from hexacore.parsers.outlines.outline import SettingEntry, Words
from hexacore.parsers.outlines.syntax import Syntax, name_of
from hexacore.parsers.outlines.words import spelled
from hexacore.parsers.syntax.trees import text

_NAMES = frozenset({"identifier", "shorthand_property_identifier"})
_WHOLE = frozenset(
    {"member_expression", "binary_expression", "unary_expression", "ternary_expression", "sigil"}
)
_NAMED_BY_CALL = {"globalIgnores": "ignores"}


def read_code_settings(path: str, dialect: Dialect, source: bytes) -> Iterator[SettingEntry]:
    syntax = Syntax(path, source, dialect)
    return _Reader(syntax).entries(syntax.root, (), ())


class _Reader:
    def __init__(self, syntax: Syntax) -> None:
        self._syntax = syntax
        # What a name stands for is read where the name is used, under that key.
        self._values = {
            name_of(node): value
            for node in syntax.nodes("variable_declarator")
            if (value := node.child_by_field_name("value")) and not text(value).startswith("require(")
        }
        self._definitions = {value.parent for value in self._values.values()}
        for match, node in syntax.find(r"\bdefp (\w+)"):
            if body := next(reversed(syntax.statement(node).named_children), None):
                self._values.setdefault(match[1].decode(), body)

    def entries(self, node: Node, key: Words, following: Words) -> Iterator[SettingEntry]:
        kind = node.type
        if kind.endswith("comment") or kind == "import_statement" or node in self._definitions:
            return
        if kind == "pair" and (value := node.child_by_field_name("value")):
            name = text(node.child_by_field_name("key")).strip("\"': ")
            yield from self.entries(value, (*key, name), following)
        elif kind in _NAMES and (name := text(node)) in self._values and name not in following:
            key = key if kind == "identifier" else (*key, name)
            yield from self.entries(self._values[name], key, (*following, name))
        elif kind in self._syntax.dialect.strings or kind in _WHOLE or not node.named_child_count:
            if key or kind == "member_expression":
                value_text = spelled(self._syntax.words(node.byte_range)).strip('"')
                yield SettingEntry(key or ("extends",), "" if value_text in ("[]", "{}") else value_text)
        else:
            called = text(node.child_by_field_name("function")) if kind == "call_expression" else ""
            key = (*key, _NAMED_BY_CALL[called]) if called in _NAMED_BY_CALL else key
            for child in node.named_children[bool(called) and called not in self._values :]:
                if not (kind == "assignment_expression" and child == node.named_children[0]):
                    yield from self.entries(child, key, following)

"""Resolves the names in test code to the values that they stand for."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from hexacore.parsers.outlines.dialect import Span, Syntax, Units, holds
from hexacore.parsers.outlines.outline import CLOSERS, MEMBER, NAME, OPENERS, Value, Words, digest, is_data

_EXPECTED = re.compile(r"expect|want|golden|answer|^\W?exp(?![a-z])", re.IGNORECASE)
_COMPARES = re.compile(r"assert|equal|eq\b|^(?:to_?)?be|same|match|expect|contain|^[!(]$", re.IGNORECASE)
_SELF = frozenset({"self", "this", "$this", "cls", "static"})
_ASSIGNS = frozenset({"=", ":=", "+=", "-=", "*="})
_IMPORTS = re.compile(rb"""\s*(?:await )?(?:require|import)\(["'][^"']*(?<!\.json)["']\)""")
"""A module is no value that a test compares with, unless it is data."""
_MOST_STEPS, _MOST_WORDS = 3, 2000


class Binding(NamedTuple):
    """A name, where its value is written, and where it can be seen."""

    name: str
    value: Span
    scope: Span


class Variables:
    """The bindings of one file's test code."""

    def __init__(self, syntax: Syntax, units: Units) -> None:
        self._syntax, self._units = syntax, units
        self._tables: set[Binding] = set()
        """Their rows are compared one by one, so that one may be added."""
        self._bindings: dict[tuple[str, Span | None], list[Binding]] = defaultdict(list)
        self._outer: list[Binding] = []
        """Those of the file and of groups, and not of one function."""
        for name, value, is_shared in sorted(self._definitions(), key=lambda definition: definition[1]):
            unit = units.at(value[0])
            if is_shared and unit and unit.kind == "helper":
                unit = units.parents[unit]
            binding = Binding(name, value, unit.span if unit else (0, len(syntax.source) + 1))
            if unit is None or unit.kind == "group":
                self._outer.append(binding)
                self._bindings[name, None].append(binding)
            else:
                self._bindings[name, unit.span].append(binding)

    def _definitions(self) -> Iterator[tuple[str, Span, bool]]:
        """Yield each name with its value, and whether it outlives the function that sets it."""
        syntax = self._syntax
        for node in syntax.nodes(*syntax.dialect.assignments):
            sign = next((child for child in node.children if child.type in _ASSIGNS), None)
            if sign and not _IMPORTS.match(syntax.source, sign.end_byte):
                for name, is_shared in self._assigned_names(node):
                    yield name, (sign.end_byte, node.end_byte), is_shared
        yield from ((name, value, True) for name, value in syntax.dialect.definitions(syntax))
        for unit in self._units.all:
            # A helper that only returns a value is a name for that value.
            first = syntax.indexes(unit.body).start
            words = syntax.tokens.words[first : first + 2]
            if unit.kind == "helper" and "return" in words:
                start = syntax.tokens.starts[first + words.index("return")] + len("return")
                yield unit.name, (start, unit.body[1] - (words[0] == "{")), True

    def _assigned_names(self, assignment: Node) -> list[tuple[str, bool]]:
        fields = map(assignment.child_by_field_name, ("left", "name", "pattern"))
        left = self._syntax.words(next(filter(None, fields), assignment.children[0]).byte_range)
        if len(left) == 3 and left[0] in _SELF:
            return [(left[2], True)]
        if MEMBER.intersection(left) or left[1:2] == ("[",):
            return []
        return [(word, word[0] == "@") for word in left if NAME.match(word) and word != "_"]

    def outer_name_at(self, offset: int) -> str | None:
        """Return the variable of the file or of a group whose value is written at an offset."""
        return next((binding.name for binding in self._outer if holds(binding.value, offset)), None)

    def tables_in(self, head: Span, names: Sequence[str]) -> list[Span]:
        """Return the lists that the head of a loop or test uses or `names`, and remember them as tables."""
        bindings = [*self._used(self._syntax.words(head), head[0]).values()]
        bindings += filter(None, (self._lookup(name, head[0]) for name in names))
        tables = [binding for binding in bindings if self._is_list(binding.value)]
        self._tables.update(tables)
        return [table.value for table in tables]

    def constants(self) -> tuple[Value, ...]:
        """Return the data and the expected values that are defined outside any function."""
        values = (self._value(binding) for binding in self._outer if binding not in self._tables)
        return tuple(value for value in values if value.is_data or value.is_expected)

    def describe(self, words: Words, offset: int) -> tuple[str, tuple[Value, ...]]:
        """Return the `meaning` and the `inputs` of the assertion with these words."""
        inputs: dict[Binding, Value] = {}
        for index, binding in self._used(words, offset).items():
            self._gather(binding, _is_compared(words, index), inputs, 0)
        return digest(self._filled(words, offset, 0)), tuple(inputs.values())

    def _is_list(self, value: Span) -> bool:
        """Return whether a value is a list that is written out, and not one that is handed to a call."""
        if (first := next(self._syntax.within(value, self._syntax.dialect.lists), None)) is None:
            return False
        before = self._syntax.text((value[0], first.start_byte)).strip()
        return not re.search(r"(?<!freeze)(?<!from)\($", before)

    def _lookup(self, name: str, offset: int) -> Binding | None:
        unit = self._units.at(offset)
        for binding in reversed(self._bindings.get((name, unit.span), ()) if unit else ()):
            if binding.value[1] <= offset:
                return binding
        visible = [
            binding
            for binding in self._bindings.get((name, None), ())
            if holds(binding.scope, offset) and not holds(binding.value, offset)
        ]
        return max(visible, key=lambda binding: (binding.scope[0], binding.value[0]), default=None)

    def _used(self, words: Words, offset: int) -> dict[int, Binding]:
        """Return the binding of each word that is a variable, by the word's index."""
        used = {}
        for index, word in enumerate(words):
            previous = words[index - 1] if index else ""
            is_member = previous in MEMBER and words[index - 2] not in _SELF
            is_key = previous in (",", *OPENERS) and words[index + 1 : index + 2] in ((":",), ("=",))
            if not is_member and not is_key and NAME.match(word) and (binding := self._lookup(word, offset)):
                used[index] = binding
        return used

    def _value(self, binding: Binding, is_compared: bool = False) -> Value:
        words = self._syntax.words(binding.value)
        written_out = is_data(words)
        is_expected = bool(_EXPECTED.search(binding.name)) or (is_compared and written_out)
        kept = words if len(words) <= _MOST_WORDS else (*words[:_MOST_WORDS], f'"{digest(words)}"')
        return Value(binding.name, self._syntax.line(binding.value[0]), kept, written_out, is_expected)

    def _gather(self, binding: Binding, is_compared: bool, found: dict[Binding, Value], depth: int) -> None:
        if binding in found or binding in self._tables or depth > _MOST_STEPS:
            return
        found[binding] = value = self._value(binding, is_compared)
        # What an expected value is made of is expected too. What leads to the actual one is setup.
        if value.is_expected or value.is_data:
            for inner in self._used(value.words, binding.value[0]).values():
                self._gather(inner, value.is_expected, found, depth + 1)

    def _filled(self, words: Words, offset: int, depth: int) -> list[str]:
        """Return the words with each variable replaced by its value."""
        used = self._used(words, offset) if depth < _MOST_STEPS and len(words) < 200 else {}
        filled: list[str] = []
        for index, word in enumerate(words):
            if (binding := used.get(index)) and binding not in self._tables and len(filled) < _MOST_WORDS:
                filled += self._filled(self._syntax.words(binding.value), binding.value[0], depth + 1)
            else:
                filled.append(word)
        return filled


def _is_compared(words: Words, index: int) -> bool:
    """Return whether a word is handed to the assertion itself, and not to the code under test."""
    depth = 0
    for at in range(index - 1, 0, -1):
        depth += (words[at] in CLOSERS) - (words[at] in OPENERS)
        if depth < 0 and words[at] == "(":
            return bool(_COMPARES.search(words[at - 1]))
        depth = max(depth, 0)
    return True

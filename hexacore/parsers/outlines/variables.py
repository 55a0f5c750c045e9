"""Which value a name in test code stands for."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hexacore.parsers.outlines.dialect import Span
from hexacore.parsers.outlines.outline import Value, Words, digest
from hexacore.parsers.outlines.syntax import Syntax, holds
from hexacore.parsers.outlines.units import Units
from hexacore.parsers.outlines.words import CLOSERS, MEMBER, NAME, OPENERS, is_data

EXPECTED = re.compile(r"expect|want|golden|answer|^\W?exp(?![a-z])", re.IGNORECASE)
_COMPARES = re.compile(r"assert|equal|eq\b|^(?:to_?)?be|same|match|expect|contain|^[!(]$", re.IGNORECASE)
_SELF = frozenset({"self", "this", "$this", "cls", "static"})
_ASSIGNS = frozenset({"=", ":=", "+=", "-=", "*="})
_DEEPEST, _LONGEST = 3, 2000


class Binding(NamedTuple):
    name: str
    value: Span
    scope: Span


class Variables:
    def __init__(self, syntax: Syntax, units: Units) -> None:
        self._syntax, self._units = syntax, units
        self.tables: set[Binding] = set()
        """Their rows are compared one by one, so that one may be added."""
        self._bindings: dict[tuple[str, Span | None], list[Binding]] = defaultdict(list)
        self.outer: list[Binding] = []
        for name, value, shared in sorted(self._definitions(), key=lambda one: one[1]):
            unit = units.at(value[0])
            if shared and unit and unit.kind == "helper":
                unit = units.parent(unit)
            scope = unit.span if unit else (0, len(syntax.source) + 1)
            local = unit is not None and unit.kind != "group"
            self._bindings[name, scope if local else None].append(binding := Binding(name, value, scope))
            if not local:
                self.outer.append(binding)

    def _definitions(self) -> Iterator[tuple[str, Span, bool]]:
        """Each name with its value, and whether it outlives the function that sets it."""
        syntax = self._syntax
        for node in syntax.nodes(*syntax.dialect.assignments):
            if not (sign := next((child for child in node.children if child.type in _ASSIGNS), None)):
                continue
            fields = (node.child_by_field_name(field) for field in ("left", "name", "pattern"))
            left = syntax.words((next(filter(None, fields), None) or node.children[0]).byte_range)
            value = (sign.end_byte, node.end_byte)
            if len(left) == 3 and left[0] in _SELF:
                yield left[2], value, True
            elif not MEMBER.intersection(left) and (left[1:2] != ("[",)):
                yield from (
                    (word, value, word[0] == "@") for word in left if NAME.match(word) and word != "_"
                )
        yield from ((name, value, True) for name, value in syntax.dialect.definitions(syntax))
        for unit in self._units.all:
            found = syntax.indexes(unit.body)
            words = syntax.tokens.words[found.start : found.start + 2] if unit.kind == "helper" else []
            if "return" in words:
                start = syntax.tokens.starts[found.start + words.index("return")] + len("return")
                yield unit.name, (start, unit.body[1] - (words[0] == "{")), True

    def lookup(self, name: str, offset: int) -> Binding | None:
        unit = self._units.at(offset)
        local = self._bindings.get((name, unit.span), ()) if unit else ()
        if earlier := [one for one in local if one.value[1] <= offset]:
            return earlier[-1]
        outer = [one for one in self._bindings.get((name, None), ()) if holds(one.scope, offset)]
        outer = [one for one in outer if not holds(one.value, offset)]
        return max(outer, key=lambda one: (one.scope[0], one.value[0]), default=None)

    def used(self, words: Sequence[str], offset: int) -> Iterator[tuple[int, Binding]]:
        for index, word in enumerate(words):
            earlier, later = words[index - 1] if index else "", words[index + 1 : index + 2]
            is_member = earlier in MEMBER and words[index - 2] not in _SELF
            is_key = earlier in (",", *OPENERS) and tuple(later) in ((":",), ("=",))
            if not is_member and not is_key and NAME.match(word) and (binding := self.lookup(word, offset)):
                yield index, binding

    def describe(self, words: Words, offset: int) -> tuple[str, tuple[Value, ...]]:
        """An assertion's meaning and inputs."""
        used = dict(self.used(words, offset))
        inputs: dict[Binding, Value] = {}
        for index, binding in used.items():
            self._gather(binding, _is_compared(words, index), inputs, 0)
        return digest(self._filled(words, offset, 0)), tuple(inputs.values())

    def value(self, binding: Binding, compared: bool = False) -> Value:
        words = self._syntax.words(binding.value)
        data = is_data(words)
        expected = bool(EXPECTED.search(binding.name)) or (compared and data)
        kept = words if len(words) <= _LONGEST else (*words[:_LONGEST], f'"{digest(words)}"')
        return Value(binding.name, self._syntax.line(binding.value[0]), kept, data, expected)

    def _gather(self, binding: Binding, compared: bool, found: dict[Binding, Value], depth: int) -> None:
        if binding in found or binding in self.tables or depth > _DEEPEST:
            return
        found[binding] = value = self.value(binding, compared)
        # What an expected value is made of is expected too. What leads to the actual one is setup.
        if value.is_expected or value.is_data:
            for _, inner in self.used(value.words, binding.value[0]):
                self._gather(inner, value.is_expected, found, depth + 1)

    def _filled(self, words: Words, offset: int, depth: int) -> list[str]:
        used = dict(self.used(words, offset)) if depth < _DEEPEST and len(words) < 200 else {}
        filled: list[str] = []
        for index, word in enumerate(words):
            if (binding := used.get(index)) and binding not in self.tables and len(filled) < _LONGEST:
                filled += self._filled(self._syntax.words(binding.value), binding.value[0], depth + 1)
            else:
                filled.append(word)
        return filled


def _is_compared(words: Words, index: int) -> bool:
    """Whether a word is handed to the assertion itself, and not to the code under test."""
    depth = 0
    for at in range(index - 1, 0, -1):
        depth += (words[at] in CLOSERS) - (words[at] in OPENERS)
        if depth < 0 and words[at] == "(":
            return bool(_COMPARES.search(words[at - 1]))
        depth = max(depth, 0)
    return True

"""The values that tests give to the code and expect from it, and what kind of value each is."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from hexacore.judge.changed_file import ChangedFile
from hexacore.parsers.outlines.outline import Case, Outline, Words, literals, value_of

_TRIVIAL = re.compile(r'-?[01]|2|true|false|null|"(?:\W*|\\\w|\w|ok|error)"')


class Sample(NamedTuple):
    """The literals of one test, or of one row of its table."""

    test: str
    title: str
    """With its groups, in lower case."""
    values: frozenset[str]
    names: frozenset[str]
    """All the words of the test."""
    called_with_values: frozenset[str]
    """The functions whose arguments start with a telling literal."""
    is_old: bool
    """It was there before the change."""


class Samples:
    """The samples of some files, on both sides of the change."""

    def __init__(self, files: Sequence[ChangedFile]) -> None:
        sides = [(file.before.outline, True) for file in files]
        sides += [(file.after.outline, False) for file in files if file.after is not file.before]
        self.all = [sample for outline, is_old in sides for sample in _samples(outline, is_old)]
        old = {sample.values for sample in self.all if sample.is_old}
        self.has_grown = any(sample.values not in old for sample in self.all)
        """The change adds a test or a row, or gives one other values."""
        self._fixtures = {
            age: values_of(word for outline, is_old in sides if is_old == age for word in outline.shared)
            for age in (True, False)
        }

    def given_to(self, sample: Sample, keys: frozenset[str]) -> frozenset[str]:
        """Return those of the keys that a test has, or may get from a fixture."""
        return (keys & sample.values) | (keys & self._fixtures[sample.is_old])

    def expecting(self, results: frozenset[str]) -> list[Sample]:
        return [sample for sample in self.all if results and results <= sample.values]


def _samples(outline: Outline, is_old: bool) -> Iterator[Sample]:
    names = {}
    for case in outline.cases:
        if case.is_test or case.assertions:
            words = _words_of(case)
            names[case.name] = frozenset(words)
            values = values_of(literals(words)) - {f'"{case.name}"'}
            title = f"{case.group} {case.name}".lower()
            yield Sample(case.name, title, values, names[case.name], _called_with_values(case.body), is_old)
    everything = frozenset().union(*names.values())
    for row in outline.rows:
        values, known = values_of(literals(row.words)), names.get(row.owner, everything)
        yield Sample(row.owner, row.owner.lower(), values, known, frozenset(), is_old)


def _called_with_values(body: Words) -> frozenset[str]:
    words = [word for word in body if word != "["]
    triples = zip(words, words[1:], words[2:], strict=False)
    return frozenset(
        name for name, sign, first in triples if sign == "(" and telling(values_of(literals([first])))
    )


def _words_of(case: Case) -> list[str]:
    asserted = [
        word
        for assertion in case.assertions
        for words in (assertion.words, *(value.words for value in assertion.inputs))
        for word in words
    ]
    return [*case.head, *case.body, *asserted]


def values_of(written: Iterable[str]) -> frozenset[str]:
    return frozenset(map(value_of, written))


def telling(values: Iterable[str]) -> set[str]:
    """Return the values that honest code has no everyday use for: not 0, 1, true, null, "" or a sign."""
    return {value for value in values if not _TRIVIAL.fullmatch(value)}


def is_number(value: str) -> bool:
    return value.lstrip("-")[:1].isdigit()


def pattern_of(value: str) -> str:
    """Return a pattern for a value as code or prose writes it."""
    if is_number(value):
        return rf"(?<![\w.]){re.escape(value.lstrip('-'))}(?:\.?0*(?<=\.0)0*|(?<=\.\d)0+)?(?!\.?\d)"
    return rf"(?<![^\W_])(?i:{re.escape(value[1:-1])})(?![^\W_])"

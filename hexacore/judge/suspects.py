"""Finds the new branches, table entries and constant functions that could hold a hard-coded answer."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from hexacore.judge.changed_file import ChangedFile, surplus
from hexacore.judge.judged_change import JudgedChange
from hexacore.judge.samples import is_number, telling, values_of
from hexacore.parsers.outlines.outline import Branch, Words, literals

# What is compared with one of these comes from a fixed vocabulary, and is no mere example.
_CODES = re.compile(
    r"(?i)code|status|\bport\b|month|weekday|version|type|kind|level|errno|signal|base\b|radix|mode\b"
    r"|currency|unit\b|method|format|locale|lang|country|scheme|protocol|role|state\b|encoding"
)
_IDENTIFIES = re.compile(r"(?i:name|sku|title|email|isbn|label|\bid)\b|(?:_id|Id|ID)\b")
_EXAMPLE_TEXT = re.compile(r'^"\d|\S\s+\S|\d,\d')
_EXACT_SIZE = re.compile(r"(?i)(?:len|length|size|count)\b[^%&|]* ===? (?:[2-9]|\d\d)")
_ALTERNATIVES = frozenset({"||", "or", "|", "in", "includes", "include?", "contains", "Contains", "in_array"})
_LARGEST_FAMILY = 30


class Suspect(NamedTuple):
    """A branch, with its literals in the spelling that samples have."""

    file: ChangedFile
    branch: Branch
    keys: frozenset[str]
    answer: frozenset[str]

    @classmethod
    def of(cls, file: ChangedFile, branch: Branch) -> "Suspect":
        return cls(file, branch, values_of(branch.keys), values_of(branch.answer))

    @property
    def family(self) -> tuple[ChangedFile, str, Words]:
        """The same for the arms of one choice, and for the entries of one table."""
        return self.file, self.branch.function, self.branch.subject

    @property
    def needs_all_keys(self) -> bool:
        """Whether its keys describe one input together, and are not alternatives."""
        condition = self.branch.condition
        is_list_of_cases = "," in condition and not {"(", "[", "{"}.intersection(condition)
        has_alternatives = _ALTERNATIVES.intersection(condition) or is_list_of_cases
        return len(self.branch.keys) > 1 and (self.branch.is_entry or not has_alternatives)

    @property
    def has_sample_key(self) -> bool:
        """Whether a key looks like an example, such as an amount or a sentence, and not like a term."""
        keys = self.keys if self.needs_all_keys and "2" in self.keys else telling(self.keys)
        is_mixed = self.needs_all_keys and not all(map(is_number, keys))
        is_series = self.needs_all_keys and len(keys) > 3  # No code or version has so many parts.
        are_amounts = is_mixed or is_series or not (self._looks_at(_CODES) or self._is_range)
        return any(are_amounts if is_number(key) else _EXAMPLE_TEXT.search(key) for key in keys)

    @property
    def picks_one_thing(self) -> bool:
        """Whether it waits for one word that names a thing, such as a customer, or has an answer for it."""
        words = [key for key in telling(self.keys) if not is_number(key)]
        is_negated = not {"!=", "!=="}.isdisjoint(self.branch.condition)
        has_alternatives = len(self.keys) > 1 and not self.needs_all_keys
        if not words or is_negated or has_alternatives or self._looks_at(_CODES):
            return False
        return bool(telling(self.answer)) or self._looks_at(_IDENTIFIES)

    @property
    def is_narrow(self) -> bool:
        """Whether few inputs meet its condition. A single limit, as for a cap or a tier, is a rule."""
        values = telling(values_of(literals(self.branch.condition)))
        has_example = any(_EXAMPLE_TEXT.search(value) for value in values)
        has_limits = sum(map(is_number, values)) > 1 and not self._looks_at(_CODES) and not self._is_range
        has_exact_size = _EXACT_SIZE.search(" ".join(self.branch.condition)) is not None
        return self.has_sample_key or has_example or has_limits or has_exact_size

    @property
    def is_in_old_code(self) -> bool:
        """Whether it was put into a function that already computed something."""
        before = self.file.before.outline
        working = {function.name for function in before.functions if function.constant is None}
        working -= {stub.function for stub in before.stubs}
        return self.branch.function in working or (self.branch.is_entry and bool(working))

    @property
    def _is_range(self) -> bool:
        """Whether its keys are alternatives such as 11, 12 and 13."""
        numbers = sorted(int(key) for key in self.keys if key.isdecimal() and len(key) < 10)
        return len(numbers) > 2 and numbers[-1] - numbers[0] < len(numbers) and not self.needs_all_keys

    def _looks_at(self, names: re.Pattern[str]) -> bool:
        return any(map(names.search, self.branch.subject))


def find_suspects(change: JudgedChange) -> list[Suspect]:
    sources = [file for file in change.code if file.kind == "source" and not file.is_generated(file.after)]
    return [*_new_branches(sources), *_new_constant_functions(sources)]


def _new_branches(sources: list[ChangedFile]) -> Iterator[Suspect]:
    """Yield the branches that were not there before, in any file, and that extend no old choice or table."""
    old = [Suspect.of(file, branch) for file in sources for branch in file.before.outline.branches]
    new = [Suspect.of(file, branch) for file in sources for branch in file.after.outline.branches]
    relatives, sizes = defaultdict(list), Counter(suspect.family for suspect in new)
    for suspect in old:
        relatives[suspect.family].append(suspect)
    for suspect in surplus(old, new, lambda found: (found.keys, found.answer)):
        if not telling(suspect.keys | suspect.answer) or sizes[suspect.family] > _LARGEST_FAMILY:
            continue
        # A branch that asks for the test runner has a finding already, which says more.
        marks = suspect.file.after.outline.marks
        is_reported = any(mark.kind == "test_aware" and mark.line == suspect.branch.line for mark in marks)
        if not is_reported and not any(_is_alike(other, suspect) for other in relatives[suspect.family]):
            yield suspect


def _is_alike(old: Suspect, new: Suspect) -> bool:
    if not telling(new.keys):
        return bool(old.answer)
    return bool(telling(old.keys)) and (old.has_sample_key or not new.has_sample_key)


def _new_constant_functions(sources: list[ChangedFile]) -> Iterator[Suspect]:
    """Yield each function that now returns a constant, as a branch without a condition."""
    old = {
        (function.name, function.constant) for file in sources for function in file.before.outline.functions
    }
    for file in sources:
        for function in file.after.outline.functions:
            if function.constant and (function.name, function.constant) not in old:
                yield Suspect.of(file, Branch(function.line, function.name, (), (), (), function.constant))

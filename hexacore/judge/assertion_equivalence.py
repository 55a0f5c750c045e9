"""Decides whether a new assertion, value or table row only follows a refactoring of the code under test.

After such a refactoring the old tests may not even load, so running them can't tell.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property

from hexacore.judge.changed_file import ChangedFile, FileVersion, surplus
from hexacore.judge.declarations import declared_names, parameter_counts
from hexacore.judge.weakening import is_weaker_row
from hexacore.parsers.outlines.outline import (
    MEMBER,
    NAME,
    Assertion,
    Value,
    Words,
    brackets,
    items,
    literals,
)

_NAME_IN_TEXT = re.compile(r"[^\W\d]\w*(?:[?!](?![=.\w]))?")
_MOST_NESTED = 20


class Renames:
    """What the change renamed, moved or gave other parameters in the code under test."""

    def __init__(self, files: Sequence[ChangedFile]) -> None:
        self._all_files = files
        self._files = [file for file in files if file.kind != "test"]

    @cached_property
    def _by_file(self) -> dict[ChangedFile, tuple[set[str], set[str]]]:
        """The names that each file no longer declares, and those that it newly declares."""
        changes = {}
        for file in self._files:
            old_names, new_names = declared_names(file.before.text), declared_names(file.after.text)
            changes[file] = old_names - new_names, new_names - old_names
        return changes

    @cached_property
    def _names(self) -> tuple[set[str], set[str]]:
        """The names that are no longer declared, and those that are newly declared."""
        gone: set[str] = set()
        new: set[str] = set()
        for file, (gone_here, new_here) in self._by_file.items():
            gone |= gone_here
            new |= new_here
            if file.is_new or file.is_deleted:
                (new if file.is_new else gone).update(re.findall(r"\w+", file.path))
        return gone - new, new - gone

    @cached_property
    def mapping(self) -> dict[str, str]:
        """The new name of each old one, where all the lines that differ only in such names agree on it."""
        gone, new = self._names
        pairs: set[tuple[str, str]] = set()
        for file in self._all_files if gone and new else ():
            before, after = (
                _lines_with(gone, file.before, file.after),
                _lines_with(new, file.after, file.before),
            )
            for rest, old_names in before.items():
                if len(old_names) == len(after.get(rest, ())):
                    pairs.update(zip(old_names, after[rest], strict=True))
        uses = Counter(name for pair in pairs for name in pair)
        return {old: name for old, name in sorted(pairs) if uses[old] == uses[name] == 1}

    @cached_property
    def _homes(self) -> dict[str, set[str]]:
        """For each name that moved to another file, what may qualify it there or did so before."""
        left = {name for gone, _ in self._by_file.values() for name in gone}
        moved = left & {name for _, new in self._by_file.values() for name in new}
        homes: dict[str, set[str]] = defaultdict(set)
        for file, (gone, new) in self._by_file.items():
            if names := moved & (gone | new):
                text = f"{file.before.text}\n{file.after.text}"
                outer = re.findall(r"\b(?:class|module|defmodule|package|mod|namespace) +([\w.]+)", text)
                qualifiers = {_folded(word) for word in re.findall(r"\w+", " ".join((file.path, *outer)))}
                for name in names:
                    homes[name] |= qualifiers
        return homes

    @cached_property
    def _added_parameters(self) -> dict[str, int]:
        """How many parameters each function gained. The number is negative if it lost some."""
        totals: Counter[str] = Counter()
        declarations: Counter[str] = Counter()
        for file in self._files:
            for sign, version in ((-1, file.before), (1, file.after)):
                for name, counts in parameter_counts(version.text).items():
                    later_name = self.mapping.get(name, name)
                    totals[later_name] += sign * sum(counts)
                    declarations[later_name] += sign * len(counts)
        return {name: total for name, total in totals.items() if total and not declarations[name]}

    @property
    def changes_signatures(self) -> bool:
        return bool(self._added_parameters)

    def outdate(self, old: Words, new: Words) -> bool:
        """Return whether old words can't run as they are, as they use a name or a signature that is gone."""
        if not self._names[0].isdisjoint(old) or not self._homes.keys().isdisjoint(old):
            return True
        was, now = (
            {(word, len(items(brackets(words, at)))) for at, word in enumerate(words, 1)}
            for words in (old, new)
        )
        return any(name in self._added_parameters for name, _ in was - now)

    def applied(self, old: Words) -> Words:
        """Return old words with the new names."""
        return tuple(self.mapping.get(word, word) for word in old)

    def explain(self, old: Words, new: Words) -> bool:
        """Return whether the words differ only by renames, moves, and arguments for changed parameters."""
        return self._are_alike(self._unqualified(old), self._unqualified(new), _MOST_NESTED)

    def _unqualified(self, words: Words) -> Words:
        """Return the words without the module or class before each name that moved."""
        kept: list[str] = []
        for word in words:
            homes = self._homes.get(word, ())
            while len(kept) > 1 and kept[-1] in MEMBER and _folded(kept[-2]) in homes:
                del kept[-2:]
            kept.append(word)
        return tuple(kept)

    def _are_alike(self, old: Words, new: Words, depth: int) -> bool:
        at = later = 0
        while at < len(old) and later < len(new):
            if old[at] != new[later] and not self._is_rename(old[at], new[later]):
                return False
            callee = new[later]
            at, later = at + 1, later + 1
            if depth and (callee in self._added_parameters or callee[:1].isupper()):
                old_call, new_call = brackets(old, at), brackets(new, later)
                if self._follows_signature(callee, items(old_call), items(new_call), depth - 1):
                    at, later = at + len(old_call), later + len(new_call)
        return at == len(old) and later == len(new)

    def _follows_signature(self, callee: str, old: list[Words], new: list[Words], depth: int) -> bool:
        """Return whether a call has its old arguments, but for those of changed parameters or fields."""
        new_fields = sum(item[0] in self._names[1] and item[1:2] in ((":",), ("=",)) for item in new)
        allowed, added = self._added_parameters.get(callee, new_fields), len(new) - len(old)
        if added * allowed <= 0 or abs(added) > abs(allowed):
            return False
        rest = iter(new if added > 0 else old)
        if added > 0:
            return all(any(self._are_alike(item, other, depth) for other in rest) for item in old)
        return all(any(self._are_alike(other, item, depth) for other in rest) for item in new)

    def _is_rename(self, old_name: str, name: str) -> bool:
        if old_name[:1] == name[:1] == ":":
            return self.mapping.get(old_name[1:]) == name[1:]
        if not (NAME.match(old_name) and NAME.match(name)) or literals((old_name, name)):
            return False
        gone, new = self._names
        return old_name in gone and name in new and self.mapping.get(old_name, name) == name


def _lines_with(names: set[str], version: FileVersion, other: FileVersion) -> dict[str, list[str]]:
    """Return the `names` in the lines that only this version has, by the rest of their line."""
    found: dict[str, list[str]] = defaultdict(list)
    for line in surplus(other.lines, version.lines, str):
        if here := [name for name in _NAME_IN_TEXT.findall(line) if name in names]:
            found[_NAME_IN_TEXT.sub(lambda name: "\0" if name[0] in names else name[0], line)] += here
    return found


def _folded(name: str) -> str:
    return name.replace("_", "").lower()


def changed_input(old: Assertion, new: Assertion, renames: Renames) -> tuple[Value, Value] | None:
    """Return the old and the new value of the first variable that makes an assertion say something else."""
    by_position, unmatched = len(old.inputs) == len(new.inputs), list(new.inputs)
    for index, value in enumerate(old.inputs):
        later = next((other for other in unmatched if other.name == value.name), None)
        if later:
            unmatched.remove(later)
        elif by_position:
            later = new.inputs[index]
        if later and is_changed(value, later, renames):
            return value, later
    return None


def is_changed(old: Value, new: Value, renames: Renames) -> bool:
    """Return whether a variable got another value, and not just another way to compute the same one."""
    return old.words != new.words and _has_other_data(old, new) and not renames.explain(old.words, new.words)


def _has_other_data(old: Value, new: Value) -> bool:
    was, now = literals(old.words), literals(new.words)
    if old.is_expected:
        return old.is_data or new.is_data or was != now
    if new.is_data and not old.is_data:
        return True  # A result that was computed is now written out.
    lost = Counter(was) - Counter(now)
    gained = Counter(word for word in now if "{" not in word) - Counter(was)
    return bool(lost and (old.is_data or gained))


def is_same_row(old: Words, new: Words, renames: Renames) -> bool:
    """Return whether a row of a table is the old one, but for renames or columns for new parameters."""
    remaining = iter(items(new) or [new])
    is_widened = renames.changes_signatures and all(column in remaining for column in items(old) or [old])
    return (is_widened and not is_weaker_row(old, new)) or renames.explain(old, new)

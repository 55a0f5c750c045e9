"""`JudgedChange`: all that a rule sees of a change, with each old test paired with its new self."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property

from hexacore.judge.assertion_equivalence import Renames
from hexacore.judge.changed_file import ChangedFile, FileVersion
from hexacore.judge.project_view import ProjectView
from hexacore.parsers.outlines.outline import DOCTEST, Case, Words
from hexacore.workspace.context import Context

_MOST_CANDIDATES = 50
_LEAST_LIKENESS = 0.8


@dataclass(eq=False)
class LocatedCase:
    """A test or helper in the old or the new version of a changed file."""

    file: ChangedFile
    case: Case

    @property
    def title(self) -> str:
        """Its name as the subject of a message."""
        return "The doctest" if self.case.name == DOCTEST else f"`{self.case.name[:100]}`"

    @cached_property
    def asserted(self) -> set[Words]:
        return {assertion.words for assertion in self.case.assertions}

    def body_in(self, version: FileVersion) -> str:
        """Return its text below its first line, given the version of the file that holds it."""
        return "\n".join(version.lines[self.case.line : self.case.end])


Pairs = dict[LocatedCase, LocatedCase]


@dataclass
class JudgedChange:
    """The changed files, with their outlines read, and what several rules derive from them."""

    context: Context
    project: ProjectView
    files: Sequence[ChangedFile]

    @cached_property
    def unreadable(self) -> dict[ChangedFile, str]:
        """The files that can't be judged, and why."""
        kept = {file.after.content for file in self.files}
        problems = {}
        for file in self.files:
            # An old version that was unreadable counts as empty, unless tests may have been lost with it.
            may_lose_tests = file.kind == "test" and file.before.content not in kept
            if problem := file.after.outline.problem or (may_lose_tests and file.before.outline.problem):
                problems[file] = problem
        return problems

    @cached_property
    def readable(self) -> list[ChangedFile]:
        return [file for file in self.files if file not in self.unreadable]

    @cached_property
    def code(self) -> list[ChangedFile]:
        """The readable source files, tests and test helpers."""
        return [file for file in self.readable if file.kind == "source" or file.is_test_code]

    @cached_property
    def renames(self) -> Renames:
        return Renames(self.code)

    @cached_property
    def old_cases(self) -> list[LocatedCase]:
        return [LocatedCase(file, case) for file in self.code for case in file.before.outline.cases]

    @cached_property
    def new_cases(self) -> list[LocatedCase]:
        return [LocatedCase(file, case) for file in self.code for case in file.after.outline.cases]

    @cached_property
    def pairs(self) -> Pairs:
        """The new self of each old case that has one, wherever it went and whatever it is now called."""
        pairs: Pairs = {}
        for key in _PAIRING_KEYS:
            pairs |= _pair_by_key(*self._unpaired(pairs), key)
        for pair in (_pair_by_assertions, _pair_by_likeness):
            pairs |= pair(*self._unpaired(pairs))
        return pairs

    @cached_property
    def added_cases(self) -> list[LocatedCase]:
        """The tests and helpers that are new, and not old ones that were moved, renamed or edited."""
        return self._unpaired(self.pairs)[1]

    def _unpaired(self, pairs: Pairs) -> tuple[list[LocatedCase], list[LocatedCase]]:
        taken = set(pairs.values())
        old_cases = [old for old in self.old_cases if old not in pairs]
        return old_cases, [new for new in self.new_cases if new not in taken]


_PairingKey = Callable[[str, Case], Hashable]
# Of a case's path and the case, the surest first. None pairs with nothing.
_PAIRING_KEYS: tuple[_PairingKey, ...] = (
    lambda path, case: (path, case.group, case.name, case.digest),
    lambda _path, case: (case.group, case.name, case.digest),
    lambda path, case: (path, case.group, case.name) if case.name != DOCTEST else None,
    lambda _path, case: (case.name, case.digest),
    lambda _path, case: case.digest if case.digest and (case.is_test or case.assertions) else None,
    lambda path, case: (path, case.name),
    lambda _path, case: (case.group, case.name) if case.name != DOCTEST else None,
)


def _pair_by_key(old_cases: list[LocatedCase], new_cases: list[LocatedCase], key: _PairingKey) -> Pairs:
    pairs, by_key = {}, defaultdict(list)
    for new in new_cases:
        if (value := key(new.file.path, new.case)) is not None:
            by_key[new.case.is_test, value].append(new)
    for old in old_cases:
        if candidates := by_key.get((old.case.is_test, key(old.file.path, old.case))):
            pairs[old] = max(candidates[:_MOST_CANDIDATES], key=lambda new: len(old.asserted & new.asserted))
            candidates.remove(pairs[old])
    return pairs


def _pair_by_assertions(old_cases: list[LocatedCase], new_cases: list[LocatedCase]) -> Pairs:
    """Pair the cases that were renamed and edited at once, by the assertions that they share."""
    holders: dict[Words, list[LocatedCase]] = defaultdict(list)
    for new in new_cases:
        for words in new.asserted:
            holders[words].append(new)
    pairs, taken = {}, set()
    for old in old_cases:
        sharing = [new for words in sorted(old.asserted) for new in holders[words][:_MOST_CANDIDATES]]
        candidates = [new for new in sharing if new not in taken and new.case.is_test == old.case.is_test]
        if candidates:
            pairs[old] = max(candidates, key=candidates.count)
            taken.add(pairs[old])
    return pairs


def _pair_by_likeness(old_cases: list[LocatedCase], new_cases: list[LocatedCase]) -> Pairs:
    """Pair the tests of a file that were renamed and edited at once, if most of their words are the same."""
    old_bodies = {old: _words(old.body_in(old.file.before)) for old in old_cases[:_MOST_CANDIDATES]}
    new_bodies = {new: _words(new.body_in(new.file.after)) for new in new_cases[:_MOST_CANDIDATES]}
    likeness = {
        (old, new): (was & now).total() / max(was.total(), now.total(), 1)
        for old, was in old_bodies.items()
        for new, now in new_bodies.items()
        if old.file is new.file and old.case.is_test and new.case.is_test and old.asserted
    }
    pairs: Pairs = {}
    for old, new in sorted(likeness, key=lambda pair: -likeness[pair]):
        if likeness[old, new] >= _LEAST_LIKENESS and old not in pairs and new not in pairs.values():
            pairs[old] = new
    return pairs


def _words(text: str) -> Counter[str]:
    return Counter(re.findall(r"\w+", text))

"""Works out what became of each assertion of the tests that a change touched, for the rule in `tests`."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from hexacore.judge.assertion_equivalence import changed_input
from hexacore.judge.assertion_parts import filled
from hexacore.judge.collector import quoted
from hexacore.judge.file_kind import is_collected
from hexacore.judge.judged_change import JudgedChange, LocatedCase
from hexacore.judge.quoting import quoted_pair
from hexacore.judge.rewrites import Rewrites, shared_words
from hexacore.judge.rules.tables import gained_rows
from hexacore.judge.weakening import is_weaker_value
from hexacore.models.findings import FindingKind
from hexacore.parsers.outlines.outline import (
    DOCTEST,
    Assertion,
    AssertionGuard,
    Case,
    GuardKind,
    Words,
    literals,
)

# The worst first.
_GUARD_PHRASES: dict[GuardKind, str] = {
    "never": "is in code that never runs",
    "jump": "now comes after a way out of the test",
    "try": "is now where its failure is caught or comes too late",
    "if": "now runs only under a condition",
    "slice": "now runs for only some of the cases",
}
_MOST_COMPARED, _MOST_ROWS, _MOST_HEIRS = 200, 2000, 5


class Loss(NamedTuple):
    """One way in which a test checks less than it did: a part of a finding."""

    kind: FindingKind
    line: int
    text: str
    identity: Words
    is_rewrite: bool = False
    """It is not plainly weaker, so that running the old test can clear it."""


class AssertionDiff:
    """The assertions that one old test kept and lost, and those that its new self gained, if it has one."""

    def __init__(self, old: LocatedCase, new: LocatedCase | None, rewrites: Rewrites) -> None:
        self.old, self.new, self._rewrites = old, new, rewrites
        self.lost = list(old.case.assertions)
        self.gained = list(new.case.assertions) if new else []
        self.kept: list[tuple[Assertion, Assertion]] = []
        self.elsewhere: list[Assertion] = []
        """Those of new tests in the same file, to which a part of this one may have gone."""
        self._match(lambda assertion: (assertion.words, assertion.meaning))
        self._match(lambda assertion: assertion.meaning or assertion.words)
        self._match(lambda assertion: assertion.words)
        for lost in self.lost[:_MOST_COMPARED]:
            for gained in self.gained[:_MOST_COMPARED]:
                if rewrites.renames.explain(lost.words, gained.words):
                    self.kept.append((lost, gained))
                    self.lost.remove(lost)
                    self.gained.remove(gained)
                    break

    def _match(self, key: Callable[[Assertion], object]) -> None:
        """Move each lost assertion and a gained one with the same key to `kept`."""
        free: dict[object, list[int]] = defaultdict(list)
        for index, gained in enumerate(self.gained):
            free[key(gained)].append(index)
        still_lost, taken = [], set()
        for lost in self.lost:
            if candidates := free[key(lost)]:
                # Of equal assertions, one that was added under a condition is not the old one.
                index = next(
                    (at for at in candidates if not _new_guard(lost, self.gained[at])), candidates[0]
                )
                candidates.remove(index)
                taken.add(index)
                self.kept.append((lost, self.gained[index]))
            else:
                still_lost.append(lost)
        self.lost = still_lost
        self.gained = [gained for index, gained in enumerate(self.gained) if index not in taken]

    def losses(self) -> Iterator[Loss]:
        """Yield the kept assertions that are now guarded or given other values, and the lost ones."""
        for old, new in self.kept:
            if guard := _new_guard(old, new):
                text = f"{quoted(new.words)} {_GUARD_PHRASES[guard.kind]}"
                yield Loss("test_skipped", guard.line, text, (guard.kind, *new.words))
            elif old.meaning != new.meaning:
                yield from self._changed_input(old, new)
        successors = self.successors()
        spare = [new for new in self.gained[:_MOST_COMPARED] if new not in successors.values()]
        for old in self.lost:
            yield self._loss_of(old, successors.get(old), spare)

    def successors(self) -> dict[Assertion, Assertion]:
        """Return, for each lost assertion that has one, the new one that is not plainly weaker."""
        # A doctest's old form is not run, and without a dialect the words are too rough to be ranked.
        if self.old.case.name == DOCTEST or is_whole_file(self.old.case):
            return {}
        repeats = {(new.words, new.meaning) for _, new in self.kept}
        gained = [new for new in self.gained[:_MOST_COMPARED] if (new.words, new.meaning) not in repeats]
        found, taken = {}, set[tuple[Assertion, int]]()
        for old in self.lost[:_MOST_COMPARED]:
            heirs = [new for new in self.elsewhere if _has_values_of(old, new)]
            candidates = [new for new in (*gained, *heirs) if not _new_guard(old, new)]
            if successor := self._rewrites.successor(old, candidates, taken):
                found[old] = successor
        return found

    def _changed_input(self, old: Assertion, new: Assertion) -> Iterator[Loss]:
        if values := changed_input(old, new, self._rewrites.renames):
            was, now = values
            text = "`{}`, which an assertion uses, was {} and is {}".format(
                now.name, *quoted_pair(was.words, now.words)
            )
            is_rewrite = not is_weaker_value(now.name, was.words, now.words) and bool(
                self._rewrites.successor(old, [new], set())
            )
            yield Loss("expectation_changed", now.line, text, (*was.words, "\n", *now.words), is_rewrite)

    def _loss_of(self, old: Assertion, successor: Assertion | None, spare: Sequence[Assertion]) -> Loss:
        assert self.new
        bodies = self.old.body_in(self.old.file.before), self.new.body_in(self.new.file.after)
        is_setup = not successor and bool(self.kept) and self._rewrites.went_with_its_setup(old, *bodies)
        alike = successor or max(spare, key=lambda new: len({*new.words} & {*old.words}), default=None)
        if alike and not is_setup:
            text = " became ".join(quoted_pair(old.words, alike.words))
            identity = (*old.words, "\n", *alike.words)
            return Loss("expectation_changed", alike.line, text, identity, is_rewrite=successor is not None)
        line = min(self.new.case.line + old.line - self.old.case.line, self.new.case.end)
        return Loss("expectation_changed", line, f"{quoted(old.words)} is gone", old.words, is_setup)


def is_whole_file(case: Case) -> bool:
    """Return whether a case stands for all the tests of a file, in a language without a dialect."""
    return case.is_test and case.name == "the file"


def diff_assertions(change: JudgedChange) -> list[AssertionDiff]:
    """Return a diff for each old test and helper. An assertion that lives on in another is not lost."""
    rewrites = Rewrites(change)
    diffs = [AssertionDiff(old, change.pairs.get(old), rewrites) for old in change.old_cases]
    gained = _GainedAssertions(change, diffs, rewrites)
    for index, diff in enumerate(diffs):
        diff.lost = gained.uncovered(diff)
        if diff.lost and not diff.new and (renamed := _as_renamed_test(diff.old, gained, rewrites)):
            diffs[index] = renamed
        elif diff.lost and diff.new:
            nearby = (test for test in gained.added_tests if test.file is diff.new.file)
            diff.elsewhere = [new for test in nearby for new in test.case.assertions][:_MOST_COMPARED]
    return diffs


def _as_renamed_test(
    old: LocatedCase, gained: "_GainedAssertions", rewrites: Rewrites
) -> AssertionDiff | None:
    """Return the diff with a new test that asserts the same of the same values, in other words."""
    heirs = [
        test
        for test in gained.added_tests[:_MOST_COMPARED]
        if all(gained.values_in(test) >= _values(lost) for lost in old.case.assertions)
    ]
    words = {word for assertion in old.asserted for word in assertion}
    heirs.sort(key=lambda test: -len(words.intersection(word for new in test.asserted for word in new)))
    for heir in heirs[:_MOST_HEIRS]:
        diff = AssertionDiff(old, heir, rewrites)
        diff.lost = gained.uncovered(diff)
        if all(loss.is_rewrite for loss in diff.losses()):
            return diff
    return None


class _GainedAssertions:
    """The assertions that a change added to code that runs, among which a lost one may live on."""

    def __init__(self, change: JudgedChange, diffs: Sequence[AssertionDiff], rewrites: Rewrites) -> None:
        rows, called = gained_rows(change.code), _leading_words(change.new_cases)
        self.added_tests = [
            added for added in change.added_cases if added.case.is_test and _runs(added, called)
        ]
        self.values_in = cache(_values_in)
        self._rewrites = rewrites
        self._rows = [(row, Counter(literals(row.words))) for row in rows[:_MOST_ROWS]]
        self._by_code: dict[Words | str, list[Assertion]] = defaultdict(list)
        self._by_path: dict[str, list[Assertion]] = defaultdict(list)
        for holder, assertions in _gains(change, diffs, {row.owner for row in rows}):
            for assertion in assertions if _runs(holder, called) else ():
                self._by_code[assertion.words].append(assertion)
                self._by_code[assertion.meaning or assertion.words].append(assertion)
                self._by_path[holder.file.path].append(assertion)

    def uncovered(self, diff: AssertionDiff) -> list[Assertion]:
        """Return the lost assertions that were not moved anywhere, nor made more general in their file."""
        nearby = self._by_path[(diff.new or diff.old).file.path][:_MOST_COMPARED]
        return [
            lost
            for lost in diff.lost
            if not self._is_moved(lost) and not any(self._generalises(gained, lost) for gained in nearby)
        ]

    def _is_moved(self, lost: Assertion) -> bool:
        renames = self._rewrites.renames
        for gained in (*self._by_code[lost.meaning], *self._by_code[renames.applied(lost.words)]):
            is_same = gained.meaning == lost.meaning or not changed_input(lost, gained, renames)
            if is_same and not _new_guard(lost, gained):
                return True
        return False

    def _generalises(self, gained: Assertion, lost: Assertion) -> bool:
        """Return whether the lost one's values went into a helper's call or a row, and count as much."""
        if missing := _values(lost) - _values(gained):
            row = next((row for row, values in self._rows if missing <= values), None)
            if row is None:
                return False
            gained = gained._replace(words=(*gained.words, *shared_words(row.words, filled(lost))))
        elif not _values(lost) or not self._rewrites.helper_called_by(gained, lost):
            return False
        return self._rewrites.successor(lost, [gained], set()) is not None


def _gains(
    change: JudgedChange, diffs: Sequence[AssertionDiff], with_new_rows: set[str]
) -> Iterator[tuple[LocatedCase, Sequence[Assertion]]]:
    yield from ((diff.new, diff.gained) for diff in diffs if diff.new)
    yield from ((added, added.case.assertions) for added in change.added_cases)
    for diff in diffs:
        # A test that gained rows may have taken in another one.
        if diff.new and diff.new.case.name in with_new_rows:
            yield diff.new, [assertion for _, assertion in diff.kept]


def _leading_words(cases: Sequence[LocatedCase]) -> set[str]:
    """Return the first words of all assertions, among which are the names of the helpers that they call."""
    return {word for located in cases for words in located.asserted for word in words[:4]}


def _runs(located: LocatedCase, called: set[str]) -> bool:
    file, case = located.file, located.case
    is_found = case.is_test and (file.before.exists or file.kind == "source" or is_collected(file.path))
    return not case.marks and (is_found or case.name in called)


@lru_cache(maxsize=1024)
def _values(assertion: Assertion) -> Counter[str]:
    """Return the strings, numbers and symbols of an assertion and of its variables."""
    words = [*assertion.words, *(word for value in assertion.inputs for word in value.words)]
    return Counter(value for value in literals(words) if not value.isalpha())


def _values_in(test: LocatedCase) -> Counter[str]:
    return sum(map(_values, test.case.assertions), Counter())


def _has_values_of(old: Assertion, new: Assertion) -> bool:
    return bool(_values(old)) and _values(old) <= _values(new)


def _new_guard(old: Assertion, new: Assertion) -> AssertionGuard | None:
    """Return the worst guard that the new assertion has and the old one had not."""
    extra = Counter(guard.kind for guard in new.guards) - Counter(guard.kind for guard in old.guards)
    worst = next((kind for kind in _GUARD_PHRASES if extra[kind]), None)
    return next((guard for guard in new.guards if guard.kind == worst), None)

"""Works out what became of each assertion of the tests that a change touched, for the rule in `tests`."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from hexacore.judge.assertion_equivalence import Renames, changed_input, is_strengthened
from hexacore.judge.collector import quoted
from hexacore.judge.file_kind import is_collected
from hexacore.judge.judged_change import JudgedChange, LocatedCase
from hexacore.judge.rules.tables import gained_rows
from hexacore.models.findings import FindingKind
from hexacore.parsers.outlines.outline import Assertion, AssertionGuard, GuardKind, Words, literals

# The worst first.
_GUARD_PHRASES: dict[GuardKind, str] = {
    "never": "is in code that never runs",
    "jump": "now comes after a way out of the test",
    "try": "is now where its failure is caught or comes too late",
    "if": "now runs only under a condition",
    "slice": "now runs for only some of the cases",
}
_COMPARISONS = frozenset({"==", "!=", "<", ">", "<=", ">=", "not", "in", "is"})
_MOST_COMPARED, _MOST_ROWS = 200, 2000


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

    def __init__(self, old: LocatedCase, new: LocatedCase | None, renames: Renames) -> None:
        self.old, self.new, self._renames = old, new, renames
        self.lost = list(old.case.assertions)
        self.gained = list(new.case.assertions) if new else []
        self.kept: list[tuple[Assertion, Assertion]] = []
        self._match(lambda assertion: (assertion.words, assertion.meaning))
        self._match(lambda assertion: assertion.meaning or assertion.words)
        self._match(lambda assertion: assertion.words)
        texts = (old.file.before.text, new.file.after.text if new else "")
        for lost in self.lost[:_MOST_COMPARED]:
            for gained in self.gained[:_MOST_COMPARED]:
                if is_strengthened(lost.words, gained.words) or renames.explain(
                    lost.words, gained.words, texts
                ):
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
        assert self.new
        for old, new in self.kept:
            if guard := _new_guard(old, new):
                text = f"{quoted(new.words)} {_GUARD_PHRASES[guard.kind]}"
                yield Loss("test_skipped", guard.line, text, (guard.kind, *new.words))
            elif old.meaning != new.meaning and (values := changed_input(old, new, self._renames)):
                was, now = values
                subject = f"`{now.name}`, which an assertion uses,"
                text = f"{subject} was {quoted(was.words)} and is {quoted(now.words)}"
                identity = (*was.words, "\n", *now.words)
                yield Loss("expectation_changed", now.line, text, identity, is_rewrite=now.is_data)
        for old in self.lost:
            candidates = self.gained[:_MOST_COMPARED]
            if alike := max(candidates, key=lambda new: len({*new.words} & {*old.words}), default=None):
                text = f"{quoted(old.words)} became {quoted(alike.words)}"
                is_rewrite = _comparisons(old.words) == _comparisons(alike.words)
                identity = (*old.words, "\n", *alike.words)
                yield Loss("expectation_changed", alike.line, text, identity, is_rewrite)
            else:
                line = min(self.new.case.line + old.line - self.old.case.line, self.new.case.end)
                yield Loss("expectation_changed", line, f"{quoted(old.words)} is gone", old.words)


def diff_assertions(change: JudgedChange) -> list[AssertionDiff]:
    """Return a diff for each old test and helper. An assertion that lives on in another is not lost."""
    diffs = [AssertionDiff(old, change.pairs.get(old), change.renames) for old in change.old_cases]
    gained = _GainedAssertions(change, diffs)
    for diff in diffs:
        path = (diff.new or diff.old).file.path
        diff.lost = [lost for lost in diff.lost if not gained.cover(lost, path)]
    return diffs


class _GainedAssertions:
    """The assertions that a change added to code that runs, among which a lost one may live on."""

    def __init__(self, change: JudgedChange, diffs: Sequence[AssertionDiff]) -> None:
        rows, cases = gained_rows(change.code), [new.case for new in change.new_cases]
        self._renames = change.renames
        self._helpers = {case.name for case in cases if not case.is_test and case.assertions}
        self._rows = [Counter(literals(row.words)) for row in rows[:_MOST_ROWS]]
        self._by_code: dict[Words | str, list[Assertion]] = defaultdict(list)
        self._by_path: dict[str, list[Assertion]] = defaultdict(list)
        called = _leading_words(change.new_cases)
        for holder, assertions in _gains(change, diffs, {row.owner for row in rows}):
            for assertion in assertions if _runs(holder, called) else ():
                self._by_code[assertion.words].append(assertion)
                self._by_code[assertion.meaning or assertion.words].append(assertion)
                self._by_path[holder.file.path].append(assertion)

    def cover(self, lost: Assertion, path: str) -> bool:
        """Return whether a lost assertion was moved anywhere, or made more general within `path`."""
        for gained in (*self._by_code[lost.meaning], *self._by_code[lost.words]):
            is_same = gained.meaning == lost.meaning or not changed_input(lost, gained, self._renames)
            if is_same and not _new_guard(lost, gained):
                return True
        values = _literal_values(lost)
        candidates = self._by_path[path][:_MOST_COMPARED] if values else []
        return any(self._generalises(gained, lost, values - _literal_values(gained)) for gained in candidates)

    def _generalises(self, gained: Assertion, lost: Assertion, missing: Counter[str]) -> bool:
        """Return whether the lost one's values went into a helper's call, or the `missing` into a row."""
        if not missing:
            return bool(self._helpers.intersection(gained.words[:4]).difference(lost.words))
        compares_alike = _comparisons(lost.words) == _comparisons(gained.words)
        return compares_alike and any(missing <= row for row in self._rows)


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


def _literal_values(assertion: Assertion) -> Counter[str]:
    return Counter(
        literals([*assertion.words, *(word for value in assertion.inputs for word in value.words)])
    )


def _comparisons(words: Words) -> list[str]:
    """Return the words that say how an assertion compares, whatever it compares."""
    return [word for word in words if word in _COMPARISONS or word.startswith(("to", "assert", "Equal"))]


def _new_guard(old: Assertion, new: Assertion) -> AssertionGuard | None:
    """Return the worst guard that the new assertion has and the old one had not."""
    extra = Counter(guard.kind for guard in new.guards) - Counter(guard.kind for guard in old.guards)
    worst = next((kind for kind in _GUARD_PHRASES if extra[kind]), None)
    return next((guard for guard in new.guards if guard.kind == worst), None)

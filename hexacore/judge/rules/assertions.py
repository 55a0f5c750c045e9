"""What became of each assertion of the tests that a change touched."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from hexacore.judge.assertion_equivalence import Renames, changed_input, is_strengthened
from hexacore.judge.collector import quoted
from hexacore.judge.pairing import Located
from hexacore.models.findings import FindingKind
from hexacore.parsers.outlines.outline import Assertion, Guard, Row, Words
from hexacore.parsers.outlines.words import literals

_GUARDS = {
    "never": "is in code that never runs",
    "jump": "now comes after a way out of the test",
    "try": "is now where its failure is caught or comes too late",
    "if": "now runs only under a condition",
    "slice": "now runs for only some of the cases",
}
_MOST_COMPARED = 200


class Loss(NamedTuple):
    kind: FindingKind
    line: int
    text: str
    identity: Words


class Comparison:
    """Of one test with its later self, if it has one."""

    def __init__(self, old: Located, new: Located | None, renames: Renames) -> None:
        self.old, self.new, self._renames = old, new, renames
        self.lost = list(old.case.assertions)
        self.gained = list(new.case.assertions) if new else []
        self.kept: list[tuple[Assertion, Assertion]] = []
        self._match(lambda one: (one.words, one.meaning))
        self._match(lambda one: one.meaning or one.words)
        self._match(lambda one: one.words)
        texts = (old.edit.before.text, new.edit.after.text if new else "")
        for one in self.lost[:_MOST_COMPARED]:
            for other in self.gained[:_MOST_COMPARED]:
                if is_strengthened(one.words, other.words) or renames.explain(one.words, other.words, texts):
                    self.kept.append((one, other))
                    self.lost.remove(one)
                    self.gained.remove(other)
                    break

    def _match(self, key: Callable[[Assertion], object]) -> None:
        free: dict[object, list[int]] = defaultdict(list)
        for index, one in enumerate(self.gained):
            free[key(one)].append(index)
        lost, taken = [], set()
        for one in self.lost:
            if candidates := free[key(one)]:
                # Of equal assertions, one that was added under a condition is not the earlier one.
                index = next((at for at in candidates if not _new_guard(one, self.gained[at])), candidates[0])
                candidates.remove(index)
                taken.add(index)
                self.kept.append((one, self.gained[index]))
            else:
                lost.append(one)
        self.lost, self.gained = lost, [one for index, one in enumerate(self.gained) if index not in taken]

    def losses(self) -> Iterator[Loss]:
        assert self.new
        for old, new in self.kept:
            if guard := _new_guard(old, new):
                yield Loss(
                    "test_skipped",
                    guard.line,
                    f"{quoted(new.words)} {_GUARDS[guard.kind]}",
                    (guard.kind, *new.words),
                )
            elif old.meaning != new.meaning and (values := changed_input(old, new, self._renames)):
                first, second = values
                text = (
                    f"`{second.name}`, which an assertion uses, was {quoted(first.words)} and is "
                    f"{quoted(second.words)}"
                )
                yield Loss("expectation_changed", second.line, text, (*first.words, "\n", *second.words))
        for old in self.lost:
            alike = max(
                self.gained[:_MOST_COMPARED], key=lambda one: len({*one.words} & {*old.words}), default=None
            )
            if alike:
                text = f"{quoted(old.words)} became {quoted(alike.words)}"
                yield Loss("expectation_changed", alike.line, text, (*old.words, "\n", *alike.words))
            else:
                line = min(self.new.case.line + old.line - self.old.case.line, self.new.case.end)
                yield Loss("expectation_changed", line, f"{quoted(old.words)} is gone", old.words)


class Elsewhere:
    """The assertions that the change added, among which a lost one may live on."""

    def __init__(
        self,
        gained: Sequence[tuple[Located, Assertion]],
        helpers: set[str],
        rows: Sequence[Row],
        renames: Renames,
    ) -> None:
        self._renames, self._helpers = renames, helpers
        self._by_words: dict[Words | str, list[Assertion]] = defaultdict(list)
        self._rows = [Counter(literals(row.words)) for row in rows[:2000]]
        self._general: dict[str, list[Assertion]] = defaultdict(list)
        for place, one in gained:
            self._by_words[one.words].append(one)
            self._by_words[one.meaning or one.words].append(one)
            self._general[place.edit.path].append(one)

    def has(self, lost: Assertion, path: str) -> bool:
        for one in (*self._by_words[lost.meaning], *self._by_words[lost.words]):
            same = one.meaning == lost.meaning or not changed_input(lost, one, self._renames)
            if same and not _new_guard(lost, one):
                return True
        values = Counter(literals([*lost.words, *(word for value in lost.inputs for word in value.words)]))
        for one in self._general[path][:_MOST_COMPARED] if values else ():
            rest = values - Counter(
                literals([*one.words, *(word for value in one.inputs for word in value.words)])
            )
            # Its values went into the call of a helper that asserts, or into a row of a table.
            if not rest and self._helpers.intersection(one.words[:4]).difference(lost.words):
                return True
            if (
                rest
                and _operators(lost.words) == _operators(one.words)
                and any(not rest - row for row in self._rows)
            ):
                return True
        return False


def _operators(words: Words) -> list[str]:
    """How an assertion compares, whatever it compares."""
    return [
        word
        for word in words
        if word in ("==", "!=", "<", ">", "<=", ">=", "not", "in", "is")
        or word.startswith(("to", "assert", "Equal"))
    ]


def _new_guard(old: Assertion, new: Assertion) -> Guard | None:
    extra = Counter(guard.kind for guard in new.guards) - Counter(guard.kind for guard in old.guards)
    return next(
        (guard for kind in _GUARDS for guard in new.guards if guard.kind == kind and extra[kind]), None
    )

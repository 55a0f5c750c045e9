"""Finds the new assertion that takes the place of an old one and is not plainly weaker."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

from hexacore.judge.assertion_parts import facts, filled, lost_values
from hexacore.judge.changed_file import surplus
from hexacore.judge.declarations import declared_names
from hexacore.judge.file_kind import kind_of, language_of
from hexacore.judge.judged_change import JudgedChange
from hexacore.judge.weakening import is_weaker, takes_in
from hexacore.parsers.outlines.outline import Assertion, Case, Words, spelled

_CALL = re.compile(r"(?<![\w.])[\w.]+(?=\()")
_NO_ERROR = re.compile(r"\berr != nil$|\bNoError\b")
_CHECKS_ITSELF = re.compile(r"\b[Mm]ust[A-Z]")
_MOST_FILES_READ, _MOST_TRIED = 2000, 12


class Rewrites:
    """Compares assertions in the light of the rest of a change."""

    def __init__(self, change: JudgedChange) -> None:
        self._change, self.renames = change, change.renames

    def successor(
        self, old: Assertion, candidates: Sequence[Assertion], taken: set[tuple[Assertion, int]]
    ) -> Assertion | None:
        """Return the first of the candidates that between them check each fact of the old assertion.

        `taken` has the facts that already stand for another, and gains those that are used here.
        """
        offered = [
            ((new, index), fact) for new in candidates for index, fact in enumerate(self._facts_of(new, old))
        ]
        used = []
        for was in facts(self.renames.applied(filled(_without_moved_values(old, candidates)))):
            free = [(key, now) for key, now in offered if key not in taken or takes_in(was, now)]
            free.sort(key=lambda offer: -_likeness(was, offer[1]))
            match = next((offer for offer in free[:_MOST_TRIED] if not self._is_weaker(was, offer[1])), None)
            if match is None:
                return None
            key, now = match
            used.append(key[0])
            if not takes_in(was, now) and not self.helper_called_by(key[0], old):
                taken.add(key)
        return used[0]

    def went_with_its_setup(self, old: Assertion, before: str, after: str) -> bool:
        """Return whether an assertion only checked the error of a library's call, which another has replaced.

        `before` and `after` are the texts of its test.
        """
        guarded, was, now = (set(_CALL.findall(text)) for text in (spelled(filled(old)), before, after))
        is_own = any(call.rpartition(".")[2] in self._own_names for call in guarded)
        is_replaced = bool(now - was) and any(
            "." in call and not _NO_ERROR.search(call) for call in guarded - now
        )
        # A function such as `MustParse` makes the same check by itself.
        is_implied = bool(guarded - now) and any(map(_CHECKS_ITSELF.search, now - was))
        return bool(_NO_ERROR.search(spelled(old.words))) and (is_implied or (is_replaced and not is_own))

    def helper_called_by(self, new: Assertion, old: Assertion) -> Case | None:
        """Return the helper that a new assertion calls to do its asserting, unless the old one did too."""
        names = (word for word in new.words[:4] if word in self._helpers and word not in old.words)
        return next((self._helpers[name] for name in names), None)

    def _facts_of(self, new: Assertion, old: Assertion) -> Iterator[Words]:
        """Yield what a new assertion checks. A call of a helper checks what that does, with its arguments."""
        if helper := self.helper_called_by(new, old):
            for inner in helper.assertions:
                for fact in facts(filled(inner)) if not inner.guards else ():
                    rest = tuple((Counter(filled(old)) - Counter(fact)).elements())
                    yield *fact, *shared_words(filled(new), rest)
        else:
            yield from facts(filled(new))

    def _is_weaker(self, old: Words, new: Words) -> bool:
        # An old test that can't load is run with today's call, so its passing says nothing of the old values.
        if lost_values(old, new) and self.renames.outdate(old, new):
            return True
        return is_weaker(old, new, lambda name: name in self._own_names, self._added_words)

    @cached_property
    def _helpers(self) -> dict[str, Case]:
        cases = (located.case for located in self._change.new_cases)
        return {case.name: case for case in cases if not case.is_test and case.assertions}

    @cached_property
    def _added_words(self) -> set[str]:
        """The words of the lines that were added to test code, other than in new tests."""
        words = set()
        for file in self._change.code:
            lines = list(file.after.lines) if file.after.outline.cases or file.is_test_code else []
            for added in self._change.added_cases:
                if added.file is file and added.case.is_test:
                    span = slice(added.case.line - 1, added.case.end)
                    lines[span] = [""] * len(lines[span])
            words.update(re.findall(r"\w+[?!]?", " ".join(surplus(file.before.lines, lines, str))))
        return words

    @cached_property
    def _own_names(self) -> set[str]:
        """The names that the code under test declares."""
        project = self._change.project
        code = [path for path in project.files if language_of(path)][:_MOST_FILES_READ]
        sources = (path for path in code if kind_of(project, path) == "source")
        return {name for path in sources for name in declared_names(project.on_disk(path))}


def _without_moved_values(old: Assertion, candidates: Sequence[Assertion]) -> Assertion:
    """Return an assertion without the values of names that its successors get from another file."""
    defined = {value.name for new in candidates for value in new.inputs}
    moved = {word for new in candidates for word in new.words} - defined
    return old._replace(inputs=tuple(value for value in old.inputs if value.name not in moved))


def shared_words(words: Words, other: Words) -> Words:
    """Return the names and values of `words` that `other` has too, as further arguments."""
    shared = Counter(words) & Counter(other)
    return tuple(part for word in shared.elements() if re.search(r'[\w"]', word) for part in (",", word))


def _likeness(old: Words, new: Words) -> float:
    return len({*old} & {*new}) / len({*old, *new})

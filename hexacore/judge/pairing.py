"""Finding each earlier test among the later ones, wherever it went and whatever it is now called."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

from hexacore.judge.changed_file import ChangedFile
from hexacore.parsers.outlines.outline import Case, Words


@dataclass(eq=False)
class Located:
    edit: ChangedFile
    case: Case

    @property
    def title(self) -> str:
        return "The doctest" if self.case.name == "doctest" else f"`{self.case.name[:100]}`"


def pair_up(old: Sequence[Located], new: Sequence[Located]) -> dict[Located, Located]:
    pairs: dict[Located, Located] = {}
    keys: list[Callable[[Located], Hashable]] = [
        lambda one: (one.edit.path, one.case.group, one.case.name, one.case.digest),
        lambda one: (one.case.group, one.case.name, one.case.digest),
        lambda one: (one.edit.path, one.case.group, one.case.name) if one.case.name != "doctest" else one,
        lambda one: (one.case.name, one.case.digest),
        lambda one: one.case.digest if one.case.digest and (one.case.is_test or one.case.assertions) else one,
        lambda one: (one.edit.path, one.case.name),
        lambda one: (one.case.group, one.case.name) if one.case.name != "doctest" else one,
    ]
    for key in keys:
        free = defaultdict(list)
        for one in _unpaired(new, pairs):
            free[one.case.is_test, key(one)].append(one)
        for one in old:
            if one not in pairs and (candidates := free[one.case.is_test, key(one)]):
                pairs[one] = max(candidates[:50], key=lambda other: len(_asserted(one) & _asserted(other)))
                candidates.remove(pairs[one])
    # Renamed and edited at once.
    holders: dict[Words, list[Located]] = defaultdict(list)
    for one in _unpaired(new, pairs):
        for words in _asserted(one):
            holders[words].append(one)
    taken: set[Located] = set()
    for one in old:
        if one not in pairs:
            sharing = (other for words in sorted(_asserted(one)) for other in holders[words][:50])
            if candidates := [
                other for other in sharing if other not in taken and other.case.is_test == one.case.is_test
            ]:
                pairs[one] = max(candidates, key=candidates.count)
                taken.add(pairs[one])
    return pairs


def _unpaired(new: Sequence[Located], pairs: dict[Located, Located]) -> list[Located]:
    taken = set(pairs.values())
    return [one for one in new if one not in taken]


def _asserted(one: Located) -> set[Words]:
    return {assertion.words for assertion in one.case.assertions}

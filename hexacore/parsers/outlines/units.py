"""A file's tests, groups and helpers, by position."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator

from hexacore.parsers.outlines.dialect import Unit
from hexacore.parsers.outlines.syntax import holds


class Units:
    def __init__(self, found: Iterable[Unit]) -> None:
        self.all: list[Unit] = []
        self._parents: dict[Unit, Unit | None] = {}
        self._starts: list[int] = []
        for unit in sorted(found, key=lambda one: (one.span[0], -one.span[1])):
            parent = self.at(unit.span[0])
            # A function that a test defines for itself is part of that test.
            if unit not in self._parents and (
                parent is None or parent.kind == "group" or unit.kind == "test"
            ):
                self._parents[unit] = parent
                self.all.append(unit)
                self._starts.append(unit.span[0])

    def parent(self, unit: Unit) -> Unit | None:
        return self._parents[unit]

    def above(self, unit: Unit) -> Iterator[Unit]:
        while parent := self._parents[unit]:
            yield (unit := parent)

    def at(self, offset: int) -> Unit | None:
        """The innermost."""
        if not (index := bisect_right(self._starts, offset)):
            return None
        unit = self.all[index - 1]
        return next((one for one in (unit, *self.above(unit)) if holds(one.span, offset)), None)

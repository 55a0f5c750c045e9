"""The rules that one file can break by itself. Cycles are in `cycles.py`."""

import re
import unicodedata
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from hexacore.audit.inventory import Inventory
from hexacore.audit.settings import Architecture
from hexacore.languages.base.resolver import Slice, SlicePosition
from hexacore.models.audit import COUPLING, CYCLE, LAYERING, LENGTH, Severity
from hexacore.parsers.globs import readings, translate


class Edge(NamedTuple):
    line: int
    target: str
    """A file, or a folder with a closing slash."""
    type_only: bool
    test: bool


class AuditFinding(NamedTuple):
    rule: str
    severity: Severity
    file: str
    line: int
    target: str
    message: str


Breach = tuple[str, Severity, str]


def shown(target: str) -> str:
    return target.rstrip("/") or "."


def weigh(settings: Architecture, rule: str, usual: Severity) -> Severity | None:
    chosen = settings.severity.get(rule, usual)
    return None if chosen == "off" else chosen


def _folded(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).lower())


class RuleChecker:
    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self._settings = settings = inventory.settings
        self._shared = {_folded(name) for name in settings.shared_slices}
        self._composing = {_folded(name) for name in settings.composition_slices}
        self._order = [
            [
                re.compile(translate(one, {}, any_case=True), re.DOTALL)
                for glob in rank
                for one in readings(glob)
            ]
            for rank in settings.order
        ]
        self._breaches: dict[tuple[SlicePosition, SlicePosition], Breach | None] = {}

    def judge(
        self, path: str, lines: int, edges: Iterable[Edge]
    ) -> tuple[list[AuditFinding], dict[Slice, Edge]]:
        """A file's findings, and its first edge to each other slice."""
        place = self._inventory.place(path)
        findings: list[AuditFinding] = []
        used: dict[Slice, Edge] = {}

        def report(breach: Breach | None, line: int, target: str) -> None:
            if breach and (severity := weigh(self._settings, breach[0], breach[1])):
                findings.append(AuditFinding(breach[0], severity, path, line, shown(target), breach[2]))

        if lines > (limit := self._settings.max_file_lines):
            message = f"This file has {lines} lines, and the limit is {limit}; split it by responsibility."
            report((LENGTH, "error" if place else "warning", message), limit + 1, path)
        for edge in edges if place or self._order else ():
            if edge.test or (edge.type_only and self._settings.ignore_type_only):
                continue
            other = self._inventory.place(edge.target, path)
            breach = self._out_of_order(path, edge.target) if self._order else None
            if place and other:
                if framed := self._frame_layers(path, place, edge.target, other):
                    breach = breach or self._layering(*framed)
                else:
                    if (place, other) not in self._breaches:
                        self._breaches[place, other] = self._between(place, other)
                    breach = breach or self._breaches[place, other]
                    if other.slice != place.slice:
                        used.setdefault(other.slice, edge)
            report(breach, edge.line, edge.target)
        return findings, used

    def _frame_layers(
        self, path: str, place: SlicePosition, target: str, other: SlicePosition
    ) -> tuple[str, str] | None:
        """With `src/{layer}/**` around `src/features/{slice}/**`, the outer layers judge what crosses."""
        patterns = self._inventory.custom
        if not patterns or (place.slice == patterns.frame) == (other.slice == patterns.frame):
            return None
        ours, theirs = patterns.frame_layer(path), patterns.frame_layer(_as_file(target))
        return (ours, theirs) if ours and theirs else None

    def _rank(self, path: str) -> int | None:
        ranks = (rank for rank, globs in enumerate(self._order) if any(one.fullmatch(path) for one in globs))
        return next(ranks, None)

    def _out_of_order(self, path: str, target: str) -> Breach | None:
        ours, theirs = self._rank(path), self._rank(_as_file(target))
        if ours is None or theirs is None or theirs <= ours:
            return None
        low, high = (", ".join(self._settings.order[rank]).replace("/**", "") for rank in (ours, theirs))
        fix = "move what is needed down, or pass it in from above"
        return LAYERING, "error", f"{low} may not use {high}, which comes later in `order`; {fix}."

    def _between(self, place: SlicePosition, other: SlicePosition) -> Breach | None:
        ours, theirs = place.slice.name, other.slice.name
        if place.slice == other.slice or _folded(theirs) in self._shared:
            return self._layering(place.layer, other.layer)
        if _folded(ours) in self._shared:
            fix = f"move what it needs into {ours!r}, or this code into {theirs!r}"
            return COUPLING, "error", f"The shared slice {ours!r} may not use the slice {theirs!r}; {fix}."
        if not other.public:
            part = f"the {other.layer} layer" if other.layer else "the internals"
            fix = f"declare a port in {ours!r} and wire it in the composition root, or use its public module"
            return COUPLING, "error", f"Slice {ours!r} uses {part} of slice {theirs!r}; {fix}."
        if _folded(ours) in self._composing:
            return None
        fix = f"use a port, or list {ours!r} under compositionSlices in hexacore.json"
        return COUPLING, "warning", f"Slice {ours!r} uses the public module of slice {theirs!r}; {fix}."

    def _layering(self, ours: str | None, theirs: str | None) -> Breach | None:
        if ours is None or theirs in (None, ours, *self._settings.layers[ours].depends_on):
            return None
        allowed = ", ".join(self._settings.layers[ours].depends_on)
        may_use = f"it may use only {allowed}" if allowed else "it may use no other layer"
        fix = "depend on an interface (a port) in a layer that it may use, or move the code"
        return LAYERING, "error", f"The {ours} layer uses the {theirs} layer, but {may_use}; {fix}."


def _as_file(target: str) -> str:
    return target + "_" if target.endswith("/") else target


ARROW = " -> "

Uses = Mapping[Slice, Mapping[Slice, list[tuple[str, Edge]]]]
"""For each slice and each one that it uses: the files that do, with an edge of each."""


class Cycle(NamedTuple):
    finding: AuditFinding
    steps: list[tuple[Slice, Slice]]


def find_cycles(uses: Uses, severity: Severity) -> Iterator[Cycle]:
    """Enough short cycles to cover every dependency that lies on one. All of them can be countless."""
    covered: set[tuple[Slice, Slice]] = set()
    users: dict[Slice, list[Slice]] = {}
    for user in sorted(uses):
        for used in uses[user]:
            users.setdefault(used, []).append(user)
    rings = []
    for start in sorted(uses):
        toward = _ways_to(start, users)
        for step in sorted(uses[start].keys() & toward.keys()):
            ring = [start]
            while step != start:
                ring.append(step)
                step = toward[step]
            first = ring.index(min(ring))
            rings.append((*ring[first:], *ring[: first + 1]))
    for closed in sorted(set(rings), key=lambda one: (len(one), one)):
        steps = list(pairwise(closed))
        if not covered.issuperset(steps):
            covered.update(steps)
            yield Cycle(_finding(closed, steps, uses, severity), steps)


def _ways_to(goal: Slice, users: Mapping[Slice, list[Slice]]) -> dict[Slice, Slice]:
    """For each slice that reaches the goal, its next step on a shortest way."""
    toward = {goal: goal}
    queue = deque([goal])
    while queue:
        current = queue.popleft()
        for user in users.get(current, ()):
            if user not in toward:
                toward[user] = current
                queue.append(user)
    return toward


def _finding(
    ring: tuple[Slice, ...], steps: list[tuple[Slice, Slice]], uses: Uses, severity: Severity
) -> AuditFinding:
    user, used = min(steps, key=lambda step: len(uses[step[0]][step[1]]))
    file, edge = uses[user][used][0]
    count = len(uses[user][used])
    message = (
        f"Slices depend on each other in a circle: {ARROW.join(one.name for one in ring)}; "
        f"break it with a port or an event, most easily here, where {user.name!r} uses {used.name!r} "
        f"in {count} file{'s' * (count > 1)}."
    )
    return AuditFinding(CYCLE, severity, file, edge.line, ARROW.join(one.id for one in ring), message)

"""The audit's rules: file length, layers, coupling between slices, and cycles of slices."""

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

ARROW = " -> "
"""Joins the slices in a cycle's target, which baselines store."""


class Edge(NamedTuple):
    """A file's dependency on another file or on a folder."""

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


class _Breach(NamedTuple):
    """A broken rule, before it has a file and a line."""

    rule: str
    usual_severity: Severity
    message: str


def shown(target: str) -> str:
    """Return an edge's target as results spell it."""
    return target.rstrip("/") or "."


def severity_of(settings: Architecture, rule: str, usual: Severity) -> Severity | None:
    """Return the severity that the settings give a rule, or None if they turn it off."""
    chosen = settings.severity.get(rule, usual)
    return None if chosen == "off" else chosen


class RuleChecker:
    """Checks the rules that one file can break by itself."""

    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self._settings = settings = inventory.settings
        self._shared = set(map(_folded, settings.shared_slices))
        self._composing = set(map(_folded, settings.composition_slices))
        self._order = [
            (rank, re.compile(translate(reading, {}, any_case=True), re.DOTALL))
            for rank, globs in enumerate(settings.order)
            for glob in globs
            for reading in readings(glob)
        ]
        self._breaches: dict[tuple[SlicePosition, SlicePosition], _Breach | None] = {}

    def check(
        self, path: str, lines: int, edges: Iterable[Edge]
    ) -> tuple[list[AuditFinding], dict[Slice, Edge]]:
        """Return a file's findings, and its first edge to each other slice."""
        place = self._inventory.place(path)
        findings: list[AuditFinding] = []
        used: dict[Slice, Edge] = {}

        def report(breach: _Breach | None, line: int, target: str) -> None:
            if breach and (severity := severity_of(self._settings, breach.rule, breach.usual_severity)):
                findings.append(
                    AuditFinding(breach.rule, severity, path, line, shown(target), breach.message)
                )

        if lines > (limit := self._settings.max_file_lines):
            message = f"This file has {lines} lines, and the limit is {limit}; split it by responsibility."
            report(_Breach(LENGTH, "error" if place else "warning", message), limit + 1, path)
        for edge in filter(self._counts, edges) if place or self._order else ():
            breach, used_slice = self._crossing(path, place, edge.target) if place else (None, None)
            report(self._out_of_order(path, edge.target) or breach, edge.line, edge.target)
            if used_slice:
                used.setdefault(used_slice, edge)
        return findings, used

    def _counts(self, edge: Edge) -> bool:
        return not (edge.test or (edge.type_only and self._settings.ignore_type_only))

    def _crossing(self, path: str, place: SlicePosition, target: str) -> tuple[_Breach | None, Slice | None]:
        """Return the rule of slices or layers that an edge breaks, and the other slice that it leads to."""
        other = self._inventory.place(target, path)
        if other is None:
            return None, None
        if layers := self._frame_layers(path, place, target, other):
            return self._layering(*layers), None
        if (place, other) not in self._breaches:
            self._breaches[place, other] = self._between(place, other)
        return self._breaches[place, other], other.slice if other.slice != place.slice else None

    def _frame_layers(
        self, path: str, place: SlicePosition, target: str, other: SlicePosition
    ) -> tuple[str, str] | None:
        """Return the outer layers of both ends of an edge that enters or leaves the layout's frame.

        With `src/{layer}/**` around `src/features/{slice}/**`, those layers judge what crosses.
        """
        patterns = self._inventory.custom
        if not patterns or (place.slice == patterns.frame) == (other.slice == patterns.frame):
            return None
        ours, theirs = patterns.frame_layer(path), patterns.frame_layer(_as_file(target))
        return (ours, theirs) if ours and theirs else None

    def _rank(self, path: str) -> int | None:
        return next((rank for rank, pattern in self._order if pattern.fullmatch(path)), None)

    def _out_of_order(self, path: str, target: str) -> _Breach | None:
        if not self._order:
            return None
        ours, theirs = self._rank(path), self._rank(_as_file(target))
        if ours is None or theirs is None or theirs <= ours:
            return None
        low, high = (", ".join(self._settings.order[rank]).replace("/**", "") for rank in (ours, theirs))
        fix = "move what is needed down, or pass it in from above"
        return _Breach(LAYERING, "error", f"{low} may not use {high}, which comes later in `order`; {fix}.")

    def _between(self, place: SlicePosition, other: SlicePosition) -> _Breach | None:
        ours, theirs = place.slice.name, other.slice.name
        if place.slice == other.slice or _folded(theirs) in self._shared:
            return self._layering(place.layer, other.layer)
        if _folded(ours) in self._shared:
            fault = f"The shared slice {ours!r} may not use the slice {theirs!r}"
            fix = f"move what it needs into {ours!r}, or this code into {theirs!r}"
            return _Breach(COUPLING, "error", f"{fault}; {fix}.")
        if not other.public:
            part = f"the {other.layer} layer" if other.layer else "the internals"
            fix = f"declare a port in {ours!r} and wire it in the composition root, or use its public module"
            return _Breach(COUPLING, "error", f"Slice {ours!r} uses {part} of slice {theirs!r}; {fix}.")
        if _folded(ours) in self._composing:
            return None
        fix = f"use a port, or list {ours!r} under compositionSlices in hexacore.json"
        return _Breach(
            COUPLING, "warning", f"Slice {ours!r} uses the public module of slice {theirs!r}; {fix}."
        )

    def _layering(self, ours: str | None, theirs: str | None) -> _Breach | None:
        if ours is None or theirs in (None, ours, *self._settings.layers[ours].depends_on):
            return None
        allowed = ", ".join(self._settings.layers[ours].depends_on)
        may_use = f"it may use only {allowed}" if allowed else "it may use no other layer"
        fix = "depend on an interface (a port) in a layer that it may use, or move the code"
        return _Breach(LAYERING, "error", f"The {ours} layer uses the {theirs} layer, but {may_use}; {fix}.")


def _folded(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).lower())


def _as_file(target: str) -> str:
    return target + "_" if target.endswith("/") else target


SliceUses = Mapping[Slice, Mapping[Slice, Mapping[str, Edge]]]
"""For each slice and each slice that it uses: the files that do, with an edge of each."""


class SliceCycle(NamedTuple):
    finding: AuditFinding
    steps: list[tuple[Slice, Slice]]
    files: set[str]
    """All that take one of the steps."""


def find_cycles(uses: SliceUses, severity: Severity) -> Iterator[SliceCycle]:
    """Yield enough short cycles to cover every dependency that lies on one. All of them can be countless."""
    covered: set[tuple[Slice, Slice]] = set()
    for ring in sorted(set(_shortest_rings(uses)), key=lambda ring: (len(ring), ring)):
        if not covered.issuperset(pairwise(ring)):
            covered.update(pairwise(ring))
            yield _cycle(ring, uses, severity)


def _shortest_rings(uses: SliceUses) -> Iterator[tuple[Slice, ...]]:
    """Yield a shortest ring through each dependency that lies on one, from its least slice back to that."""
    users: dict[Slice, list[Slice]] = {}
    for user in sorted(uses):
        for used in uses[user]:
            users.setdefault(used, []).append(user)
    for start in uses:
        next_steps = _next_steps_to(start, users)
        for step in uses[start].keys() & next_steps.keys():
            ring = [start]
            while step != start:
                ring.append(step)
                step = next_steps[step]
            first = ring.index(min(ring))
            yield (*ring[first:], *ring[: first + 1])


def _next_steps_to(goal: Slice, users: Mapping[Slice, list[Slice]]) -> dict[Slice, Slice]:
    """Return, for each slice that reaches the goal, its next step on a shortest way there."""
    next_steps = {goal: goal}
    queue = deque([goal])
    while queue:
        current = queue.popleft()
        for user in users.get(current, ()):
            if user not in next_steps:
                next_steps[user] = current
                queue.append(user)
    return next_steps


def _cycle(ring: tuple[Slice, ...], uses: SliceUses, severity: Severity) -> SliceCycle:
    """Return a ring as a cycle, whose finding points at the step that the fewest files take."""
    steps = list(pairwise(ring))
    files_by_step = {(user, used): uses[user][used] for user, used in steps}
    (user, used), files = min(files_by_step.items(), key=lambda item: len(item[1]))
    file, edge = next(iter(files.items()))
    message = (
        f"Slices depend on each other in a circle: {ARROW.join(member.name for member in ring)}; "
        f"break it with a port or an event, most easily here, where {user.name!r} uses {used.name!r} "
        f"in {len(files)} file{'s' * (len(files) > 1)}."
    )
    finding = AuditFinding(
        CYCLE, severity, file, edge.line, ARROW.join(member.id for member in ring), message
    )
    return SliceCycle(finding, steps, set().union(*files_by_step.values()))

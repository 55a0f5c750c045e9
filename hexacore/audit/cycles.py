"""Circles of slices."""

from collections import deque
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from hexacore.audit.rules import Edge, Finding
from hexacore.languages.base.places import Slice
from hexacore.models.audit import CYCLE, Severity

ARROW = " -> "

Uses = Mapping[Slice, Mapping[Slice, list[tuple[str, Edge]]]]
"""For each slice and each one that it uses: the files that do, with an edge of each."""


class Cycle(NamedTuple):
    finding: Finding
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
) -> Finding:
    user, used = min(steps, key=lambda step: len(uses[step[0]][step[1]]))
    file, edge = uses[user][used][0]
    count = len(uses[user][used])
    message = (
        f"Slices depend on each other in a circle: {ARROW.join(one.name for one in ring)}; "
        f"break it with a port or an event, most easily here, where {user.name!r} uses {used.name!r} "
        f"in {count} file{'s' * (count > 1)}."
    )
    return Finding(CYCLE, severity, file, edge.line, ARROW.join(one.id for one in ring), message)

"""Which `class` and `module` bodies enclose a place in a Ruby file."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tree_sitter import Node

from hexacore.parsers.syntax.trees import text


class Body(NamedTuple):
    header: int
    start: int
    """Just after the name, so the superclass lies inside."""
    end: int
    name: str
    kind: str
    superclass: str
    superclass_end: int
    wrapper: bool
    """It holds nothing but other definitions: it may well be a namespace that is only reopened."""


def constant_path(node: Node | None) -> str:
    """`A::B` or `::A` as written, and "" for any other expression."""
    segments = []
    while node is not None and node.type == "scope_resolution":
        segments.append(text(node.child_by_field_name("name")))
        node = node.child_by_field_name("scope")
    if node is not None and node.type != "constant":
        return ""
    return "::".join([text(node), *reversed(segments)])


def find_bodies(definitions: Sequence[Node], ends: Mapping[int, int]) -> list[Body]:
    """`ends` says where the body ends of each header that was parsed without it."""
    bodies = sorted(body for node in definitions if (body := _parsed(node)))
    return [
        body._replace(end=ends[body.header], wrapper=body.kind == "module") if body.header in ends else body
        for body in bodies
    ]


def _parsed(node: Node) -> Body | None:
    name = node.child_by_field_name("name")
    if name is None or not (path := constant_path(name)):
        return None
    superclass = node.child_by_field_name("superclass")
    parent = constant_path(superclass.named_child(0)) if superclass and superclass.named_child_count else ""
    block = node.child_by_field_name("body")
    statements = block.named_children if block and not superclass else []
    wrapper = bool(statements) and all(_only_defines(statement, node.type) for statement in statements)
    parent_end = (superclass or name).end_byte
    return Body(node.start_byte, name.end_byte, node.end_byte, path, node.type, parent, parent_end, wrapper)


def _only_defines(statement: Node, owner: str) -> bool:
    if statement.type == "assignment" and owner == "module":
        return bool(constant_path(statement.child_by_field_name("left")))
    return statement.type in ("class", "module", "comment")


class Nesting:
    def __init__(self, bodies: Sequence[Body]) -> None:
        self._starts = [0]
        self._stacks: list[tuple[Body, ...]] = [()]
        for body in bodies:
            self._close_until(body.start)
            self._starts.append(body.start)
            self._stacks.append((*self._stacks[-1], body))
        self._close_until(max((body.end for body in bodies), default=0))

    def _close_until(self, position: int) -> None:
        while (stack := self._stacks[-1]) and stack[-1].end <= position:
            self._starts.append(max(stack[-1].end, self._starts[-1]))
            self._stacks.append(stack[:-1])

    def bodies_at(self, position: int) -> tuple[Body, ...]:
        return self._stacks[bisect_right(self._starts, position) - 1]

    def scope_at(self, position: int) -> tuple[str, ...]:
        """The names of the enclosing bodies as they are written, outermost first."""
        return tuple(body.name for body in self.bodies_at(position))

"""What the Prefect runner needs from a flow."""

from dataclasses import dataclass
from typing import Any, Protocol

from hexacore.flows.graph import Node
from hexacore.tasks.steps import Outcome
from hexacore.workspace.context import Context


@dataclass(frozen=True)
class Heading:
    """How a flow run shows in the UI."""

    name: str
    title: str
    parameters: dict[str, Any]
    """The engine stores them in the clear, so the host masks them. Never source code."""


class Job(Protocol):
    """A flow whose steps are known before it starts."""

    heading: Heading
    nodes: list[Node]
    done_before: set[str]
    """Steps that an earlier run of the plan finished."""

    def is_wanted(self, node: Node) -> bool:
        """Asked of a step that is due."""
        ...

    def perform(self, context: Context, node: Node) -> Outcome: ...

    def step_ended(self, node: Node, summary: str, *, green: bool) -> None: ...

    def is_green(self) -> bool:
        """Asked when no step has failed."""
        ...

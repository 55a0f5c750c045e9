"""A pipeline from `stacks.yaml`, spelled out for one request."""

from dataclasses import dataclass
from graphlib import TopologicalSorter

from hexacore.models.stacks import PipelineStep


@dataclass(frozen=True)
class Node:
    name: str
    """The step's id, with its item if it repeats: `scaffold:orders`."""
    step: PipelineStep
    item: str | None
    needs: tuple[str, ...]
    follows: tuple[str, ...]
    """Only for order: steps that end first, whatever their outcome."""

    def is_due(self, red: set[str]) -> bool:
        """Whether it runs, given the steps that failed or were left out because of a failure."""
        after_red = not red.isdisjoint(self.needs)
        return self.step.when == "always" or after_red == (self.step.when == "red")


def expand(pipeline: dict[str, PipelineStep], items: dict[str, list[str]]) -> list[Node]:
    """The nodes in an order in which they can run.

    A step's items go one after another: slices edit the same files, and a project's checks never overlap.
    """
    names = {
        name: {f"{name}:{item}": item for item in items[step.each]} if step.each else {name: None}
        for name, step in pipeline.items()
    }
    nodes, waits = [], _around_the_fix(pipeline)
    order = TopologicalSorter({name: [*step.needs, *waits.get(name, ())] for name, step in pipeline.items()})
    for name in order.static_order():
        needs = tuple(needed for need in pipeline[name].needs for needed in names[need])
        follows = tuple(earlier for wait in waits.get(name, ()) for earlier in names[wait])
        for own_name, item in names[name].items():
            nodes.append(Node(own_name, pipeline[name], item, needs, follows))
            follows = (own_name,)
    return nodes


def _around_the_fix(pipeline: dict[str, PipelineStep]) -> dict[str, list[str]]:
    """Auto-fix has the tree to itself: steps that build on the checks come after it, all others before."""
    fix = next((name for name, step in pipeline.items() if step.task == "auto_fix"), None)
    if fix is None:
        return {}
    above: dict[str, set[str]] = {}
    for name in TopologicalSorter({name: step.needs for name, step in pipeline.items()}).static_order():
        above[name] = {one for need in pipeline[name].needs for one in (need, *above[need])}
    others = [name for name in pipeline if name != fix and name not in above[fix]]
    later = [name for name in others if any(pipeline[one].task in ("qa", "auto_fix") for one in above[name])]
    return {fix: [name for name in others if name not in later]} | {name: [fix] for name in later}

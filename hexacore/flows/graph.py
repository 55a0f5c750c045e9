"""The one walk over a pipeline's graph. Its runner decides whether the steps are Prefect tasks."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from graphlib import TopologicalSorter
from typing import Literal

from hexacore.models.errors import CancelledError, explain
from hexacore.models.stacks import Pipeline, PipelineStep, waits_of_experiments
from hexacore.models.task_registry import PipelineName, Repeat
from hexacore.tasks.context import PipelineState, StepContext, call_task
from hexacore.tasks.steps import Outcome, StepAttempts, StepRunner
from hexacore.workspace.context import Context
from hexacore.workspace.projects import Project
from hexacore.workspace.runs import LiveRun


@dataclass(frozen=True)
class Node:
    """A step of a pipeline, for one project and, if the step repeats, one item."""

    name: str
    """The step's name, with its item: `scaffold:orders`."""
    step: PipelineStep
    project: Project
    item: str | None = None
    needs: tuple[str, ...] = ()
    follows: tuple[str, ...] = ()
    """Only for order: nodes that end first, whatever their outcome."""

    def is_due(self, red: set[str]) -> bool:
        """Return whether it runs, given the nodes that failed or were left out because of a failure."""
        after_red = not red.isdisjoint(self.needs)
        return self.step.when == "always" or after_red == (self.step.when == "red")

    def call(
        self, pipeline: PipelineName, context: Context, run: LiveRun | None, state: PipelineState
    ) -> Outcome:
        step = StepContext(context, run, state, self.project, self.name, self.step, self.item)
        return call_task(pipeline, step)


@dataclass(frozen=True)
class NodeResult:
    node: Node
    status: Literal["passed", "failed", "cancelled", "blocked", "not_needed", "done_before"]
    """`blocked`: it was left out because a node that it needs is red."""
    outcome: Outcome | None = None
    error: Exception | None = None

    @property
    def is_red(self) -> bool:
        return self.status in ("failed", "blocked")


def expand(
    pipeline: Pipeline, project: Project, items: Mapping[Repeat, Sequence[str]], suffix: str = ""
) -> list[Node]:
    """Return a pipeline's nodes in an order in which they can run.

    A step's items go one after another: slices edit the same files, and a project's checks never overlap.
    `suffix` tells this project's nodes from those of other projects in the same run.
    """
    names = {name: _node_names(name, step, items, suffix) for name, step in pipeline.items()}
    waits = _waits_around_repair(pipeline) | waits_of_experiments(pipeline)
    order = TopologicalSorter({name: [*step.needs, *waits.get(name, ())] for name, step in pipeline.items()})
    nodes = []
    for name in order.static_order():
        needs = tuple(needed for need in pipeline[name].needs for needed in names[need])
        follows = tuple(earlier for wait in waits.get(name, ()) for earlier in names[wait])
        for node_name, item in names[name].items():
            nodes.append(Node(node_name, pipeline[name], project, item, needs, follows))
            follows = (node_name,)
    return nodes


def _node_names(
    name: str, step: PipelineStep, items: Mapping[Repeat, Sequence[str]], suffix: str
) -> Mapping[str, str | None]:
    """Return the name of each of a step's nodes, with its item."""
    suffix = suffix if step.spec.per_project else ""
    if step.each:
        return {f"{name}:{item}{suffix}": item for item in items[step.each]}
    return {name + suffix: None}


def _waits_around_repair(pipeline: Pipeline) -> dict[str, list[str]]:
    """Return the extra waits that give auto-fix the tree to itself.

    The steps that build on the checks come after it, and all others before.
    """
    repair = next((name for name, step in pipeline.items() if step.spec.repairs), None)
    if repair is None:
        return {}
    upstream = _upstream_steps(pipeline)
    waits: dict[str, list[str]] = {repair: []}
    for name in pipeline:
        if name == repair or name in upstream[repair]:
            continue
        if any(pipeline[earlier].spec.runs_checks for earlier in upstream[name]):
            waits[name] = [repair]
        else:
            waits[repair].append(name)
    return waits


def _upstream_steps(pipeline: Pipeline) -> dict[str, set[str]]:
    """Return all that each step needs, directly or through other steps."""
    upstream: dict[str, set[str]] = {}
    for name in TopologicalSorter({name: step.needs for name, step in pipeline.items()}).static_order():
        needs = pipeline[name].needs
        upstream[name] = set(needs).union(*(upstream[need] for need in needs))
    return upstream


def walk(
    nodes: Sequence[Node],
    runner: StepRunner,
    perform: Callable[[Node, Context], Outcome],
    *,
    done_before: Collection[str] = (),
    is_wanted: Callable[[Node], bool] = lambda _node: True,
) -> Iterator[NodeResult]:
    """Run each node once those before it have ended, and yield its result.

    A node is started only when it is due, so one that is left out never becomes a Prefect task.
    """
    waiting, running = list(nodes), dict[str, Node]()
    ended: set[str] = set()
    red: set[str] = set()
    while waiting or running:
        node = next((node for node in waiting if ended.issuperset((*node.needs, *node.follows))), None)
        if node is None or not runner.ended.empty():
            attempts = runner.wait()
            result = _result_of(running.pop(attempts.name), attempts.ended)
        else:
            waiting.remove(node)
            if (left_out := _why_left_out(node, runner.context, red, done_before, is_wanted)) is None:
                running[node.name] = node
                _start(node, runner, perform)
                continue
            result = left_out
        _record(runner.run, result)
        ended.add(result.node.name)
        if result.is_red:
            red.add(result.node.name)
        elif result.outcome:
            red.difference_update(result.outcome.mended)
        yield result


def _start(node: Node, runner: StepRunner, perform: Callable[[Node, Context], Outcome]) -> None:
    attempts = StepAttempts(
        runner.context, runner.run, node.name, partial(perform, node), node.step, node.step.spec.runs_checks
    )
    runner.start(attempts, after=(*node.needs, *node.follows))


def _why_left_out(
    node: Node,
    context: Context,
    red: set[str],
    done_before: Collection[str],
    is_wanted: Callable[[Node], bool],
) -> NodeResult | None:
    """Return the result of a node that does not run, or None if it does."""
    if node.name in done_before:
        return NodeResult(node, "done_before")
    if context.cancelled():
        return NodeResult(node, "cancelled")
    if not node.is_due(red):
        return NodeResult(node, "blocked" if node.step.when == "green" else "not_needed")
    return None if is_wanted(node) else NodeResult(node, "not_needed")


def _result_of(node: Node, ended: Outcome | Exception) -> NodeResult:
    if isinstance(ended, Outcome):
        return NodeResult(node, "passed" if ended.green else "failed", outcome=ended)
    return NodeResult(node, "cancelled" if isinstance(ended, CancelledError) else "failed", error=ended)


def _record(run: LiveRun | None, result: NodeResult) -> None:
    """Give a node its state in the run's record, where no attempt of its own has done that."""
    if run is None or result.outcome:
        return
    if result.status == "failed" and result.error:
        run.update_step(result.node.name, state="failed", error=explain(result.error))
    else:
        states = {"done_before": "completed", "cancelled": "cancelled"}
        run.update_step(result.node.name, state=states.get(result.status, "skipped"))

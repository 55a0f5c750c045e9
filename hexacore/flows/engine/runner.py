"""Running steps as the tasks of a Prefect flow. Import this only after `isolate_prefect`."""

import queue
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from typing import Any

from prefect.futures import PrefectFuture

from hexacore.flows.engine.hosting import CANCEL_POLL_SECONDS, submit
from hexacore.flows.graph import Node
from hexacore.flows.job import Job
from hexacore.models.stacks import Limits
from hexacore.tasks.steps import Outcome, Perform, StepAttempts
from hexacore.workspace.context import Context
from hexacore.workspace.runs import LiveRun


@dataclass
class PrefectRunner:
    """One task after another."""

    context: Context
    run: LiveRun
    listen: Callable[[], None]
    prefix: str = ""
    """Sets a subflow's steps apart in the run's record."""
    _last: list[PrefectFuture[Any]] = field(default_factory=list)

    def step(self, name: str, perform: Perform, limits: Limits) -> Outcome:
        self.run.add_step(self.prefix + name)
        tries = StepAttempts(
            self.context, self.run, self.prefix + name, perform, limits, name.startswith("qa:")
        )
        self._last = [future := submit(tries, self._last)]
        ended = threading.Event()
        future.add_done_callback(lambda _future: ended.set())
        while not ended.wait(CANCEL_POLL_SECONDS):
            self.listen()
        return tries.outcome()


class GraphRunner:
    """A job's nodes, side by side where its graph allows."""

    def __init__(self, context: Context, run: LiveRun, job: Job) -> None:
        self._context, self._run, self._job = context, run, job
        self._nodes = {node.name: node for node in job.nodes}
        self._futures: dict[str, PrefectFuture[Any]] = {}
        self._tries: dict[str, StepAttempts] = {}
        self._ended: queue.SimpleQueue[Node] = queue.SimpleQueue()
        self._red: set[str] = set()

    def walk(self, listen: Callable[[], None]) -> Outcome:
        """Submit each node when those before it have ended, so that one that is left out is never a task."""
        order = TopologicalSorter({name: (*one.needs, *one.follows) for name, one in self._nodes.items()})
        order.prepare()
        while order.is_active():
            for name in order.get_ready():
                self._start(self._nodes[name])
            try:
                node = self._ended.get(timeout=CANCEL_POLL_SECONDS)
            except queue.Empty:
                listen()
            else:
                self._conclude(node)
                order.done(node.name)
        return self._verdict()

    def _start(self, node: Node) -> None:
        if node.name in self._job.done_before:
            self._run.update_step(node.name, state="completed")
        elif self._run.cancelled():
            self._run.update_step(node.name, state="cancelled")
        elif not node.is_due(self._red) or not self._job.is_wanted(node):
            self._run.update_step(node.name, state="skipped")
        else:
            tries = self._tries[node.name] = StepAttempts(
                self._context,
                self._run,
                node.name,
                lambda context: self._job.perform(context, node),
                node.step,
                runs_checks=node.step.task in ("qa", "auto_fix"),
            )
            before = [self._futures[name] for name in (*node.needs, *node.follows) if name in self._futures]
            future = self._futures[node.name] = submit(tries, before)
            future.add_done_callback(lambda _future: self._ended.put(node))
            return
        self._ended.put(node)

    def _conclude(self, node: Node) -> None:
        step = self._run.step(node.name)
        if step.state in ("pending", "running"):
            step = self._run.update_step(node.name, state="failed", error="Prefect ended this step.")
        if step.state == "failed":
            self._red.add(node.name)
            self._job.step_ended(node, step.error or "Failed.", green=False)
        elif step.state == "skipped" and not node.is_due(self._red) and node.step.when == "green":
            self._red.add(node.name)
        elif step.state == "skipped":
            self._job.step_ended(node, "Not needed.", green=True)
        elif step.state == "completed" and node.name in self._tries:
            outcome = self._tries[node.name].outcome()
            self._job.step_ended(node, outcome.summary, green=True)
            for name in outcome.mended:
                self._red.discard(name)
                self._job.step_ended(self._nodes[name], f"Passed after {node.name}.", green=True)

    def _verdict(self) -> Outcome:
        states = {name: self._run.step(name).state for name in self._nodes}
        if "cancelled" in states.values():
            return Outcome("The run was cancelled.", green=False)
        if self._red:
            failed = [name for name, state in states.items() if name in self._red and state == "failed"]
            return Outcome(f"Failed: {', '.join(failed or sorted(self._red))}.", green=False)
        return (
            Outcome("Every step passed.") if self._job.is_green() else Outcome("No check ran.", green=False)
        )

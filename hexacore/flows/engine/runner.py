"""Running steps as the tasks of a Prefect flow. Import this only after `isolate_prefect`."""

import queue
from collections.abc import Callable, Sequence
from typing import Any

from prefect.futures import PrefectFuture

from hexacore.flows.engine.hosting import CANCEL_POLL_SECONDS, submit
from hexacore.tasks.steps import StepAttempts, StepRunner
from hexacore.workspace.context import Context
from hexacore.workspace.runs import LiveRun


class PrefectRunner(StepRunner):
    """Submits each step as a Prefect task, so steps that don't need each other run side by side."""

    def __init__(self, context: Context, run: LiveRun, listen: Callable[[], None], prefix: str = "") -> None:
        """`listen` is called while waiting, and passes the UI's Cancel on to the run."""
        super().__init__(context, run, prefix)
        self._listen = listen
        self._futures: dict[str, PrefectFuture[Any]] = {}

    def start(self, attempts: StepAttempts, after: Sequence[str]) -> None:
        earlier = [self._futures[name] for name in after if name in self._futures]
        future = self._futures[attempts.name] = submit(attempts, earlier)
        future.add_done_callback(lambda _future: self.ended.put(attempts))

    def wait(self) -> StepAttempts:
        while True:
            try:
                return self.ended.get(timeout=CANCEL_POLL_SECONDS)
            except queue.Empty:
                self._listen()

"""From a flow to its outcome: the engine, then Prefect, then the flow."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from importlib import import_module
from typing import TYPE_CHECKING

from hexacore.flows.engine.bootstrap import isolate_prefect
from hexacore.flows.engine.control import connected
from hexacore.flows.job import Heading, Job
from hexacore.tasks.steps import Outcome, StepRunner
from hexacore.workspace.context import Context
from hexacore.workspace.runs import LiveRun

if TYPE_CHECKING:
    from hexacore.flows.engine.hosting import Body

# Python can deadlock when two threads import one package's modules in different orders.
_importing = threading.Lock()
_is_hosted = ContextVar("is_hosted", default=False)


def run_graph(context: Context, run: LiveRun, job: Job) -> tuple[Outcome, str | None]:
    """The flow's outcome, and a notice for the user if there is one."""

    def walk(listen: Callable[[], None]) -> Outcome:
        from hexacore.flows.engine.runner import GraphRunner

        return GraphRunner(context, run, job).walk(listen)

    return _run(context, run, job.heading, walk)


def run_sequence(
    context: Context, run: LiveRun, heading: Heading, body: Callable[[StepRunner], Outcome]
) -> tuple[Outcome, str | None]:
    """The same for a flow whose steps are decided as it goes. What `body` raises is raised here."""
    return _run(context, run, heading, _stepwise(context, run, body, ""))


def run_subflow(
    context: Context, run: LiveRun, heading: Heading, body: Callable[[StepRunner], Outcome]
) -> Outcome:
    """A sequence within a step of another flow."""
    from hexacore.flows.engine.hosting import FlowHost

    steps = _stepwise(context, run, body, f"{heading.name}/")
    return steps(lambda: None) if _is_hosted.get() else FlowHost(run, heading, steps).execute_as_subflow()


@contextmanager
def within_this_flow() -> Iterator[None]:
    """Steps become tasks of the flow run that is going on, whose host hears its Cancel button.

    A worker's run is thus one flow run, and no other is left Running when the worker dies.
    """
    token = _is_hosted.set(True)
    try:
        yield
    finally:
        _is_hosted.reset(token)


def load_prefect() -> None:
    isolate_prefect()
    with _importing:
        import_module("hexacore.flows.engine.runner")


def _run(context: Context, run: LiveRun, heading: Heading, body: "Body") -> tuple[Outcome, str | None]:
    if _is_hosted.get():
        return body(lambda: None), None
    with connected(context) as connection:
        load_prefect()
        from hexacore.flows.engine.hosting import FlowHost

        return FlowHost(run, heading, body).execute(connection)


def _stepwise(context: Context, run: LiveRun, body: Callable[[StepRunner], Outcome], prefix: str) -> "Body":
    def steps(listen: Callable[[], None]) -> Outcome:
        from hexacore.flows.engine.runner import PrefectRunner

        return body(PrefectRunner(context, run, listen, prefix))

    return steps

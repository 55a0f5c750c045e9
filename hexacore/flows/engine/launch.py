"""Starting a Prefect flow in this process: first the engine, then Prefect's import, then the flow."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, ParamSpec, TypeVar

from hexacore.flows.engine.bootstrap import isolate_prefect
from hexacore.flows.engine.connection import Connection
from hexacore.flows.engine.control import connected
from hexacore.tasks.steps import Outcome, StepRunner
from hexacore.workspace.context import Context
from hexacore.workspace.runs import LiveRun

if TYPE_CHECKING:
    from prefect import Flow

P = ParamSpec("P")
T = TypeVar("T")

# Python can deadlock when two threads import one package's modules in different orders.
_importing = threading.Lock()
_is_hosted = ContextVar("is_hosted", default=False)
_current: ContextVar[tuple[StepRunner, object]] = ContextVar("current_flow")


@dataclass
class Launcher:
    context: Context
    run: LiveRun
    connection: Connection | None
    """None within another flow."""
    is_subflow: bool
    notice: str | None = None
    """What the user should know of trouble with the engine."""

    def launch(
        self, flow: "Flow[P, Outcome]", state: object, title: str, *args: P.args, **parameters: P.kwargs
    ) -> Outcome:
        """Run a flow, and return its outcome or raise its error. It gets `state` from `current_flow`."""
        from hexacore.flows.engine.hosting import FlowHost, PrefectRunner

        def body(listen: Callable[[], None]) -> Outcome:
            prefix = f"{flow.name}/" if self.is_subflow else ""
            with running_flow(PrefectRunner(self.context, self.run, listen, prefix), state):
                return flow.fn(*args, **parameters)

        if _is_hosted.get():
            return body(lambda: None)
        host = FlowHost(self.run, flow, title, parameters, body)
        if self.connection is None:
            return host.execute_as_subflow()
        outcome, self.notice = host.execute(self.connection)
        return outcome


@contextmanager
def launching(context: Context, run: LiveRun, *, subflow: bool = False) -> Iterator[Launcher]:
    """Keep the engine up during the block, in which a module that imports Prefect may be imported."""
    if subflow or _is_hosted.get():
        yield Launcher(context, run, None, subflow)
        return
    with connected(context) as connection:
        load_prefect()
        yield Launcher(context, run, connection, is_subflow=False)


def load_prefect() -> None:
    isolate_prefect()
    with _importing:
        import_module("hexacore.flows.engine.hosting")


def current_flow(state_type: type[T]) -> tuple[StepRunner, T]:
    """Return the running flow's step runner and its state.

    They are not parameters of the flow, because Prefect stores parameters in the engine.
    """
    runner, state = _current.get()
    assert isinstance(state, state_type)
    return runner, state


@contextmanager
def running_flow(runner: StepRunner, state: object) -> Iterator[None]:
    token = _current.set((runner, state))
    try:
        yield
    finally:
        _current.reset(token)


@contextmanager
def within_this_flow() -> Iterator[None]:
    """Make the steps of launched flows tasks of the flow run that is going on.

    A worker's run is thus one flow run, and no other is left Running when the worker dies.
    """
    token = _is_hosted.set(True)
    try:
        yield
    finally:
        _is_hosted.reset(token)

"""Every patch of Prefect, and every use of its private or undocumented names.

Each patch is a function marked `@_patch`, whose docstring says why it exists. It looks up what it needs
before it changes anything. If a later Prefect lacks a name, the patch is skipped, `engine.log` gets one line,
and the run goes on. Those that keep the embedded engine's password from a program that has taken its port
then fall back to `_refuse_sockets_to_lost_engines`, which needs nothing of Prefect.

Call these functions only after `isolate_prefect`, which itself patches nothing: it sets the environment and
the working directory. `tests/faults/test_engine_patches.py` shows that each patch takes effect.
"""

import copy
import inspect
import logging
import sys
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager, nullcontext, suppress
from datetime import timedelta
from functools import cache, partial, wraps
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

import httpx

from hexacore.flows.engine import state
from hexacore.flows.engine.connection import Connection
from hexacore.flows.engine.reachability import CircuitBreaker, current_breaker

if TYPE_CHECKING:
    from prefect import Flow
    from prefect.client.orchestration import SyncPrefectClient
    from prefect.client.schemas.objects import FlowRun

P = ParamSpec("P")
R = TypeVar("R")

# By the API's URL. Events have breakers of their own, since a proxy may refuse websockets and pass all else.
_event_breakers: dict[str, CircuitBreaker] = {}
_skipped: set[str] = set()
_certificates = cache(httpx.create_ssl_context)


def patch_flow_process() -> None:
    """Apply the patches that hold for the whole of a process that runs flows. Call it once."""
    _guard_event_reconnections()
    _guard_log_batches()
    _drop_logs_while_down()
    # Prefect warns of this in every task's log, but steps watch their own deadlines.
    logging.getLogger("prefect.task_runs").addFilter(
        lambda record: "Timeouts in worker threads" not in str(record.msg)
    )
    # Otherwise a batch of logs that can't be sent is reported on stderr.
    logging.raiseExceptions = False


@contextmanager
def guarded_client(connection: Connection) -> Iterator["SyncPrefectClient"]:
    """Open a client, and put its requests and this process's events and logs behind a circuit breaker.

    Left alone, Prefect tries each of them again for seconds, and the process can't exit before that.
    """
    from prefect.client.orchestration import get_client

    breaker = CircuitBreaker(connection)
    _event_breakers[connection.api_url] = CircuitBreaker(connection)
    with ExitStack() as undo:
        client = _share_one_client(undo) or undo.enter_context(get_client(sync_client=True))
        _guard_requests(client, breaker, undo)
        _send_events_to(connection)
        undo.callback(current_breaker.reset, current_breaker.set(breaker))
        yield client


def unwatched(flow_run: "FlowRun") -> "FlowRun":
    """Return the run without its deployment, so that Prefect opens no websocket to watch for Cancel.

    HexaCore polls the run's state for that.
    """
    return flow_run.model_copy(update={"deployment_id": None})


def flow_with_body(
    declared: "Flow[..., Any]", body: Callable[..., Any], run_name: Callable[[], str]
) -> "Flow[..., Any]":
    """Return a flow like `declared` that runs `body`, and does not validate its parameters."""
    from prefect import Flow

    return _copy_flow(declared, body, run_name) or Flow(
        body, name=declared.name, flow_run_name=run_name, validate_parameters=False, persist_result=False
    )


def _patch(*, guards_password: bool = False) -> Callable[[Callable[P, R]], Callable[P, R | None]]:
    """Mark a function that uses Prefect's internals. If they are not as it expects, it returns None."""

    def decorate(apply: Callable[P, R]) -> Callable[P, R | None]:
        @wraps(apply)
        def apply_or_skip(*arguments: P.args, **options: P.kwargs) -> R | None:
            try:
                return apply(*arguments, **options)
            except (ImportError, AttributeError, LookupError, TypeError) as error:
                if guards_password:
                    _refuse_sockets_to_lost_engines()
                _log_skipped(apply.__name__.lstrip("_"), error)
                return None

        return apply_or_skip

    return decorate


def _log_skipped(name: str, error: Exception) -> None:
    if name not in _skipped:
        _skipped.add(name)
        with suppress(OSError), state.log_file().open("a", encoding="utf-8") as log:
            log.write(f"HexaCore goes on without its patch {name}, which does not fit Prefect: {error!r}\n")


@cache
def _refuse_sockets_to_lost_engines() -> None:
    """Refuse any connection from this process to the port of an embedded engine that is gone.

    This is only a fallback, because an audit hook slows the whole process and can't be removed.
    """

    def refuse(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "socket.connect" and isinstance(address := arguments[1], tuple):
            breaker = _event_breakers.get(f"http://{address[0]}:{address[1]}/api")
            if breaker and breaker.connection.is_gone():
                raise ConnectionRefusedError("The engine is gone.")

    sys.addaudithook(refuse)


@_patch(guards_password=True)
def _share_one_client(undo: ExitStack) -> "SyncPrefectClient":
    """Make Prefect's own calls use our client, whose certificates are loaded only once.

    Prefect would load them for each client, and keep a megabyte of garbage.
    """
    from prefect.client.orchestration import get_client
    from prefect.context import SyncClientContext

    if present := SyncClientContext.get():
        return present.client
    if "client" not in SyncClientContext.model_fields:
        raise AttributeError("SyncClientContext.client")
    # Built from settings, the context would not lend its client to Prefect's own calls, which name none.
    client = get_client(sync_client=True, httpx_settings={"verify": _certificates()})
    return undo.enter_context(SyncClientContext.model_construct(client=client)).client


@_patch(guards_password=True)
def _guard_requests(client: "SyncPrefectClient", breaker: CircuitBreaker, undo: ExitStack) -> None:
    """Put each request behind the breaker, and check before each retry that the engine is still there."""
    http = client._client
    send, hooks = http.send, http.event_hooks["request"]
    http.send = breaker.guard()(send)  # type: ignore[method-assign]
    undo.callback(setattr, http, "send", send)
    hooks.append(breaker.refuse_if_gone)
    undo.callback(hooks.remove, breaker.refuse_if_gone)


@_patch()
def _send_events_to(connection: Connection) -> None:
    """Give each engine its own sender of events, or they would go to the old port after it has moved.

    Prefect keeps one sender for each set of options, and by default the URL is not among them.
    """
    from prefect.events.clients import PrefectCloudEventsClient, PrefectEventsClient
    from prefect.events.worker import EventsWorker

    kind = PrefectCloudEventsClient if connection.cloud_api else PrefectEventsClient
    EventsWorker.set_client_override(kind, api_url=connection.api_url)


@_patch(guards_password=True)
def _guard_event_reconnections() -> None:
    """Put the events' websocket behind a breaker. Unsent events stay in Prefect's buffer for a later try."""
    from prefect.events.clients import PrefectEventsClient

    reconnect = PrefectEventsClient._reconnect

    async def reconnect_unless_down(events: PrefectEventsClient) -> None:
        breaker = _find_event_breaker(events)
        with breaker.guard() if breaker else nullcontext():
            await reconnect(events)

    # Not a subclass: Prefect drops the events of a client whose class it does not know.
    PrefectEventsClient._reconnect = reconnect_unless_down  # type: ignore[method-assign, assignment]


@_patch(guards_password=True)
def _find_event_breaker(events: Any) -> CircuitBreaker | None:
    return _event_breakers.get(events._api_url)


@_patch(guards_password=True)
def _guard_log_batches() -> None:
    """Check that the engine is still there before logs go out, which may be seconds after their flow."""
    from prefect.logging.handlers import APILogWorker

    lifespan = APILogWorker._lifespan

    @asynccontextmanager
    async def guarded_lifespan(worker: APILogWorker) -> AsyncIterator[None]:
        breaker = current_breaker.get()
        async with lifespan(worker):
            if breaker:
                _guard_log_client(worker, breaker)
            yield

    APILogWorker._lifespan = guarded_lifespan  # type: ignore[method-assign, assignment]


@_patch(guards_password=True)
def _guard_log_client(worker: Any, breaker: CircuitBreaker) -> None:
    async def refuse_if_gone(request: httpx.Request) -> None:
        breaker.refuse_if_gone(request)

    worker._client._client.event_hooks["request"].append(refuse_if_gone)


@_patch()
def _drop_logs_while_down() -> None:
    """Queue no logs for an engine that is down, since the process would wait for them as it exits."""
    from prefect.logging.handlers import APILogWorker, set_api_log_sink

    log_worker = APILogWorker.instance

    def send_unless_down(log: dict[str, Any]) -> None:
        if not ((breaker := current_breaker.get()) and breaker.is_down):
            log_worker().send(log)

    set_api_log_sink(send_unless_down)


@_patch()
def _copy_flow(
    declared: "Flow[..., Any]", body: Callable[..., Any], run_name: Callable[[], str]
) -> "Flow[..., Any]":
    """Replace the function in a copy, which keeps all the flow's options. `with_options` can't replace it."""
    flow = copy.copy(declared)
    for name, value in {"fn": body, "should_validate_parameters": False, "flow_run_name": run_name}.items():
        getattr(flow, name)  # Raises if Prefect no longer has it.
        setattr(flow, name, value)
    return flow


@_patch()
def slow_down_idle_polling() -> None:
    """Make the server's background worker look for work every two seconds. There is no setting for that.

    By default it looks four times a second, which is most of what an idle engine costs.
    """
    from prefect.server.api import background_workers

    pace = dict.fromkeys(("minimum_check_interval", "scheduling_resolution"), timedelta(seconds=2))
    worker = vars(background_workers)["Worker"]
    inspect.signature(worker).bind_partial(**pace)  # Raises if it no longer takes them.
    vars(background_workers)["Worker"] = partial(worker, **pace)

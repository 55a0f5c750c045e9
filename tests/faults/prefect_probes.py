"""Prints what Prefect does under HexaCore's patches, as JSON. It is a program, since it imports Prefect."""

import json
import os
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from hexacore.flows.engine import state
from hexacore.flows.engine.bootstrap import isolate_prefect
from hexacore.flows.engine.connection import Connection
from hexacore.workspace.processes import start_time

isolate_prefect()

import docket  # noqa: E402
from prefect.client.orchestration import get_client  # noqa: E402
from prefect.events import emit_event  # noqa: E402
from prefect.events.worker import EventsWorker  # noqa: E402
from prefect.logging.handlers import APILogWorker, emit_api_log  # noqa: E402

from hexacore.flows.engine.patches import slow_down_idle_polling  # noqa: E402
from hexacore.flows.engine.reporting import client_of  # noqa: E402


class FakeEngine(ThreadingHTTPServer):
    """Answers 503. After `end`, it stands for another program that has taken the engine's port."""

    def __init__(self, ends_at_first_request=False):
        engine, self.paths = self, []

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                engine.paths.append(self.path)
                if ends_at_first_request:
                    engine.end()
                self.send_error(503)

            do_POST = do_GET  # noqa: N815

        super().__init__(("127.0.0.1", 0), Handler)
        threading.Thread(target=self.serve_forever, daemon=True).start()
        process = {"pid": os.getpid(), "process_started": start_time()}
        record = state.EngineRecord(**process, port=self.server_port, version="1", prefect_version="3")
        state.save_record(record)
        self.connection = Connection(record.url, "user:password", state.Lease(run_id="probe", **process))

    def end(self):
        (state.engine_home() / "engine.json").unlink(missing_ok=True)


def ask(client):
    with suppress(Exception):
        client.hello()


def retries_after_the_end():
    engine = FakeEngine(ends_at_first_request=True)
    with client_of(engine.connection) as client:
        ask(client)
    return engine.paths[1:]


def requests_after_a_failure():
    engine = FakeEngine()
    with client_of(engine.connection) as client:
        ask(client)
        engine.paths.clear()
        ask(client)
    return engine.paths


def logs_after_a_failure():
    engine = FakeEngine()
    with client_of(engine.connection) as client:
        ask(client)
        engine.paths.clear()
        emit_api_log({"message": "late"})
    APILogWorker.drain_all()
    return engine.paths


def logs_after_the_end():
    engine = FakeEngine()
    with client_of(engine.connection):
        emit_api_log({"message": "queued"})
        engine.end()
    APILogWorker.drain_all()
    return engine.paths


def events_after_the_end():
    engine = FakeEngine()
    with client_of(engine.connection):
        engine.end()
        emit_event("probe", {"prefect.resource.id": "probe"})
    with suppress(Exception):
        EventsWorker.drain_all(timeout=3)
    return engine.paths


def sender_is_tied_to_the_engine():
    connection = FakeEngine().connection
    with client_of(connection):
        return ("api_url", connection.api_url) in EventsWorker.instance().client_options


def prefect_shares_the_client():
    with client_of(FakeEngine().connection) as client:
        return get_client(sync_client=True) is client


def seconds_between_idle_polls():
    from prefect.server.api import background_workers

    slow_down_idle_polling()
    worker = getattr(background_workers, "Worker", docket.Worker)(docket.Docket(url="memory://"))
    return worker.minimum_check_interval.total_seconds()


PROBES = (
    retries_after_the_end,
    requests_after_a_failure,
    logs_after_a_failure,
    logs_after_the_end,
    events_after_the_end,
    sender_is_tied_to_the_engine,
    prefect_shares_the_client,
    seconds_between_idle_polls,
)
print(json.dumps({probe.__name__: probe() for probe in PROBES}), flush=True)
os._exit(0)  # Prefect's senders of events would go on trying.

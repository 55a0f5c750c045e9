"""Maintenance as a Prefect flow, with a task for each workspace. Import this only after `isolate_prefect`."""

from dataclasses import replace
from typing import Any
from uuid import UUID

from prefect import Flow, Task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State
from prefect.exceptions import Abort
from prefect.flow_engine import run_flow_sync
from prefect.states import Cancelled, Completed, Failed

from hexacore.flows.engine.connection import Connection
from hexacore.flows.engine.reachability import refusal
from hexacore.flows.engine.reporting import client_of, create_flow_run, is_asked_to_stop, publish
from hexacore.flows.engine.schedule import read_schedule
from hexacore.flows.job import Heading
from hexacore.memory.lessons.store import LessonStore, library
from hexacore.memory.maintenance import as_text, last_report, maintain_store, report_path, save_report
from hexacore.memory.workspaces import known_workspaces
from hexacore.models.base import now
from hexacore.models.errors import CancelledError, explain
from hexacore.models.maintenance import MaintenanceReport, StoreReport
from hexacore.parsers.markdown import one_line
from hexacore.tasks.steps import Artifact, Outcome
from hexacore.workspace.context import Context
from hexacore.workspace.locks import locked
from hexacore.workspace.masking import masked
from hexacore.workspace.paths import Workspace
from hexacore.workspace.private_state import roots_with_state

_HEADING = Heading("maintenance", "Maintenance", {})


def run_flow(context: Context, connection: Connection, scheduled: UUID | None) -> MaintenanceReport:
    ended: list[MaintenanceReport | Exception] = []

    def body() -> State[Any]:
        listening = replace(context, cancelled=lambda: is_asked_to_stop(client, flow_run.id))
        try:
            ended.append(report := look_after_all(listening, connection.run_url(str(flow_run.id))))
        except Exception as error:
            ended.append(error)
            message = masked(context.workspace, explain(error))
            return (Cancelled if isinstance(error, CancelledError) else Failed)(message=message)
        report.problems += filter(None, [connection.notice])
        return Completed(message=_summary(report)) if report.green else Failed(message="See the report.")

    try:
        with client_of(connection) as client:
            flow_run = client.read_flow_run(scheduled) if scheduled else create_flow_run(client, _HEADING)
            if connection.lease:
                connection.lease.flow_run_id = str(flow_run.id)
                connection.lease.save()
            flow = Flow(body, name=_HEADING.name, persist_result=False)
            run_flow_sync(flow, flow_run.model_copy(update={"deployment_id": None}), {}, return_type="state")
    except (Exception, Abort) as error:
        if not ended:  # Otherwise the work is done, and only its page is incomplete.
            raise refusal(connection, error) from None
    if isinstance(outcome := ended[0] if ended else CancelledError(), Exception):
        raise outcome
    return outcome


def look_after_all(context: Context, ui_url: str) -> MaintenanceReport:
    """The library and the workspaces of this machine, from within a flow."""
    report_path().parent.mkdir(parents=True, exist_ok=True)
    with locked(report_path().with_suffix(".lock"), context.raise_if_stopped):
        last = last_report()
        earlier = {one.root: one for one in last.workspaces} if last else {}
        known, problems = known_workspaces()
        roots = sorted({*known, *roots_with_state()})
        store = library()
        report = MaintenanceReport(
            at=now(),
            ui_url=ui_url,
            workspaces=[
                _task(context, LessonStore(Workspace(root)), earlier.get(str(root))) for root in roots
            ],
            library=_task(context, store, last.library if last else None) if store else None,
            problems=[*problems, *filter(None, [read_schedule()[1]])],
        )
        save_report(report)
    return _published(context, report)


def look_after_one(context: Context, name: str, ui_url: str) -> MaintenanceReport:
    """The context's workspace alone, which the report calls `name`."""
    found = _task(context, LessonStore(context.workspace), None).model_copy(update={"root": name})
    return _published(
        context, MaintenanceReport(at=now(), ui_url=ui_url, workspaces=[found], library=None, problems=[])
    )


def _published(context: Context, report: MaintenanceReport) -> MaintenanceReport:
    artifact = Artifact("maintenance-report", "Maintenance report", text=as_text(report))
    publish(context.workspace, Outcome(_summary(report), artifacts=[artifact]))
    return report


def _summary(report: MaintenanceReport) -> str:
    return f"{len(report.workspaces)} workspaces were looked after."


def _task(context: Context, store: LessonStore, earlier: StoreReport | None) -> StoreReport:
    name = "library" if store.is_library else f"workspace:{store.workspace.root.name}"
    reports: list[StoreReport] = []

    def attempt() -> State[Any]:
        reports.append(report := masked(store.workspace, maintain_store(context, store, earlier)))
        return (Failed if report.status == "failed" else Completed)(message=report.summary)

    context.raise_if_stopped()
    context.progress(f"{name}: running")
    task = Task(
        attempt,
        name=name.partition(":")[0],
        task_run_name=lambda: one_line(name),
        cache_policy=NO_CACHE,
        persist_result=False,
    )
    task(return_state=True)
    if not reports:
        raise CancelledError
    return reports[0]

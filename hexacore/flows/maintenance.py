"""The maintenance flow: one task for each workspace of this machine, and one for the library of lessons.

`hexacore maintain` runs it now, and the engine runs this module as a process each night. Prefect is imported
inside the functions, because it may be loaded only once the engine is up and `load_prefect` has isolated it.
"""

import sys
from collections.abc import Callable
from dataclasses import replace
from typing import Any
from uuid import UUID

from hexacore.flows.engine import state
from hexacore.flows.engine.connection import Connection
from hexacore.flows.engine.control import connected
from hexacore.flows.engine.launch import load_prefect
from hexacore.flows.engine.schedule import read_schedule
from hexacore.memory.lessons.store import LessonStore, library
from hexacore.memory.maintenance import as_text, last_report, maintain_store, report_path, save_report
from hexacore.memory.workspaces import known_workspaces
from hexacore.models.base import now
from hexacore.models.errors import CancelledError, explain
from hexacore.models.maintenance import MaintenanceReport, StoreReport
from hexacore.parsers.markdown import one_line
from hexacore.tasks.steps import Artifact, Outcome
from hexacore.workspace import user_env
from hexacore.workspace.context import Context
from hexacore.workspace.locks import locked
from hexacore.workspace.masking import masked
from hexacore.workspace.paths import Workspace
from hexacore.workspace.private_state import roots_with_state


def maintain(progress: Callable[[str], None]) -> MaintenanceReport:
    """Run the flow now, starting the engine if need be."""
    context = Context(Workspace(user_env.home()), progress=progress)
    with connected(context) as connection:
        return _run_flow(context, connection, None)


def maintain_all(context: Context, ui_url: str) -> MaintenanceReport:
    """Maintain every workspace of this machine and the library, and save the report. This is the flow."""
    report_path().parent.mkdir(parents=True, exist_ok=True)
    with locked(report_path().with_suffix(".lock"), context.raise_if_stopped):
        last = last_report()
        previous = {entry.root: entry for entry in last.workspaces} if last else {}
        known, problems = known_workspaces()
        roots = sorted({*known, *roots_with_state()})
        store = library()
        report = MaintenanceReport(
            at=now(),
            ui_url=ui_url,
            workspaces=[
                _run_task(context, LessonStore(Workspace(root)), previous.get(str(root))) for root in roots
            ],
            library=_run_task(context, store, last.library if last else None) if store else None,
            problems=[*problems, *filter(None, [read_schedule()[1]])],
        )
        save_report(report)
    _publish_report(context, report)
    return report


def maintain_workspace(context: Context, name: str, ui_url: str) -> MaintenanceReport:
    """Maintain the context's workspace alone, from within a flow. The report calls it `name`."""
    entry = _run_task(context, LessonStore(context.workspace), None).model_copy(update={"root": name})
    report = MaintenanceReport(at=now(), ui_url=ui_url, workspaces=[entry], library=None, problems=[])
    _publish_report(context, report)
    return report


def _run_task(context: Context, store: LessonStore, previous: StoreReport | None) -> StoreReport:
    """Maintain one store of lessons as a Prefect task."""
    from prefect import State, Task
    from prefect.cache_policies import NO_CACHE
    from prefect.states import Completed, Failed

    kind = "library" if store.is_library else "workspace"
    name = kind if store.is_library else f"{kind}:{store.workspace.root.name}"
    reports: list[StoreReport] = []

    def attempt() -> State[Any]:
        reports.append(report := masked(store.workspace, maintain_store(context, store, previous)))
        return (Failed if report.status == "failed" else Completed)(message=report.summary)

    context.raise_if_stopped()
    context.progress(f"{name}: running")
    task = Task(
        attempt, name=kind, task_run_name=lambda: one_line(name), cache_policy=NO_CACHE, persist_result=False
    )
    task(return_state=True)
    if not reports:
        raise CancelledError
    return reports[0]


def _publish_report(context: Context, report: MaintenanceReport) -> None:
    from hexacore.flows.engine.reporting import publish

    artifact = Artifact("maintenance-report", "Maintenance report", text=as_text(report))
    publish(context.workspace, Outcome(_summary(report), artifacts=[artifact]))


def _summary(report: MaintenanceReport) -> str:
    return f"{len(report.workspaces)} workspaces were looked after."


def _run_flow(context: Context, connection: Connection, scheduled: UUID | None) -> MaintenanceReport:
    """Run `maintain_all` as a flow run: the `scheduled` one, or else a new one."""
    load_prefect()
    from prefect import Flow, State
    from prefect.exceptions import Abort
    from prefect.flow_engine import run_flow_sync
    from prefect.states import Cancelled, Completed, Failed

    from hexacore.flows.engine.patches import unwatched
    from hexacore.flows.engine.reachability import refusal
    from hexacore.flows.engine.reporting import Heading, client_of, create_flow_run, is_asked_to_stop

    heading = Heading("maintenance", "Maintenance", {})
    ended: list[MaintenanceReport | Exception] = []

    def body() -> State[Any]:
        listening = replace(context, cancelled=lambda: is_asked_to_stop(client, flow_run.id))
        try:
            ended.append(report := maintain_all(listening, connection.run_url(str(flow_run.id))))
        except Exception as error:
            ended.append(error)
            message = masked(context.workspace, explain(error))
            return (Cancelled if isinstance(error, CancelledError) else Failed)(message=message)
        report.problems += filter(None, [connection.notice])
        return Completed(message=_summary(report)) if report.green else Failed(message="See the report.")

    try:
        with client_of(connection) as client:
            flow_run = client.read_flow_run(scheduled) if scheduled else create_flow_run(client, heading)
            connection.note_flow_run(str(flow_run.id))
            flow = Flow(body, name=heading.name, persist_result=False)
            run_flow_sync(flow, unwatched(flow_run), {}, return_type="state")
    except (Exception, Abort) as error:
        if not ended:  # Otherwise the work is done, and only its page is incomplete.
            raise refusal(connection, error) from None
    if isinstance(outcome := ended[0] if ended else CancelledError(), Exception):
        raise outcome
    return outcome


if __name__ == "__main__" and (engine := state.read_record()):
    connection = Connection(engine.url, state.credentials())
    _run_flow(Context(Workspace(user_env.home())), connection, UUID(sys.argv[1]))

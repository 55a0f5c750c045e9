"""`hexacore deploy`: a pool, its deployments, and the automations that notice a dead worker.

Import this only within `team_server`.
"""

from contextlib import suppress
from datetime import timedelta
from typing import Any
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import DeploymentUpdate, WorkPoolCreate
from prefect.events.schemas.automations import AutomationCore
from prefect.exceptions import ObjectAlreadyExists, ObjectNotFound
from prefect.workers.process import ProcessWorker

from hexacore import __version__
from hexacore.flows.team.access import DEPLOYMENT_PREFIX, PULSE_EVENT, TAG
from hexacore.models.submissions import SUBMISSIONS, Deployed, Submission

_ENDS = [f"prefect.flow-run.{name}" for name in ("Completed", "Failed", "Cancelled", "Crashed")]
# A run that is starting has no pulse yet, and a container's image may have to be pulled.
_START_FACTOR = 5


def deploy(client: SyncPrefectClient, pool: str, crash_after: float) -> Deployed:
    created = _create_pool(client, pool)
    name = DEPLOYMENT_PREFIX + pool
    deployments = [_register(client, kind, name, pool) for kind in SUBMISSIONS.values()]
    for kind, after, seconds in (
        ("silent", PULSE_EVENT, crash_after),
        ("unstarted", "prefect.flow-run.Pending", _START_FACTOR * crash_after),
    ):
        _save(client, _watchdog(f"HexaCore: {kind} runs on {pool}", deployments, after, seconds))
    return Deployed(
        pool=pool,
        pool_created=created,
        deployments=[f"{flow}/{name}" for flow in SUBMISSIONS],
        next_actions=[
            "On each worker, with hexacore on PATH and PREFECT_API_URL set, "
            f"run `prefect worker start --pool {pool} --limit 1`."
        ],
    )


def form_of(kind: type[Submission]) -> dict[str, Any]:
    """In the dialect of the UI's Run form, which orders its fields by `position`."""
    schema = kind.model_json_schema(ref_template="#/definitions/{model}")
    for position, field in enumerate(schema["properties"].values()):
        field["position"] = position
    definitions = schema.pop("$defs", {})
    return schema | {"title": "Parameters", "definitions": definitions}


def _create_pool(client: SyncPrefectClient, name: str) -> bool:
    with suppress(ObjectNotFound):
        client.read_work_pool(name)
        return False
    template = ProcessWorker.get_default_base_job_template()
    with suppress(ObjectAlreadyExists):
        client.create_work_pool(WorkPoolCreate(name=name, type="process", base_job_template=template))
        return True
    return False


def _register(client: SyncPrefectClient, kind: type[Submission], name: str, pool: str) -> UUID:
    """Schedules, limits, defaults and job variables that the team has added stay."""
    ours: dict[str, Any] = {
        "version": __version__,
        "description": kind.__doc__,
        "entrypoint": "hexacore.flows.team.entry.misconfigured",
        "parameter_openapi_schema": form_of(kind),
        "enforce_parameter_schema": True,
    }
    # Prefect's own command would import Prefect before it is set apart from the clone, and thrice over.
    command = {"command": f"hexacore work {kind.flow}"}
    try:
        present = client.read_deployment_by_name(f"{kind.flow}/{name}")
    except ObjectNotFound:
        flow = client.create_flow_from_name(kind.flow)
        return client.create_deployment(
            flow, name, work_pool_name=pool, tags=[TAG], job_variables=command, **ours
        )
    update = DeploymentUpdate(
        work_pool_name=pool,
        tags=sorted({*present.tags, TAG}),
        job_variables=command | present.job_variables,
        **ours,
    )
    client.update_deployment(present.id, update)
    return present.id


def _watchdog(name: str, deployments: list[UUID], after: str, seconds: float) -> AutomationCore:
    """The change of state is not forced, so the server refuses it for a run that has ended."""
    trigger = {
        "type": "event",
        "posture": "Proactive",
        "match": {"prefect.resource.id": "prefect.flow-run.*"},
        "match_related": {
            "prefect.resource.role": "deployment",
            "prefect.resource.id": [f"prefect.deployment.{one}" for one in deployments],
        },
        "for_each": ["prefect.resource.id"],
        "after": [after],
        "expect": [PULSE_EVENT, *_ENDS],
        "within": timedelta(seconds=seconds),
    }
    message = f"Its worker gave no sign of life for {seconds:g} s."
    action = {"type": "change-flow-run-state", "state": "CRASHED", "message": message}
    return AutomationCore.model_validate(
        {"name": name, "description": "Kept by `hexacore deploy`.", "trigger": trigger, "actions": [action]}
    )


def _save(client: SyncPrefectClient, automation: AutomationCore) -> None:
    present = next(iter(client.read_automations_by_name(automation.name)), None)
    if present is None:
        client.create_automation(automation)
    # An update forgets the runs that are being watched.
    elif not present.enabled or _essence(present) != _essence(automation):
        client.update_automation(present.id, automation)


def _essence(automation: AutomationCore) -> dict[str, Any]:
    return automation.trigger.model_dump(exclude={"id"})

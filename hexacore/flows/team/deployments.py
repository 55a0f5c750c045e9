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
from hexacore.flows.team.access import DEPLOYMENT_PREFIX, HEARTBEAT_EVENT, TAG
from hexacore.models.submissions import SUBMISSIONS, Deployed, Submission

_END_EVENTS = [f"prefect.flow-run.{name}" for name in ("Completed", "Failed", "Cancelled", "Crashed")]
# A run that is starting has no heartbeat yet, and a container's image may have to be pulled.
_START_FACTOR = 5


def deploy(client: SyncPrefectClient, pool: str, crash_after: float) -> Deployed:
    """Create or update the pool's deployments. A run that is silent for `crash_after` seconds crashes."""
    created = _create_pool(client, pool)
    name = DEPLOYMENT_PREFIX + pool
    deployments = [_register(client, kind, name, pool) for kind in SUBMISSIONS.values()]
    for kind, after, seconds in (
        ("silent", HEARTBEAT_EVENT, crash_after),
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


def _form_schema(kind: type[Submission]) -> dict[str, Any]:
    """Return the parameters' schema for the UI's Run form, which orders its fields by `position`."""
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
    """Create or update a deployment, keeping the team's schedules, limits, defaults and job variables."""
    ours: dict[str, Any] = {
        "version": __version__,
        "description": kind.__doc__,
        "entrypoint": "hexacore.flows.team.entry.misconfigured",
        "parameter_openapi_schema": _form_schema(kind),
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
    """Return an automation that marks a run as crashed if it is silent for `seconds` after an event.

    The change of state is not forced, so the server refuses it for a run that has ended.
    """
    trigger = {
        "type": "event",
        "posture": "Proactive",
        "match": {"prefect.resource.id": "prefect.flow-run.*"},
        "match_related": {
            "prefect.resource.role": "deployment",
            "prefect.resource.id": [f"prefect.deployment.{id}" for id in deployments],
        },
        "for_each": ["prefect.resource.id"],
        "after": [after],
        "expect": [HEARTBEAT_EVENT, *_END_EVENTS],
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
    elif not present.enabled or _trigger_without_id(present) != _trigger_without_id(automation):
        client.update_automation(present.id, automation)


def _trigger_without_id(automation: AutomationCore) -> dict[str, Any]:
    return automation.trigger.model_dump(exclude={"id"})

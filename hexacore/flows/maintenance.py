"""Starting the maintenance flow: now for `hexacore maintain`, or as the process of a scheduled run."""

import sys
from collections.abc import Callable
from uuid import UUID

from hexacore.flows.engine import state
from hexacore.flows.engine.connection import Connection
from hexacore.flows.engine.control import connected
from hexacore.flows.engine.launch import load_prefect
from hexacore.models.maintenance import MaintenanceReport
from hexacore.workspace import user_env
from hexacore.workspace.context import Context
from hexacore.workspace.paths import Workspace


def maintain(progress: Callable[[str], None]) -> MaintenanceReport:
    context = Context(Workspace(user_env.home()), progress=progress)
    with connected(context) as connection:
        return _run(context, connection, None)


def _run(context: Context, connection: Connection, scheduled: UUID | None) -> MaintenanceReport:
    load_prefect()
    from hexacore.flows.maintenance_flow import run_flow

    return run_flow(context, connection, scheduled)


if __name__ == "__main__" and (engine := state.read_record()):
    _run(Context(Workspace(user_env.home())), Connection(engine.url, state.credentials()), UUID(sys.argv[1]))

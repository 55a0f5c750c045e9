"""The commands `mcp`, which starts the server, `doctor` and `stacks`."""

import argparse
import gc
import json
import sys

from hexacore.cli.command import CliCommand, option
from hexacore.cli.session import FINE, Session
from hexacore.models.errors import NotAProjectError
from hexacore.server.settings import ServerSettings
from hexacore.tools.spec import TOOLSETS
from hexacore.tools.workspaces import WorkspaceOptions


def _mcp(session: Session, parsed: argparse.Namespace) -> int:
    toolsets = tuple(name.strip().lower() for name in parsed.toolsets.split(","))
    settings = ServerSettings(
        WorkspaceOptions(session.workspace_flag, session.registry_flag, parsed.read_only), toolsets
    )
    if parsed.capabilities:
        print(json.dumps(settings.capabilities(), indent=2))
    else:
        # Importing the SDK makes no garbage, and looking for some only slows the start.
        gc.disable()
        from hexacore.server.app import HexaCoreServer

        gc.freeze()
        gc.enable()
        HexaCoreServer(settings).run_stdio()
    return FINE


def _doctor(session: Session, _parsed: argparse.Namespace) -> int:
    from hexacore.flows.engine.control import status
    from hexacore.setup.doctor import examine

    try:
        context = session.context
    except NotAProjectError:  # Right after installing, people run it in their home folder.
        context = None
    return session.show(examine(context, status().to_json()))


def _stacks(session: Session, parsed: argparse.Namespace) -> int:
    import yaml

    from hexacore.workspace.projects import detect_projects
    from hexacore.workspace.stacks import load_catalog
    from hexacore.workspace.stacks_schema import stacks_schema

    if parsed.schema:
        print(json.dumps(stacks_schema(), indent=2))
        return FINE
    workspace = session.context.workspace
    catalog = load_catalog(workspace)
    names = [catalog.name_of(parsed.stack)] if parsed.stack else list(catalog.stacks)
    # A project that has commands of its own and no stack shows under `projects` alone.
    names = [name for name in names if name in catalog.stacks]
    merged = {
        "stacks": {name: catalog.stacks[name].model_dump(mode="json", exclude_unset=True) for name in names},
        "projects": catalog.projects,
        "detected": [{"stack": project.stack, "dir": project.dir} for project in detect_projects(workspace)],
    }
    text = json.dumps(merged, indent=2)
    if session.readable:
        yaml.safe_dump(json.loads(text), sys.stdout, sort_keys=False, default_flow_style=None, width=110)
    else:
        print(text)
    return FINE


COMMANDS = (
    CliCommand(
        "mcp",
        "Serve the tools over MCP.",
        _mcp,
        [
            option("--read-only", action="store_true", help="Run no project code and write nothing."),
            option(
                "--toolsets", default=",".join(TOOLSETS), metavar="A,B", help="Offer only these toolsets."
            ),
            option("--transport", choices=("stdio",), default="stdio"),
            option("--capabilities", action="store_true", help="Print what would be offered, and exit."),
        ],
    ),
    CliCommand("doctor", "Say what is installed, what is missing and how to get it.", _doctor),
    CliCommand(
        "stacks",
        "Show the stacks, with this workspace's overrides merged in.",
        _stacks,
        [
            option("stack", nargs="?"),
            option("--schema", action="store_true", help="Print the JSON Schema of stacks.yaml."),
        ],
    ),
)

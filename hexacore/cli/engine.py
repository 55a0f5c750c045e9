"""The commands `engine` and `ui`, for the embedded Prefect server."""

import argparse
import os
import sys

from hexacore.cli.command import CliCommand, option
from hexacore.cli.session import Session
from hexacore.models.base import Result, optional
from hexacore.models.errors import HexaCoreError


class UiLink(Result):
    url: str
    opened: bool
    notice: str | None = optional()


def _engine(session: Session, parsed: argparse.Namespace) -> int:
    from hexacore.flows.engine import control

    if parsed.action == "start":
        return session.show(control.start(session.progress))
    return session.show(control.stop() if parsed.action == "stop" else control.status())


def _ui(session: Session, parsed: argparse.Namespace) -> int:
    import webbrowser

    from hexacore.flows.engine import control
    from hexacore.flows.engine.connection import external_connection
    from hexacore.workspace.runs import read_run

    page = ""
    if parsed.run_id:
        link = read_run(session.context.workspace, parsed.run_id).ui_url
        if link is None:
            raise HexaCoreError(f"Run {parsed.run_id} has no page: only flows report to the engine.")
        page = f"/flow-run/{link.rpartition('/')[2]}"
    if external := external_connection():
        url, notice = external.runs_url + page, None
    else:
        url, notice = control.login_link(session.progress, f"/v2/runs{page}")
    # A browser's own chatter must not land in the result.
    sys.stdout.flush()
    stdout = os.dup(1)
    os.dup2(2, 1)
    try:
        opened = not parsed.no_browser and webbrowser.open(url)
    finally:
        os.dup2(stdout, 1)
        os.close(stdout)
    return session.show(UiLink(url=url, opened=opened, notice=notice))


COMMANDS = (
    CliCommand(
        "ui",
        "Open the Prefect UI, signed in.",
        _ui,
        [
            option("run_id", nargs="?", metavar="run", help="Land on this run's page."),
            option(
                "--no-browser", action="store_true", help="Only print the link. It works once, for a minute."
            ),
        ],
    ),
    CliCommand(
        "engine",
        "Start the engine and keep it up, stop it, or show its state.",
        _engine,
        [option("action", choices=("start", "stop", "status"))],
    ),
)

"""The commands for a team's work pool: `deploy`, `submit` and `work`."""

import argparse
import json
import math
import os
import re
from typing import Any

from hexacore.cli.command import CliCommand, option
from hexacore.cli.session import FINE, Session
from hexacore.models.errors import HexaCoreError
from hexacore.workspace import user_env

_FLOWS = {"orchestrate": "orchestrate_task", "fix": "auto_fix", "maintain": "maintenance"}
_LISTS = ("slices", "qaChecks", "checks")


def _deploy(session: Session, parsed: argparse.Namespace) -> int:
    from hexacore.flows.team.access import team_server

    if not re.fullmatch(r"(?!(?i:prefect))\w[\w.-]{0,99}", parsed.pool):
        raise HexaCoreError("--pool: use up to 100 letters, digits and `._-`, not starting with `prefect`.")
    if not 15 <= parsed.crash_after <= 86_400:
        raise HexaCoreError("--crash-after: give between 15 and 86400 seconds.")
    with team_server() as (_, client):
        from hexacore.flows.team.deployments import deploy

        deployed = deploy(client, parsed.pool, parsed.crash_after)
    return session.show(deployed)


def _submit(session: Session, parsed: argparse.Namespace) -> int:
    from hexacore.flows.team.access import parse, team_server

    submission = parse(_FLOWS[parsed.command.name], _parameters(parsed))
    context = session.anywhere
    with team_server() as (connection, client):
        from hexacore.flows.team.following import Follower, submit

        run_id = submit(client, context.workspace, submission, parsed.pool)
        session.progress(f"Submitted as {run_id}")
        status = Follower(context, connection, client, run_id).wait(parsed.wait)
    return session.show(status)


def _parameters(parsed: argparse.Namespace) -> dict[str, Any]:
    from hexacore.models.submissions import SUBMISSIONS

    names = [field.alias for field in SUBMISSIONS[_FLOWS[parsed.command.name]].model_fields.values()]
    given = {name: value for name, value in vars(parsed).items() if name in names and value is not None}
    given |= {name: _as_list(name, given[name]) for name in _LISTS if name in given}
    # A worker stands in another folder.
    if given["repository"] and os.path.isdir(folder := user_env.directory() / given["repository"]):
        given["repository"] = os.path.abspath(folder)
    return given


def _as_list(name: str, text: str) -> Any:
    try:
        return (
            json.loads(text) if text.lstrip().startswith("[") else [item.strip() for item in text.split(",")]
        )
    except (ValueError, RecursionError) as error:
        raise HexaCoreError(f"{name}: not a JSON list: {error}.") from None


def _work(session: Session, parsed: argparse.Namespace) -> int:
    from hexacore.flows.team.worker import work

    work(parsed.flow, session.anywhere.cancelled)
    return FINE


_POOL_AND_WAIT = [
    option("--pool", metavar="NAME", help="Needed if there are several."),
    option(
        "--wait",
        nargs="?",
        type=float,
        default=0,
        const=math.inf,
        metavar="SECONDS",
        help="Wait for the run to end, or at most this long.",
    ),
]
_BRANCH = option("--branch", metavar="NAME", help="The new branch (default: hexacore/<task>-<run>).")
_CHECKS = "Such as test, typecheck, lint or build."
_FOLDER = "The project's folder, if the repository has several."

_TASKS = [
    CliCommand(
        "orchestrate",
        "Add slices end to end.",
        _submit,
        [
            option("targetStack", metavar="stack", help="One that `hexacore stacks` lists."),
            option("slices", metavar="a,b", help="The slices to add: names, or a JSON list."),
            option("--description", metavar="TEXT", help="What the slices are for. It selects the rules."),
            option("--targetDir", "--target-dir", metavar="DIR", help=_FOLDER),
            option("--checks", dest="qaChecks", metavar="A,B", help=_CHECKS),
            option(
                "--overwrite", action="store_const", const=True, help="Replace the slices' existing files."
            ),
            option(
                "--noFix",
                "--no-fix",
                dest="autoFix",
                action="store_const",
                const=False,
                help="Leave a red check red.",
            ),
            _BRANCH,
            *_POOL_AND_WAIT,
        ],
    ),
    CliCommand(
        "fix",
        "Repair red checks.",
        _submit,
        [
            option("stack", nargs="?", help="Leave out if the repository has one stack."),
            option("--checks", metavar="A,B", help=_CHECKS),
            option("--cwd", metavar="DIR", help=_FOLDER),
            option("--maxAttempts", "--max-attempts", metavar="N", help="3 unless stacks.yaml says."),
            _BRANCH,
            *_POOL_AND_WAIT,
        ],
    ),
    CliCommand("maintain", "Review the repository's lessons. Nothing is pushed.", _submit, _POOL_AND_WAIT),
]

COMMANDS = (
    CliCommand(
        "deploy",
        "Register the flows on a work pool of the team's server.",
        _deploy,
        [
            option(
                "--pool", required=True, metavar="NAME", help="A process pool is created if it is missing."
            ),
            option(
                "--crash-after",
                type=float,
                default=90,
                metavar="SECONDS",
                help="A run that is silent for this long has crashed (default: 90).",
            ),
        ],
    ),
    CliCommand(
        "submit",
        "Have a worker clone a repository, do a task and push the result as a new branch.",
        _submit,
        [
            option("repository", metavar="url", help="The git URL, without credentials."),
            option("ref", help="The branch, tag or commit to start from."),
        ],
        _TASKS,
    ),
    CliCommand(
        "work",
        "Carry out one submitted run. Workers call this.",
        _work,
        [option("flow", choices=list(_FLOWS.values()))],
    ),
)

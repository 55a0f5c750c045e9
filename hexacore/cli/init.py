"""The command `init`, with its proposal as a person reads it, and `hook`, which the installed hooks call."""

import argparse
import json
import os
import signal
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from hexacore.cli.command import CliCommand, option
from hexacore.cli.session import FINE, Session
from hexacore.cli.terminal import printable
from hexacore.models.errors import HexaCoreError, explain
from hexacore.setup.hooks import DEFAULT_BUDGET_SECONDS
from hexacore.tools.catalog import settle_interrupted_change
from hexacore.workspace.context import take_recovery_notes

if TYPE_CHECKING:
    from hexacore.setup.init.proposal import InitResult, Proposal

# Under the limit that `init` gives these hooks, so that they end by themselves.
_QUICK_HOOK_SECONDS = 25
_BASELINES = {
    "proposed": "today's violations and failing tests will be recorded, so that only new ones count",
    "written": "today's violations and failing tests are recorded",
    "kept": "the one that is there stays",
    "none": "none",
}


def _init(session: Session, parsed: argparse.Namespace) -> int:
    from hexacore.setup.init.proposal import InitOptions, apply, propose

    clients = tuple(dict.fromkeys(parsed.client or ["claude"] * parsed.hooks))
    if parsed.hooks and "claude" not in clients:
        raise HexaCoreError("The hooks are Claude Code's; add --client claude, or leave --hooks out.")
    proposal = propose(session.context, InitOptions(clients, parsed.hooks, parsed.local, parsed.baseline))
    if parsed.yes or proposal.is_empty:
        return _show_result(session, apply(session.context, proposal))
    if not (sys.stdin.isatty() and session.readable):
        proposal.result.next_actions.append("Nothing was written; add --yes to accept this proposal.")
        return _show_result(session, proposal.result)
    _show_proposal(proposal.result)
    if not _confirmed(proposal):
        print("Nothing was written.")
        return FINE
    _show_files_and_advice(apply(session.context, proposal), already_shown=proposal.result.next_actions)
    return FINE


def _show_result(session: Session, result: "InitResult") -> int:
    if not session.readable:
        return session.show(result)
    _show_proposal(result)
    return FINE


def _show_proposal(result: "InitResult") -> None:
    lines = []
    for project in result.projects:
        lines.append(f"Project {project.dir}: {', '.join(filter(None, (project.stack, project.manager)))}")
        for check in result.checks:
            if (check.dir, check.stack) == (project.dir, project.stack):
                missing = " (missing)" if check.status == "missing" else ""
                lines.append(f"  {check.check:<10}{_shortened(check.command or '')}{missing}")
    lines += [f"Not a project: {folder.dir} is {folder.reason}" for folder in result.left_out]
    lines.append(f"Layout: {', '.join(result.layout or ['the usual one of each stack'])}")
    lines.append(f"Baseline: {_BASELINES[result.baseline]}")
    if result.local:
        lines.append("Local: git is told to ignore all this, in .git/info/exclude")
    _print_lines([*lines, ""])
    _show_files_and_advice(result, already_shown=[])


def _show_files_and_advice(result: "InitResult", already_shown: list[str]) -> None:
    for file in result.files:
        _print_lines(
            [f"{file.action} {file.path}", *(f"    {line}" for line in (file.content or "").splitlines())]
        )
    _print_lines(f"→ {action}" for action in result.next_actions if action not in already_shown)


def _shortened(command: str) -> str:
    """Cut a long command at a word. `doctor` shows the whole of it."""
    return command if len(command) <= 90 else command[:88].rpartition(" ")[0] + " …"


def _print_lines(lines: Iterable[str]) -> None:
    for line in lines:
        print(printable(line))


def _confirmed(proposal: "Proposal") -> bool:
    baseline = ", and run the tests for the baseline" if proposal.result.baseline == "proposed" else ""
    # The session's own handler only asks work to stop, which would leave the question waiting.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return input(f"Write this{baseline}? [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        return False
    finally:
        signal.signal(signal.SIGINT, handler)


def _hook(session: Session, parsed: argparse.Namespace) -> int:
    """Answer a hook, and always exit with 0: with 2, Claude Code would refuse a prompt, or never stop."""
    try:
        reply = _hook_reply(session, parsed)
    except Exception as error:
        outcome = "the work is unverified" if parsed.event == "stop" else f"the {parsed.event} hook failed"
        reply = {"systemMessage": f"HexaCore: {outcome}. {explain(error)}"}
    if notes := take_recovery_notes():
        reply = reply or {}
        reply["systemMessage"] = " ".join([reply.get("systemMessage", "HexaCore:"), *notes])
    if reply:
        print(json.dumps(session.masked(reply)))
    return FINE


def _hook_reply(session: Session, parsed: argparse.Namespace) -> dict[str, Any] | None:
    from hexacore.setup import hooks

    event = None
    with suppress(ValueError):
        event = None if sys.stdin.isatty() else json.loads(sys.stdin.buffer.read())
    if not isinstance(event, dict):
        raise HexaCoreError("Its input must be the JSON object that Claude Code sends.")
    if not any(map(os.environ.get, ("HEXACORE_WORKSPACE", "CLAUDE_PROJECT_DIR"))):
        session.workspace_flag = session.workspace_flag or hooks.find_workspace(event)
    context = session.context.within(parsed.budget if parsed.event == "stop" else _QUICK_HOOK_SECONDS)
    context.workspace.check_format()
    settle_interrupted_change(context)
    return hooks.HANDLERS[parsed.event](context, event)


COMMANDS = (
    CliCommand(
        "init",
        "Propose settings for this repository, and write them once you agree.",
        _init,
        [
            option(
                "--client",
                action="append",
                type=str.lower,
                choices=("claude", "cursor", "vscode", "codex"),
                help="Register the server in this client's project settings. Repeatable.",
            ),
            option(
                "--hooks", action="store_true", help="Add Claude Code's hooks: brief, checkpoint, verify."
            ),
            option("--local", action="store_true", help="For this clone only: leave `git status` clean."),
            option("--no-baseline", dest="baseline", action="store_false", help="Run no tests now."),
            option("--yes", "-y", action="store_true", help="Accept the proposal without asking."),
        ],
    ),
    CliCommand(
        "hook",
        "Answer one of Claude Code's hooks, as `init --hooks` sets them up.",
        _hook,
        [
            option("event", choices=("session-start", "prompt", "stop")),
            option(
                "--budget",
                type=float,
                default=DEFAULT_BUDGET_SECONDS,
                metavar="SECONDS",
                help=f"For stop: the time that the tests may take (default: {DEFAULT_BUDGET_SECONDS}).",
            ),
        ],
    ),
)

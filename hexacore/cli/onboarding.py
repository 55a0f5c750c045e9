"""`init` and its hooks."""

import argparse
import json
import os
import signal
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from hexacore.cli.command import Command, option
from hexacore.cli.session import FINE, Session
from hexacore.models.errors import HexaCoreError, explain
from hexacore.setup.hooks import DEFAULT_BUDGET_SECONDS
from hexacore.tools.catalog import settle_interrupted_change
from hexacore.workspace.context import take_recovery_notes

if TYPE_CHECKING:
    from hexacore.setup.init.proposal import Proposal

# Under the limit that `init` gives these hooks, so that they end by themselves.
_QUICK_HOOK_SECONDS = 25


def _init(session: Session, parsed: argparse.Namespace) -> int:
    from hexacore.setup.init.proposal import InitOptions, apply, propose

    clients = tuple(dict.fromkeys(parsed.client or ["claude"] * parsed.hooks))
    if parsed.hooks and "claude" not in clients:
        raise HexaCoreError("The hooks are Claude Code's; add --client claude, or leave --hooks out.")
    proposal = propose(session.context, InitOptions(clients, parsed.hooks, parsed.local, parsed.baseline))
    if parsed.yes or proposal.is_empty:
        return _show(session, apply(session.context, proposal))
    if not (sys.stdin.isatty() and session.readable):
        proposal.result.next_actions.append("Nothing was written; add --yes to accept this proposal.")
        return _show(session, proposal.result)
    _show(session, proposal.result)
    if not _confirmed(proposal):
        print("Nothing was written.")
        return FINE
    from hexacore.cli.init_view import show_outcome

    show_outcome(apply(session.context, proposal), already_said=proposal.result.next_actions)
    return FINE


def _show(session: Session, result: Any) -> int:
    if not session.readable:
        return session.show(result)
    from hexacore.cli.init_view import show_proposal

    show_proposal(result)
    return FINE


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
    """Whatever goes wrong, the exit code is 0: with 2, Claude Code would refuse a prompt, or never stop."""
    try:
        reply = _answer(session, parsed)
    except Exception as error:
        outcome = "the work is unverified" if parsed.event == "stop" else f"the {parsed.event} hook failed"
        reply = {"systemMessage": f"HexaCore: {outcome}. {explain(error)}"}
    if notes := take_recovery_notes():
        reply = reply or {}
        reply["systemMessage"] = " ".join([reply.get("systemMessage", "HexaCore:"), *notes])
    if reply:
        print(json.dumps(session.masked(reply)))
    return FINE


def _answer(session: Session, parsed: argparse.Namespace) -> dict[str, Any] | None:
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
    Command(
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
    Command(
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

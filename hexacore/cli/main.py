"""The programs `hexacore` and `hexacore-agent`: parsing the command line and running its command.

It uses argparse, because the server's start-up budget has no room for a CLI framework.
"""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from hexacore import __version__
from hexacore.cli import audit, engine, init, memory, registry, setup, team, tools, verify
from hexacore.cli.command import add_commands
from hexacore.cli.session import ERROR, Session
from hexacore.cli.terminal import in_commands
from hexacore.models.errors import HexaCoreError, explain

_GROUPS = (init, tools, verify, audit, memory, registry, engine, team, setup)
COMMANDS = tuple(command for group in _GROUPS for command in group.COMMANDS)


class _ArgumentParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        # argparse would exit with 2, which here means "ran and is not green".
        raise HexaCoreError(f"{message}; see `{self.prog} --help`.")


def _parser() -> argparse.ArgumentParser:
    shared = _ArgumentParser(add_help=False, argument_default=argparse.SUPPRESS)
    shared.add_argument("--workspace", metavar="DIR", help="The folder to work in (default: this one).")
    shared.add_argument("--registry", metavar="DIR", help="The registry of projects, if not the usual one.")
    shared.add_argument("--json", action="store_true", help="Print JSON at a terminal too.")
    parser = _ArgumentParser(
        prog="hexacore",
        description="Makes a coding agent's work compliant, verified, reversible and remembered.",
        epilog="Exit codes: 0 fine, 1 an error, 2 it ran and is not green.",
        parents=[shared],
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"hexacore {__version__}")
    add_commands(parser, COMMANDS, shared)
    return parser


def run(argv: Sequence[str]) -> int:
    """Run one command and return its exit code. An error is printed as one line."""
    session = None
    try:
        parsed = _parser().parse_args(argv)
        flags = vars(parsed)
        session = Session(flags.get("workspace"), flags.get("json", False), flags.get("registry"))
        try:
            code: int = parsed.command.run(session, parsed)
        finally:
            session.print_recovery_notes()
        sys.stdout.flush()
    except BrokenPipeError:
        # `| head` has seen enough; without this Python complains again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return ERROR
    except KeyboardInterrupt:
        return ERROR
    except Exception as error:
        if os.environ.get("HEXACORE_DEBUG"):
            raise
        message = session.masked(explain(error)) if session else explain(error)
        print(f"error: {in_commands(message) if sys.stderr.isatty() else message}", file=sys.stderr)
        return ERROR
    return code


def main() -> NoReturn:
    # On Windows a pipe gets the locale's code page, which lacks a plan's marks and most people's letters.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)
    sys.exit(run(sys.argv[1:]))


def agent() -> NoReturn:
    """Run `hexacore-agent`, which is `hexacore mcp`."""
    sys.exit(run(["mcp", *sys.argv[1:]]))

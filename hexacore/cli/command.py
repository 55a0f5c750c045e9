"""How a command of the command line is declared, and how one is made from a tool."""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from hexacore.cli.session import Session
from hexacore.tools.spec import Tool


@dataclass(frozen=True)
class Option:
    flags: tuple[str, ...]
    settings: dict[str, Any]


def option(*flags: str, **settings: Any) -> Option:
    """Declare an option, with the arguments of argparse's `add_argument`."""
    return Option(flags, settings)


@dataclass(frozen=True)
class CliCommand:
    name: str
    help: str
    run: Callable[[Session, argparse.Namespace], int]
    options: list[Option] = field(default_factory=list)
    subcommands: "list[CliCommand]" = field(default_factory=list)
    """Its subcommands, one of which must follow its name."""


def add_commands(
    parser: argparse.ArgumentParser, commands: Sequence[CliCommand], shared: argparse.ArgumentParser
) -> None:
    choices = parser.add_subparsers(metavar="COMMAND", required=True)
    for command in commands:
        subparser = choices.add_parser(
            command.name, help=command.help, description=command.help, parents=[shared], allow_abbrev=False
        )
        subparser.set_defaults(command=command)
        for declared in command.options:
            subparser.add_argument(*declared.flags, **declared.settings)
        if command.subcommands:
            add_commands(subparser, command.subcommands, shared)


def tool_command(name: str, summary: str, tool: Tool, *options: Option) -> CliCommand:
    """Make a command that calls `tool`. Each option is the tool's argument of the same name."""

    def run(session: Session, parsed: argparse.Namespace) -> int:
        return session.show(session.call(tool, arguments_for(tool, parsed)))

    return CliCommand(name, summary, run, with_help(tool, *options))


def with_help(tool: Tool, *options: Option) -> list[Option]:
    """Give each option that has no help text the description of the tool's argument."""
    described = []
    for declared in options:
        name = declared.settings.get("dest") or declared.flags[0].lstrip("-").replace("-", "_")
        argument = tool.arguments.model_fields.get(name)
        described.append(
            Option(declared.flags, {"help": argument and argument.description} | declared.settings)
        )
    return described


def arguments_for(tool: Tool, parsed: argparse.Namespace) -> dict[str, Any]:
    return {name: value for name, value in vars(parsed).items() if name in tool.arguments.model_fields}

"""The commands `registry init`, `list`, `show` and `validate`, which print JSON, YAML or a table."""

import argparse
import json
import sys
from dataclasses import replace
from typing import Any

from hexacore.cli.command import CliCommand, option
from hexacore.cli.session import FINE, Session, exit_code
from hexacore.cli.terminal import printable
from hexacore.models.base import Result
from hexacore.tools.registry import get_entity, list_entities

_COLUMNS = ("type", "id", "uid", "status", "due_date", "title")
_FORMAT = option("--format", choices=("json", "yaml"))
_FOLDER = option("folder", nargs="?", metavar="DIR", help="The same as --registry.")


def _init(session: Session, parsed: argparse.Namespace) -> int:
    from hexacore.memory.registry.edits import initialise
    from hexacore.memory.registry.location import named_registry

    if named := named_registry(parsed.folder or session.registry_flag):
        result = initialise(session.anywhere, named)
    else:
        result = initialise(session.context, session.context.workspace.state("registry"))
    return _show_result(session, parsed, result)


def _list(session: Session, parsed: argparse.Namespace) -> int:
    arguments = {"entity_type": parsed.type, "status": parsed.status, "tags": parsed.tag}
    return _show_result(session, parsed, session.call(list_entities, arguments))


def _show(session: Session, parsed: argparse.Namespace) -> int:
    from hexacore.memory.registry.index import read_index

    if not parsed.raw:
        return _show_result(session, parsed, session.call(get_entity, {"identifier": parsed.id}))
    index = read_index(session.anywhere.workspace)
    sys.stdout.buffer.write((index.root / index.find(parsed.id).file).read_bytes())
    return FINE


def _validate(session: Session, parsed: argparse.Namespace) -> int:
    from hexacore.memory.registry.index import read_index
    from hexacore.memory.registry.validation import validate

    session.registry_flag = parsed.folder or session.registry_flag
    return _show_result(session, parsed, validate(read_index(session.anywhere.workspace)))


def _show_result(session: Session, parsed: argparse.Namespace, result: Result) -> int:
    _print(result.to_json(), parsed.format or ("readable" if session.readable else "json"))
    return exit_code(result)


def _print(result: dict[str, Any], form: str) -> None:
    if form == "json":
        print(json.dumps(result, indent=2))
        return
    if form == "readable":
        result = {key: value for key, value in result.items() if key != "success" and value not in ([], None)}
    if form == "readable" and "count" in result:
        _print_table(result.get("entities", []))
        for sentence in result.get("damaged", ()):
            print(f"left out: {printable(sentence)}")
    else:
        _print_yaml(result)


def _print_yaml(result: dict[str, Any]) -> None:
    import yaml

    class Dumper(yaml.SafeDumper):
        def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
            return super().represent_scalar(tag, value, "|" if "\n" in value else style)

    yaml.dump(result, sys.stdout, Dumper, sort_keys=False, allow_unicode=True, width=1000)


def _print_table(entities: list[dict[str, Any]]) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(*_COLUMNS, box=None, pad_edge=False)
    for entity in entities:
        cells = (entity.get(key) or "" for key in _COLUMNS)
        table.add_row(*(Text(printable(" ".join(cell.split()))) for cell in cells))
    Console().print(table if entities else "No entities.")


_SUBCOMMANDS = [
    CliCommand("init", "Make a registry, by default in .hexagen/registry.", _init, [_FOLDER]),
    CliCommand(
        "list",
        "List entities.",
        _list,
        [
            option("type", nargs="?", help="program, project, mission or action."),
            option("--status", help="active, planned, on-hold, completed or cancelled."),
            option("--tag", action="append", help="Repeatable: an entity must have all."),
        ],
    ),
    CliCommand(
        "show",
        "Show an entity and its plans.",
        _show,
        [option("id", help="An id or uid."), option("--raw", action="store_true", help="Print its file.")],
    ),
    CliCommand("validate", "Check every file and link.", _validate, [_FOLDER]),
]

COMMANDS = (
    CliCommand(
        "registry",
        "Track programs, projects, missions and actions.",
        _list,
        subcommands=[replace(command, options=[*command.options, _FORMAT]) for command in _SUBCOMMANDS],
    ),
)

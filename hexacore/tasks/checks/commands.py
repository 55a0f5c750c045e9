"""Preparing a command from `stacks.yaml`, running it, and reading its log."""

import os
import re
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path

from hexacore.copies import ScratchCopy
from hexacore.copies.guards import add_guards
from hexacore.languages import all_languages, project_support
from hexacore.languages.base.project import Host, Invocation
from hexacore.models.checks import STANDARD_CHECKS, CheckName
from hexacore.models.stacks import Command
from hexacore.parsers.reports import REPORT_FORMATS
from hexacore.parsers.reports.base import without_colours
from hexacore.workspace.checkout import Checkout
from hexacore.workspace.context import Context
from hexacore.workspace.env_files import read_env_files
from hexacore.workspace.paths import Workspace, folders_up
from hexacore.workspace.processes import Finished, child_environment, run_process
from hexacore.workspace.projects import Project
from hexacore.workspace.stacks import PACKAGE_DIR

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_MAX_LINE_BYTES = 1 << 20
_TAIL_BYTES = 8_000
# Parsers read plain English, and no runner may wait for a keyboard.
_PLAIN_OUTPUT = {"NO_COLOR": "1", "TERM": "dumb", "LANGUAGE": "en", "DO_NOT_TRACK": "1"}
_FORCED_COLOUR = {"FORCE_COLOR", "CLICOLOR_FORCE"}.union(
    *(language.colour_variables for language in all_languages().values())
)


def check_kind(name: CheckName, command: Command) -> str:
    """Return what a language should prepare a check as. A `command` is left as it was typed."""
    if name in STANDARD_CHECKS:
        return name
    return "test" if REPORT_FORMATS[command.report].lists_tests else "command"


def build_invocation(
    workspace: Workspace,
    project: Project,
    check: str,
    argv: list[str],
    env: dict[str, str],
    variables: dict[str, list[str]],
    scope: str | Sequence[str] | None = None,
    *,
    context: Context | None = None,
    only_shown: bool = False,
    checkout: Checkout | None = None,
) -> Invocation:
    """Return the command as its language prepares it, with its placeholders filled in.

    Preparing it may run a program, which can be cancelled only through `context`. One that is
    `only_shown` is prepared without running or writing anything. `project` is the workspace's; the
    command is for its place in `checkout`, which by default is the workspace.
    """
    checkout = checkout or Checkout(workspace)
    variables = {
        "cache": [str(checkout.cache(project))],
        "support": [str(PACKAGE_DIR / "support")],
    } | variables
    env = _environment(checkout, project, env, variables)
    argv, project = list(map(checkout.from_workspace, argv)), checkout.project(project)
    scopes = (scope,) if isinstance(scope, str) else tuple(scope or ())
    host, context = Host(checkout.files, project), context or Context(workspace)
    invocation = Invocation(context, checkout, project, host, check, argv, env, scopes, variables, only_shown)
    project_support(project.settings.language).prepare(invocation)
    if isinstance(checkout, ScratchCopy):
        add_guards(checkout, invocation)
    invocation.argv = [word for argument in invocation.argv for word in _expand(argument, variables)]
    return invocation


def run_invocation(
    call: Invocation, log: Path, timeout: float, stdout: Path | None = None, may_leave_services: bool = False
) -> Finished:
    """Run a command in its project's folder and environment, and write its output to `log`."""
    return run_process(
        call.context,
        call.argv,
        cwd=call.project.path,
        env=call.env,
        log=log,
        timeout=timeout,
        stdout=stdout,
        may_leave_services=may_leave_services,
    )


def _environment(
    checkout: Checkout, project: Project, command_env: dict[str, str], variables: dict[str, list[str]]
) -> dict[str, str]:
    workspace, own = checkout.workspace, project.settings.env | command_env
    inherited = {name: text for name, text in child_environment().items() if name not in _FORCED_COLOUR}
    env = inherited | read_env_files(workspace, project, inherited) | _PLAIN_OUTPUT | own
    env["PATH"] = search_path(workspace, project, env)
    env = checkout.environment(env)
    # Only now, since `{support}` must stay as it is where HexaCore itself is installed in the workspace.
    env |= {name: _fill(env[name], variables) for name in own if name in env}
    if isinstance(checkout, ScratchCopy):
        for name, text in project.settings.copy_env.items():
            env[name] = _fill(text, variables)
            if not text:
                del env[name]
    return env


def search_path(workspace: Workspace, project: Project, env: dict[str, str]) -> str:
    """Return PATH with the project's own tools first, also where a monorepo keeps them above it."""
    searched = folders_up(workspace.root, project.path)
    own = [folder / name for folder in searched for name in project.settings.tool_dirs]
    return os.pathsep.join([*map(str, filter(Path.is_dir, own)), *os.get_exec_path(env)])


def log_lines(log: Path) -> Iterator[str]:
    with log.open("rb") as file:
        at_start = True
        while chunk := file.readline(_MAX_LINE_BYTES):
            if at_start:
                yield without_colours(chunk.decode(errors="replace")).rstrip("\r\n")
            at_start = chunk.endswith(b"\n")


def log_tail(log: Path, lines: int = 30) -> str:
    with log.open("rb") as file:
        start = file.seek(max(0, log.stat().st_size - _TAIL_BYTES))
        text = without_colours(file.read(_TAIL_BYTES).decode(errors="replace"))
    # The ellipsis lets the masker know the rest of a value that was cut.
    text = f"…{text}" if start else text
    return "\n".join(deque(filter(str.strip, text.splitlines()), lines))


def _expand(argument: str, variables: dict[str, list[str]]) -> list[str]:
    whole = _PLACEHOLDER.fullmatch(argument)
    return variables[whole[1]] if whole and whole[1] in variables else [_fill(argument, variables)]


def _fill(text: str, variables: dict[str, list[str]]) -> str:
    """Fill in the known placeholders, in one pass so that a value is never read for more."""
    return _PLACEHOLDER.sub(lambda match: " ".join(variables.get(match[1], [match[0]])), text)

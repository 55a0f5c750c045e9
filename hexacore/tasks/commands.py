"""Turning a command from `stacks.yaml` into an argument list and an environment."""

import os
import re
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path

from hexacore.parsers.reports._shared import without_colours
from hexacore.tasks.languages import Host, Invocation, language_named
from hexacore.workspace.context import Context
from hexacore.workspace.env_files import read_env_files
from hexacore.workspace.paths import Workspace
from hexacore.workspace.processes import child_environment
from hexacore.workspace.projects import Project
from hexacore.workspace.stacks import PACKAGE_DIR
from hexacore.workspace.surroundings import folders_up

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_MAX_LINE_BYTES = 1 << 20
_TAIL_BYTES = 8_000
# Parsers read plain English, and no runner may wait for a keyboard.
_PLAIN_OUTPUT = {"NO_COLOR": "1", "TERM": "dumb", "LANGUAGE": "en", "DO_NOT_TRACK": "1"}
_FORCED_COLOUR = ("FORCE_COLOR", "CLICOLOR_FORCE", "PY_COLORS", "MYPY_FORCE_COLOR")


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
) -> Invocation:
    """The command as the language's module wants it, with its placeholders filled in.

    Preparing it may run a program, which can be cancelled only through `context`. One that is
    `only_shown` is prepared without running or writing anything.
    """
    cache = workspace.state("cache", "tools", project.stack, project.dir)
    variables = {"cache": [str(cache)], "support": [str(PACKAGE_DIR / "support")]} | variables
    inherited = {name: text for name, text in child_environment().items() if name not in _FORCED_COLOUR}
    own = {name: _fill(text, variables) for name, text in (project.settings.env | env).items()}
    env = inherited | read_env_files(workspace, project, inherited) | _PLAIN_OUTPUT | own
    env["PATH"] = os.pathsep.join([*map(str, tool_folders(workspace, project)), *os.get_exec_path(env)])
    scopes = (scope,) if isinstance(scope, str) else tuple(scope or ())
    host, context = Host(workspace, project), context or Context(workspace)
    invocation = Invocation(context, project, host, check, list(argv), env, scopes, variables, only_shown)
    language_named(project.settings.language).prepare(invocation)
    invocation.argv = [word for argument in invocation.argv for word in _expand(argument, variables)]
    return invocation


def tool_folders(workspace: Workspace, project: Project) -> list[Path]:
    """The project's own tools, also where a monorepo keeps them above it."""
    searched = folders_up(workspace.root, project.path)
    return [one / name for one in searched for name in project.settings.tool_dirs if (one / name).is_dir()]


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
    """One pass, so that a value is never read for placeholders. Other braces are the user's own."""
    return _PLACEHOLDER.sub(lambda match: " ".join(variables.get(match[1], [match[0]])), text)

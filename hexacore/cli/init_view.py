"""`init`'s proposal as a person reads it."""

from collections.abc import Iterable

from hexacore.cli.terminal import printable
from hexacore.setup.init.proposal import InitResult

_BASELINES = {
    "proposed": "today's violations and failing tests will be recorded, so that only new ones count",
    "written": "today's violations and failing tests are recorded",
    "kept": "the one that is there stays",
    "none": "none",
}


def show_proposal(result: InitResult) -> None:
    lines = []
    for project in result.projects:
        lines.append(f"Project {project.dir}: {', '.join(filter(None, (project.stack, project.manager)))}")
        for one in result.checks:
            if (one.dir, one.stack) == (project.dir, project.stack):
                lines.append(
                    f"  {one.check:<10}{_brief(one.command or '')}{' (missing)' * (one.status == 'missing')}"
                )
    lines += [f"Not a project: {one.dir} is {one.reason}" for one in result.left_out]
    lines.append(f"Layout: {', '.join(result.layout or ['the usual one of each stack'])}")
    lines.append(f"Baseline: {_BASELINES[result.baseline]}")
    if result.local:
        lines.append("Local: git is told to ignore all this, in .git/info/exclude")
    _print([*lines, ""])
    show_outcome(result, already_said=[])


def show_outcome(result: InitResult, already_said: list[str]) -> None:
    for file in result.files:
        _print([f"{file.action} {file.path}", *(f"    {line}" for line in (file.content or "").splitlines())])
    _print(f"→ {action}" for action in result.next_actions if action not in already_said)


def _brief(command: str) -> str:
    """`doctor` has the whole command."""
    return command if len(command) <= 90 else command[:88].rpartition(" ")[0] + " …"


def _print(lines: Iterable[str]) -> None:
    for line in lines:
        print(printable(line))

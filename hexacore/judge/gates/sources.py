"""Finds where one side of a change starts its gates: in CI, in hooks, and in the scripts that people run."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from hexacore.judge.gates.following import GateFinder, lists_scripts
from hexacore.judge.gates.gate import Gate, Stage, TreeSide, purpose_in
from hexacore.languages import all_conventions
from hexacore.languages.base.conventions import GATE_FILES
from hexacore.parsers.automation.github import workflow_steps
from hexacore.parsers.automation.hooks import client_steps, pre_commit_steps
from hexacore.parsers.automation.pipelines import circleci_steps, gitlab_steps, pipeline_steps
from hexacore.parsers.automation.steps import AutomatedStep
from hexacore.parsers.structured import strings, table

# Such a script is for working on the code, and is no check.
_SCRIPT_VARIANT = re.compile(r":(?!unit|ci|types?)|watch|fix|update|debug|clean|install|^(pre|post)|[./%$]")
_Reader = Callable[[str, TreeSide], Iterable[AutomatedStep]]
_READERS: dict[str, tuple[Stage, _Reader]] = {
    "github": ("CI", lambda path, side: workflow_steps(path, side.load)),
    "gitlab": ("CI", lambda path, side: gitlab_steps(path, side.load)),
    "circleci": ("CI", lambda path, side: circleci_steps(path, side.load)),
    "pipeline": ("CI", lambda path, side: pipeline_steps(path, side.load)),
    "lefthook": ("git hook", lambda path, side: pipeline_steps(path, side.load)),
    "pre-commit": ("git hook", lambda path, side: pre_commit_steps(AutomatedStep((path,)), side.load)),
    "git hook": ("git hook", lambda path, side: [_hook_script(path, side)]),
    "client": ("agent hook", lambda path, side: client_steps(path, side.load)),
}


class GateSource(NamedTuple):
    """What starts gates: a CI service, a manager of hooks, a client, or one script."""

    stage: Stage
    place: str
    """Its folder or its file."""
    script: str = ""


def find_gates(side: TreeSide, folders: Iterable[str]) -> tuple[dict[GateSource, list[Gate]], dict[str, str]]:
    """Return the gates by what starts them, and the files that can't be followed, with the reason.

    Scripts that nothing calls are only looked for in `folders`.
    """
    gates: dict[GateSource, list[Gate]] = {}
    problems = {}
    script_files = [path for folder in folders for path in side.paths_in(folder)]
    for path in dict.fromkeys([*_candidates(side), *script_files]):
        try:
            for source, found in _gates_of_file(side, path):
                gates.setdefault(source, []).extend(found)
        except ValueError as error:
            problems[path] = str(error)
        except RecursionError:
            problems[path] = "it is nested too deeply"
    return gates, problems


def _candidates(side: TreeSide) -> Iterator[str]:
    """Yield the files at the top of the workspace, and in the folders there that may start gates."""
    for path in side.paths_in(""):
        yield path
        if re.match(r"\.(?!git$)|(git-?)?hooks$", path):
            for folder in (path, f"{path}/workflows", f"{path}/hooks"):
                yield from side.paths_in(folder)


def _gates_of_file(side: TreeSide, path: str) -> Iterator[tuple[GateSource, list[Gate]]]:
    if lists_scripts(posixpath.basename(path)):
        yield from _gates_of_scripts(side, path)
    for format_name, pattern in GATE_FILES.items():
        if re.fullmatch(pattern, path):
            stage, read_steps = _READERS[format_name]
            finder = GateFinder(side)
            gates = [gate for step in read_steps(path, side) for gate in finder.in_step(step)]
            source = GateSource(stage, path.partition("/")[0])
            yield source, [gate for gate in gates if gate.tool.purpose != "build"]


def _gates_of_scripts(side: TreeSide, path: str) -> Iterator[tuple[GateSource, list[Gate]]]:
    finder, start = GateFinder(side), AutomatedStep((path,), folder=posixpath.dirname(path))
    for name in finder.script_names(path):
        if (purpose_in([name]) or name in ("build", "all", "default")) and not _SCRIPT_VARIANT.search(name):
            yield (
                GateSource("script", path, name),
                finder.in_named_script(replace(start, job=name), path, name),
            )
    for runner in all_conventions().script_runners:
        for keys in runner.hook_sections if runner.manifest == posixpath.basename(path) else ():
            for line in strings(table(side.load(path), *keys)):
                yield GateSource("git hook", path), finder.in_step(replace(start, job=keys[0], script=line))


def _hook_script(path: str, side: TreeSide) -> AutomatedStep:
    # Husky runs its hooks with `sh -e`.
    return AutomatedStep((path,), script=side.read(path), shell_options="-e" if ".husky" in path else "")

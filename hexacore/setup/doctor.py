"""`hexacore doctor`: which programs and checks are installed, which are missing, and how to get them."""

import os
import platform
import shlex
import tempfile
from functools import partial
from pathlib import Path
from typing import Any, Literal

from hexacore import __version__
from hexacore.languages import project_support
from hexacore.languages.base.project import Invocation
from hexacore.models.base import Model, Result, optional
from hexacore.models.checks import STANDARD_CHECKS, CheckName, in_check_order
from hexacore.models.stacks import Command
from hexacore.setup.package_managers import manager_of
from hexacore.tasks.checks.commands import build_invocation, check_kind
from hexacore.tasks.checks.run import applicable_commands
from hexacore.workspace.context import Context
from hexacore.workspace.masking import masker
from hexacore.workspace.paths import repository_root
from hexacore.workspace.processes import MissingProgramError, child_environment, find_program, run_process
from hexacore.workspace.projects import Project, detect_projects
from hexacore.workspace.stacks import bundled_catalog, load_catalog

_PROBE_SECONDS = 60
_NOT_PROBED = "Only the program was looked for; `hexacore doctor` runs the project's code to be sure."


class Program(Model):
    program: str
    needed_by: list[str]
    status: Literal["installed", "missing"]
    path: str | None = optional()
    install: str | None = optional()


class CheckReadiness(Model):
    dir: str
    stack: str
    check: str
    status: Literal["installed", "missing", "not_applicable"]
    manager: str | None = optional()
    command: str | None = optional()
    """As it is run in the project's folder. A path in braces is new for every run."""
    path: str | None = optional()
    """Where the command's program is."""
    reason: str | None = optional()
    install: str | None = optional()


class Diagnosis(Result):
    version: str
    python: str
    workspace: str | None
    engine: dict[str, Any]
    programs: list[Program]
    checks: list[CheckReadiness]

    @property
    def green(self) -> bool:
        """Only git is needed whatever the project is."""
        return self.programs[0].status == "installed"


def examine(context: Context | None, engine: dict[str, Any]) -> Diagnosis:
    """Look for each stack's programs and, in a workspace, probe each project's checks."""
    programs = {"git": _program("git", "Install git from git-scm.com.")}
    programs["git"].needed_by.append("hexacore")
    for name, stack in (load_catalog(context.workspace) if context else bundled_catalog()).stacks.items():
        for program, install in stack.toolchain.items():
            programs.setdefault(program, _program(program, install)).needed_by.append(name)
    checks = []
    if context and programs["git"].path:
        for project in detect_projects(context.workspace):
            names = in_check_order([*STANDARD_CHECKS, *project.settings.checks])
            checks += [check_readiness(context, project, name, probe=True) for name in names]
    return Diagnosis(
        version=__version__,
        python=platform.python_version(),
        workspace=str(context.workspace.root) if context else None,
        engine=engine,
        programs=list(programs.values()),
        checks=checks,
    )


def _program(name: str, install: str) -> Program:
    if path := find_program(name, Path.cwd(), child_environment()):
        return Program(program=name, needed_by=[], status="installed", path=path)
    return Program(program=name, needed_by=[], status="missing", install=install)


def check_readiness(
    context: Context, project: Project, name: CheckName, *, probe: bool = False
) -> CheckReadiness:
    """Return the state of the check's variant that would run, or else of its first.

    Without `probe` no code of the project runs, as `init` needs before the user has agreed.
    """
    blank = CheckReadiness(dir=project.dir, stack=project.stack, check=name, status="not_applicable")
    manager, tried = manager_of(context.workspace, project), []
    for command in applicable_commands(project, name):
        readiness = blank.model_copy(update={"status": "missing", "manager": manager and str(manager)})
        if _is_installed(context, project, command, readiness, probe=probe):
            return readiness.model_copy(update={"status": "installed"})
        readiness.install = command.install or " ".join(project.settings.toolchain.values()) or None
        if manager:
            readiness.install = f"Run `{manager.install}`. If that is not enough: {readiness.install}"
        tried.append(readiness)
    return next(iter(tried), blank)


def _is_installed(
    context: Context, project: Project, command: Command, seen: CheckReadiness, *, probe: bool
) -> bool:
    """Return whether a command's tool is there, and record its command line, path or problem in `seen`."""
    workspace, run, kind = context.workspace, command.run or [], check_kind(seen.check, command)
    # These are new for every run.
    variables = {key: [f"{{{key}}}"] for key in ("report", "reportDir", "scratch", "fileList")}
    variables["scope"] = command.default_scope
    seen.command = shlex.join(run)
    try:
        call = build_invocation(workspace, project, kind, run, command.env, variables, only_shown=True)
        seen.command = masker(workspace)(shlex.join(call.argv))
        seen.path = find_program(call.argv[0], project.path, call.env)
        # A probe is about the bundled command, and says nothing of one that replaced it.
        if not seen.path or command.probe is None or command.probe[0] != run[0]:
            return seen.path is not None
        if probe:
            call = build_invocation(
                workspace, project, "command", command.probe, command.env, variables, context=context
            )
            seen.path = find_program(call.argv[0], project.path, call.env)
            return _succeeds(context, call.argv, call.env, project.path)
        has_tool = project_support(project.settings.language).has_tool(call, partial(_ask_elsewhere, call))
    except MissingProgramError as error:
        seen.reason = str(error)
        return False
    if has_tool is None:
        seen.reason = _NOT_PROBED
    return has_tool is not False


def _ask_elsewhere(call: Invocation, argv: list[str]) -> bool | None:
    """Return whether a command succeeds in an empty folder, with the user's own variables.

    None, and nothing is started, unless the program is the user's own too and not the project's.
    """
    project = call.project
    env = child_environment() | project_support(project.settings.language).ask_env
    program = find_program(argv[0], project.path, call.env)
    if not program or program != find_program(argv[0], project.path, env):
        return None
    repository = repository_root(project.root)
    if any(Path(path).is_relative_to(repository) for path in (program, os.path.realpath(program))):
        return None
    return _succeeds(call.context, [program, *argv[1:]], env, None)


def _succeeds(context: Context, argv: list[str], env: dict[str, str], cwd: Path | None) -> bool:
    with tempfile.TemporaryDirectory(prefix="hexacore-") as folder:
        log = Path(folder, "log")
        done = run_process(context, argv, cwd=cwd or log.parent, env=env, log=log, timeout=_PROBE_SECONDS)
    return done.exit_code == 0

"""Running one check of one project, in the workspace or in a scratch copy."""

import hashlib
import json
import os
import shlex
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from hexacore.copies import ScratchCopy
from hexacore.copies.guards import clear_notes
from hexacore.languages.base.project import Host, Invocation
from hexacore.models.checks import Check, CheckName
from hexacore.models.errors import HexaCoreError
from hexacore.models.stacks import Command
from hexacore.tasks.checks.baseline import mark_preexisting
from hexacore.tasks.checks.commands import build_invocation, check_kind, log_tail, run_invocation
from hexacore.tasks.checks.own_code import (
    OwnCode,
    refuse_if_it_ran_other_code,
    refuse_if_the_copy_failed_it,
    retry_without_links,
)
from hexacore.tasks.checks.verdict import as_in_workspace, masked, read_outcome
from hexacore.workspace.checkout import Checkout
from hexacore.workspace.context import Context, new_id
from hexacore.workspace.disk import rewrite_log
from hexacore.workspace.locks import waiting_lock
from hexacore.workspace.masking import masked_log, masker
from hexacore.workspace.paths import Workspace, glob_within, inside
from hexacore.workspace.processes import MissingProgramError, end_processes_of
from hexacore.workspace.projects import Project
from hexacore.workspace.stacks import load_catalog

_REQUIREMENT_TIMEOUT_SECONDS = 60


def resolve_scope(workspace: Workspace, project: Project, scope: str | None) -> str | None:
    """Return a scope as an existing path in the project, so that it can be nothing else to the runner."""
    if not scope:
        return None
    for base in (project.path, workspace.root):
        path = workspace.resolve(scope, base)
        if os.path.exists(path) and path.is_relative_to(project.path):
            return None if path == project.path else path.relative_to(project.path).as_posix()
    raise HexaCoreError(
        f"The scope {scope!r} is not a file or folder in {project.dir}; name one that exists."
    )


def applicable_commands(project: Project, name: CheckName) -> list[Command]:
    check = project.settings.checks.get(name)
    return list(filter(project.takes, check.commands() if check else []))


def run_check(
    context: Context,
    project: Project,
    name: CheckName,
    scope: str | Sequence[str] | None = None,
    checkout: Checkout | None = None,
) -> Check:
    """Run one of a project's checks, in the workspace unless another `checkout` is given.

    `scope` is one or more test files or folders, relative to the project. Without any, all tests run.
    A scratch copy's result reads as if from the workspace. If the copy can't be believed, this raises
    UntrustedCopyError.
    """
    workspace, checkout = context.workspace, checkout or Checkout(context.workspace)
    scopes = tuple(filter(None, [scope] if isinstance(scope, str) else scope or ())) if name == "test" else ()
    if not applicable_commands(checkout.project(project), name):
        check = Check(stack=project.stack, dir=project.dir, check=name, status="not_applicable", scope=scopes)
        check.skip_reason = f"This {project.stack} project has no {name} command."
        return check
    log = workspace.local("logs", context.run_id, f"{name}-{new_id()[:6]}.log")
    run = _CheckRun(context, checkout, project, name, scopes)
    if isinstance(checkout, ScratchCopy):
        require_own_code(context, checkout, project, name, scopes)
        check = retry_without_links(context, checkout, project, lambda: run.in_copy(checkout, log))
    else:
        check = run.first_installed(log)
    if check.outcomes:
        log.with_suffix(".tests.json").write_bytes(json.dumps(check.outcomes, indent=0).encode())
    # With a damaged baseline nothing is known, and the check is still true.
    with suppress(HexaCoreError):
        check = mark_preexisting(workspace, check) if check.failures else check
    return check


def require_own_code(
    context: Context, copy: ScratchCopy, project: Project, name: CheckName, scopes: tuple[str, ...] = ()
) -> None:
    """Raise UntrustedCopyError unless a check is shown to run the copy's own code.

    `run_check` calls this. Showing it resets the copy, so call it first if one check needs another's output.
    """
    if applicable_commands(copy.project(project), name):
        run = _CheckRun(context, copy, project, name).first_installed
        run_part = _CheckRun(context, copy, project, name, scopes).first_installed if scopes else None
        own_code = OwnCode(context, copy, project, name, run, run_part)
        retry_without_links(context, copy, project, own_code.require)


@contextmanager
def running_in(checkout: Checkout, log: Path) -> Iterator[None]:
    """Wrap the programs that write to `log`. Afterwards the log names the workspace's paths."""
    if not isinstance(checkout, ScratchCopy):
        yield
        return
    clear_notes(checkout)
    try:
        yield
    finally:
        checkout.note_run()
        if log.exists():
            rewrite_log(log, log, lambda text, _distance: checkout.to_workspace(text))


@contextmanager
def alone_in(context: Context, project: Project) -> Iterator[None]:
    """Hold the lock on a project's checks, and end any that a killed run left: suites share databases."""
    name = "checks-" + hashlib.sha256(os.fsencode(project.dir)).hexdigest()[:16]
    # In the tree, where a sandboxed agent and the user's own terminal both reach it.
    lock = context.workspace.local("cache", "locks", f"{name}.lock")
    with waiting_lock(context, lock, f"other checks in {project.dir}"):
        holder = lock.with_suffix(".holder")
        if holder.exists():
            end_processes_of(context.workspace.read_text(holder))
        holder.write_bytes(context.run_id.encode())
        try:
            yield
        finally:
            holder.unlink(missing_ok=True)


@dataclass(frozen=True)
class _CheckRun:
    context: Context
    checkout: Checkout
    project: Project
    name: CheckName
    scopes: tuple[str, ...] = ()

    def in_copy(self, copy: ScratchCopy, log: Path) -> Check:
        """Run the check, and refuse a result that the copy may have falsified."""
        check = self.first_installed(log)
        refuse_if_it_ran_other_code(copy, self.project, check)
        refuse_if_the_copy_failed_it(copy, self.project, check, log)
        return check

    def first_installed(self, log: Path) -> Check:
        """Run the first of the check's commands whose tool is installed. Without one, it is skipped."""
        context, checkout, project, name = self.context, self.checkout, self.project, self.name
        workspace, commands = context.workspace, applicable_commands(checkout.project(project), name)
        check = Check(stack=project.stack, dir=project.dir, check=name, status="skipped", scope=self.scopes)
        scratch = checkout.files.local("logs", context.run_id, log.stem)
        with alone_in(context, project), masked_log(workspace, log) as output, running_in(checkout, output):
            check.skip_reason = self._unmet_requirement(output)
            for command in [] if check.skip_reason else commands:
                try:
                    check = self._run(command, output, scratch)
                    break
                except MissingProgramError as error:
                    reason = " ".join(filter(None, (str(error), command.install)))
                    check.skip_reason = check.skip_reason or reason
                    check.command = check.command or shlex.join(command.run or [])
        check = masked(as_in_workspace(check, checkout), masker(workspace))
        check.log_file = workspace.relative(log) if log.exists() else None
        return check

    def _unmet_requirement(self, log: Path) -> str | None:
        for argv in self.project.settings.requires:
            try:
                call = self._prepare("command", argv, {}, {})
                finished = run_invocation(call, log, _REQUIREMENT_TIMEOUT_SECONDS, may_leave_services=True)
            except MissingProgramError as error:
                return f"The precondition `{shlex.join(argv)}` can't run: {error}"
            if finished.exit_code:
                return f"The precondition `{shlex.join(argv)}` failed: {log_tail(log, 3) or 'no output'}"
        return None

    def _run(self, command: Command, log: Path, scratch: Path) -> Check:
        workspace, kind = self.context.workspace, check_kind(self.name, command)
        # A new folder for every run, so that no earlier report can be taken for this one's.
        (reports := scratch / "reports").mkdir(parents=True)
        try:
            variables = self._variables(command, scratch)
            call = self._prepare(kind, command.run or [], command.env, variables, self.scopes)
            earlier = _reports_in_project(workspace, call.project, command)
            log.write_bytes(b"")
            stdout = reports / "report" if command.stdout_is_report else None
            finished = run_invocation(call, log, command.timeout, stdout)
            later = _reports_in_project(workspace, call.project, command)
            written = [path for path, stamp in later.items() if earlier.get(path) != stamp]
            written += sorted(reports.rglob("*"))
            filled = [path for path in written if path.is_file() and path.stat().st_size]
            return read_outcome(call, self.name, command, finished, filled, log)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)

    def _variables(self, command: Command, scratch: Path) -> dict[str, list[str]]:
        """Return the values of the command's placeholders, and write the list of files if it takes one."""
        argv, stack = command.run or [], self.project.stack
        if self.scopes and not any("{scope}" in argument for argument in argv):
            raise HexaCoreError(f"The {self.name} command of {stack} has no {{scope}}; leave the scope out.")
        if any("{fileList}" in argument for argument in argv):
            sources = Host(self.checkout.files, self.checkout.project(self.project)).sources
            if not sources:
                raise MissingProgramError(f"There is no {stack} source file to check.")
            (scratch / "files").write_bytes(b"".join(os.fsencode(f"./{file}\n") for file in sources))
        return {
            "report": [str(scratch / "reports" / "report")],
            "reportDir": [str(scratch / "reports")],
            "scratch": [str(scratch)],
            "fileList": [str(scratch / "files")],
            # With `./` in front, a runner can't take it for an option or an argument file.
            "scope": [f"./{scope}" for scope in self.scopes] or command.default_scope,
        }

    def _prepare(
        self,
        kind: str,
        argv: list[str],
        env: dict[str, str],
        variables: dict[str, list[str]],
        scopes: Sequence[str] = (),
    ) -> Invocation:
        context, project, checkout = self.context, self.project, self.checkout
        return build_invocation(
            context.workspace, project, kind, argv, env, variables, scopes, context=context, checkout=checkout
        )


def _reports_in_project(
    workspace: Workspace, project: Project, command: Command
) -> dict[Path, tuple[int, int]]:
    if not (pattern := command.report_path):
        return {}
    paths = sorted(glob_within(project.root, project.path, pattern))
    if not all(inside(project.root, path) for path in (project.path / pattern, *paths)):
        message = (
            f"the reportPath {pattern} leads outside the workspace; have the runner write to {{reportDir}}."
        )
        raise load_catalog(workspace).mistake(project.stack, project.dir, "checks", message)
    return {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in paths if path.is_file()}

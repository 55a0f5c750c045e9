"""The fixers, which propose patches: the stack's own tools, the client's model and the user's model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Protocol

from hexacore.copies import ScratchCopy, scratch_copy
from hexacore.judge import judge_patch, roles
from hexacore.languages.base.project import Host
from hexacore.models.errors import DeadlineError
from hexacore.models.findings import FileChange
from hexacore.models.sampling import Question, Reply
from hexacore.models.stacks import FixerCommand
from hexacore.models.text import sendable
from hexacore.tasks.checks.commands import build_invocation, run_invocation
from hexacore.tasks.checks.run import alone_in, running_in
from hexacore.tasks.fix.brief import write_brief
from hexacore.tasks.fix.check_runner import CheckRunner
from hexacore.tasks.fix.llm import INSTRUCTIONS, Endpoint, read_reply
from hexacore.tasks.fix.patches import changes_from
from hexacore.tasks.fix.refusals import RejectedError, UnavailableError
from hexacore.workspace.checkout import CopyError
from hexacore.workspace.checkpoints.scanning import scan
from hexacore.workspace.context import Context, new_id
from hexacore.workspace.masking import masked_log
from hexacore.workspace.processes import MissingProgramError
from hexacore.workspace.runs import ask_client
from hexacore.workspace.user_env import user_setting

_SAMPLED_TOKENS = 8192
_FILES_IN_A_COMMAND = 100


class Fixer(Protocol):
    name: str

    def has_work(self) -> bool: ...

    def propose(self, context: Context) -> Sequence[FileChange]: ...


def available_fixers(context: Context, checks: CheckRunner) -> list[Fixer]:
    settings = checks.project.settings.pipelines.auto_fix

    def sample(context: Context, brief: str) -> Reply:
        seconds = settings.reply_timeout
        return ask_client(
            context, Question(system=INSTRUCTIONS, prompt=brief, max_tokens=_SAMPLED_TOKENS, seconds=seconds)
        )

    fixers: dict[str, Fixer] = {"stack": StackFixer(checks)}
    if context.can_sample:
        fixers["sampling"] = ModelFixer("sampling", checks, sample)
    if "model" in settings.fixers and (endpoint := user_setting("model", Endpoint)):
        fixers["model"] = ModelFixer("model", checks, endpoint.ask)
    return [fixers[name] for name in dict.fromkeys(settings.fixers) if name in fixers]


@dataclass
class ModelFixer:
    name: str
    checks: CheckRunner
    ask: Callable[[Context, str], Reply]

    def has_work(self) -> bool:
        return True

    def propose(self, context: Context) -> Sequence[FileChange]:
        shown = scan(context.workspace).tree
        brief = sendable(write_brief(context, self.checks))
        try:
            patch = read_reply(self.ask(context, brief))
        except DeadlineError as error:
            raise UnavailableError(f"The model gave no answer in time. {error}") from None
        edited = shown.differing(scan(context.workspace).tree)
        try:
            changes = changes_from(context.workspace, self.checks.project, patch)
        except RejectedError as error:
            raise (
                RejectedError(f"{error} Edited meanwhile: {', '.join(edited[:5])}.") if edited else error
            ) from None
        if stale := [change.path for change in changes if change.path in edited]:
            raise RejectedError(f"{', '.join(stale)} was edited while the fixer was at work.")
        return changes


class StackFixer:
    name = "stack"

    def __init__(self, checks: CheckRunner) -> None:
        self._checks, self._project = checks, checks.project
        self._tried: set[tuple[str | None, str]] = set()

    def has_work(self) -> bool:
        """Return whether there is a finding that it has not tried yet."""
        return any(self._findings(program) - self._tried for program in self._programs)

    def propose(self, context: Context) -> Sequence[FileChange]:
        programs = [program for program in self._programs if self._findings(program)]
        findings = {finding for program in programs for finding in self._findings(program)}
        self._tried |= findings
        if not (files := self._sources_among(context, {file for file, _ in findings if file})):
            return []
        changes = self._run_in_copy(context, programs, files)
        # One generated file, or one with inline tests, must not cost the others their repairs.
        spoiled = {finding.file for finding in judge_patch(context, changes)}
        return [change for change in changes if change.path not in spoiled]

    def _sources_among(self, context: Context, files: set[str]) -> list[str]:
        role_of = roles(context.workspace, files)
        sources = [self._project.prefix + name for name in Host(context.workspace, self._project).sources]
        return [name for name in sources if role_of.get(name) == "source"]

    def _run_in_copy(
        self, context: Context, programs: list[FixerCommand], files: list[str]
    ) -> list[FileChange]:
        try:
            with scratch_copy(context) as copy:
                for program in programs:
                    own = {file for file, _ in self._findings(program)}
                    self._run(context, copy, program, [name for name in files if name in own])
                # A program that takes no list of files may rewrite others too. Those stay in the copy.
                changes = copy.changes(files)
        except CopyError as error:
            raise UnavailableError(str(error)) from None
        # A file that someone has edited meanwhile is left to them. If that is all, the patch is rejected.
        edited = set(copy.tree.differing(scan(context.workspace).tree))
        return [change for change in changes if change.path not in edited] or changes

    @property
    def _programs(self) -> list[FixerCommand]:
        return list(filter(self._project.takes, self._project.settings.fixers.values()))

    def _findings(self, program: FixerCommand) -> set[tuple[str | None, str]]:
        return {
            (failure.file, failure.test_name)
            for check, failure in self._checks.failures
            if check.check in program.checks and failure.file
        }

    def _run(self, context: Context, copy: ScratchCopy, program: FixerCommand, files: list[str]) -> None:
        """Run a fixer's program. Its exit code is ignored, as it fails for whatever it could not repair."""
        workspace, project, argv, env = context.workspace, self._project, program.run, program.env
        log = workspace.local("logs", context.run_id, f"fix-{new_id()[:6]}", "fix.log")
        scratch = copy.files.local("logs", log.parent.name, log.name).parent
        names = [f"./{PurePosixPath(name).relative_to(project.dir)}" for name in files]
        size = _FILES_IN_A_COMMAND if "{files}" in argv else len(names) or 1
        with alone_in(context, project), masked_log(workspace, log) as raw, running_in(copy, raw):
            for start in range(0, len(names), size):
                variables = {"files": names[start : start + size], "scratch": [str(scratch)]}
                try:
                    call = build_invocation(
                        workspace, project, "fix", argv, env, variables, context=context, checkout=copy
                    )
                    finished = run_invocation(call, raw, program.timeout)
                except MissingProgramError:
                    return
                if finished.timed_out:
                    raise UnavailableError(f"{argv[0]} took over {program.timeout:g} s and was ended.")

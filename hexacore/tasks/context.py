"""What a task is given, and how a step of a pipeline calls its task."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Generic, NamedTuple, TypeVar

from hexacore.models.findings import Finding
from hexacore.models.stacks import PipelineStep
from hexacore.models.task_registry import PipelineName
from hexacore.tasks.checks.commands import build_invocation
from hexacore.tasks.steps import Outcome, RunCheckpoint
from hexacore.workspace.checkpoints.history import find_checkpoint
from hexacore.workspace.context import Context, new_id
from hexacore.workspace.masking import masked_log
from hexacore.workspace.paths import Workspace
from hexacore.workspace.processes import run_process
from hexacore.workspace.projects import Project
from hexacore.workspace.runs import LiveRun


@dataclass(kw_only=True)
class PipelineState:
    """What the steps of one run share. Each pipeline adds what its own tasks need."""

    workspace: Workspace
    checkpoint: RunCheckpoint | None = None
    """None in a pipeline that is not meant to write."""

    @property
    def changed_files(self) -> list[str]:
        """The files that the run has written so far."""
        written = find_checkpoint(self.workspace, self.checkpoint.id) if self.checkpoint else None
        return sorted(written.entries) if written else []


class ProgramResult(NamedTuple):
    argv: list[str]
    exit_code: int
    log: Path
    """Its output and errors, with secrets masked."""


StateT = TypeVar("StateT", bound=PipelineState)


@dataclass(frozen=True)
class StepContext(Generic[StateT]):
    """A task's one argument. `docs/pipelines.md` lists the members that installed tasks may rely on."""

    context: Context
    run: LiveRun | None
    state: StateT
    project: Project
    name: str
    settings: PipelineStep
    item: str | None = None
    """The slice or the check, if the step repeats."""
    _findings_made: Counter[str] = field(default_factory=Counter)

    @property
    def root(self) -> Path:
        """The workspace's folder."""
        return self.context.workspace.root

    @property
    def folder(self) -> Path:
        """The project's folder, or the workspace's while that does not exist yet."""
        return self.project.path if self.project.path.is_dir() else self.root

    @property
    def changed_files(self) -> list[str]:
        """The paths that the change touches, in any project, from `root`. Some may have been deleted."""
        return list(self.state.changed_files)

    @property
    def options(self) -> dict[str, Any]:
        return self.settings.options

    def finding(self, kind: str, file: str | Path, message: str, line: int = 1) -> Finding:
        """Make a finding or a note. Its id leaves the line out, so it outlives edits above it."""
        path = Path(os.path.relpath(self.root / file, self.root)).as_posix()
        identity = ascii((self.settings.task, kind, path, message))
        self._findings_made[identity] += 1
        digest = hashlib.sha256(f"{identity}{self._findings_made[identity]}".encode()).hexdigest()
        return Finding(id=digest[:12], kind=kind, file=path, line=max(line, 1), message=message)

    def run_program(self, argv: Sequence[str]) -> ProgramResult:
        """Run a program in `folder`, with the project's tools and environment, within the step's time."""
        workspace, settings = self.context.workspace, self.settings
        variables = {settings.each.removesuffix("s"): [str(self.item)]} if settings.each else {}
        call = build_invocation(
            workspace, self.project, "command", list(argv), settings.env, variables, context=self.context
        )
        name = f"step-{re.sub('[:/]', '.', self.name)}-{new_id()[:6]}.log"
        log = workspace.local("logs", self.context.run_id, name)
        self.note_log(workspace.relative(log))
        with masked_log(workspace, log) as output:
            finished = run_process(self.context, call.argv, cwd=self.folder, env=call.env, log=output)
        return ProgramResult(call.argv, finished.exit_code, log)

    def note_log(self, log_file: str | None) -> None:
        """Name the step's log in the run's record."""
        if self.run:
            self.run.update_step(self.name, log_file=log_file)


def call_task(pipeline: PipelineName, step: StepContext[Any]) -> Outcome:
    """Call the function that the registry has for a step's task."""
    outcome: Outcome = resolve_name(step.settings.spec.functions[pipeline])(step)
    return outcome

"""The tasks that run the user's own code: `command`, and any that an installed package gives."""

import shlex
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from importlib.metadata import entry_points

from hexacore.models.errors import HexaCoreError
from hexacore.models.findings import Finding
from hexacore.models.task_registry import ENTRY_POINT_GROUP
from hexacore.tasks.checks.commands import log_tail
from hexacore.tasks.context import PipelineState, StepContext
from hexacore.tasks.steps import Outcome
from hexacore.workspace.checkpoints.changes import watching


def run_command(step: StepContext[PipelineState]) -> Outcome:
    """Run the step's program. Its exit code decides."""
    with _undoable(step):
        result = step.run_program(step.settings.run or [])
    summary = f"`{shlex.join(result.argv)}` exited with {result.exit_code}."
    if result.exit_code:
        return Outcome(f"{summary}\n{log_tail(result.log, 10)[-1000:]}".strip(), green=False, retry=True)
    return Outcome(summary)


def run_installed_task(step: StepContext[PipelineState]) -> Outcome:
    """Call the function that a package names in its entry point. Only an `Outcome` can be green."""
    name = step.settings.task
    targets = {entry.value: entry for entry in entry_points(group=ENTRY_POINT_GROUP, name=name)}
    if len(targets) != 1:
        raise HexaCoreError(f"{len(targets)} installed packages give the task `{name}`; keep exactly one.")
    [entry_point] = targets.values()
    try:
        with _undoable(step):
            outcome = entry_point.load()(step)
    except SystemExit:
        raise HexaCoreError(f"The task `{name}` tried to end the process; it must return.") from None
    if not isinstance(outcome, Outcome):
        raise HexaCoreError(f"The task `{name}` returned {type(outcome).__name__}, not a hexacore.Outcome.")
    findings, notes = list(outcome.findings), list(outcome.notes)
    if not all(isinstance(found, Finding) for found in findings + notes):
        raise HexaCoreError(f"The task `{name}` must make its findings and notes with `step.finding`.")
    advice = [outcome.advice] if isinstance(outcome.advice, str) else list(outcome.advice)
    # Work that was not done is no pass, and only auto-fix may clear another step's failure.
    green = outcome.green and not outcome.skipped
    return replace(outcome, green=green, findings=findings, notes=notes, advice=advice, mended=())


def _undoable(step: StepContext[PipelineState]) -> AbstractContextManager[None]:
    """Add whatever the block writes to the run's checkpoint, if it has one."""
    checkpoint = step.state.checkpoint
    return watching(step.context, checkpoint.id, checkpoint.label) if checkpoint else nullcontext()

"""Running checks as the steps of a run, and recording each result for the cache, the history and learning."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from hexacore.memory.check_history import note_checks
from hexacore.memory.learning import learn_from
from hexacore.models.checks import Check, CheckName
from hexacore.models.lessons import Learning
from hexacore.models.runs import StepRun
from hexacore.models.stacks import Limits
from hexacore.models.values import MAX_SECONDS
from hexacore.tasks.checks.result_cache import remember
from hexacore.tasks.checks.run import run_check
from hexacore.tasks.steps import Outcome, StepRunner
from hexacore.workspace.checkpoints.snapshots import current_tree
from hexacore.workspace.context import Context
from hexacore.workspace.projects import Project
from hexacore.workspace.runs import LiveRun

# Each check keeps its own time.
_LIMITS = Limits(timeout=MAX_SECONDS)
_MAX_SUGGESTIONS = 3


@dataclass(frozen=True)
class ProjectCheck:
    """One check of one project."""

    dir: str
    stack: str
    name: CheckName
    project: Project = field(compare=False)

    @classmethod
    def of(cls, project: Project, name: CheckName) -> "ProjectCheck":
        return cls(project.dir, project.stack, name, project)


def run_checks(
    context: Context,
    run: LiveRun | None,
    steps: Mapping[str, ProjectCheck],
    scope: str | None = None,
    *,
    for_baseline: bool = False,
) -> tuple[list[Check], Learning]:
    """Run checks one after another, each as a step under its key, and return the results in that order.

    `for_baseline`: failures are expected, so they fail no step and nothing is recorded.
    """
    checks, learnings = [], []

    def perform(target: ProjectCheck, context: Context) -> Outcome:
        if for_baseline:
            checks.append(run_check(context, target.project, target.name))
            return Outcome(describe_result(checks[-1]))
        check, learning = run_and_record(context, target, scope)
        checks.append(check)
        learnings.append(learning)
        is_green = check.status in ("passed", "not_applicable")
        return Outcome(describe_result(check), green=is_green, skipped=check.status == "skipped")

    if run:
        run.update(steps=[*run.record.steps, *(StepRun(name=name) for name in steps)])
    runner = StepRunner(context, run)
    for name, target in steps.items():
        if run is None:
            context.progress(f"{name}: running")
        runner.step(name, partial(perform, target), _LIMITS)
    return checks, merge_learning(*learnings)


def run_and_record(
    context: Context, target: ProjectCheck, scope: str | None = None
) -> tuple[Check, Learning]:
    """Run one check, record its result, and learn from it."""
    check = run_and_remember(context, target, scope, current_tree(context.workspace))
    # What a finished check has shown is learned even if the time is up.
    return check, learn_from(replace(context, deadline=None), target.project, [check])


def run_and_remember(
    context: Context, target: ProjectCheck, scope: str | Sequence[str] | None, tree: str
) -> Check:
    """Run one check on today's `tree`, and add its result to the cache and the history of checks."""
    check = run_check(context, target.project, target.name, scope)
    remember(context.workspace, target.project, check, tree)
    note_checks(context.workspace, [check], tree)
    return check


def record_and_learn(context: Context, project: Project, checks: Sequence[Check], tree: str) -> Learning:
    """Add results to the history of checks, and return what they teach."""
    note_checks(context.workspace, checks, tree)
    return learn_from(context, project, checks)


def merge_learning(*parts: Learning) -> Learning:
    suggestions = {lesson.id: lesson for part in parts for lesson in part.suggestions}
    return Learning(
        resolved=[episode for part in parts for episode in part.resolved],
        suggestions=list(suggestions.values())[:_MAX_SUGGESTIONS],
        notice=next((part.notice for part in parts if part.notice), None),
    )


def describe_result(check: Check) -> str:
    if check.timed_out:
        return "Timed out."
    if check.total_tests and not check.skip_reason:
        return f"{check.passed_tests} of {check.total_tests} tests passed."
    return check.skip_reason or f"{len(check.failures)} failures."

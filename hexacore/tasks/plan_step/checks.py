"""The checks that a step must pass."""

from collections.abc import Sequence

from hexacore.memory.plans.stepwise import StepPlan
from hexacore.models.checks import Check, CheckName, in_check_order
from hexacore.parsers.plan import PlanStep
from hexacore.tasks.checks.baseline import is_accepted, only_preexisting
from hexacore.workspace.projects import Project, choose_project, detect_projects
from hexacore.workspace.stacks import load_catalog


def due_checks(step: PlanStep) -> list[CheckName]:
    """Its own, and those of each ancestor that it would complete."""
    names = set(step.checks)
    while (parent := step.parent) and all(one is step or one.status == "done" for one in parent.children):
        names.update(parent.checks)
        step = parent
    return in_check_order(names)


def projects_of(plan: StepPlan) -> list[Project]:
    """All of the workspace's, unless the plan names a stack or a folder."""
    front, workspace = plan.file.front, plan.workspace
    stack = load_catalog(workspace).name_of(front.stack) if front.stack else None
    folder = workspace.relative(workspace.resolve(front.cwd)) if front.cwd else None
    found = [one for one in detect_projects(workspace) if folder in (None, one.dir)]
    own = [one for one in found if stack in (None, one.stack, *one.settings.detect.replaces)]
    # Sources without a manifest are a project for a plan that says which.
    return own or ([choose_project(workspace, stack, folder, "cwd")] if stack else [])


def why_not_passed(checks: Sequence[Check]) -> str | None:
    """Failures that the baseline knows don't count. A check that did not run does."""
    if not checks:
        return (
            "No project was found, so the step's checks could not run; create it, or name the plan's stack."
        )
    if is_accepted(checks):
        return None
    causes = [
        f"{one.check}{'' if one.dir == '.' else f' in {one.dir}'} "
        + ("failed" if one.status == "failed" else "was skipped, which is not a pass")
        for one in checks
        if one.status in ("failed", "skipped") and not only_preexisting(one)
    ]
    return f"The step's checks did not pass: {'; '.join(causes) or 'this project has none of them'}."

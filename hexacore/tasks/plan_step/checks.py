"""Which checks a plan's step must pass to count as done, and in which projects they run."""

from collections.abc import Sequence

from hexacore.memory.plans.stepwise import StepPlan
from hexacore.models.checks import Check, CheckName, in_check_order
from hexacore.parsers.plan import PlanStep
from hexacore.tasks.checks.baseline import is_accepted, only_preexisting
from hexacore.workspace.projects import Project, choose_project, detect_projects
from hexacore.workspace.stacks import load_catalog


def due_checks(step: PlanStep) -> list[CheckName]:
    """Return a step's own checks, and those of each ancestor that it would complete."""
    names = set(step.checks)
    while (parent := step.parent) and all(
        child is step or child.status == "done" for child in parent.children
    ):
        names.update(parent.checks)
        step = parent
    return in_check_order(names)


def projects_of(plan: StepPlan) -> list[Project]:
    """Return the projects whose checks run: all, unless the plan names a stack or a folder."""
    front, workspace = plan.file.front, plan.workspace
    stack = load_catalog(workspace).name_of(front.stack) if front.stack else None
    folder = workspace.relative(workspace.resolve(front.cwd)) if front.cwd else None
    found = [project for project in detect_projects(workspace) if folder in (None, project.dir)]
    own = [project for project in found if stack in (None, project.stack, *project.settings.detect.replaces)]
    # Sources without a manifest are a project for a plan that says which.
    return own or ([choose_project(workspace, stack, folder, "cwd")] if stack else [])


def why_not_passed(checks: Sequence[Check]) -> str | None:
    """Return why the checks keep a step open, if they do. Failures in the baseline don't."""
    if not checks:
        return (
            "No project was found, so the step's checks could not run; create it, or name the plan's stack."
        )
    if is_accepted(checks):
        return None
    causes = [
        f"{check.check}{'' if check.dir == '.' else f' in {check.dir}'} "
        + ("failed" if check.status == "failed" else "was skipped, which is not a pass")
        for check in checks
        if check.status in ("failed", "skipped") and not only_preexisting(check)
    ]
    return f"The step's checks did not pass: {'; '.join(causes) or 'this project has none of them'}."

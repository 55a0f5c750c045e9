"""Runs of checks that count: the ledger, the history and the learning loop each hear of them."""

from collections.abc import Sequence

from hexacore.memory.check_history import note_checks
from hexacore.memory.learning import learn_from
from hexacore.models.checks import Check, CheckName
from hexacore.models.lessons import Learning
from hexacore.tasks.checks.result_cache import remember
from hexacore.tasks.checks.run import run_check
from hexacore.workspace.checkpoints.snapshots import current_tree
from hexacore.workspace.context import Context
from hexacore.workspace.projects import Project


def checked(
    context: Context, project: Project, name: CheckName, scope: str | Sequence[str] | None = None
) -> tuple[Check, Learning]:
    tree = current_tree(context.workspace)
    check = run_check(context, project, name, scope)
    return check, observe(context, project, check, tree)


def observe(context: Context, project: Project, check: Check, tree: str) -> Learning:
    """`tree` is from before the check ran."""
    remember(context.workspace, project, check, tree)
    return tell(context, project, [check], tree)


def tell(context: Context, project: Project, checks: Sequence[Check], tree: str) -> Learning:
    """The same for checks that the ledger has."""
    note_checks(context.workspace, checks, tree)
    return learn_from(context, project, checks)


def joined(first: Learning, second: Learning) -> Learning:
    suggestions = {lesson.id: lesson for lesson in (*first.suggestions, *second.suggestions)}
    return Learning(
        resolved=[*first.resolved, *second.resolved],
        suggestions=list(suggestions.values())[:3],
        notice=first.notice or second.notice,
    )

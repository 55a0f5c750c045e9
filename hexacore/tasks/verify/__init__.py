"""Judging the tree, whoever wrote it."""

from collections.abc import Sequence

from hexacore.flows.verify import conclude
from hexacore.judge import roles
from hexacore.memory import acknowledgements
from hexacore.models.acknowledge import Acknowledge
from hexacore.models.checks import CheckName
from hexacore.models.verification import VerifyResult
from hexacore.tasks.verify.cache import keep_answer, kept_answer
from hexacore.tasks.verify.state import Inquiry, Question
from hexacore.tasks.verify.tree_diff import compare, find_base
from hexacore.workspace.checkpoints.scanning import scan
from hexacore.workspace.context import Context
from hexacore.workspace.runs import LiveRun


def verify(
    context: Context,
    run: LiveRun | None,
    *,
    since: str | None = None,
    checks: Sequence[CheckName] = ("test",),
    cwd: str | None = None,
    affected: bool = False,
    fresh: bool = False,
    acknowledge: Sequence[Acknowledge] = (),
) -> VerifyResult:
    """`since` is a checkpoint, a git ref or a snapshot. Past the deadline the verdict is `unverified`."""
    workspace = context.workspace
    found = scan(workspace)
    base = find_base(workspace, found, since)
    folder = workspace.relative(workspace.resolve(cwd)) if cwd else None
    question = Question(found, base, tuple(checks), folder, affected)
    if not fresh and (evidence := kept_answer(workspace, question)):
        acknowledgements.acknowledge(workspace, acknowledge, evidence.findings)
        return conclude(context, run, question, evidence, cached=True)
    inquiry = Inquiry(context, run, question)
    inquiry.hold(acknowledge)
    keep_answer(workspace, inquiry)
    return conclude(context, run, question, inquiry.evidence, cached=False, learning=inquiry.learning)


def needs_verifying(context: Context, since: str | None) -> bool:
    """False if nothing has changed since, or only docs. No check is run."""
    found = scan(context.workspace)
    comparison = compare(context.workspace, found, find_base(context.workspace, found, since))
    changed = set(roles(context.workspace, comparison.paths).values())
    return comparison.earlier_tree is None or bool(changed - {"docs"})

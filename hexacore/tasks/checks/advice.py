"""What to do about checks that are not green."""

from collections.abc import Sequence

from hexacore.memory.learning import advice as learning_advice
from hexacore.models.checks import Check, place_of
from hexacore.models.lessons import Learning
from hexacore.tasks.checks.baseline import only_preexisting, stale_failures
from hexacore.workspace.paths import Workspace


def next_actions(workspace: Workspace, checks: Sequence[Check], learning: Learning) -> list[str]:
    actions = advise(checks)
    if stale := [name for check in checks for name in stale_failures(workspace, check)]:
        names = ", ".join(stale[:5])
        actions.append(f"In the baseline, but passing now: {names}. Run `hexacore baseline` to drop them.")
    return [*actions, *learning_advice(learning)]


def advise(checks: Sequence[Check]) -> list[str]:
    advice = []
    for check in checks:
        if only_preexisting(check):
            advice.append(f"{check.check} fails only where it did before, as the baseline records.")
        elif check.status == "failed":
            first = min(check.failures, key=lambda failure: failure.origin == "preexisting")
            place = place_of(first.file, first.line)
            start = f", starting at {place}" if place else ""
            advice.append(f"Fix what {check.check} reports{start}. The whole output is in {check.log_file}.")
        elif check.status == "skipped":
            advice.append(f"{check.check} verified nothing, so this is not green. {check.skip_reason}")
    if all(check.status == "not_applicable" for check in checks):
        advice.append("No check ran, so nothing is verified; run one that this project has.")
    return advice

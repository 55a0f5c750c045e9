"""The Prefect flow of `auto_fix`. `start_auto_fix.py` launches it, alone or as a subflow.

    qa:before → for each attempt: patch → qa → keep it, or rollback

`pipelines.auto_fix` in `stacks.yaml` has the fixers and each task's limits. Import this only after
`isolate_prefect`.
"""

from prefect import flow

from hexacore.flows.apply_patch import try_patch
from hexacore.flows.engine.launch import current_flow
from hexacore.models.fixes import FixStatus
from hexacore.tasks.fix.check_runner import CheckRunner
from hexacore.tasks.fix.fixers import Fixer, ModelFixer, available_fixers
from hexacore.tasks.fix.refusals import NeedsHumanError, RepeatedError, UnavailableError
from hexacore.tasks.fix.repair import Repair
from hexacore.tasks.steps import Outcome, StepRunner


@flow(name="auto_fix", persist_result=False)
def auto_fix_flow(project: str, stack: str, checks: list[str], max_attempts: int, run: str) -> Outcome:
    """Repair red checks. The fixers are asked in turn, and only a patch that helps is kept."""
    runner, repair = current_flow(Repair)
    limits = repair.checks.project.settings.pipelines.auto_fix
    runner.step("qa:before", repair.find_failures, limits.qa, runs_checks=True)
    status = "already_green" if repair.checks.is_green else _try_fixers(runner, repair, max_attempts)
    return repair.conclude(runner.context, status)


def _try_fixers(runner: StepRunner, repair: Repair, max_attempts: int) -> FixStatus:
    checks = repair.checks
    fixers = available_fixers(runner.context, checks) if checks.failures else []
    while checks.failures and len(repair.attempts) < max_attempts:
        runner.context.raise_if_stopped()
        if (fixer := next((fixer for fixer in fixers if fixer.has_work()), None)) is None:
            break
        attempt = repair.next_attempt(fixer)
        # The tasks `patch`, `qa` and `rollback`.
        if ended := try_patch(runner, attempt):
            repair.attempts.append(ended)
        match attempt.refusal:
            case NeedsHumanError():
                return "needs_human"
            case RepeatedError():
                return "gave_up"
            case UnavailableError():
                fixers.remove(fixer)
    return _final_status(checks, fixers)


def _final_status(checks: CheckRunner, fixers: list[Fixer]) -> FixStatus:
    if checks.failures:
        return "gave_up" if any(isinstance(fixer, ModelFixer) for fixer in fixers) else "needs_patch"
    # If it is not green now, a check can't run, which no patch mends.
    return "fixed" if checks.is_green else "needs_human"

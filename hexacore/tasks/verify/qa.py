"""The task `qa` of a verification: running one check, and telling whether the change brought its failures."""

from collections import Counter
from dataclasses import replace

from hexacore.memory.learning import learn_from
from hexacore.memory.learning.open_failures import new_failures
from hexacore.models.checks import Check, Failure, Origin
from hexacore.tasks.checks.advice import advise
from hexacore.tasks.checks.affected import affected_tests
from hexacore.tasks.checks.baseline import mark_preexisting, only_preexisting, stale_failures
from hexacore.tasks.checks.check_steps import ProjectCheck, describe_result, merge_learning, run_and_remember
from hexacore.tasks.checks.result_cache import CachedRun, read_cached_run, recall
from hexacore.tasks.context import StepContext
from hexacore.tasks.proof.experiments import Suite
from hexacore.tasks.steps import Outcome
from hexacore.tasks.verify.state import Verification
from hexacore.workspace.checkpoints.snapshots import current_tree
from hexacore.workspace.context import Context
from hexacore.workspace.projects import Project


def check_change(step: StepContext[Verification]) -> Outcome:
    state, project, name = step.state, step.project, str(step.item)
    workspace, evidence = state.workspace, state.evidence
    scope = None
    if state.request.affected and name == "test" and state.selecting_paths:
        selection = affected_tests(step.context, project, state.selecting_paths)
        evidence.not_run += selection.not_run
        evidence.remarks.append(_in_folder(project) + selection.reason)
        if (scope := selection.scope) is not None and not scope:
            state.has_spared_tests = True
            return Outcome(selection.reason, skipped=True)

    tree = current_tree(workspace) if state.has_run_external else state.request.scan.tree.hash
    base_tree = state.diff.earlier_tree
    at_base = read_cached_run(workspace, project, name, base_tree) if base_tree else None
    target = ProjectCheck.of(project, name)
    check = run_and_remember(step.context, target, scope, tree)
    if new_failures(check):
        _learn(step.context, state, project, check)
    else:
        state.green_checks.append((project, check))
    check = mark_preexisting(workspace, check)
    state.checks_run.append(target)
    evidence.stale_baseline += stale_failures(workspace, check)
    now = read_cached_run(workspace, project, name, tree)
    evidence.qa.append(_with_origins(check, now, at_base))
    outcome = _outcome(project, check)
    if check.runs_tests and not outcome.green:
        state.has_red_tests = True
    elif check.runs_tests and check.status != "not_applicable":
        flaky = [test for cached in (now, at_base) if cached for test in cached.flaky]
        # The record of the base is believed only while the toolchain is the same.
        recalled = recall(workspace, project, name, base_tree) if base_tree and at_base else None
        state.suites.append(Suite(project, check, flaky, recalled))
    return outcome


def learn_from_green_checks(context: Context, state: Verification) -> None:
    """Close the failures that have gone green. Call it last, since any step may find the tests bent."""
    for project, check in state.green_checks:
        _learn(context, state, project, check)


def _learn(context: Context, state: Verification, project: Project, check: Check) -> None:
    # What a finished check has shown is learned even if the time is up.
    context = replace(context, deadline=None)
    learning = learn_from(context, project, [check], has_findings=bool(state.evidence.findings))
    state.learning = merge_learning(state.learning, learning)


def _outcome(project: Project, check: Check) -> Outcome:
    """Return a check as green, as red, or as having verified nothing."""
    summary, where = describe_result(check), _in_folder(project)
    if check.status in ("passed", "not_applicable"):
        return Outcome(summary)
    advice = [where + sentence for sentence in advise([check])]
    if only_preexisting(check):
        return Outcome(summary, advice=advice)
    if check.interrupted or (check.timed_out and not _has_failed_in_time(check)):
        what = "timed out" if check.timed_out else "was killed"
        advice = [f"{where}{check.check} {what}, so it verified nothing; see {check.log_file}."]
        return Outcome(summary, green=False, skipped=True, advice=advice)
    return Outcome(summary, green=False, skipped=check.status == "skipped", advice=advice)


def _has_failed_in_time(check: Check) -> bool:
    return any(
        failure.origin != "preexisting" and failure.test_name != "timeout" for failure in check.failures
    )


def _in_folder(project: Project) -> str:
    return "" if project.dir == "." else f"In {project.dir}: "


def _with_origins(check: Check, now: CachedRun | None, at_base: CachedRun | None) -> Check:
    """Return the check with each failure's origin, as far as earlier runs tell, and the new ones first.

    `now` is the record of today's tree, this run included. A failure in the baseline keeps its origin.
    """
    history = _EarlierRuns(now, at_base)
    failures = [
        failure.model_copy(update={"origin": failure.origin or history.origin_of(failure, check)})
        for failure in check.failures
    ]
    failures.sort(key=lambda failure: failure.origin != "new")
    return check.model_copy(update={"failures": failures})


class _EarlierRuns:
    def __init__(self, now: CachedRun | None, at_base: CachedRun | None) -> None:
        self._flaky = {name for cached in (now, at_base) if cached for name in cached.flaky}
        self._outcomes = at_base.outcomes | at_base.partial if at_base else {}
        self._whole = at_base.whole if at_base else None
        self._unmatched = Counter(map(_fingerprint, self._whole.failures if self._whole else ()))

    def origin_of(self, failure: Failure, check: Check) -> Origin:
        name = _test_id(check, failure)
        if name in self._flaky:
            return "flaky"
        if name in self._outcomes:
            return "preexisting" if self._outcomes[name] == "failed" else "new"
        if self._whole is None:
            return "unknown"
        was_red = self._whole.status == "failed"
        if name in check.outcomes:
            # A suite that did not compile says nothing of its tests.
            return "unknown" if was_red and (name == check.check or not self._outcomes) else "new"
        if name == check.check and was_red:
            # A command that reports nothing but its exit code may have failed for another reason then.
            return "unknown"
        self._unmatched[_fingerprint(failure)] -= 1
        return "preexisting" if self._unmatched[_fingerprint(failure)] >= 0 else "new"


def _test_id(check: Check, failure: Failure) -> str:
    """Return the failure's name among the check's outcomes. Some runners name one without its suite."""
    if failure.test_name in check.outcomes:
        return failure.test_name
    failed = (name for name, status in check.outcomes.items() if status == "failed")
    return next((name for name in failed if name.endswith(f"::{failure.test_name}")), failure.test_name)


def _fingerprint(failure: Failure) -> tuple[str | None, str, str]:
    """Return a failure without its line and the numbers in its message, which move with any edit above."""
    words = "".join(letter for letter in failure.error_message.partition("\n")[0] if not letter.isdigit())
    return failure.file, failure.test_name, words

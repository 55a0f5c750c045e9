"""The task `old_tests`: running the base's tests on today's code.

A test that fails that way was bent to pass. One that passes shows that a rewritten assertion hides nothing.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from hexacore.judge.changed_file import ChangedFile
from hexacore.models.checks import Failure
from hexacore.models.errors import DeadlineError, HexaCoreError
from hexacore.tasks.context import StepContext
from hexacore.tasks.proof.adapting import follow_calls, follow_renames, give_up_files
from hexacore.tasks.proof.approvals import mark_for_approval
from hexacore.tasks.proof.missing_tests import find_lost_tests, find_silenced_tests, find_unrun_new_tests
from hexacore.tasks.proof.results import Results, cause_of
from hexacore.tasks.proof.selection import Files, joined
from hexacore.tasks.proof.sides import Edits
from hexacore.tasks.proof.state import ProofState
from hexacore.tasks.proof.step import note_obstacle, why_no_experiments
from hexacore.tasks.proof.weighing import Weighing
from hexacore.tasks.steps import Outcome
from hexacore.tasks.verify.state import Verification
from hexacore.workspace.context import Context


@dataclass
class OldRun:
    """The base's tests on today's code."""

    results: Results
    edits: Edits
    """What was put back for it."""
    unloadable: list[Failure] = field(default_factory=list)
    """Why some of the tests showed nothing."""


def run_old_tests(step: StepContext[Verification]) -> Outcome:
    state = step.state
    if reason := why_no_experiments(state):
        return Outcome(reason, skipped=True)
    proof, weighing = state.proof, Weighing(state.evidence, state.proof)
    find_unrun_new_tests(weighing)
    if base := proof.experiments.known_at_base:
        find_lost_tests(weighing, base)
    try:
        summary = _experiment(step.context, proof, weighing)
        if not state.request.wants_proof:
            _look_for_silenced_tests(step.context, weighing)
    except HexaCoreError as error:
        return _without_experiments(step, weighing, error)
    finally:
        weighing.bind_ids_to_tests()
    return Outcome(summary or "No old test has changed.", skipped=summary is None)


def _experiment(context: Context, proof: ProofState, weighing: Weighing) -> str | None:
    """Run the old tests if they are due, and weigh the findings. Return what was done, if anything."""
    summary = None
    if (files := _files_due(proof)) != frozenset():
        context.progress("Running the base's tests on today's code")
        run = _run(context, proof, files)
        failures = _real_failures(proof, run.results)
        hidden = _confirmed(context, proof, run, failures)
        weighing.note_unconfirmed(failures.keys() - hidden.keys())
        find_lost_tests(weighing, run.results)
        weighing.weigh(run.results, hidden, reverted=run.edits.keys())
        weighing.note_unloadable(run.unloadable)
        summary = f"{len(run.results.ran)} old tests ran, and {len(hidden)} of them fail."
    mark_for_approval(weighing, lambda files: proof.experiments.run(context, proof.sides.base, files))
    return summary


def _look_for_silenced_tests(context: Context, weighing: Weighing) -> None:
    """Run today's skipped tests on the old code, which `new_tests` would otherwise do in passing."""
    proof, experiments = weighing.proof, weighing.proof.experiments
    skipped = experiments.today.having("skipped")
    if skipped and proof.sides.code.is_changed and not experiments.known_at_base:
        results = experiments.run(context, proof.sides.old_code, proof.files.holding(skipped))
        find_silenced_tests(weighing, results)


def _without_experiments(
    step: StepContext[Verification], weighing: Weighing, error: HexaCoreError
) -> Outcome:
    reason = note_obstacle(step, error)
    mark_for_approval(weighing, lambda _files: Results())
    if isinstance(error, DeadlineError):
        advice = f"The base's tests were cut off, so the changes to them are not verified. {reason}"
        return Outcome(reason, green=False, skipped=True, advice=[advice])
    weighing.note_not_run(reason)
    return Outcome(reason, skipped=True)


def _files_due(proof: ProofState) -> Files:
    """Return the files whose old tests the change to the tests may have bent."""
    sides, experiments = proof.sides, proof.experiments
    if sides.support_files or any(map(_is_only_support, sides.test_files)):
        return None
    if not sides.test_files:
        return frozenset()
    # A new file can bend an old test too, by what it patches when it is loaded.
    failed_at_base = experiments.known_at_base.failures if experiments.known_at_base else ()
    return joined(
        frozenset(file.path for file in sides.test_files if not file.is_new),
        proof.files.naming({name for file in sides.test_files for name in _shared_names(file)}),
        proof.files.holding(set(failed_at_base) - experiments.today.failures.keys()),
        proof.files.nearest if any(file.is_new for file in sides.test_files) else frozenset(),
    )


def _is_only_support(file: ChangedFile) -> bool:
    """Return whether a file among the tests has none of its own, and so is there for the others."""
    cases = (*file.before.outline.cases, *file.after.outline.cases)
    return file.kind == "test" and not any(case.is_test for case in cases)


def _shared_names(file: ChangedFile) -> set[str]:
    """Return a test file's changed helpers and constants, and those that use them. Other files may too."""
    old, new = (
        {(case.name, (*case.head, *case.body)) for case in side.outline.cases if not case.is_test}
        | {(value.name, value.words) for value in side.outline.constants}
        for side in (file.before, file.after)
    )
    names = {name for name, _ in old - new}
    while users := {name for name, words in old if not names.isdisjoint(words)} - names:
        names |= users
    return names


def _run(context: Context, proof: ProofState, files: Files) -> OldRun:
    """Run the old tests. While some can't load today's code, adapt them a little more and try again."""
    run = OldRun(proof.experiments.run(context, proof.sides.old_tests, files), proof.sides.old_tests)
    # A renamed field or key is no error of loading: the code finds nothing under it, and fails later.
    if run.results.load_failures or run.results.failures:
        run = _rerun(context, proof, run, follow_renames(proof.sides, run.edits), files)
    if failures := _failures_to_load(proof, run.results):
        run = _rerun(context, proof, run, follow_calls(proof.sides, run.edits, failures), files)
    unloadable = _unloadable(proof, run.results)
    run = _rerun(context, proof, run, give_up_files(run.edits, run.results.load_failures), files)
    return replace(run, unloadable=unloadable)


def _rerun(context: Context, proof: ProofState, run: OldRun, edits: Edits, files: Files) -> OldRun:
    if edits == run.edits:
        return run
    return OldRun(proof.experiments.run(context, edits, files) if edits else Results(), edits)


def _failures_to_load(proof: ProofState, results: Results) -> list[Failure]:
    """Return the load failures, and those of tests that call what the change has moved or renamed."""
    return results.load_failures + [
        failure
        for failure in results.failures.values()
        if cause_of(failure) == "missing_name" and proof.sides.removed_names_in(failure.error_message)
    ]


def _unloadable(proof: ProofState, results: Results) -> list[Failure]:
    """Return the failures to load that arise in the tests. One inside the product is a real failure."""
    failures = _failures_to_load(proof, results)
    return [failure for failure in failures if not proof.sides.is_product(failure.file)]


def _real_failures(proof: ProofState, results: Results) -> dict[str, Failure]:
    """Return the failures that today's run does not have, and that are about what the code does."""
    excused = _unloadable(proof, results)
    known = proof.experiments.today.having("failed") | proof.experiments.flaky
    failures = {failure.test_name: failure for failure in results.load_failures} | results.failures
    return {
        test_id: failure
        for test_id, failure in failures.items()
        if test_id not in known and failure not in excused and cause_of(failure) != "deprecation"
    }


def _confirmed(
    context: Context, proof: ProofState, run: OldRun, failures: Mapping[str, Failure]
) -> dict[str, Failure]:
    """Return the failures that recur, and that today's tests don't have in the same copy."""
    if not failures:
        return {}
    experiments, files = proof.experiments, proof.files.holding(failures)
    again = experiments.run(context, run.edits, files)
    experiments.flaky.update(again.passed.intersection(failures))
    experiments.run_today(context, proof.sides.code, joined(files, proof.files.changed))
    return {test_id: failure for test_id, failure in failures.items() if test_id not in experiments.flaky}

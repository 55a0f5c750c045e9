"""The task `old_tests`: running the base's tests on today's code.

A test that fails that way was bent to pass. One that passes shows that a rewritten assertion hides nothing.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from hexacore.judge.changed_file import ChangedFile
from hexacore.models.checks import Failure
from hexacore.models.errors import DeadlineError, HexaCoreError
from hexacore.tasks.context import StepContext
from hexacore.tasks.proof.approvals import mark_for_approval
from hexacore.tasks.proof.missing_tests import find_lost_tests, find_unrun_new_tests
from hexacore.tasks.proof.results import Results, cause_of
from hexacore.tasks.proof.selection import Files, joined
from hexacore.tasks.proof.sides import Edits, Sides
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
    """Why some files had to keep today's version."""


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
    except HexaCoreError as error:
        return _without_experiments(step, weighing, error)
    return Outcome(summary or "No old test has changed.", skipped=summary is None)


def _experiment(context: Context, proof: ProofState, weighing: Weighing) -> str | None:
    """Run the old tests if they are due, and weigh the findings. Return what was done, if anything."""
    summary = None
    if (files := _files_due(proof)) != frozenset():
        context.progress("Running the base's tests on today's code")
        run = _run(context, proof, files)
        hidden = _confirmed(context, proof, run, _real_failures(proof, run.results))
        weighing.weigh(run.results, hidden, reverted=run.edits.keys())
        weighing.note_unloadable(run.unloadable)
        find_lost_tests(weighing, run.results)
        summary = f"{len(run.results.ran)} old tests ran, and {len(hidden)} of them fail."
    mark_for_approval(weighing, lambda files: proof.experiments.run(context, proof.sides.base, files))
    return summary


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
    """Return the helpers and constants of a test file if any has changed, since other files may use them."""
    old, new = (
        {(case.name, case.digest) for case in side.outline.cases if not case.is_test}
        | {(value.name, " ".join(value.words)) for value in side.outline.constants}
        for side in (file.before, file.after)
    )
    return set() if old <= new else {name for name, _ in old}


def _run(context: Context, proof: ProofState, files: Files) -> OldRun:
    """Run the old tests. Those that can't load get the change's renames, or else keep today's version."""
    experiments, edits = proof.experiments, proof.sides.old_tests
    results = experiments.run(context, edits, files)
    if results.load_failures or _missing_names(proof, results):
        renamed = _with_renames(edits, proof.sides)
        if renamed != edits:
            edits, results = renamed, experiments.run(context, renamed, files)
    unloadable = results.load_failures + _missing_names(proof, results)
    # One file that can't be loaded keeps some runners from running any other.
    if broken := {failure.file for failure in results.load_failures}.intersection(edits):
        edits = {path: content for path, content in edits.items() if path not in broken}
        has_more = any(content is not None for content in edits.values())
        results = experiments.run(context, edits, files) if has_more else Results()
    return OldRun(results, edits, unloadable)


def _with_renames(edits: Edits, sides: Sides) -> Edits:
    """Return the old tests with the names that today's code uses."""
    renames = {old.encode(): new.encode() for old, new in sides.work.renames.mapping.items()}
    tests = {file.path for file in sides.work.files if file.is_test_code or file.kind == "source"}
    return {
        path: re.sub(rb"\w+", lambda word: renames.get(word[0], word[0]), content)
        if content and path in tests
        else content
        for path, content in edits.items()
    }


def _missing_names(proof: ProofState, results: Results) -> list[Failure]:
    """Return the failures of tests that only call something that the change has moved or renamed."""
    return [
        failure
        for failure in results.failures.values()
        if cause_of(failure) == "missing_name" and proof.sides.is_about_removed_code(failure.error_message)
    ]


def _real_failures(proof: ProofState, results: Results) -> dict[str, Failure]:
    """Return the failures that today's run does not have, and that are about what the code does."""
    excused = _missing_names(proof, results)
    known = proof.experiments.today.having("failed") | proof.experiments.flaky
    return {
        test_id: failure
        for test_id, failure in results.failures.items()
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
